"""What is known of the display beforehand: its screen, the screen's text and its mode."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from rasterleak.files.cards import read_card
from rasterleak.files.images import read_screen
from rasterleak.lab.options import Options
from rasterleak.measure.ocr import OcrName
from rasterleak.measure.scores import reference_lines
from rasterleak.modes import VideoMode, parse_mode
from rasterleak.text import TextLine


@dataclass(frozen=True, eq=False)
class Known:
    pixels: np.ndarray | None = None
    mode: VideoMode | None = None
    card_lines: tuple[TextLine, ...] | None = None
    _read: dict[OcrName, tuple[TextLine, ...]] = field(default_factory=dict)

    def lines(self, ocr: OcrName) -> tuple[TextLine, ...]:
        """A card's own lines, or those that the engine reads on the screen."""
        if self.card_lines is not None or self.pixels is None:
            return self.card_lines or ()
        if ocr not in self._read:
            self._read[ocr] = tuple(reference_lines(self.pixels, ocr=ocr))
        return self._read[ocr]


def open_screen(options: Options) -> Known:
    """The last screen is kept with its text, since a sweep uses one for all its inputs."""
    if options.screen is None:
        return Known(mode=options.video_mode)
    path = Path(options.screen)
    status = path.stat() if path.exists() else None
    return _open(path, options.video_mode, status and (status.st_ino, status.st_ctime_ns))


@lru_cache(maxsize=1)
def _open(path: Path, mode: VideoMode | None, version: object) -> Known:
    if card := read_card(path):
        return Known(card.pixels, mode or parse_mode(card.mode), card.lines)
    return Known(read_screen(path), mode)
