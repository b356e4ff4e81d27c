"""The arrays in a MAT file of level 4, level 5 (`-v6`, `-v7`) or HDF5 (`-v7.3`).

SciPy loads a variable whole, so the two plain levels are walked here, after MathWorks' "MAT-File
Format". Fields of a struct are named `struct.field`; cells and objects are left out.
"""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from rasterleak.errors import InputError
from rasterleak.files.recordings.binary import joined, matrix_channel
from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.limits import MAX_CHUNK_BYTES, MAX_MEMBERS
from rasterleak.files.recordings.request import UNSTATED
from rasterleak.files.recordings.storage import Region, Spool
from rasterleak.recording import Recording

_LEVEL_4_TYPES = ("f8", "f4", "i4", "i2", "u2", "u1")
_LEVEL_5_TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4"], 1)) | {
    9: "f8", 12: "i8", 13: "u8", 16: "u1", 17: "u2", 18: "u4",
}  # fmt: skip
_MATRIX, _COMPRESSED = 14, 15
_STRUCT_CLASS, _TEXT_CLASS, _NUMERIC_CLASSES = 2, 4, range(6, 16)
_COMPLEX_FLAG = 0x800
_BLOCK = 1 << 20


@dataclass(frozen=True)
class Variable:
    """A vector, or vectors side by side."""

    name: str
    length: int  # the longer side
    width: int
    is_text: bool
    channel: Callable[[int], Recording]
    exact: Callable[[int, int], np.ndarray]  # (start, count) of a real vector, as float64


def variables(path: Path) -> dict[str, Variable]:
    whole = Region.of(path)
    header = whole.part(0, 128).read()
    try:
        if 0 in header[:4]:
            found = _level_4(whole)
        elif header[124:] in (b"\0\2IM", b"\2\0MI"):
            found = _hdf5(path)
        elif header[126:] in (b"IM", b"MI"):
            found = _level_5(whole.part(128), "<>"[header[126:] == b"MI"], Spool(path))
        else:
            raise InputError(path, "it is not a binary MAT file. Save it with -v7 or -v7.3.")
        listed = list(islice(found, MAX_MEMBERS + 1))
    except (struct.error, zlib.error, LookupError, ValueError, RecursionError) as error:
        raise InputError(path, "the MAT file is damaged.") from error
    if len(listed) > MAX_MEMBERS:
        raise InputError(path, f"it has over {MAX_MEMBERS} variables, the limit.")
    return {variable.name: variable for variable in listed if variable and variable.width > 0}


