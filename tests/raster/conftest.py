from functools import cache

import numpy as np
import pytest

from rasterleak.modes import parse_mode
from rasterleak.simulate.recordings import simulate_recording
from rasterleak.simulate.screens import text_screen


@cache
def _written(mode, seed):
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("abcdefghij klmnopqrs"), 44)) for _ in range(10)]
    width, height = min(mode.width, 640), min(mode.height, 480)
    pixels = text_screen(words, width, height, size_px=22).pixels
    return np.pad(pixels, ((0, mode.height - height), (0, mode.width - width), (0, 0)), "wrap")


@pytest.fixture(scope="session")
def written():
    """A screen full of random words."""
    return lambda mode="640x480", seed=0: _written(parse_mode(mode), seed)


@pytest.fixture(scope="session")
def record(written):
    """A small recording: 0.15 s at 6 MS/s and −5 dB, with the clock 40 ppm fast."""

    def make(mode="640x480", *, seed=0, **settings):
        defaults = {
            "screen": written(mode),
            "sample_rate_hz": 6e6,
            "duration_s": 0.15,
            "snr_db": -5,
            "clock_error_ppm": 40,
            "tuning_offset_hz": 123_456,
        }
        rng = np.random.default_rng(seed)
        return simulate_recording(mode=parse_mode(mode), rng=rng, **defaults | settings)

    return make
