"""Pair folders: `NAME.png`, what a screen showed, beside `NAME/`, the captures of it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from rasterleak.errors import InputError
from rasterleak.files.frames import is_frame
from rasterleak.files.images import is_image
from rasterleak.files.output import PathLike
from rasterleak.files.recordings import is_recording


@dataclass(frozen=True)
class Pair:
    screen: Path
    capture: Path


def list_captures(folder: Path) -> list[Path]:
    """The frames and recordings in a folder, by name."""
    return [
        path
        for path in sorted(folder.iterdir())
        if path.is_file()
        and not path.name.startswith(".")
        and (is_frame(path) or is_recording(path))
    ]


def list_pairs(folder: PathLike) -> list[Pair]:
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(folder, "there is no such folder.")
    pairs = []
    for screen in filter(is_image, list_captures(folder)):
        captures = screen.with_suffix("")
        found = list_captures(captures) if captures.is_dir() else []
        if not found:
            raise InputError(screen, f"this screen has no captures. Put them in {captures}.")
        pairs += [Pair(screen, capture) for capture in found]
    if not pairs:
        raise InputError(folder, "holds no pairs: NAME.png beside a folder NAME with its captures.")
    return pairs
