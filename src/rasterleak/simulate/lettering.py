"""Fonts, words and the ways in which displays draw them."""

from __future__ import annotations

import string
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rasterleak.errors import InputError

Smoothing = Literal["hinted", "grey", "lcd", "none"]

_OVERSAMPLING = 3  # one step for each of an LCD pixel's colours
_STYLE_SHARES = {"Regular": 8.0, "Book": 8.0, "Roman": 8.0, "Bold": 3.0}
_BY_FREQUENCY = list("etaoinsrhldcumfpgwybvkxjqz")
_FREQUENCIES = np.exp(-np.arange(26) / 9) / np.exp(-np.arange(26) / 9).sum()
_WORD_LENGTHS = (1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 6, 7, 7, 8, 9, 10, 11)
_SYMBOLS = list(string.ascii_letters * 3 + string.digits * 2 + string.punctuation)
_ACCENTS = (
    str.maketrans("aiy", "áíý"),
    str.maketrans("csz", "čšž"),
    str.maketrans("aou", "äöü"),
    str.maketrans("ec", "éç"),
)


@dataclass(frozen=True, eq=False)
class Lettering:
    """The fonts and words that screens are written with."""

    fonts: tuple[Path, ...]
    font_shares: np.ndarray
    words_by_length: dict[int, list[str]]

    def random_font(self, rng: np.random.Generator) -> Path:
        return self.fonts[rng.choice(len(self.fonts), p=self.font_shares)]

    def random_text(self, rng: np.random.Generator, length: int, *, prose: bool) -> str:
        """About `length` characters of words with punctuation, or of random strings."""
        text = ""
        while len(text) < length:
            text += (self._word(rng) if prose else _string(rng, _SYMBOLS)) + " "
        return text.strip()

    def _word(self, rng: np.random.Generator) -> str:
        length = _WORD_LENGTHS[rng.integers(len(_WORD_LENGTHS))]
        if words := self.words_by_length.get(length):
            word = words[rng.integers(len(words))]
        else:
            word = "".join(rng.choice(_BY_FREQUENCY, length, p=_FREQUENCIES))
        form, ending = rng.random(2)
        if form < 0.05:
            word = _string(rng, list(string.digits))[:4]
        elif form < 0.25:
            word = word.upper() if form < 0.09 else word.capitalize()
        elif form < 0.27:
            word = f"({word})"
        elif form < 0.33:
            word = word.translate(_ACCENTS[rng.integers(len(_ACCENTS))])
        return word + ",,,...:;-?/"[rng.integers(11)] if ending < 0.14 else word


def bundled_font(name: str = "DejaVuSans.ttf") -> Path:
    """One of the fonts that come with matplotlib."""
    spec = find_spec("matplotlib")
    assert spec is not None
    assert spec.origin is not None
    return Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / name


def load_lettering(fonts: Iterable[Path] = (), words: Iterable[Path] = ()) -> Lettering:
    """Collect font files or folders, and word lists, beside matplotlib's DejaVu and STIX.

    Each entry of `fonts` gets an equal share, most of which goes to its upright, regular faces.
    """
    from matplotlib.ft2font import FT2Font

    paths: list[Path] = []
    shares: list[float] = []
    for source in (bundled_font().parent, *fonts):
        files = sorted(source.rglob("*.[ot]tf")) if source.is_dir() else [source]
        try:
            faces = {file: FT2Font(str(file)) for file in files}
        except (OSError, RuntimeError) as error:
            raise InputError(source, f"cannot read this font: {error}") from error
        latin = {
            file: _STYLE_SHARES.get(face.style_name, 1.0)
            for file, face in faces.items()
            if all(face.get_char_index(ord(letter)) for letter in "aZ7é@š")  # dingbats lack š
        }
        if not latin:
            raise InputError(source, "holds no TrueType or OpenType font with Latin letters.")
        paths += latin
        shares += [share / sum(latin.values()) for share in latin.values()]
    by_length: dict[int, list[str]] = {}
    for source in words:
        try:
            for word in source.read_text(encoding="utf-8").split():
                by_length.setdefault(len(word), []).append(word)
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(source, f"cannot read this UTF-8 word list: {error}") from error
    return Lettering(tuple(paths), np.array(shares) / sum(shares), by_length)


@cache
def default_lettering() -> Lettering:
    return load_lettering()


@lru_cache(maxsize=64)
def open_font(path: Path, size_px: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size_px, layout_engine=ImageFont.Layout.BASIC)


def draw_lines(
    lines: list[str],
    width: int,
    height: int,
    *,
    font: Path,
    size_px: float,
    pitch_px: int,
    smoothing: Smoothing = "hinted",
) -> np.ndarray:
    """How much of each pixel's red, green and blue the text covers, from 0 to 1."""
    scale = _OVERSAMPLING if smoothing in ("grey", "lcd") else 1
    image = Image.new("L", (width * scale, height * scale))
    pen = ImageDraw.Draw(image)
    pen.fontmode = "1" if smoothing == "none" else "L"
    face = open_font(font, round(size_px * scale))
    for row, line in enumerate(lines):
        baseline = round(size_px * 0.9) + row * pitch_px
        pen.text((0, baseline * scale), line, 255, face, anchor="ls")
    if smoothing == "lcd":
        subpixels = cv2.blur(np.asarray(image.reduce((1, scale))), (scale, 1))
        return subpixels.reshape(height, width, 3) / np.float32(255)
    return np.repeat(np.asarray(image.reduce(scale))[..., None] / np.float32(255), 3, axis=2)


def _string(rng: np.random.Generator, alphabet: list[str]) -> str:
    return "".join(alphabet[i] for i in rng.integers(len(alphabet), size=rng.integers(1, 11)))
