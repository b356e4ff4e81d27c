"""Whether an image has anything that lines up from row to row, as only a raster of video does."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage

from rasterleak.raster.blanking_band import fine_strips

_BORDER = 4  # pixels; plots and screenshots often have a line drawn round them
_FREQUENCIES = 48
_PATCH_WIDTH = 16
# Noise, stripes and tones reach about 1.5 and 3.4.
_LEAST_UPRIGHTNESS = 2.6
_LEAST_PATCHINESS = 4.5


def has_upright_detail(plane: np.ndarray) -> bool:
    """Whether a real array has edges that run its height, or patches of detail such as text."""
    changes = _changes(plane)
    return _uprightness(changes) > _LEAST_UPRIGHTNESS or _patchiness(changes) > _LEAST_PATCHINESS


def _changes(plane: np.ndarray) -> np.ndarray:
    """Differences along strips of rows, once a median of three rows has removed sparks."""
    inner = plane[_BORDER:-_BORDER, _BORDER:-_BORDER]
    above, row, below = inner[:-2], inner[1:-1], inner[2:]
    median = np.clip(row, np.minimum(above, below), np.maximum(above, below))
    return np.diff(fine_strips(median))


def _uprightness(changes: np.ndarray) -> float:
    """How far power that is the same in all strips stands out, over a range of frequencies.

    An edge has every frequency along the line. A tone has one, which the median ignores.
    """
    from_border = 1 - np.abs(np.linspace(-1, 1, changes.shape[1]))
    taper = np.sin(np.pi / 2 * np.minimum(1, 8 * from_border)) ** 2
    power = np.abs(fft.rfft2((changes - changes.mean()) * taper)[:, 1:]) ** 2
    near = np.arange(2, min(12, len(power) // 2))
    around = power[[*near, *-near]].mean(0) + 1e-4 * power[0].max() + 1e-12
    ratios = sliding_window_view(power[0] / around, min(_FREQUENCIES, len(around)))
    return float(np.median(ratios[::8], 1).max())


def _patchiness(changes: np.ndarray) -> float:
    """How far a few patches stand out from their row, in detail that spans several strips."""
    power = np.square(changes[:, : changes.shape[1] // _PATCH_WIDTH * _PATCH_WIDTH])
    power = power.reshape(len(power), -1, _PATCH_WIDTH).mean(2)
    ratios = power / (np.median(power, 1, keepdims=True) + 1e-3 * power.mean() + 1e-12)
    return float(ndimage.median_filter(ratios, (3, 5), mode="constant").max())
