"""Follow each frame's delay and phase against the running mean of the frames before it."""

from __future__ import annotations

import math
import statistics
from dataclasses import dataclass, field, replace

import numpy as np

from rasterleak.progress import Progress
from rasterleak.raster import spectra
from rasterleak.raster.acquisition import Acquisition, read_probes
from rasterleak.raster.averaging import average
from rasterleak.raster.track import KNOTS, SEGMENTS, Track
from rasterleak.recording import Recording

_MEMORY = 24  # frames in the running mean
_BANDS = 128  # a probe's spectrum is summed into these, which keeps delays of a few samples
_DELAYS = np.arange(-32, 33) / 8
_TILTS = np.arange(-24, 25) / 40  # turns a frame
_TILT_A_FRAME = 0.08  # how much the carrier's frequency is expected to change, in turns a frame
_WANDER = 0.3  # radians that a segment's phase is at first expected to stray from the frame's
_GRACE = 2  # frames that may fail to match before the picture counts as another


@dataclass
class _Followed:
    """A frame that matched."""

    middle: float
    period: float
    turns: np.ndarray
    number: int
    strength: float = 0.0  # its correlation with the running mean
    noise: float = 0.0  # the RMS of that


@dataclass
class _State:
    """The prediction for the next frame, and the running mean that it is matched against."""

    middle: float
    period: float
    covariance: np.ndarray  # of those two
    agility: float  # how much the period may change in a frame, in samples
    tilt: float = 0.0  # the phase gained over a frame, in turns
    tilt_rate: float = 0.0  # the tilt gained in a frame
    number: int = 0
    mean: np.ndarray | None = None
    frames: list[_Followed] = field(default_factory=list)

    def step(self) -> None:
        """Predict the next frame."""
        self.middle += self.period
        self.tilt += self.tilt_rate
        self.number += 1
        moved = np.array([[1, 1], [0, 1]])
        wander = np.diag([0.02**2, self.agility**2])
        self.covariance = moved @ self.covariance @ moved.T + wander


def follow(
    recording: Recording, acquisition: Acquisition, progress: Progress
) -> tuple[list[Track], int]:
    """The tracks in a recording, and how often samples were dropped.

    There is one track unless the picture changed beyond recognition or the leak went away. The
    delay and period follow a Kalman filter, so a weak leak leans on the prediction and a strong
    one on the measurement. A real recording's phase is left alone.
    """
    period = acquisition.period
    if recording.samples + 1 < 2 * period:
        return [Track.steady(recording.samples, period, acquisition.turns)], 0
    matcher = _Matcher(recording, acquisition)
    # Only a leak that is strong enough to show a drift is allowed much of one.
    agility = min(max(4e-4 / acquisition.delay_deviation, 5e-4), 0.004 + 6e-8 * period)
    deviation = math.hypot(acquisition.period_deviation, 3 * agility)
    state = _State(period / 2, period, np.diag([0, deviation**2]), agility)
    runs: list[list[_Followed]] = []
    drops = misses = 0
    shift = 0.0
    while state.middle + state.period / 2 <= recording.samples + 1:
        progress("Tracking frames", state.middle / recording.samples)
        if matcher.match(state):
            drops += shift != 0
            misses, shift = 0, 0.0
        elif misses == 0 and len(state.frames) > 1:
            misses, resume = 1, (state.middle, state.number + 1)
            if shift := _relocate(recording, acquisition, state):
                state.middle += shift
                state.number += 2
                continue
        elif misses < _GRACE and len(state.frames) > 1:
            misses += 1
        else:
            runs.append(state.frames)
            middle, number = resume if misses else (state.middle, state.number)
            state = replace(state, middle=middle, number=number, mean=None, frames=[])
            misses, shift = 0, 0.0
            continue
        state.step()
    runs.append(state.frames)
    tracks = [_track(_whole_frames(run), acquisition) for run in runs if len(run) > 1]
    return tracks or [Track.steady(int(period) + 1, period, acquisition.turns)], drops


