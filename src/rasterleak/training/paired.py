"""A bench's own pairs as training data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rasterleak.denoise.inputs import normalise
from rasterleak.files.images import to_bytes, to_grey
from rasterleak.frame import Frame
from rasterleak.training.simulated import CROP_PX

_PAPER_WINDOW_PX = 51  # over twice the widest stroke
_LEAST_CONTRAST = 0.3
_RULE_PX = 101  # longer than any stroke of a letter
_INKY = 0.04  # a crop with this much ink is always taken, and one with none seldom
_BLANK_KEPT = 0.12
_STRETCH = 0.25


@dataclass(frozen=True, eq=False)
class Sample:
    """A frame on its screen's grid, as the restorer sees it and as it should come out."""

    planes: np.ndarray  # float16
    ink: np.ndarray  # uint8

    @classmethod
    def of(cls, frame: Frame, ink: np.ndarray) -> Sample:
        return cls(normalise(frame).astype(np.float16), ink)


def screen_ink(screen: np.ndarray) -> np.ndarray:
    """What stands out from the paper around it, less rules."""
    grey = to_bytes(to_grey(screen))
    contrast = cv2.absdiff(grey, cv2.medianBlur(grey, _PAPER_WINDOW_PX)) / np.float32(255)
    for shape in ((1, _RULE_PX), (_RULE_PX, 1)):
        contrast -= cv2.morphologyEx(contrast, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
    fullest = cv2.blur(cv2.dilate(contrast, np.ones((15, 41), np.uint8)), (21, 7))
    return to_bytes(1 - contrast / np.maximum(fullest, _LEAST_CONTRAST))


def paired_crops(
    rng: np.random.Generator, samples: Sequence[Sample]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Endless crops, mostly of text.

    Each line leaks by itself, so repeating or dropping some gives a true pair with another font.
    The ink is the picture's target too: a network that must also learn from a few screens which
    panels are dark loses the text on them.
    """
    lines, columns = CROP_PX
    while True:
        sample = samples[int(rng.integers(len(samples)))]
        top, left = rng.integers(np.subtract(sample.ink.shape, CROP_PX) + 1)
        picked = top + np.arange(lines) * np.exp(rng.uniform(-_STRETCH, _STRETCH)) + rng.random()
        where = np.s_[..., picked.astype(int) % len(sample.ink), left : left + columns]
        ink = sample.ink[where] / np.float32(255)
        if rng.random() < _BLANK_KEPT + (1 - ink.mean()) / _INKY:
            gain = np.float32(np.exp(rng.normal(0, 0.1)))
            yield sample.planes[where] * gain, np.stack([ink, ink])
