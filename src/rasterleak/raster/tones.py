"""Take steady interferers out of a mean frame's Fourier series.

Averaging weakens a tone only as far as its phase turns from frame to frame, and a receiver's DC
spike is such a tone. What is left would stripe the picture and pass for leak.
"""

from __future__ import annotations

import numpy as np

from rasterleak.raster import spectra

_MOST_TONES, _ROUNDS = 64, 4
_STRONG = 2000.0  # times the floor: a line of the picture this strong has visible companions
_WEAK = 15.0
_NEAR = np.arange(-3, 4)
_SKIRT = 4096  # lines on each side over which a tone is subtracted


def remove_tones(
    series: np.ndarray, noise: np.ndarray | None, carrier: int, total_lines: int
) -> None:
    """Subtract, in place, the strongest lines that cannot be the picture's.

    The blanking cuts into every line of the picture, so each of its spectral lines has companions
    one line rate to either side. A tone has none.
    """
    parts = [series] if noise is None else [series, noise]
    for _ in range(_ROUNDS):  # a strong tone hides its neighbours, as the harmonics of hum do
        lines = _find_tones(parts, carrier, total_lines)
        for line in lines:
            _subtract(parts, line, carrier)
        if not lines:
            return


def _find_tones(parts: list[np.ndarray], carrier: int, total_lines: int) -> list[int]:
    powers = [spectra.power(part) for part in parts]
    floor = spectra.local_median(powers[0], 128)
    evidence = powers[0] / (_STRONG * floor)
    if len(parts) > 1:  # a tone that also shows in the noise need not be so strong
        evidence = np.maximum(evidence, powers[1] / (_WEAK * 2 * floor))
    lines = np.flatnonzero(evidence > 1)
    lines = lines[(lines > 3) & (lines < len(floor) - 4)]
    both = sum(power[lines[:, None] + _NEAR] for power in powers)
    lines = lines[np.argmax(both, axis=1) == 3]

    def companions(power: np.ndarray) -> np.ndarray:
        sides = lines[:, None] + np.array([-2, -1, 1, 2]) * total_lines
        return power.take(sides, mode="clip").max(axis=1, initial=0)

    own = sum(power[lines] for power in powers)
    is_alone = sum(map(companions, powers)) < np.maximum(3e-4 * own, 12 * floor[lines])
    lines = lines[is_alone & ((lines - carrier) % total_lines != 0)]
    return lines[np.argsort(-evidence[lines])[:_MOST_TONES]].tolist()


def _subtract(parts: list[np.ndarray], line: int, carrier: int) -> None:
    """Fit a sinusoid's spectrum, 1 / (its frequency − the line's), around a peak."""
    near = line + _NEAR[line + _NEAR != carrier]
    trials = line + np.linspace(-0.6, 0.6, 481) + 1e-4
    shapes = 1 / (trials[:, None] - near)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    fits = sum(spectra.power((shapes * part[near]).sum(axis=1)) for part in parts)
    frequency = trials[np.argmax(fits)]
    span = np.arange(max(line - _SKIRT, 0), min(line + _SKIRT, len(parts[0])))
    shape = 1 / (frequency - near)
    for part in parts:
        part[span] -= (shape * part[near]).sum() / np.square(shape).sum() / (frequency - span)
