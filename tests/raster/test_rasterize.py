import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from rasterleak.errors import SettingError
from rasterleak.modes import parse_mode
from rasterleak.raster import find_timing, rasterize
from rasterleak.recording import Capture, Recording
from rasterleak.simulate.interference import Bursts, Tone
from rasterleak.timing import Timing

MODE = parse_mode("640x480")
TIMING = Timing(MODE.refresh_hz * (1 + 40e-6), MODE.total_lines, MODE)


def likeness(data, reference):
    """The share of a raster's detail that a reference explains, wherever that starts."""
    own, other = (np.fft.fft(one.ravel() - one.mean()) for one in (data, reference))
    cross = np.fft.fftshift(own * other.conj())
    best = np.abs(np.fft.ifft(cross, 4 * len(cross), norm="forward")).max()
    return best**2 / np.vdot(own, own).real / np.vdot(other, other).real


def snr_db(frame, reference):
    share = likeness(frame.data, reference.data)
    return 10 * np.log10(share / (1 - share))


@pytest.fixture(scope="module")
def clean(record):
    return rasterize(record(snr_db=60, duration_s=0.06), TIMING)


@pytest.mark.parametrize("link", ["vga", "conducted"])
def test_the_frame_is_the_screen_on_its_pixel_grid(record, written, link):
    recording = record(link=link, sample_rate_hz=40e6, duration_s=0.06, snr_db=20)
    frame = rasterize(recording, TIMING)
    assert frame.kind == {"vga": "complex", "conducted": "real"}[link]
    assert frame.data.dtype == {"vga": np.complex64, "conducted": np.float32}[link]
    assert likeness(frame.data, np.pad(written()[..., 0] / 255, ((0, 45), (0, 160)))) > 0.85


@pytest.mark.parametrize(
    ("level_db", "settings"),
    [
        (5, {}),
        (-15, {"duration_s": 0.4}),
        (-5, {"drift_ppm_per_s": 5}),
        (-5, {"linewidth_hz": 3}),
    ],
    ids=str,
)
def test_averaging_gains_the_count_of_frames(record, clean, level_db, settings):
    recording = record(snr_db=level_db, **settings)
    frame = rasterize(recording, TIMING)
    assert frame.frames_averaged == int(recording.duration_s * TIMING.refresh_hz)
    gain_db = snr_db(frame, clean) - level_db
    assert gain_db == pytest.approx(10 * np.log10(frame.frames_averaged), abs=0.5)
    mean_ppm = 40 + settings.get("drift_ppm_per_s", 0) * recording.duration_s / 2
    assert (frame.timing.refresh_hz / MODE.refresh_hz - 1) * 1e6 == pytest.approx(mean_ppm, abs=0.4)
    assert frame.notes == ()


@pytest.mark.parametrize("link", ["tmds", "vga", "conducted"])
@pytest.mark.parametrize("level_db", [10, -20])
def test_the_leak_is_measured(record, link, level_db):
    frame = rasterize(record(link=link, snr_db=level_db, duration_s=0.4), TIMING)
    assert abs(frame.leak_snr_db - level_db) < min(4 * frame.leak_snr_uncertainty_db, 0.6)
    assert frame.leak_snr_db == pytest.approx(10 * np.log10(frame.signal_power / frame.noise_power))
    expected = np.sqrt(frame.noise_power / frame.frames_averaged)
    assert frame.noise_level == pytest.approx(expected, rel=0.03)


def test_levels_are_in_the_recordings_unit(record):
    plain = rasterize(record(), TIMING)
    tiny = rasterize(Recording.from_array(record().read() * 1e-9, 6e6), TIMING)
    assert tiny.signal_power / plain.signal_power == pytest.approx(1e-18, rel=1e-3, abs=0)
    assert np.abs(tiny.data * 1e9 - plain.data).max() < 0.05 * plain.noise_level


@pytest.mark.parametrize("link", ["tmds", "vga"])
def test_the_carrier_has_one_phase_over_the_frame(record, link):
    settings = {"tuning_offset_hz": -2.2e6, "sample_rate_hz": 12e6, "drift_ppm_per_s": 1}
    frame = rasterize(record(link=link, snr_db=10, **settings), TIMING)
    assert frame.carrier_offset_hz == pytest.approx(-2.2e6 + 3 * 25.175 * 40.075, abs=3)
    columns = frame.data.mean(axis=0)
    flattest = np.abs(frame.data - columns).mean(axis=0) / np.abs(columns)
    steady = frame.data[:, np.argsort(flattest)[:40]].mean(axis=1)
    assert np.quantile(np.abs(np.angle(steady / steady.mean())), 0.85) < 0.12


@pytest.mark.parametrize(
    "interferer", [Tone(-1.1e6, 15), Tone(0, 15), Bursts(37, 1e-3, 20)], ids=str
)
def test_interferers_stay_out_of_the_picture(record, clean, interferer):
    frame = rasterize(record(interferers=[interferer]), TIMING)
    assert snr_db(frame, clean) > -5 + 10 * np.log10(8) - 1
    on_air = {Tone(-1.1e6, 15): 31.6, Tone(0, 15): 0}.get(interferer, 3.7)
    assert frame.leak_snr_db == pytest.approx(-5 - 10 * np.log10(1 + on_air), abs=0.7)


