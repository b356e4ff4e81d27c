"""Screens, video links, the channel and the receiver."""
