"""What a display shows: pages, desktops and terminals, each with its ink."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from rasterleak.simulate.lettering import (
    Lettering,
    Smoothing,
    bundled_font,
    default_lettering,
    draw_lines,
)
from rasterleak.simulate.links import log_uniform

Style = Literal["page", "desktop", "terminal", "photograph", "thumbnails"]

_STYLES: tuple[Style, ...] = ("page", "desktop", "terminal", "photograph")
_SMOOTHINGS: tuple[Smoothing, ...] = ("hinted", "grey", "lcd", "none")


@dataclass(frozen=True, eq=False)
class Screen:
    """A picture, and which parts of it are text."""

    pixels: np.ndarray  # lines × columns × RGB, uint8
    coverage: np.ndarray  # lines × columns: 1 where text covers the pixel, 0 where none does

    @classmethod
    def blank(cls, width: int, height: int, colour: np.ndarray | int = 255) -> Screen:
        return cls(np.full((height, width, 3), colour, np.uint8), np.zeros((height, width), "f4"))

    def part(self, left: int, top: int, width: int, height: int) -> Screen:
        """A view: drawing on it draws on this screen."""
        where = np.s_[top : top + height, left : left + width]
        return Screen(self.pixels[where], self.coverage[where])

    def fill(self, pixels: np.ndarray | int) -> None:
        self.pixels[:] = pixels
        self.coverage[:] = 0

    def write(self, coverage: np.ndarray, colour: np.ndarray | int, gamma: float = 1) -> None:
        """Blend in text from `draw_lines`."""
        change = (np.asarray(colour, np.float32) - self.pixels) * coverage**gamma
        self.pixels[:] = np.rint(self.pixels + change)
        np.maximum(self.coverage, coverage[..., 1], out=self.coverage)


def text_screen(lines: list[str], width: int, height: int, *, size_px: int) -> Screen:
    """Black lines of DejaVu Sans on white."""
    screen = Screen.blank(width, height)
    width, height = width - 2 * size_px, height - 2 * size_px
    text = draw_lines(
        lines, width, height, font=bundled_font(), size_px=size_px, pitch_px=round(1.5 * size_px)
    )
    screen.part(size_px, size_px, width, height).write(text, 0)
    return screen


def random_screen(
    rng: np.random.Generator,
    width: int,
    height: int,
    *,
    style: Style | None = None,
    size_px: float | None = None,
    lettering: Lettering | None = None,
) -> Screen:
    """Draw a screen whose text is about `size_px` high."""
    style = style or _STYLES[rng.choice(4, p=(0.6, 0.3, 0.08, 0.02))]
    size_px = size_px or random_text_size_px(rng)
    lettering = lettering or default_lettering()
    screen = Screen.blank(width, height)
    if style == "photograph":
        screen.fill(photograph(rng, width, height))
        return screen
    if style == "thumbnails":
        _draw_thumbnails(rng, screen)
        return screen
    dark_share = {"page": 0.0, "desktop": 0.35, "terminal": 1.0}[style]
    _draw_panel(rng, screen, size_px, lettering, dark_share, plain=style != "desktop")
    for _ in range(rng.integers(1, 5) if style == "desktop" else 0):
        left, top = rng.integers(-width // 2, width - 8), rng.integers(-height // 4, height - 8)
        size = rng.integers(width // 6, width * 3 // 2), rng.integers(8, height)
        window = screen.part(max(int(left), 0), max(int(top), 0), *map(int, size))
        if rng.random() < 0.2:
            window.fill(photograph(rng, *window.coverage.shape[::-1]))
        else:
            _draw_panel(rng, window, size_px, lettering, dark_share, plain=False)
    return screen


def random_text_size_px(rng: np.random.Generator) -> float:
    """Sizes from 8 to 120 pixels, most of them from 11 to 30."""
    low, high = ((11, 30), (8, 12), (28, 60), (60, 120))[rng.choice(4, p=(0.76, 0.04, 0.16, 0.04))]
    return log_uniform(rng, low, high)


def photograph(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    """A stand-in for a photograph: shaded objects that hide each other, with grain."""
    canvas = np.full((height, width, 3), rng.integers(256, size=3), np.uint8)
    for radius in np.sort(max(width, height) / rng.uniform(2, 40, rng.integers(0, 60)))[::-1]:
        centre = int(rng.integers(width)), int(rng.integers(height))
        axes = int(radius) + 1, int(radius * rng.uniform(0.2, 1)) + 1
        colour = np.clip(rng.uniform(0, 255) + rng.normal(0, 35, 3), 0, 255).tolist()
        cv2.ellipse(canvas, centre, axes, rng.uniform(0, 180), 0, 360, colour, -1, cv2.LINE_AA)
    shaded = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.4, 2)).astype(np.float32)
    for cell, strength in ((96, 40), (12, 10), (2, 3)):
        coarse = rng.standard_normal((height // cell + 2, width // cell + 2), np.float32)
        shaded += cv2.resize(coarse, (width, height))[..., None] * (strength * rng.random())
    return np.clip(shaded, 0, 255).astype(np.uint8)


def _draw_thumbnails(rng: np.random.Generator, screen: Screen) -> None:
    """Rows of 32×32 photographs, enlarged."""
    height, width = screen.coverage.shape
    size, gap = 32 * int(rng.integers(1, 6)), int(rng.integers(2, 24))
    for top in range(gap, height, size + gap):
        for left in range(gap, width, size + gap):
            small = cv2.resize(photograph(rng, 32, 32), (size, size))
            screen.part(left, top, size, size).fill(small[: height - top, : width - left])


def _draw_panel(
    rng: np.random.Generator,
    panel: Screen,
    size_px: float,
    lettering: Lettering,
    dark_share: float,
    *,
    plain: bool,
) -> None:
    height, width = panel.coverage.shape
    dark = rng.random() < dark_share
    paper = _colour(rng, dark=dark, pure_share=(0.3 if dark else 0.85) if plain else 0.25)
    panel.fill(paper)
    if not plain and rng.random() < 0.08:
        panel.fill(np.linspace(paper, _colour(rng, dark=dark, pure_share=0), width))
    smoothing = _SMOOTHINGS[rng.choice(4, p=(0.3, 0.33, 0.32, 0.05))]
    if dark and plain and rng.random() < 0.3:
        smoothing = "none"
    gamma = float(rng.choice((1, rng.uniform(0.6, 1.4))))
    top = int(rng.integers(0, 1 + int(size_px) // 2))
    while top < height - 4:
        size = max(8, size_px * np.exp(rng.normal(0, 0.12)))
        pitch = round(size * rng.uniform(1.05, 1.7 if plain else 2.3))
        rows = int(rng.integers(1, 7))
        left = int(rng.integers(width // 3) if rng.random() < 0.2 else 0)
        block = panel.part(left, top, width - left, round((rows - 1) * pitch + size * 1.25))
        prose = rng.random() < 0.75
        lines = [
            lettering.random_text(rng, int(_line_fill(rng) * width / size * 2.3), prose=prose)
            for _ in range(min(rows, (height - top) // pitch + 1))
        ]
        font, area = lettering.random_font(rng), block.coverage.shape[::-1]
        text = draw_lines(
            lines, *area, font=font, size_px=size, pitch_px=pitch, smoothing=smoothing
        )
        block.write(text, _colour(rng, dark=not dark, pure_share=0.7 if plain else 0.35), gamma)
        top += rows * pitch + int(rng.exponential(size / 3 if rng.random() < 0.8 else 50))
        if rng.random() < (0.1 if plain else 0.3):
            panel.part(left, top + 2, width, int(rng.integers(1, 3))).fill(int(rng.integers(230)))
            top += 6
    if rng.random() < (0.06 if plain else 0.4):
        column = int(rng.integers(width))
        panel.part(max(column - 6, 0), 0, int(rng.integers(14, 60)), height).fill(paper)
        panel.part(column, 0, int(rng.integers(1, 3)), height).fill(int(rng.integers(230)))


def _line_fill(rng: np.random.Generator) -> float:
    return 1.0 if rng.random() < 0.8 else rng.uniform(0.1, 1)


def _colour(rng: np.random.Generator, *, dark: bool, pure_share: float) -> np.ndarray:
    """Black or white, or a shade or tint near it."""
    offset = np.zeros(3)
    if rng.random() >= pure_share:
        offset += rng.uniform(0, 95 if dark else 60) * rng.random() ** 0.5
        if rng.random() < 0.45:
            offset += rng.random(3) ** 2 * rng.choice((15, 160 if dark else 70))
    return np.clip(offset if dark else 255 - offset, 0, 255).astype(np.uint8)
