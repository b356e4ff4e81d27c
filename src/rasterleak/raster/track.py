"""Where each frame lies in a recording, and at what phase."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

SEGMENTS = 8
"""The parts of a frame that each have a phase of their own."""

KNOTS = np.r_[0, (np.arange(SEGMENTS) + 0.5) / SEGMENTS, 1]
"""The shares of a frame at which its phase is given: its ends, and each segment's middle."""


@dataclass(frozen=True, eq=False)
class Track:
    """Frames that can be averaged, in order of time."""

    middles: np.ndarray  # in samples
    periods: np.ndarray
    turns: np.ndarray  # frames × KNOTS
    numbers: np.ndarray  # two frames follow on with no gap where their numbers differ by 1
    usual_step_turns: float  # from a frame's end to the next one's start, for want of two

    @classmethod
    def steady(cls, samples: int, period: float, step_turns: float = 0.0) -> Track:
        """Every whole frame at a fixed period."""
        numbers = np.arange(int((samples + 1) / period))
        turns = np.repeat(step_turns * numbers[:, None], len(KNOTS), axis=1)
        periods = np.full(len(numbers), period)
        return cls((numbers + 0.5) * period, periods, turns, numbers, step_turns)

    def __len__(self) -> int:
        return len(self.middles)

    def __getitem__(self, frames: slice | np.ndarray) -> Track:
        fields = (self.middles, self.periods, self.turns, self.numbers)
        middles, periods, turns, numbers = (field[frames] for field in fields)
        return Track(middles, periods, turns, numbers, self.usual_step_turns)

    @property
    def period(self) -> float:
        """The mean period, leaving out dropped samples."""
        if len(self) > 1 and (np.diff(self.numbers) == 1).all():
            return float(np.diff(self.middles).mean())
        return float(self.periods.mean())

    @property
    def step_turns(self) -> float:
        """How far the phase of the average at its end is ahead of that at its start."""
        steps = (self.turns[1:, 0] - self.turns[:-1, -1])[np.diff(self.numbers) == 1]
        if len(steps) == 0:
            return self.usual_step_turns
        return float(np.angle(np.exp(2j * np.pi * steps).sum()) / (2 * np.pi))

    def centred(self) -> Track:
        """With the phase measured from that of the mean frame, which wanders least."""
        turns = self.turns - (self.turns - self.turns.mean(axis=1, keepdims=True)).mean(axis=0)
        return Track(self.middles, self.periods, turns, self.numbers, self.usual_step_turns)

    def samples_at(self, share: float) -> np.ndarray:
        """Where each frame has got this far."""
        return self.middles + (share - 0.5) * self.periods

    def turns_at(self, shares: np.ndarray) -> np.ndarray:
        """Frames × shares: each frame's phase when it has got that far."""
        knots = np.clip(np.searchsorted(KNOTS, shares), 1, len(KNOTS) - 1)
        along = (shares - KNOTS[knots - 1]) / (KNOTS[knots] - KNOTS[knots - 1])
        return self.turns[:, knots - 1] * (1 - along) + self.turns[:, knots] * along
