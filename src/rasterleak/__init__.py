"""rasterleak."""
