"""What is on the air in a recording, and which of it belongs to the device under test."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from rasterleak.assessment import Display
from rasterleak.files.images import to_grey
from rasterleak.frame import Frame
from rasterleak.lab.ambient import Ambient
from rasterleak.lab.examine import Examined
from rasterleak.lab.known import Known
from rasterleak.lab.levels import band_limit
from rasterleak.modes import MODES
from rasterleak.progress import Progress
from rasterleak.raster import detect, rasterize
from rasterleak.raster.blanking import shows_video
from rasterleak.raster.lines import are_related
from rasterleak.raster.matched import Sought, match_display
from rasterleak.recording import Recording
from rasterleak.report.units import decibels, hertz
from rasterleak.timing import Detection, Timing

_MOST_DISPLAYS = 4  # that are averaged and tried against the screen
_WORTH_AVERAGING_DB = -36.0


@dataclass(eq=False)
class Survey:
    """What a capture shows, short of its text."""

    found_video: bool = False
    examined: Examined | None = None
    problem: str | None = None  # why finding nothing means nothing
    detection: Detection = field(default_factory=Detection)
    displays: list[Display] = field(default_factory=list)
    assessed: Display | None = None
    line_rate_hz: float | None = None
    below_floor: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def shows_screen(self) -> bool:
        return bool(self.examined and self.examined.alignment)


def survey_frame(frame: Frame, examined: Examined) -> Survey:
    timing = examined.frame.timing
    displays = [_describe(timing)] if timing else []
    return Survey(
        found_video=bool(timing or examined.alignment) or shows_video(frame),
        examined=examined,
        problem="The frame shows nothing, but so would one of a leak that was mistimed.",
        displays=displays,
        assessed=next(iter(displays), None),
        notes=list(frame.notes),
    )


@dataclass(eq=False)
class Surveyor:
    """Examines the display that carries the screen, or else the strongest that is not ambient."""

    recording: Recording
    known: Known
    examine: Callable[[Frame], Examined]
    ambient: Ambient | None
    expected: Display | None  # from an earlier assessment of the same display
    progress: Progress
    found: Survey = field(default_factory=Survey)

    def survey(self) -> Survey:
        found, ambient = self.found, self.ambient
        found.detection = detection = detect(
            self.recording, mode=self.known.mode, progress=self.progress
        )
        found.problem = detection.problem
        found.notes += [
            *self.recording.notes,
            *detection.notes,
            *(ambient.notes if ambient else ()),
        ]
        for timing in detection.timings:
            if found.shows_screen or (found.examined and len(found.displays) >= _MOST_DISPLAYS):
                in_ambient = ambient.timing_like(timing) is not None if ambient else None
                found.displays.append(replace(_describe(timing), in_ambient=in_ambient))
            else:
                self._try(rasterize(self.recording, timing, progress=self.progress))
        own_rates_hz = (
            r for r in detection.loose_rates_hz if not (ambient and ambient.holds_lines(r))
        )
        found.line_rate_hz = found.line_rate_hz or next(own_rates_hz, None)
        if not found.examined or (self.known.pixels is not None and not found.shows_screen):
            self._search_for_the_known()
        found.found_video = found.line_rate_hz is not None
        self._add_notes()
        return found

    def _try(self, frame: Frame) -> None:
        """Make this display the one assessed, if it has a better claim than the last."""
        found, has_screen = self.found, self.known.pixels is not None
        in_ambient = self.ambient.holds_frame(frame) if self.ambient else None
        is_first = not (in_ambient or found.examined)
        examined = self.examine(frame) if has_screen or is_first else None
        carries = bool(examined and examined.alignment)
        timing = (examined.frame if examined else frame).timing  # blanking tells like modes apart
        assert timing is not None
        display = replace(
            _describe(timing), in_ambient=in_ambient, carries_screen=carries if has_screen else None
        )
        found.displays.append(display)
        if carries or is_first:
            found.examined, found.assessed = examined, display
            found.line_rate_hz = timing.line_rate_hz

    def _search_for_the_known(self) -> None:
        """Use what is known of the display to look below the blind search's floor."""
        found, screen = self.found, self.known.pixels
        locked_hz = [timing.line_rate_hz for timing in found.detection.timings]
        modes = [
            mode
            for mode in self._likely_modes()
            if all(abs(rate / mode.line_rate_hz - 1) > 2e-3 for rate in locked_hz)
        ]
        self.progress("Searching for the known display", 0.5)
        match = match_display(self.recording, modes, None if screen is None else to_grey(screen))
        if not match or any(are_related(match.line_rate_hz, rate) for rate in locked_hz):
            return
        if self.ambient and self.ambient.holds_match(match):
            return
        timing = match.timing
        if (
            match.line_snr_db > _WORTH_AVERAGING_DB
            and self.recording.duration_s > 2 / timing.refresh_hz
        ):
            frame = rasterize(self.recording, timing, progress=self.progress)
            if frame.leak_snr_db is not None:
                self._try(frame)
                return
        found.below_floor = found.line_rate_hz is None
        if not found.examined:
            found.line_rate_hz = match.line_rate_hz
        fit = ", in the pattern that the screen predicts" if match.fits_screen else ""
        found.notes.append(
            f"A search for the known display found its lines at {hertz(match.line_rate_hz)}{fit}. "
            f"Their SNR is {decibels(match.line_snr_db)}, too little for a picture."
        )

    def _likely_modes(self) -> list[Sought]:
        if self.known.mode:
            return [self.known.mode]
        shape = None if self.known.pixels is None else self.known.pixels.shape[:2]
        modes: list[Sought] = [mode for mode in MODES if (mode.height, mode.width) == shape]
        if earlier := self.expected:
            modes.append(Timing(earlier.refresh_hz, earlier.total_lines))
        return modes

    def _add_notes(self) -> None:
        found, mode = self.found, self.known.mode
        found.notes += found.examined.frame.notes if found.examined else ()
        if found.detection.found_video and not found.found_video:
            found.notes.append(
                "The only video signal found is in the ambient recording too, so it is not counted "
                "against the device."
            )
        if found.assessed and found.assessed.in_ambient:
            found.notes.append(
                "The display that shows the screen is in the ambient recording too. Check that the "
                "device was off for that, and that no other monitor mirrors it."
            )
        if len(found.displays) > 1 and not (self.ambient or found.shows_screen):
            found.notes.append(
                "Several displays are on the air, and the one assessed may not be the device under "
                "test. Pass --screen or --ambient to tell them apart."
            )
        if found.problem and not found.found_video:
            return
        clock_hz = found.assessed.pixel_clock_hz if found.assessed else None
        found.notes += band_limit(
            self.recording, clock_hz or (mode.pixel_clock_hz if mode else None)
        )


def _describe(timing: Timing) -> Display:
    mode = timing.mode
    clock_hz = timing.line_rate_hz * mode.total_columns if mode else None
    return Display(timing.refresh_hz, timing.total_lines, mode.name if mode else None, clock_hz)
