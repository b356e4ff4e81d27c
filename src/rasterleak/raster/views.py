"""Recordings made from recordings: a stretch, a narrower band, an envelope. All read lazily."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from rasterleak.errors import SettingError
from rasterleak.raster.spectra import fast_length, fft, ifft, mean_power, phasor, power, taper
from rasterleak.raster.threads import in_parallel
from rasterleak.recording import Capture, Recording


def stretch(
    recording: Recording, start_s: float | None = None, duration_s: float | None = None
) -> Recording:
    """The part from `start_s` that lasts `duration_s`, or to the end if that comes first."""
    if start_s is None and duration_s is None:
        return recording
    start_s = start_s or 0.0
    if not 0 <= start_s < recording.duration_s:
        raise SettingError(
            f"--start {start_s:g} lies outside this recording of {recording.duration_s:g} s."
        )
    if duration_s is not None and not duration_s > 0:
        raise SettingError(f"--duration must be above 0 seconds, not {duration_s:g}.")
    rate_hz = recording.sample_rate_hz
    count = round(min(duration_s or math.inf, recording.duration_s) * rate_hz)
    cut = part(recording, round(start_s * rate_hz), count)
    note = f"Only the {cut.duration_s:.4g} s from {start_s:g} s were used; times count from there."
    return replace(cut, notes=(*cut.notes, note))


def part(recording: Recording, first: int, count: int) -> Recording:
    """`stretch`, in samples."""
    count = min(count, recording.samples - first)
    captures = {
        max(capture.first_sample - first, 0): capture.center_frequency_hz
        for capture in recording.captures
        if capture.first_sample < first + max(count, 1)
    }
    return replace(
        recording,
        reader=lambda start, length: recording.reader(first + start, length),
        samples=count,
        captures=tuple(Capture(*capture) for capture in captures.items()),
    )


def tunings(recording: Recording) -> list[tuple[int, Recording]]:
    """Each run at one centre frequency, with its first sample, longest first."""
    firsts = [
        capture.first_sample
        for before, capture in zip((None, *recording.captures), recording.captures, strict=False)
        if before is None or before.center_frequency_hz != capture.center_frequency_hz
    ]
    ends = [*firsts[1:], recording.samples]
    runs = [(a, part(recording, a, b - a)) for a, b in zip(firsts, ends, strict=True)]
    return sorted(runs, key=lambda run: -run[1].samples)


def band_hz(recording: Recording) -> float:
    return recording.sample_rate_hz / (1 if recording.is_complex else 2)


def read_padded(recording: Recording, start: int, count: int) -> np.ndarray:
    """Exactly `count` samples, with zeros for those outside the recording."""
    if 0 <= start <= recording.samples - count:
        return recording.reader(start, count)
    before = min(max(-start, 0), count)
    inside = recording.read(start, count - before)
    return np.pad(inside, (before, count - before - len(inside)))


def conditioned(recording: Recording, gain: float) -> Recording:
    """Times `gain`, with zeros for samples that are not finite or absurdly large."""

    def read(start: int, count: int) -> np.ndarray:
        samples = recording.reader(start, count)
        with np.errstate(all="ignore"):
            if gain != 1:
                samples = samples * np.float32(gain)
            if not mean_power(samples) * len(samples) < 1e11:
                samples = np.where(np.abs(samples) < 1e5, samples, 0)
        return samples

    return replace(recording, reader=read)


def magnitude(recording: Recording) -> Recording:
    return replace(recording, reader=lambda *at: np.abs(recording.reader(*at)), is_complex=False)


def envelope(recording: Recording) -> Recording:
    """The squared magnitude, in which, unlike the magnitude, two tones beat with no harmonics."""
    return replace(recording, reader=lambda *at: power(recording.reader(*at)), is_complex=False)


def discriminated(recording: Recording) -> Recording:
    """Each sample times the conjugate of the one before, whose phase is the frequency."""

    def read(start: int, count: int) -> np.ndarray:
        samples = read_padded(recording, start - 1, count + 1)
        return samples[1:] * samples[:-1].conj()

    return replace(recording, reader=read)


def narrowed(recording: Recording, middle_hz: float, factor: int) -> Recording:
    """The band around `middle_hz`, brought to 0 Hz at a sample rate `factor` times lower.

    A real recording stays real when `middle_hz` is 0. Otherwise its positive frequencies are
    taken, at the same power.
    """
    if factor == 1:
        return recording
    kept = fast_length(max(1024, 16384 // factor))
    size, margin = kept * factor, 48
    hop = kept - 2 * margin
    shift = round(middle_hz / recording.sample_rate_hz * size)
    bins = np.fft.ifftshift(np.arange(kept) - kept // 2) + shift
    gains = np.fft.ifftshift(taper(kept, 0.08)) * np.float32(factor**-0.5)
    is_complex = recording.is_complex or middle_hz != 0
    if is_complex and not recording.is_complex:
        gains *= np.sin(
            np.clip(np.minimum(bins, size // 2 - bins) / (0.04 * kept), 0, 1) * np.pi / 2
        ) ** 2 * math.sqrt(2)
    bins %= size

    def blocks(numbers: range) -> np.ndarray:
        starts = (np.array(numbers) * hop - margin) * factor
        samples = read_padded(recording, int(starts[0]), int(starts[-1] - starts[0]) + size)
        rows = np.lib.stride_tricks.sliding_window_view(samples, size)[:: hop * factor]
        band = (
            fft(rows).take(bins, axis=1) * gains * phasor(-(starts % size) * shift / size)[:, None]
        )
        return ifft(band)[:, margin:-margin].ravel()

    def read(start: int, count: int) -> np.ndarray:
        numbers = range(start // hop, (start + max(count, 1) - 1) // hop + 1)
        step = max(1, (1 << 18) // size)
        batches = [numbers[at : at + step] for at in range(0, len(numbers), step)]
        pieces = in_parallel(blocks, batches) if len(batches) > 4 else map(blocks, batches)
        samples = np.concatenate(list(pieces))[start % hop :][:count]
        return samples if is_complex else samples.real.copy()

    rate_hz = recording.sample_rate_hz / factor
    return Recording(read, recording.samples // factor, rate_hz, is_complex)


def filtered(recording: Recording, taps: np.ndarray, first_lag: int, offset: float) -> Recording:
    """A trace through a filter whose first tap has this delay. Its end samples are held."""

    def read(start: int, count: int) -> np.ndarray:
        first = start - first_lag - len(taps) + 1
        places = np.arange(first, start + max(count, 1) - first_lag).clip(0, recording.samples - 1)
        samples = recording.read(places[0], places[-1] - places[0] + 1)[places - places[0]]
        return (np.convolve(samples, taps, "valid")[:count] + offset).astype(np.float32)

    return replace(recording, reader=read)


def checked_trace(recording: Recording) -> Recording:
    """A real-valued recording that raises an error where it is read and is not finite."""
    if recording.is_complex:
        raise SettingError(
            "this recording is complex, and a trace is real-valued. For I/Q, run rasterleak "
            "assess, or rasterleak raster and then denoise its raster.npz."
        )
    if recording.samples == 0:
        raise SettingError("this trace has no samples.")

    def read(start: int, count: int) -> np.ndarray:
        samples = recording.reader(start, count)
        if not (finite := np.isfinite(samples)).all():
            number = start + int(finite.argmin()) + 1
            raise SettingError(f"sample {number} of this trace is NaN or infinite.")
        return samples

    return replace(recording, reader=read)
