"""The one writer: an output appears whole or not at all, and never replaces an input."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rasterleak.errors import InputError

PathLike = str | os.PathLike[str]

_SCRATCH = ".rasterleak-"
_ABANDONED_S = 24 * 3600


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
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(folder)
        with TemporaryDirectory(prefix=_SCRATCH, dir=folder, ignore_cleanup_errors=True) as scratch:
            yield Path(scratch)
            try:
                _move(Path(scratch), folder)
            except (KeyboardInterrupt, SystemExit):  # or old and new files would stay mixed
                _move(Path(scratch), folder)
                raise
    except OSError as error:
        raise InputError(folder, f"cannot write here: {error.strerror or error}.") from error


def _move(scratch: Path, folder: Path) -> None:
    for path in sorted(set(scratch.iterdir()) - set(scratch.glob(f"{_SCRATCH}*"))):
        if path.is_dir() and (folder / path.name).is_dir():  # it goes with the scratch folder
            (folder / path.name).replace(scratch / f"{_SCRATCH}{path.name}")
        path.replace(folder / path.name)


def _remove_abandoned(folder: Path) -> None:
    """A process that is killed leaves its scratch folder. A recent one may still be in use."""
    for scratch in folder.glob(f"{_SCRATCH}????????"):
        with suppress(OSError):
            written = max(path.stat().st_mtime for path in (scratch, *scratch.iterdir()))
            if time.time() - written > _ABANDONED_S:
                shutil.rmtree(scratch)


def _identity(path: PathLike) -> tuple[int, int]:
    status = Path(path).stat()
    return status.st_dev, status.st_ino
