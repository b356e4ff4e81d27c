"""Reading a frame's text, and telling what may be reported."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rasterleak.assessment import Pictures
from rasterleak.measure.ocr import OcrName, read_boxes, read_text
from rasterleak.text import TextLine

# The engines' confidences are on different scales.
_SURE = {"rapidocr": 0.9, "tesseract": 0.7}
_FAIR = {"rapidocr": 0.85, "tesseract": 0.6}
_LEAST_DARKNESS = 0.33  # an engine stretches the contrast, and may then read the haze on noise
_LINES_TRIED_RAW = 3


@dataclass(frozen=True)
class Reading:
    lines: tuple[TextLine, ...] = ()  # those that may be reported, if the frame is readable
    is_sure: bool = False  # whether one of them is beyond what noise can give
    glimpsed: int = 0  # all characters made out, each weighted by the square of its confidence


def read(pictures: Pictures, ocr: OcrName) -> Reading:
    lines = [
        line
        for line in read_text(pictures.ink, ocr=ocr)
        if _darkness(1 - pictures.ink[line.box.slices]) >= _LEAST_DARKNESS
    ]
    lines = [line for line in _with_raw(lines, pictures.raster, ocr) if _signs(line) >= 2]
    fair = tuple(line for line in lines if line.confidence >= _FAIR[ocr])
    return Reading(
        fair,
        any(_signs(line) >= (4 if line.confidence >= _SURE[ocr] else 12) for line in fair),
        round(sum(len(line.characters) * line.confidence**2 for line in lines)),
    )


def _with_raw(lines: Sequence[TextLine], raw: np.ndarray, ocr: OcrName) -> Sequence[TextLine]:
    """A clear frame in a type that the restorer does not know reads better raw."""
    by_length = sorted(lines, key=lambda line: len(line.text))
    rest, longest = by_length[:-_LINES_TRIED_RAW], by_length[-_LINES_TRIED_RAW:]

    def better_raw(some: Sequence[TextLine]) -> dict[TextLine, TextLine]:
        again = read_boxes(raw, [line.box for line in some], ocr=ocr)
        return {old: new for old, new in zip(some, again, strict=True) if _is_better(new, old, ocr)}

    if better := better_raw(longest):
        better |= better_raw(rest)
    return [better.get(line, line) for line in lines]


def _is_better(new: TextLine, old: TextLine, ocr: OcrName) -> bool:
    is_whole = len(new.characters) >= 0.8 * len(old.characters)
    return is_whole and new.confidence >= max(_FAIR[ocr], old.confidence + 0.02)


def _darkness(coverage: np.ndarray) -> float:
    """How dark the ink is where there is ink. A restorer in doubt draws grey."""
    return float(np.square(coverage).sum() / (coverage.sum() + 1e-6))


def _signs(line: TextLine) -> int:
    """Different letters and digits. Stripes and rules read as one or two, over and over."""
    return len({character for character in line.text if character.isalnum()} - set("Il1i"))
