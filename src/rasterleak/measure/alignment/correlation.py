"""Guesses of where a screen lies in a frame, by circular correlation of their activity."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from rasterleak.measure.alignment.features import activity
from rasterleak.modes import MODES

_SEARCH_COLUMNS = 256
_BANDS = 24
_MAX_SHEAR_TURNS = 0.5  # how far a picture may lean from top to bottom, in frame widths
_PICTURE_SHARES = (0.3, 1.5)  # of the frame's height or width that the screen may span


def usual_guesses(frame: np.ndarray, screen: np.ndarray) -> Iterator[np.ndarray]:
    """The frame is at the screen's own scale, or is its picture or its whole raster resized."""
    height, width = screen.shape
    sizes = [frame.shape, screen.shape]
    sizes += [
        (m.total_lines, m.total_columns) for m in MODES if (m.height, m.width) == (height, width)
    ]
    sizes = list(dict.fromkeys(sizes))
    shrink = max(1, round(max(screen.shape) / 640))
    busy_frame = activity(frame)
    busy_screen = _sharpened(_resized(activity(screen), height // shrink, width // shrink))
    found = []
    for size in sizes:
        shape = max(size[0] // shrink, 8), max(size[1] // shrink, 8)
        # A frame smaller than the screen holds a part of it, and is padded, not wrapped.
        padded = np.maximum(shape, busy_screen.shape)
        spectrum = fft.rfft2(_sharpened(_resized(busy_frame, *shape)), padded)
        surface = fft.irfft2(spectrum * fft.rfft2(busy_screen, padded).conj(), padded)
        peak = np.array(np.unravel_index(surface.argmax(), surface.shape), float)
        peak -= padded * (peak + np.minimum(shape, busy_screen.shape) / 2 >= shape)
        scale_y, scale_x = np.divide(frame.shape, size)
        top, left = peak * frame.shape / shape
        matrix = np.array([[scale_x, 0, left], [0, scale_y, top]])
        found.append((surface.max() / (surface.std() or np.inf), matrix))
    yield from (matrix for _, matrix in sorted(found, key=lambda pair: -pair[0])[:2])


def searched_guesses(frame: np.ndarray, screen: np.ndarray) -> Iterator[np.ndarray]:
    """Any scale and shear. The rows are matched first, as nothing sideways changes their sums."""
    busy_frame, busy_screen = activity(frame), activity(screen)
    for scale_y, top in _match_rows(busy_frame.mean(1), busy_screen.mean(1)):
        rows = np.rint(top + scale_y * np.arange(len(screen))).astype(int) % len(frame)
        scale_x, shear, left = _match_columns(busy_frame[rows], busy_screen)
        yield np.array([[scale_x, shear, left], [0, scale_y, top]])


def _match_rows(frame: np.ndarray, screen: np.ndarray) -> list[tuple[float, float]]:
    """The two likeliest scales, each with its offset."""
    lines = len(frame)
    spectrum = fft.rfft(_sharpened(frame[None])[0])
    lengths = range(*(round(share * lines) for share in _PICTURE_SHARES))
    strengths, tops = [], []
    for length in lengths:
        profile = _sharpened(_resized(screen[None], 1, length))[0]
        folded = np.bincount(np.arange(length) % lines, profile, lines)
        match = fft.irfft(spectrum * fft.rfft(folded).conj(), lines)
        strengths.append(match.max() / _norm(profile))
        top = int(match.argmax())
        tops.append(top - lines * (top + min(length, lines) / 2 >= lines))
    peaks = np.flatnonzero(strengths == sliding_window_view(np.pad(strengths, 8), 17).max(1))
    best: list[int] = sorted(peaks.tolist(), key=lambda peak: -strengths[peak])[:2]
    return [(lengths[peak] / len(screen), tops[peak]) for peak in best]


def _match_columns(frame: np.ndarray, screen: np.ndarray) -> tuple[float, float, float]:
    """Scale, shear and offset: bands of rows are correlated, then summed along each slant."""
    columns, lines = _SEARCH_COLUMNS, _BANDS * 6
    spectra = fft.rfft(_sharpened(_resized(frame, lines, columns), 11))
    screen = _resized(screen, lines, screen.shape[1])
    leans = np.arange(-_MAX_SHEAR_TURNS * columns, _MAX_SHEAR_TURNS * columns + 1, 2)
    depths = (np.arange(_BANDS) + 0.5) / _BANDS
    # Each band's correlation is stored twice over, so that every slant of it is one window.
    starts = np.rint(depths[:, None] * leans).astype(int) % columns
    best = (-np.inf, 0, 0, 0)
    for width in range(*(round(share * columns) for share in _PICTURE_SHARES)):
        resized = _sharpened(_resized(screen, lines, width), 11)[:, :columns]
        products = spectra * fft.rfft(resized, columns).conj()
        bands = np.tile(fft.irfft(products.reshape(_BANDS, 6, -1).sum(1), columns), 2)
        windows = sliding_window_view(bands, columns, axis=1)
        match: Any = sum(band[start] for band, start in zip(windows, starts, strict=True))
        lean, left = divmod(int(match.argmax()), columns)
        best = max(best, (match[lean, left] / _norm(resized), width, lean, left))
    _, width, lean, left = best
    left -= columns * (left + (min(width, columns) + leans[lean]) / 2 >= columns)
    step = frame.shape[1] / columns
    return width * step / screen.shape[1], leans[lean] * step / len(frame), left * step


def _norm(values: np.ndarray) -> float:
    return cv2.norm(values) or np.inf


def _resized(image: np.ndarray, lines: int, columns: int) -> np.ndarray:
    return cv2.resize(image, (int(columns), int(lines)), interpolation=cv2.INTER_AREA)


def _sharpened(image: np.ndarray, window: int = 21) -> np.ndarray:
    """Less its level along each line, and limited, so that no single bright edge decides."""
    fine = image - cv2.blur(image, (window, 1))
    return np.tanh(fine / (2 * fine.std() or 1))
