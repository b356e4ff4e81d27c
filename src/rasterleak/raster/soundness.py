"""Whether a recording could have shown a leak at all."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rasterleak.modes import REFRESH_RANGE_HZ
from rasterleak.raster.spectra import median
from rasterleak.raster.views import band_hz
from rasterleak.recording import Recording

_NARROWEST_HZ = 2e6  # a narrower band holds too few harmonics of a fast display's line rate
_MOST_CLIPPED = 0.05
_SPOTS, _SPOT_SAMPLES = 64, 4096


@dataclass(frozen=True)
class Soundness:
    """What a look at spots all through a recording showed."""

    problem: str | None  # why finding nothing in it would mean nothing
    is_dead: bool = False  # there is nothing to search
    is_damaged: bool = False  # the problem spoils a picture too
    gain: float = 1.0  # brings the samples to where their fourth powers fit single precision


def examine(recording: Recording) -> Soundness:
    """Look for a dead or overdriven receiver, and for too short or too slow a recording."""
    length = min(_SPOT_SAMPLES, recording.samples // _SPOTS)
    too_short = (
        f"The recording lasts {recording.duration_s * 1e3:.3g} ms, less than a slow display's "
        "frame. Record 0.3 s or more."
    )
    if length < 4:
        return Soundness(too_short, is_dead=True)
    starts = np.linspace(0, recording.samples - length, _SPOTS).astype(np.int64)
    spots = np.stack([recording.read(int(start), length) for start in starts])
    finite = np.isfinite(spots)
    lost = 1 - finite.mean()
    not_finite = f"About {100 * lost:.3g}% of the samples are NaN or infinite. Check --datatype."
    if lost > 0.5:
        return Soundness(not_finite, is_dead=True)
    spots[~finite] = spots.flat[np.argmax(finite)]
    values = np.stack([spots.real, spots.imag] if recording.is_complex else [spots])
    lows, highs = values.min(axis=2), values.max(axis=2)
    still = (lows == highs).all(axis=0)
    if still.all():
        what = "the same" if values.any() else "zero"
        problem = f"Every sample is {what}: the receiver gave no signal. Check it and its gain."
        return Soundness(problem, is_dead=True)

    level = float(median(np.maximum(-lows, highs).max(axis=0)[~still]))
    gain = 1.0 if 1e-3 < level < 30 else min(1 / level, 1e38)
    clipped = max(
        np.count_nonzero((part == low) | (part == high)) / part.size
        for part, low, high in zip(values, lows.min(axis=1), highs.max(axis=1), strict=True)
        if low < high
    )
    if lost:
        damage = not_finite
    elif still.mean() > 0.25:
        damage = f"The samples are constant for about {still.mean():.0%} of the recording."
    elif clipped > _MOST_CLIPPED:
        damage = (
            f"About {clipped:.0%} of the samples lie at the extremes: the receiver clipped, or "
            "uses too few of its levels. Change its gain."
        )
    elif recording.duration_s < 1.1 / REFRESH_RANGE_HZ[0]:
        return Soundness(too_short, gain=gain)
    elif band_hz(recording) < _NARROWEST_HZ:
        problem = (
            f"{recording.sample_rate_hz:g} samples a second are too few to show a display's "
            "lines. Record a band of 2 MHz or more, and of 20 MHz or more to read text."
        )
        return Soundness(problem, gain=gain)
    else:
        return Soundness(None, gain=gain)
    return Soundness(damage, is_damaged=True, gain=gain)
