"""Choose the form of a recording in which its frames can best be followed."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rasterleak.progress import Progress
from rasterleak.raster import views
from rasterleak.raster.acquisition import SURE_SCORE, Acquisition, acquire
from rasterleak.raster.lines import are_related, find_combs, mean_spectrum
from rasterleak.raster.threads import in_parallel
from rasterleak.raster.track import Track
from rasterleak.raster.tracking import follow
from rasterleak.recording import Recording
from rasterleak.timing import Timing

_LONGEST_FRAME = 6_000_000  # samples; a faster recording is narrowed, which bounds the memory


@dataclass(frozen=True, eq=False)
class Reception:
    """The samples to average, and what was found to repeat in them."""

    samples: Recording
    middle_hz: float  # the frequency, in the recording, of their 0 Hz
    narrowing: float  # how many times wider the recording's band is
    acquisition: Acquisition | None  # None when nothing repeats
    is_coherent: bool  # False when only their magnitude repeats; `acquisition` is then of that
    tracks: list[Track]
    drops: int  # how often samples were dropped
    notes: tuple[str, ...] = ()

    @property
    def followed(self) -> Recording:
        return self.samples if self.is_coherent else views.magnitude(self.samples)

    @property
    def score(self) -> float:
        return self.acquisition.score if self.acquisition else 0.0

    @property
    def longest(self) -> Track:
        return max(self.tracks, key=len)


def receive(recording: Recording, timing: Timing, pixels: int, progress: Progress) -> Reception:
    """Narrow a very fast recording, mix down a real one with a carrier, and follow its frames."""
    samples, middle_hz, narrowing, notes = recording, 0.0, 1.0, []
    period = recording.sample_rate_hz / timing.refresh_hz
    factor = int(period / max(_LONGEST_FRAME / 2, pixels))
    if period > _LONGEST_FRAME and factor > 1:
        middle_hz = _leak_frequency_hz(recording, timing, recording.sample_rate_hz / factor)
        samples, period = views.narrowed(recording, middle_hz, factor), period / factor
        narrowing = factor / (2 if samples.is_complex and not recording.is_complex else 1)
        notes.append(
            f"The picture is from the {samples.sample_rate_hz / 1e6:.4g} MS/s around "
            f"{middle_hz / 1e6:.4g} MHz in the recording, where the leak is strongest. The noise "
            "outside that band is taken to be like the noise in it."
        )
    found, other = _acquire_both(samples, period)
    if found is not None and not samples.is_complex and not is_baseband(found):
        middle_hz = samples.sample_rate_hz / 4
        samples, period = views.narrowed(samples, middle_hz, 2), period / 2
        found, other = _acquire_both(samples, period)

    def following(found: Acquisition | None, is_coherent: bool) -> Reception:
        steady = [Track.steady(samples.samples, period)]
        own = Reception(samples, middle_hz, narrowing, found, is_coherent, steady, 0, tuple(notes))
        if found is None:
            return own
        tracks, drops = follow(own.followed, found, progress)
        return replace(own, tracks=tracks, drops=drops)

    # A swept clock or a noisy oscillator spoils the phase, and leaves the magnitude.
    if found is None:
        return following(acquire(views.magnitude(samples), period, patience=16), False)
    if found.score < SURE_SCORE:
        other = acquire(views.magnitude(samples), period, patience=8, places=1)
    if other is not None and other.score > 7 and other.coherence > 2 * found.coherence:
        return following(other, False)
    coherent = following(found, True)
    if other is not None and _steadiness(coherent) < 0.6 * (samples.samples / period - 1):
        plain = following(other, False)
        if _steadiness(plain) > 1.5 * _steadiness(coherent):
            return plain
    return coherent


def _acquire_both(samples: Recording, period: float) -> list[Acquisition | None]:
    """Of the samples, and briefly of their magnitude."""
    jobs = [
        partial(acquire, samples, period),
        partial(acquire, views.magnitude(samples), period, patience=1, places=1),
    ]
    return list(in_parallel(lambda job: job(), jobs))


def _steadiness(reception: Reception) -> int:
    """The frames that were followed, less some for each break."""
    breaks = reception.drops + 3 * (len(reception.tracks) - 1)
    return max(sum(map(len, reception.tracks)) - breaks, 1)


def is_baseband(found: Acquisition) -> bool:
    """Whether a real recording repeats as it is, with no mixer between it and the display."""
    positive = found.repeating[1 : len(found.repeating) // 2]
    is_low = positive[: len(positive) // 32].sum() > 0.3 * positive.sum()
    return bool(is_low or abs(found.turns) < (0.05 + 6 / found.score) / (2 * math.pi))


def _leak_frequency_hz(recording: Recording, timing: Timing, width_hz: float) -> float:
    """The middle of the band of this width that holds the leak; 0 for a real one at baseband."""
    spectrum = mean_spectrum(views.part(recording, 0, 1 << 26))
    combs = [c for c in find_combs(spectrum) if are_related(c.rate_hz, timing.line_rate_hz)]
    middle_hz = combs[0].middle_hz if combs else 0.0
    if not recording.is_complex and middle_hz < 0.4 * width_hz:
        return 0.0
    highest_hz = (recording.sample_rate_hz - width_hz) / 2
    return float(np.clip(middle_hz, -highest_hz, highest_hz))
