from dataclasses import replace

import numpy as np
import pytest

from rasterleak.errors import SettingError
from rasterleak.raster import stretch
from rasterleak.raster.views import narrowed
from rasterleak.recording import Capture, Recording

COUNTING = replace(
    Recording.from_array(np.arange(1000), 100),
    captures=(Capture(0, 1e6), Capture(200, 2e6), Capture(400, 3e6), Capture(900, 4e6)),
)


def test_a_stretch_keeps_its_samples_and_tunings():
    cut = stretch(COUNTING, 3, 2.5)
    assert cut.read().tolist() == list(range(300, 550))
    assert cut.captures == (Capture(0, 2e6), Capture(100, 3e6))
    assert stretch(COUNTING, 9, 50).samples == 100
    assert stretch(COUNTING, None, None) is COUNTING


@pytest.mark.parametrize("span", [(10, None), (-1, 1), (np.nan, 1), (0, 0), (0, np.nan)])
def test_a_stretch_outside_the_recording_is_refused(span):
    with pytest.raises(SettingError, match=r"--start|--duration"):
        stretch(COUNTING, *span)


def test_a_narrowed_band_holds_its_own_tone_alone_wherever_it_is_read():
    times = np.arange(200_000) / 1e6
    samples = np.exp(2j * np.pi * 260e3 * times) + np.exp(2j * np.pi * -100e3 * times)
    band = narrowed(Recording.from_array(samples, 1e6), 250e3, 8)
    expected = np.exp(2j * np.pi * 10e3 * times[::8])
    assert np.abs(band.read() - expected)[100:-100].max() < 0.01
    assert np.allclose(band.read(5000, 3000), band.read()[5000:8000], atol=1e-5)
