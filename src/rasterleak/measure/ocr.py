"""Reading text from a picture, with either engine."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Literal, Protocol

import numpy as np

from rasterleak.errors import SettingError
from rasterleak.files.images import to_bytes, to_grey
from rasterleak.frame import Box
from rasterleak.text import TextLine

OcrName = Literal["rapidocr", "tesseract"]


class Engine(Protocol):
    """Both methods take grey uint8."""

    def read_page(self, image: np.ndarray) -> list[TextLine]: ...

    def read_boxes(self, image: np.ndarray, boxes: Sequence[Box]) -> list[TextLine]: ...


@cache
def ocr_engine(name: OcrName) -> Engine:
    if name == "rapidocr":
        from rasterleak.measure.rapidocr import RapidOcr

        return RapidOcr()
    if name == "tesseract":
        from rasterleak.measure.tesseract import Tesseract

        return Tesseract()
    raise SettingError(f"there is no OCR engine {name!r}. Choose rapidocr or tesseract.")


def read_text(image: np.ndarray, *, ocr: OcrName = "rapidocr") -> list[TextLine]:
    """Every line that the engine finds, however unsure, in reading order."""
    grey = to_bytes(to_grey(image))
    if grey.min() == grey.max():
        return []
    return reading_order([line for line in ocr_engine(ocr).read_page(grey) if line.characters])


def read_boxes(
    image: np.ndarray, boxes: Sequence[Box], *, ocr: OcrName = "rapidocr"
) -> list[TextLine]:
    """Read each box, which fits its text tightly, as one line."""
    return ocr_engine(ocr).read_boxes(to_bytes(to_grey(image)), boxes)


def reading_order(lines: Sequence[TextLine]) -> list[TextLine]:
    """Columns of running text one after the other; anything else by rows, left to right."""
    columns = _split(lines, across=True)
    if len(columns) > 1 and all(map(_is_running_text, columns)):
        return [line for column in columns for line in reading_order(column)]
    rows = _split(lines, across=False)
    if len(rows) <= 1:
        return sorted(lines, key=lambda line: line.box.left if len(columns) > 1 else line.box.top)
    # Rows that together leave a gutter are the lines of columns, between headings that span it.
    blocks = [rows[0]]
    for row in rows[1:]:
        if len(_split(blocks[-1], across=True)) > 1 and len(_split(blocks[-1] + row, True)) > 1:
            blocks[-1] = blocks[-1] + row
        else:
            blocks.append(row)
    parts = blocks if len(blocks) > 1 else rows
    return [line for part in parts for line in reading_order(part)]


def _is_running_text(column: Sequence[TextLine]) -> bool:
    return len(column) >= 3 and np.median([len(line.text) for line in column]) >= 20


def _split(lines: Sequence[TextLine], across: bool) -> list[list[TextLine]]:
    """Groups that a straight gap parts. Rows go by their middles, as neighbours overlap."""

    def extent(line: TextLine) -> tuple[float, float]:
        box = line.box
        if across:
            return box.left, box.left + box.width
        return box.top + 0.3 * box.height, box.top + 0.7 * box.height

    groups: list[list[TextLine]] = []
    reach = -np.inf
    for line in sorted(lines, key=extent):
        start, end = extent(line)
        if start > reach:
            groups.append([])
        groups[-1].append(line)
        reach = max(reach, end)
    return groups
