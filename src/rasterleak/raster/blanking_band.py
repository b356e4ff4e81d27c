"""Where, along one axis of a raster, a band of blanking lies.

Blanking holds no detail, and ends on both sides in an edge that runs the raster's whole length.
Its level says nothing: it may be above or below the picture's, and sync pulses and HDMI's data
islands stripe it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

_FINE_STRIP = 8  # pixels: about half a line of text
_COARSE_STRIPS = 8
_DETAIL_WEIGHT = 8.0  # what a band full of detail costs, against the strength of its edges
_CLEAR_EDGE = 0.6
_MOST_DETAIL = 0.4
_LIKENESS_WEIGHT = 3.0
_SAME_LEVEL = 4.0  # deviations
_SPECKS = 0.02  # the share of a plain band that noise may mark
_TIE = 0.25


@dataclass(frozen=True)
class Profile:
    """Measures of each position along an axis. Steps are taken at a position's near side."""

    edge: np.ndarray  # about log(1 + (step / 3σ)²), averaged along the whole edge
    detail: np.ndarray  # from 0 for noise, stripes and straight edges to 1 for clear content
    level: np.ndarray  # planes by positions, in deviations of its noise
    is_blank: np.ndarray  # it looks the same as the other axis's blanking, where that is known
    reach: int  # how many positions a step is measured over, and so how exact a band can be


@dataclass(frozen=True)
class Band:
    """What is surely blanking: `size` positions, perhaps none, that end before `end`."""

    end: int
    size: int
    score: float
    is_exact: bool = False  # no other place fits, so the band has its full size
    is_clear: bool = False  # its edges show it even to one who does not know that it is there


