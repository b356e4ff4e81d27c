"""Tesseract, the engine of the papers and of every published comparison."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from rasterleak.errors import MissingDependencyError
from rasterleak.frame import Box
from rasterleak.text import TextLine

_ZOOM = 2
_MARGIN_PX = (6, 4)  # beside, and above and below
_MAX_SIDE_PX = 32000  # Tesseract counts pixels in 16 bits


class Tesseract:
    def __init__(self) -> None:
        try:
            import tesserocr
        except ImportError as error:
            raise MissingDependencyError("--ocr tesseract needs: pip install tesserocr") from error
        tesserocr.set_leptonica_log_level(tesserocr.LeptLogLevel.NONE)
        self._library = tesserocr
        self._api = tesserocr.PyTessBaseAPI(path=str(_language_folder()), lang="eng")
        self._api.SetVariable("debug_file", os.devnull)

    def read_page(self, image: np.ndarray) -> list[TextLine]:
        levels = self._library.RIL
        zoom = self._recognise(image, self._library.PSM.AUTO)
        found = []
        for line in self._library.iterate_level(self._api.GetIterator(), levels.TEXTLINE):
            if line is not None and not line.Empty(levels.TEXTLINE):
                left, top, right, bottom = (
                    int(edge / zoom) for edge in line.BoundingBox(levels.TEXTLINE)
                )
                box = Box(left, top, right - left, bottom - top)
                found.append(
                    _line(line.GetUTF8Text(levels.TEXTLINE), line.Confidence(levels.TEXTLINE), box)
                )
        return found

    def read_boxes(self, image: np.ndarray, boxes: Sequence[Box]) -> list[TextLine]:
        lines = []
        for box in boxes:
            line = image[box.grown(*_MARGIN_PX).slices]
            if np.ptp(line) == 0:  # Tesseract reads letters even there
                lines.append(_line("", 0, box))
                continue
            self._recognise(line, self._library.PSM.SINGLE_LINE)
            lines.append(_line(self._api.GetUTF8Text(), self._api.MeanTextConf(), box))
        return lines

    def _recognise(self, image: np.ndarray, layout: int) -> float:
        zoom = min(_ZOOM, _MAX_SIDE_PX / max(image.shape))
        size = [max(1, int(side * zoom)) for side in image.shape[::-1]]
        larger = Image.fromarray(image).resize((size[0], size[1]), Image.Resampling.BICUBIC)
        self._api.SetPageSegMode(layout)
        self._api.SetImageBytes(larger.tobytes(), *larger.size, 1, larger.width)
        self._api.Recognize()
        return zoom


def _line(text: str, confidence_percent: float, box: Box) -> TextLine:
    text = " ".join(text.split())
    return TextLine(text, box, (confidence_percent / 100,) * len(text))


def _language_folder() -> Path:
    """tesserocr's wheels do not know where the system keeps its languages."""
    if stated := os.environ.get("TESSDATA_PREFIX"):
        folders = [Path(stated)]
    else:
        shares = [
            Path(root, "share") for root in (sys.prefix, "/usr", "/usr/local", "/opt/homebrew")
        ]
        patterns = ("tessdata", "tesseract/tessdata", "tesseract-ocr/*/tessdata")
        folders = [found for share in shares for name in patterns for found in share.glob(name)]
    for folder in folders:
        if (folder / "eng.traineddata").is_file():
            return folder
    raise MissingDependencyError(
        "--ocr tesseract needs Tesseract's English data. Install it (apt install "
        "tesseract-ocr-eng), or set TESSDATA_PREFIX to the folder that holds eng.traineddata."
    )
