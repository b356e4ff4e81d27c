"""A test card."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rasterleak.text import TextLine


@dataclass(frozen=True, eq=False)
class Card:
    """A screen whose text is known."""

    pixels: np.ndarray  # RGB uint8
    lines: tuple[TextLine, ...]
    mode: str
