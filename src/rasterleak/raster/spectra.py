"""Fourier analysis in single precision.

The signal path needs NumPy alone: importing SciPy or Numba takes as long as averaging a hundred
million samples.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np


def fft(values: np.ndarray, size: int | None = None) -> np.ndarray:
    """The unitary transform of the last axis. With NumPy's default scaling it is 4 times slower."""
    return np.fft.fft(values, size, norm="ortho")


def ifft(values: np.ndarray, size: int | None = None) -> np.ndarray:
    return np.fft.ifft(values, size, norm="ortho")


def ascending_power(values: np.ndarray, size: int | None = None) -> np.ndarray:
    """The power spectrum of the last axis: from −½ cycle a sample if complex, else from 0."""
    if np.iscomplexobj(values):
        return np.fft.fftshift(power(fft(values, size)), axes=-1)
    return power(np.fft.rfft(values, size, norm="ortho")[..., :-1])


@lru_cache(256)
def fast_length(least: float) -> int:
    """The shortest even length of at least `least` with no prime factor above 5."""
    odd = [3**a * 5**b for a in range(8) for b in range(6)]
    return min(factor << max(1, (int(-(-least // factor)) - 1).bit_length()) for factor in odd)


def power(values: np.ndarray) -> np.ndarray:
    return np.square(np.abs(values))


def mean_power(values: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    parts = np.ascontiguousarray(values).view(values.real.dtype)
    return np.vecdot(parts, parts) / max(values.shape[-1], 1)


def phasor(turns: np.ndarray | float) -> np.ndarray:
    """exp(2πi·turns) as complex64, accurate however many the turns."""
    angles = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    result = np.empty(angles.shape, np.complex64)
    result.real, result.imag = np.cos(angles), np.sin(angles)
    return result


def ramp(turns_a_step: np.ndarray | float, size: int, first: int = 0) -> np.ndarray:
    """phasor(turns_a_step · n) for `size` whole numbers n from `first`, along a new last axis."""
    slope = np.asarray(turns_a_step, np.float64)[..., None]
    width = int((size - 1) ** 0.5) + 1
    steps = np.arange(width)
    both = phasor(slope * np.concatenate([first + width * steps, steps]))
    product = both[..., :width, None] * both[..., None, width:]
    return product.reshape(*slope.shape[:-1], -1)[..., :size]


def advance(spectra: np.ndarray, samples: np.ndarray | float) -> np.ndarray:
    """The spectra of the same signals read later by a number of samples that need not be whole."""
    size = spectra.shape[-1]
    turned = ramp(samples / size, size)
    turned[..., size // 2 :] *= phasor(-np.asarray(samples))[..., None]  # the negative frequencies
    return spectra * turned


def taper(size: int, share: float) -> np.ndarray:
    """A Tukey window whose two skirts together take `share` of it."""
    window = np.ones(size, np.float32)
    skirt = max(1, int(size * share / 2))
    window[:skirt] = np.sin((np.arange(skirt, dtype=np.float32) + 0.5) * (np.pi / 2 / skirt)) ** 2
    window[-skirt:] = window[skirt - 1 :: -1]
    return window


def median(values: np.ndarray) -> np.ndarray:
    """Along the last axis. NumPy's own is several times slower, and slow to import."""
    ordered = np.sort(values)
    size = ordered.shape[-1]
    return (ordered[..., size // 2] + ordered[..., (size - 1) // 2]) / 2


def local_median(values: np.ndarray, parts: int) -> np.ndarray:
    """A floor that peaks do not lift: lines through the medians of this many parts."""
    width = min(len(values), max(len(values) // parts, 32))
    rows = values[: len(values) // width * width].reshape(-1, width)
    medians = median(rows[:, :: width // 1024 + 1])
    # Single precision holds nothing real this far below the strongest part.
    medians = np.maximum(medians, 1e-9 * medians.max() + 1e-13 * values.max() + 1e-35)
    ends = np.r_[medians[0], medians, medians[-1]].astype(np.float32)
    lines = ends[:-1, None] + np.diff(ends)[:, None] * np.linspace(0, 1, width, dtype=np.float32)
    floor = lines.ravel()[width // 2 :][: len(values)]
    return np.pad(floor, (0, len(values) - len(floor)), mode="edge")


def moving_mean(values: np.ndarray, reach: int) -> np.ndarray:
    """The mean of each value with the `reach` on either side, mirrored at the ends."""
    width = 2 * reach + 1
    sums = np.cumsum(np.pad(values, (reach + 1, reach), mode="reflect"), dtype=np.float64)
    return ((sums[width:] - sums[:-width]) / width).astype(values.dtype)


def spread(values: np.ndarray) -> np.ndarray:
    """Along the last axis: the standard deviation that the median absolute deviation implies."""
    return 1.4826 * median(np.abs(values - median(values)[..., None]))


def peaks(values: np.ndarray) -> np.ndarray:
    """The indices of the local maxima."""
    middle = values[1:-1]
    return np.flatnonzero((middle > values[:-2]) & (middle >= values[2:])) + 1


def peak_position(values: np.ndarray, index: int | None = None) -> float:
    """Where a peak, by default the highest, lies between indices, by a parabola."""
    index = int(np.argmax(values)) if index is None else index
    if not 0 < index < len(values) - 1:
        return float(index)
    before, top, after = map(float, values[index - 1 : index + 2])
    bend = 2 * top - before - after
    return index + (0.5 * (after - before) / bend if bend > 0 else 0)


def interpolate(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """A periodic, band-limited sequence between its samples, by a Lanczos kernel."""
    reach = 6
    taps = np.floor(positions).astype(np.int64)[..., None] + np.arange(1 - reach, reach + 1)
    distances = (positions[..., None] - taps).astype(np.float32)
    kernel = np.sinc(distances) * np.sinc(distances / reach)
    return (values.take(taps, mode="wrap") * kernel).sum(axis=-1)


def burst_weights(powers: np.ndarray | float, usual: float) -> np.ndarray:
    """Weights for stretches of these powers: 1, or less for those that a burst made noisier."""
    limit = 1.3 * usual + 1e-30
    return limit / np.maximum(powers, limit)
