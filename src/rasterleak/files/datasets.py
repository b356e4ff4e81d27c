"""A data set: patches of frames and screens as PNG files, and a manifest that lists them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from rasterleak.assessment import Alignment
from rasterleak.errors import InputError
from rasterleak.files.images import read_frame_image, to_bytes
from rasterleak.files.output import PathLike
from rasterleak.files.stored import decode, read_small
from rasterleak.frame import Box

FORMAT = 1
MANIFEST = "manifest.json"
MAX_PATCHES = 100_000

Split = Literal["train", "validation"]


@dataclass(frozen=True)
class Patch:
    number: Annotated[int, msgspec.Meta(ge=0)]
    split: Split
    screen: str
    capture: str  # within the pair folder
    box: Box  # on the screen
    augmentation: str

    def files(self, folder: PathLike) -> tuple[Path, Path]:
        """Its frame's and its screen's."""
        stem = Path(folder, self.split, f"{self.number:05}")
        return stem.with_suffix(".frame.png"), stem.with_suffix(".screen.png")


@dataclass(frozen=True)
class Accepted:
    capture: str
    overlay: str
    alignment: Alignment


@dataclass(frozen=True)
class Rejected:
    capture: str
    reason: str


@dataclass(frozen=True)
class Manifest:
    format: int
    seed: int
    accepted: tuple[Accepted, ...]
    rejected: tuple[Rejected, ...]
    patches: tuple[Patch, ...]


def read_manifest(folder: PathLike) -> Manifest:
    path = Path(folder, MANIFEST)
    return decode(read_small(path), Manifest, path, what="data set", newest=FORMAT)


def read_patch(folder: PathLike, patch: Patch) -> tuple[np.ndarray, np.ndarray]:
    """Its frame and its screen, as grey bytes."""
    pictures = []
    for path in patch.files(folder):
        pictures.append(to_bytes(read_frame_image(path).data))
        if pictures[-1].shape != (256, 512):
            raise InputError(path, "a data set's patches have 512×256 pixels, and this has not.")
    return pictures[0], pictures[1]
