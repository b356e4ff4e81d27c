import shutil
from collections import Counter

import numpy as np
import pytest

import rasterleak
from rasterleak import InputError, SettingError
from rasterleak.files.datasets import read_patch
from rasterleak.progress import silent
from rasterleak.training import runs
from rasterleak.training.frame_plan import frame_plan
from rasterleak.training.settings import Settings


def test_a_data_set_follows_table_1_and_says_what_it_rejected(pairs, tmp_path, command):
    shutil.copy(pairs / "a/1.png", pairs / "b/misfiled.png")
    result = command("dataset", pairs, "--count", 40, "-o", tmp_path / "set")
    assert "Left out b/misfiled.png: it does not align" in result.stdout
    manifest = rasterleak.read_manifest(tmp_path / "set")
    splits = Counter((patch.split, patch.screen) for patch in manifest.patches)
    assert sorted(splits.values()) == [8, 32]
    assert len({screen for _, screen in splits}) == 2
    kinds = Counter(patch.augmentation for patch in manifest.patches)
    assert (kinds.pop("none"), list(kinds.values())) == (15, [5] * 5)
    assert all((tmp_path / "set" / one.overlay).exists() for one in manifest.accepted)
    for patch in manifest.patches[::5]:
        frame, screen = read_patch(tmp_path / "set", patch)
        whole = rasterleak.read_screen(pairs / patch.screen)
        assert np.array_equal(screen, whole[patch.box.slices][..., 0])
        fits = [np.corrcoef(np.roll(frame, n, 0).ravel(), screen.ravel())[0, 1] for n in (-2, 0, 2)]
        assert np.argmax(np.abs(fits)) == 1


def test_a_data_set_is_seeded_and_replaces_only_another(pairs, tmp_path):
    def make(seed):
        rasterleak.make_dataset(pairs, tmp_path / "set", count=10 + seed, seed=seed, orb_only=True)
        return {path: path.read_bytes() for path in (tmp_path / "set").rglob("*.*")}

    first = make(0)
    assert make(5) != first
    assert make(0) == first
    (tmp_path / "set/train/mine.txt").touch()
    with pytest.raises(InputError, match=r"mine\.txt"):
        make(0)


def test_a_unet_learns_from_a_data_set_and_runs_on_any_size(pairs, tmp_path, command):
    manifest = rasterleak.make_dataset(pairs, tmp_path / "set", count=20, orb_only=True)
    model = tmp_path / "unet.onnx"
    run = rasterleak.train("unet", model, pairs=tmp_path / "set", steps=40, filters=32, rate=0.05)
    frame, screen = read_patch(tmp_path / "set", manifest.patches[-1])
    restored = rasterleak.restore(frame, model=model).picture
    assert rasterleak.ssim(restored, screen) > rasterleak.ssim(frame, screen) + 0.2
    assert run.histories[0].losses[-1][1] < 0.8 * run.histories[0].losses[0][1]
    assert "SSIM" in run.curves.read_text()
    assert rasterleak.restore(np.eye(37, 53), model=model).picture.shape == (37, 53)
    for job in ("denoise", "assess"):
        assert command(job, pairs / "a/1.png", "--model", model, "-o", tmp_path).returncode == 0


def test_each_fold_is_validated_on_other_screens(pairs, tmp_path, command, monkeypatch):
    monkeypatch.setattr(runs, "network_file", lambda *_: b"")
    arguments = "--pairs", pairs, "--steps", 1, "--filters", 8, "-o", tmp_path / "m.onnx"
    result = command("train", "autoencoder", "--folds", 2, *arguments)
    assert "(mean " in result.stdout
    assert "Fold 2" in (tmp_path / "m.curves.svg").read_text()
    result = command("train", "autoencoder", "--folds", 4, *arguments)
    assert result.returncode == 2
    assert "2 screen(s), and it takes 4" in result.stderr


def test_the_papers_preset_has_its_schedule():
    plan = frame_plan("unet", Settings(preset="paper", filters=8), silent)
    job = plan.jobs[0]()
    (optimiser,) = job.optimisers
    assert (type(optimiser).__name__, optimiser.param_groups[0]["lr"]) == ("Adam", 0.05)
    assert next(job.batches(np.random.default_rng(0)))[0].shape == (32, 1, 256, 512)
    assert (plan.paper_steps, job.loss.__name__) == (50 * 3200 // 32, "mse_loss")


@pytest.mark.parametrize("job", [("dataset",), ("train", "unet", "--pairs")])
def test_an_incomplete_pair_folder_is_refused(job, pairs, tmp_path, command):
    (pairs / "a/1.png").unlink()
    (tmp_path / "empty").mkdir()
    for folder, cause in ((pairs, "no captures"), (tmp_path / "empty", "empty")):
        result = command(*job, folder, "-o", tmp_path / "out")
        assert (result.returncode, cause in result.stderr) == (2, True)


def test_an_option_of_another_network_is_refused(tmp_path):
    with pytest.raises(SettingError, match="unet takes no --snrm"):
        rasterleak.train("unet", tmp_path / "m.onnx", snrm=True)
