"""The noise in a video trace, from how it repeats: nearly each line, and exactly each frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from rasterleak.denoise.model import Model
from rasterleak.denoise.restraint import at_samples, local_power, share_to_remove
from rasterleak.raster.rows import Sweep
from rasterleak.recording import Recording

NORMALISATION = "picture"

_CELLS_A_LINE = 80
_LEAST_CELL = 16
_SURELY_ALIKE, _SURELY_CHANGED = 1.8, 2.8  # a frame's difference from the mean, over its noise


def repeated_noise(
    recording: Recording, run: Sequence[Sweep], model: Model, most_noise: float
) -> Iterator[np.ndarray]:
    """Denoise the mean of a run of frames as a picture, and yield what each sample adds to that.

    Where a frame differs from the mean by more than noise, it is denoised alone.
    """
    grid = run[0].grid
    total, weights = np.zeros((grid.lines, grid.columns), "f4"), np.zeros((grid.lines, 1), "f4")
    for sweep in run:
        weight = np.full((len(sweep.lines), 1), 1 if sweep.is_sure else 1e-3, "f4")
        weight[0] *= 1e-3 if sweep.first > sweep.origin + 1 else 1  # the recording cuts these
        weight[-1] *= 1e-3 if sweep.end == recording.samples else 1
        total[sweep.lines] += weight * sweep.picture(recording)
        weights[sweep.lines] += weight
    seen = np.flatnonzero(weights)
    mean = total / np.maximum(weights, 1e-9)
    denoised = mean.copy()
    denoised[seen] = _denoise(mean[seen], model)

    for sweep in run:
        picture = denoised[sweep.lines]
        if len(run) > 1:
            own = sweep.picture(recording)
            others = 1 - sweep.is_sure / np.maximum(weights[sweep.lines], 1)
            changed = _changed(own - mean[sweep.lines], others)
            if changed.any():
                picture += at_samples(changed, own) * (_denoise(own, model) - picture)
        for band in sweep.bands():
            removed = sweep.read(recording, band) - sweep.unpicture(picture, band)
            power, noise = local_power(removed, _cell(removed))
            share = share_to_remove(power, min(noise, most_noise))
            yield sweep.join(removed * at_samples(share, removed), band)


def _denoise(picture: np.ndarray, model: Model) -> np.ndarray:
    level, scale = picture.mean(), picture.std()
    return model.run_in_tiles((picture - level)[None] / (scale or 1))[0] * scale + level


def _changed(difference: np.ndarray, others: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each cell. `others` is other frames' share in each line's mean."""
    changed = np.zeros((len(difference), max(difference.shape[1] // _cell(difference), 1)), "f4")
    compared = np.flatnonzero(others > 0.1)
    if len(compared):
        difference = difference[compared] / np.sqrt(others[compared])
        difference -= difference.mean(axis=1, keepdims=True)  # mains hum
        power, noise = local_power(cv2.blur(difference, (4, 3)), _cell(difference))
        changed[compared] = power / (noise + 1e-30) - _SURELY_ALIKE
    changed = (changed / (_SURELY_CHANGED - _SURELY_ALIKE)).clip(0, 1)
    return cv2.dilate(changed, np.ones((7, 3), np.uint8))


def _cell(rows: np.ndarray) -> int:
    return max(rows.shape[1] // _CELLS_A_LINE, _LEAST_CELL)
