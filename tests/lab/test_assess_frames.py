import json
import shutil

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

import rasterleak
from rasterleak import read_frame_image, write_image


def text_errors(folder, lines):
    return Levenshtein.normalized_distance(
        (folder / "text.txt").read_text(), "\n".join(lines) + "\n"
    )


def test_a_frame_is_read_blind(pair, lines, tmp_path, command, ocr):
    result = command("assess", pair / "frame.png", "--ocr", ocr, "-o", tmp_path)
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        *("ink.png", "raster.png", "report.html", "report.json", "restored.png", "text.txt")
    ]
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["format"], report["verdict"]) == (1, "readable")
    assert report["timing"] is report["scores"] is report["leak_snr_db"] is None
    assert text_errors(tmp_path, lines) < 0.05


def test_with_a_screen_the_pictures_are_on_its_grid(pair, lines, tmp_path):
    moved = np.roll(
        np.pad(read_frame_image(pair / "frame.png").data, (0, 90), "edge"), (150, 400), (0, 1)
    )
    found = rasterleak.assess(moved, screen=pair / "screen.png", output=tmp_path)
    assert found.scores.cer < 0.05
    assert found.scores.ssim > found.scores.blank_page_ssim + 0.1
    assert text_errors(tmp_path, lines) < 0.05
    for name in ("raster", "restored", "ink"):
        assert read_frame_image(tmp_path / f"{name}.png").data.shape == (288, 640)
    stored = rasterleak.load_assessment(tmp_path)
    assert (stored.scores, stored.text, stored.alignment) == (
        found.scores,
        found.text,
        found.alignment,
    )


def test_the_wrong_screen_gives_no_scores_and_lends_no_text(pair, lines, tmp_path, command):
    result = command("assess", pair / "frame.png", "--screen", pair / "other.png", "-o", tmp_path)
    assert result.returncode == 0
    assert "Could not align" in result.stdout
    assert json.loads((tmp_path / "report.json").read_text())["scores"] is None
    assert text_errors(tmp_path, lines) < 0.05


def test_a_line_that_only_the_screen_has_is_never_shown(pair, page, other_page, tmp_path):
    write_image(tmp_path / "edited.png", np.vstack([page[:190], other_page[190:]]))
    found = rasterleak.assess(pair / "frame.png", screen=tmp_path / "edited.png")
    assert "backup" in found.scores.lines[-1].truth
    assert "Tickets" in found.scores.lines[-1].read
    assert not any("backup" in line.text for line in found.text)


def test_a_card_gives_errors_by_size(tmp_path, command, leak):
    assert command("card", "--mode", "640x480@60", "-o", tmp_path / "card.png").returncode == 0
    card = rasterleak.read_card(tmp_path / "card.png")
    frame = leak(card.pixels, mode=rasterleak.parse_mode(card.mode), samples_per_px=0.35)
    scores = rasterleak.assess(frame, screen=tmp_path / "card.png").scores
    light = {size.size_px: size.cer for size in scores.by_size if size.theme == "light"}
    assert light[8] > 0.5
    assert light[32] < 0.1
    assert 10 <= scores.smallest_size_read_px <= 24
    assert [line.truth for line in scores.lines] == [line.text for line in card.lines]


def test_cards_follow_their_seed_and_a_set_varies(tmp_path):
    def made(name, mode="800x600", **settings):
        return [p.read_bytes() for p in rasterleak.write_cards(mode, tmp_path / name, **settings)]

    assert made("a.png") == made("b.png") != made("c.png", seed=1)
    assert len(set(made("set", count=3))) == 3
    assert rasterleak.read_card(tmp_path / "set/card-03.png").mode == "800x600@60"
    made("panel.png", mode="800x600@60/900x640")
    assert rasterleak.read_card(tmp_path / "panel.png").mode == "800x600@60/900x640"


