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
