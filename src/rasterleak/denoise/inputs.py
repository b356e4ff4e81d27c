"""What a restorer is shown: a frame freed of its gain, offset and phase."""

from __future__ import annotations

import cv2
import numpy as np

from rasterleak.frame import Frame

NORMALISATION = "local-contrast"
STRETCHED = "stretched"  # the other normalisation: the frame as `render` draws it
INPUTS = ("detail", "quadrature", "level")

_LEVEL_WINDOW = (129, 1)  # columns, lines: along one line, so that stripes stay out of the detail
_FINE_WINDOW = (17, 1)
_CONTRAST_WINDOW = (257, 65)
_CONTRAST_FLOOR = 0.1  # of the frame's mean, so that clean blank areas are not blown up
_LIMIT = 8.0


def normalise(frame: Frame) -> np.ndarray:
    """The planes of `INPUTS`, as float32, in units of the local contrast."""
    parts = frame.components()
    peak = max(np.abs(part).max() for part in parts) or 1
    parts = [((part - np.median(part[::3, ::3])) / peak).astype(np.float32) for part in parts]
    fine = parts[0] - cv2.blur(parts[0], _FINE_WINDOW)
    power = cv2.blur(fine * fine, _CONTRAST_WINDOW)
    gain = 1 / np.sqrt(np.abs(power) + np.float32(_CONTRAST_FLOOR**2 * power.mean() + 1e-12))
    planes = np.zeros((len(INPUTS), *frame.data.shape), np.float32)
    levels = [cv2.blur(part, _LEVEL_WINDOW) for part in parts]
    for plane, part, level in zip(planes, parts, levels, strict=False):
        np.multiply(part - level, gain, out=plane)
    np.multiply(levels[0], gain / 4, out=planes[2])
    return np.clip(planes, -_LIMIT, _LIMIT, out=planes)
