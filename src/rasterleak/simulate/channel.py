"""The way from cable to antenna: resonances, echoes and ghosts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import fft

from rasterleak.simulate.links import complex_normal


@dataclass(frozen=True, eq=False)
class Channel:
    """A sum of delayed copies."""

    delays_px: np.ndarray
    gains: np.ndarray

    def response(self, cycles_per_px: np.ndarray) -> np.ndarray:
        turns = np.multiply.outer(cycles_per_px, self.delays_px)
        return (np.exp(-2j * np.pi * turns) @ self.gains).astype(np.complex64)


def random_channel(
    rng: np.random.Generator, *, mild: bool = False, sloped: bool = False
) -> Channel:
    """A direct path with echoes within 8 pixels and, unless `mild`, sometimes a ghost.

    A `sloped` channel passes the signal's changes more than its level.
    """
    strength = rng.uniform(0, 0.25 if mild or sloped else 0.6)
    delays = np.array([0, rng.uniform(1, 5), rng.uniform(2, 8), rng.uniform(-5, -1)])
    gains = np.array([1, *(strength * np.array([1, 0.6, 0.6]) * complex_normal(rng, (3,)))])
    if sloped:
        share = rng.choice((0, 1, rng.random(), rng.random()))
        gains[[1, 3]] = -min(1, rng.uniform(0.4, 1.3)) * np.array([share, 1 - share])
        gains[2] *= rng.random() < 0.5
    # The picture lies where the power arrives, so that a restorer can know where to draw it.
    delays -= np.average(delays, weights=np.abs(gains) ** 2)
    if not mild and rng.random() < 0.3:
        ghost = rng.uniform(12, 90) * rng.choice((1, 1, 1, -1)) + np.array([0, rng.uniform(1, 5)])
        delays = np.append(delays, ghost)
        gains = np.append(gains, rng.uniform(0.05, 0.4) * complex_normal(rng, (2,)))
    return Channel(delays, gains / np.linalg.norm(gains))


def propagate(emission: np.ndarray, channel: Channel) -> np.ndarray:
    """Pass each line through the channel. What leaves a line's end enters at its start."""
    return filter_lines(emission, channel.response(fft.fftfreq(emission.shape[-1])))


def filter_lines(lines: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Filter each line by a response given at the line's FFT frequencies."""
    return fft.ifft(fft.fft(lines) * response.astype(np.complex64), overwrite_x=True)
