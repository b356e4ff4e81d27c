"""Telling frames from recordings, and opening either as a frame."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from rasterleak.errors import InputError
from rasterleak.files.frames import is_frame, load_frame
from rasterleak.files.images import is_image, read_frame_image, render
from rasterleak.files.output import PathLike
from rasterleak.files.recordings import recording_files
from rasterleak.frame import Frame
from rasterleak.lab.options import Options

_FREQUENCY = re.compile(r"(?<![\d.,])(\d+(?:\.\d+)?)[ _]?([MG])Hz", re.IGNORECASE)


def capture_files(path: PathLike) -> list[Path]:
    """Every file that a frame or a recording consists of."""
    return [Path(path)] if is_frame(path) else recording_files(path)


def open_frame(path: PathLike, options: Options) -> Frame:
    """Read a frame, or average one from the strongest display in a recording."""
    if is_image(path):
        return read_frame_image(path, iq_image=options.iq_image, crop=options.crop)
    if is_frame(path):
        return load_frame(path)
    from rasterleak.raster import find_timing, rasterize, stretch

    recording = stretch(options.open(path), options.start_s, options.duration_s)
    timing = find_timing(recording, mode=options.video_mode)
    if timing is None:
        raise InputError(path, "no display's timing was found in this recording.")
    return rasterize(recording, timing)


def open_picture(path: PathLike, options: Options) -> np.ndarray:
    """A frame as a picture from 0 to 1. A plain image keeps its own grey levels."""
    frame = open_frame(path, options)
    return frame.data if is_image(path) and not options.iq_image else render(frame)


def frequency_in_name(path: PathLike) -> float | None:
    """The one frequency that a file's name states with its unit, as `hdmi_742.5MHz.png` does."""
    match _FREQUENCY.findall(Path(path).stem):
        case [(number, prefix)]:
            return float(number) * (1e6 if prefix in "Mm" else 1e9)
    return None
