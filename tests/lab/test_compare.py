import json

import numpy as np
import pytest

import rasterleak
from rasterleak import Recording, compare


@pytest.fixture(scope="module")
def before(record, save, tmp_path_factory):
    folder = tmp_path_factory.mktemp("before")
    rasterleak.assess(save(with_noise(record, 0)), output=folder)
    return folder


def with_noise(record, signal_db, noise_db=0, seed=8, **settings):
    """The leak and the noise set apart, as a bench has them."""
    leak = record(snr_db=60, **settings).read() * 10 ** (signal_db / 20)
    noise = record("off", seed=seed, **settings).read() * 10 ** (noise_db / 20 + 0.3)
    return Recording.from_array(leak + noise, settings.get("sample_rate_hz", 12e6))


def test_a_step_of_8_db_is_measured(before, record, save, tmp_path, command):
    result = command("compare", before, save(with_noise(record, -8, seed=9)), "-o", tmp_path)
    assert result.returncode == 0
    (found,) = json.loads((tmp_path / "compare.json").read_text())["differences"]
    assert found["change"] == "better"
    assert found["signal_change_db"] == pytest.approx(-8, abs=0.5)
    assert found["snr_change_db"] == pytest.approx(-8, abs=0.5)
    assert found["noise_change_db"] == pytest.approx(0, abs=0.3)
    assert 0 < found["uncertainty_db"] < 1
    assert (tmp_path / "after/report.html").is_file()


@pytest.mark.parametrize(("signal_db", "noise_db"), [(0, 10), (-10, -10)], ids=["noise", "gain"])
def test_more_noise_or_less_gain_is_no_cure(before, record, save, tmp_path, signal_db, noise_db):
    (found,) = compare(before, save(with_noise(record, signal_db, noise_db)), tmp_path).differences
    assert found.change == "unknown"
    assert "only if the noise stayed the same" in found.notes[0]


def test_nothing_left_is_at_least_so_much_lower(before, record, save, tmp_path):
    (found,) = compare(before, save(with_noise(record, -200)), tmp_path).differences
    assert (found.change, found.after.verdict) == ("better", "not-detected")
    expected = found.before.leak_snr_db - found.after.floor_snr_db
    assert found.at_least_lower_db == pytest.approx(expected, abs=0.3)
    assert "at least" in found.summary


def test_a_dead_receiver_is_no_cure(before, save, tmp_path):
    dead = save(Recording.from_array(np.zeros(10**6, np.complex64), 12e6))
    assert compare(before, dead, tmp_path).change == "unknown"


def test_other_receiver_settings_are_incomparable(before, record, save, tmp_path):
    after = save(record("off", sample_rate_hz=6e6), center_frequency_hz=125e6)
    (found,) = compare(before, after, tmp_path).differences
    assert (found.comparable, found.change, found.at_least_lower_db) == (False, "unknown", None)
    assert "75 MHz and 125 MHz" in found.summary
    assert "12 MS/s and 6 MS/s" in found.summary


def test_frames_rank_by_what_is_read_and_give_no_db(pair, page, leak, tmp_path):
    half = page.copy()
    half[110:] = 255
    rasterleak.write_image(tmp_path / "half.png", rasterleak.render(leak(half)))
    (found,) = compare(pair / "frame.png", tmp_path / "half.png", tmp_path / "a").differences
    assert (found.change, found.signal_change_db, found.snr_change_db) == ("better", None, None)
    assert (
        compare(tmp_path / "a/after", tmp_path / "a/before/report.json", tmp_path).change == "worse"
    )


def test_two_sweeps_compare_by_frequency_worst_first(record, save, tmp_path):
    for side, levels in (("before", {75: 0, 125: -8, 175: -200}), ("after", {75: -200, 125: 0})):
        (tmp_path / side).mkdir()
        for mhz, level in levels.items():
            recording = with_noise(record, level, duration_s=0.1)
            save(
                recording,
                name=f"{side}{mhz}",
                center_frequency_hz=mhz * 1e6,
                folder=tmp_path / side,
            )
        rasterleak.sweep(tmp_path / side, tmp_path / f"{side}-sweep", workers=1)
    found = compare(tmp_path / "before-sweep", tmp_path / "after-sweep", tmp_path / "out")
    rows = [(row.before.center_frequency_hz / 1e6, row.change) for row in found.differences]
    assert rows == [(125, "worse"), (75, "better"), (175, "unknown")]
    assert found.change == "worse"


def test_a_folder_with_no_report_is_refused(before, tmp_path, command):
    result = command("compare", before, tmp_path, "-o", tmp_path / "out")
    assert (result.returncode, "holds no report" in result.stderr) == (2, True)


def test_the_earlier_timing_finds_a_trace_that_a_blind_search_misses(
    before, record, save, tmp_path
):
    after = save(with_noise(record, -48))
    assert rasterleak.assess(after).verdict == "not-detected"
    (found,) = compare(before, after, tmp_path).differences
    assert (found.change, found.after.verdict) == ("better", "detected")
    assert 20 < found.at_least_lower_db < 48
