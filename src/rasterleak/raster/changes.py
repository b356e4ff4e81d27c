"""When the screen changed. A mean over two pictures would show text that was in neither."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from rasterleak.raster import spectra
from rasterleak.raster.averaging import LEAST_CHANGE, Average, Blocks

_SUSPECT = 3.5  # deviations of a block's unrest
_MOST_READS = 300  # of a block of a frame, beyond those of the three most restless blocks
_MOST_GROUPS = 32
_LEAST_SCORE = 7.0


def still_stretches(blocks: Blocks, unrest: np.ndarray) -> list[range]:
    """The runs of frames in which the picture is still, judged on the most restless blocks."""
    frames = len(blocks.track)
    ranked = np.argsort(-unrest)[: max(3, _MOST_READS // frames)]
    is_widespread = (unrest.mean() - 0.8) * len(unrest) ** 0.5 > 3  # noise alone averages 0.8
    suspects = ranked[unrest[ranked] > (1 if is_widespread else _SUSPECT)].tolist()
    if not suspects or frames < 4:
        return [range(frames)]
    groups = min(frames, _MOST_GROUPS)

    def products(block: int) -> np.ndarray:
        sums = blocks.sums(block, groups)
        # Without a taper, a tone's cut ends would get past the whitening.
        window = spectra.taper(blocks.size, 0.08)
        for own, weight in zip(sums.spectra, sums.weights, strict=True):
            one = blocks.cells(spectra.fft(spectra.ifft(own[None]) * (window / np.float32(weight))))
            own[: one.size] = one.ravel()  # in place, as these are the largest arrays there are
        cells = sums.spectra[:, : one.size].reshape(groups, len(one), -1).swapaxes(0, 1)
        parts = cells.view(np.float32)
        return np.vecdot(parts[:, :, None], parts[:, None]) / cells.shape[2]

    cells = np.array([products(block) for block in suspects], np.float64)
    # A small change shows best in its own cell, and a faint, wide one in the mean of many.
    pooled = [cells.reshape(-1, groups, groups), cells.mean(axis=1), cells.mean(axis=(0, 1))[None]]
    grams = np.concatenate(pooled)
    shares = np.repeat([1 / cells.shape[1], 1, len(cells)], list(map(len, pooled)))[:, None]
    independent = shares * blocks.length * (1 if blocks.recording.is_complex else 0.5)
    cuts = [0, *_cuts(grams, 0, groups, independent), groups]
    # The groups on either side of a change may each hold part of it.
    spans = [(a + (a > 0), b - (b < groups)) for a, b in pairwise(cuts)]
    return [range(-(-a * frames // groups), -(-max(a, b) * frames // groups)) for a, b in spans]


def flickers(mean: Average, total_lines: int, frames: int) -> bool:
    """Whether much of what does not repeat is the picture's, as it pauses in each blanking."""
    if mean.noise is None:
        return False
    step = max(1, len(mean.noise) // total_lines // 32)
    count = len(mean.noise) // step
    rest = spectra.mean_power(mean.noise[: count * step].reshape(count, step))
    level = float(rest.mean())
    harmonics = np.arange(1, 4) * total_lines * step / len(mean.noise)
    swing = np.abs(((rest - level) * spectra.ramp(harmonics, count)).mean(axis=1)).max()
    leak = spectra.mean_power(mean.mean) - level
    return bool(swing > max(6 * rest.std() / count**0.5, 0.005 * leak / frames))


def _cuts(grams: np.ndarray, first: int, end: int, independent: np.ndarray) -> list[int]:
    """Split the groups where the pictures before and after differ most, and each side again.

    `grams` holds, for each cell, the mean product of every two groups. Products of different
    groups hold no noise power, so a distance made of them is 0 for a still picture.
    """
    count = end - first
    if count < 4:
        return []
    gram = grams[:, first:end, first:end]
    own, next_one = np.diagonal(gram, 0, 1, 2), np.diagonal(gram, 1, 1, 2)
    # Each group's noise is what it does not share with a neighbour. A burst raises one group's.
    shared = np.pad(next_one, ((0, 0), (1, 1)), mode="edge")
    noise = own - np.maximum(shared[:, 1:], shared[:, :-1])
    noise = np.maximum(noise, spectra.median(noise)[:, None]).cumsum(axis=1)
    sums = (gram * (1 - np.eye(count))).cumsum(axis=1).cumsum(axis=2)
    before = np.arange(2, count - 1)
    after = count - before
    early = sums[:, before - 1, before - 1]
    across = sums[:, before - 1, -1] - early
    late = sums[:, -1:, -1] - early - 2 * across
    pairs = (before * (before - 1), after * (after - 1), before * after)
    distance = early / pairs[0] + late / pairs[1] - 2 * across / pairs[2]
    early_noise = noise[:, before - 1]
    deviation = early_noise / pairs[0] + (noise[:, -1:] - early_noise) / pairs[1]
    deviation *= np.sqrt(1.3 / independent)
    leak = np.diagonal(grams, 1, 1, 2).mean()
    is_change = (distance > _LEAST_SCORE * deviation) & (distance > LEAST_CHANGE * leak)
    # A change is a step. What creeps, as the aliases of a poor filter do, is the same picture.
    near = [gram[:, before + a, before + b] for a in (-2, -1) for b in (0, 1)]
    step = next_one[:, before - 2] + next_one[:, before] - sum(near) / 2
    step_noise = (noise[:, before + 1] - np.pad(noise, ((0, 0), (1, 0)))[:, before - 2]) / 2
    is_change &= step + 2 * step_noise * np.sqrt(1.3 / independent) > 0.2 * distance
    if not is_change.any():
        return []
    cut = first + int(before[np.argmax((is_change * distance).sum(axis=0) * pairs[2])])
    return [*_cuts(grams, first, cut, independent), cut, *_cuts(grams, cut, end, independent)]
