"""Stored bytes that several threads may read at once, and that nobody has to close."""

from __future__ import annotations

import tempfile
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rasterleak.errors import InputError
from rasterleak.files.recordings.limits import MAX_METADATA_BYTES

_SPOOL_MEMORY_BYTES = 16 << 20


@dataclass(frozen=True)
class Region:
    """A stretch of stored bytes."""

    path: Path  # the file to blame
    fill: Callable[[memoryview, int], int]  # (buffer, position), giving the bytes read
    offset: int
    size: int

    @classmethod
    def of(cls, path: Path) -> Region:
        """A whole file, which each read opens anew."""
        absolute = path.absolute()

        def fill(buffer: memoryview, position: int) -> int:
            with absolute.open("rb") as file:
                file.seek(position)
                return file.readinto(buffer)

        return cls(path, fill, 0, path.stat().st_size)

    def part(self, start: int, size: int | None = None) -> Region:
        """As much as there is of `size` bytes from `start`; by default, all the rest."""
        start = min(start, self.size)
        size = self.size - start if size is None else max(0, min(size, self.size - start))
        return replace(self, offset=self.offset + start, size=size)

    def read_into(self, buffer: np.ndarray, position: int) -> None:
        try:
            filled = self.fill(buffer.data, self.offset + position)
        except OSError as error:
            raise InputError(self.path, f"cannot read it: {error.strerror or error}.") from error
        if filled < buffer.nbytes:
            raise InputError(self.path, "the file became shorter while it was being read.")

    def read(self) -> bytes:
        """The whole region, which must be no larger than metadata may be."""
        if self.size > MAX_METADATA_BYTES:
            raise InputError(
                self.path, f"its metadata is over the limit of {MAX_METADATA_BYTES >> 20} MiB."
            )
        buffer = np.empty(self.size, np.uint8)
        self.read_into(buffer, 0)
        return buffer.tobytes()


class Spool:
    """Room for the samples of a file in which one cannot seek: a table, or compressed data.

    What does not fit in a little memory goes to a nameless temporary file, which lasts as long
    as any region of it.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._file = tempfile.SpooledTemporaryFile(_SPOOL_MEMORY_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0
        weakref.finalize(self, self._file.close)

    def append(self, data: bytes | memoryview) -> None:
        try:
            with self._lock:
                self._file.seek(self.size)
                self.size += self._file.write(data)
                self._file.flush()
        except OSError as error:
            raise InputError(
                self._path,
                f"cannot keep its samples in the temporary folder: {error.strerror or error}. "
                "Set TMPDIR to a folder with room.",
            ) from error

    def region(self) -> Region:
        """All that has been appended so far."""
        return Region(self._path, self._fill, 0, self.size)

    def _fill(self, buffer: memoryview, position: int) -> int:
        with self._lock:
            self._file.seek(position)
            return self._file.readinto(buffer)
