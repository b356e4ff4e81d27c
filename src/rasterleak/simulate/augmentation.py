"""The video-frames paper's patches, and the changes of its Table 1."""

from __future__ import annotations

from typing import Literal

import cv2
import numpy as np

from rasterleak.frame import Box

Augmentation = Literal["blur", "noise", "contrast", "brightness", "equalisation", "none"]

AUGMENTATIONS: tuple[Augmentation, ...] = (
    *("blur", "noise", "contrast", "brightness", "equalisation"),
    *("none", "none", "none"),
)
"""Each entry stands for an eighth of the patches."""

PATCH_PX = (256, 512)

_TRIES = 4
_STROKE_LEVELS = 40
_ENOUGH_STROKES = 0.02  # of a patch's pixels; a few lines of text have more


def augment(frame: np.ndarray, kind: Augmentation, rng: np.random.Generator) -> np.ndarray:
    """Change a patch of grey bytes. The paper gives no strengths, so these are ours."""
    if kind == "blur":
        return cv2.GaussianBlur(frame, (0, 0), rng.uniform(0.4, 1.2))
    if kind == "noise":
        return with_noise(frame, rng.uniform(5, 55), rng)
    if kind == "equalisation":
        return cv2.equalizeHist(frame)
    gain = rng.uniform(0.5, 1.5) if kind == "contrast" else 1
    offset = rng.uniform(-50, 50) if kind == "brightness" else (1 - gain) * cv2.mean(frame)[0]
    return cv2.LUT(frame, np.rint(gain * np.arange(256) + offset).clip(0, 255).astype(np.uint8))


def with_noise(frame: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """Grey bytes with Gaussian noise of `sigma` levels added."""
    noisy = frame + np.float32(sigma) * rng.standard_normal(frame.shape, np.float32)
    return np.rint(noisy).clip(0, 255).astype(np.uint8)


def text_patch(rng: np.random.Generator, screen: np.ndarray) -> Box:
    """A random patch of a grey screen: the first of a few that has text, or the fullest."""
    tried = {}
    for _ in range(_TRIES):
        box = random_box(rng, screen.shape, PATCH_PX)
        tried[box] = stroke_share(screen[box.slices])
        if tried[box] >= _ENOUGH_STROKES:
            break
    return max(tried, key=tried.__getitem__)


def stroke_share(screen: np.ndarray) -> float:
    """The share of a grey screen's pixels that lie at an upright edge."""
    lines = screen[::4]
    return float(np.mean(cv2.absdiff(lines[:, 2:], lines[:, :-2]) > _STROKE_LEVELS))


def random_box(rng: np.random.Generator, within: tuple[int, ...], shape: tuple[int, int]) -> Box:
    """It often lies against an edge, whose pixels would otherwise seldom be seen."""
    spare, overshoot = np.subtract(within[:2], shape), np.array(shape) // 3
    top, left = rng.integers(-overshoot, spare + overshoot + 1).clip(0, spare).tolist()
    return Box(left, top, *shape[::-1])
