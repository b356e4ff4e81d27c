"""A whole `Frame` in one `.npz`: its `data`, and its other fields as JSON in `facts`."""

from __future__ import annotations

import math
import zipfile
import zlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from rasterleak.errors import InputError
from rasterleak.files import stored
from rasterleak.files.images import is_image
from rasterleak.files.output import PathLike
from rasterleak.frame import Frame

FORMAT = 1
MAX_FRAME_BYTES = 800_000_000

_MAX_FACTS_BYTES = 1 << 20


@dataclass(frozen=True)
class _Facts:
    format: int
    frame: dict[str, Any]


def is_frame(path: PathLike) -> bool:
    """Whether a file's name is that of a frame: an image, or what `save_frame` writes."""
    return is_image(path) or Path(path).suffix.lower() == ".npz"


def save_frame(frame: Frame, path: PathLike) -> None:
    """Write a frame. Callers write into a `staged` folder."""
    facts = {one.name: getattr(frame, one.name) for one in fields(frame) if one.name != "data"}
    text = np.frombuffer(stored.encode(_Facts(FORMAT, facts)), np.uint8)
    with Path(path).open("wb") as file:
        np.savez(file, data=frame.data, facts=text)


def load_frame(path: PathLike) -> Frame:
    """Read what `save_frame` wrote. Nothing in the file is unpickled or run."""
    try:
        with zipfile.ZipFile(path) as archive:
            if not {"data.npy", "facts.npy"} <= set(archive.namelist()):
                raise InputError(path, "this is not a frame that `rasterleak raster` wrote.")
            with archive.open("facts.npy") as member:
                text = _read_array(member, _MAX_FACTS_BYTES, path).tobytes()
            facts = stored.decode(text, _Facts, path, what="frame", newest=FORMAT)
            with archive.open("data.npy") as member:
                data = _read_array(member, MAX_FRAME_BYTES, path)
        frame = msgspec.convert({**facts.frame, "data": data}, Frame)
    except OSError as error:
        raise InputError(path, f"cannot read it: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError) as error:
        raise InputError(path, f"this is no rasterleak frame, or is damaged: {error}.") from error
    dtype = np.dtype(np.complex64 if frame.kind == "complex" else np.float32)
    if data.ndim != 2 or data.size == 0 or data.dtype != dtype:
        raise InputError(
            path, f"a {frame.kind} frame is a 2-D {dtype} array, not {data.dtype} {data.shape}."
        )
    timing = frame.timing
    if timing and not (timing.refresh_hz > 0 and timing.total_lines > 0):
        raise InputError(path, "this frame's timing is damaged.")
    return frame


def _read_array(member: IO[bytes], limit_bytes: int, path: PathLike) -> np.ndarray:
    """Check the size that the header claims before any memory is given to it."""
    if np.lib.format.read_magic(member) != (1, 0):
        raise ValueError("an array has an unknown version")
    shape, _, dtype = np.lib.format.read_array_header_1_0(member)
    if math.prod(shape) * dtype.itemsize > limit_bytes:
        raise InputError(path, f"an array in it is over the limit of {limit_bytes // 10**6} MB.")
    member.seek(0)
    return np.lib.format.read_array(member, allow_pickle=False)
