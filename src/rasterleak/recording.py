"""Samples with their metadata."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rasterleak.errors import SettingError


@dataclass(frozen=True)
class Capture:
    """Where an unbroken run of samples at one tuning begins."""

    first_sample: int
    center_frequency_hz: float | None = None


@dataclass(frozen=True, eq=False)
class Recording:
    """One channel of samples, of which any stretch can be read without loading the rest."""

    reader: Callable[[int, int], np.ndarray] = field(repr=False)  # (start, count), in range
    samples: int
    sample_rate_hz: float
    is_complex: bool
    captures: tuple[Capture, ...] = (Capture(0),)
    unit: str | None = None  # "V" where the file is calibrated, None for fractions of full scale
    full_scale: float | None = None  # the largest value that I or Q can hold, where known
    channels: int = 1  # how many the file holds
    notes: tuple[str, ...] = ()  # sentences for the report on how the file was read
    channel_names: tuple[str, ...] = ()  # of all the file's channels, where it names them

    @classmethod
    def from_array(
        cls, array: np.ndarray, sample_rate_hz: float, *, center_frequency_hz: float | None = None
    ) -> Recording:
        """Wrap a 1-D array of real or complex samples."""
        array = np.asarray(array)
        if array.ndim != 1:
            raise SettingError(f"a recording is a 1-D array of samples, not {array.shape}.")
        is_complex = np.iscomplexobj(array)
        data = array.astype(np.complex64 if is_complex else np.float32, copy=False)
        return cls(
            lambda start, count: data[start : start + count],
            len(data),
            float(sample_rate_hz),
            is_complex,
            (Capture(0, center_frequency_hz),),
        )

    @property
    def center_frequency_hz(self) -> float | None:
        return self.captures[0].center_frequency_hz

    @property
    def duration_s(self) -> float:
        return self.samples / self.sample_rate_hz

    def read(self, start: int = 0, count: int | None = None) -> np.ndarray:
        """Samples from `start`, as complex64 or float32; fewer than `count` at the end.

        Several threads may read at once. The result may be a view: do not write to it.
        """
        start = min(max(start, 0), self.samples)
        left = self.samples - start
        return self.reader(start, left if count is None else max(0, min(count, left)))
