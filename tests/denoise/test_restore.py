import json

import numpy as np
import onnx
import pytest

import rasterleak
from rasterleak import InputError, restore
from rasterleak.denoise import restore as restoring
from rasterleak.denoise.ghosts import without_ghost
from rasterleak.denoise.model import IQ_RESTORER, SHIPPED
from rasterleak.simulate.channel import Channel
from rasterleak.simulate.links import random_link
from rasterleak.simulate.receiver import Receiver


def likeness(picture, screen):
    return np.corrcoef(picture.ravel(), screen[..., 0].ravel())[0, 1]


@pytest.mark.parametrize("kind", ["magnitude", "real", "complex"])
@pytest.mark.parametrize("dark", [False, True])
def test_ink_is_dark_on_white_and_far_nearer_the_text_than_the_frame(page, leak, kind, dark):
    frame = leak(255 - page if dark else page, kind=kind, noise=0.8)
    ink = restore(frame).ink
    assert likeness(ink, page) > max(0.8, abs(likeness(rasterleak.render(frame), page)) + 0.1)
    assert np.median(ink) > 0.9


def test_the_second_component_is_used(page, leak):
    turning = np.exp(0.1j * np.arange(len(page)))[:, None]  # the text moves between I and Q
    frame = rasterleak.Frame.from_array(leak(page, kind="complex", carrier=0).data * turning)
    both, first = (restore(data).ink for data in (frame.data, frame.components()[0]))
    assert likeness(both, page) > likeness(first, page)


@pytest.mark.parametrize("polarity", [1, -1])
def test_the_picture_shows_a_dark_bar_and_not_stripes(page, leak, polarity):
    screen = page.copy()
    screen[:66] = 255 - screen[:66]
    picture = restore(polarity * leak(screen).data).picture
    assert np.median(picture[:56]) < 0.3
    assert np.median(picture[76:]) > 0.9
    assert np.median(restore(leak(page, stripes=0.5)).picture, axis=1).min() > 0.5


def test_a_drifting_level_is_not_taken_for_a_panel(page, leak):
    data = leak(page).data
    drifting = data + np.linspace(0, 8 * data.std(), len(data))[:, None]
    assert np.median(restore(drifting).picture, axis=1).min() > 0.5


def test_gain_offset_and_phase_change_nothing(page, leak):
    data = leak(page, kind="complex").data
    changed = (data * np.exp(0.2j) + 40) * 1e-9
    np.testing.assert_allclose(restore(changed).ink, restore(data).ink, atol=0.02)


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (37, 3), (101, 203)])
@pytest.mark.parametrize("dtype", [np.float32, np.complex64, np.uint8])
def test_any_size_keeps_its_grid(shape, dtype):
    restored = restore(np.random.default_rng(0).uniform(0, 200, shape).astype(dtype))
    assert restored.ink.shape == restored.picture.shape == shape
    assert 0 <= restored.ink.min() <= restored.ink.max() <= 1


@pytest.mark.parametrize("repeats", [(3, 1), (1, 4)])
def test_tiles_leave_no_seams(page, leak, monkeypatch, repeats):
    frame = leak(np.tile(page[:200], (*repeats, 1)))
    whole = restore(frame).ink
    monkeypatch.setattr("rasterleak.denoise.model._TILE_PX", (200, 1024))
    tiled = restore(frame).ink
    assert np.abs(tiled - whole).max() < 2 / 255


def altered(path, change):
    model = onnx.load(SHIPPED["restorer"])
    stated = json.loads(model.metadata_props[0].value) | change if change else None
    onnx.helper.set_model_props(model, {"rasterleak": json.dumps(stated)} if stated else {})
    onnx.save(model, path)
    return path


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"kind": "trace-denoiser"}, "a restorer is needed"),
        ({"format": 2}, "newer rasterleak"),
        ({"cell_px": [0, 16]}, "damaged"),
        ({"inputs": ["grey"]}, "cannot make"),
        (None, "not made by rasterleak"),
    ],
)
def test_a_wrong_model_is_refused_with_the_cause(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        restore(np.zeros((8, 8)), model=altered(tmp_path / "model.onnx", change))


def test_a_cut_model_is_refused(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(SHIPPED["restorer"].read_bytes()[:100_000])
    with pytest.raises(InputError, match=r"cut\.onnx.*damaged"):
        rasterleak.load_model(tmp_path / "cut.onnx")


def test_a_model_cannot_take_its_weights_from_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(
        onnx.load(SHIPPED["restorer"]), "a.onnx", save_as_external_data=True, location="other"
    )
    with pytest.raises(InputError, match="self-contained"):
        rasterleak.load_model("a.onnx")


def test_the_shipped_weights_are_small_and_saw_only_simulation():
    paths = SHIPPED["restorer"], IQ_RESTORER
    assert sum(path.stat().st_size for path in paths) <= 15e6
    runs = [run for path in paths for run in rasterleak.load_model(path).description.training]
    assert {run["data"] for run in runs} == {"simulation"}


def test_a_complex_frame_gets_weights_that_read_it_better(page, leak):
    frames = [leak(page, kind="complex", samples_per_px=0.35, seed=seed) for seed in range(4)]
    own, general = (
        sum(likeness(restore(frame, model=model).ink, page) for frame in frames)
        for model in (None, SHIPPED["restorer"])
    )
    assert own > general


def test_a_strong_ghost_is_cancelled(page):
    def ink(gain):
        channel = Channel(np.array([0, 58]), np.array([1, gain]))
        rng = np.random.default_rng(3)
        frame = rasterleak.simulate_frame(
            page, rng=rng, link=random_link(rng), channel=channel, receiver=Receiver()
        )
        first = restoring._run(rasterleak.load_model(), frame)[1]
        return first, restore(frame).ink, without_ghost(frame, first)

    first, final, _ = ink(0.6)
    assert 1 - likeness(final, page) < 0.8 * (1 - likeness(first, page))
    assert ink(0)[2] is None


def test_large_faint_text_gains_from_the_half_size_pass(leak):
    screen = rasterleak.text_screen(["Large print"], 800, 384, size_px=110).pixels
    frame = leak(screen, noise=7, samples_per_px=0.3)
    first = restoring._run(rasterleak.load_model(), frame)[1]
    assert likeness(restore(frame).ink, screen) > likeness(first, screen) + 0.05
