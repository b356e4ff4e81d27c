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

LEAST_CHANGE = 0.01
"""Of the leak's power. Drifting gain and tracking errors change a picture by less."""

_OFFSET_STEP = 251  # one sample in so many is enough to measure a DC offset
_BLOCK = 1 << 17  # few enough reads for Python, and small enough for the cache
_PIECES = 32  # of a block, each turned by its own phase
_CELL = 3000  # samples; a block is tested in parts, so a changed word is not lost in a still page
# Groups of successive frames are added with these signs to cancel the picture, even if its gain
# drifts, and leave the noise.
_SIGNS = np.array([1, -1, -1, 1], np.float32)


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
        self.size = _PIECES * spectra.fast_length((self.length + 2 * MARGIN) / _PIECES)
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

    def cells(self, block_spectra: np.ndarray) -> np.ndarray:
        """Whitened samples as cells × groups × samples."""
        samples = spectra.ifft(block_spectra * self.whitening)
        count = max(1, int(self.length / _CELL))
        cell = int(self.length / count)
        return samples[:, MARGIN : MARGIN + count * cell].reshape(-1, count, cell).swapaxes(0, 1)

    def sums(self, block: int, groups: int) -> BlockSums:
        """Align this block of every frame, and add the frames in `groups` runs."""
        track, size = self.track, self.size
        middle = (block + 0.5) / self.count
        starts = track.samples_at(middle) - self.length / 2 - MARGIN
        wholes, fractions = np.divmod(starts, 1)
        group_of = np.arange(len(track)) * groups // len(track)
        bins = np.minimum(fractions * self.fractions, self.fractions - 1).astype(int)
        keys = group_of * self.fractions + bins
        counts = np.bincount(keys, minlength=groups * self.fractions)
        delays = np.bincount(keys, fractions, len(counts)) / np.maximum(counts, 1)
        # What rounding the delay does to the phase is undone where the signal is strongest.
        rounding = self.centroid * (fractions - delays[keys])
        pieces = ((np.arange(_PIECES) + 0.5) * size / _PIECES - MARGIN) / self.length
        turns = rounding[:, None] - track.turns_at((block + pieces) / self.count)
        phasors = spectra.phasor(turns)[..., None]
        inside = slice(MARGIN, MARGIN + round(self.length))

        result = np.empty((groups, size), np.complex64)
        weights, powers = np.ones(len(track)), np.empty(len(track))
        picks = np.empty((len(track), len(range(size)[inside][::_OFFSET_STEP])), np.complex64)
        scratch = np.empty((_PIECES, size // _PIECES), np.complex64)
        for group in range(groups):
            used = [
                key for key in np.flatnonzero(counts).tolist() if key // self.fractions == group
            ]
            sums = np.zeros((len(used), size), np.complex64)
            for total, key in zip(sums, used, strict=True):
                for frame in np.flatnonzero(keys == key).tolist():
                    samples = read_padded(self.recording, int(wholes[frame]), size)
                    powers[frame] = level = spectra.mean_power(samples[inside])
                    picks[frame] = samples[inside][::_OFFSET_STEP]
                    if level > 1.2 * self.usual_power:
                        weights[frame] = spectra.burst_weights(level, self.usual_power)
                        phasors[frame] *= weights[frame]
                    np.multiply(samples.reshape(_PIECES, -1), phasors[frame], out=scratch)
                    total += scratch.ravel()
            spectra.advance(spectra.fft(sums), delays[used]).sum(axis=0, out=result[group])
        return BlockSums(
            result,
            np.bincount(group_of, weights),
            float(powers.mean()),
            complex(picks.mean(dtype=complex)),
        )


def average(
    recording: Recording, track: Track, acquisition: Acquisition | None, progress: Progress = silent
) -> Average:
    """The mean of a track's frames, in time that grows with them and memory that does not."""
    blocks = Blocks(recording, track, acquisition)
    groups = min(len(track), len(_SIGNS))
    signs = _SIGNS[:groups]
    resample = _Resampler(blocks.size, blocks.length)

    def one(block: int) -> tuple[np.ndarray, float, complex, float]:
        with np.errstate():  # which also restores the buffer's size
            np.setbufsize(1024)  # NumPy would copy rows shorter than its buffer to multiply them
            sums = blocks.sums(block, groups)
        total = float(sums.weights.sum())
        parts = [sums.spectra.sum(axis=0) / np.float32(total)]
        if groups > 1:
            excess = float((signs * sums.weights).sum() / total)
            signed = ((signs - excess)[:, None] * sums.spectra).sum(axis=0)
            parts.append(signed / np.float32(total * math.sqrt(1 - excess**2 + 1e-12)))
        return resample(np.stack(parts)), sums.power, sums.offset, _unrest(sums, blocks)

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


def _unrest(sums: BlockSums, blocks: Blocks) -> float:
    """How much more than noise the early groups differ from the late ones, at the best split.

    This is the F ratio of an analysis of variance, in deviations, for each cell and for them all.
    """
    groups = len(sums.weights)
    if groups < 3:
        return 0.0
    weights, frames = sums.weights.astype(np.float32), float(sums.weights.sum())
    rests = np.ascontiguousarray(blocks.cells(sums.spectra))
    mean = rests.sum(axis=1) / np.float32(frames)
    rests -= weights[:, None] * mean[:, None]
    total = (spectra.mean_power(rests) / weights).sum(axis=1, keepdims=True)
    for group in range(1, groups):
        rests[:, group] += rests[:, group - 1]
    early = weights.cumsum()[:-1]
    worth = early * (frames - early) / frames
    between = spectra.mean_power(rests[:, :-1]) / worth
    within = np.maximum(total - between, 1e-30) / (groups - 2)
    excess = between - within - LEAST_CHANGE * worth * spectra.mean_power(mean).mean()
    scores = excess / within * math.sqrt(rests.shape[2] * (groups - 2) / (groups - 1))
    return float(max(scores.max() - 1, scores.sum(axis=0).max() / math.sqrt(len(scores))))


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
