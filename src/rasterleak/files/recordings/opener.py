"""Which reader a file goes to."""

from __future__ import annotations

from pathlib import Path

from rasterleak.files.output import PathLike
from rasterleak.files.recordings import raw, sigmf
from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.request import Request
from rasterleak.recording import Recording


def open_recording(
    path: PathLike,
    *,
    sample_rate_hz: float | None = None,
    center_frequency_hz: float | None = None,
    datatype: str | None = None,
    channel: int | str | None = None,
) -> Recording:
    """Open one channel of a recording, without loading its samples."""
    stored = None if datatype is None else Datatype.parse(datatype)
    request = Request(Path(path), sample_rate_hz, center_frequency_hz, stored, channel)
    read = sigmf.read_pair if request.path.suffix in (sigmf.META, sigmf.DATA) else raw.read
    return request.complete(read(request))


def recording_files(path: PathLike) -> list[Path]:
    """Every file on disk that a recording consists of."""
    path = Path(path)
    return sigmf.pair_files(path) if path.suffix in (sigmf.META, sigmf.DATA) else [path]


def is_recording(path: PathLike) -> bool:
    """Whether a file is named like a recording. Of a pair of files, only one is."""
    return Path(path).suffix.lower() in (sigmf.META, *raw.SUFFIXES)
