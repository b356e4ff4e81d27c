"""What is on the air in a recording, and which of it belongs to the device under test."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from rasterleak.assessment import Display, RecordingFacts
from rasterleak.frame import Frame
from rasterleak.lab.examine import Examined
from rasterleak.modes import VideoMode
from rasterleak.progress import Progress
from rasterleak.raster import detect, rasterize
from rasterleak.recording import Recording
from rasterleak.report.units import hertz
from rasterleak.timing import Detection, Timing

_SAME_CLOCK = 3e-6  # how far one display's rate may wander between two recordings
_SAME_LINE_RATE = 5e-5  # line structure alone is measured less exactly
_AMBIENT_MARGIN_DB = 3.0
_MOST_DISPLAYS = 4
_NARROW_SAMPLES_PER_PX = 0.4
_SAMPLES_A_SIZE = 5  # of a font's size, below which its strokes run together


@dataclass(eq=False)
class Survey:
    """What a capture shows, short of its text."""

    found_video: bool
    examined: Examined | None = None
    problem: str | None = None  # why finding nothing means nothing
    detection: Detection = field(default_factory=Detection)
    displays: list[Display] = field(default_factory=list)
    assessed: Display | None = None
    noise_power: float | None = None
    notes: list[str] = field(default_factory=list)


def survey(
    recording: Recording,
    examine: Callable[[Frame], Examined],
    *,
    mode: VideoMode | None,
    screen: np.ndarray | None,
    ambient: Recording | None,
    progress: Progress,
) -> Survey:
    """Examine the display that carries the screen, or else the strongest that is not ambient."""
    detection = detect(recording, mode=mode, progress=progress)
    found = Survey(detection.found_video, problem=detection.problem, detection=detection)
    found.notes += [*recording.notes, *detection.notes]
    background = None if ambient is None else _Ambient(ambient, recording, found.notes, progress)
    for timing in detection.timings:
        display = describe(timing)
        if len(found.displays) < _MOST_DISPLAYS and not (
            found.examined and found.examined.alignment
        ):
            display = _try_display(found, recording, timing, examine, screen, background, progress)
        elif background:
            display = replace(display, in_ambient=background.timing_like(timing) is not None)
        found.displays.append(display)
    if background and found.examined is None and background.explains(detection):
        found.found_video = False
        found.notes.append(
            "The only video signal found is in the ambient recording too, and no stronger here, "
            "so it is not counted against the device."
        )
    if found.examined:
        found.noise_power = found.examined.frame.noise_power
        found.notes += found.examined.frame.notes
    elif not detection.problem:
        found.noise_power = _power(recording)
    if (
        len(found.displays) > 1
        and not background
        and not (found.examined and found.examined.alignment)
    ):
        found.notes.append(
            "Several displays are on the air, and the one assessed may not be the device under "
            "test. Pass --screen or --ambient to tell them apart."
        )
    clock_hz = found.assessed.pixel_clock_hz if found.assessed else None
    found.notes += _band_limit(recording, clock_hz or (mode.pixel_clock_hz if mode else None))
    return found


def _try_display(
    found: Survey,
    recording: Recording,
    timing: Timing,
    examine: Callable[[Frame], Examined],
    screen: np.ndarray | None,
    background: _Ambient | None,
    progress: Progress,
) -> Display:
    """Make this display the one assessed, if it has a better claim than the last."""
    frame = rasterize(recording, timing, progress=progress)
    in_ambient = background.holds(frame) if background else None
    examined = None
    if screen is not None or not (in_ambient or found.examined):
        examined = examine(frame)
    carries = bool(examined and examined.alignment)
    named = examined and examined.frame.timing  # the blanking may have told two modes apart
    display = describe(named or frame.timing or timing)
    display = replace(
        display, in_ambient=in_ambient, carries_screen=None if screen is None else carries
    )
    if carries or not (in_ambient or found.examined):
        found.examined, found.assessed = examined, display
    if carries and in_ambient:
        found.notes.append(
            "The display that shows the screen is in the ambient recording too. Check that the "
            "device was off for that, and that no other monitor mirrors it."
        )
    return display


class _Ambient:
    """What was on the air with the device off."""

    def __init__(
        self, recording: Recording, like: Recording, notes: list[str], progress: Progress
    ) -> None:
        self.recording = recording
        self.detection = detect(recording, progress=progress)
        if self.detection.problem:
            notes.append(f"The ambient recording shows nothing. {self.detection.problem}")
        settings = [(r.sample_rate_hz, r.center_frequency_hz) for r in (recording, like)]
        if settings[0] != settings[1]:
            notes.append(
                "The ambient recording has another rate or frequency, so it may miss displays."
            )

    def timing_like(self, timing: Timing) -> Timing | None:
        alike = (
            own
            for own in self.detection.timings
            if own.total_lines == timing.total_lines
            and abs(own.refresh_hz / timing.refresh_hz - 1) < _SAME_CLOCK
        )
        return next(alike, None)

    def holds(self, frame: Frame) -> bool:
        """Whether this display was there, and as strong: a device may share a monitor's clock."""
        timing = frame.timing and self.timing_like(frame.timing)
        if not timing:
            return False
        own = rasterize(self.recording, timing).signal_power
        if not (own and frame.signal_power):
            return False
        return 10 * math.log10(frame.signal_power / own) < _AMBIENT_MARGIN_DB

    def explains(self, detection: Detection) -> bool:
        """Given that no locked display is the device's, whether nothing else is left."""
        if detection.timings:
            return True
        rates_hz = detection.line_rate_hz, self.detection.line_rate_hz
        if rates_hz[0] is None or rates_hz[1] is None:
            return False
        return abs(rates_hz[0] / rates_hz[1] - 1) < _SAME_LINE_RATE


def describe(timing: Timing) -> Display:
    mode = timing.mode
    clock_hz = timing.line_rate_hz * mode.total_columns if mode else None
    return Display(timing.refresh_hz, timing.total_lines, mode.name if mode else None, clock_hz)


def facts(recording: Recording) -> RecordingFacts:
    unit = f"dBµ{recording.unit}" if recording.unit else "dBFS"
    return RecordingFacts(
        recording.sample_rate_hz, recording.duration_s, recording.is_complex, unit
    )


def level_db(power: float | None, recording: Recording) -> float | None:
    """A mean square in the `level_unit` of the recording's facts."""
    return 10 * math.log10(power) + 120 * bool(recording.unit) if power else None


def _power(recording: Recording) -> float:
    starts = np.linspace(0, recording.samples, 16, endpoint=False).astype(int).tolist()
    pieces = np.concatenate([recording.read(start, 1 << 16) for start in starts])
    return float(np.var(pieces[np.isfinite(pieces)].astype(np.complex128)))


def _band_limit(recording: Recording, pixel_clock_hz: float | None) -> list[str]:
    if not pixel_clock_hz or recording.sample_rate_hz >= _NARROW_SAMPLES_PER_PX * pixel_clock_hz:
        return []
    pixels = pixel_clock_hz / recording.sample_rate_hz
    return [
        f"The receiver limits this result. It takes a sample every {pixels:.1f} pixels, which "
        f"blurs text below about {_SAMPLES_A_SIZE * pixels:.0f} px, and that is no evidence of "
        f"safety. Record at {hertz(_NARROW_SAMPLES_PER_PX * pixel_clock_hz, 'S/s', 2)} or more."
    ]
