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
from rasterleak.simulate.conducted import simulate_conducted
from rasterleak.simulate.recordings import simulate_recording
from rasterleak.simulate.screens import random_screen

_SUFFIXES = (".sigmf-meta", ".sigmf-data")
_CHUNK = 1 << 20
_CLAMP_SETTINGS = {"sample_rate_hz", "duration_s", "snr_db", "clock_error_ppm", "clamp"}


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

    The mode is by default the screen's size at 60 Hz, or 1280x720@60 (for a clamp, 1024x768@60).
    A smaller screen is shown in the top left corner. With `bits` the samples are stored as
    integers. `settings` are those of `simulate_recording`. With `link="clamp"` they are those of
    `simulate_conducted`, and the recording has two channels: the clamp, then the probe.
    """
    rng = np.random.default_rng(seed)
    mode = parse_mode(mode) if isinstance(mode, str) else mode
    if screen is None:
        mode = mode or parse_mode(
            "1024x768@60" if settings.get("link") == "clamp" else "1280x720@60"
        )
        pixels = random_screen(rng, mode.width, mode.height, style="page", size_px=24).pixels
    else:
        pixels, mode = _fill_mode(screen, mode)
    base = Path(stem).with_suffix("") if Path(stem).suffix in _SUFFIXES else Path(stem)
    protect_inputs([f"{base}{suffix}" for suffix in _SUFFIXES], [screen])
    if settings.get("link") == "clamp":
        del settings["link"]
        if bits is not None or not display_on or set(settings) - _CLAMP_SETTINGS:
            raise SettingError(
                "--link clamp takes only --mode, --sample-rate, --duration, --snr, --clock-error "
                "and --seed."
            )
        return _write_conducted(pixels, mode, base, rng=rng, **settings)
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


def _write_conducted(pixels: np.ndarray, mode: VideoMode, stem: Path, **settings: Any) -> Path:
    traces = simulate_conducted(pixels, mode, **settings)
    return write_sigmf(
        stem,
        [np.stack([traces.clamp, traces.probe], axis=1)],
        sample_rate_hz=traces.sample_rate_hz,
        datatype="rf32_le",
        description=f"Simulated by rasterleak: {mode.name}. Channel 1 is a clamp, and 2 a probe.",
        channels=2,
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
