"""From samples to a frame: detection, timing, averaging and cropping."""

from rasterleak.raster.detection import detect, find_timing
from rasterleak.raster.rastering import Method, rasterize
from rasterleak.raster.views import stretch

__all__ = ["Method", "detect", "find_timing", "rasterize", "stretch"]
