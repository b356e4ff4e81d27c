"""A raster as a receiver's filter passes it: a periodic waveform that can be read at any time."""

from __future__ import annotations

from dataclasses import dataclass

import numba
import numpy as np
from scipy import fft

_OVERSAMPLING = 3
_PASSBAND = 0.85  # of the band; the rest is the filter's two skirts


@dataclass(frozen=True, eq=False)
class Waveform:
    """One frame, finely tabulated around the middle of the receiver's band."""

    table: np.ndarray
    middle: int  # cycles a frame that were taken out of the table
    power: float  # less the steady carrier
    carrier_power: float

    def sample(self, frames: np.ndarray, turns: np.ndarray) -> np.ndarray:
        """The waveform at times given in frames, on a carrier whose phase is given in turns."""
        return _interpolate(self.table, frames, turns + self.middle * frames)


def band_limit(
    raster: np.ndarray, lowest: float, highest: float, *, coupling: float = 0.0
) -> Waveform:
    """Hold each pixel for its clock, and keep from `lowest` to `highest` cycles a frame.

    `coupling` is the corner of a first-order high-pass at the carrier, in the same unit.
    """
    pixels = raster.size
    lowest, highest = max(lowest, -1.5 * pixels), min(highest, 1.5 * pixels)
    cycles = np.arange(int(np.ceil(lowest)), int(highest) + 1, dtype=np.int32)
    middle = round((lowest + highest) / 2)
    series = fft.fft(raster.ravel(), norm="forward")[cycles % pixels]
    edge = np.minimum(cycles - lowest, highest - cycles) / ((highest - lowest) / 2)
    skirts = np.sin(np.pi / 2 * np.minimum(edge / (1 - _PASSBAND), 1).astype(np.float32))
    series *= skirts * np.sinc(cycles.astype(np.float32) / pixels)
    if coupling:
        series *= (1j * cycles / (coupling + 1j * cycles)).astype(np.complex64)
    table = np.zeros(fft.next_fast_len(_OVERSAMPLING * len(cycles), real=True), np.complex64)
    table[cycles - middle] = series
    powers = np.abs(series).astype(np.float64) ** 2
    return Waveform(
        fft.ifft(table, norm="forward", overwrite_x=True),
        middle,
        float(powers[cycles != 0].sum()),
        float(powers[cycles == 0].sum()),
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _interpolate(table: np.ndarray, frames: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """Four-point Lagrange interpolation of a periodic table, times the carrier."""
    size = len(table)
    result = np.empty(len(frames), np.complex64)
    for index in range(len(frames)):
        position = (frames[index] - np.floor(frames[index])) * size
        at = min(int(position), size - 1)
        x = position - at
        value = (
            table[at - 1] * (-x * (x - 1) * (x - 2) / 6)
            + table[at] * ((x + 1) * (x - 1) * (x - 2) / 2)
            + table[at + 1 - size] * (-(x + 1) * x * (x - 2) / 2)
            + table[at + 2 - size] * ((x + 1) * x * (x - 1) / 6)
        )
        angle = np.float32(2 * np.pi * (turns[index] - np.floor(turns[index] + 0.5)))
        result[index] = value * complex(np.cos(angle), np.sin(angle))
    return result
