"""The power of the leak and of the rest, from a mean frame's Fourier series."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rasterleak.raster import spectra

_SYSTEMATIC_DB = 0.1  # tracking and interpolation losses


@dataclass(frozen=True)
class Levels:
    """Powers a sample."""

    signal_power: float
    noise_power: float
    snr_db: float | None  # None when the signal is lost in its own uncertainty
    uncertainty_db: float | None


def measure(
    series: np.ndarray,
    noise: np.ndarray,
    carrier: list[int],
    total_power: float,
    *,
    frames: int,
    is_real: bool,
    narrowing: float,
) -> Levels:
    """The leak is the mean's power less its noise and carrier; the rest is all that is left.

    Where the recording's band was `narrowing` times as wide, its noise is taken to be white.
    """
    powers, noise_powers = spectra.power(series), spectra.power(noise)
    carrier_power = float(powers[carrier].sum(dtype=np.float64))
    powers[carrier] = noise_powers[carrier] = 0
    noise_sum = float(noise_powers.sum(dtype=np.float64))
    signal = float(powers.sum(dtype=np.float64)) - noise_sum
    rest = narrowing * max(
        total_power - carrier_power - signal, 0.97 * frames * noise_sum, 1e-7 * total_power
    )
    # Twice the sum of the squares of the noise powers, and of their products with the signal's.
    each = float(np.square(noise_powers, dtype=np.float64).sum()) / (noise_sum + 1e-300) / 2
    deviation = math.sqrt(2 * each * (noise_sum + max(signal, 0)) * (2 if is_real else 1))
    if signal <= 2.5 * deviation:
        return Levels(max(signal, 0), rest, None, None)
    uncertainty_db = math.hypot(10 / math.log(10) * deviation / signal, _SYSTEMATIC_DB)
    return Levels(signal, rest, 10 * math.log10(signal / rest), uncertainty_db)
