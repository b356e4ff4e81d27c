"""Write a simulated recording."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rasterleak.errors import InputError, SettingError
from rasterleak.files.images import read_screen
from rasterleak.files.output import PathLike, protect_inputs
from rasterleak.files.recordings import write_sigmf
from rasterleak.modes import VideoMode, parse_mode
from rasterleak.progress import Progress, silent
from rasterleak.simulate.recordings import simulate_recording
from rasterleak.simulate.screens import random_screen

_SUFFIXES = (".sigmf-meta", ".sigmf-data")
_CHUNK = 1 << 20


def simulate_file(
    screen: PathLike | None,
    stem: PathLike,
    *,
    mode: VideoMode | str | None = None,
    display_on: bool = True,
    seed: int = 0,
    bits: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Path:
    """Write a SigMF recording of a screen's image file, or of a random page, and return its path.

    The mode is by default the screen's size at 60 Hz, or 1280x720@60. A smaller screen is shown in
    the top left corner. With `bits` the samples are stored as integers. `settings` are those of
    `simulate_recording`.
    """
    rng = np.random.default_rng(seed)
    mode = parse_mode(mode) if isinstance(mode, str) else mode
    if screen is None:
        mode = mode or parse_mode("1280x720@60")
        pixels = random_screen(rng, mode.width, mode.height, style="page", size_px=24).pixels
    else:
        pixels, mode = _fill_mode(screen, mode)
    base = Path(stem).with_suffix("") if Path(stem).suffix in _SUFFIXES else Path(stem)
    protect_inputs([f"{base}{suffix}" for suffix in _SUFFIXES], [screen])
    shown = pixels if display_on else None
    recording = simulate_recording(shown, mode, rng=rng, bits=bits, **settings)

    def chunks() -> Iterator[np.ndarray]:
        for start in range(0, recording.samples, _CHUNK):
            progress("Simulating", start / recording.samples)
            yield recording.read(start, _CHUNK)

    number = "f32_le" if bits is None or bits > 16 else "i16_le" if bits > 8 else "i8"
    return write_sigmf(
        base,
        chunks(),
        sample_rate_hz=recording.sample_rate_hz,
        center_frequency_hz=recording.center_frequency_hz,
        datatype=("c" if recording.is_complex else "r") + number,
        description=f"Simulated by rasterleak: {mode.name if display_on else 'no display'}.",
    )


def _fill_mode(screen: PathLike, mode: VideoMode | None) -> tuple[np.ndarray, VideoMode]:
    pixels = read_screen(screen)
    height, width = pixels.shape[:2]
    try:
        mode = mode or parse_mode(f"{width}x{height}")
    except SettingError as error:
        cause = f"no display is {width}×{height} pixels. Pass --mode, for example 1280x720@60."
        raise InputError(screen, cause) from error
    if width > mode.width or height > mode.height:
        raise InputError(screen, f"its {width}×{height} pixels do not fit --mode {mode.name}.")
    margins = ((0, mode.height - height), (0, mode.width - width), (0, 0))
    return np.pad(pixels, margins), mode
