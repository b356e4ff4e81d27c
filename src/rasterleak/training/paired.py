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
    target: np.ndarray  # picture and ink, uint8

    @classmethod
    def of(cls, frame: Frame, target: np.ndarray) -> Sample:
        return cls(normalise(frame).astype(np.float16), target)


def screen_target(screen: np.ndarray) -> np.ndarray:
    """A screen's ink, as both targets: what stands out from the paper around it, less rules.

    A network that must also learn from a few screens which panels are dark loses the text on them.
    """
    grey = to_bytes(to_grey(screen))
    contrast = cv2.absdiff(grey, cv2.medianBlur(grey, _PAPER_WINDOW_PX)) / np.float32(255)
    for shape in ((1, _RULE_PX), (_RULE_PX, 1)):
        contrast -= cv2.morphologyEx(contrast, cv2.MORPH_OPEN, np.ones(shape, np.uint8))
    fullest = cv2.blur(cv2.dilate(contrast, np.ones((15, 41), np.uint8)), (21, 7))
    return np.stack([to_bytes(1 - contrast / np.maximum(fullest, _LEAST_CONTRAST))] * 2)


def paired_crops(
    rng: np.random.Generator, samples: Sequence[Sample]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Endless crops, mostly of text.

    Each line leaks by itself, so repeating or dropping some gives a true pair with another font.
    """
    lines, columns = CROP_PX
    while True:
        sample = samples[int(rng.integers(len(samples)))]
        top, left = rng.integers(np.subtract(sample.target.shape[1:], CROP_PX) + 1)
        picked = top + np.arange(lines) * np.exp(rng.uniform(-_STRETCH, _STRETCH)) + rng.random()
        where = np.s_[:, picked.astype(int) % sample.target.shape[1], left : left + columns]
        target = sample.target[where] / np.float32(255)
        if rng.random() < _BLANK_KEPT + (1 - target[1].mean()) / _INKY:
            yield sample.planes[where] * np.float32(np.exp(rng.normal(0, 0.1))), target
