"""What a display sends, frame after frame, and when its clock sends it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_SPREAD_RATE_HZ = 31_730.0  # clock generators sweep at 30 to 33 kHz, unrelated to the lines


@dataclass(frozen=True)
class Clock:
    """A pixel clock, against the receiver's."""

    error_ppm: float
    drift_ppm_per_s: float
    spread_percent: float  # peak to peak, swept as a triangle

    def lead_s(self, times_s: np.ndarray) -> np.ndarray:
        """How far the display is ahead of one with a perfect clock."""
        lead = times_s * (self.error_ppm * 1e-6 + times_s * (self.drift_ppm_per_s * 0.5e-6))
        if self.spread_percent:
            sweep = 2 * (times_s * _SPREAD_RATE_HZ % 1) - 1
            lead += sweep * (1 - np.abs(sweep)) * (self.spread_percent / 400 / _SPREAD_RATE_HZ)
        return lead


@dataclass(frozen=True, eq=False)
class Content:
    """The pixels of each frame."""

    screens: Sequence[np.ndarray]
    first_frames: Sequence[int]  # of each screen, rising from 0
    scroll_lines: int
    dither: bool
    scrambling_seed: int | None

    def original(self, frame: int) -> int:
        """The earliest frame with the same pixels as this one."""
        if self.scroll_lines or self.scrambling_seed is not None:
            return frame
        first = self.first_frames[bisect_right(self.first_frames, frame) - 1]
        return first + (frame - first) % 2 * self.dither

    def pixels(self, frame: int) -> np.ndarray:
        screen = self.screens[bisect_right(self.first_frames, frame) - 1]
        screen = np.roll(screen, -frame * self.scroll_lines, axis=0)
        if self.dither:  # the lowest bit flips in a chequerboard that swaps each frame
            rows, columns = np.ogrid[: screen.shape[0], : screen.shape[1]]
            screen = screen ^ ((rows + columns + frame) % 2).astype(np.uint8)[..., None]
        if self.scrambling_seed is not None:
            rng = np.random.default_rng([self.scrambling_seed, frame])
            screen = screen ^ rng.integers(256, size=screen.shape, dtype=np.uint8)
        return screen
