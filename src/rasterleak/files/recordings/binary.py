"""The one reader of stored samples, whatever container they lie in."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from rasterleak.errors import InputError
from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.limits import MAX_METADATA_BYTES
from rasterleak.files.recordings.request import UNSTATED
from rasterleak.recording import Capture, Recording

_BLOCK_BYTES = 1 << 18  # small enough to be converted while it is still in the cache


class Bytes(Protocol):
    """Stored bytes that several threads may read at once."""

    @property
    def size(self) -> int: ...

    def read_into(self, buffer: np.ndarray, position: int) -> None: ...


@dataclass(frozen=True)
class Region:
    """A stretch of a file. Each read opens the file anew, so there is nothing to close."""

    path: Path
    offset: int
    size: int

    @classmethod
    def of(cls, path: Path, offset: int = 0) -> Region:
        """All of a file from `offset` on."""
        if not path.is_file():
            raise InputError(path, "there is no such file.")
        return cls(path.absolute(), offset, max(0, path.stat().st_size - offset))

    def first(self, size: int) -> Region:
        return Region(self.path, self.offset, max(0, min(size, self.size)))

    def read_into(self, buffer: np.ndarray, position: int) -> None:
        try:
            with self.path.open("rb") as file:
                file.seek(self.offset + position)
                filled = file.readinto(buffer.data)
        except OSError as error:
            raise InputError(self.path, f"cannot read it: {error.strerror or error}.") from error
        if filled < buffer.nbytes:
            raise InputError(self.path, "the file became shorter while it was being read.")

    def read_metadata(self) -> bytes:
        """The whole region, which must be small."""
        if self.size > MAX_METADATA_BYTES:
            raise InputError(
                self.path, f"its metadata is over the limit of {MAX_METADATA_BYTES >> 20} MiB."
            )
        buffer = np.empty(self.size, np.uint8)
        self.read_into(buffer, 0)
        return buffer.tobytes()


def binary_recording(
    stored: Bytes,
    datatype: Datatype,
    *,
    sample_rate_hz: float = UNSTATED,
    center_frequency_hz: float | None = None,
    channel: int = 0,
    channels: int = 1,
    step: float | None = None,
    unit: str | None = None,
    promised_samples: int | None = None,
    headers: Sequence[tuple[int, int]] = (),
    notes: Sequence[str] = (),
) -> Recording:
    """One of the interleaved channels in `stored`.

    `step` is the worth of one count, where it is not a fraction of full scale. `headers` lists in
    order the (sample, bytes) of what is not samples but stands before that sample. The file's size
    gives the length, unless its metadata promised fewer samples.
    """
    row_bytes = datatype.sample_bytes * channels
    firsts, skipped = [0], [0]
    for first, size in headers:
        left = stored.size - first * row_bytes - skipped[-1]
        if size and left > 0:
            firsts.append(first)
            skipped.append(skipped[-1] + min(size, left))
    samples, spare = divmod(stored.size - skipped[-1], row_bytes)
    if promised_samples is not None and promised_samples > samples:
        notes = [*notes, f"The file is cut short: {samples} of {promised_samples} samples remain."]
    elif promised_samples is not None:
        samples = promised_samples
    elif spare:
        notes = [*notes, "The file is cut in the middle of a sample, and was read up to the cut."]
    step = datatype.step if step is None else step
    ends = [*firsts[1:], samples]
    is_native = channels == 1 and step == 1 and datatype.name in ("cf32_le", "rf32_le")
    block = max(1, samples if is_native else _BLOCK_BYTES // row_bytes)

    def read(start: int, count: int) -> np.ndarray:
        result = np.empty(count, np.complex64 if datatype.is_complex else np.float32)
        rows = np.empty((0 if is_native else min(block, count), row_bytes), np.uint8)
        at = start
        while at < start + count:
            run = bisect_right(firsts, at) - 1
            part = result[at - start : min(at + block, ends[run]) - start]
            buffer = part.view(np.uint8) if is_native else rows[: len(part)].ravel()
            stored.read_into(buffer, at * row_bytes + skipped[run])
            if not is_native:
                own = buffer.view(f"V{datatype.sample_bytes}")[channel::channels]
                part[:] = datatype.decode(np.ascontiguousarray(own).view(np.uint8), step)
            at += len(part)
        return result

    return Recording(
        read,
        samples,
        sample_rate_hz,
        datatype.is_complex,
        (Capture(0, center_frequency_hz),),
        unit=unit,
        full_scale=None if datatype.kind == "f" else (1 / datatype.step - 1) * abs(step),
        channels=channels,
        notes=tuple(notes),
    )
