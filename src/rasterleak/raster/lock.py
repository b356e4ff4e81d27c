"""The frame's period, as a whole number of lines after which the signal repeats."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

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

    def noise_at(self, lags: np.ndarray) -> np.ndarray:
        return self.noise.take(lags.astype(np.int64), mode="clip")

    def at(self, lags: np.ndarray) -> np.ndarray:
        return np.abs(spectra.interpolate(self.values, lags))


@dataclass(frozen=True)
class Lock:
    refresh_hz: float
    total_lines: int
    score: float  # the evidence that the signal repeats, in deviations
    is_known: bool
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
    samples = (samples - samples.mean()) * spectra.taper(count, 0.2 if 2 * reach <= count else 0.02)
    width = min(int(rate_hz * 5e-4) + 1, count)
    rows = samples[: count // width * width].reshape(-1, width)
    levels = spectra.mean_power(rows)
    rows *= np.sqrt(spectra.burst_weights(levels, 1.5 * spectra.median(levels)))[:, None]
    weights = spectra.ascending_power(samples, size)
    del samples, rows
    weights /= spectra.local_median(weights, 128)
    np.square(np.minimum(weights, 40, out=weights), out=weights)
    weights -= weights.mean()
    # The band goes in the middle of a wider one, which is then moved to 0 Hz, for interpolation.
    wider = spectra.fast_length(1.25 * len(weights))
    weights = np.pad(weights, ((wider - len(weights)) // 2, (wider - len(weights) + 1) // 2))
    values = np.fft.rfft(weights, norm="ortho")
    values[1::2] *= -1
    usable = spectra.power(values[: int(reach * wider / size) - 8])
    noise = np.sqrt(spectra.local_median(usable, 32) / np.float32(np.log(2)))
    return Correlation(values, noise, rate_hz * wider / size, recording.duration_s)


def find_locks(correlation: Correlation, line_rate_hz: float, is_known: IsKnown) -> list[Lock]:
    """The display with about this line rate, then any twin: the same mode on another clock."""
    line = correlation.lags_a_second / line_rate_hz
    if not _spans(correlation, line):
        return []
    # Hum correlates strongly at a few lags, which can draw a plain sum away from the lines. But
    # a plain sum makes more of a sparse screen, so it is believed where it gives a known timing.
    lines = [_refine_line(correlation, line, weigh) for weigh in (np.log1p, np.positive)]
    lock = _count_lines(correlation, lines[0], is_known)
    if abs(lines[1] - lines[0]) * len(correlation.noise) / line > 0.5:
        other = _count_lines(correlation, lines[1], is_known)
        if other is not None and other.is_known:
            lock = (
                lock if lock is not None and lock.is_known and lock.score > other.score else other
            )
    if lock is None or _repeats_between_lines(correlation, lock) or _is_echo(correlation, lock):
        return []
    lock = _recount(correlation, lock, is_known)
    return [lock, *_twins(correlation, lock)]


def _recount(correlation: Correlation, lock: Lock, is_known: IsKnown) -> Lock:
    """Where the comb was a multiple or a fraction of the line rate, take a known count instead."""
    period = correlation.lags_a_second / lock.refresh_hz
    if is_known(2 * lock.refresh_hz, lock.total_lines):  # two lines and two frames taken for one
        whole = np.array([period, period / lock.total_lines])
        halves = correlation.at(whole / 2) / (correlation.at(whole) + 1e-20)
        if halves[0] > 0.75 and halves[1] > 0.4:
            return replace(lock, refresh_hz=2 * lock.refresh_hz, is_known=True)
    counts = [
        round(lock.total_lines * n)
        for n in (1, 2, 3, 1 / 2, 1 / 3)
        if lock.total_lines * n % 1 == 0
    ]
    known = [count for count in counts if is_known(lock.refresh_hz, count)]
    if not known:
        return lock
    count = min(known)
    # A true line correlates with the next. Half of one does so only with the next but one.
    for finer in (finer for finer in known if finer > count and finer % count == 0):
        heights = correlation.at(period / finer * np.arange(1, 3 * finer // count + 1))
        heights = heights.reshape(3, -1).mean(axis=0)
        if heights[0] > 0.4 * heights[-1]:
            count = finer
    return replace(lock, total_lines=count, is_known=True)


def is_beat(correlation: Correlation, lock: Lock, other_rate_hz: float) -> bool:
    """Whether a "frame" is only the time after which its comb and another line up again."""
    if not _spans(correlation, correlation.lags_a_second / other_rate_hz):
        return False
    lines = refine_line_rate(correlation, other_rate_hz) / lock.refresh_hz
    return abs(lines - round(lines)) < 0.02


def refine_line_rate(correlation: Correlation, line_rate_hz: float) -> float:
    """A comb's rate, from the longest lags at which its lines still correlate."""
    line = correlation.lags_a_second / line_rate_hz
    if not _spans(correlation, line):
        return line_rate_hz
    return correlation.lags_a_second / _refine_line(correlation, line, np.log1p)


