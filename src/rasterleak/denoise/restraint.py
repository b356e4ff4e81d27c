"""Keeping a denoiser from taking more out of a trace than there is noise in it."""

from __future__ import annotations

from collections.abc import Callable

import cv2
import numpy as np

from rasterleak.raster import spectra

_QUIET_SAMPLES = 256
_FEWEST_SAMPLES = 8
_HIGH_FLOOR, _FAIRLY_CLEAN = 0.01, 0.1  # of a trace's power
_MOST_COLOUR = 100  # how far the noise's power may lie above the median of the spectrum
_MOST_BURST = 30  # how far a burst on one line may lie above the noise
_TINY = np.float32(1e-30)


def noise_bounds(spots: np.ndarray) -> tuple[float, float]:
    """From stretches of a trace of unit power: the noise that it surely has, and the most it may.

    Video rests in its blanking, and any other signal leaves much of the spectrum empty. What lies
    above the floor of the spectrum is taken for coloured noise only if that floor is high.
    """
    length = min(_QUIET_SAMPLES, spots.shape[1])
    if length < _FEWEST_SAMPLES:
        return 0, 0
    parts = spots[:, : spots.shape[1] // length * length].reshape(-1, length)
    quiet = 1.25 * float(np.quantile(parts.var(axis=1), 0.02))  # the quantile of noise lies low
    window = np.blackman(spots.shape[1]).astype(np.float32)
    spectrum = spectra.ascending_power((spots - spots.mean(axis=1, keepdims=True)) * window)
    floor = float(np.median(spectrum.mean(axis=0)) / np.mean(window**2))
    return min(quiet, floor * (1 + (floor / _HIGH_FLOOR) ** 2)), _MOST_COLOUR * min(floor, quiet)


def share_to_remove(removed_power: np.ndarray, noise_power: np.ndarray | float) -> np.ndarray:
    """How much of a denoiser's change to keep.

    Whatever it removed beyond the noise was signal. A share of noise over removed power is then
    best, and up to twice that does no harm; the whole change is kept while that allows.
    """
    ratio = np.minimum(noise_power / (removed_power + _TINY), 1)
    return np.minimum(ratio + 2 * ratio**2, 1)


def restrained(
    estimate: Callable[[np.ndarray], np.ndarray], noise_power: float, windows: np.ndarray
) -> np.ndarray:
    """What to take from each window, of the noise that a denoiser estimates in it.

    On a fairly clean trace it may take signal and leave the noise. So it is also shown a little
    more noise, to see how much of that it finds (Ramani, Blu and Unser, 2008).
    """
    removed, found = estimate(windows), np.array(noise_power, np.float32)
    if 0 < noise_power < _FAIRLY_CLEAN:
        added = np.random.default_rng(0).standard_normal(windows.shape, np.float32) * found**0.5 / 3
        change = estimate(windows + added) - removed
        found = 9 * np.mean(change * added, axis=1, keepdims=True).clip(0)
    return removed * share_to_remove(np.mean(removed**2, axis=1, keepdims=True), found)


def local_power(rows: np.ndarray, cell: int) -> tuple[np.ndarray, float]:
    """Lines × cells: the power around each place, bursts aside. And in the quietest columns."""
    size = max(rows.shape[1] // cell, 1), len(rows)
    powers = cv2.resize(rows * rows, size, interpolation=cv2.INTER_AREA)
    padded = np.pad(powers, ((3, 3), (0, 0)), "symmetric")
    steady = spectra.median(np.lib.stride_tricks.sliding_window_view(padded, 7, axis=0))
    local = cv2.blur(np.maximum(steady, powers / _MOST_BURST), (3, 7))
    return local, float(local.mean(axis=0).min())


def at_samples(cells: np.ndarray, like: np.ndarray) -> np.ndarray:
    """Values of cells, at every sample."""
    return cv2.resize(cells, like.shape[::-1])
