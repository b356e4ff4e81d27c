from dataclasses import replace

import numpy as np
import pytest

from rasterleak import open_recording, simulate_file
from rasterleak.modes import parse_mode
from rasterleak.raster import detect, find_timing
from rasterleak.recording import Capture, Recording
from rasterleak.simulate.interference import Bursts, Hum, Tone
from rasterleak.simulate.screens import text_screen

VGA_LINE_RATE_HZ = 25.175e6 / 800 * (1 + 40e-6)


def assert_locked(timing, name="640x480", error_ppm=40):
    mode = parse_mode(name)
    assert timing.total_lines == mode.total_lines
    assert timing.refresh_hz == pytest.approx(mode.refresh_hz * (1 + error_ppm * 1e-6), rel=1e-6)


def wrap(samples, rate_hz=6e6, **settings):
    return Recording.from_array(samples, rate_hz, **settings)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("800x600@60", {"clock_error_ppm": 100}),
        ("1024x768@70", {"clock_error_ppm": -300, "link": "vga"}),
        ("2560x1440@60", {"link": "vga", "harmonic": 1}),
        ("3440x1440@60", {"link": "conducted", "sample_rate_hz": 12e6}),
        ("1920x1080@60", {"sample_rate_hz": 2.4e6, "duration_s": 0.3}),
        ("1280x720@24", {"duration_s": 0.2}),
        ("720x480@240", {}),
        ("640x480@60", {"bits": 8, "interferers": [Tone(0, 15)]}),
        ("640x480@60", {"tuning_offset_hz": 4e6, "sample_rate_hz": 10e6}),
        ("640x480@60", {"interferers": [Tone(-1.1e6, 25)]}),
        ("640x480@60", {"interferers": [Hum(50, 5), Bursts(37, 1e-3, 15)]}),
        ("640x480@60", {"dither": True}),
        ("640x480@60", {"duration_s": 0.03, "snr_db": 0}),
        ("640x480@60", {"snr_db": 40}),
        ("640x480@60", {"snr_db": -18, "duration_s": 0.3}),
    ],
    ids=str,
)
def test_locks(record, name, settings):
    timing = find_timing(record(name, **settings))
    assert_locked(timing, name, settings.get("clock_error_ppm", 40))
    assert timing.mode.refresh_hz == pytest.approx(parse_mode(name).refresh_hz, rel=5e-4)


@pytest.mark.parametrize(
    "stored",
    [
        pytest.param(lambda x: wrap(x * 1e-9), id="near 1e-9"),
        pytest.param(lambda x: wrap(x * 1e12), id="near 1e12"),
        pytest.param(lambda x: wrap(x.imag + 1j * x.real), id="I and Q swapped"),
        pytest.param(lambda x: wrap(np.round(x * 2048) / 32768), id="12 bits in 16"),
        pytest.param(lambda x: wrap(x, center_frequency_hz=5.8e9), id="tuned above 2**31"),
        pytest.param(lambda x: wrap(np.where(np.arange(len(x)) % 9973, x, np.nan)), id="some NaN"),
    ],
)
def test_locks_however_the_samples_are_stored(record, stored):
    assert_locked(find_timing(stored(record().read())))


@pytest.mark.parametrize("pattern", ["white", "bars", "alternate lines", "one row", "like rows"])
def test_a_pattern_does_not_pass_for_the_line_or_the_frame(record, pattern):
    rows, columns = np.mgrid[:480, :640]
    grey = {
        "white": 255 + 0 * rows,
        "bars": columns // 40 % 2 * 255,
        "alternate lines": rows % 2 * 255,
        "one row": 255 - text_screen(["A lone line of text"], 640, 480, size_px=30).pixels[..., 0],
        "like rows": np.tile(np.random.default_rng(0).integers(2, size=(25, 640)) * 255, (20, 1)),
    }[pattern][:480]
    screen = np.dstack([grey.astype(np.uint8)] * 3)
    assert_locked(find_timing(record(screen=screen, link="vga", snr_db=0)))


def test_a_panel_in_no_standard_locks_and_takes_a_stated_size(record):
    recording = record("480x272@57/525x286")
    timing = find_timing(recording)
    assert_locked(timing, "480x272@57/525x286")
    assert timing.mode is None
    named = detect(recording, mode=parse_mode("480x272@57"))
    assert (named.timings[0].mode.width, named.timings[0].mode.total_lines) == (480, 286)
    assert "estimate" in named.notes[0]


def test_two_displays_are_listed_strongest_first_and_a_mode_picks_one(record):
    both = wrap(record(snr_db=-8).read() + record("800x600@75", seed=1, snr_db=3).read())
    strong, weak = detect(both).timings
    assert_locked(strong, "800x600@75")
    assert_locked(weak)
    assert_locked(find_timing(both, mode=parse_mode("640x480")))


def test_two_displays_in_one_mode_are_told_apart_by_their_clocks(record, written):
    other = record(seed=1, snr_db=-3, clock_error_ppm=-60, screen=written(seed=1))
    timings = detect(wrap(record(snr_db=0).read() + other.read())).timings
    slow, fast = sorted(timings, key=lambda timing: timing.refresh_hz)
    assert_locked(slow, error_ppm=-60)
    assert_locked(fast)


