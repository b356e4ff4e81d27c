"""Add tracked frames, a block of the frame at a time.

Frames whose delays have about the same fraction of a sample are added as they are, each times its
phase. Only those few sums are then shifted, in the frequency domain, so that a sample costs one
multiplication and one addition.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from rasterleak.progress import Progress, silent
from rasterleak.raster import spectra
from rasterleak.raster.acquisition import Acquisition
from rasterleak.raster.threads import in_parallel
from rasterleak.raster.track import Track
from rasterleak.raster.views import read_padded
from rasterleak.recording import Recording

MARGIN = 64
"""Samples on each side of a block that its transforms spoil."""

_BLOCK = 1 << 15  # with its sum, it stays in a core's own cache
# Groups of successive frames are added with these signs to cancel the picture and leave the noise.
# The pattern is irregular, so that no tone cancels as well.
_SIGNS = np.array([1, -1, -1, 1, -1, 1], np.float32)


@dataclass(frozen=True, eq=False)
class BlockSums:
    """One block of the frame, summed over each group of successive frames."""

    spectra: np.ndarray  # groups × frequencies
    weights: np.ndarray  # how many frames each sum is worth
    power: float  # a sample, as recorded
    offset: complex  # the samples' mean, as recorded


@dataclass(frozen=True, eq=False)
class Average:
    """Exactly one period of the mean frame, on a grid a little finer than the recording's."""

    mean: np.ndarray
    noise: np.ndarray | None  # as strong as the noise in `mean`; None for a single frame
    step_turns: float
    power: float
    offset: complex
    unrest: np.ndarray  # for each block, the sign of a change, in deviations

    def series(self) -> list[np.ndarray]:
        """The Fourier series of the mean and of its noise, with 0 Hz in the middle."""
        size = len(self.mean)
        closing = spectra.ramp(-self.step_turns / size, size) * np.float32(size**-0.5)
        parts = [self.mean] if self.noise is None else [self.mean, self.noise]
        return list(in_parallel(lambda part: np.fft.fftshift(spectra.fft(part * closing)), parts))


