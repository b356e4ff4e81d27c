"""Recordings, images and pair folders, in and out."""
