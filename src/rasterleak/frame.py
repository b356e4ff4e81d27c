"""A raster of an emission."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rasterleak.errors import SettingError
from rasterleak.timing import Timing

FrameKind = Literal["magnitude", "real", "complex"]


@dataclass(frozen=True)
class Box:
    """A rectangle of pixels."""

    left: int
    top: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    def grown(self, columns: int, lines: int) -> Box:
        """With a margin all round, but not past the top or the left of the picture."""
        left, top = max(self.left - columns, 0), max(self.top - lines, 0)
        right, bottom = self.left + self.width + columns, self.top + self.height + lines
        return Box(left, top, right - left, bottom - top)

    def within(self, shape: tuple[int, ...]) -> Box:
        """Cut at the bottom and the right of a picture of this shape."""
        width, height = min(self.width, shape[1] - self.left), min(self.height, shape[0] - self.top)
        return Box(self.left, self.top, width, height)


@dataclass(frozen=True, eq=False)
class Frame:
    """Lines by columns of an emission: complex64 when `kind` is "complex", else float32.

    A frame read from an image runs from 0 (black) to 1 (white). One made from a recording is
    in the recording's unit, and its columns are the mode's pixel clocks or an estimate of them.
    """

    data: np.ndarray
    kind: FrameKind = "magnitude"
    timing: Timing | None = None
    active_area: Box | None = None  # where the picture lies, when the blanking was found
    frames_averaged: int | None = None
    noise_level: float | None = None  # RMS of the noise left in `data`
    # Of a frame made from a recording. Powers are a sample, in the recording's unit squared.
    leak_snr_db: float | None = None  # signal_power over noise_power, where both are measurable
    leak_snr_uncertainty_db: float | None = None  # one standard deviation
    signal_power: float | None = None  # what repeats from frame to frame, less its steady carrier
    noise_power: float | None = None  # the rest, interferers included, before averaging
    carrier_offset_hz: float | None = None  # how far the carrier lay above the centre frequency
    start_s: float | None = None  # the stretch of the recording that was averaged
    duration_s: float | None = None
    notes: tuple[str, ...] = ()  # sentences for the report: a screen change, dropped samples

    @classmethod
    def from_array(cls, array: np.ndarray) -> Frame:
        """Wrap a 2-D array. Unsigned integers are scaled so that their largest value is 1."""
        array = np.asarray(array)
        if array.ndim != 2 or array.size == 0:
            raise SettingError(f"a frame is a 2-D array of lines by columns, not {array.shape}.")
        if np.iscomplexobj(array):
            return cls(array.astype(np.complex64, copy=False), "complex")
        data = array.astype(np.float32, copy=False)
        return cls(data / np.iinfo(array.dtype).max if array.dtype.kind == "u" else data)

    def components(self) -> list[np.ndarray]:
        """A real frame's data, or a complex one's two parts, with most detail in the first."""
        if not np.iscomplexobj(self.data):
            return [self.data]
        smooth = self.data[:-1:2] + self.data[1::2]  # strokes outlast a line, and noise does not
        smooth = smooth[:, :-2] + smooth[:, 1:-1] + smooth[:, 2:]
        change = smooth[:, 7:] - smooth[:, :-7]  # white TMDS repeats every 7 pixels
        angle = np.angle(np.square(change / (np.abs(change).max(initial=0) or 1)).sum()) / 2
        turned = self.data * np.complex64(np.exp(-1j * angle))
        return [turned.real.copy(), turned.imag.copy()]
