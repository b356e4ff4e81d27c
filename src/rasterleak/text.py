"""Text with its place on a picture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from rasterleak.frame import Box

Theme = Literal["light", "dark"]


@dataclass(frozen=True)
class TextLine:
    text: str
    box: Box
    confidences: tuple[float, ...] = ()  # 0 to 1 for each character; none where the text is known
    size_px: int | None = None  # the font's size and the panel's shade, which a card states
    theme: Theme | None = None

    @property
    def characters(self) -> str:
        """The text without spaces, which no score counts."""
        return "".join(self.text.split())

    @property
    def confidence(self) -> float:
        """The mean over the characters."""
        values = [c for c, t in zip(self.confidences, self.text, strict=False) if not t.isspace()]
        return sum(values) / len(values) if values else float(bool(self.characters))
