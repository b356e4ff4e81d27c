"""The bench file: what a lab wants stated about its set-up."""

from __future__ import annotations

import tomllib
from typing import Any

from rasterleak.errors import InputError
from rasterleak.files.output import PathLike
from rasterleak.files.stored import read_small


def read_bench(path: PathLike) -> dict[str, str]:
    """Every key of a TOML file, in lower case, with its value as text. Tables are flattened."""
    try:
        return _flatten(tomllib.loads(read_small(path).decode("utf-8-sig")))
    except (ValueError, RecursionError) as error:
        raise InputError(
            path, f'this is no UTF-8 TOML file: {error}. Write lines such as distance = "3 m".'
        ) from error


def _flatten(table: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in table.items():
        name = prefix + key.lower()
        if isinstance(value, dict):
            flat |= _flatten(value, f"{name}.")
        else:
            flat[name] = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return flat
