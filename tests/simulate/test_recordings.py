import numpy as np
import pytest

from rasterleak.errors import SettingError
from rasterleak.modes import parse_mode
from rasterleak.simulate.interference import Bursts, Hum, Tone
from rasterleak.simulate.recordings import simulate_recording

MODE = parse_mode("320x200@60/400x250")
RATE_HZ = 3e6
FRAME = 50_000  # samples
SCREEN = np.kron(
    np.random.default_rng(0).integers(256, size=(50, 40, 3)), np.ones((4, 8, 1))
).astype("u1")


def simulate(screen=SCREEN, **settings):
    settings = {"sample_rate_hz": RATE_HZ, "duration_s": 0.1, "snr_db": 80} | settings
    return simulate_recording(screen, MODE, rng=np.random.default_rng(1), **settings)


def frames(**settings):
    return simulate(**settings).read().reshape(-1, FRAME)


@pytest.mark.parametrize("link", ["tmds", "vga", "conducted"])
@pytest.mark.parametrize("snr_db", [10, -10])
def test_snr_is_what_repeats_less_the_carrier_over_the_rest(link, snr_db):
    rows = frames(link=link, snr_db=snr_db, duration_s=0.5)
    noise = rows.var(axis=0, ddof=1).mean()
    signal = rows.mean(axis=0).var() - noise / len(rows)
    assert 10 * np.log10(signal / noise) == pytest.approx(snr_db, abs=0.1)
    assert np.iscomplexobj(rows) == (link != "conducted")


def test_any_stretch_is_the_same_in_any_order():
    settings = {"snr_db": 0, "linewidth_hz": 10, "interferers": [Bursts(50, 1e-3)], "dither": True}
    late = simulate(**settings).read(200_001, 70_000)
    assert np.array_equal(late, simulate(**settings).read()[200_001:270_001])


def test_the_clock_moves_the_frames_by_fractions_of_a_sample_and_the_carrier_with_them():
    recording = simulate(link="vga", clock_error_ppm=127, tuning_offset_hz=2e4)
    assert recording.center_frequency_hz == 3 * 6e6 - 2e4
    carrier_hz = 2e4 + 18e6 * 127e-6
    samples = recording.read() * np.exp(-2j * np.pi * carrier_hz * np.arange(300_000) / RATE_HZ)
    first, second = samples[:FRAME], samples[FRAME : 2 * FRAME]
    early = FRAME - FRAME / (1 + 127e-6)
    moved = np.fft.ifft(np.fft.fft(first) * np.exp(2j * np.pi * np.fft.fftfreq(FRAME) * early))
    assert np.std((second - moved)[500:-500]) < 0.01 * np.std(first)


def test_nothing_is_aliased_into_the_band():
    spectrum = np.abs(np.fft.fftshift(np.fft.fft(frames()[0]))) ** 2
    assert spectrum[:200].mean() < 0.01 * spectrum[5000:10_000].mean()


def test_dropped_samples_are_missing_from_the_rest():
    whole, cut = simulate().read(), simulate(dropouts=[(0.02, 1234)]).read()
    assert np.allclose(cut[:60_000], whole[:60_000], atol=1e-3)
    assert np.allclose(cut[60_000:-1234], whole[61_234:], atol=1e-3)


@pytest.mark.parametrize(
    ("settings", "like_next", "like_next_but_one"),
    [
        ({}, True, True),
        ({"dither": True}, False, True),
        ({"scrambled": True}, False, False),
        ({"scroll_lines": 3}, False, False),
        ({"spread_percent": 0.5}, False, False),
        ({"later_screens": [(0.034, SCREEN[::-1])]}, True, False),
    ],
    ids=lambda value: str(list(value)) if isinstance(value, dict) else "",
)
def test_which_frames_repeat(settings, like_next, like_next_but_one):
    rows = frames(**settings)
    same = [np.std(rows[later] - rows[0]) < 0.01 * np.std(rows[0]) for later in (1, 4)]
    assert same == [like_next, like_next_but_one]


@pytest.mark.parametrize("source", [Tone(1e5, 6), Hum(50, 6), Bursts(50, 0.02, 6)], ids=str)
def test_an_interferer_lies_its_level_above_the_noise(source):
    noise, both = (simulate(None, interferers=one).read() for one in ([], [source]))
    assert np.mean(np.abs(both) ** 2) / np.mean(np.abs(noise) ** 2) == pytest.approx(4.98, rel=0.05)
    share = abs(np.vdot(noise, both)) ** 2 / np.vdot(noise, noise).real / np.vdot(both, both).real
    assert 10 * np.log10(1 / share - 1) == pytest.approx(6, abs=0.3)


def test_quantisation():
    recording = simulate(bits=6)
    counts = recording.read().view(np.float32) * 32
    assert np.array_equal(counts, counts.round())
    assert recording.full_scale == 31 / 32


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"screen": SCREEN[1:]}, "shape"),
        ({"link": "hdmi"}, "one of"),
        ({"tuning_offset_hz": 2e6}, "out of the band"),
        ({"duration_s": 0}, "duration"),
        ({"snr_db": np.nan}, "SNR"),
        ({"sample_rate_hz": 100}, "sample rate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_settings_say_why(settings, cause):
    with pytest.raises(SettingError, match=cause):
        simulate(**settings)
