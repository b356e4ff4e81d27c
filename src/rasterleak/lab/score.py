"""Scoring any picture's file against its screen."""

from __future__ import annotations

import numpy as np

from rasterleak.assessment import Alignment, Scores
from rasterleak.errors import InputError
from rasterleak.files.frames import is_frame
from rasterleak.files.output import PathLike
from rasterleak.frame import Box
from rasterleak.lab.captures import open_picture
from rasterleak.lab.known import open_screen
from rasterleak.lab.options import Options
from rasterleak.measure.alignment import align, to_screen_grid
from rasterleak.measure.ocr import OcrName
from rasterleak.measure.scores import score_picture

_IN_PLACE_PX = 3.0  # how far off a picture of the screen's size may be, and be left as it is


def score(
    candidate: PathLike,
    *,
    screen: PathLike,
    ocr: OcrName = "rapidocr",
    iq_image: bool = False,
    crop: Box | None = None,
) -> Scores | None:
    """SSIM, PSNR and line CER of a picture. None if it has another size and does not align.

    A picture of the screen's size is scored as it stands, unless the screen is found elsewhere
    in it. Nothing is restored.
    """
    if not is_frame(candidate):
        raise InputError(candidate, "this is no picture. For a recording, run rasterleak assess.")
    options = Options(screen=screen, iq_image=iq_image, crop=crop)
    picture, known = open_picture(candidate, options), open_screen(options)
    assert known.pixels is not None
    same_size = picture.shape == known.pixels.shape[:2]
    alignment = align(picture, known.pixels)
    if alignment and not (same_size and _is_in_place(alignment)):
        picture = to_screen_grid(picture, alignment).clip(0, 1)
    elif not same_size:
        return None
    return score_picture(picture, known.pixels, truth=known.lines(ocr), ocr=ocr)


def _is_in_place(alignment: Alignment) -> bool:
    height, width = alignment.screen_shape
    corners = np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    return np.abs(np.array(alignment.matrix) @ corners - corners[:2]).max() <= _IN_PLACE_PX
