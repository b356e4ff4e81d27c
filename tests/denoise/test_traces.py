import json

import numpy as np
import pytest

import rasterleak
from rasterleak import Recording, denoise_trace
from rasterleak.denoise.windows import in_windows
from rasterleak.simulate.conducted import with_gaussian_noise

MODE = rasterleak.parse_mode("640x480@60")
RATE_HZ = 40e6


@pytest.fixture(scope="module")
def probe(lines):
    def record(duration_s, text=lines):
        screen = rasterleak.text_screen(text * 2, MODE.width, MODE.height, size_px=28).pixels
        rng = np.random.default_rng(0)
        return rasterleak.simulate_conducted(
            screen, MODE, rng=rng, sample_rate_hz=RATE_HZ, duration_s=duration_s, clock_error_ppm=40
        ).probe

    return record


def with_noise(clean, snr_db):
    return with_gaussian_noise(np.random.default_rng(1), clean, snr_db)


def snr_db(candidate, clean):
    return 10 * np.log10(np.sum(clean**2) / (np.sum((candidate - clean) ** 2) + 1e-30))


def denoised(samples, **settings):
    return denoise_trace(Recording.from_array(samples, RATE_HZ), **settings)


def linear(noisy, clean):
    pair = (Recording.from_array(one, 1) for one in (noisy, clean))
    return rasterleak.best_linear_filter(*pair).read(0, len(noisy))


def test_each_method_beats_the_one_before(probe):
    clean = probe(0.1)
    noisy, part = with_noise(clean, -0.4), np.s_[:200_000]
    lines, frames = denoised(noisy[:500_000]), denoised(noisy)
    assert (lines.method, frames.method) == ("lines", "frames")
    network = denoised(noisy[part], method="s-dncnn").read()
    results = noisy, linear(noisy, clean), network, lines.read(), frames.read()
    snrs = [snr_db(one[part], clean[part]) for one in results]
    assert (np.diff(snrs) > [5, 0.5, 2, 2]).all()


@pytest.mark.parametrize("before_db", [25, 45])
def test_auto_never_makes_a_clean_trace_worse(before_db, probe):
    wave = np.float32(np.sin(np.arange(30_000) ** 1.5 / 900))
    for clean in (probe(0.02), wave):
        assert snr_db(denoised(with_noise(clean, before_db)).read(), clean) > before_db - 0.05
    assert snr_db(denoised(clean := probe(0.02)).read(), clean) > 70


def test_a_frame_that_differs_keeps_its_own_text(probe, lines):
    usual, other = probe(0.1), probe(0.1, [line[::-1] for line in lines])
    changed = np.s_[2_000_000:2_666_000]
    clean = usual.copy()
    clean[changed] = other[changed]
    result = denoised(with_noise(clean, 5)).read()[changed]
    assert snr_db(result, other[changed]) > snr_db(result, usual[changed]) + 6


@pytest.mark.parametrize("method", ["auto", "s-dncnn", "wavelet"])
def test_any_length_scale_and_offset_comes_back_in_its_own_units(method, probe):
    noisy = with_noise(probe(0.0002), 0)
    plain, scaled = (denoised(x, method=method).read() for x in (noisy, noisy * 1e-4 + 3e-3))
    np.testing.assert_allclose((scaled - 3e-3) * 1e4, plain, atol=0.01)
    assert np.var(np.diff(plain)) < np.var(np.diff(noisy)) / 4
    for length in (1, 2, 77):
        assert np.isfinite(denoised(noisy[:length], method=method).read()).sum() == length


def test_windows_join_with_no_seam():
    samples = np.float32(np.random.default_rng(0).normal(size=150_001))
    joined = in_windows(np.copy, Recording.from_array(samples, 1), 1000)
    np.testing.assert_allclose(np.concatenate(list(joined)), samples, atol=1e-6)


def test_scores_follow_equations_15_and_16():
    clean, candidate = (Recording.from_array(np.array(x), 1) for x in ([3.0, 4], [3.0, 3.5]))
    error = rasterleak.trace_error(candidate, clean)
    assert (error.snr_db, error.rmse) == pytest.approx((20, 0.125**0.5))


def test_the_commands_simulate_denoise_and_score(tmp_path, command):
    settings = "--mode", "640x480@60", "--sample-rate", "30M", "--snr", -3
    assert command("simulate", "--link", "clamp", *settings, "-o", tmp_path / "t").returncode == 0
    noisy, clean = tmp_path / "t.sigmf-meta", tmp_path / "out/t.sigmf-meta"
    assert "across lines" in command("denoise", noisy, "-o", tmp_path / "out").stdout
    assert json.loads(clean.read_text())["global"]["core:datatype"] == "rf32_le"
    assert (tmp_path / "out/t.plot.png").exists()
    reference = "--reference", noisy, "--reference-channel", 2, "--match", "--json"
    before, after = (json.loads(command("score", x, *reference).stdout) for x in (noisy, clean))
    assert after["snr_db"] > before["snr_db"] + 4


def test_auto_says_when_it_finds_no_timing():
    result = denoised(with_noise(np.float32(np.arange(9000) // 700 % 2), 0))
    assert "S-DnCNN" in result.note


@pytest.mark.parametrize(
    ("samples", "more", "cause"),
    [
        (np.ones(99, "c8"), (), "complex"),
        (np.ones(99, "f4"), ("--channel", 2), "channel"),
        (np.r_[np.arange(3e6), np.nan].astype("f4"), ("--method", "wavelet"), "finite"),
    ],
)
def test_bad_traces_are_refused(samples, more, cause, tmp_path, command):
    np.save(tmp_path / "t.npy", samples)
    result = command("denoise", tmp_path / "t.npy", "--sample-rate", 1, *more, "-o", tmp_path / "o")
    assert result.returncode == 2
    assert cause in result.stderr
    assert "t.npy" in result.stderr
    assert not list(tmp_path.glob("o/*"))
