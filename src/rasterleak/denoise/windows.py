"""The noise in a trace, estimated a window at a time: by a network, or by wavelets."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from rasterleak.denoise.model import Model
from rasterleak.raster.spectra import spread
from rasterleak.recording import Recording

NORMALISATION = "window"
WAVELET_WINDOW = 1 << 14

_FADE = 128  # samples that neighbouring windows share
_AT_ONCE = 1 << 16
_WAVELET, _LEVELS = "sym8", 7


def standardise(windows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each window less its mean and over its deviation, and that deviation."""
    centred = windows - windows.mean(axis=-1, keepdims=True)
    scale = centred.std(axis=-1, keepdims=True)
    return centred / np.where(scale > 0, scale, 1), scale


def network_noise(model: Model, windows: np.ndarray) -> np.ndarray:
    standard, scale = standardise(windows)
    return model.run(standard[None])[0] * scale


def wavelet_noise(windows: np.ndarray) -> np.ndarray:
    """What soft thresholding takes away, by BayesShrink (Chang, Yu and Vetterli, 2000)."""
    import pywt

    coarse, *details = pywt.wavedec(windows, _WAVELET, level=_LEVELS)
    noise = spread(details[-1])[:, None] ** 2
    removed = [np.zeros_like(coarse)]
    for detail in details:
        signal = np.maximum(np.mean(detail**2, axis=-1, keepdims=True) - noise, 1e-20)
        threshold = noise / np.sqrt(signal)
        removed.append(detail.clip(-threshold, threshold))
    return pywt.waverec(removed, _WAVELET)


def in_windows(
    estimate: Callable[[np.ndarray], np.ndarray], recording: Recording, window: int
) -> Iterator[np.ndarray]:
    """Apply a function of windows × samples along a trace, fading from each window to the next.

    The trace is mirrored at its ends, so that every window is whole.
    """
    hop = window - _FADE
    count = max(_AT_ONCE // hop, 1)
    rise = np.sin(np.pi / 2 * (np.arange(_FADE, dtype=np.float32) + 0.5) / _FADE) ** 2
    tail = None
    for start in range(0, recording.samples, count * hop):
        left = recording.samples - start
        length = min(count, -(-left // hop)) * hop + _FADE
        lead = min(start, window)  # to mirror, should little be left
        samples = recording.read(start - lead, lead + length)
        samples = np.pad(samples, (0, lead + length - len(samples)), "symmetric")[lead:]
        results = estimate(np.lib.stride_tricks.sliding_window_view(samples, window)[::hop])
        tails = np.vstack([results[:1, :_FADE] if tail is None else tail, results[:, hop:]])
        results[:, :_FADE] = rise * results[:, :_FADE] + (1 - rise) * tails[:-1]
        tail = tails[-1:]
        yield results[:, :hop].ravel()[:left]
