"""A recording's levels, and what its band limits."""

from __future__ import annotations

import math

import numpy as np

from rasterleak.assessment import RecordingFacts
from rasterleak.recording import Recording
from rasterleak.report.units import hertz

# For a recording's unit: the unit of its levels, and the level of a mean square of 1 in that.
_LEVELS = {
    "V": ("dBµV", 120.0),
    "A": ("dBµA", 120.0),
    "√mW": ("dBµV", 120 + 10 * math.log10(50e-3)),  # across 50 Ω
}
_NARROW_SAMPLES_PER_PX = 0.4
_SAMPLES_A_SIZE = 5  # of a font's size, below which its strokes run together


def facts(recording: Recording) -> RecordingFacts:
    unit = _level(recording)[0]
    return RecordingFacts(
        recording.sample_rate_hz, recording.duration_s, recording.is_complex, unit
    )


def level_db(power: float | None, recording: Recording) -> float | None:
    """A mean square, in the `level_unit` of the recording's facts."""
    return 10 * math.log10(power) + _level(recording)[1] if power else None


def total_power(recording: Recording) -> float | None:
    """The variance of stretches spread over the recording."""
    starts = np.linspace(0, recording.samples, 16, endpoint=False).astype(int).tolist()
    pieces = np.concatenate([recording.read(start, 1 << 16) for start in starts])
    finite = pieces[np.isfinite(pieces)].astype(np.complex128)
    return float(finite.var()) if finite.size else None


def band_limit(recording: Recording, pixel_clock_hz: float | None) -> list[str]:
    """A note, if the receiver is too narrow to resolve small text."""
    if (
        not pixel_clock_hz
        or recording.sample_rate_hz >= 0.99 * _NARROW_SAMPLES_PER_PX * pixel_clock_hz
    ):
        return []
    pixels = pixel_clock_hz / recording.sample_rate_hz
    enough_hz = math.ceil(_NARROW_SAMPLES_PER_PX * pixel_clock_hz / 1e6) * 1e6
    return [
        f"The receiver limits this result. It takes a sample every {pixels:.1f} pixels, which "
        f"blurs text below about {_SAMPLES_A_SIZE * pixels:.0f} px, and that is no evidence of "
        f"safety. Record at {hertz(enough_hz, 'S/s')} or more."
    ]


def _level(recording: Recording) -> tuple[str, float]:
    if recording.unit is None:
        return "dBFS", 0.0
    return _LEVELS.get(recording.unit, (f"dB re 1 {recording.unit}", 0.0))
