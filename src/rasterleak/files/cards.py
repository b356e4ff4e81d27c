"""Cards as PNG files, with their text in a chunk beside the pixels."""

from __future__ import annotations

from dataclasses import dataclass

from rasterleak.card import Card
from rasterleak.errors import InputError
from rasterleak.files.images import encode_png, open_image, read_screen
from rasterleak.files.output import PathLike
from rasterleak.files.stored import decode, encode
from rasterleak.text import TextLine

FORMAT = 1

_CHUNK = "rasterleak-card"


@dataclass(frozen=True)
class _Truth:
    format: int
    mode: str
    shape: tuple[int, ...]
    lines: tuple[TextLine, ...]


def encode_card(card: Card) -> bytes:
    truth = _Truth(FORMAT, card.mode, card.pixels.shape[:2], card.lines)
    return encode_png(card.pixels, {_CHUNK: encode(truth).decode()})


def read_card(path: PathLike) -> Card | None:
    """The card in an image file, or None if that is an ordinary screen."""
    with open_image(path) as image:
        stated = image.info.get(_CHUNK)
    if stated is None:
        return None
    truth = decode(stated, _Truth, path, what="card", newest=FORMAT)
    pixels = read_screen(path)
    fits = all(
        line.characters
        and line.box.width > 0
        and pixels[line.box.slices].shape[:2] == line.box.shape
        for line in truth.lines
    )
    if pixels.shape[:2] != truth.shape or not fits:
        raise InputError(
            path, "this card was resized or cut, so its text is out of place. Use the original."
        )
    return Card(pixels, truth.lines, truth.mode)
