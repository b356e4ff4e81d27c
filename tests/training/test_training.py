import shutil

import numpy as np
import pytest
import torch

import rasterleak
from rasterleak import InputError
from rasterleak.denoise.inputs import normalise
from rasterleak.denoise.model import SHIPPED
from rasterleak.simulate.lettering import default_lettering
from rasterleak.training import calibration, loop
from rasterleak.training.export import load_network
from rasterleak.training.optimiser import _orthogonal, muon_with_adam
from rasterleak.training.paired import screen_ink
from rasterleak.training.restorer import restorer_loss
from rasterleak.training.simulated import simulated_crops


def blur_job(identity="blur"):
    """A small network that learns a fixed filter from one batch, so that seeds do not matter."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Conv2d(1, 4, 3, padding=1), torch.nn.Conv2d(4, 1, 1))
    x = np.random.default_rng(0).standard_normal((2, 1, 12, 12), np.float32)
    y = np.pad(x, ((0, 0), (0, 0), (0, 0), (1, 0)))[..., :-1] / 2
    return loop.Job(
        network,
        muon_with_adam(network, 0.03),
        lambda rng: iter(lambda: (x, y), None),
        lambda output, target, done: (output - target).square().mean(),
        identity,
    )


def test_the_loop_learns_and_shows_progress(tmp_path):
    shown = []
    history = loop.fit(
        blur_job(), tmp_path / "c", minutes=1, steps=200, progress=lambda *at: shown.append(at[1])
    )
    assert history.losses[-1][1] < history.losses[0][1] / 20
    assert shown == [step / 200 for step in range(200)]


def test_an_interrupted_run_ends_where_an_unbroken_one_does(tmp_path, monkeypatch):
    unbroken, resumed = blur_job(), blur_job()
    loop.fit(unbroken, tmp_path / "a", minutes=1, steps=60)

    def interrupt(task, fraction):
        if fraction >= 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "_CHECKPOINT_EVERY_S", -1)
    with pytest.raises(KeyboardInterrupt):
        loop.fit(blur_job(), tmp_path / "b", minutes=1, steps=60, progress=interrupt)
    shown = []
    loop.fit(resumed, tmp_path / "b", minutes=1, steps=60, progress=lambda *at: shown.append(at))
    assert len(shown) == 30
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict())
    with pytest.raises(InputError, match="other settings"):
        loop.fit(blur_job("another"), tmp_path / "b", minutes=1, steps=60)


def test_minutes_bound_a_run(tmp_path, monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(loop.time, "monotonic", lambda: next(ticks))
    assert 30 <= loop.fit(blur_job(), tmp_path / "c", minutes=0.5).seconds <= 33


@pytest.mark.parametrize("shape", [(16, 90), (90, 16)])
def test_muons_update_is_near_orthogonal(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(_orthogonal(torch.randn(shape)))
    assert 0.6 < values.min() <= values.max() < 1.25


def test_a_model_file_alone_rebuilds_its_network(page, leak):
    frame = leak(page)
    network = load_network(rasterleak.load_model()).eval()
    with torch.no_grad():
        ink = network(torch.from_numpy(normalise(frame))[None])[0, 1]
    np.testing.assert_allclose(ink, rasterleak.load_model().run(normalise(frame))[1], atol=1e-3)


@pytest.mark.parametrize(("iq", "least", "most"), [(False, 0.01, 0.3), (True, 0.8, 0.99)])
def test_only_the_iq_restorer_sees_mostly_complex_frames(iq, least, most):
    crops = simulated_crops(np.random.default_rng(0), default_lettering(), iq=iq)
    assert least < np.mean([next(crops)[0][1].any() for _ in range(100)]) < most


def test_train_writes_a_model_that_runs_and_names_no_path(tmp_path, command):
    assert command("train", "restorer", "--steps", 2, "-o", tmp_path / "m.onnx").returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["m.onnx"]
    model = rasterleak.load_model(tmp_path / "m.onnx")
    assert model.description.training[0]["steps"] == 2
    assert rasterleak.restore(np.eye(50), model=model).ink.shape == (50, 50)
    assert b".py" not in (tmp_path / "m.onnx").read_bytes()[:20_000]


def test_a_screens_ink_is_its_text_and_not_its_panels(page):
    screen = page.copy()
    screen[110:] = 40 + (255 - screen[110:]) * 0.7
    screen[260:262] = 255
    ink = screen_ink(screen)
    assert np.abs(ink.astype(int) - page[..., 0]).mean() < 2


def test_calibrate_lists_what_it_left_out_and_keeps_no_worse_model(pairs, tmp_path, monkeypatch):
    def ruin(job, checkpoint, **_):
        checkpoint.touch()
        job.network.head.weight.data.zero_()
        return loop.History()

    monkeypatch.setattr(calibration, "fit", ruin)
    shutil.copy(pairs / "a/1.png", pairs / "b/misfiled.png")
    result = rasterleak.calibrate(pairs, tmp_path / "bench.onnx")
    assert [(path.name, "not align" in why) for path, why in result.left_out] == [
        ("misfiled.png", True)
    ]
    assert result.after.cer > result.before.cer
    assert not result.improved
    assert (tmp_path / "bench.onnx").read_bytes() == SHIPPED["restorer"].read_bytes()


def test_calibrate_learns_a_bench_that_the_simulator_lacks(pairs, tmp_path, monkeypatch):
    for name in "ab":  # every fourth line is inverted
        frame = rasterleak.read_frame_image(pairs / name / "1.png").data
        frame[::4] = 1 - frame[::4]
        rasterleak.write_image(pairs / name / "1.png", frame)
    fit = loop.fit
    monkeypatch.setattr(calibration, "fit", lambda *a, **k: fit(*a, **k, steps=30))
    result = rasterleak.calibrate(pairs, tmp_path / "bench.onnx")
    assert result.improved
    assert result.frames_trained_on == len(result.held_out) == 1
    assert len(rasterleak.load_model(tmp_path / "bench.onnx").description.training) == 2


def test_calibrate_needs_a_screen_to_hold_out(pairs, tmp_path, command):
    (pairs / "b.png").unlink()
    result = command("calibrate", pairs, "-o", tmp_path / "bench.onnx")
    assert result.returncode == 2
    assert "it takes 2" in result.stderr
    (pairs / "a/1.png").unlink()
    assert "no captures" in command("calibrate", pairs, "-o", tmp_path / "bench.onnx").stderr


def test_the_loss_forgives_ink_that_is_one_pixel_off_but_not_three(page):
    target = torch.from_numpy(page[None, None, :, :, 0] / np.float32(255)).repeat(1, 2, 1, 1)
    exact, near, far = (
        restorer_loss(target.roll(pixels, -1).logit(0.01), target, 0) for pixels in (0, 1, 3)
    )
    assert near < 1.3 * exact
    assert far > 3 * exact
