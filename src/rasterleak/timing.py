"""A display's timing as a receiver saw it, and the result of a search for one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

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

    def as_json(self) -> dict[str, float | str | None]:
        """The `timing` of `raster.json` and `report.json`."""
        name = None if self.mode is None else self.mode.name
        return {"refresh_hz": self.refresh_hz, "total_lines": self.total_lines, "mode": name}


@dataclass(frozen=True, eq=False)
class Evidence:
    """Curves of at most 2048 points, to plot. Each point is the highest of those it stands for."""

    offsets_hz: np.ndarray  # from the centre frequency
    spectrum_db: np.ndarray  # power a hertz, in dB of the recording's unit squared
    lags_s: np.ndarray
    correlation_sigma: np.ndarray  # the autocorrelation's magnitude over that of its noise


@dataclass(frozen=True, eq=False)
class Detection:
    """What a search for video found in a recording."""

    timings: tuple[Timing, ...] = ()  # strongest first
    line_rate_hz: float | None = None  # of the first timing, or of line structure with no lock
    problem: str | None = None  # why finding nothing means nothing; None when video was found
    floor_snr_db: float | None = None  # a still screen at this `leak_snr_db` would have shown
    evidence: Evidence | None = None
    notes: tuple[str, ...] = ()  # sentences for the report
    loose_rates_hz: tuple[float, ...] = ()  # of line structure that no timing explains
    center_frequency_hz: float | None = None  # of the tuning that this result is for

    @property
    def found_video(self) -> bool:
        return self.line_rate_hz is not None
