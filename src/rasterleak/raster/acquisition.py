"""How each frame resembles the one before: what a tracker needs to know before it starts."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from rasterleak.raster import spectra
from rasterleak.raster.views import read_padded
from rasterleak.recording import Recording

_PROBE_SAMPLES = 4096
_MOST_PROBES = 384
_SKIRTS = 0.125
_WORST_TIMING = 1.6e-3  # a mode's nominal rate, given for a display that runs 1000/1001 as fast
_SEEN = 4.5  # deviations

SURE_SCORE = 20.0
"""The evidence, in deviations, at which no more frames are read."""


@dataclass(frozen=True, eq=False)
class Acquisition:
    """A signal that repeats, measured on probes: short stretches at fixed places in the frame."""

    period: float  # in samples
    delay_deviation: float  # of the delay that was measured between frames
    period_deviation: float
    turns: float  # the carrier's phase step from one frame to the next
    score: float  # the evidence, in deviations
    coherence: float  # the share of the whitened power that repeats
    usual_power: float
    whitening: np.ndarray  # a gain for each frequency of a probe, which also silences tones
    repeating: np.ndarray  # the power at each of those frequencies that repeats
    carrier: np.ndarray  # the frequencies, if any, of a strong line that keeps the frames' phase
    floor: np.ndarray  # the power at each frequency, without the strong lines
    places: np.ndarray  # where each probe starts, in samples from the frame's start
    strengths: np.ndarray  # each probe's whitened correlation with itself a frame later

    def whitening_for(self, size: int) -> np.ndarray:
        """The gains for a transform of another size."""
        own = len(self.whitening)
        return self.whitening[np.rint(np.arange(size) * own / size).astype(int) % own]


def read_probes(recording: Recording, starts: np.ndarray, size: int) -> np.ndarray:
    """The spectra of probes that start at these samples, which need not be whole."""
    wholes = np.floor(starts).astype(np.int64)
    rows = np.empty((len(starts), size), np.complex64)
    first, span = int(wholes.min()), int(np.ptp(wholes)) + size
    joined = read_padded(recording, first, span) if span < 1.5 * rows.size else None
    window = spectra.taper(size, _SKIRTS)
    for row, at in zip(rows, wholes.tolist(), strict=True):
        samples = (
            read_padded(recording, at, size) if joined is None else joined[at - first :][:size]
        )
        np.multiply(samples, window, out=row)
    return spectra.advance(spectra.fft(rows), starts - wholes)


def acquire(
    recording: Recording, period: float, *, patience: int = 32, places: int = 6
) -> Acquisition | None:
    """Correlate up to `patience` successive frames near this period; None if nothing repeats.

    Up to `places` parts of the recording are tried, as the leak may come and go.
    Of a real recording only the positive frequencies are used, so its carrier has a phase too.
    """
    spare = recording.samples / period - 1
    firsts = np.linspace(0, max(spare - min(patience, 8), 0), places).astype(int)
    for first in firsts[np.r_[True, np.diff(firsts) > 2]].tolist():
        found = _acquire_at(recording, period, first, min(patience, spare - first))
        if found is not None:
            return found
    return None


def _acquire_at(
    recording: Recording, period: float, first: int, pairs: float
) -> Acquisition | None:
    size = min(_PROBE_SAMPLES, 1 << int(period / 8).bit_length() - 1)
    usable = min(pairs, 1) * period
    if usable < size:
        return None
    places = np.linspace(0, usable - size, min(int(usable / size), _MOST_PROBES))
    before = read_probes(recording, first * period + places, size)
    cross, powers = np.zeros_like(before), spectra.power(before)
    found = None
    for pair in range(1, max(int(pairs), 1) + 1):
        after = read_probes(recording, (first + pair) * period + places, size)
        cross += after * before.conj()
        powers += spectra.power(after)
        before = after
        if pair & (pair - 1) == 0 or pair + 1 > pairs:
            mean = powers / (pair + 1)
            own = _measure(cross / pair, mean, period, places, recording)
            gained = own is not None and (found is None or own.score > 1.15 * found.score)
            if own is not None and gained:
                # A drifting carrier makes a long sum look less coherent than each frame is.
                earlier = found.coherence if found is not None and found.score > 7 else 0
                found = replace(own, coherence=max(own.coherence, earlier))
            if found is not None and found.score > (SURE_SCORE if gained else 10):
                break
    return found


def _measure(
    cross: np.ndarray,
    powers: np.ndarray,
    period: float,
    places: np.ndarray,
    recording: Recording,
) -> Acquisition | None:
    size = cross.shape[1]
    spectrum = powers.mean(axis=0)
    if not spectrum.any():
        return None
    floor = np.maximum(spectra.local_median(spectrum, 16), 0.1 * spectra.median(spectrum))
    level = np.maximum(spectrum, floor)
    weights = np.minimum(1, 16 * floor / level) / level
    used = weights * (recording.is_complex | (np.fft.fftfreq(size) > 0)).astype(np.float32)
    total = cross.sum(axis=0)
    noise = float(np.sqrt(1.1 * size * spectra.mean_power(cross * used).sum()))

    steps, reach = 4, int(min(size / 3, _WORST_TIMING * period + 3))
    delays = np.arange(-reach * steps, reach * steps + 1)
    heights = np.abs(spectra.ifft(np.fft.fftshift(total * used), steps * size))[delays]
    heights *= (steps * size) ** 0.5
    best = _choose(heights, noise, steps * (2 + 3e-6 * period))
    if heights[best] <= _SEEN * noise:
        return None
    delay = (spectra.peak_position(heights, best) - reach * steps) / steps
    deviation = _deviation(heights / noise, best) / steps
    # The timing that was given, if this agrees with it, is probably the better measure.
    given = period * (1.5e-7 + 1e-7 * recording.duration_s)
    share = (
        given**2 / (given**2 + deviation**2) if abs(delay) < 4 * np.hypot(given, deviation) else 1
    )
    delay *= share
    strengths = np.vecdot(spectra.advance(used, delay).conj(), cross)
    turned = strengths.sum() / abs(strengths.sum())
    window_power = spectra.mean_power(spectra.taper(size, _SKIRTS))
    repeating = spectra.advance(total / len(cross), delay) / turned
    in_step = np.abs(np.angle(repeating)) < 0.03 + 3 * noise / heights[best]
    strong = in_step * repeating.real / floor
    carrier = (np.argmax(strong) + np.arange(-2, 3)) % size if strong.max() > 16 else np.arange(0)
    return Acquisition(
        period + delay,
        float(deviation),
        float(deviation * share**0.5),
        float(np.angle(turned) / (2 * np.pi)),
        float(heights[best] / noise),
        float(heights[best] / (spectrum * used).sum() / len(cross)),
        float(spectra.median(powers.mean(axis=1)) / window_power),
        np.sqrt(weights),
        repeating.real / window_power,
        carrier,
        floor,
        places,
        (strengths / turned).real * (1 if recording.is_complex else 2),
    )


def _deviation(scores: np.ndarray, peak: int) -> float:
    """How unsure a peak's index is: by its sharpness, or the width of the hump it is a bump on."""
    around = np.arange(max(peak - 32, 0), min(peak + 33, len(scores)))
    width = float(np.abs(around[scores[around] > scores[peak] - 2.5] - peak).max())
    bend = 2 * scores[peak] - scores.take([peak - 1, peak + 1], mode="clip").sum()
    sharp = float(2 * max(bend - 0.4, 1e-3) * scores[peak]) ** -0.5  # noise bends it by about 0.14
    return max(sharp, width / 2 if width > 2 else 0)


def _choose(heights: np.ndarray, noise: float, reach: float) -> int:
    """The peak where it was expected, unless that is only the flank or echo of one elsewhere."""
    highest, middle = int(np.argmax(heights)), len(heights) // 2
    near = np.flatnonzero(np.abs(np.arange(len(heights)) - middle) <= reach)
    own = int(near[np.argmax(heights[near])])
    if heights[highest] < max(heights[own] + 3 * noise, 7 * noise):
        return own
    mirrored = heights[np.clip(2 * highest - own, 0, len(heights) - 1)]
    is_twin = near[0] < own < near[-1] and heights[own] > max(_SEEN * noise, 2 * mirrored)
    return own if is_twin else highest
