"""The frame's period, as a whole number of lines after which the signal repeats."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rasterleak.modes import REFRESH_RANGE_HZ, TOTAL_LINES_RANGE
from rasterleak.raster import spectra
from rasterleak.recording import Recording

IsKnown = Callable[[float, int], bool]
"""Whether a refresh rate and a count of lines make a timing that displays are known to use."""

_LEAST_SCORE = 7.0  # deviations
_FIRM_MARGIN = 4.0
_CUSP_LINES = 40  # about the vertical blanking; what changes more slowly is not a frame's mark


@dataclass(frozen=True, eq=False)
class Correlation:
    """A recording's autocorrelation, with strong spectral lines evened out."""

    values: np.ndarray
    noise: np.ndarray  # the RMS of `values` at each usable lag
    lags_a_second: float
    duration_s: float

    def at(self, lags: np.ndarray) -> np.ndarray:
        return np.abs(spectra.interpolate(self.values, lags))


@dataclass(frozen=True)
class Lock:
    refresh_hz: float
    total_lines: int
    score: float  # the evidence that the signal repeats, in deviations
    is_firm: bool  # no other count of lines comes near, so a longer search would add nothing


def correlate(recording: Recording) -> Correlation:
    """Correlate a whole recording with itself, to half its length or the slowest frame.

    The power spectrum is capped and squared first. The cap keeps a tone or the carrier from
    counting for more than any other spectral line. The square favours the few lines of a plain
    screen over the noise between them, and costs a busy screen little.
    """
    count, rate_hz = recording.samples, recording.sample_rate_hz
    reach = min(max(count / 2, 1.1 * rate_hz / REFRESH_RANGE_HZ[0]), 0.98 * count)
    size = spectra.fast_length(count + reach)
    samples = recording.read()
    samples = (samples - samples.mean()) * spectra.taper(count, 0.02)
    width = min(int(rate_hz * 5e-4) + 1, count)
    rows = samples[: count // width * width].reshape(-1, width)
    levels = spectra.mean_power(rows)
    rows *= spectra.burst_weights(levels, 1.5 * np.median(levels))[:, None]
    weights = spectra.ascending_power(samples, size)
    del samples, rows
    weights /= spectra.local_median(weights, 128)
    np.square(np.minimum(weights, 40, out=weights), out=weights)
    weights -= weights.mean()
    # Only positive lags are needed, and the weights are real.
    values = np.fft.rfft(weights, norm="ortho")
    if len(values) < reach * len(weights) / size + 8:
        values = spectra.fft(weights)
    values[1::2] *= -1  # puts the middle of the band at 0 Hz, for interpolation
    usable = spectra.power(values[: int(reach * len(weights) / size)])
    noise = np.sqrt(spectra.local_median(usable, 32) / np.float32(np.log(2)))
    return Correlation(values, noise, rate_hz * len(weights) / size, recording.duration_s)


def find_locks(correlation: Correlation, line_rate_hz: float, is_known: IsKnown) -> list[Lock]:
    """The display with about this line rate, then any twin: the same mode on another clock."""
    line = correlation.lags_a_second / line_rate_hz
    if line < 3 or len(correlation.noise) < (TOTAL_LINES_RANGE[0] + _CUSP_LINES) * line:
        return []
    lock = _count_lines(correlation, _refine_line(correlation, line), is_known)
    return [] if lock is None else [lock, *_twins(correlation, lock)]


def _refine_line(correlation: Correlation, line: float) -> float:
    """The line's period whose multiples hold most correlation, over ever longer lags."""
    last = int(len(correlation.noise) / line * 0.995) - 1
    reach = int(min(32, line / 3) * 2)
    lines = 32
    while lines < last:
        lines = min(4 * lines, last)
        multiples = np.arange(lines // 8 + 1, lines + 1)
        if lines > 4096:  # by now the lags that matter stand out
            multiples = _strongest(correlation, line, multiples, 1024)
        trials = line + np.arange(-reach, reach + 1) / (2 * lines)
        lags = np.rint(trials[:, None] * multiples).astype(np.int64)
        sums = spectra.power(correlation.values.take(lags, mode="clip")).sum(axis=1)
        line = float(trials[np.argmax(sums)])
    return _polish(correlation, line, _strongest(correlation, line, np.arange(100, last + 1), 48))


def _strongest(
    correlation: Correlation, line: float, multiples: np.ndarray, count: int
) -> np.ndarray:
    lags = (multiples * line).astype(np.int64)[:, None] + np.arange(-1, 3)
    heights = np.abs(correlation.values.take(lags, mode="clip")).max(axis=1)
    return multiples[np.argsort(-heights)[:count]]


def _polish(correlation: Correlation, period: float, multiples: np.ndarray) -> float:
    """The period within two samples, at its furthest multiple, that suits these multiples best."""
    steps = np.arange(-16, 17) / (8 * multiples.max())
    sums = np.square(correlation.at((period + steps[:, None]) * multiples)).sum(axis=1)
    return period + float(np.interp(spectra.peak_position(sums), np.arange(33), steps))


class _Cusps:
    """How far the correlation at each whole number of lines stands above that around it."""

    def __init__(self, correlation: Correlation, line: float) -> None:
        lags = np.arange(int((len(correlation.noise) - 1) / line) + 1) * line
        heights = correlation.at(lags)
        heights[0] = heights[1]
        self.heights = heights - spectra.moving_mean(heights, _CUSP_LINES)
        self.variance = np.square(correlation.noise[lags.astype(np.int64)]) / 2
        self.overlap = 1 - lags / correlation.lags_a_second / correlation.duration_s

    def fit(self, counts: np.ndarray, *, without_every: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """For each count of lines, the height common to all its multiples, and its deviation."""
        multiples = np.arange(1, int(len(self.heights) / counts.min()) + 1)
        if without_every:
            multiples = multiples[multiples % without_every > 0]
        lags = np.rint(counts[:, None] * multiples).astype(np.int64)
        usable = lags < len(self.heights)
        lags *= usable
        weights = usable * self.overlap[lags] / self.variance[lags]
        total = (weights * self.overlap[lags]).sum(axis=1) + 1e-30
        return (weights * self.heights[lags]).sum(axis=1) / total, total**-0.5


def _count_lines(correlation: Correlation, line: float, is_known: IsKnown) -> Lock | None:
    """The count of lines at whose every multiple the correlation has its highest cusp.

    On a plain screen a lag one line longer correlates nearly as well, but its tenth multiple is
    ten lines out. Rows of like text make cusps too, but none as high as the whole frame's.
    """
    rate_hz = correlation.lags_a_second / line
    cusps = _Cusps(correlation, line)
    fewest = max(TOTAL_LINES_RANGE[0], int(rate_hz / REFRESH_RANGE_HZ[1] / 1.002))
    most = min(TOTAL_LINES_RANGE[1], int(rate_hz / REFRESH_RANGE_HZ[0] * 1.002))
    counts = np.arange(fewest, min(most, len(cusps.heights) - 4) + 1)
    if len(counts) == 0:
        return None
    heights, deviations = cusps.fit(counts)
    best = int(np.argmax(heights - 3 * deviations))
    count = _fundamental(cusps, int(counts[best]), fewest, lambda n: is_known(rate_hz / n, n))
    best = count - fewest
    score = float(heights[best] / deviations[best])
    # Beating tones make ripples, and the mains makes cusps that miss a whole number of lines.
    ripple = spectra.spread(cusps.heights[fewest:] / cusps.overlap[fewest:])
    between, _ = cusps.fit(count + np.array([-0.6, -0.4, -0.2, 0.2, 0.4, 0.6]))
    is_fractional = between.max() > heights[best] + 2 * deviations[best]
    if score < _LEAST_SCORE or heights[best] < 2.5 * ripple:
        return None

    margins = (heights[best] - heights) / np.hypot(deviations, deviations[best])
    rivals = (counts % count > 0) & (count % counts > 0)
    close = counts[rivals & (margins < _FIRM_MARGIN) & (heights > 0.5 * heights[best])]
    if not is_known(rate_hz / count, count):
        known = [n for n in close[margins[close - fewest] < 2.5] if is_known(rate_hz / n, n)]
        if known:
            count = int(min(known, key=lambda n: margins[n - fewest]))
        elif is_fractional or (margins[close - fewest] < 1.5).any():
            return None
    frames = np.arange(1, (len(cusps.heights) - 1) // count + 1)
    period = _polish(correlation, count * line, frames)
    is_firm = len(close) == 0 and score > 2 * _LEAST_SCORE
    return Lock(correlation.lags_a_second / period, count, score, is_firm)


def _fundamental(cusps: _Cusps, count: int, fewest: int, is_known: Callable[[int], bool]) -> int:
    """The frame, where `count` may be several. Dithering makes every other frame the likest."""
    (height,), _ = cusps.fit(np.array([count]))
    shares = {count: 1.0}
    for frames in range(2, count // fewest + 1):
        if count % frames == 0:
            (own,), (deviation,) = cusps.fit(np.array([count // frames]), without_every=frames)
            if own > 4 * deviation:
                shares[count // frames] = (own + 2 * deviation) / height
    known = [lines for lines, share in shares.items() if share > 0.2 and is_known(lines)]
    return min(known or [lines for lines, share in shares.items() if share > 0.75])


def _twins(correlation: Correlation, lock: Lock) -> list[Lock]:
    """One display's correlation is even about each frame's lag. A second breaks that evenness."""
    period = correlation.lags_a_second / lock.refresh_hz
    reach = min(1.6e-3 * period, 0.45 * period / lock.total_lines * 4)
    frames = np.arange(1, min(int(len(correlation.noise) / (period + reach)), 3) + 1)[:, None]
    if len(frames) < 2 or reach < 4:
        return []
    offsets = np.arange(-int(4 * reach), int(4 * reach) + 1) / 4
    heights = correlation.at(frames * (period + offsets))
    uneven = heights - heights[:, ::-1]
    noise = correlation.noise[(frames * period).astype(np.int64)]
    least = np.maximum(6 * noise, 0.05 * heights[:, len(offsets) // 2, None])
    sure = (uneven > np.maximum(least, 0.5 * heights)).all(axis=0) & (np.abs(offsets) > 2)
    if not sure.any():
        return []
    best = int(np.argmax(sure * uneven.sum(axis=0)))
    twin = _polish(correlation, period + offsets[best], frames[:, 0])
    score = float((uneven / noise)[:, best].sum() / len(frames) ** 0.5)
    return [Lock(correlation.lags_a_second / twin, lock.total_lines, score, lock.is_firm)]
