"""Moving a frame's pictures onto the screen's grid."""

from __future__ import annotations

import cv2
import numpy as np

from rasterleak.assessment import Alignment, Wrap

MAX_SIDE_PX = 32000  # OpenCV's warps count pixels in 16 bits


def to_screen_grid(image: np.ndarray, alignment: Alignment, *, fill: complex = 1.0) -> np.ndarray:
    """Resample a real or complex picture. `fill` stands where the frame misses the screen."""
    if np.iscomplexobj(image):
        real = to_screen_grid(image.real, alignment, fill=fill.real)
        return real + np.complex64(1j) * to_screen_grid(image.imag, alignment, fill=fill.imag)
    matrix, shape = np.array(alignment.matrix), alignment.screen_shape
    return warp(image, matrix, shape, alignment.wrap, fill.real, alignment.seam_column)


def warp(
    image: np.ndarray,
    matrix: np.ndarray,
    shape: tuple[int, ...],
    wrap: Wrap,
    fill: float = 0.0,
    seam_column: int | None = None,
) -> np.ndarray:
    image = np.ascontiguousarray(image, np.float32)
    steps = np.abs(np.diag(matrix))
    if steps.max() > 1.2:  # or detail finer than the new grid would alias
        spreads = 0.35 * np.sqrt(np.maximum(steps**2 - 1, 0.01))
        image = cv2.GaussianBlur(image, (0, 0), sigmaX=spreads[0], sigmaY=spreads[1])
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    x, y = ((a * columns).astype("f4") + (b * rows + c).astype("f4") for a, b, c in matrix)
    if seam_column is not None:
        y[:, seam_column:] += 1
    height, width = image.shape
    if wrap == "none":
        warped = cv2.remap(image, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        warped[(x < -2) | (x > width + 1) | (y < -2) | (y > height + 1)] = fill
        return warped
    if wrap == "raster":
        y += np.floor((x + 0.5) / width)
    return cv2.remap(image, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
