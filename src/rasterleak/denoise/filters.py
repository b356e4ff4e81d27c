"""The classical frame filters of the video-frames paper."""

from __future__ import annotations

import cv2
import numpy as np

from rasterleak.errors import SettingError


def adaptive_wiener(
    image: np.ndarray, *, window: int = 13, small_window: int = 3, threshold: float = 0.85
) -> np.ndarray:
    """The adaptive Wiener filter of "Comparative Approach to De-Noising TEMPEST Video Frames".

    Each pixel s becomes r = (1 − β)·µ + β·s (equations 1 to 3), where µ is the mean of its window
    and β is the window's variance over the largest variance of any window of that size. Where β
    exceeds `threshold`, the small window is used instead. The image is mirrored at its edges.
    """
    _check(image, window, small_window)
    if not 0 <= threshold <= 1:
        raise SettingError(f"the threshold is a share of the largest variance, 0 to 1: {threshold}")
    offset = np.float32(image.mean())  # taken off, so that float32 holds the variances
    centred = np.subtract(image, offset, dtype=np.float32)
    squares = centred * centred
    result, share = _wiener(centred, squares, window)
    np.copyto(result, _wiener(centred, squares, small_window)[0], where=share > threshold)
    result += offset
    return result


def median_filter(image: np.ndarray, *, window: int = 3) -> np.ndarray:
    """The median of each pixel's window. The image's edge pixels are repeated beyond it."""
    _check(image, window)
    image = image.astype(np.float32, copy=False)
    if window <= 5:  # all that OpenCV's far faster filter does in floating point
        return cv2.medianBlur(image, window)
    from scipy import ndimage  # slow to import

    return ndimage.median_filter(image, window, mode="nearest")


def _wiener(image: np.ndarray, squares: np.ndarray, window: int) -> tuple[np.ndarray, np.ndarray]:
    mean = cv2.blur(image, (window, window), borderType=cv2.BORDER_REFLECT)
    share: np.ndarray = cv2.blur(squares, (window, window), borderType=cv2.BORDER_REFLECT)
    share -= mean * mean
    share /= max(share.max(), np.finfo(np.float32).tiny)
    result = image - mean
    result *= share
    result += mean
    return result, share


def _check(image: np.ndarray, *windows: int) -> None:
    if image.ndim != 2 or np.iscomplexobj(image):
        raise SettingError("this filter takes a 2-D array of real values.")
    for window in windows:
        if window % 2 == 0 or not 1 <= window <= 255:
            raise SettingError(f"a window is an odd number of pixels from 1 to 255, not {window}.")