def test_frames_after_dropped_samples_are_realigned(record, clean):
    frame = rasterize(record(duration_s=0.3, dropouts=[(0.09, 777), (0.2, 250_000)]), TIMING)
    assert frame.frames_averaged >= 14
    assert snr_db(frame, clean) == pytest.approx(-5 + 10 * np.log10(frame.frames_averaged), abs=0.5)
    assert frame.timing.refresh_hz == pytest.approx(TIMING.refresh_hz, rel=1e-6)
    assert "dropped 2 time" in frame.notes[0]


@pytest.mark.parametrize("changed_rows", [slice(None), slice(100, 160)], ids=["page", "two rows"])
def test_only_the_longest_still_stretch_is_averaged(record, written, changed_rows):
    later = written().copy()
    later[changed_rows] = written(seed=1)[changed_rows]
    settings = {"link": "vga", "snr_db": 5, "duration_s": 0.3}
    frame = rasterize(record(later_screens=[(0.1, later)], **settings), TIMING)
    assert 0.1 <= frame.start_s < 0.15
    assert frame.frames_averaged >= 9
    assert "screen changed" in frame.notes[0]
    still = rasterize(record(screen=later, **settings | {"snr_db": 60}), TIMING)
    assert snr_db(frame, still) > 5 + 10 * np.log10(frame.frames_averaged) - 0.5


def test_a_moving_picture_is_not_smeared_in_silence(record):
    frame = rasterize(record(link="vga", snr_db=10, scroll_lines=7), TIMING)
    assert any("smeared" in note for note in frame.notes)


def test_the_stretch_with_a_leak_is_used_though_the_rest_is_longer(record):
    samples = np.r_[record(screen=None, duration_s=0.3).read(), record().read()]
    frame = rasterize(Recording.from_array(samples, 6e6), TIMING)
    assert frame.start_s == pytest.approx(0.3, abs=0.02)
    assert frame.leak_snr_db == pytest.approx(-5, abs=0.5)


def test_nothing_is_averaged_across_a_retune(record):
    captures = (Capture(0, 75e6), Capture(300_000, 150e6))
    frame = rasterize(replace(record(), captures=captures), TIMING)
    assert (frame.frames_averaged, frame.start_s) == (5, pytest.approx(0.05, abs=1e-4))
    assert "150 MHz" in frame.notes[0]


def test_a_swept_clock_falls_back_on_magnitudes(record):
    settings = {"link": "vga", "snr_db": 5}
    frame = rasterize(record(spread_percent=0.5, **settings), TIMING)
    plain = rasterize(record(**settings), TIMING, method="magnitude")
    assert (frame.kind, frame.leak_snr_db, frame.frames_averaged) == ("magnitude", None, 8)
    assert "spread-spectrum" in frame.notes[0]
    assert plain.kind == "magnitude"
    assert likeness(frame.data, plain.data) > 0.75


def test_a_real_recording_with_a_carrier_is_mixed_down(record):
    narrow = record(link="vga", snr_db=10, tuning_offset_hz=0).read()
    wide = np.fft.ifft(np.fft.fftshift(np.fft.fft(narrow)), 3 * len(narrow)).real
    recording = Recording.from_array(wide, 18e6)
    frame = rasterize(recording, find_timing(recording))
    assert frame.carrier_offset_hz == pytest.approx(3e6 + 3 * 25.175 * 40, abs=5)
    assert frame.leak_snr_db == pytest.approx(10, abs=0.5)


def test_an_oscilloscope_trace_is_narrowed_to_the_picture(record):
    frame = rasterize(record(link="conducted", sample_rate_hz=380e6, duration_s=0.034), TIMING)
    assert (frame.kind, frame.data.shape) == ("real", (525, 800))
    assert frame.leak_snr_db == pytest.approx(-5, abs=0.5)


def test_a_modes_nominal_rate_is_timing_enough(record):
    frame = rasterize(record(clock_error_ppm=-250), Timing(MODE.refresh_hz, 525))
    assert frame.timing.refresh_hz == pytest.approx(MODE.refresh_hz * (1 - 250e-6), rel=5e-7)
    assert "columns are an estimate" in frame.notes[0]


def test_noise_gives_no_level_and_says_so(record):
    frame = rasterize(record(screen=None), TIMING)
    assert frame.leak_snr_db is None
    assert "Nothing repeats" in frame.notes[0]


def test_memory_does_not_grow_with_length(record):
    peaks = []
    for duration_s in (0.2, 2.0):
        recording = record(sample_rate_hz=2.4e6, duration_s=duration_s, snr_db=5)
        recording = Recording.from_array(recording.read(), 2.4e6)
        tracemalloc.start()
        frame = rasterize(recording, TIMING)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert frame.frames_averaged == 119
    assert frame.leak_snr_db == pytest.approx(5, abs=0.2)
    assert peaks[1] < 1.2 * peaks[0]


def test_what_cannot_be_rastered_says_why(record):
    with pytest.raises(SettingError, match="no timing"):
        rasterize(record(), None)
    with pytest.raises(SettingError, match="less than one frame"):
        rasterize(record(duration_s=0.01), TIMING)
    with pytest.raises(SettingError, match="zero"):
        rasterize(Recording.from_array(np.zeros(300_000), 6e6), TIMING)
    with pytest.raises(SettingError, match="coherent or magnitude"):
        rasterize(record(), TIMING, method="best")
