"""Results that span assessments: a before and after, and a sweep."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rasterleak.assessment import FORMAT, Findings, Verdict

Change = Literal["better", "worse", "no-change", "unknown"]


@dataclass(frozen=True)
class Outcome:
    """The few findings of one input by which it is ranked and compared."""

    name: str
    verdict: Verdict | None  # None for an input that could not be read
    center_frequency_hz: float | None = None
    leak_snr_db: float | None = None
    leak_snr_uncertainty_db: float | None = None
    signal_level_db: float | None = None
    noise_level_db: float | None = None
    level_unit: str | None = None
    floor_snr_db: float | None = None
    characters_read: int = 0
    characters_glimpsed: int = 0
    cer: float | None = None
    smallest_size_read_px: int | None = None
    mode: str | None = None
    pixel_clock_hz: float | None = None
    report: str | None = None  # its folder, from the folder of the result that holds this
    error: str | None = None

    @classmethod
    def of(cls, found: Findings, *, report: str | None = None) -> Outcome:
        recording, scores, timing = found.recording, found.scores, found.timing
        return cls(
            name=found.name,
            verdict=found.verdict,
            center_frequency_hz=found.center_frequency_hz,
            leak_snr_db=found.leak_snr_db,
            leak_snr_uncertainty_db=found.leak_snr_uncertainty_db,
            signal_level_db=found.signal_level_db,
            noise_level_db=found.noise_level_db,
            level_unit=recording.level_unit if recording else None,
            floor_snr_db=found.floor_snr_db,
            characters_read=found.characters_read,
            characters_glimpsed=found.characters_glimpsed,
            cer=scores.cer if scores else None,
            smallest_size_read_px=scores.smallest_size_read_px if scores else None,
            mode=timing.mode if timing else None,
            pixel_clock_hz=timing.pixel_clock_hz if timing else None,
            report=report,
        )


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """`sweep.json`."""

    format: int = FORMAT
    summary: str
    results: tuple[Outcome, ...]  # the worst leak first; inputs that failed last


@dataclass(frozen=True, kw_only=True)
class Difference:
    """One capture before a change against one after it. A fall is negative."""

    change: Change
    summary: str
    snr_change_db: float | None = None
    signal_change_db: float | None = None
    noise_change_db: float | None = None
    uncertainty_db: float | None = None
    at_least_lower_db: float | None = None  # where nothing is left to find afterwards
    comparable: bool = True  # False when the receiver's settings differ
    notes: tuple[str, ...] = ()
    before: Outcome | None  # None for a frequency that only one of two sweeps has
    after: Outcome | None


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """`compare.json`."""

    format: int = FORMAT
    change: Change
    summary: str
    differences: tuple[Difference, ...]  # one, or for sweeps one a frequency, the worst first
