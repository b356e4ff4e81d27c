"""Cancelling a ghost: a copy of the picture that a reflection puts tens of pixels beside it.

A network cannot tell a strong ghost from text. But its first ink is near enough to the truth to
measure the channel with, over the whole frame, and then the ghost can be filtered out.
"""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np
from numpy import fft  # SciPy takes longer to import than this takes to run

from rasterleak.frame import Frame

_NEAR_PX = 12  # the reach of the direct path, and of the ghost about its middle
_FAR_PX = 160
_LINES_MEASURED = 300
_UNDERSTATED = 1.5  # the first ink holds some of the ghost, so the ghost measures too weak
_DAMPING = 0.1
_LEAST_STRENGTH = 0.12  # of the direct path
_LEAST_PROMINENCE = 3.5  # over the other delays, in amplitude


def without_ghost(frame: Frame, ink: np.ndarray) -> Frame | None:
    """The frame with its strongest ghost cancelled, or None where it has none to speak of."""
    columns = ink.shape[1]
    if columns < 2 * _FAR_PX:
        return None
    size = cv2.getOptimalDFTSize(columns + 2 * _FAR_PX)
    response = _impulse_response(frame.data, ink, size)
    delays = fft.fftfreq(size, 1 / size)
    window = np.hanning(2 * _NEAR_PX + 1) ** 0.5
    power = np.convolve(np.abs(fft.fftshift(response)) ** 2, window**2, "same")
    power = fft.ifftshift(power)
    far = np.flatnonzero((np.abs(delays) >= 2 * _NEAR_PX) & (np.abs(delays) <= _FAR_PX))
    ghost = far[power[far].argmax()]
    least = max(_LEAST_STRENGTH**2 * power[0], _LEAST_PROMINENCE**2 * np.median(power[far]))
    if not power[ghost] > least:
        return None
    direct, echo = (
        fft.fft(response * np.roll(np.pad(window, (0, size - len(window))), at - _NEAR_PX))
        for at in (0, ghost)
    )
    share = (
        _UNDERSTATED
        * echo
        * direct.conj()
        / (np.abs(direct) ** 2 + 0.03 * np.abs(direct).max() ** 2)
    )
    inverse = (1 + _DAMPING) * (1 + share).conj() / (np.abs(1 + share) ** 2 + _DAMPING)
    level = frame.data.mean(axis=1, keepdims=True)
    padded = np.pad(frame.data - level, ((0, 0), (0, size - columns)))
    data = fft.ifft(fft.fft(padded) * inverse.astype(np.complex64))[:, :columns] + level
    return replace(frame, data=data if np.iscomplexobj(frame.data) else data.real.copy())


def _impulse_response(data: np.ndarray, ink: np.ndarray, size: int) -> np.ndarray:
    """What one pixel of ink leaves along a line of the frame, by least squares."""
    strokes = cv2.blur(ink, (33, 1)) - ink
    lines = np.argsort(np.square(strokes).sum(axis=1))[-_LINES_MEASURED:]
    changes = np.diff(data[lines] / (np.abs(data[lines]).max() or 1))
    seen, wanted = fft.fft(changes, size), fft.fft(-np.diff(ink[lines]), size)
    power = np.square(np.abs(wanted)).mean(0)
    return fft.ifft((seen * wanted.conj()).mean(0) / (power + 0.03 * power.max() + 1e-20))
