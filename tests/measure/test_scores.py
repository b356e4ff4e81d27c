from dataclasses import replace

import numpy as np
import pytest
from skimage import metrics

import rasterleak
from rasterleak import Box, TextLine
from rasterleak.measure.ocr import reading_order
from rasterleak.measure.scores import pooled_cer, reference_lines, score_lines


def test_ssim_and_psnr_are_scikit_images(page):
    clean = page[..., 0] / 255
    noisy = np.clip(clean + np.random.default_rng(0).normal(0, 0.1, clean.shape), 0, 1)
    expected = metrics.structural_similarity(
        noisy, clean, data_range=1, gaussian_weights=True, sigma=1.5, use_sample_covariance=False
    )
    assert rasterleak.ssim(noisy, page) == pytest.approx(expected, abs=1e-4)
    expected = metrics.peak_signal_noise_ratio(clean, noisy, data_range=1)
    assert rasterleak.psnr_db(noisy, page) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("dark", [False, True])
def test_a_clean_page_is_read_in_order(page, lines, ocr, dark):
    read = rasterleak.read_text(255 - page if dark else page, ocr=ocr)
    assert [line.text for line in read] == lines
    assert min(line.confidence for line in read) > 0.85


def test_errors_ignore_spaces_stop_at_the_length_and_are_pooled(page, ocr):
    found = reference_lines(page, ocr=ocr)
    truth = [
        replace(found[0], text="Theharbour offi ce opens at seven"),
        replace(found[1], text="Ferry number 43 leaves from pier"),
        replace(found[2], text="zzzz"),
    ]
    scored = score_lines(page, truth, ocr=ocr)
    assert [(line.errors, line.characters) for line in scored] == [(0, 28), (2, 27), (4, 4)]
    assert pooled_cer(scored) == 6 / 59


def test_a_blank_page_scores_the_baseline(page, ocr):
    scores = rasterleak.score_picture(np.ones(page.shape[:2]), page, ocr=ocr)
    assert scores.cer == 1
    assert scores.ssim == scores.blank_page_ssim


def test_a_screen_without_text_has_no_cer():
    assert rasterleak.score_picture(np.ones((40, 40)), np.ones((40, 40))).cer is None


def test_a_clean_card_reads_at_every_usual_size(ocr):
    card = rasterleak.make_card(rasterleak.parse_mode("640x480"), rng=np.random.default_rng(0))
    truth = [line for line in card.lines if line.size_px >= 14]
    scores = rasterleak.score_picture(card.pixels, card.pixels, truth=truth, ocr=ocr)
    assert scores.cer < 0.04
    assert scores.smallest_size_read_px == 14
    assert {size.theme for size in scores.by_size} == {"light", "dark"}


def placed(text, left, row, width=280):
    return TextLine(text, Box(left, 30 * row, width, 20))


def test_columns_of_prose_are_read_one_after_the_other():
    body = [
        placed(f"column {c}, line {r}, and so on", 300 * c, r) for c in (0, 1) for r in (1, 2, 3)
    ]
    expected = [placed("A heading over both", 0, 0, 580), *body]
    assert reading_order(expected[::-1]) == expected


def test_a_table_is_read_by_rows():
    expected = [placed(f"{r}{c}", 300 * c, r) for r in range(4) for c in range(3)]
    assert reading_order(expected[::-1]) == expected
