import json
from dataclasses import replace

import numpy as np
import pytest

import rasterleak
from rasterleak.recording import Capture

LAB_MONITOR = rasterleak.parse_mode("800x600@60")


def test_a_recording_needs_no_hints(record, save, tmp_path, command):
    (tmp_path / "bench.toml").write_text('Device = "Terminal 7"\n[antenna]\ngain_db = 6.5\n')
    path = save(record(clock_error_ppm=100))
    result = command(
        "assess", path, "--bench", tmp_path / "bench.toml", "--fail-on", "detected", "-o", tmp_path
    )
    assert result.returncode == 1
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["verdict"] == "readable"
    assert report["leak_snr_db"] == pytest.approx(3, abs=1)
    assert report["signal_level_db"] - report["noise_level_db"] == pytest.approx(
        report["leak_snr_db"]
    )
    assert report["timing"]["refresh_hz"] == pytest.approx(25.175e6 / 800 / 525 * 1.0001, rel=1e-6)
    assert (report["timing"]["total_lines"], report["timing"]["mode"]) == (525, "640x480@60")
    assert report["provenance"]["bench"] == {"device": "Terminal 7", "antenna.gain_db": "6.5"}
    assert "leaves from pier" in (tmp_path / "text.txt").read_text()


@pytest.mark.parametrize(
    "change",
    [lambda x: x * 1e-9, lambda x: x + 0.4, lambda x: x.imag + 1j * x.real],
    ids=["gain", "offset", "swap"],
)
def test_gain_offset_and_swapped_parts_leave_the_verdict(record, change):
    found = rasterleak.assess(rasterleak.Recording.from_array(change(record().read()), 12e6))
    assert found.verdict == "readable"
    assert found.leak_snr_db == pytest.approx(3, abs=1)


def test_a_retuned_recording_is_reported_at_the_frequency_that_leaks(record):
    quiet = record("off").read()
    joined = rasterleak.Recording.from_array(np.r_[quiet, record().read()], 12e6)
    tunings = (Capture(0, 100e6), Capture(len(quiet), 75e6))
    found = rasterleak.assess(replace(joined, captures=tunings))
    assert (found.verdict, found.center_frequency_hz) == ("readable", 75e6)


def test_a_display_that_is_off_is_not_detected_down_to_a_floor(
    record, save, pair, tmp_path, command
):
    command("assess", pair / "frame.png", "-o", tmp_path)
    result = command("assess", save(record("off")), "--fail-on", "detected", "-o", tmp_path)
    found = rasterleak.load_assessment(tmp_path)
    assert (result.returncode, found.verdict, found.timing) == (0, "not-detected", None)
    assert -30 < found.floor_snr_db < -15
    assert (tmp_path / "text.txt").read_text() == ""
    assert rasterleak.read_frame_image(tmp_path / "ink.png").data.min() == 1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: 0 * x,
        lambda x: np.nan * x,
        lambda x: x[:2000],
        lambda x: np.sign(x.real) + 1j * np.sign(x.imag),
    ],
    ids=["zeros", "nan", "short", "clipped"],
)
def test_a_dead_receiver_passes_nothing(record, save, tmp_path, command, spoil):
    path = save(rasterleak.Recording.from_array(spoil(record("off").read()), 12e6))
    result = command("assess", path, "--fail-on", "readable", "-o", tmp_path)
    assert (result.returncode, rasterleak.load_assessment(tmp_path).verdict) == (1, "inconclusive")


@pytest.mark.parametrize(
    "settings", [{"scrambled": True}, {"spread_percent": 0.5}, {"duration_s": 0.012}]
)
def test_a_leak_that_does_not_repeat_is_still_a_leak(record, settings):
    assert rasterleak.assess(record(**settings)).verdict in ("detected", "readable")


def test_a_narrow_band_is_called_the_receivers_limit(record):
    notes = " ".join(rasterleak.assess(record(sample_rate_hz=2.4e6)).notes)
    assert "every 10.5 pixels" in notes
    assert "no evidence of safety" in notes


@pytest.fixture(scope="module")
def monitor(record):
    return record("other", mode=LAB_MONITOR, seed=5, snr_db=10, clock_error_ppm=-30)


def test_the_screen_picks_its_display_from_two(record, monitor, save, whole_screen):
    found = rasterleak.assess(save(record(), monitor), screen=whole_screen)
    assert {d.total_lines: d.carries_screen for d in found.displays} == {628: False, 525: True}
    assert (len(found.displays), found.timing.mode) == (2, "640x480@60")


def test_the_labs_monitor_is_not_blamed_on_the_device(record, monitor, save):
    ambient = save(monitor, record("off", seed=8))
    quiet = rasterleak.assess(save(monitor, record("off", seed=9)), ambient=ambient)
    assert (quiet.verdict, quiet.text) == ("not-detected", ())
    assert [display.in_ambient for display in quiet.displays] == [True]
    leaking = rasterleak.assess(save(monitor, record()), ambient=ambient)
    assert leaking.verdict in ("detected", "readable")
    assert {d.total_lines: d.in_ambient for d in leaking.displays} == {628: True, 525: False}
    assert leaking.timing.total_lines == 525


def test_a_leak_far_stronger_than_the_ambient_one_is_the_devices(record, save):
    found = rasterleak.assess(save(record(snr_db=6)), ambient=save(record(snr_db=-8)))
    assert (found.verdict, found.timing.in_ambient) == ("readable", False)


def test_the_demo_reads_its_page(tmp_path, command):
    assert command("demo", "-o", tmp_path).returncode == 0
    found = rasterleak.load_assessment(tmp_path)
    assert found.verdict == "readable"
    assert found.scores.cer < 0.05
    assert "quick brown fox" in (tmp_path / "text.txt").read_text()


def test_a_card_finds_a_leak_that_the_blind_search_cannot(tmp_path):
    (path,) = rasterleak.write_cards("640x480@60", tmp_path / "card.png")
    pixels, mode = rasterleak.read_screen(path), rasterleak.parse_mode("640x480@60")

    def record(screen):
        rng = np.random.default_rng(1)
        return rasterleak.simulate_recording(
            screen, mode, rng=rng, sample_rate_hz=8e6, snr_db=-36, clock_error_ppm=-210
        )

    assert rasterleak.assess(record(pixels)).verdict == "not-detected"
    found = rasterleak.assess(record(pixels), screen=path)
    assert (found.verdict, found.below_floor) == ("detected", True)
    assert found.line_rate_hz == pytest.approx(25.175e6 / 800 * (1 - 210e-6), rel=3e-5)
    assert "the screen predicts" in " ".join(found.notes)
    assert rasterleak.assess(record(None), screen=path).verdict == "not-detected"


def test_a_scrambled_leak_beside_the_labs_monitor_is_still_found(record, monitor, save):
    ambient = save(monitor, record("off", seed=8))
    found = rasterleak.assess(save(monitor, record(scrambled=True)), ambient=ambient)
    assert found.verdict == "detected"
    assert found.line_rate_hz == pytest.approx(25.175e6 / 800, rel=1e-4)
