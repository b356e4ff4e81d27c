"""Which mode a timing is. The table names a timing, and never decides whether there is one."""

from __future__ import annotations

from dataclasses import replace

from rasterleak.modes import MODES, VideoMode

_CLOCK_TOLERANCE = 6e-3  # VESA allows a pixel clock to be 0.5% out
_SAME_RATE = 4e-4


def listed_modes(refresh_hz: float, total_lines: int) -> list[VideoMode]:
    """The standard modes that this timing cannot tell apart, the commonest first."""
    errors = {
        mode: abs(refresh_hz / mode.refresh_hz - 1)
        for mode in MODES
        if mode.total_lines == total_lines
    }
    limit = min(min(errors.values(), default=0) + _SAME_RATE, _CLOCK_TOLERANCE)
    return [mode for mode, error in errors.items() if error <= limit]


def is_listed_line_rate(rate_hz: float) -> bool:
    """Whether a standard mode, or analogue television, draws its lines at about this rate."""
    rates_hz = [mode.line_rate_hz for mode in MODES] + [15_625, 15_734]
    return any(abs(rate_hz / listed - 1) < 1.5e-3 for listed in rates_hz)


def fitted_mode(stated: VideoMode, refresh_hz: float, total_lines: int) -> VideoMode | None:
    """The stated size with this timing's blanking, or None if the timing is another display's."""
    if abs(refresh_hz - stated.refresh_hz) > 1.1:
        return None
    if total_lines == stated.total_lines:
        return stated
    for mode in listed_modes(refresh_hz, total_lines):
        if (mode.width, mode.height) == (stated.width, stated.height):
            return mode
    if listed_modes(refresh_hz, total_lines) or not 1 < total_lines / stated.height < 1.25:
        return None
    clock_hz = refresh_hz * total_lines * stated.total_columns
    return replace(stated, total_lines=total_lines, pixel_clock_hz=clock_hz)


def estimated_columns(total_lines: int) -> int:
    """Square pixels for a 16:9 picture with the usual blanking: 4% of lines, 12% of columns."""
    return round(total_lines * 0.96 * 16 / 9 / 0.88 / 16) * 16
