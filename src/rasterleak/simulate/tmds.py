"""TMDS, the line code of DVI and HDMI (DVI 1.0, section 3.2.2).

A symbol is a 10-bit integer whose bit 0 is sent first.
"""

from __future__ import annotations

from functools import cache

import numba
import numpy as np

CONTROL_SYMBOLS = np.array([0b1101010100, 0b0010101011, 0b0101010100, 0b1010101011], np.uint16)
"""What a lane sends during blanking, indexed by C1·2 + C0."""

_MAX_DISPARITY = 10


def encode(levels: np.ndarray) -> np.ndarray:
    """Encode 8-bit levels along the last axis. The running disparity is 0 at each line's start."""
    lines = np.ascontiguousarray(levels, np.uint8).reshape(-1, levels.shape[-1])
    return _run(lines, *_state_tables()).reshape(levels.shape)


def _encode_one(level: int, disparity: int) -> int:
    ones = level.bit_count()
    use_xnor = ones > 4 or (ones == 4 and not level & 1)
    word = level & 1
    for bit in range(1, 8):
        word |= ((word >> (bit - 1) ^ level >> bit ^ use_xnor) & 1) << bit
    excess = 2 * word.bit_count() - 8
    invert = use_xnor if disparity == 0 or excess == 0 else (disparity > 0) == (excess > 0)
    return (word ^ 0xFF if invert else word) | (not use_xnor) << 8 | invert << 9


@cache
def _state_tables() -> tuple[np.ndarray, np.ndarray]:
    """The symbol and the change of state, for each state (half the disparity) and level."""
    disparities = range(-_MAX_DISPARITY, _MAX_DISPARITY + 1, 2)
    symbols = np.array(
        [[_encode_one(level, disparity) for level in range(256)] for disparity in disparities],
        np.uint16,
    )
    return symbols, np.bitwise_count(symbols).astype(np.int64) - 5


@numba.njit(cache=True, nogil=True)
def _run(lines: np.ndarray, symbols: np.ndarray, steps: np.ndarray) -> np.ndarray:
    encoded = np.empty(lines.shape, np.uint16)
    for line in range(lines.shape[0]):
        state = _MAX_DISPARITY // 2
        for column in range(lines.shape[1]):
            level = lines[line, column]
            encoded[line, column] = symbols[state, level]
            state += steps[state, level]
    return encoded
