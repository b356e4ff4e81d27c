"""Denoising files: frames and traces."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from rasterleak.denoise.filters import adaptive_wiener, median_filter
from rasterleak.denoise.restore import restore
from rasterleak.errors import InputError, SettingError
from rasterleak.files.frames import is_frame
from rasterleak.files.images import dark_on_light, render, write_image
from rasterleak.files.output import PathLike, protect_inputs, staged
from rasterleak.frame import Frame
from rasterleak.lab.captures import capture_files, open_frame, open_picture
from rasterleak.lab.options import Options
from rasterleak.progress import Progress, silent

Method = Literal["auto", "awf", "median", "s-dncnn", "wavelet"]


@dataclass(frozen=True)
class Denoised:
    """What was made of one input."""

    input: Path
    files: tuple[Path, ...]
    note: str | None = None  # for a trace: how it was denoised


def denoise_files(
    inputs: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    method: Method = "auto",
    window: int | None = None,
    small_window: int = 3,
    threshold: float = 0.85,
    progress: Progress = silent,
    **settings: Any,
) -> list[Denoised]:
    """Denoise each frame and each trace into the folder `output`.

    A frame gives `NAME.png` and `NAME.ink.png` on its own grid. "auto" is the restorer. The filters
    "awf" and "median" take `window` (13 and 3 by default), and "awf" the two settings after it.
    They cannot tell text from the rest: their ink is their picture, stretched, and inverted where
    that makes the page light.

    A trace gives a SigMF recording `NAME` in its own unit, and `NAME.plot.png`. Its methods are
    those of `denoise_trace`. `settings` are those of `assess` for reading inputs, and `model`.
    """
    paths = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))
    options = Options(**settings)
    _check(paths, method, options)
    outputs = {path: tuple(Path(output, name) for name in _names(path)) for path in paths}
    protect_inputs(
        [file for files in outputs.values() for file in files],
        [*(file for path in paths for file in capture_files(path)), options.model],
    )
    results = []
    for number, path in enumerate(paths):
        progress(path.name, number / len(paths))
        if not is_frame(path):
            from rasterleak.lab.denoise_trace import denoise_trace_file  # slow to import

            note = denoise_trace_file(path, outputs[path], method, options, progress)  # type: ignore[arg-type]
            results.append(Denoised(path, outputs[path], note))
            continue
        if method == "auto":
            restored = restore(open_frame(path, options), model=options.model)
            pictures = restored.picture, restored.ink
        else:
            grey = open_picture(path, options)
            if method == "median":
                grey = median_filter(grey, window=window or 3)
            else:
                grey = adaptive_wiener(
                    grey, window=window or 13, small_window=small_window, threshold=threshold
                )
            pictures = grey, dark_on_light(render(Frame(grey)))
        with staged(output) as scratch:
            for file, picture in zip(outputs[path], pictures, strict=True):
                write_image(scratch / file.name, picture)
        results.append(Denoised(path, outputs[path]))
    return results


def _check(paths: Sequence[Path], method: str, options: Options) -> None:
    if method not in get_args(Method):
        raise SettingError(f"there is no method {method!r}. Choose {', '.join(get_args(Method))}.")
    if options.model is not None and method not in ("auto", "s-dncnn"):
        raise SettingError(f"--method {method} uses no model. Leave one of the two out.")
    owners: dict[str, Path] = {}
    for path in paths:
        if method != "auto" and is_frame(path) != (method in ("awf", "median")):
            kind, other = ("frame", "traces") if is_frame(path) else ("recording", "frames")
            raise InputError(path, f"this is a {kind}, and --method {method} is for {other}.")
        for name in _names(path):
            if owners.setdefault(name.casefold(), path) != path:
                other = str(owners[name.casefold()])
                raise InputError(path, f"both this and {other} would be written to {name}.")


def _names(path: Path) -> list[str]:
    endings = (
        (".png", ".ink.png") if is_frame(path) else (".sigmf-meta", ".sigmf-data", ".plot.png")
    )
    return [(path.stem if path.is_file() else path.name) + ending for ending in endings]
