"""The simulated recordings that the benchmarks of timing and averaging draw."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from rasterleak.modes import MODES, VideoMode
from rasterleak.recording import Recording
from rasterleak.simulate.interference import Bursts, Hum, Interferer, Tone
from rasterleak.simulate.recordings import simulate_recording
from rasterleak.simulate.screens import random_screen

LINKS = ("tmds", "vga", "conducted")


@dataclass(frozen=True)
class Case:
    """A recording, and the truth about it."""

    recording: Recording
    mode: VideoMode
    refresh_hz: float
    label: str


def draw_leak(seed: int, **fixed: object) -> Case:
    """Any mode, screen and link at ±300 ppm, 20 to 60 MS/s and −15 to 0 dB, for 0.3 s."""
    rng = np.random.default_rng(seed)
    mode = fixed.pop("mode", MODES[rng.integers(len(MODES))])
    settings = {
        "link": LINKS[seed % 3],
        "sample_rate_hz": rng.uniform(20e6, 60e6),
        "duration_s": 0.3,
        "snr_db": rng.uniform(-15, 0),
        "clock_error_ppm": rng.uniform(-300, 300),
        "drift_ppm_per_s": rng.uniform(-0.1, 0.1),
        "tuning_offset_hz": rng.uniform(-5e5, 5e5),
        "harmonic": 1,
    } | fixed
    recording = simulate_recording(_screen(seed % 40, mode), mode, rng=rng, **settings)
    error_ppm = settings["clock_error_ppm"] + settings["drift_ppm_per_s"] * recording.duration_s / 2
    label = (
        f"seed {seed}: {mode.name} {settings['link']} {recording.sample_rate_hz / 1e6:.1f} MS/s "
        f"{settings['snr_db']:.1f} dB"
    )
    return Case(recording, mode, mode.refresh_hz * (1 + error_ppm * 1e-6), label)


def draw_quiet(seed: int) -> Recording:
    """A display that is off: noise alone, or with tones, hum, bursts or all three."""
    rng = np.random.default_rng(seed)
    rate_hz = rng.uniform(20e6, 60e6)
    tones: list[Interferer] = [
        Tone(rng.uniform(-0.5, 0.5) * rate_hz * (n > 0), rng.uniform(-25, 20))
        for n in range(rng.integers(2, 7))
    ]
    hum: list[Interferer] = [Hum(float(rng.choice((50, 60))), rng.uniform(-10, 20))]
    bursts: list[Interferer] = [
        Bursts(rng.uniform(10, 250), rng.uniform(5e-5, 2e-3), rng.uniform(0, 25))
    ]
    return simulate_recording(
        None,
        MODES[0],
        rng=rng,
        link=LINKS[seed % 3],
        sample_rate_hz=rate_hz,
        duration_s=0.3,
        interferers=([], tones, hum, bursts, tones + hum + bursts)[seed % 5],
        bits=(None, 8)[seed % 2],
    )


def _screen(seed: int, mode: VideoMode) -> np.ndarray:
    """A random screen, enlarged to the mode as a desktop's scaling would: drawing 4K is slow."""
    pixels = _drawn(seed)
    rows = np.arange(mode.height) * min(len(pixels), mode.height) // mode.height
    columns = np.arange(mode.width) * min(pixels.shape[1], mode.width) // mode.width
    return pixels[rows][:, columns]


@cache
def _drawn(seed: int) -> np.ndarray:
    return random_screen(np.random.default_rng(seed), 1280, 800).pixels
