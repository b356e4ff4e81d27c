"""The JSON in what users keep: reports, sweeps, cards and models. Each states its format."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from rasterleak.errors import InputError
from rasterleak.files.output import PathLike

MAX_STORED_BYTES = 64_000_000

_Stored = TypeVar("_Stored")


@dataclass(frozen=True)
class _Versioned:
    format: int


def encode(value: Any) -> bytes:
    """Indented JSON of dataclasses, containers and NumPy values. What is not finite is null."""
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=lambda x: x.tolist())) + b"\n"


def decode(
    content: bytes | str, kind: type[_Stored], path: PathLike, *, what: str, newest: int
) -> _Stored:
    try:
        if msgspec.json.decode(content, type=_Versioned).format > newest:
            raise InputError(path, f"a newer rasterleak made this {what}. Upgrade to use it.")
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(path, f"this is no rasterleak {what}, or is damaged: {error}.") from error


def read_small(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_STORED_BYTES + 1)
    except OSError as error:
        raise InputError(path, f"{error.strerror}.") from error
    if len(content) > MAX_STORED_BYTES:
        raise InputError(path, f"this file is over the limit of {MAX_STORED_BYTES // 10**6} MB.")
    return content
