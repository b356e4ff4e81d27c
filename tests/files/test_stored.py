"""What earlier releases wrote opens whole. Never write the files in `stored/` again: add others."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import rasterleak
from rasterleak.denoise.model import load_model
from rasterleak.files.datasets import read_patch
from rasterleak.files.reports import load_findings
from rasterleak.files.stored import encode

STORED = Path(__file__).with_name("stored") / "format-1"


def holds(now, then):
    """Whether every stored value is still there; later releases may add keys."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("report/report.json", load_findings),
        ("comparison/compare.json", rasterleak.load_comparison),
        ("sweep/sweep.json", rasterleak.load_sweep),
        ("dataset/manifest.json", rasterleak.read_manifest),
    ],
)
def test_no_stored_value_is_lost(name, load):
    assert holds(
        json.loads(encode(load((STORED / name).parent))), json.loads((STORED / name).read_text())
    )


def test_a_report_has_its_pictures_and_can_be_compared(tmp_path):
    report = rasterleak.load_assessment(STORED / "report")
    assert (report.verdict, report.pictures.ink.shape) == ("readable", (200, 320))
    assert rasterleak.compare(STORED / "report", STORED / "report", tmp_path).change == "no-change"


def test_a_card_has_its_text():
    card = rasterleak.read_card(STORED / "card.png")
    scored = rasterleak.load_assessment(STORED / "report").scores.lines
    assert [(line.text, line.box) for line in card.lines] == [(x.truth, x.box) for x in scored]


def test_a_frame_has_its_timing():
    frame = rasterleak.load_frame(STORED / "raster.npz")
    assert (frame.kind, frame.timing.mode.name) == ("complex", "640x480@60")
    assert frame.data.shape == (8, 16)


def test_a_data_set_has_its_patches():
    folder = STORED / "dataset"
    patches = [read_patch(folder, patch) for patch in rasterleak.read_manifest(folder).patches]
    assert np.shape(patches) == (5, 2, 256, 512)


@pytest.mark.parametrize("name", ["restorer", "unet"])
def test_a_model_gives_what_it_gave_and_can_be_trained_further(name):
    from rasterleak.training.export import load_network

    frame, then = np.load(STORED / f"{name}.npy")
    model = rasterleak.load_model(STORED / f"{name}.onnx")
    np.testing.assert_allclose(rasterleak.restore(frame, model=model).picture, then, atol=1e-4)
    assert load_network(model).description.architecture == model.description.architecture


@pytest.mark.parametrize("name", ["s-dncnn", "line-denoiser"])
def test_a_trace_model_gives_what_it_gave_and_can_be_trained_further(name):
    from rasterleak.training.export import load_network

    planes, then = np.load(STORED / f"{name}.npy")
    model = load_model(STORED / f"{name}.onnx", "trace-denoiser", "line-denoiser")
    np.testing.assert_allclose(model.run(planes), then, atol=1e-4)
    assert load_network(model).description.architecture == model.description.architecture


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("card.png", rasterleak.read_card),
        ("card.png", rasterleak.read_frame_image),
        ("raster.npz", rasterleak.load_frame),
        ("unet.onnx", lambda path: rasterleak.restore(np.eye(16), model=path)),
        ("report/report.json", lambda path: rasterleak.load_assessment(path.parent)),
        ("sweep/sweep.json", lambda path: rasterleak.load_sweep(path.parent)),
        ("dataset/manifest.json", lambda path: rasterleak.read_manifest(path.parent)),
    ],
)
def test_every_mutation_gives_a_result_or_our_own_error(name, load, tmp_path, mutate):
    path = shutil.copytree(STORED, tmp_path / "copy") / name
    sound, rng, refused = path.read_bytes(), np.random.default_rng(1), 0
    for _ in range(60):
        path.write_bytes(mutate(sound, rng))
        try:
            load(path)
        except rasterleak.InputError:
            refused += 1
    assert refused > 10
