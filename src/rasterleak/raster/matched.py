"""Finding a leak too weak for the blind search, given its mode and perhaps its screen.

Much of a leak's power lies in a few sharp spectral lines, one line rate apart. A known rate lets
them be sought in bins of a few hertz, and a known screen gives their heights and phases: they are
the Fourier series of its mean line.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rasterleak.modes import VideoMode
from rasterleak.raster import spectra, views
from rasterleak.raster.soundness import examine
from rasterleak.recording import Recording
from rasterleak.timing import Timing

Sought = VideoMode | Timing
"""A mode, or only the lines that a display had before."""

_SEGMENT_S = 0.125  # over which a crystal keeps its phase
_MOST_SEGMENT_SAMPLES = 1 << 23
_MOST_SAMPLES = 1 << 25
_MOST_SEGMENTS = 8
_ANCHORS = 24
_TEETH = np.r_[-32:0, 1:33]  # counted from an anchor, which may be a tone and so proves nothing
_CLOCK_ERRORS = (-1.5e-3, 5e-4)  # a display may run 1000/1001 as fast as its mode says
_DECOY_ERROR = 8e-3  # rates this far off show what hum and tones score by chance
_TOOTH_CAP = 6.0  # in deviations, so that no few tones make a comb
_LEAST_COMB_SCORE = 9.0
_FARTHEST_CARRIER = 6  # in teeth from the anchor


@dataclass(frozen=True)
class Match:
    """Line structure at a known rate."""

    sought: Sought
    line_rate_hz: float
    line_snr_db: float  # of the power in the teeth alone: the leak's SNR is at least this
    fits_screen: bool  # whether the screen's matched filter passed too

    @property
    def timing(self) -> Timing:
        lines = self.sought.total_lines
        mode = self.sought if isinstance(self.sought, VideoMode) else self.sought.mode
        return Timing(self.line_rate_hz / lines, lines, mode)


def match_display(
    recording: Recording, modes: Sequence[Sought], screen: np.ndarray | None = None
) -> Match | None:
    """Search the middle of a recording for any of these modes. `screen` is grey."""
    run = views.tunings(recording)[0][1]
    soundness = examine(run)
    if soundness.problem or not modes:
        return None
    band = _Band(views.conditioned(run, soundness.gain))
    found = [band.match(mode, screen) for mode in modes]
    return max(filter(None, found), key=lambda match: match.line_snr_db, default=None)


class _Band:
    """The spectra of a few segments, in units of the noise in a bin."""

    def __init__(self, recording: Recording) -> None:
        wanted = min(
            _SEGMENT_S * recording.sample_rate_hz, _MOST_SEGMENT_SAMPLES, recording.samples
        )
        size = spectra.fast_length(wanted)
        count = max(1, min(round(recording.samples / size), _MOST_SAMPLES // size, _MOST_SEGMENTS))
        first = max(recording.samples - count * size, 0) // 2
        window = spectra.taper(size, 0.5)
        self.step_hz = recording.sample_rate_hz / size
        self.values = np.empty((count, size if recording.is_complex else size // 2), np.complex64)
        power = np.zeros(self.values.shape[1], np.float32)
        for number, row in enumerate(self.values):
            spectrum = spectra.fft(
                views.read_padded(recording, first + number * size, size) * window
            )
            spectrum[1::2] *= -1  # phases are those at the segment's middle, wherever in a bin
            row[:] = np.fft.fftshift(spectrum) if recording.is_complex else spectrum[: len(row)]
            power += spectra.power(row)
        floor = spectra.local_median(power, 512) / np.float32(count - 1 / 3)  # median to mean
        self.values /= np.sqrt(floor)
        self.excess = power / floor - count
        self.scores = np.minimum(self.excess / np.float32(count**0.5), _TOOTH_CAP)
        width = max(1, int(2e3 / self.step_hz))
        rows = self.excess[: len(power) // width * width].reshape(-1, width)
        tops = np.argsort(rows.max(axis=1))[-_ANCHORS:]
        self.anchors = tops * width + rows[tops].argmax(axis=1)

    def match(self, mode: Sought, screen: np.ndarray | None) -> Match | None:
        nominal = mode.line_rate_hz / self.step_hz
        errors = np.arange(-_DECOY_ERROR, _DECOY_ERROR, 0.5 / _TEETH.max() / nominal)
        offsets = np.rint(np.outer(nominal * (1 + errors), _TEETH)).astype(np.int64)
        weights = (np.abs(_TEETH) ** -0.5 / np.sum(1 / np.abs(_TEETH)) ** 0.5).astype(np.float32)
        scores = np.stack(
            [np.vecdot(_at(self.scores, at + offsets), weights) for at in self.anchors]
        )
        is_real = (errors >= _CLOCK_ERRORS[0]) & (errors <= _CLOCK_ERRORS[1])
        anchor, best = np.unravel_index(np.argmax(scores * is_real), scores.shape)
        is_decoy = ~is_real & (np.abs(errors - errors[best]) * nominal > 3)
        decoy = np.unravel_index(np.argmax(scores * is_decoy), scores.shape)
        bins, decoy_bins = (self.anchors[a] + offsets[e] for a, e in ((anchor, best), decoy))

        is_comb = scores[anchor, best] > max(_LEAST_COMB_SCORE, 1.5 * scores[decoy])
        fits = False
        if (
            isinstance(mode, VideoMode)
            and screen is not None
            and screen.shape == (mode.height, mode.width)
        ):
            count = len(self.values)
            energy, by_chance = (
                self._matched_energy(at, mode, screen) for at in (bins, decoy_bins)
            )
            fits = energy > max(9 * count + 10 * count**0.5 + 15, 1.5 * by_chance)
        if not (is_comb or fits):
            return None
        # The strongest of all may be the carrier, which is no part of the leak.
        teeth = np.sort(_at(self.excess, np.append(bins, self.anchors[anchor])))[:-1]
        snr_db = 10 * np.log10(max(teeth.sum(), 1) / self.values.size)
        rate_hz = nominal * (1 + errors[best]) * self.step_hz
        return Match(mode, float(rate_hz), float(snr_db), bool(fits))

    def _matched_energy(self, bins: np.ndarray, mode: VideoMode, screen: np.ndarray) -> float:
        """The teeth's energy along the screen's mean line and its blanking, at the best delay.

        The two have gains of their own, as blanking is not black on a digital link.
        """
        teeth = np.stack([_at(row, bins) for row in self.values])
        teeth /= np.maximum(np.abs(teeth) / 3, 1)
        lines = np.stack([screen.mean(axis=0), np.ones(mode.width)])
        series = np.fft.fft(lines, mode.total_columns)
        is_seen = (bins >= 0) & (bins < len(self.excess))
        energies = []
        for carrier in range(-_FARTHEST_CARRIER, _FARTHEST_CARRIER + 1):
            harmonics = _TEETH - carrier
            # The cap flattens the teeth, so the template is flattened too; that drops the carrier.
            basis = np.linalg.qr((series[:, harmonics] * np.abs(harmonics) ** 0.5 * is_seen).T)[0]
            products = np.zeros((len(teeth), 2, 256), np.complex64)
            products[..., _TEETH] = teeth[:, None] * basis.T.conj()
            by_delay = spectra.power(np.fft.fft(products)).sum(axis=1)
            energies.append(by_delay.max(axis=1).sum())
        return float(max(energies))


def _at(values: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """Zero outside the band."""
    return values.take(bins, mode="clip") * ((bins >= 0) & (bins < len(values)))
