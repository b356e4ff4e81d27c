"""A pair folder's captures on their screens' grids, to learn from."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from rasterleak.assessment import Alignment
from rasterleak.errors import InputError, SettingError
from rasterleak.files.images import render, to_bytes, to_grey
from rasterleak.files.output import PathLike
from rasterleak.files.pairs import Pair
from rasterleak.frame import Frame
from rasterleak.lab.captures import open_frame
from rasterleak.lab.examine import examine, on_screen_grid
from rasterleak.lab.known import Known, open_screen
from rasterleak.lab.options import Options
from rasterleak.measure.alignment import align
from rasterleak.progress import Progress, silent
from rasterleak.raster.blanking import crop_to_picture

Aligner = Literal["auto", "orb", "orb-first"]
LeftOut = list[tuple[Path, str]]

_SURELY_TRIED = 8  # captures, however little time there is


@dataclass(frozen=True, eq=False)
class Aligned:
    pair: Pair
    frame: Frame  # on the screen's grid
    screen: Known
    alignment: Alignment

    @property
    def pixels(self) -> np.ndarray:
        assert self.screen.pixels is not None
        return self.screen.pixels

    def pictures(self) -> tuple[np.ndarray, np.ndarray]:
        """The frame and the screen, as grey bytes."""
        return to_bytes(render(self.frame)), to_bytes(to_grey(self.pixels))


def align_pairs(
    pairs: Sequence[Pair],
    options: Options,
    *,
    least_px: tuple[int, int],
    aligner: Aligner = "auto",
    seconds: float = math.inf,
    progress: Progress = silent,
) -> tuple[list[Aligned], LeftOut]:
    """Those that align, and why the others do not. Screens take turns, in case time runs out.

    "orb" is the video-frames paper's way. "auto" is that of `assess`, which the restorer helps.
    """
    known = {
        screen: open_screen(Options(screen=screen, mode=options.mode))
        for screen in dict.fromkeys(pair.screen for pair in pairs)
    }
    for path, screen in known.items():
        assert screen.pixels is not None
        if np.less(screen.pixels.shape[:2], least_px).any():
            raise InputError(path, f"a screen needs {least_px[1]}×{least_px[0]} pixels or more.")
    by_screen = (list(group) for _, group in itertools.groupby(pairs, lambda pair: pair.screen))
    turns = [pair for turn in itertools.zip_longest(*by_screen) for pair in turn if pair]
    deadline = time.monotonic() + seconds
    aligned, left_out = [], []
    for number, pair in enumerate(turns):
        progress(f"Aligning {pair.capture.name}", number / len(turns))
        if number >= min(len(known), _SURELY_TRIED) and time.monotonic() > deadline:
            left_out.append((pair.capture, "there was no time for it. Raise --minutes."))
            continue
        try:
            aligned.append(_align(pair, known[pair.screen], options, aligner))
        except (InputError, SettingError) as error:
            left_out.append((pair.capture, getattr(error, "cause", str(error))))
    return aligned, left_out


def _align(pair: Pair, screen: Known, options: Options, aligner: Aligner) -> Aligned:
    assert screen.pixels is not None
    whole = open_frame(pair.capture, options)
    if aligner != "auto":
        frame = crop_to_picture(whole, screen.mode)
        if alignment := align(render(frame), screen.pixels, method="orb"):
            return Aligned(pair, on_screen_grid(frame, alignment), screen, alignment)
    if aligner != "orb":
        examined = examine(whole, model=options.model, mode=screen.mode, screen=screen.pixels)
        if examined.alignment:
            return Aligned(pair, examined.frame, screen, examined.alignment)
    how = " by ORB, even after the median and Wiener filters" if aligner == "orb" else ""
    raise InputError(pair.capture, f"it does not align with {pair.screen.name}{how}.")


def require_screens(
    folder: PathLike, screens: int, least: int, verb: str, left_out: Sequence[tuple[Path, str]] = ()
) -> None:
    if screens < least:
        why = "one to learn from and one to check on" if least == 2 else "one for each fold"
        reasons = "".join(f" {path.name}: {reason}" for path, reason in left_out[:10])
        raise InputError(
            folder, f"this folder {verb} {screens} screen(s), and it takes {least}: {why}.{reasons}"
        )
