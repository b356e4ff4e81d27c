"""Video modes."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class VideoMode:
    """A display timing: the visible picture, and the totals that include blanking."""

    width: int
    height: int
    total_columns: int
    total_lines: int
    pixel_clock_hz: float

    @property
    def refresh_hz(self) -> float:
        return self.pixel_clock_hz / (self.total_columns * self.total_lines)

    @property
    def name(self) -> str:
        return f"{self.width}x{self.height}@{round(self.refresh_hz)}"
