"""Shading the windows, bars and photographs into a restored picture.

A network sees too little of a frame to know which level is the page's, so it draws every panel
as paper. Over the whole frame, the commonest level between the letters is the page.
"""

from __future__ import annotations

import cv2
import numpy as np

from rasterleak.frame import Frame

_CELL_PX = (4, 8)  # lines and columns
_MEDIAN_CELLS = 7  # so that stripes and stray ink leave no mark
_LEAST_CONTRAST = 1.5  # times the frame's fine detail, for frames with little text
_LEAST_LEVELLING = 1.15  # how much more must be page for a drift to be believed
_RAMP = (0.25, 0.6)  # the departure from the page, in text contrasts, from no shade to a full one
_TOWARDS_TEXT, _AWAY_FROM_TEXT = 0.85, 0.2  # the full shade; TMDS puts some greys beyond white


def with_panels(frame: Frame, picture: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """The picture, with each area whose level is not the page's drawn in another shade."""
    if np.less(ink.shape, np.multiply(_CELL_PX, _MEDIAN_CELLS)).any():
        return picture
    coverage = 1 - ink
    departure = _departure(frame.components()[0], coverage)
    ramp = ((np.abs(departure) - _RAMP[0]) / (_RAMP[1] - _RAMP[0])).clip(0, 1)
    if not ramp.any():
        return picture
    shade = ramp * np.where(departure > 0, _TOWARDS_TEXT, _AWAY_FROM_TEXT).astype(np.float32)
    shade, share = (cv2.resize(one, ink.shape[::-1]) for one in (shade, np.minimum(4 * ramp, 1)))
    shaded = ink * (1 - shade) + coverage * (shade > 0.5)
    if np.median(picture[::8, ::8]) < 0.5:
        shaded = 1 - shaded
    return picture + share * (shaded - picture)


def _departure(levels: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """For each cell, its paper's level less the page's, where the text's would be 1."""
    levels = levels - np.median(levels[::7, ::7])
    levels /= np.abs(levels).max() or 1
    cells = tuple(np.floor_divide(levels.shape, _CELL_PX))[::-1]
    bare = np.clip(1 - 6 * cv2.dilate(coverage, np.ones((3, 9), np.uint8)), 1e-3, 1)
    sums, weights = (
        cv2.resize(one, cells, interpolation=cv2.INTER_AREA) for one in (levels * bare, bare)
    )
    around = cv2.blur(sums, (9, 9)) / cv2.blur(weights, (9, 9))
    paper = (sums + 0.3 * around) / (weights + 0.3)

    levels, strokes = levels[::3], coverage[::3] - cv2.blur(coverage[::3], (33, 1))
    contrast = (strokes * levels).sum() / (np.square(strokes).sum() + 1)
    least = _LEAST_CONTRAST * (levels - cv2.blur(levels, (17, 1))).std()
    paper *= np.sign(contrast) / max(abs(contrast), least, 1e-6)
    plain, levelled = _less_page(paper), _less_page(paper - _drift(paper))
    pages = [np.mean(np.abs(one) < _RAMP[0]) for one in (plain, levelled)]
    return levelled if pages[1] > _LEAST_LEVELLING * pages[0] else plain


def _less_page(paper: np.ndarray) -> np.ndarray:
    ordered, quarter = np.sort(paper, axis=None), paper.size // 4
    page = ordered[(ordered[quarter:] - ordered[:-quarter]).argmin() + quarter // 2]
    counts = np.rint(64 * (paper - page) + 128).clip(0, 255)  # a wide median takes only bytes
    return cv2.medianBlur(counts.astype(np.uint8), _MEDIAN_CELLS) / np.float32(64) - 2


def _drift(paper: np.ndarray) -> np.ndarray:
    """What a wandering phase or gain adds to whole lines. Unlike a bar, it makes no steps."""
    steps = np.pad(np.median(np.diff(paper, axis=0), axis=1), (11, 10), "symmetric")
    slopes = np.median(np.lib.stride_tricks.sliding_window_view(steps, 21), axis=1)
    return np.cumsum(slopes)[:, None]
