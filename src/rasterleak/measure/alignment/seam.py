"""Putting a frame's lines exactly on the screen's, across the seam that raster software leaves.

Software that rolls a raster sideways into place leaves it one line lower to the right of the old
edge. An affine map would take that step for a slant, and blend each line with the next.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from rasterleak.assessment import Alignment
from rasterleak.measure.alignment.warp import to_screen_grid

_MOST_SLANT_LINES = 3.0  # from one corner of the screen to another
_SHIFTS = (-1, 0, 1)
_POLARITY_WINDOW = (65, 33)
_LEAST_GAIN = 1.01  # of a seam over none


def on_whole_lines(
    alignment: Alignment,
    view: np.ndarray,
    features: Callable[[np.ndarray], np.ndarray],
    reference: np.ndarray,
) -> Alignment:
    """The alignment by whole lines, if that fits as well. `reference` is the screen's features."""
    height, width = alignment.screen_shape
    across, (slant, scale, offset) = alignment.matrix
    drift = slant * width, (scale - 1) * height
    if np.abs(drift).sum() > _MOST_SLANT_LINES:
        return alignment

    def level(lines: int) -> Alignment:
        return replace(alignment, matrix=(across, (0.0, 1.0, float(lines))))

    middle = round(offset + sum(drift) / 2)
    blended, whole = (
        np.diff(features(to_screen_grid(view, one, fill=view.mean())), axis=0)
        for one in (alignment, level(middle))
    )
    wanted = np.diff(reference, axis=0)
    wanted *= np.sign(cv2.blur(blended * wanted, _POLARITY_WINDOW))
    # Each shift's fit over the columns up to each column.
    fits = np.cumsum([(np.roll(whole, -shift, 0) * wanted).sum(0) for shift in _SHIFTS], axis=1)
    stepped = fits[:-1] + fits[1:, -1:] - fits[1:]
    if max(stepped.max(), fits[:, -1].max()) < (blended * wanted).sum():
        return alignment
    if stepped.max() < _LEAST_GAIN * fits[:, -1].max():
        return level(middle + _SHIFTS[fits[:, -1].argmax()])
    shift, column = divmod(int(stepped.argmax()), width)
    return replace(level(middle + _SHIFTS[shift]), seam_column=column + 1)
