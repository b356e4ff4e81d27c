import numpy as np
import pytest

import rasterleak

MODE = rasterleak.parse_mode("640x480@60")


@pytest.fixture(scope="session")
def record(page, other_page):
    """Simulates a short recording of `page`, of `other_page` or of a display that is off."""

    def simulate(what="page", *, mode=MODE, seed=3, **settings):
        pixels = {"page": page, "other": other_page, "off": None}[what]
        if pixels is not None:
            margins = (0, mode.height - len(pixels)), (0, mode.width - 640), (0, 0)
            pixels = np.pad(pixels, margins, constant_values=255)
        settings = {"sample_rate_hz": 12e6, "duration_s": 0.2, "snr_db": 3} | settings
        return rasterleak.simulate_recording(
            pixels, mode, rng=np.random.default_rng(seed), **settings
        )

    return simulate


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Writes the sum of some recordings, times a gain, as SigMF."""

    def write(*recordings, gain=1, name="bench", center_frequency_hz=75e6, folder=None):
        return rasterleak.write_sigmf(
            (folder or tmp_path_factory.mktemp("recording")) / name,
            [sum(recording.read() for recording in recordings) * np.float32(gain)],
            sample_rate_hz=recordings[0].sample_rate_hz,
            center_frequency_hz=center_frequency_hz,
        )

    return write


@pytest.fixture(scope="session")
def whole_screen(tmp_path_factory, page):
    path = tmp_path_factory.mktemp("screen") / "screen.png"
    rasterleak.write_image(path, np.pad(page, ((0, 192), (0, 0), (0, 0)), constant_values=255))
    return path
