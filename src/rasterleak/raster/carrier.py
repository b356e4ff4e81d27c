"""Which line in a frame's Fourier series is the steady carrier."""

from __future__ import annotations

import numpy as np

from rasterleak.raster import spectra

_FAMILY = 32  # line harmonics on each side of a strong one that outline the picture around it
_POINTS = 256


def find_carrier(series: np.ndarray, total_lines: int) -> int:
    """The carrier's index in a series of ascending frequency.

    The strongest line need not be it: the blanking can put more power in a neighbour, and TMDS
    sends a white page as a stripe. But a flat part of the picture is flat only at the carrier's
    frequency, and the blanking holds nothing else.
    """
    rows = spectra.power(series[: len(series) // total_lines * total_lines]).reshape(
        -1, total_lines
    )
    # Only lines with a neighbour one line rate away count, so tones and hum choose no comb.
    combs = np.minimum(rows[1:], rows[:-1]).sum(axis=0)
    combs -= combs.min()
    # On a screen with a few lines of text, many combs suit about as well.
    first = int(np.argmax((combs >= 0.5 * combs.max()) * rows.max(axis=0)))
    teeth = series[first::total_lines].astype(np.complex128)
    strongest = int(np.argmax(np.abs(teeth)))
    family = _in_blanking(teeth, strongest)
    outline = _outline(teeth, family)
    shifts = np.arange(-8, 9)
    turned = outline * spectra.ramp(-shifts / _POINTS, _POINTS)
    variation = np.abs(turned - np.roll(turned, 1, axis=1)).sum(axis=1)
    tooth = np.clip(family + shifts[np.argmin(variation)], 0, len(teeth) - 1)
    return first + int(tooth) * total_lines


def _outline(teeth: np.ndarray, middle: int) -> np.ndarray:
    """The mean line, blurred, as a receiver tuned to this tooth would show it."""
    near = np.pad(teeth, _FAMILY)[middle : middle + 2 * _FAMILY + 1] * np.hanning(2 * _FAMILY + 1)
    return np.fft.ifft(np.roll(np.pad(near, (0, _POINTS - len(near))), -_FAMILY), norm="forward")


def _in_blanking(teeth: np.ndarray, strongest: int) -> int:
    """The tooth that fills the gap in the strongest one's outline, or else the strongest."""
    height = np.abs(_outline(teeth, strongest))
    gap = height < 0.2 * spectra.median(height)
    if gap.mean() < 0.015:
        return strongest
    gap = gap[np.arange(len(teeth)) * _POINTS // len(teeth)]
    levels = np.abs(np.fft.fft(np.fft.ifft(teeth) * gap)) / max(gap.mean(), 1e-9)
    best = int(np.argmax(levels))
    is_clear = levels[best] > max(0.1 * spectra.median(height), 5 * spectra.median(levels))
    if not is_clear or abs(best - strongest) <= _FAMILY:
        return strongest
    low = max(best - 8, 0)
    return low + int(np.argmax(np.abs(teeth[low : best + 9])))


def find_sampled_carrier(series: np.ndarray, total_lines: int, pixels: int) -> int:
    """In a real trace: 0 Hz for baseband video, or a harmonic that was sampled directly."""
    middle = len(series) // 2
    edge = middle + pixels // 2  # half the pixel clock
    if len(series) - edge < 16 * total_lines:
        return middle
    powers = spectra.power(series[middle + 1 :])
    excess = powers - spectra.median(powers[::16]) / np.log(2)
    if excess[: pixels // 2].sum() > 0.2 * (excess[pixels // 2 :].sum() - excess.max()):
        return middle
    return edge + find_carrier(series[edge:], total_lines)
