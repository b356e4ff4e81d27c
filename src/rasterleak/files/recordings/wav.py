"""WAV and RF64, as SDR programs write them."""

from __future__ import annotations

import re
import struct
from dataclasses import replace

from rasterleak.files.recordings.binary import binary_recording
from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.limits import MAX_MEMBERS
from rasterleak.files.recordings.request import UNSTATED, Request
from rasterleak.files.recordings.storage import Region
from rasterleak.recording import Recording

_CHUNK = struct.Struct("<4sI")
_FORMAT = struct.Struct("<HHI4xH2x")  # encoding, channels, rate, bytes for all channels
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_KINDS = {
    (_PCM, 8): "u",
    (_PCM, 16): "i",
    (_PCM, 24): "i",
    (_PCM, 32): "i",
    (_FLOAT, 32): "f",
    (_FLOAT, 64): "f",
}
_UNKNOWN_SIZE = 0xFFFFFFFF
_FREQUENCY = re.compile(r"_(\d+(?:\.\d+)?)(k|M|)Hz(?![A-Za-z])")


def read(request: Request) -> Recording:
    description, rest, size = _chunks(request)
    encoding, channels, rate_hz, row_bytes = _FORMAT.unpack_from(description)
    if encoding == _EXTENSIBLE:
        encoding = int.from_bytes(description[24:26], "little")
    channel = request.pick(channels)
    bits = 8 * row_bytes // channels
    if (encoding, bits) not in _KINDS or row_bytes % channels:
        raise request.error(
            f"WAV encoding {encoding} with {bits} bits cannot be read. Save it as PCM or float."
        )
    datatype = Datatype(False, _KINDS[encoding, bits], bits)
    notes = []
    if channels == 2 and request.channel is None:
        datatype, channels = replace(datatype, is_complex=True), 1
        notes.append("The stereo channels were read as I and Q; --channel reads one alone.")
    is_closed = 0 < size != _UNKNOWN_SIZE and _is_end(rest.part(size + size % 2))
    if not is_closed:
        notes.append("The header does not give the true length, so the file's size was used.")
    name = _FREQUENCY.search(request.path.name)
    return binary_recording(
        rest,
        datatype,
        sample_rate_hz=rate_hz or UNSTATED,
        center_frequency_hz=float(name[1]) * {"": 1, "k": 1e3, "M": 1e6}[name[2]] if name else None,
        channel=channel,
        channels=channels,
        promised_samples=size // row_bytes if is_closed else None,
        notes=notes + request.stated_datatype(datatype),
    )


def _chunks(request: Request) -> tuple[bytes, Region, int]:
    """The format chunk, the file from its first sample on, and the size claimed for the samples."""
    rest = Region.of(request.path)
    if not re.fullmatch(rb"(RIFF|RF64|BW64)....WAVE", rest.part(0, 12).read(), re.DOTALL):
        raise request.error("it is not a WAV file. If it is raw samples, rename it to .bin.")
    rest = rest.part(12)
    description, long_size = b"", _UNKNOWN_SIZE
    for _ in range(MAX_MEMBERS):
        if rest.size < _CHUNK.size:
            raise request.error("the file ends before its samples begin.")
        name, size = _CHUNK.unpack(rest.part(0, _CHUNK.size).read())
        rest = rest.part(_CHUNK.size)
        if name == b"fmt ":
            description = rest.part(0, min(size, 40)).read()
        elif name == b"ds64":
            long_size = int.from_bytes(rest.part(8, 8).read(), "little")
        elif name == b"data":
            if len(description) < _FORMAT.size:
                raise request.error("its format chunk is missing or cut short.")
            return description, rest, long_size if size == _UNKNOWN_SIZE else size
        rest = rest.part(size + size % 2)
    raise request.error(f"it has over {MAX_MEMBERS} chunks, the limit.")


def _is_end(rest: Region) -> bool:
    """Whether nothing or another chunk follows, and not samples that a stale length left out."""
    if rest.size < _CHUNK.size:
        return True
    name, size = _CHUNK.unpack(rest.part(0, _CHUNK.size).read())
    return re.fullmatch(rb"[\w ]{4}", name) is not None and size <= rest.size - _CHUNK.size
