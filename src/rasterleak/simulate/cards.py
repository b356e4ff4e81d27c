"""Test cards: random text at graded sizes, on a light and a dark panel."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from rasterleak.card import Card
from rasterleak.errors import SettingError
from rasterleak.frame import Box
from rasterleak.modes import VideoMode, parse_mode
from rasterleak.simulate.lettering import Smoothing, bundled_font, draw_lines, open_font
from rasterleak.simulate.screens import Screen
from rasterleak.text import TextLine, Theme

_SIZES_PX = (8, 10, 12, 14, 16, 20, 24, 32, 48, 64, 96)
_FEWEST_CHARACTERS = 8  # in a line; fewer cannot make a verdict of `readable`
_MOST_CHARACTERS = 40  # in a graded line; more would only take longer to read
_MARK_PX = 14
_MARGIN_PX = _MARK_PX + 8
# No two of these look alike, in either case, so that a clean card reads without error.
_ALPHABET = list("abdefghmnrt" * 3 + "ABDEFGHLMNRT" + "234567")
_FONTS = (
    *("DejaVuSans.ttf", "DejaVuSerif.ttf", "STIXGeneral.ttf") * 3,
    *("DejaVuSansMono.ttf", "DejaVuSans-Bold.ttf", "STIXGeneralBol.ttf", "STIXGeneralItalic.ttf"),
)
_EVERY_LETTER = list("abcdefghijklmnopqrstuvwxyz" * 4 + "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,-")


def make_card(mode: VideoMode, *, rng: np.random.Generator, varied: bool = False) -> Card:
    """Draw a card. A `varied` one has random fonts, sizes and shades, to calibrate on."""
    if not (320 <= mode.width <= 8192 and 200 <= mode.height <= 8192):
        raise SettingError(f"a card is from 320×200 to 8192×8192 pixels, not {mode.name}.")
    screen = Screen.blank(mode.width, mode.height)
    half = mode.width // 2
    lines = []
    for left, width in ((0, half), (half, mode.width - half)):
        dark = rng.random() < 0.25 if varied else left > 0
        shade = int(rng.integers(60) * (rng.random() < 0.5)) if varied else 0
        panel = screen.part(left, 0, width, mode.height)
        panel.fill(shade if dark else 255 - shade // 2)
        _draw_marks(panel, 255 * dark)
        room = Box(
            left + _MARGIN_PX, _MARGIN_PX, width - 2 * _MARGIN_PX, mode.height - 2 * _MARGIN_PX
        )
        lines += _fill(rng, screen, room, "dark" if dark else "light", varied)
    totals = "" if parse_mode(mode.name) == mode else f"/{mode.total_columns}x{mode.total_lines}"
    return Card(screen.pixels, tuple(lines), mode.name + totals)


def _fill(
    rng: np.random.Generator, screen: Screen, room: Box, theme: Theme, varied: bool
) -> list[TextLine]:
    lines = []
    top = room.top
    for size in _varied_sizes(rng, room) if varied else _graded_sizes(room):
        font = bundled_font(str(rng.choice(_FONTS))) if varied else bundled_font()
        smoothings: tuple[Smoothing, ...] = ("hinted", "grey", "lcd")
        text = _random_line(rng, _EVERY_LETTER if varied else _ALPHABET, font, size, room.width)
        text = text if varied else text[:_MOST_CHARACTERS].strip()
        coverage = draw_lines(
            [text],
            room.width,
            _pitch_px(size),
            font=font,
            size_px=size,
            pitch_px=0,
            smoothing=smoothings[rng.integers(3) if varied else 0],
        )
        screen.part(room.left, top, room.width, _pitch_px(size)).write(
            coverage, 255 * (theme == "dark")
        )
        x, y, width, height = cv2.boundingRect((coverage[..., 1] > 0).astype(np.uint8))
        box = Box(room.left + x, top + y, width, height)
        lines.append(TextLine(text, box, size_px=size, theme=theme))
        top += _pitch_px(size)
    return lines


def _graded_sizes(room: Box) -> list[int]:
    """Every size that fits, largest first; what room is left goes to more lines of each."""
    fitting = [size for size in _SIZES_PX if size * 0.8 * _FEWEST_CHARACTERS <= room.width]
    chosen: list[int] = []
    left = room.height
    while left >= _pitch_px(fitting[0]):
        for size in fitting:
            if _pitch_px(size) <= left:
                chosen.append(size)
                left -= _pitch_px(size)
    return sorted(chosen, reverse=True)


def _varied_sizes(rng: np.random.Generator, room: Box) -> list[int]:
    sizes = (
        np.minimum(11 + rng.exponential(9, room.height // 16), room.width / 8).astype(int).tolist()
    )
    return sizes[: np.searchsorted(np.cumsum([_pitch_px(size) for size in sizes]), room.height)]


def _pitch_px(size_px: int) -> int:
    return round(1.2 * size_px) + 6


def _random_line(
    rng: np.random.Generator, alphabet: list[str], font: Path, size_px: int, width: int
) -> str:
    face, text = open_font(font, size_px), ""
    while face.getlength(text) < width:
        text += "".join(rng.choice(alphabet, rng.integers(4, 9))) + " "
    while face.getlength(text) > width * 0.96:  # unhinted text runs a little longer
        text = text[:-1]
    return text.strip()


def _draw_marks(panel: Screen, shade: int) -> None:
    """A ring in each corner: a display that scales or cuts the card shows it here."""
    height, width = panel.coverage.shape
    for left in (4, width - 4 - _MARK_PX):
        for top in (4, height - 4 - _MARK_PX):
            end = left + _MARK_PX - 1, top + _MARK_PX - 1
            cv2.rectangle(panel.pixels, (left, top), end, (shade,) * 3, 2)
            panel.part(left + 5, top + 5, 4, 4).fill(shade)
