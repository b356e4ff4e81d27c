"""What else is on the air. Each source is a function of time, so any stretch can be made alone."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rasterleak.raster.spectra import phasor
from rasterleak.simulate.links import complex_normal


class Interferer(Protocol):
    """A source whose power, while it is on, lies `level_db` above the noise."""

    @property
    def level_db(self) -> float: ...

    def waveform(self, times_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Complex samples of unit power."""
        ...


@dataclass(frozen=True)
class Tone:
    """A steady carrier. At an offset of 0 it is a receiver's DC spike."""

    offset_hz: float
    level_db: float = 0.0

    def waveform(self, times_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return phasor(self.offset_hz * times_s + 0.1)


@dataclass(frozen=True)
class Bursts:
    """Wideband noise that is keyed on and off, like a packet radio or a motor."""

    rate_hz: float
    length_s: float
    level_db: float = 10.0

    def waveform(self, times_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        on = (times_s * self.rate_hz + 0.7) % 1 < self.length_s * self.rate_hz
        return complex_normal(rng, times_s.shape) * on


@dataclass(frozen=True)
class Hum:
    """The mains: its odd harmonics, and the same wideband ring from a rectifier each half cycle."""

    mains_hz: float = 50.0
    level_db: float = 0.0

    def waveform(self, times_s: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        cycles = times_s * self.mains_hz
        wave = np.clip(3 * phasor(cycles).real, -1, 1)
        ring_us = cycles % 0.5 * (1e6 / self.mains_hz)
        ring = phasor(0.01 * ring_us**2) * (ring_us < 100)
        return wave * np.float32(0.76) + ring * np.float32((2500 / self.mains_hz) ** 0.5)
