"""What a frame and its screen have in common, whatever the channel did."""

from __future__ import annotations

import cv2
import numpy as np


def detail(image: np.ndarray) -> np.ndarray:
    """The strokes, without the level of each line: rows of text alone must not match."""
    smooth = cv2.GaussianBlur(image, (0, 0), sigmaX=1.0, sigmaY=0.7)
    return smooth - cv2.blur(smooth, (15, 1))


def activity(image: np.ndarray) -> np.ndarray:
    """Where the picture changes along a line, in either direction."""
    change = np.abs(cv2.Sobel(cv2.blur(image, (2, 1)), cv2.CV_32F, 1, 0, ksize=1))
    return np.sqrt(cv2.GaussianBlur(change, (0, 0), sigmaX=1.5, sigmaY=0.8))


def outline(image: np.ndarray) -> np.ndarray:
    """The detail of the activity, for leaks that show edges and not levels."""
    busy = activity(image)
    return busy - cv2.blur(busy, (31, 1))
