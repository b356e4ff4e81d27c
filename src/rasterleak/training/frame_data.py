"""Patches for the video-frames paper's networks: from a data set, a pair folder or simulation."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from rasterleak.errors import InputError
from rasterleak.files.datasets import MANIFEST, read_manifest, read_patch
from rasterleak.files.images import render, to_bytes, to_grey
from rasterleak.files.pairs import list_pairs
from rasterleak.lab.aligning import align_pairs, require_screens
from rasterleak.lab.dataset import validation_screens
from rasterleak.progress import Progress
from rasterleak.simulate.augmentation import AUGMENTATIONS, PATCH_PX, augment, text_patch
from rasterleak.simulate.frames import simulate_frame
from rasterleak.simulate.lettering import Lettering
from rasterleak.simulate.screens import random_screen
from rasterleak.training.settings import Settings

Pictures = tuple[np.ndarray, np.ndarray]
"""A frame and its screen on one grid, as grey bytes."""

_SIMULATED_KEPT, _SIMULATED_USES = 300, 4


@dataclass(frozen=True, eq=False)
class Source:
    """A patch of a data set, or a whole frame that is still to be cut and augmented."""

    screen: str
    load: Callable[[], Pictures]
    is_whole: bool

    def patch(self, rng: np.random.Generator, *, augmented: bool = True) -> Pictures:
        frame, screen = self.load()
        if not self.is_whole:
            return frame, screen
        where = text_patch(rng, screen).slices
        kind = AUGMENTATIONS[rng.integers(len(AUGMENTATIONS))] if augmented else "none"
        return augment(frame[where], kind, rng), screen[where]


@dataclass(frozen=True)
class Patches:
    sources: list[Source]
    held_out: set[str]  # screens
    files: list[Path]
    notes: tuple[str, ...] = ()


def load_patches(settings: Settings, progress: Progress) -> Patches:
    assert settings.pairs is not None
    folder, least = Path(settings.pairs), settings.folds or 2
    if (folder / MANIFEST).exists():
        patches = read_manifest(folder).patches
        require_screens(folder, len({one.screen for one in patches}), least, "has")
        held_out = {one.screen for one in patches if one.split == "validation"}
        if {one.split for one in patches} != {"train", "validation"} or any(
            one.screen in held_out for one in patches if one.split == "train"
        ):
            raise InputError(folder / MANIFEST, "its screens are not split in two. Make it again.")
        sources = [Source(one.screen, partial(read_patch, folder, one), False) for one in patches]
        return Patches(sources, held_out, [folder / MANIFEST])
    pairs = list_pairs(folder)
    require_screens(folder, len({pair.screen for pair in pairs}), least, "has")
    aligned, left_out = align_pairs(pairs, settings.options, least_px=PATCH_PX, progress=progress)
    sources = [
        Source(one.pair.screen.name, partial(tuple, one.pictures()), True)  # type: ignore[arg-type]
        for one in aligned
    ]
    screens = sorted({source.screen for source in sources})
    require_screens(folder, len(screens), least, "aligned with", left_out)
    notes = tuple(f"Left out {path}: {reason}" for path, reason in left_out)
    held_out = validation_screens(screens, np.random.default_rng(settings.seed))
    return Patches(sources, held_out, [pair.capture for pair in pairs], notes)


def drawn_patches(rng: np.random.Generator, sources: Sequence[Source]) -> Iterator[Pictures]:
    """Epochs without end."""
    while True:
        for index in rng.permutation(len(sources)):
            yield sources[index].patch(rng)


def simulated_patches(rng: np.random.Generator, lettering: Lettering) -> Iterator[Pictures]:
    kept: deque[Source] = deque(maxlen=_SIMULATED_KEPT)
    while True:
        kept.append(simulated_source(rng, lettering))
        for _ in range(min(_SIMULATED_USES, len(kept))):
            yield kept[rng.integers(len(kept))].patch(rng)


def simulated_source(rng: np.random.Generator, lettering: Lettering) -> Source:
    screen = random_screen(rng, *PATCH_PX[::-1], lettering=lettering).pixels
    pictures = to_bytes(render(simulate_frame(screen, rng=rng))), to_bytes(to_grey(screen))
    return Source("simulated", lambda: pictures, True)
