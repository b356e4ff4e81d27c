"""From a pair folder to a data set, as the video-frames paper makes its own."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rasterleak.errors import InputError, SettingError
from rasterleak.files import datasets
from rasterleak.files.datasets import Accepted, Manifest, Patch, Rejected, Split
from rasterleak.files.images import write_image
from rasterleak.files.output import PathLike, protect_inputs, staged
from rasterleak.files.pairs import list_pairs
from rasterleak.files.stored import encode
from rasterleak.lab.aligning import align_pairs, require_screens
from rasterleak.lab.options import Options, printable
from rasterleak.progress import Progress, silent
from rasterleak.raster.threads import in_parallel
from rasterleak.simulate.augmentation import (
    AUGMENTATIONS,
    PATCH_PX,
    augment,
    stroke_share,
    text_patch,
)

_FOLDERS = ("train", "validation", "overlays")
_VALIDATION_SHARE = 0.2
_FEWEST_PATCHES = 5
_LEAST_STROKES = 0.001


def make_dataset(
    pairs: PathLike,
    output: PathLike,
    *,
    count: int = 4000,
    seed: int = 0,
    orb_only: bool = False,
    progress: Progress = silent,
    **settings: Any,
) -> Manifest:
    """Align a pair folder, and write `count` augmented patches, split 4:1 by screen.

    ORB is tried first, and unless `orb_only` the aligner of `assess` after it. `settings` are
    those of `assess` for reading captures.
    """
    if not _FEWEST_PATCHES <= count <= datasets.MAX_PATCHES:
        raise SettingError(f"--count is from {_FEWEST_PATCHES} to {datasets.MAX_PATCHES}.")
    listed, output, rng = list_pairs(pairs), Path(output), np.random.default_rng(seed)
    _protect(output, Path(pairs))
    require_screens(pairs, len({pair.screen for pair in listed}), 2, "has")
    aligned, left_out = align_pairs(
        listed,
        Options(**settings),
        least_px=PATCH_PX,
        aligner="orb" if orb_only else "orb-first",
        progress=progress,
    )

    def name(path: Path) -> str:
        return printable(path.relative_to(pairs).as_posix())

    pictures, screen_of = {}, {}
    accepted: list[Accepted] = []
    for one in aligned:
        capture, (frame, screen) = name(one.pair.capture), one.pictures()
        if stroke_share(screen) < _LEAST_STROKES:
            left_out.append((one.pair.capture, f"{one.pair.screen.name} shows no text."))
            continue
        pictures[capture], screen_of[capture] = (frame, screen), name(one.pair.screen)
        overlay = f"overlays/{len(accepted) + 1:03}-{printable(one.pair.capture.stem)[:100]}.png"
        accepted.append(Accepted(capture, overlay, one.alignment))
    screens = sorted(set(screen_of.values()))
    require_screens(pairs, len(screens), 2, "aligned with", left_out)
    held_out, patches = validation_screens(screens, rng), list[Patch]()
    sizes: dict[Split, int] = {"validation": round(count * _VALIDATION_SHARE)}
    for split, size in {"train": count - sizes["validation"], **sizes}.items():
        captures = [c for c in pictures if (screen_of[c] in held_out) == (split == "validation")]
        for turn, kind in enumerate(rng.permutation(np.resize(AUGMENTATIONS, size)).tolist()):
            capture = captures[turn % len(captures)]
            box = text_patch(rng, pictures[capture][1])
            patches.append(Patch(len(patches), split, screen_of[capture], capture, box, kind))
    rejected = tuple(Rejected(name(path), printable(reason)) for path, reason in left_out)
    manifest = Manifest(datasets.FORMAT, seed, tuple(accepted), rejected, tuple(patches))
    _write(manifest, pictures, output, progress)
    return manifest


def validation_screens(screens: Sequence[str], rng: np.random.Generator) -> set[str]:
    count = max(round(len(screens) * _VALIDATION_SHARE), 1)
    return {screens[index] for index in rng.permutation(len(screens))[:count]}


def _protect(output: Path, pairs: Path) -> None:
    """An earlier data set is replaced whole, and nothing else ever is."""
    protect_inputs([output / datasets.MANIFEST], [])
    folders = [folder for name in _FOLDERS if (folder := output / name).exists()]
    if any(pairs.resolve().is_relative_to(folder.resolve()) for folder in folders):
        raise InputError(pairs, "the data set would replace this input. Choose another -o.")
    ours = set()
    if (output / datasets.MANIFEST).exists():
        earlier = datasets.read_manifest(output)
        ours = {path for patch in earlier.patches for path in patch.files(output)}
        ours |= {output / one.overlay for one in earlier.accepted}
    for folder in folders:
        for path in folder.iterdir() if folder.is_dir() else [folder]:
            if path not in ours:
                raise InputError(path, "the data set would replace this. Choose another -o.")


def _write(
    manifest: Manifest,
    pictures: dict[str, tuple[np.ndarray, np.ndarray]],
    output: Path,
    progress: Progress,
) -> None:
    with staged(output) as scratch:

        def write(patch: Patch) -> None:
            frame, screen = (picture[patch.box.slices] for picture in pictures[patch.capture])
            rng = np.random.default_rng([manifest.seed, patch.number])
            both = augment(frame, patch.augmentation, rng), screen  # type: ignore[arg-type]
            for path, picture in zip(patch.files(scratch), both, strict=True):
                write_image(path, picture)

        for folder in _FOLDERS:
            (scratch / folder).mkdir()
        for one in manifest.accepted:
            frame, screen = pictures[one.capture]
            write_image(scratch / one.overlay, np.dstack([frame, screen // 2 + frame // 2, frame]))
        for number, _ in enumerate(in_parallel(write, manifest.patches)):
            progress("Writing patches", number / len(manifest.patches))
        (scratch / datasets.MANIFEST).write_bytes(encode(manifest))
