"""Line structure: a comb in the spectrum whose teeth lie one line rate apart.

Each line of a picture resembles the one above it, and all have their blanking in the same place.
That holds for a moving picture and for less than a frame, so this is the test for video.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from rasterleak.modes import REFRESH_RANGE_HZ, TOTAL_LINES_RANGE
from rasterleak.raster import spectra
from rasterleak.raster.threads import in_parallel
from rasterleak.recording import Recording

LINE_RATE_RANGE_HZ = tuple(np.multiply(REFRESH_RANGE_HZ, TOTAL_LINES_RANGE))

_RESOLUTION_HZ = 600.0
_BAND_BINS = 1 << 17  # a wider spectrum is searched band by band
_TOOTH_CAP = 4.0  # the most deviations that one tooth counts for, so that tones make no comb
_LEAST_SCORE = 8.0  # in deviations; noise reaches about 5.5 over all the combs that are tried
_OVERSAMPLING = 4
_GOLDEN = (5**0.5 - 1) / 2  # its multiples fill a cycle evenly, in step with nothing
_BETWEEN = np.linspace(0.14, 0.86, 10) - 0.013  # places between two teeth, at no simple fraction


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The mean power spectrum of a recording's segments."""

    power: np.ndarray  # its mean is the power a sample
    first_hz: float
    step_hz: float
    segments: int


@dataclass(frozen=True)
class Comb:
    """Evenly spaced spectral lines that noise and tones do not explain."""

    rate_hz: float
    score: float  # the evidence for it, in deviations
    merit: float  # its matched power: highest at the true rate, of all its multiples and fractions
    middle_hz: float  # of the few megahertz where its teeth are strongest


