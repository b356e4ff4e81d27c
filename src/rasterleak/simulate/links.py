"""What a video cable emits near one harmonic of its pixel clock: a complex value a pixel."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from rasterleak.modes import VideoMode
from rasterleak.simulate import tmds

LinkKind = Literal["tmds", "vga"]

_HARMONIC_SHARES = (0.04, 0.24, 0.22, 0.06, 0.08, 0.06, 0.12, 0.15, 0.03)  # of the 1st to 9th
_BITS = (np.arange(1024)[:, None] >> np.arange(10) & 1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Link:
    """How much of each part of the signal reaches the receiver. Rows are red, green and blue."""

    level_weights: np.ndarray  # (3,): the analogue level, which is all that VGA has
    bit_weights: np.ndarray | None = None  # (3, 10): each bit of a TMDS symbol
    edge_weights: np.ndarray | None = None  # (3, 10): a change from the bit before, either way
    limited_range: bool = False  # levels are sent as 16 to 235


def random_link(
    rng: np.random.Generator, kind: LinkKind = "tmds", harmonic: int | None = None
) -> Link:
    """Draw a cable and, unless it is given, a harmonic.

    Phases are counted from bit 8, the XOR flag. It is what tells black from white on the wire,
    and fits to real frames find that a receiver's picture lies along it.
    """
    lanes = 1 + rng.uniform(0, 0.7) * complex_normal(rng, (3,))
    lanes *= np.exp(-1j * np.angle(lanes.sum()))
    if kind == "vga":
        return Link(lanes)
    harmonic = harmonic or rng.choice(np.arange(1, 10), p=_HARMONIC_SHARES)
    phases = np.exp(-2j * np.pi * harmonic * (np.arange(10) - 8) / 10)
    bits = lanes[:, None] * phases * (1 + rng.uniform(0, 0.2) * complex_normal(rng, (3, 10)))
    if rng.random() < 0.45:
        bits[:, 8] *= rng.uniform(1, 2.2)
    edges = None
    if rng.random() < 0.4:  # rises and falls that differ, and a detector that is not linear
        pattern = rng.uniform(-0.4, 0.8) + 0.5 * complex_normal(rng, ()) * phases
        edges = lanes[:, None] * (pattern + 0.3 * complex_normal(rng, (10,)))
    levels = lanes * (rng.random() < 0.2) * 2 * complex_normal(rng, ())
    return Link(levels, bits, edges, limited_range=rng.random() < 0.1)


def emit(screen: np.ndarray, link: Link, mode: VideoMode | None = None) -> np.ndarray:
    """The emission of an RGB uint8 screen, as complex64 lines by columns.

    With a mode the result is its whole raster, with the blanking right of and below the picture.
    """
    height, width = screen.shape[:2]
    shape = (height, width) if mode is None else (mode.total_lines, mode.total_columns)
    emission = np.zeros(shape, np.complex64)
    picture = emission[:height, :width]
    sent = np.arange(256) * (219 / 255) + 16.5 if link.limited_range else np.arange(256)
    for lane in range(3):
        levels = cv2.LUT(screen[..., lane], sent.astype(np.uint8))
        if link.level_weights[lane]:
            picture += np.complex64(link.level_weights[lane] / 255) * levels
        if link.bit_weights is None:
            continue
        values = ((2 * _BITS - 1) @ link.bit_weights[lane]).astype(np.complex64)
        symbols = tmds.encode(levels)
        picture += values.take(symbols)
        blanking = values[tmds.CONTROL_SYMBOLS[0]]
        if link.edge_weights is not None:
            edges = (_BITS @ link.edge_weights[lane]).astype(np.complex64)
            picture += edges.take(_changes(symbols))
            blanking += edges[_changes(tmds.CONTROL_SYMBOLS[:1])[0]]
        emission[:height, width:] += blanking
        emission[height:] += blanking
    return emission


def complex_normal(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Circular Gaussian complex64 values of unit power."""
    parts = rng.standard_normal((*shape, 2), np.float32) * np.float32(0.5**0.5)
    return parts.view(np.complex64)[..., 0]


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _changes(symbols: np.ndarray) -> np.ndarray:
    """A 1 for each bit that differs from the bit sent before it."""
    return (symbols ^ (symbols << 1 | np.roll(symbols, 1, axis=-1) >> 9)) & 0x3FF