def fine_strips(plane: np.ndarray) -> np.ndarray:
    """The means of groups of a few neighbouring rows."""
    return _strips(plane, max(1, len(plane) // _FINE_STRIP))


def profile(planes: Sequence[np.ndarray], reach: int, blank_rows: int = 0) -> Profile:
    """Measure the columns of a frame's real planes.

    Their last `blank_rows` are the other axis's blanking. It shows which steps and how much noise
    belong to interference and not to the picture.
    """
    measures = (_measure(plane, reach, blank_rows) for plane in planes)
    edges, details, levels = zip(*measures, strict=True)
    detail = np.max(details, 0)
    is_blank = (np.abs(levels) < _SAME_LEVEL).all(0) & (detail < 0.5)
    # The likeness tells nothing where noise makes nearly everything alike.
    is_blank &= blank_rows > 0 and is_blank.mean() < 0.7
    return Profile(np.max(edges, 0), detail, np.array(levels), is_blank, reach)


def locate(axis: Profile, size: int) -> Band:
    """Place a band of a known size. Where several places fit, keep only what they share."""
    count = len(axis.edge)
    scores, edges, details = _scores(axis, size)
    best = int(scores.argmax())
    score = float(scores[best])
    if details[best] > _MOST_DETAIL:
        return Band(0, 0, score)
    fits = scores >= score - _TIE * max(1, edges[best] / 2)
    # Black in the picture is the same as analogue blanking, whatever edges lie beside it.
    inside = np.take(axis.level, np.arange(best, best + size), 1, mode="wrap")
    differs = (np.abs(axis.level - np.median(inside, 1, keepdims=True)) > _SAME_LEVEL).any(0)
    is_plain = _inner_means(np.maximum(differs, axis.detail), size, axis.reach) < _SPECKS
    if is_plain[best] or details[best] > _SPECKS:
        # Allowing for specks lets a band overhang its gap by as much, which this takes back.
        fits |= ndimage.minimum_filter1d(is_plain, 2 * int(_SPECKS * size) + 1, mode="wrap")
    offsets = (np.flatnonzero(fits) - best + count // 2) % count - count // 2
    first, spread = best + int(offsets.min()), int(np.ptp(offsets))
    if spread <= 3 * axis.reach + 1:
        return Band((best + size) % count, size, score, True, bool(edges[best] > _CLEAR_EDGE))
    if (shared := size - spread - 2 * axis.reach) > 0:
        return Band((first + size - axis.reach) % count, shared, score)
    likeliest = _middle_of_longest_run(fits) if is_plain[best] else best
    return Band((likeliest + size // 2) % count, 0, score)


def locate_any(axis: Profile, sizes: range) -> Band:
    """Place a band of unknown size by its clearest edges, and leave their blur to the picture."""
    measures = (_scores(axis, size) for size in sizes)
    score, edge, size = max(
        (scores.max(), edges[scores.argmax()], size)
        for size, (scores, edges, _) in zip(sizes, measures, strict=True)
    )
    band = locate(axis, size if min(score, edge) > _CLEAR_EDGE else sizes[0])
    if not band.is_exact:
        return band
    end = (band.end - axis.reach) % len(axis.edge)
    return Band(end, max(0, band.size - 2 * axis.reach), band.score, is_clear=band.is_clear)


def _strips(plane: np.ndarray, count: int) -> np.ndarray:
    size = len(plane) // count
    return plane[: count * size].reshape(count, size, -1).mean(1)


def _measure(
    plane: np.ndarray, reach: int, blank_rows: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    fine = fine_strips(plane[: len(plane) - blank_rows])
    hiss = np.zeros(1)
    if blank_rows:
        blank = fine_strips(plane[-blank_rows:])
        fine -= blank.mean(0)
        hiss = _smoothed(_straight_and_rest(_steps(blank, reach))[1], 1)
    coarse = _strips(fine, min(_COARSE_STRIPS, len(fine)))
    sharp, broad = (np.abs(_steps(coarse, one)) for one in (reach, 3 * reach))
    # Even without noise, what is far weaker than the strongest edges is ringing or an echo.
    least = 0.01 * float(np.quantile(sharp, 0.995)) + 1e-7
    edge = (2 * _strength(sharp, least) + _strength(broad, least)) / 3
    steps = _steps(fine, reach)
    straight, energy = _straight_and_rest(steps)
    quiet = np.quantile(_smoothed(energy, reach), 0.02)
    floor = max(quiet, 4 * least**2, 0.02 * np.quantile(energy, 0.75))
    # Jitter and clipping leave some of a straight edge behind.
    excess = energy / (np.maximum(floor, hiss) + 0.1 * straight**2)
    detail = np.log2(np.clip(excess / 2, 1, 4)) / 2
    level = ndimage.uniform_filter1d(fine.mean(0), reach, mode="wrap")
    return edge, detail, level / max(np.sqrt(quiet / len(fine)), least)


def _steps(strips: np.ndarray, reach: int) -> np.ndarray:
    """The mean of `reach` positions from each position on, less that of those before it."""
    means = ndimage.uniform_filter1d(strips, reach, mode="wrap", origin=-(reach // 2))
    return means - np.roll(means, reach, 1)


def _strength(sizes: np.ndarray, least: float) -> np.ndarray:
    """The mean of a logarithm: an edge counts only if it shows in most strips."""
    noise = np.quantile(sizes, 0.25, 1, keepdims=True) / 0.32  # that quantile of |N(0, 1)|
    return np.log1p((sizes / (3 * np.maximum(noise, least))) ** 2).mean(0)


def _straight_and_rest(steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The steps that all strips share, each at its own gain, and the power of the rest."""
    straight = np.median(steps, 0)
    gains = steps @ straight / (straight @ straight + 1e-20)
    return straight, np.square(steps - np.outer(gains, straight)).mean(0)


def _smoothed(values: np.ndarray, reach: int) -> np.ndarray:
    return ndimage.uniform_filter1d(values, 2 * reach + 1, mode="wrap")


def _scores(axis: Profile, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For a band that starts at each position: its score, its edges and its detail."""
    near, far = axis.edge, np.roll(axis.edge, -size)
    edges = 2 * near * far / (near + far + 1e-9)
    details = _inner_means(axis.detail, size, axis.reach)
    likeness = np.maximum(0, 4 * _inner_means(axis.is_blank, size, axis.reach) - 3)
    return edges + _LIKENESS_WEIGHT * likeness - _DETAIL_WEIGHT * details, edges, details


def _inner_means(values: np.ndarray, size: int, reach: int) -> np.ndarray:
    """The mean within a band that starts at each position, clear of the steps at its ends."""
    margin = min(reach, (size - 1) // 2)
    sums = np.cumsum(np.concatenate([[0], values, values]))
    count = len(values)
    first, last = margin, size - margin + (margin > 0)
    return (sums[last : last + count] - sums[first : first + count]) / (last - first)


def _middle_of_longest_run(mask: np.ndarray) -> int:
    start = int(mask.argmin())
    bounds = np.flatnonzero(np.diff(np.roll(mask, -start), prepend=False, append=False))
    longest = 2 * int(np.argmax(bounds[1::2] - bounds[::2]))
    return start + int(bounds[longest] + bounds[longest + 1]) // 2