def mean_spectrum(recording: Recording) -> Spectrum:
    """Welch's estimate, fine enough to part the teeth, in which bursts are limited.

    They are not left out, as a few lines of text on a blank screen are bursts too."""
    wanted = 2 ** round(np.log2(max(recording.sample_rate_hz / _RESOLUTION_HZ, 256)))
    size = min(wanted, 1 << recording.samples.bit_length() - 1)
    segments = recording.samples // size
    window = spectra.taper(size, 0.25)
    window /= np.sqrt(spectra.mean_power(window))
    step = max(1, (1 << 19) // size)

    def batch(first: int) -> np.ndarray:
        count = min(step, segments - first)
        rows = recording.read(first * size, count * size).reshape(count, size)
        return spectra.ascending_power(rows * window)

    total, weight, levels = np.zeros(size if recording.is_complex else size // 2), 0.0, []
    for rows in in_parallel(batch, range(0, segments, step)):
        own = rows.mean(axis=1)
        levels.extend(own[own > 0])
        weights = spectra.burst_weights(own, sorted(levels or [0])[len(levels) // 3])
        total += np.einsum("i,ij", weights.astype(np.float32), rows)
        weight += weights.sum()
    first_hz = -recording.sample_rate_hz / 2 * recording.is_complex
    mean = (total / weight).astype(np.float32)
    return Spectrum(mean, first_hz, recording.sample_rate_hz / size, segments)


def find_combs(spectrum: Spectrum, *, rounds: int = 1) -> list[Comb]:
    """The combs in a spectrum, best first. Multiples of one line rate may be among them.

    Each further round takes out the best comb's teeth, and looks for one that they hid.
    """
    found: list[Comb] = []
    for first in range(0, len(spectrum.power), _BAND_BINS):
        power = spectrum.power[first : first + _BAND_BINS]
        ratio = power / spectra.local_median(power, 128)
        for _ in range(rounds):
            band = _Band(spectrum, first, ratio)
            shapes = band.combs()
            if not shapes:
                break
            found += [band.describe(*shape) for shape in shapes]
            ratio = band.without(ratio, *shapes[0][:2])
    combs: list[Comb] = []
    for comb in sorted(found, key=lambda comb: -comb.merit):
        if all(abs(comb.rate_hz / other.rate_hz - 1) > 4e-4 for other in combs):
            combs.append(comb)
    return combs


def are_related(rate_hz: float, other_hz: float) -> bool:
    """Whether one display explains both combs, as their rates are in a simple ratio."""
    multiples = max(rate_hz, other_hz) / min(rate_hz, other_hz) * np.arange(1, 9)
    return bool((np.abs(np.rint(multiples) / multiples - 1) < 2e-4).any())


class _Band:
    """Part of a spectrum, over its own floor. A comb in it is a spacing and an offset, in bins."""

    def __init__(self, spectrum: Spectrum, first: int, ratio: np.ndarray) -> None:
        self.first_hz = spectrum.first_hz + first * spectrum.step_hz
        self.step_hz = spectrum.step_hz
        # The cube root of a mean of powers is close to Gaussian (Wilson and Hilferty, 1931).
        self.root = np.cbrt(ratio)
        self.noise = max(float(spectra.spread(self.root[::4])), spectrum.segments**-0.5 / 3)
        # The strongest peaks are cut down to the next, as they may be tones or the carrier.
        tops = np.sort(ratio[spectra.peaks(ratio)])
        cap = max((1 + _TOOTH_CAP * self.noise) ** 3, tops[-16] if len(tops) >= 16 else 0)
        self.excess = np.minimum(ratio, cap) - np.float32(1 + 3 * self.noise**2)
        self.closest = max(LINE_RATE_RANGE_HZ[0] / self.step_hz, 7)
        self.widest = min(LINE_RATE_RANGE_HZ[1] / self.step_hz, len(ratio) / 6)

    def combs(self) -> list[tuple[float, float, float]]:
        """Each comb, with its score, that is related to a better one or has its own teeth."""
        others = self.root
        kept: list[tuple[float, float, float]] = []
        for spacing, offset in sorted(self._candidates(), key=lambda comb: -self._merit(*comb)):
            is_relative = any(are_related(spacing, other[0]) for other in kept)
            score = self._score(spacing, offset, self.root if is_relative else others)
            if score >= _LEAST_SCORE:
                kept.append((spacing, offset, score))
                others = self.without(others, spacing, offset)
        return kept

    def describe(self, spacing: float, offset: float, score: float) -> Comb:
        merit, middle_hz = self._merit(spacing, offset), self._middle_hz(spacing, offset)
        return Comb(float(spacing * self.step_hz), score, merit, middle_hz)

    def without(self, values: np.ndarray, spacing: float, offset: float) -> np.ndarray:
        """A copy of the band with a comb's teeth cut down to the floor."""
        result = values.copy()
        teeth = np.rint(self._teeth(spacing, offset)).astype(int)
        result.put(teeth[:, None] + np.arange(-2, 3), 1, mode="clip")
        return result

    def _candidates(self) -> set[tuple[float, float]]:
        found: set[tuple[float, float]] = set()
        if self.closest * 1.1 > self.widest:
            return found
        deviations = (self.root - 1) / np.float32(self.noise)
        # Power suits most combs; equal weights, one among many tones; peaks alone, a short one.
        weightings = (self.excess, np.clip(deviations, -_TOOTH_CAP, _TOOTH_CAP), deviations > 4.2)
        guesses: list[tuple[float, float]] = []
        for guess in chain.from_iterable(in_parallel(self._guesses, weightings)):
            is_new = all(abs(guess[0] / other[0] - 1) > 1e-5 for other in guesses)
            if is_new and self._score(*guess, self.root) >= _LEAST_SCORE:
                guesses.append(guess)
                best = self._best_relative(*guess)
                # Below the closest spacing it is part of something slower than any display.
                if best[0] >= self.closest:
                    found |= {guess, best, self._multiple(*best, 2)}
        return found

    def _guesses(self, weights: np.ndarray) -> list[tuple[float, float]]:
        """The combs at whose period, and its multiples, the autocorrelation is strongest."""
        size = _OVERSAMPLING * len(weights)
        weights = weights.astype(np.float32) - np.float32(weights.mean())
        correlation = np.fft.rfft(weights, size, norm="ortho")
        strength = spectra.power(correlation)
        # Humps in the spectrum raise all the short lags, so each lag is set against its like.
        edges = sorted(set(np.geomspace(1, len(strength), 24).astype(int)))
        for low, high in pairwise(edges):
            strength[low:high] /= spectra.median(strength[low : high : low // 500 + 1]) + 1e-20
        multiples = 6
        fine = np.arange(int(multiples * size / self.widest), int(multiples * size / self.closest))
        strength = np.pad(np.sqrt(strength), (0, len(strength)))
        sums = sum(
            strength[(fine * n + multiples // 2) // multiples] for n in range(1, multiples + 1)
        )
        tops = spectra.peaks(np.asarray(sums))
        lags: list[float] = []
        for lag in fine[tops[np.argsort(-np.asarray(sums)[tops])[:200]]] / multiples:
            if len(lags) < 4 and all(abs(lag / other - 1) > 0.01 for other in lags):
                lags.append(lag)
        return [self._refine(correlation, size, lag) for lag in lags]

    @staticmethod
    def _refine(correlation: np.ndarray, size: int, lag: float) -> tuple[float, float]:
        """The comb near this lag whose multiples add up best, each turned by the same angle."""
        most = max(2, min(int(0.45 * size / _OVERSAMPLING / lag), 128))
        for count in (min(most, 16), most):
            multiples = np.arange(1, count + 1)
            for _ in range(12):
                lags = lag + np.arange(-12, 13) / count
                exact = lags[:, None] * multiples
                whole = np.minimum(np.rint(exact).astype(int), len(correlation) - 1)
                # The weights' middle lies half a band up, which turns the phase between lags.
                values = correlation[whole] * spectra.phasor((whole - exact) / (2 * _OVERSAMPLING))
                sums = np.abs(spectra.ifft(values, 16 * count))
                row = int(np.argmax(sums.max(axis=1)))
                lag = float(lags[12] + (spectra.peak_position(sums.max(axis=1)) - 12) / count)
                if 0 < row < 24 or lag < 24:
                    break
        spacing = size / lags[row]
        offset = spectra.peak_position(sums[row]) / (16 * count) * spacing
        # The refined spacing pivots about the middle of the band.
        teeth = round(size / _OVERSAMPLING / 2 / spacing)
        return size / lag, (offset + teeth * (spacing - size / lag)) % (size / lag)

    def _teeth(self, spacing: float, offset: float) -> np.ndarray:
        return np.arange(offset % spacing, len(self.root) - 1, spacing)

    @staticmethod
    def _at(values: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """Between two bins, weighted so that independent noise keeps its deviation."""
        whole = bins.astype(int)
        share = bins - whole
        return (values[whole] * (1 - share) + values[whole + 1] * share) / np.hypot(
            share, 1 - share
        )

    def _score(self, spacing: float, offset: float, root: np.ndarray) -> float:
        """The best run of teeth, each set against the spectrum between it and its neighbours."""
        teeth = self._teeth(spacing, offset)
        places = teeth[:, None] + spacing * np.r_[_BETWEEN[5:] - 1, _BETWEEN[:5]]
        between = root.take(np.rint(places).astype(int), mode="clip")
        level = spectra.median(between)
        is_hump = level > 1 + 1.5 * self.noise
        on_hump = np.maximum(spectra.spread(between), self.noise * level)
        noise = np.where(is_hump, on_hump, self.noise)
        heights = self._at(root - 1, teeth) - is_hump * (level - 1) * 1.2
        sums = np.r_[0, np.cumsum(np.clip(heights / noise, -_TOOTH_CAP, _TOOTH_CAP))]
        lengths = {min(len(teeth), round(6 * 2 ** (n / 2))) for n in range(26)} - {0}
        scores = {n: (sums[n:] - sums[:-n]) / n**0.5 for n in lengths}
        length = max(scores, key=lambda n: scores[n].max(), default=0)
        if length == 0 or (score := float(scores[length].max())) < _LEAST_SCORE:
            return 0.0
        run = teeth[np.argmax(scores[length]) :][:length]
        return 0.0 if self._is_ripple(run, spacing) else score

    def _is_ripple(self, teeth: np.ndarray, spacing: float) -> bool:
        """An echo, or a burst's two ends, makes crests in a spectrum as wide as its troughs."""
        phases = np.arange(48) * _GOLDEN % 1
        places = teeth[:, None] + np.r_[spacing * phases, -2.5, 2.5]
        levels = np.log(self.root.take(np.rint(places).astype(int), mode="clip") + 1e-9)
        mean = np.sort(levels, axis=0)[:-1].mean(axis=0)  # without the carrier
        shape, flanks = mean[:-2], mean[-2:]
        half = (shape[0] + np.sort(shape)[len(shape) // 8]) / 2
        has_rival = (shape[np.abs(phases - 0.5) < 0.35] > half).any()
        # Only a few lines of text give wide teeth, and those fill the band.
        is_odd = flanks.mean() > half and (has_rival or len(teeth) < 24)
        return bool((shape > half).mean() > 0.36 or is_odd)

    def _merit(self, spacing: float, offset: float) -> float:
        heights = self._at(self.excess, self._teeth(spacing, offset))
        return float(heights.sum() / max(len(heights), 1) ** 0.5)

    def _multiple(self, spacing: float, offset: float, times: int) -> tuple[float, float]:
        """The strongest of the combs that keep one tooth in so many."""
        heights = self._at(self.excess, self._teeth(spacing, offset))
        first = int(np.argmax(np.bincount(np.arange(len(heights)) % times, heights)))
        return spacing * times, offset % spacing + first * spacing

    def _best_relative(self, spacing: float, offset: float) -> tuple[float, float]:
        """Climb to the multiple or fraction of a comb that has the most merit."""
        while True:
            relatives = [(spacing, offset)]
            relatives += [(spacing / n, offset) for n in (2, 3, 5, 7) if spacing / n > 3]
            most = min(int(self.widest / spacing), 40)
            relatives += [self._multiple(spacing, offset, n) for n in range(2, most + 1)]
            best = max(relatives, key=lambda comb: self._merit(*comb))
            if best == (spacing, offset):
                return best
            spacing, offset = best

    def _middle_hz(self, spacing: float, offset: float) -> float:
        teeth = self._teeth(spacing, offset)
        reach = min(int(2e6 / self.step_hz / spacing), len(teeth) // 2 - 1)
        heights = self._at(self.excess, teeth)
        smooth = spectra.moving_mean(spectra.moving_mean(heights, reach // 2), reach // 2)
        return float(self.first_hz + teeth[np.argmax(smooth)] * self.step_hz)
