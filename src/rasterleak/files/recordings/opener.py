"""Which reader a file goes to."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from rasterleak.errors import InputError
from rasterleak.files.output import PathLike
from rasterleak.files.recordings import (
    iq_tar,
    mat,
    npy,
    raw,
    sdriq,
    sigmf,
    signal_hound,
    table,
    wav,
)
from rasterleak.files.recordings.datatypes import RECEIVER_DATATYPES, Datatype
from rasterleak.files.recordings.request import Request
from rasterleak.recording import Recording

_Reader = Callable[[Request], Recording]

_READERS: dict[str, _Reader] = {
    sigmf.META: sigmf.read_pair,
    sigmf.DATA: sigmf.read_pair,
    ".sigmf": sigmf.read_archive,
    ".iq.tar": iq_tar.read,
    **dict.fromkeys(raw.SUFFIXES, raw.read),
    **dict.fromkeys((".iq", ".xml"), signal_hound.read),
    ".sdriq": sdriq.read,
    **dict.fromkeys((".wav", ".rf64"), wav.read),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat"), table.read),
    ".npy": npy.read,
    ".mat": mat.read,
}
_PAIRS: dict[_Reader | None, Callable[[Path], list[Path]]] = {
    sigmf.read_pair: sigmf.pair_files,
    signal_hound.read: signal_hound.pair_files,
}
_PACKED = (".gz", ".xz", ".bz2", ".zst", ".zip", ".7z")


def open_recording(
    path: PathLike,
    *,
    sample_rate_hz: float | None = None,
    center_frequency_hz: float | None = None,
    datatype: str | None = None,
    channel: int | str | None = None,
) -> Recording:
    """Open one channel of a recording, without loading its samples. There is nothing to close.

    The file's name gives its format. A rate or a frequency overrules the file's own, and
    `datatype` serves files that state none. `channel` is a number from 1, or a name; the default
    is the first. The recording's `notes` say what was overruled, assumed or left out.
    """
    stored = None if datatype is None else Datatype.parse(datatype)
    try:
        request = Request(_resolve(path), sample_rate_hz, center_frequency_hz, stored, channel)
        return request.complete(_reader(request)(request))
    except OSError as error:
        blamed = error.filename or path
        raise InputError(blamed, f"cannot read it: {error.strerror or error}.") from error


def recording_files(path: PathLike) -> list[Path]:
    """Every file on disk that a recording consists of."""
    path = _resolve(path)
    partners = _PAIRS.get(_by_name(path), lambda _: [])(path)
    return [file for file in dict.fromkeys([*partners, path]) if file.is_file()]


def is_recording(path: PathLike) -> bool:
    """Whether a file is named like a recording. Of a pair of files, only one is."""
    path = Path(path)
    if path.suffix == sigmf.DATA and path.with_suffix(sigmf.META).exists():
        return False
    is_hidden = path.name.startswith(".")
    return _by_name(path) is not None and path.suffix.lower() != ".xml" and not is_hidden


def _resolve(path: PathLike) -> Path:
    """The path itself, or the metadata of the SigMF pair whose stem it is."""
    meta = Path(f"{Path(path)}{sigmf.META}")
    return meta if not Path(path).is_file() and meta.is_file() else Path(path)


def _by_name(path: Path) -> _Reader | None:
    name = path.name.lower()
    return next((read for suffix, read in _READERS.items() if name.endswith(suffix)), None)


def _reader(request: Request) -> _Reader:
    path, suffix = request.path, request.path.suffix.lower()
    if not path.is_file():
        raise request.error("this is not a file." if path.exists() else "there is no such file.")
    if path.stat().st_size == 0:
        raise request.error("the file is empty.")
    if suffix in _PACKED:
        raise request.error("a compressed recording cannot be read by seeking. Unpack it first.")
    read = _by_name(path)
    if request.datatype is not None and (read is None or suffix == ".dat"):
        return raw.read
    if read is None:
        raise request.error(
            f"its name ends in none of {' '.join(_READERS)}. "
            f"If it holds raw samples, pass --datatype: {RECEIVER_DATATYPES}."
        )
    return read
