"""A display's timing as a receiver saw it."""

from __future__ import annotations

from dataclasses import dataclass

from rasterleak.modes import VideoMode


@dataclass(frozen=True)
class Timing:
    """When a display draws its lines, on the receiver's clock."""

    refresh_hz: float
    total_lines: int
    mode: VideoMode | None = None  # None for a panel in no standard

    @property
    def line_rate_hz(self) -> float:
        return self.refresh_hz * self.total_lines
