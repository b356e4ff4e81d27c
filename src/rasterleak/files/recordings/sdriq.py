"""SDRangel's `.sdriq`: a 32-byte header, then I/Q."""

from __future__ import annotations

import struct
import zlib
from dataclasses import replace

from rasterleak.files.recordings.binary import binary_recording
from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.request import UNSTATED, Request
from rasterleak.files.recordings.storage import Region
from rasterleak.recording import Recording

_HEADER = struct.Struct("<IQ8xI4xI")  # rate, frequency, start time, bits, filler, CRC-32
_WORDS = {16: "ci16_le", 24: "ci32_le"}


def read(request: Request) -> Recording:
    whole = Region.of(request.path)
    header, data = whole.part(0, _HEADER.size).read(), whole.part(_HEADER.size)
    if len(header) < _HEADER.size:
        raise request.error("the file ends inside its header.")
    rate_hz, frequency_hz, bits, checksum = _HEADER.unpack(header)
    if checksum != zlib.crc32(header[:-4]) or bits not in _WORDS:
        if request.datatype is None:
            raise request.error(
                "its header is damaged. Pass --sample-rate and --datatype: "
                "ci32 for SDRangel's 24-bit build, or ci16."
            )
        return binary_recording(data, request.datatype, notes=["The damaged header was skipped."])
    datatype, step = Datatype.parse(_WORDS[bits]), 2.0 ** (1 - bits)
    recording = binary_recording(
        data,
        datatype,
        sample_rate_hz=rate_hz or UNSTATED,
        center_frequency_hz=float(frequency_hz),
        step=step,
        notes=request.stated_datatype(datatype),
    )
    return replace(recording, full_scale=1 - step)
