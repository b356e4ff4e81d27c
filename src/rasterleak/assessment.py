"""What was found out about one capture."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from rasterleak.frame import Box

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


@dataclass(frozen=True)
class LineScore:
    """One line of the screen, and what was read in its place."""

    truth: str
    read: str
    box: Box
    errors: int
    characters: int


def pooled_cer(lines: Iterable[LineScore]) -> float | None:
    """All the errors over all the characters; None where there is no text."""
    lines = list(lines)
    characters = sum(line.characters for line in lines)
    return sum(line.errors for line in lines) / characters if characters else None


@dataclass(frozen=True)
class Scores:
    """A picture against its screen."""

    ocr: str
    ssim: float
    blank_page_ssim: float  # what a white page scores against this screen
    psnr_db: float
    lines: tuple[LineScore, ...]

    @property
    def cer(self) -> float | None:
        return pooled_cer(self.lines)