def test_a_wrong_mode_hides_no_leak(record):
    found = detect(record(), mode=parse_mode("1920x1080"))
    assert_locked(found.timings[0])
    assert "No display in 1920x1080@60" in found.notes[0]


@pytest.mark.parametrize(
    "settings",
    [
        {"duration_s": 0.008},
        {"spread_percent": 0.5, "snr_db": 0},
        {"scrambled": True},
        {"scroll_lines": 7},
        {"linewidth_hz": 2000, "snr_db": 0},
    ],
    ids=str,
)
def test_a_leak_that_does_not_repeat_exactly_is_found(record, settings):
    found = detect(record(**{"duration_s": 0.1} | settings))
    assert found.line_rate_hz == pytest.approx(VGA_LINE_RATE_HZ, rel=1e-3)
    assert found.problem is None


def test_frequency_modulated_video_gives_its_line_rate():
    position = np.arange(200_000) / 635.54 % 1
    level = np.where(position < 0.08, -0.4, np.sin(9 * position) ** 2 * (position > 0.17))
    noise = np.random.default_rng(0).normal(size=(2, len(level)))
    samples = np.exp(1j * np.cumsum(level + 0.05 * noise[0])) + 0.05 * noise[1]
    found = detect(wrap(samples, 10e6))
    assert 10e6 / found.line_rate_hz == pytest.approx(635.54, abs=0.02)
    assert not found.timings


@pytest.mark.parametrize("link", ["tmds", "conducted"])
@pytest.mark.parametrize(
    "interferers",
    [
        [],
        [Tone(0, 10), Tone(1e5, 20), Tone(-7e5, 0), Tone(1.3e6, -10)],
        [Hum(50, 10)],
        [Hum(60, 0), Bursts(120, 1e-4, 20)],
    ],
    ids=["noise", "tones", "hum", "bursts"],
)
def test_a_display_that_is_off_shows_nothing(record, link, interferers):
    found = detect(record(screen=None, link=link, interferers=interferers), thorough=False)
    assert (found.timings, found.line_rate_hz, found.problem) == ((), None, None)


@pytest.mark.parametrize("link", ["tmds", "vga", "conducted"])
def test_a_leak_at_the_stated_floor_is_found(record, link):
    floor_db = detect(record(screen=None, link=link)).floor_snr_db
    assert -18 < floor_db < -12
    assert detect(record(snr_db=floor_db, link=link), thorough=False).found_video


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: wrap(0 * x), "zero"),
        (lambda x: wrap(0 * x + 0.3j), "the same"),
        (lambda x: wrap(x * np.nan), "NaN"),
        (lambda x: wrap(np.where(x.real < 0.03, x, np.inf)), "infinite"),
        (lambda x: wrap(np.clip(x.view("f4"), -0.008, 0.008).view("c8")), "clipped"),
        (lambda x: wrap(x * (np.arange(len(x)) < len(x) // 2)), "constant"),
        (lambda x: wrap(x[:30_000]), "Record 0.3 s"),
        (lambda x: wrap(x[:3]), "Record 0.3 s"),
        (lambda x: wrap(x[:0]), "Record 0.3 s"),
        (lambda x: wrap(x[:48_000], 48e3), "too few"),
    ],
)
def test_an_unsound_recording_is_never_called_quiet(record, spoil, cause):
    with np.errstate(invalid="ignore"):
        recording = spoil(record(screen=None, duration_s=0.06).read())
    found = detect(recording)
    assert cause in found.problem
    assert (found.floor_snr_db, found.found_video) == (None, False)


def test_a_leak_at_one_end_or_one_tuning_is_found(record):
    small = {"sample_rate_hz": 2.4e6, "snr_db": 0}
    quiet, leak = record(screen=None, duration_s=1.0, **small), record(**small)
    joined = wrap(np.r_[quiet.read(), leak.read()], 2.4e6)
    assert_locked(find_timing(joined))
    retuned = detect(replace(joined, captures=(Capture(0, 100e6), Capture(quiet.samples, 75e6))))
    assert_locked(retuned.timings[0])
    assert "75 MHz" in retuned.notes[0]


def test_a_display_comes_before_a_switching_supply_that_makes_one_frame(tmp_path):
    path = simulate_file(None, tmp_path / "clamp", link="clamp")
    assert [one.total_lines for one in detect(open_recording(path)).timings][:1] == [806]


def test_the_evidence_shows_the_carrier_and_the_frame(record):
    found = detect(record(link="vga"))
    evidence = found.evidence
    assert len(evidence.lags_s) <= 2048 >= len(evidence.offsets_hz)
    carrier_hz = 123_456 + 3 * 25.175e6 * 40e-6
    assert evidence.offsets_hz[evidence.spectrum_db.argmax()] == pytest.approx(carrier_hz, abs=500)
    later = evidence.lags_s > 4e-3
    lag_s = evidence.lags_s[later][evidence.correlation_sigma[later].argmax()]
    assert lag_s * found.timings[0].refresh_hz == pytest.approx(1, abs=1e-4)
