"""A trace against its reference: SNR, RMSE, the best linear filter, and how the two match."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft, linalg

from rasterleak.errors import SettingError
from rasterleak.raster import spectra
from rasterleak.raster.views import filtered
from rasterleak.recording import Recording

LINEAR_TAPS = 409  # as far as the convolutions of S-DnCNN reach

_CHUNK = 1 << 20
_FITTED_SAMPLES = 1 << 23
_MAX_SNR_DB = 200.0
_MOST_DELAY = 4096  # samples
_LEAST_PROMINENCE = 6.0  # of the correlation's peak, in deviations
_LEAST_CORRELATION = 0.03
_DELAY_TAPS = 16  # on each side


@dataclass(frozen=True)
class TraceError:
    snr_db: float
    rmse: float  # in the reference's unit


@dataclass(frozen=True)
class ChannelMatch:
    """How a trace follows a label: trace(n) ≈ gain · label(n − delay) + offset."""

    delay_samples: float
    gain: float  # negative for reversed polarity
    offset: float
    correlation: float

    def label_as_trace(self, label: Recording) -> Recording:
        return _delayed(label, self.delay_samples, self.gain, self.offset)

    def trace_as_label(self, trace: Recording) -> Recording:
        return _delayed(trace, -self.delay_samples, 1 / self.gain, -self.offset / self.gain)


def trace_error(candidate: Recording, reference: Recording) -> TraceError:
    """Equations 15 and 16 of the conducted-emissions paper. Equal traces score 200 dB."""
    if candidate.samples != reference.samples:
        raise SettingError(
            f"a trace of {candidate.samples} samples cannot be scored against a reference of "
            f"{reference.samples}."
        )
    signal = error = 0.0
    for start in range(0, reference.samples, _CHUNK):
        clean = reference.read(start, _CHUNK).astype(np.float64)
        signal += np.square(clean).sum()
        error += np.square(clean - candidate.read(start, _CHUNK)).sum()
    if signal == 0:
        raise SettingError("the reference is zero throughout, so there is no SNR.")
    snr_db = min(10 * math.log10(signal / error), _MAX_SNR_DB) if error else _MAX_SNR_DB
    return TraceError(snr_db, math.sqrt(error / reference.samples))


def best_linear_filter(trace: Recording, reference: Recording) -> Recording:
    """The trace through the Wiener filter that is fitted to this very reference.

    No other filter of `LINEAR_TAPS` comes nearer to it, so beating it takes more than a blur.
    """
    (seen, seen_level), (wanted, wanted_level) = _spectra(trace, reference)
    reach = min(LINEAR_TAPS, max(trace.samples // 8, 1)) // 2
    own = fft.irfft(spectra.power(seen))[: 2 * reach + 1]
    own[0] = own[0] * (1 + 1e-9) or 1
    cross = fft.irfft(wanted * seen.conj())[np.arange(-reach, reach + 1)]
    taps = linalg.solve_toeplitz(own, cross)
    return filtered(trace, taps, -reach, wanted_level - taps.sum() * seen_level)


def match_channels(trace: Recording, label: Recording) -> ChannelMatch:
    """Find the delay, gain and polarity between a noisy channel and a clean one."""
    (seen, seen_level), (wanted, wanted_level) = _spectra(trace, label)
    cross = seen * wanted.conj()
    size, reach = 2 * (len(cross) - 1), min(_MOST_DELAY, trace.samples // 4)
    # Nearly whitened, as the wide hump that blanking gives would hide the peak.
    heights = fft.irfft(cross / (np.abs(cross) ** 0.75 + 1e-300))
    near = np.abs(heights[np.arange(-reach, reach + 1)])
    delay = spectra.peak_position(near) - reach
    shared = float((cross * spectra.ramp(delay / size, len(cross))).real.sum())
    powers = [float(spectra.power(one).sum()) for one in (seen, wanted)]
    correlation = abs(shared) / (math.sqrt(powers[0]) * math.sqrt(powers[1]) or 1)
    chance = heights.std() * math.sqrt(size / min(trace.samples, size))
    if correlation < _LEAST_CORRELATION or near.max() < _LEAST_PROMINENCE * chance:
        raise SettingError(
            f"the two channels do not correlate at any delay up to {reach} samples. Check that "
            "both are of the same cable, and that the right channels are chosen."
        )
    gain = shared / powers[1]
    return ChannelMatch(delay, gain, seen_level - gain * wanted_level, correlation)


def _spectra(*traces: Recording) -> list[tuple[np.ndarray, float]]:
    """Of each one's start, without its mean, which is given too."""
    count = min(_FITTED_SAMPLES, *(trace.samples for trace in traces))
    size = spectra.fast_length(count + _MOST_DELAY)
    starts = [trace.read(0, count).astype(np.float64) for trace in traces]
    return [(fft.rfft(start - start.mean(), size), float(start.mean())) for start in starts]


def _delayed(trace: Recording, samples: float, gain: float, offset: float) -> Recording:
    lags = round(samples) + np.arange(-_DELAY_TAPS, _DELAY_TAPS + 1)
    taps = np.sinc(lags - samples) * np.sinc((lags - samples) / (_DELAY_TAPS + 1))
    return filtered(trace, gain * taps / taps.sum(), int(lags[0]), offset)
