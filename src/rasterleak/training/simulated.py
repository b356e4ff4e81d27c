"""Endless simulated crops for the restorer."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from scipy import fft

from rasterleak.denoise.inputs import normalise
from rasterleak.frame import Frame
from rasterleak.simulate.frames import simulate_frame
from rasterleak.simulate.lettering import Lettering
from rasterleak.simulate.links import Link, random_link
from rasterleak.simulate.receiver import (
    Receiver,
    averaging_receiver,
    random_receiver,
    usual_receiver,
)
from rasterleak.simulate.screens import Screen, Style, random_screen, random_text_size_px

CROP_PX = (64, 256)

_PAGE_PX = (160, 640)
_SIMULATED_COLUMNS = 288  # wider than the crop, since filters wrap round
_PAGES_KEPT = 800  # drawing text is slow, so each page is seen through many channels
_CROPS_PER_PAGE = 60
_USUAL_SHARE = 0.6  # a small network learns far more of usual benches if it sees them most
_USUAL_IQ_SHARE = 0.8
_MADE_COMPLEX = 0.8  # of the other benches, for the restorer of complex frames
_USUAL_SIZES_PX = (12, 30)
_USUAL_HARMONICS = (2, 2, 2, 3, 3, 7, 8, 8, 8)
_EMPTY_SHARE = 0.03
_HOPELESS = 0.11  # crops whose recoverable share is lower teach little, so most are passed over
_HOPELESS_KEPT = 0.25


def simulated_crops(
    rng: np.random.Generator, lettering: Lettering, *, iq: bool = False
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the restorer's inputs with its targets: the picture and the ink, 1 for white.

    With `iq`, nearly all are complex frames, and the usual ones are averaged from a recording.
    """
    pages: deque[tuple[Screen, float]] = deque(maxlen=_PAGES_KEPT)
    while True:
        is_usual = rng.random() < _USUAL_SHARE
        size_px = rng.uniform(*_USUAL_SIZES_PX) if is_usual else random_text_size_px(rng)
        style: Style | None = "page" if is_usual else None
        page = random_screen(
            rng, *_PAGE_PX[::-1], style=style, size_px=size_px, lettering=lettering
        )
        pages.append((page, size_px))
        for _ in range(min(_CROPS_PER_PAGE, 1 + len(pages) // 8)):
            if example := _example(rng, *pages[rng.integers(len(pages))], iq):
                yield example


def _example(
    rng: np.random.Generator, page: Screen, size_px: float, iq: bool
) -> tuple[np.ndarray, np.ndarray] | None:
    lines, columns = CROP_PX
    left = int(rng.integers(_PAGE_PX[1] - _SIMULATED_COLUMNS + 1))
    screen = page.part(left, int(rng.integers(_PAGE_PX[0] - lines + 1)), _SIMULATED_COLUMNS, lines)
    if rng.random() < _EMPTY_SHARE:
        screen = Screen.blank(_SIMULATED_COLUMNS, lines, screen.pixels[0, 0])
    usual_share = _USUAL_IQ_SHARE if iq else _USUAL_SHARE
    is_usual = size_px <= _USUAL_SIZES_PX[1] and rng.random() < usual_share
    link, receiver = _bench(rng, size_px, is_usual, iq)
    data = simulate_frame(screen.pixels, rng=rng, link=link, receiver=receiver).data
    grey = cv2.cvtColor(screen.pixels, cv2.COLOR_RGB2GRAY) / np.float32(255)
    planes = normalise(Frame.from_array(data if is_usual or rng.random() > 0.15 else -data))
    target = np.stack([grey, 1 - screen.coverage])
    if not is_usual and rng.random() < 0.08:  # saved larger than the mode's pixels
        zoom = rng.uniform(1, 2)
        planes, target = _zoomed(planes, zoom), _zoomed(target, zoom)
    if rng.random() < 0.4:  # the rest of a whole frame has a say in the contrast and the level
        planes *= np.float32(np.exp(rng.normal(0, 0.3)))
        planes[2] += rng.normal(0, 1) * (rng.random() < 0.3)
    start = (_SIMULATED_COLUMNS - columns) // 2
    planes, target = planes[..., start : start + columns], target[..., start : start + columns]
    hopeless = _recoverable_share(planes[:2], target[1]) < _HOPELESS
    return None if hopeless and rng.random() > _HOPELESS_KEPT else (planes, target)


def _bench(
    rng: np.random.Generator, size_px: float, is_usual: bool, iq: bool
) -> tuple[Link | None, Receiver]:
    if is_usual and iq:
        return None, averaging_receiver(rng)
    if is_usual:
        return random_link(rng, "tmds", rng.choice(_USUAL_HARMONICS)), usual_receiver(rng)
    receiver = random_receiver(rng, size_px=size_px)
    if iq and rng.random() < _MADE_COMPLEX:
        return None, replace(receiver, kind="complex", holds_samples=False)
    return None, receiver


def _zoomed(planes: np.ndarray, zoom: float) -> np.ndarray:
    return np.stack([cv2.resize(plane, None, fx=zoom, fy=zoom)[: len(plane)] for plane in planes])


def _recoverable_share(detail: np.ndarray, ink: np.ndarray) -> float:
    """The share of the ink's variance along its lines that a linear filter could recover."""
    wanted, *seen = fft.rfft(np.stack([ink, *detail]))[..., 6:]
    power = np.sum(np.abs(wanted) ** 2)
    recovered = sum(
        np.sum(np.abs((x * wanted.conj()).sum(0)) ** 2 / (np.sum(np.abs(x) ** 2, 0) + 1e-9))
        for x in seen
    )
    return float(recovered / power) if power > 1 else 1.0