def _plain(
    name: str, rows: int, columns: int, is_text: bool, parts: list[tuple[Region, np.dtype]]
) -> Variable:
    """An array stored column by column: all its real parts, then any imaginary ones."""

    def channel(index: int) -> Recording:
        halves = [
            matrix_channel(stored, Datatype.of(dtype), columns, rows, index)
            for stored, dtype in parts
        ]
        return joined(*halves) if len(halves) == 2 else halves[0]

    def exact(start: int, count: int) -> np.ndarray:
        stored, dtype = parts[0]
        data = stored.part(start * dtype.itemsize, count * dtype.itemsize).read()
        with np.errstate(invalid="ignore"):
            return np.frombuffer(data, dtype, len(data) // dtype.itemsize).astype(np.float64)

    return Variable(name, max(rows, columns), min(rows, columns), is_text, channel, exact)


def _level_4(rest: Region) -> Iterator[Variable | None]:
    while rest.size >= 20:
        header = rest.part(0, 20).read()
        order = "<" if int.from_bytes(header[:4], "little") < 1000 else ">"
        code, rows, columns, is_complex, name_size = struct.unpack(f"{order}5I", header)
        if code >= 2000 or is_complex > 1:
            raise ValueError(code)
        dtype = np.dtype(order + _LEVEL_4_TYPES[code // 10 % 10])
        size, at = rows * columns * dtype.itemsize, 20 + name_size
        parts = [(rest.part(at + half * size, size), dtype) for half in range(1 + is_complex)]
        yield _plain(_text(rest.part(20, name_size).read()), rows, columns, code % 10 != 0, parts)
        rest = rest.part(at + len(parts) * size)


def _elements(rest: Region, order: str) -> Iterator[tuple[int, Region]]:
    """The type and the contents of each level 5 element."""
    while rest.size >= 8:
        kind, size = struct.unpack(f"{order}2I", rest.part(0, 8).read())
        if kind >> 16:  # a small element keeps its size and contents within those 8 bytes
            yield kind & 0xFFFF, rest.part(4, min(4, kind >> 16))
            rest = rest.part(8)
        else:
            yield kind, rest.part(8, size)
            rest = rest.part(8 + size + (0 if kind == _COMPRESSED else -size % 8))


def _level_5(body: Region, order: str, spool: Spool) -> Iterator[Variable | None]:
    for kind, contents in _elements(body, order):
        if kind == _COMPRESSED:
            kind, contents = next(_elements(_inflate(contents, spool), order), (0, contents))
        yield from _matrix(contents, order) if kind == _MATRIX else [None]


def _matrix(contents: Region, order: str, name: str | None = None) -> Iterator[Variable | None]:
    """The variables in a matrix element, and None for each that is left out, to be counted."""
    elements = _elements(contents, order)
    head = [part for _, part in islice(elements, 3)]
    flags = struct.unpack(f"{order}I", head[0].part(0, 4).read())[0] if len(head) == 3 else 0
    kind = flags & 0xFF
    if kind not in (_STRUCT_CLASS, _TEXT_CLASS, *_NUMERIC_CLASSES):
        yield None
        return
    shape = np.frombuffer(head[1].read(), f"{order}u4").tolist()
    name = name or _text(head[2].read())
    parts = list(islice(elements, 2))
    if kind == _STRUCT_CLASS and shape == [1, 1]:
        yield None
        (size,), fields = struct.unpack(f"{order}I", parts[0][1].read()), parts[1][1].read()
        for at, (_, field) in zip(range(0, len(fields), size), elements, strict=False):
            yield from _matrix(field, order, f"{name}.{_text(fields[at : at + size])}")
    elif kind != _STRUCT_CLASS and len(shape) == 2 and name and parts:
        if flags & _COMPLEX_FLAG and len(parts) < 2:
            raise InputError(contents.path, f"the file is cut before the Q part of {name}.")
        typed = [(stored, np.dtype(order + _LEVEL_5_TYPES[code])) for code, stored in parts]
        yield _plain(name, shape[0], shape[1], kind == _TEXT_CLASS, typed)
    else:
        yield None


def _inflate(packed: Region, spool: Spool) -> Region:
    start, inflater = spool.size, zlib.decompressobj()
    for at in range(0, packed.size, _BLOCK):
        data = packed.part(at, _BLOCK).read()
        while not inflater.eof and (block := inflater.decompress(data, _BLOCK)):
            if spool.size - start > 1 << 32:  # more than an element's tag can describe
                raise ValueError(spool.size)
            spool.append(block)
            data = inflater.unconsumed_tail
    return spool.region().part(start)


def _text(stored: bytes) -> str:
    return stored.partition(b"\0")[0].decode("ascii", "replace")


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import h5py

    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, RuntimeError, KeyError, ValueError, TypeError, OverflowError) as error:
        raise InputError(path, f"the MAT file is damaged ({error}).") from error


def _hdf5(path: Path) -> Iterator[Variable | None]:
    with _opened(path) as file:
        # Whoever asks for more than the limit must not leave the file open.
        listed = list(islice(_group(path.absolute(), file), MAX_MEMBERS + 1))
    return iter(listed)


def _group(path: Path, group: Any) -> Iterator[Variable | None]:
    import h5py

    for key in group:
        # Links and external storage may lead to other files, so they are never followed.
        is_own = isinstance(group.get(key, getlink=True), h5py.HardLink) and key[:1] != "#"
        item = group[key] if is_own else None
        if isinstance(item, h5py.Dataset) and not (item.external or item.is_virtual):
            yield _dataset(path, item)
        else:
            yield None
            yield from _group(path, item) if isinstance(item, h5py.Group) else ()


def _dataset(path: Path, dataset: Any) -> Variable | None:
    is_complex = dataset.dtype.names == ("real", "imag")
    is_numeric = is_complex or dataset.dtype.kind in "fiu"
    if not is_numeric or dataset.ndim != 2 or dataset.attrs.get("MATLAB_empty"):
        return None
    if math.prod(dataset.chunks or ()) * dataset.dtype.itemsize > MAX_CHUNK_BYTES:
        raise InputError(path, f"its chunks are over the limit of {MAX_CHUNK_BYTES >> 20} MiB.")
    key, (rows, columns) = dataset.name, dataset.shape

    def read(index: int, real_type: type, start: int, count: int) -> np.ndarray:
        span = slice(start, start + count)
        with _opened(path) as file, np.errstate(over="ignore", invalid="ignore"):
            values = file[key][span, index] if rows >= columns else file[key][index, span]
            if is_complex and real_type is np.float32:
                return values.astype([("real", "f4"), ("imag", "f4")]).view(np.complex64)
            return (values["real"] if is_complex else values).astype(real_type)

    length, width = max(rows, columns), min(rows, columns)
    return Variable(
        key[1:].replace("/", "."),
        length,
        width,
        np.array_equal(dataset.attrs.get("MATLAB_class"), b"char"),
        lambda index: Recording(partial(read, index, np.float32), length, UNSTATED, is_complex),
        partial(read, 0, np.float64),
    )
