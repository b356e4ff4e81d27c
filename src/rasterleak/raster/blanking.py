"""Finding the picture in a whole raster, with no known screen."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from rasterleak.frame import Box, Frame
from rasterleak.modes import MODES, VideoMode
from rasterleak.raster.blanking_band import (
    Band,
    Profile,
    locate,
    locate_any,
    profile,
)
from rasterleak.raster.upright_detail import has_upright_detail

_SMALLEST_SIDE = 64
_RIVAL_MARGIN = 0.5  # how much better a mode must fit than one that is more common


@dataclass(frozen=True)
class _Blanking:
    """The two bands, on the frame's own grid, and the mode that they fit."""

    columns: Band
    lines: Band
    mode: VideoMode | None

    @property
    def score(self) -> float:
        return self.columns.score + self.lines.score


def find_active_area(frame: Frame, mode: VideoMode | None = None) -> Box | None:
    """Where the picture lies in a whole raster, or None when no blanking is visible.

    The box is on the frame's own grid and may wrap round its edges; a line that wraps goes on in
    the next row. It also takes in whatever cannot be told from blanking, such as black margins
    on an analogue link.
    """
    blanking = _find(frame, mode)
    if blanking is None or not (blanking.columns.size or blanking.lines.size):
        return None
    lines, columns = frame.data.shape
    across, down = blanking.columns, blanking.lines
    return Box(across.end, down.end, columns - across.size, lines - down.size)


def crop_to_picture(frame: Frame, mode: VideoMode | None = None) -> Frame:
    """Unwrap a whole raster, bring it to its mode's pixel grid and cut off the blanking.

    What may be picture is kept, so the result can be larger than the mode. Its `active_area`
    covers all of it if blanking was cut off. A frame that is only a picture is returned itself.
    """
    blanking = _find(frame, mode)
    if blanking is None:
        return frame
    across, down, mode = blanking.columns, blanking.lines, blanking.mode
    data = _unwrap(frame.data, across.end, down.end)
    lines, columns = data.shape
    height, width = lines - down.size, columns - across.size
    if mode is not None:
        data = _resized(data, mode.total_columns, mode.total_lines)
        width = mode.width if across.is_exact else round(width * mode.total_columns / columns)
        height = mode.height if down.is_exact else round(height * mode.total_lines / lines)
    return replace(
        frame,
        data=np.ascontiguousarray(data[:height, :width]),
        timing=frame.timing and replace(frame.timing, mode=mode),
        active_area=Box(0, 0, width, height) if across.size or down.size else None,
    )


def shows_video(frame: Frame) -> bool:
    """Whether a frame has a raster's structure: blanking, or anything that stands upright in it.

    Noise, horizontal stripes and slanted tones have none.
    """
    return _is_measurable(frame) and any(map(has_upright_detail, _planes(frame)))


def _find(frame: Frame, mode: VideoMode | None) -> _Blanking | None:
    """The blanking, which may be out of sight; None for a frame that is no whole raster."""
    lines, columns = frame.data.shape
    is_cropped = frame.active_area == Box(0, 0, columns, lines)
    if is_cropped or not _is_measurable(frame):
        return None
    modes, clear_bands = _candidates(frame, mode)
    if not modes:
        return None
    planes = _planes(frame)
    across, down = _across(planes), _down(planes)
    found = [_Blanking(_column_band(across, one), _line_band(down, one), one) for one in modes]
    best = max(one.score for one in found)
    blanking = _refine(planes, next(one for one in found if one.score >= best - _RIVAL_MARGIN))
    return blanking if blanking.columns.is_clear + blanking.lines.is_clear >= clear_bands else None


def _candidates(frame: Frame, mode: VideoMode | None) -> tuple[list[VideoMode | None], int]:
    """The modes to try, likeliest first, and how many bands must be clear to believe in one."""
    lines, columns = frame.data.shape
    timing = frame.timing
    if mode is not None:
        if lines == mode.total_lines:
            return [mode], 0
        return [] if abs(lines / mode.height - 1) < 0.01 else [mode], 2
    by_lines = [one for one in MODES if one.total_lines == lines]
    if timing is not None:
        rivals = [one for one in by_lines if abs(one.refresh_hz / timing.refresh_hz - 1) < 0.005]
        return [timing.mode, *rivals] if lines == timing.total_lines else [], 0
    exact = [one for one in by_lines if one.total_columns == columns]
    if any((one.height, one.width) == (lines, columns) for one in MODES):
        return [*exact], 2
    if exact:
        return [*exact], 0
    aspect = columns / lines
    scaled = [one for one in MODES if abs(one.total_columns / one.total_lines / aspect - 1) < 0.003]
    return [*by_lines, *scaled], 2 if scaled or lines % 100 == 0 else 1


def _is_measurable(frame: Frame) -> bool:
    return min(frame.data.shape) >= _SMALLEST_SIDE and bool(np.isfinite(frame.data).all())


def _planes(frame: Frame) -> list[np.ndarray]:
    """Real arrays near unit size. Blanking may show in a complex frame's phase or its magnitude."""
    data = frame.data / (np.abs(frame.data[::5, ::5]).max() or 1)
    return [data.real, data.imag, np.abs(data)] if np.iscomplexobj(data) else [data]


def _across(planes: list[np.ndarray], blank_lines: int = 0) -> Profile:
    return profile(planes, max(2, planes[0].shape[1] // 400), blank_lines)


def _down(planes: list[np.ndarray], blank_columns: int = 0) -> Profile:
    return profile([plane.T for plane in planes], 2, blank_columns)


def _column_band(axis: Profile, mode: VideoMode | None) -> Band:
    columns = len(axis.edge)
    if mode is None:
        return locate_any(axis, range(columns // 50 + 4, columns * 2 // 5, axis.reach))
    return locate(axis, max(1, round(columns * (1 - mode.width / mode.total_columns))))


def _line_band(axis: Profile, mode: VideoMode | None) -> Band:
    lines = len(axis.edge)
    if mode is None:
        return locate_any(axis, range(6, lines // 5))
    return locate(axis, max(1, round(lines * (1 - mode.height / mode.total_lines))))


def _refine(planes: list[np.ndarray], blanking: _Blanking) -> _Blanking:
    """Place each band again with the other's help, and the lines once they are unwrapped."""
    across, down, mode = blanking.columns, blanking.lines, blanking.mode
    if down.size and not across.is_clear:
        rolled = [_unwrap(plane, 0, down.end) for plane in planes]
        again = _column_band(_across(rolled, down.size), mode)
        across = max(across, again, key=lambda band: band.score)
    unwrapped = [_unwrap(plane, across.end, 0) for plane in planes]
    return _Blanking(across, _line_band(_down(unwrapped, across.size), mode), mode)


def _unwrap(data: np.ndarray, left: int, top: int) -> np.ndarray:
    """Start the raster at a pixel. It is one signal, so each row runs on into the next."""
    return np.roll(data, -(top * data.shape[1] + left))


def _resized(data: np.ndarray, columns: int, lines: int) -> np.ndarray:
    if data.shape == (lines, columns):
        return data
    parts = data.view(data.real.dtype).reshape(*data.shape, -1)
    method = cv2.INTER_AREA if columns < data.shape[1] else cv2.INTER_CUBIC
    resized = cv2.resize(parts, (columns, lines), interpolation=method)
    return resized.reshape(lines, -1).view(data.dtype)
