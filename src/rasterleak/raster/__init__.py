"""From samples to a frame: detection, timing, averaging and cropping."""
