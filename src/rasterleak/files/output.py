"""The one writer: an output appears whole or not at all, and never replaces an input."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rasterleak.errors import InputError

PathLike = str | os.PathLike[str]


def protect_inputs(outputs: Iterable[PathLike], inputs: Iterable[PathLike | None]) -> None:
    """Refuse outputs that cannot be written or that are inputs, under any name or link."""
    kept = {_identity(path): path for path in inputs if path is not None and Path(path).exists()}
    for output in map(Path, outputs):
        if output.is_dir():
            raise InputError(output, "a folder is in the way of this output. Choose another -o.")
        if output.exists() and _identity(output) in kept:
            raise InputError(
                kept[_identity(output)], "an output would replace this input. Choose another -o."
            )
        parent = next(folder for folder in output.absolute().parents if folder.exists())
        if not parent.is_dir():
            raise InputError(parent, "this is a file, not a folder. Choose another -o.")


@contextmanager
def staged(folder: PathLike) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` once all of them are written."""
    folder = Path(folder)
    scratch = None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".rasterleak-", dir=folder))
        yield scratch
        for path in sorted(scratch.iterdir()):
            if path.is_dir() and (folder / path.name).is_dir():  # it goes with the scratch folder
                (folder / path.name).replace(Path(tempfile.mkdtemp(dir=scratch), path.name))
            path.replace(folder / path.name)
    except OSError as error:
        raise InputError(folder, f"cannot write here: {error.strerror or error}.") from error
    finally:
        if scratch is not None:
            shutil.rmtree(scratch, ignore_errors=True)


def _identity(path: PathLike) -> tuple[int, int]:
    status = Path(path).stat()
    return status.st_dev, status.st_ino
