"""What was found out about one capture. `Findings` is `report.json`, field for field."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from rasterleak.frame import Box
from rasterleak.text import TextLine, Theme
from rasterleak.timing import Evidence

FORMAT = 1
READ_CER = 0.25  # text with no more errors than this counts as read

Verdict = Literal["readable", "detected", "not-detected", "inconclusive"]

Wrap = Literal["none", "rolled", "raster"]
"""Past a frame's right edge lies nothing, the same line's start, or the next line's start."""


@dataclass(frozen=True)
class Alignment:
    """Where a screen lies in a frame."""

    matrix: tuple[tuple[float, ...], ...]  # 2×3, from the screen's (column, line, 1) to the frame's
    screen_shape: tuple[int, ...]
    wrap: Wrap
    method: str  # what made the first guess
    agreement: float  # the share of the screen's patches that were found in their place
    seam_column: int | None = None  # of the screen; from here on, it lies one line lower


@dataclass(frozen=True)
class LineScore:
    """One line of the screen, and what was read in its place."""

    truth: str
    read: str
    box: Box
    errors: int
    characters: int
    size_px: int | None = None
    theme: Theme | None = None


@dataclass(frozen=True)
class SizeScore:
    """A card's text of one size on one panel."""

    size_px: int
    theme: Theme
    cer: float
    characters: int


@dataclass(frozen=True)
class Scores:
    """A picture against its screen."""

    cer: float | None  # None where the screen has no text to score
    ocr: str
    ssim: float
    blank_page_ssim: float  # what a white page scores against this screen
    psnr_db: float
    lines: tuple[LineScore, ...]
    by_size: tuple[SizeScore, ...]
    smallest_size_read_px: int | None


@dataclass(frozen=True)
class Display:
    """A timing that is on the air."""

    refresh_hz: float
    total_lines: int
    mode: str | None
    pixel_clock_hz: float | None = None  # of the mode
    carries_screen: bool | None = None  # None where that was not tried
    in_ambient: bool | None = None  # None without an ambient recording


@dataclass(frozen=True)
class RecordingFacts:
    sample_rate_hz: float
    duration_s: float
    is_complex: bool
    level_unit: str  # of the signal and noise levels


@dataclass(frozen=True)
class Provenance:
    created: str
    sha256: dict[str, str]  # of each file that was read, by its role and name
    settings: dict[str, Any]
    versions: dict[str, str]
    bench: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Findings:
    format: int = FORMAT
    verdict: Verdict
    summary: str  # the verdict in a sentence
    name: str
    center_frequency_hz: float | None = None
    leak_snr_db: float | None = None
    leak_snr_uncertainty_db: float | None = None
    signal_level_db: float | None = None
    noise_level_db: float | None = None
    floor_snr_db: float | None = None  # the weakest leak that this recording would have shown
    below_floor: bool = False  # found only by a search for the known display
    timing: Display | None = None  # the display that was assessed
    displays: tuple[Display, ...] = ()  # every display found
    line_rate_hz: float | None = None
    frames_averaged: int | None = None
    scores: Scores | None = None
    alignment: Alignment | None = None
    characters_read: int = 0
    characters_glimpsed: int = 0  # however unsure, weighted by confidence: ranks unread frames
    text: tuple[TextLine, ...] = ()  # in reading order
    notes: tuple[str, ...] = ()
    recording: RecordingFacts | None = None  # None for a frame
    provenance: Provenance


@dataclass(frozen=True, eq=False)
class Pictures:
    """Grey pictures on one grid: the screen's, where it aligned."""

    raster: np.ndarray
    restored: np.ndarray
    ink: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False)
class Assessment(Findings):
    """The findings with what they rest on."""

    pictures: Pictures | None = field(default=None, repr=False)  # None where no frame was made
    screen: np.ndarray | None = field(default=None, repr=False)
    evidence: Evidence | None = field(default=None, repr=False)
