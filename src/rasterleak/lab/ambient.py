"""What was on the air with the device off."""

from __future__ import annotations

import math

from rasterleak.frame import Frame
from rasterleak.progress import Progress
from rasterleak.raster import detect, rasterize
from rasterleak.raster.matched import Match, match_display
from rasterleak.recording import Recording
from rasterleak.timing import Timing

_SAME_CLOCK = 5e-6  # how far one display's rate may wander between two recordings
_SAME_LINE_RATE = 5e-5  # line structure alone is measured less exactly
_MARGIN_DB = 3.0


class Ambient:
    """Says of each find whether it was there already. In doubt, it was not."""

    def __init__(self, recording: Recording, like: Recording, progress: Progress) -> None:
        self._recording = recording
        self._found = detect(recording, progress=progress)
        self.notes = []
        if self._found.problem:
            self.notes.append(f"The ambient recording shows nothing. {self._found.problem}")
        settings = {(one.sample_rate_hz, one.center_frequency_hz) for one in (recording, like)}
        if len(settings) > 1:
            self.notes.append("The ambient recording has another rate or frequency than this one.")

    def timing_like(self, timing: Timing) -> Timing | None:
        alike = (
            own
            for own in self._found.timings
            if own.total_lines == timing.total_lines
            and math.isclose(own.refresh_hz, timing.refresh_hz, rel_tol=_SAME_CLOCK)
        )
        return next(alike, None)

    def holds_frame(self, frame: Frame) -> bool:
        """With that timing, and as strong: a device may share a monitor's clock."""
        timing = frame.timing and self.timing_like(frame.timing)
        if not timing:
            return False
        own = rasterize(self._recording, timing)
        if own.signal_power and frame.signal_power:
            return 10 * math.log10(frame.signal_power / own.signal_power) < _MARGIN_DB
        return not frame.signal_power

    def holds_lines(self, rate_hz: float) -> bool:
        rates_hz = [*(one.line_rate_hz for one in self._found.timings), *self._found.loose_rates_hz]
        return any(math.isclose(own, rate_hz, rel_tol=_SAME_LINE_RATE) for own in rates_hz)

    def holds_match(self, match: Match) -> bool:
        own = match_display(self._recording, [match.sought])
        return (
            own is not None
            and math.isclose(own.line_rate_hz, match.line_rate_hz, rel_tol=_SAME_LINE_RATE)
            and match.line_snr_db - own.line_snr_db < _MARGIN_DB
        )