class Blocks:
    """A track's frame, cut into equal blocks."""

    def __init__(self, recording: Recording, track: Track, acquisition: Acquisition | None) -> None:
        self.recording, self.track = recording, track
        self.count = spectra.fast_length(max(track.period / (_BLOCK - 2 * MARGIN), 8))
        self.length = track.period / self.count
        self.size = spectra.fast_length(self.length + 2 * MARGIN)
        self.whitening = np.ones(self.size, np.float32)
        self.usual_power, self.centroid, coherence = math.inf, 0.0, 0.0
        if acquisition is not None:
            self.whitening = acquisition.whitening_for(self.size)
            self.usual_power, coherence = acquisition.usual_power, acquisition.coherence
            shares = np.maximum(acquisition.repeating, 0) ** 2 + 1e-30
            if recording.is_complex:
                self.centroid = float(np.average(np.fft.fftfreq(len(shares)), weights=shares))
        # Rounding a delay to 1/n of a sample errs by 0.27/n² of the signal: 3% of the noise.
        snr = coherence / max(1 - coherence, 0.01)
        self.fractions = int(np.clip(math.ceil(3 * snr**0.5), 4, 32))

    def sums(self, block: int, groups: int) -> BlockSums:
        """Align this block of every frame, and add the frames in `groups` runs."""
        track, size = self.track, self.size
        middle = (block + 0.5) / self.count
        starts = track.samples_at(middle) - self.length / 2 - MARGIN
        wholes = np.floor(starts).astype(np.int64)
        group_of = np.arange(len(track)) * groups // len(track)
        keys = group_of * self.fractions + ((starts - wholes) * self.fractions).astype(int)
        keys, sum_of = np.unique(keys, return_inverse=True)
        delays = np.bincount(sum_of, starts - wholes) / np.bincount(sum_of)
        # What rounding the delay does to the phase is undone where the signal is strongest.
        turns = self.centroid * (starts - wholes - delays[sum_of]) - track.turns_at(middle)
        slopes = track.turns_at(block / self.count) - track.turns_at((block + 1) / self.count)
        phasors = spectra.phasor(turns)

        result = np.zeros((groups, size), np.complex64)
        weights, scratch = np.zeros(groups), np.empty(size, np.complex64)
        power, offset = 0.0, 0j
        for group in range(groups):
            own = np.flatnonzero(keys // self.fractions == group)
            sums = np.zeros((len(own), size), np.complex64)
            for frame in np.flatnonzero(group_of == group).tolist():
                samples = read_padded(self.recording, int(wholes[frame]), size)
                inside = samples[MARGIN : MARGIN + round(self.length)]
                level = float(spectra.mean_power(inside))
                weight = 1.0 if level <= self.usual_power else self._weight(level)
                np.multiply(samples, phasors[frame] * np.float32(weight), out=scratch)
                if abs(slopes[frame]) > 0.02:
                    scratch *= spectra.ramp(slopes[frame] / self.length, size, self._first)
                sums[sum_of[frame] - own[0]] += scratch
                weights[group] += weight
                power += level
                offset += complex(inside[::61].sum()) / len(inside[::61])
            result[group] = spectra.advance(spectra.fft(sums), delays[own]).sum(axis=0)
        return BlockSums(result, weights, power / len(track), offset / len(track))

    @property
    def _first(self) -> int:
        return -MARGIN - round(self.length / 2)

    def _weight(self, level: float) -> float:
        return float(spectra.burst_weights(level, self.usual_power))


def average(
    recording: Recording, track: Track, acquisition: Acquisition | None, progress: Progress = silent
) -> Average:
    """The mean of a track's frames, in time that grows with them and memory that does not."""
    blocks = Blocks(recording, track, acquisition)
    groups = min(len(track), len(_SIGNS))
    signs = _SIGNS[:groups]
    resample = _Resampler(blocks.size, blocks.length)

    def one(block: int) -> tuple[np.ndarray, float, complex, float]:
        sums = blocks.sums(block, groups)
        total = float(sums.weights.sum())
        parts = [sums.spectra.sum(axis=0) / np.float32(total)]
        if groups > 1:
            excess = float((signs * sums.weights).sum() / total)
            signed = np.einsum("i,ij", (signs - excess).astype(np.complex64), sums.spectra)
            parts.append(signed / np.float32(total * math.sqrt(1 - excess**2 + 1e-12)))
        return resample(np.stack(parts)), sums.power, sums.offset, _unrest(sums, blocks.whitening)

    result = np.empty((min(groups, 2), blocks.count, resample.outputs), np.complex64)
    facts = []
    for block, (parts, *own) in enumerate(in_parallel(one, range(blocks.count))):
        progress("Averaging frames", block / blocks.count)
        result[:, block] = parts
        facts.append(own)
    powers, offsets, unrest = zip(*facts, strict=True)
    return Average(
        result[0].ravel(),
        result[1].ravel() if groups > 1 else None,
        track.step_turns,
        float(np.mean(powers)),
        complex(np.mean(offsets)),
        np.array(unrest),
    )


def _unrest(sums: BlockSums, whitening: np.ndarray) -> float:
    """How much more than noise the early groups differ from the late ones, at the best split.

    This is the F ratio of an analysis of variance, in deviations.
    """
    groups, size = sums.spectra.shape
    if groups < 3:
        return 0.0
    weights = sums.weights.astype(np.float32)
    rests = sums.spectra - (weights / weights.sum())[:, None] * sums.spectra.sum(axis=0)
    rests *= whitening
    total = float((spectra.mean_power(rests) / weights).sum())
    for group in range(1, groups):
        rests[group] += rests[group - 1]
    early = weights.cumsum()[:-1]
    between = float(
        (spectra.mean_power(rests[:-1]) * (1 / early + 1 / (weights.sum() - early))).max()
    )
    ratio = between * (groups - 2) / max(total - between, 1e-30)
    return (ratio - 1) * math.sqrt(size * (groups - 2) / (groups - 1))


class _Resampler:
    """From a block's spectrum to evenly spaced values across it, by Bluestein's chirp transform."""

    def __init__(self, size: int, length: float) -> None:
        self.outputs = spectra.fast_length(length)
        self.padded = spectra.fast_length(size + self.outputs)
        rate = length / self.outputs / size / 2
        bins, points = np.arange(size) - size // 2, np.arange(self.outputs)
        self.before = spectra.phasor(bins * MARGIN / size + rate * bins**2.0)
        self.after = spectra.phasor(rate * points**2.0) * np.float32((self.padded / size) ** 0.5)
        distances = np.arange(self.padded)
        distances = np.where(distances < self.outputs, distances, distances - self.padded)
        self.chirp = spectra.fft(spectra.phasor(-rate * (distances + size // 2) ** 2.0))

    def __call__(self, block_spectra: np.ndarray) -> np.ndarray:
        ascending = np.fft.fftshift(block_spectra, axes=-1) * self.before
        convolved = spectra.ifft(spectra.fft(ascending, self.padded) * self.chirp)
        return convolved[..., : self.outputs] * self.after