@pytest.mark.parametrize("seed", range(4))
def test_noise_and_stripes_give_no_text(seed, leak):
    blank = np.zeros((300, 500, 3), np.uint8)
    frame = leak(blank[..., :3], seed=seed, noise=30, stripes=seed * 20, tones=seed % 2 * 20)
    found = rasterleak.assess(frame)
    assert found.text == ()
    assert found.verdict != "readable"


@pytest.mark.parametrize("value", [0, 0.5, np.nan])
def test_a_frame_with_nothing_in_it_is_inconclusive(value):
    assert rasterleak.assess(np.full((200, 300), value, np.float32)).verdict == "inconclusive"


def test_blanking_without_text_is_detected_and_no_pass(leak):
    mode = rasterleak.parse_mode("640x480")
    found = rasterleak.assess(leak(np.full((480, 640, 3), 255, np.uint8), mode=mode))
    assert (found.verdict, found.text) == ("detected", ())
    assert "not a pass" in found.summary


def test_crop_and_iq_image(page, leak, lines, tmp_path, command):
    data = leak(page, kind="complex").data
    parts = np.dstack([data.real, data.imag, 0 * data.real])
    window = np.pad((parts - parts.min()) / np.ptp(parts), ((31, 8), (8, 8), (0, 0)))
    write_image(tmp_path / "shot.png", window)
    command("assess", tmp_path / "shot.png", "--iq-image", "--crop", "8,31,640,288", "-o", tmp_path)
    assert read_frame_image(tmp_path / "ink.png").data.shape == (288, 640)
    assert text_errors(tmp_path, lines) < 0.05


@pytest.mark.parametrize("method", ["auto", "awf", "median"])
def test_denoise_then_score(pair, tmp_path, command, method):
    def scores(path):
        return json.loads(command("score", path, "--screen", pair / "screen.png", "--json").stdout)

    assert (
        command("denoise", pair / "frame.png", "--method", method, "-o", tmp_path).returncode == 0
    )
    assert read_frame_image(tmp_path / "frame.png").data.shape == (288, 640)
    assert scores(tmp_path / "frame.ink.png")["ssim"] > scores(pair / "frame.png")["ssim"]


def test_score_aligns_a_shifted_picture_and_refuses_a_stranger(pair, page, tmp_path):
    write_image(tmp_path / "shifted.png", np.roll(page, (40, 90), (0, 1)))
    write_image(tmp_path / "larger.png", np.pad(page[..., 0], 50, constant_values=255))
    assert rasterleak.score(tmp_path / "shifted.png", screen=pair / "screen.png").ssim > 0.99
    assert rasterleak.score(tmp_path / "larger.png", screen=pair / "other.png") is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "empty"), (b"words", "no PNG"), ("cut", "damaged")],
)
@pytest.mark.parametrize("job", ["assess", "denoise"])
def test_a_bad_image_exits_2_with_its_name_and_the_cause(
    pair, tmp_path, command, job, content, cause
):
    if content is not None:
        whole = (pair / "frame.png").read_bytes()
        (tmp_path / "bad.png").write_bytes(whole[:5000] if content == "cut" else content)
    result = command(job, tmp_path / "bad.png", "-o", tmp_path / "out")
    assert result.returncode == 2
    assert "bad.png" in result.stderr
    assert cause in result.stderr
    assert not (tmp_path / "out").exists()


def test_no_output_replaces_an_input(pair, tmp_path, command):
    kept = shutil.copy(pair / "frame.png", tmp_path / "raster.png")
    for arguments in (
        ("assess", kept),
        ("assess", pair / "frame.png", "--screen", kept),
        ("denoise", kept),
    ):
        result = command(*arguments, "-o", tmp_path)
        assert (result.returncode, "would replace this input" in result.stderr) == (2, True)
    assert kept.read_bytes() == (pair / "frame.png").read_bytes()


def test_two_inputs_of_one_name_are_refused(pair, tmp_path, command):
    twin = shutil.copy(pair / "frame.png", tmp_path / "frame.bmp")
    assert (
        "both this and" in command("denoise", pair / "frame.png", twin, "-o", tmp_path / "o").stderr
    )