class _Matcher:
    """Measures frames on the probes that hold most signal in each segment."""

    def __init__(self, recording: Recording, acquisition: Acquisition) -> None:
        self.recording, self.size = recording, len(acquisition.whitening)
        # Frequencies at which little repeats would add only noise to the delay.
        repeats = np.fft.fftshift(acquisition.repeating * acquisition.whitening**2)
        repeats = np.fft.ifftshift(np.maximum(spectra.moving_mean(repeats, self.size // 32), 0))
        emphasis = 0.3 * repeats.mean() + repeats + np.float32(1e-20)
        emphasis *= (repeats.sum() + 1e-20) / ((emphasis * repeats).sum() + 1e-30)
        self.whitening = acquisition.whitening * np.sqrt(emphasis)
        # Enough for the first two frames to match; in a long recording they matter less.
        score = np.clip(40 / math.sqrt(recording.samples / acquisition.period), 4, 8)
        wanted = (score / acquisition.coherence) ** 2 / self.size / SEGMENTS
        # Whitening silences the carrier with the tones, but it is the best measure of the phase.
        self.carrier, self.disagreements = acquisition.carrier, 0
        self.carrier_gains = 1 / (self.whitening**2 * acquisition.floor)[self.carrier]
        self.wander = _WANDER**2
        each = min(math.ceil(wanted), len(acquisition.places) // SEGMENTS)
        parts = np.array_split(np.arange(len(acquisition.places)), SEGMENTS)
        chosen = np.concatenate([p[np.argsort(-acquisition.strengths[p])[:each]] for p in parts])
        self.shares = (acquisition.places[chosen] + self.size / 2) / acquisition.period - 0.5
        self.segment_shares = self.shares.reshape(SEGMENTS, -1).mean(axis=1)
        self.usual_strength = float(acquisition.strengths.mean()) * len(chosen)
        bands = min(_BANDS, self.size)
        frequencies = np.fft.fftfreq(self.size).reshape(bands, -1).mean(axis=1)
        self.band_frequencies = frequencies
        self.delay_phasors = spectra.phasor(_DELAYS[:, None] * frequencies)
        self.tilt_phasors = spectra.phasor(-_TILTS[:, None] * self.segment_shares)

    def match(self, state: _State) -> bool:
        """Measure the predicted frame. If it matches, correct the state and add the frame to it."""
        starts = state.middle + self.shares * state.period - self.size / 2
        probes = read_probes(self.recording, starts, self.size)
        probes *= self.whitening
        probes *= spectra.phasor(-state.tilt * self.shares)[:, None]
        if state.mean is None:
            state.mean = probes
            turns = state.tilt * (KNOTS - 0.5)
            state.frames.append(_Followed(state.middle, state.period, turns, state.number))
            return True

        cross = (probes * state.mean.conj()).reshape(SEGMENTS, -1, self.size)
        variances = 1.1 * spectra.mean_power(cross.reshape(SEGMENTS, -1)) * cross[0].size + 1e-20
        variance = float(variances.sum())
        pooled = cross.sum(axis=1).reshape(SEGMENTS, len(self.band_frequencies), -1)
        bands = np.einsum("ijk->ij", pooled)
        delay, sharpness = self._delay(bands.sum(axis=0), variance, state.covariance[0, 0])
        segments = (bands * spectra.phasor(delay * self.band_frequencies)).sum(axis=1)
        tilt, turns = self._phases(*self._with_carrier(segments, variances, cross, delay))
        strength = float(
            (segments * spectra.phasor(-turns - tilt * self.segment_shares)).sum().real
        )
        if not self._is_match(strength, variance**0.5, state.frames):
            return False

        gains = state.covariance[0] / (state.covariance[0, 0] + 1e-12)
        state.middle += delay
        state.period += gains[1] * delay
        learnt = state.covariance[0, 0] - min(state.covariance[0, 0], 1 / sharpness)
        state.covariance = state.covariance - np.outer(gains, gains) * learnt
        knots = np.interp(KNOTS - 0.5, self.segment_shares, turns)
        state.tilt += tilt
        state.tilt_rate += (
            tilt * max(0.15, 0.8 / len(state.frames)) * min(1, strength**2 / variance / 100)
        )
        knots += state.tilt * (KNOTS - 0.5)
        state.frames.append(
            _Followed(state.middle, state.period, knots, state.number, strength, variance**0.5)
        )
        own_turns = np.repeat(turns, cross.shape[1]) + tilt * self.shares
        share = 1 / min(len(state.frames), _MEMORY)
        probes *= spectra.phasor(-own_turns)[:, None] * share
        state.mean *= 1 - share
        state.mean += spectra.advance(probes, delay)
        return True

    def _delay(self, bands: np.ndarray, variance: float, prior: float) -> tuple[float, float]:
        """The likeliest delay, given the variance of its prediction, and 1 over its own."""
        sums = (self.delay_phasors * bands).sum(axis=1)
        heights = np.abs(sums) if self.recording.is_complex else np.maximum(sums.real, 0) / 2**0.5
        likelihood = heights**2 / variance - _DELAYS**2 / (2 * prior + 1e-12)
        best = min(max(int(likelihood.argmax()), 1), len(_DELAYS) - 2)
        before, top, after = likelihood[best - 1 : best + 2]
        bend = (2 * top - before - after) / (_DELAYS[1] - _DELAYS[0]) ** 2
        delay = np.interp(spectra.peak_position(likelihood), np.arange(len(_DELAYS)), _DELAYS)
        return float(delay), max(float(bend), 1e-6)

    def _with_carrier(
        self, segments: np.ndarray, variances: np.ndarray, cross: np.ndarray, delay: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Add the carrier's correlation, unless it has shown itself to be a tone after all."""
        if len(self.carrier) == 0 or self.disagreements > 2:
            return segments, variances
        gains = self.carrier_gains * spectra.phasor(delay * np.fft.fftfreq(self.size)[self.carrier])
        own = (cross[..., self.carrier] * gains).sum(axis=(1, 2))
        agreement = (segments * np.exp(-1j * np.angle(own))).sum()
        if abs(agreement.imag) > 3 * variances.sum() ** 0.5 + 0.02 * agreement.real:
            self.disagreements += 1
            return segments, variances
        self.disagreements = max(self.disagreements - 1, 0)
        return segments + own, variances + 2 * np.abs(own)

    def _phases(self, segments: np.ndarray, variances: np.ndarray) -> tuple[float, np.ndarray]:
        """The change of tilt, and each segment's phase after it."""
        if not self.recording.is_complex:
            return 0.0, np.zeros(SEGMENTS)
        likelihood = spectra.power((self.tilt_phasors * segments).sum(axis=1)) / variances.sum()
        likelihood = likelihood - _TILTS**2 / (2 * _TILT_A_FRAME**2)
        tilt = float(np.interp(spectra.peak_position(likelihood), np.arange(len(_TILTS)), _TILTS))
        segments = segments * spectra.phasor(-tilt * self.segment_shares)
        whole = np.angle(segments.sum())
        # Each segment's von Mises likelihood, times a prior that it keeps to the frame's phase.
        strays = np.angle(segments * np.exp(-1j * whole))
        sure = 2 * np.maximum(spectra.power(segments) - variances, 0) / variances
        own = np.angle(sure * np.exp(1j * strays) + 1 / self.wander)
        trust = (sure / (1 + sure * self.wander)) ** 2 + 1e-9
        excess = (strays**2 - 1 / np.maximum(sure, 0.3)) @ trust / trust.sum()
        self.wander += 0.3 * (max(1.4 * excess, 1e-6) - self.wander)
        return tilt, (whole + own) / (2 * np.pi)

    def _is_match(self, strength: float, noise: float, frames: list[_Followed]) -> bool:
        """A frame matches unless it clearly correlates far less than those before it."""
        if len(frames) == 1:
            return strength > min(6 * noise, self.usual_strength - 3 * noise)
        usual = float(
            statistics.median([frame.strength for frame in frames[max(1, len(frames) - 9) :]])
        )
        return strength > min(0.6 * usual, usual - 4 * noise)


def _relocate(recording: Recording, acquisition: Acquisition, state: _State) -> float:
    """How much later than predicted the frames come after dropped samples, or 0 if they do not."""
    known = _track(_whole_frames(state.frames[-9:]), acquisition)
    # The frame that failed may hold the gap, so the one after it is used where there is one.
    middle = state.middle + state.period * (state.middle + 1.5 * state.period < recording.samples)
    turns = state.tilt * (KNOTS[None] - 0.5)
    later = Track(
        np.array([middle]), np.array([known.period]), turns, np.zeros(1), known.step_turns
    )
    before, after = (average(recording, one, acquisition).series()[0] for one in (known, later))
    powers = spectra.power(before)
    floor = spectra.local_median(powers, 128)
    # Only what stands above the mean's noise is matched, and no strong line may outweigh the rest.
    weights = powers / (powers + 4 * floor) / np.maximum(floor, powers / 100)
    cross = after * before.conj() * weights
    heights = np.abs(spectra.ifft(cross))
    best = int(np.argmax(heights))
    if heights[best] ** 2 < 30 * spectra.mean_power(cross) or heights[best] < 1.1 * heights[0]:
        return 0.0
    position = (
        best - 1 + spectra.peak_position(heights.take(range(best - 1, best + 2), mode="wrap"))
    )
    shift = position / len(heights) % 1 * known.period
    if min(shift, known.period - shift) < 1.5:
        return 0.0
    state.covariance = state.covariance + np.diag([0.5**2, 0])
    return shift


def _whole_frames(frames: list[_Followed]) -> list[_Followed]:
    """Leave out frames beside a gap that match less than the rest, as part of them lies in it."""
    usual = statistics.median([frame.strength for frame in frames[1:]])
    numbers = {frame.number for frame in frames}
    kept = []
    for frame in frames:
        measured = frame if frame.noise else frames[1]  # the first frame is the second's reference
        is_inside = {frame.number - 1, frame.number + 1} <= numbers
        if is_inside or measured.strength >= 0.9 * usual - 2 * measured.noise:
            kept.append(frame)
    return kept or frames


def _track(frames: list[_Followed], acquisition: Acquisition) -> Track:
    return Track(
        np.array([frame.middle for frame in frames]),
        np.array([frame.period for frame in frames]),
        np.array([frame.turns for frame in frames]),
        np.array([frame.number for frame in frames]),
        acquisition.turns,
    )
