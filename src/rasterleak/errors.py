"""The errors that rasterleak raises on purpose."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager


class RasterleakError(Exception):
    """The root of every error whose message tells the user what is wrong and what to do."""


class InputError(RasterleakError):
    """A file that cannot be used as it is."""

    def __init__(self, path: str | os.PathLike[str], cause: str) -> None:
        super().__init__(path, cause)
        self.path = os.fspath(path)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class SettingError(RasterleakError, ValueError):
    """An option or argument that is out of range or does not fit the input."""


class MissingDependencyError(RasterleakError):
    """An optional package is needed. The message gives the install command."""


@contextmanager
def blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put a file's name to what is found wrong with its samples."""
    try:
        yield
    except SettingError as error:
        raise InputError(path, str(error)) from error
