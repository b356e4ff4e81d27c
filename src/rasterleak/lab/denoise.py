"""Denoising frame files."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from rasterleak.denoise.filters import adaptive_wiener, median_filter
from rasterleak.denoise.model import load_model
from rasterleak.denoise.restore import restore
from rasterleak.errors import InputError, SettingError
from rasterleak.files.frames import is_frame
from rasterleak.files.images import render, write_image
from rasterleak.files.output import PathLike, protect_inputs, staged
from rasterleak.frame import Box, Frame
from rasterleak.lab.captures import open_frame, open_picture
from rasterleak.lab.options import Options
from rasterleak.progress import Progress, silent

Method = Literal["auto", "awf", "median"]


def denoise_files(
    inputs: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    method: Method = "auto",
    model: PathLike | None = None,
    iq_image: bool = False,
    crop: Box | None = None,
    window: int | None = None,
    small_window: int = 3,
    threshold: float = 0.85,
    progress: Progress = silent,
) -> list[Path]:
    """Write `NAME.png` and `NAME.ink.png` for each frame, on its own grid, and return them.

    "auto" is the restorer. The filters "awf" and "median" take `window` (13 and 3 by default), and
    "awf" the two settings after it. They cannot tell text from the rest: their ink is their
    picture, stretched, and inverted where that makes the page light.
    """
    paths = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))
    if method not in get_args(Method):
        raise SettingError(f"there is no method {method!r}. Choose {', '.join(get_args(Method))}.")
    if model is not None and method != "auto":
        raise SettingError(f"--method {method} uses no model. Leave one of the two out.")
    owners: dict[str, Path] = {}
    for path in paths:
        if not is_frame(path):
            raise InputError(
                path, "this is no frame. For a recording, run rasterleak raster first."
            )
        for name in _names(path):
            if owners.setdefault(name.casefold(), path) != path:
                other = owners[name.casefold()]
                raise InputError(path, f"both this and {other} would be written to {name}.")
    outputs = [Path(output, name) for path in paths for name in _names(path)]
    protect_inputs(outputs, [*paths, model])
    options = Options(iq_image=iq_image, crop=crop)
    for number, path in enumerate(paths):
        progress(path.name, number / len(paths))
        if method == "auto":
            restored = restore(open_frame(path, options), model=load_model(model))
            pictures = restored.picture, restored.ink
        else:
            grey = open_picture(path, options)
            if method == "median":
                grey = median_filter(grey, window=window or 3)
            else:
                grey = adaptive_wiener(
                    grey, window=window or 13, small_window=small_window, threshold=threshold
                )
            pictures = grey, _dark_on_light(render(Frame(grey)))
        with staged(output) as scratch:
            for name, picture in zip(_names(path), pictures, strict=True):
                write_image(scratch / name, picture)
    return outputs


def _names(path: Path) -> tuple[str, str]:
    return f"{path.stem}.png", f"{path.stem}.ink.png"


def _dark_on_light(picture: np.ndarray) -> np.ndarray:
    """Text is the minority, so it pulls the mean away from the median towards its own side."""
    return picture if picture.mean() <= np.median(picture) else 1 - picture
