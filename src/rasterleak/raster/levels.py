"""Part a mean frame's series into carrier, leak, interference and noise, and measure them."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rasterleak.raster import spectra

_REACH = 4  # lines of the series on each side that are pooled to judge one
_SYSTEMATIC_DB = 0.1  # tracking and interpolation losses


@dataclass(frozen=True)
class Levels:
    """Powers a sample."""

    signal_power: float
    noise_power: float
    snr_db: float | None  # None when the signal is lost in its own uncertainty
    uncertainty_db: float | None


def interference(series: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where narrowband interference lies in a series, and how many times stronger the mean is."""
    powers = spectra.power(noise)
    pooled = spectra.moving_mean(powers, _REACH)
    floor = spectra.local_median(pooled, 64)
    where = np.flatnonzero(pooled > 4 * np.maximum(floor, np.median(pooled[::16])))
    return where, spectra.power(series[where]) / pooled[where]


def spoilt_lines(
    where: np.ndarray, strengths: np.ndarray, carrier: int, total_lines: int
) -> np.ndarray:
    """Those to leave out. A line where pictures keep their power has the benefit of the doubt."""
    distance = where - carrier
    off_tooth = np.abs((distance + total_lines // 2) % total_lines - total_lines // 2)
    is_picture = (off_tooth <= 2) | (np.abs(distance) < total_lines // 8)
    return where[(strengths < np.where(is_picture, 10, 3000)) & (distance != 0)]


def measure(
    series: np.ndarray, noise: np.ndarray, carrier: int, total_power: float, *, is_real: bool
) -> Levels:
    """The leak is the mean's power less its noise and carrier; the rest is all that is left."""
    powers, noise_powers = spectra.power(series), spectra.power(noise)
    carrier_power = float(powers[carrier])
    powers[carrier] = noise_powers[carrier] = 0
    noise_sum = float(noise_powers.sum(dtype=np.float64))
    signal = float(powers.sum(dtype=np.float64)) - noise_sum
    rest = max(total_power - carrier_power - signal, noise_sum, 1e-7 * total_power)
    # Twice the sum of the squares of the noise powers, and of their products with the signal's.
    each = float(np.square(noise_powers, dtype=np.float64).sum()) / (noise_sum + 1e-300) / 2
    deviation = math.sqrt(2 * each * (noise_sum + max(signal, 0)) * (2 if is_real else 1))
    if signal <= 2.5 * deviation:
        return Levels(max(signal, 0), rest, None, None)
    uncertainty_db = math.hypot(10 / math.log(10) * deviation / signal, _SYSTEMATIC_DB)
    return Levels(signal, rest, 10 * math.log10(signal / rest), uncertainty_db)