def _spans(correlation: Correlation, line: float) -> bool:
    return line >= 3 and len(correlation.noise) >= (TOTAL_LINES_RANGE[0] + _CUSP_LINES) * line


def _is_echo(correlation: Correlation, lock: Lock) -> bool:
    """Whether a timing that no table has is only the flank of a far higher peak beside it."""
    period = correlation.lags_a_second / lock.refresh_hz
    reach = 3 * period / lock.total_lines
    highest = np.abs(correlation.values[int(period - reach) : int(period + reach)]).max()
    return not lock.is_known and bool(highest > 2 * correlation.at(np.array(period)))


def _repeats_between_lines(correlation: Correlation, lock: Lock) -> bool:
    """Whether the "frame" is several periods of something that has nothing to do with lines."""
    parts = np.array([1, *(n for n in range(2, 13) if lock.total_lines % n)])
    heights = correlation.at(correlation.lags_a_second / lock.refresh_hz / parts)
    return bool(heights[1:].max() > 0.8 * heights[0] > 5 * correlation.noise[0])


def _refine_line(correlation: Correlation, line: float, weigh: np.ufunc) -> float:
    """The line's period whose multiples hold most correlation, over ever longer lags."""
    last = int(len(correlation.noise) / line * 0.995) - 1
    reach = int(min(32, line / 3) * 2)
    lines = 8
    while lines < last:
        lines = min(4 * lines, last)
        multiples = np.arange(lines // 8 + 1, lines + 1)
        if lines > 4096:  # by now the lags that matter stand out
            multiples = _strongest(correlation, line, multiples, 1024)
        trials = line + np.arange(-reach, reach + 1) / (2 * lines)
        lags = np.rint(trials[:, None] * multiples).astype(np.int64)
        noise = correlation.noise_at(line * multiples)
        sums = weigh(spectra.power(correlation.values.take(lags, mode="clip") / noise)).sum(axis=1)
        # Where these lags hold nothing but noise, the estimate stays as it is.
        if sums.max() - sums[reach] > 4 * weigh(1.0) * len(multiples) ** 0.5:
            line = float(trials[np.argmax(sums)])
    multiples = _strongest(correlation, line, np.arange(100, last + 1), 48)
    return _polish(correlation, line, multiples, weigh)


def _strongest(
    correlation: Correlation, line: float, multiples: np.ndarray, count: int
) -> np.ndarray:
    lags = (multiples * line).astype(np.int64)[:, None] + np.arange(-1, 3)
    heights = np.abs(correlation.values.take(lags, mode="clip")).max(axis=1)
    return multiples[np.argsort(-heights)[:count]]


def _polish(
    correlation: Correlation, period: float, multiples: np.ndarray, weigh: np.ufunc = np.positive
) -> float:
    """The period within two samples, at its furthest multiple, that suits these multiples best."""
    steps = np.arange(-16, 17) / (8 * multiples.max())
    heights = correlation.at((period + steps[:, None]) * multiples)
    sums = weigh(np.square(heights / correlation.noise_at(period * multiples))).sum(axis=1)
    return period + float(np.interp(spectra.peak_position(sums), np.arange(33), steps))


class _Cusps:
    """How far the correlation at each whole number of lines stands above that around it."""

    def __init__(self, correlation: Correlation, line: float) -> None:
        lags = np.arange(int((len(correlation.noise) - 1) / line) + 1) * line
        heights = correlation.at(lags)
        heights[0] = heights[1]
        self.heights = heights - spectra.moving_mean(heights, _CUSP_LINES)
        self.variance = np.square(correlation.noise_at(lags)) / 2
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

    def is_usual(count: int) -> bool:
        return is_known(rate_hz / count, count)

    heights, deviations = cusps.fit(counts)
    # Beating tones make ripples, and what has another period meets only some of the multiples.
    ripple = spectra.spread(cusps.heights[fewest:] / cusps.overlap[fewest:])
    first = (cusps.heights + 3 * np.sqrt(cusps.variance))[counts] / cusps.overlap[counts]
    repeats = (heights > np.maximum(_LEAST_SCORE * deviations, 2.5 * ripple)) & (
        first > heights / 2
    )
    # Phase noise puts noise of its own on the lags that are whole lines.
    scores = heights / deviations
    standing = (scores - spectra.median(scores)) / (spectra.spread(scores) + 1e-9)
    if not repeats.any():
        return None
    best = int(np.argmax(np.where(repeats, heights - 3 * deviations, -np.inf)))
    best = _fundamental(cusps, int(counts[best]), fewest, is_usual) - fewest

    margins = (heights[best] - heights) / np.hypot(deviations, deviations[best])
    is_rival = (counts % counts[best] > 0) & (counts[best] % counts > 0)
    close = np.flatnonzero(is_rival & (margins < _FIRM_MARGIN) & (heights > heights[best] / 2))
    if not is_usual(int(counts[best])):
        # A scrolling picture repeats some lines early or late, and leaves the blanking's own cusp
        # on one side. A still picture's cusps are the same on both sides.
        own = spectra.peaks(heights)
        mirrored = heights.take(2 * best - own, mode="clip") + 4 * deviations[own]
        own = own[repeats[own] & (heights[own] > 1.5 * mirrored) & (abs(own - best) < fewest)]
        usual = [at for at in (*close[margins[close] < 2.5], *own) if is_usual(int(counts[at]))]
        between, _ = cusps.fit(counts[best] + np.array([-0.6, -0.4, -0.2, 0.2, 0.4, 0.6]))
        if usual:
            best = max(usual, key=lambda at: heights[at])
        elif (
            standing[best] < 6
            or (margins[close] < 1.5).any()
            or between.max() > heights[best] + 2 * deviations[best]
        ):
            return None  # undecided, or, like the mains, at no whole number of lines

    count, score = int(counts[best]), float(heights[best] / deviations[best])
    lags = np.arange(count, len(cusps.heights), count)
    # Where drift has worn a long lag's cusp away, what is left would only mislead.
    least = np.minimum(
        0.3 * cusps.heights[count], cusps.heights[count] - 4 * cusps.variance[lags] ** 0.5
    )
    frames = lags[cusps.heights[lags] >= least] // count
    period = _recentre(correlation, count * line, line / 2, frames[:3])
    if cusps.heights[count] > 15 * cusps.variance[count] ** 0.5:
        period = _polish(correlation, period, frames[:1])
    period = _polish(correlation, _polish(correlation, period, frames[:4]), frames)
    is_firm = len(close) == 0 and score > 2 * _LEAST_SCORE
    return Lock(correlation.lags_a_second / period, count, score, is_usual(count), is_firm)


def _recentre(correlation: Correlation, period: float, reach: float, frames: np.ndarray) -> float:
    """Move to a clearly higher peak nearby, as sparse text gives only a rough line period."""
    trials = period + np.arange(-int(2 * reach), int(2 * reach) + 1) / 2
    heights = correlation.at(trials[:, None] * frames).min(axis=1)  # hum meets only some of them
    margin = 3 * correlation.noise_at(period * frames).max()
    return (
        float(trials[heights.argmax()])
        if heights.max() > heights[len(trials) // 2] + margin
        else period
    )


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
    noise = correlation.noise_at(frames * period)
    least = np.maximum(3.5 * noise, 0.05 * heights[:, len(offsets) // 2, None])
    sure = (uneven > np.maximum(least, 0.25 * heights)).all(axis=0) & (np.abs(offsets) > 2)
    sure &= (uneven / noise).sum(axis=0) > 9 * len(frames) ** 0.5
    if not sure.any():
        return []
    best = int(np.argmax(sure * uneven.sum(axis=0)))
    twin = _polish(correlation, period + float(offsets[best]), frames[:, 0])
    score = float((uneven / noise)[:, best].sum() / len(frames) ** 0.5)
    return [replace(lock, refresh_hz=correlation.lags_a_second / twin, score=score)]
