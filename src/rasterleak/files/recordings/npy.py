"""NumPy's `.npy`: one channel, or channels side by side."""

from __future__ import annotations

import io
import tokenize
import warnings
from dataclasses import replace

from numpy.lib import format as npy

from rasterleak.files.recordings.binary import matrix_channel
from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.limits import MAX_HEADER_BYTES
from rasterleak.files.recordings.request import Request
from rasterleak.files.recordings.storage import Region
from rasterleak.recording import Recording


def read(request: Request) -> Recording:
    whole = Region.of(request.path)
    head = io.BytesIO(whole.part(0, MAX_HEADER_BYTES).read())
    try:
        is_first_version = npy.read_magic(head) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        with warnings.catch_warnings(action="ignore"):  # of headers that old versions wrote
            shape, is_fortran, dtype = read_header(head)
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError) as error:
        raise request.error("it is not a .npy file, or its header is damaged.") from error
    if dtype.kind not in "fciu":
        raise request.error(f"it holds {dtype} values. Save an array of plain numbers.")
    sides = [side for side in shape if side != 1]
    if len(sides) > 2 or min(shape, default=0) < 1:
        raise request.error(
            f"its array has the shape {shape}. Save samples, or samples by channels."
        )
    rows, columns = [*(sides[::-1] if is_fortran else sides), 1, 1][:2]
    datatype = Datatype.of(dtype)
    channel = request.pick(min(rows, columns))
    recording = matrix_channel(whole.part(head.tell()), datatype, rows, columns, channel)
    return replace(recording, notes=(*recording.notes, *request.stated_datatype(datatype)))
