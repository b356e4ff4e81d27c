"""The PP-OCR models that come with RapidOCR, held to Latin script.

The models are run here, not through RapidOCR's pipeline, which has no way to limit the alphabet,
reports no confidence for single characters, and downloads whatever it misses.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from rasterleak.cores import usable_cores
from rasterleak.denoise.runtime import open_session, run_in_tiles, run_once
from rasterleak.errors import MissingDependencyError
from rasterleak.frame import Box
from rasterleak.text import TextLine

_LINE_HEIGHT_PX = 48
_MAX_LINE_PX = 6000
_PUNCTUATION = "–—‘’“”€•…"  # noqa: RUF001


class RapidOcr:
    def __init__(self) -> None:
        self._reader = open_session(_model("rec"), threads=1)  # lines are read side by side
        listed = self._reader.get_modelmeta().custom_metadata_map["character"].splitlines()
        alphabet = ["", *listed, " "]  # class 0 is CTC's blank
        self._classes = np.flatnonzero([_is_latin(character) for character in alphabet])
        self._alphabet = [alphabet[index] for index in self._classes]

    @cached_property
    def _finder(self) -> Any:
        return open_session(_model("det"))

    def read_page(self, image: np.ndarray) -> list[TextLine]:
        return self.read_boxes(image, self._find_lines(image))

    def read_boxes(self, image: np.ndarray, boxes: Sequence[Box]) -> list[TextLine]:
        with ThreadPoolExecutor(usable_cores()) as pool:
            return list(pool.map(partial(self._read_line, image), boxes))

    def _find_lines(self, image: np.ndarray) -> list[Box]:
        """The detector marks a shrunken core of each line, which is grown back to its letters."""
        cores = run_in_tiles(
            lambda tile: _run(self._finder, tile[0]),
            image[None],
            cell_px=(32, 32),
            margin_px=(96, 96),
            tile_px=(1280, 2048),
        )[0]
        mask = cv2.dilate((cores > 0.3).astype(np.uint8), np.ones((2, 2), np.uint8))
        boxes = []
        for left, top, width, height, _ in cv2.connectedComponentsWithStats(mask)[2][1:].tolist():
            core = Box(left, top, width, height)
            if min(width, height) >= 3 and cores[core.slices][mask[core.slices] > 0].mean() > 0.5:
                growth = round(0.8 * width * height / (2 * (width + height)))
                boxes.append(core.grown(growth, growth).within(image.shape))
        return boxes

    def _read_line(self, image: np.ndarray, box: Box) -> TextLine:
        margin = max(2, round(0.15 * box.height))
        line = image[box.grown(2 * margin, margin).slices]
        width = int(np.clip(line.shape[1] * _LINE_HEIGHT_PX / line.shape[0], 16, _MAX_LINE_PX))
        line = cv2.resize(line, (width, _LINE_HEIGHT_PX), interpolation=cv2.INTER_CUBIC)
        # Not renormalised: a shape that looks like another script keeps its low confidence.
        chances = _run(self._reader, line)[:, self._classes]
        best = chances.argmax(1)
        starts = np.flatnonzero(np.diff(best, prepend=-1))
        peaks = np.maximum.reduceat(chances.max(1), starts)
        read = [
            (self._alphabet[i], float(p)) for i, p in zip(best[starts], peaks, strict=True) if i
        ]
        text = "".join(character for character, _ in read)
        first = len(text) - len(text.lstrip())
        text = text.strip()
        return TextLine(text, box, tuple(p for _, p in read[first : first + len(text)]))


def _run(session: Any, grey: np.ndarray) -> np.ndarray:
    return run_once(session, np.repeat(grey[None] / np.float32(127.5) - 1, 3, axis=0))


def _is_latin(character: str) -> bool:
    if len(character) != 1:
        return not character
    latin_letter = character < "\u0180" and unicodedata.category(character) in ("Lu", "Ll")
    return " " <= character <= "~" or latin_letter or character in _PUNCTUATION + "£§©°±×¿"


def _model(task: str) -> bytes:
    spec = find_spec("rapidocr")
    folder = Path(spec.origin).parent if spec and spec.origin else None
    models = sorted(folder.glob(f"models/*_{task}_*.onnx")) if folder else []
    if not models:
        raise MissingDependencyError("RapidOCR's models are missing: pip install 'rapidocr>=3.10'")
    return models[-1].read_bytes()
