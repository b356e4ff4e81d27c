"""Samples with no header, described by the file's name or by the user."""

from __future__ import annotations

import re

from rasterleak.files.recordings.binary import binary_recording
from rasterleak.files.recordings.datatypes import RECEIVER_DATATYPES, Datatype
from rasterleak.files.recordings.request import UNSTATED, Request
from rasterleak.files.recordings.storage import Region
from rasterleak.recording import Recording

TYPED_SUFFIXES = {
    ".cf32": "cf32",
    ".cfile": "cf32",
    ".fc32": "cf32",
    ".cf64": "cf64",
    ".cs16": "cs16",
    ".ci16": "cs16",
    ".sc16": "cs16",
    ".cs8": "cs8",
    ".ci8": "cs8",
    ".sc8": "cs8",
    ".cu8": "cu8",
}
SUFFIXES = (*TYPED_SUFFIXES, ".iq", ".raw", ".bin")

_GQRX = re.compile(r"gqrx_\d{8}_\d{6}_(?P<frequency>\d+)_(?P<rate>\d+)_fc")


def read(request: Request) -> Recording:
    gqrx = _GQRX.search(request.path.name)
    implied = TYPED_SUFFIXES.get(request.path.suffix.lower(), "cf32" if gqrx else None)
    datatype = request.datatype or (Datatype.parse(implied) if implied else None)
    if datatype is None:
        raise request.error(
            f"the file does not state its sample type. Pass --datatype: {RECEIVER_DATATYPES}."
        )
    overruled = implied and datatype != Datatype.parse(implied)
    return binary_recording(
        Region.of(request.path),
        datatype,
        sample_rate_hz=float(gqrx["rate"]) if gqrx else UNSTATED,
        center_frequency_hz=float(gqrx["frequency"]) if gqrx else None,
        notes=[f"The name says {implied}; the {datatype.name} given was used."]
        if overruled
        else [],
    )
