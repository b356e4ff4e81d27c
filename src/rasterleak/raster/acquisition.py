"""How each frame resembles the one before: what a tracker needs to know before it starts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rasterleak.raster import spectra
from rasterleak.raster.views import read_padded
from rasterleak.recording import Recording

_PROBE_SAMPLES = 4096
_MOST_PROBES = 384
_SURE, _SEEN = 30.0, 5.0  # deviations


@dataclass(frozen=True, eq=False)
class Acquisition:
    """A signal that repeats, measured on probes: short stretches at fixed places in the frame."""

    period: float  # in samples
    turns: float  # the carrier's phase step from one frame to the next
    score: float  # the evidence, in deviations
    coherence: float  # the share of the whitened power that repeats
    usual_power: float
    whitening: np.ndarray  # a gain for each frequency of a probe, which also silences tones
    repeating: np.ndarray  # the power at each of those frequencies that repeats
    places: np.ndarray  # where each probe starts, in samples from the frame's start
    strengths: np.ndarray  # each probe's whitened correlation with itself a frame later

    def whitening_for(self, size: int) -> np.ndarray:
        """The gains for a transform of another size."""
        own = len(self.whitening)
        return self.whitening[np.rint(np.arange(size) * own / size).astype(int) % own]


def read_probes(recording: Recording, starts: np.ndarray, size: int) -> np.ndarray:
    """The spectra of probes that start at these samples, which need not be whole."""
    wholes = np.floor(starts).astype(np.int64)
    rows = np.stack([read_padded(recording, whole, size) for whole in wholes.tolist()])
    windowed = (rows * spectra.taper(size, 0.125)).astype(np.complex64, copy=False)
    return spectra.advance(spectra.fft(windowed), starts - wholes)


def acquire(
    recording: Recording, period: float, *, patience: int = 32, places: int = 6
) -> Acquisition | None:
    """Correlate up to `patience` successive frames near this period; None if nothing repeats.

    Up to `places` parts of the recording are tried, as the leak may come and go.
    Of a real recording only the positive frequencies are used, so its carrier has a phase too.
    """
    spare = recording.samples / period - 1
    firsts = np.unique(np.linspace(0, max(spare - min(patience, 8), 0), places).astype(int))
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
            found = _measure(cross / pair, mean, pair, period, places, recording.is_complex)
            if found is not None and found.score > _SURE:
                break
    return found


def _measure(
    cross: np.ndarray,
    powers: np.ndarray,
    pairs: int,
    period: float,
    places: np.ndarray,
    is_complex: bool,
) -> Acquisition | None:
    size = cross.shape[1]
    spectrum = powers.mean(axis=0)
    if not spectrum.any():
        return None
    floor = np.maximum(spectra.local_median(spectrum, 16), 0.1 * np.median(spectrum))
    level = np.maximum(spectrum, floor)
    weights = np.minimum(1, 16 * floor / level) / level
    used = weights * (is_complex | (np.fft.fftfreq(size) > 0)).astype(np.float32)
    weighted = cross * used
    total = weighted.sum(axis=0)
    noise = float(np.sqrt(1.1 * spectra.power(weighted).sum()))

    steps, reach = 4, size // 3
    delays = np.arange(-reach * steps, reach * steps + 1)
    heights = np.abs(spectra.ifft(np.fft.fftshift(total), steps * size))[delays]
    heights *= (steps * size) ** 0.5
    best = _choose(heights, noise, steps * (2 + 3e-6 * period))
    if heights[best] <= _SEEN * noise:
        return None
    delay = (spectra.peak_position(heights, best) - reach * steps) / steps
    strengths = spectra.advance(weighted, delay).sum(axis=1)
    turned = strengths.sum() / abs(strengths.sum())
    return Acquisition(
        period + delay,
        float(np.angle(turned) / (2 * np.pi)),
        float(heights[best] / noise),
        float(heights[best] / (powers * used).sum()),
        float(np.median(powers.mean(axis=1)) / spectra.mean_power(spectra.taper(size, 0.125))),
        np.sqrt(weights),
        (spectra.advance(cross.mean(axis=0), delay) / turned).real,
        places,
        (strengths / turned).real * (1 if is_complex else 2),
    )


def _choose(heights: np.ndarray, noise: float, reach: float) -> int:
    """The highest peak, unless another display has one of its own just where it was expected."""
    highest, middle = int(np.argmax(heights)), len(heights) // 2
    near = [at for at in spectra.peaks(heights) if abs(at - middle) <= reach]
    if not near:
        return highest
    own = int(max(near, key=lambda at: heights[at]))
    mirrored = heights[np.clip(2 * highest - own, 0, len(heights) - 1)]
    return own if heights[own] > max(_SEEN * noise, 2 * mirrored) else highest
