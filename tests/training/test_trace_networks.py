import itertools

import numpy as np
import pytest

import rasterleak
from rasterleak import Recording
from rasterleak.progress import silent
from rasterleak.training import runs
from rasterleak.training.export import load_network
from rasterleak.training.loop import predict
from rasterleak.training.settings import Settings
from rasterleak.training.trace_data import Labelled, drawn_windows, load_split, snrm
from rasterleak.training.trace_plan import trace_plan


def steps(seed, count=250_000):
    return np.repeat(np.random.default_rng(seed).normal(size=count // 25), 25)


def write(folder, *channels):
    samples = np.stack(channels, axis=1).squeeze().astype(np.float32)
    rasterleak.write_sigmf(
        folder / "r", [samples], sample_rate_hz=1e6, datatype="rf32_le", channels=len(channels)
    )
    return folder


def test_snrm_noise_has_the_papers_range_and_mean():
    parts = [Labelled(Recording.from_array(steps(0), 1), None)]
    windows = drawn_windows(np.random.default_rng(0), parts, snrm(0), window=2000)
    noisy, clean = np.array(list(itertools.islice(windows, 640))).transpose(1, 0, 2)
    snrs = 10 * np.log10((clean**2).sum(1) / ((noisy - clean) ** 2).sum(1))
    assert snrm(0).shape == (4000, 64)
    assert [snrs.min(), snrs.mean(), snrs.max()] == pytest.approx([-10, -5, 0], abs=0.4)


def test_a_measured_label_is_moved_onto_its_trace(tmp_path):
    label = steps(0)
    clean = 3 - 0.2 * np.roll(label, 17)
    folder = write(tmp_path, label, clean + np.random.default_rng(1).normal(0, 0.1, len(label)))
    options = rasterleak.Options(channel=2)
    split = load_split(Settings(pairs=folder, label_channel=1, options=options), 2000, silent)
    sizes = [part[0].label.samples for part in (split.training, split.validation, split.test)]
    assert sizes == [200_000, 25_000, 25_000]
    np.testing.assert_allclose(split.test[0].label.read(0, 9000), clean[225_000:][:9000], atol=0.03)


@pytest.mark.parametrize(("snrm", "slices", "window"), [(True, 15000, 2000), (False, 5000, 20000)])
def test_the_papers_preset_has_its_schedule(snrm, slices, window, tmp_path):
    folder = write(tmp_path, steps(0) + steps(1), steps(0))
    plan = trace_plan("dncnn", Settings(pairs=folder, preset="paper", snrm=snrm), silent)
    job = plan.jobs[0]()
    assert job.optimisers[0].param_groups[0]["lr"] == 1e-5
    assert next(job.batches(np.random.default_rng(0)))[0].shape == (64, 1, 1, window)
    assert plan.paper_steps == 400 * 0.8 * slices / 64


def test_a_network_learns_from_clean_traces_and_its_file_rebuilds_it(tmp_path):
    folder, path = write(tmp_path / "clean", steps(0)), tmp_path / "m.onnx"
    run = rasterleak.train("s-dncnn", path, pairs=folder, snrm=True, steps=40)
    assert run.histories[0].checks[-1][1] > -3  # from about −5.5 dB
    model, x = rasterleak.load_model(path, "trace-denoiser"), np.float32(steps(2, 600))[None, None]
    rebuilt = predict(load_network(model).eval(), x[None])[0]
    np.testing.assert_allclose(model.run(x), rebuilt, atol=1e-3)


@pytest.mark.parametrize("network", ["brdnet", "line-denoiser"])
def test_the_other_networks_train_on_simulation(network, tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "network_file", lambda *_: b"")
    (history,) = rasterleak.train(network, tmp_path / "m.onnx", steps=1).histories
    assert np.isfinite(history.losses[0][1])


@pytest.mark.parametrize(
    ("channels", "more", "cause"),
    [
        ((steps(0), steps(1)), (), "do not correlate"),
        ((steps(0), steps(0) + 1), ("--label-channel", 3), "channel"),
        ((steps(0),), (), "one channel"),
        ((steps(0), steps(0) * np.nan), (), "finite"),
    ],
)
def test_recordings_that_give_no_label_are_refused(channels, more, cause, tmp_path, command):
    folder = write(tmp_path, *channels)
    result = command("train", "dncnn", "--pairs", folder, *more, "-o", tmp_path / "m.onnx")
    assert result.returncode == 2
    assert cause in result.stderr
    assert "r.sigmf" in result.stderr
