"""How near a picture is to its screen: SSIM, PSNR and the character error rate of its lines."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from rasterleak.assessment import READ_CER, LineScore, Scores, SizeScore
from rasterleak.errors import SettingError
from rasterleak.files.images import to_grey
from rasterleak.measure.ocr import OcrName, read_boxes, read_text
from rasterleak.text import TextLine, Theme

_MAX_PSNR_DB = 100.0


def ssim(candidate: np.ndarray, screen: np.ndarray) -> float:
    """Mean SSIM over 11×11 Gaussian windows with σ 1.5 (Wang et al., 2004), on grey levels.

    It equals scikit-image's with `gaussian_weights=True, use_sample_covariance=False`.
    """
    x, y = _greys(candidate, screen)
    if min(x.shape) < 11:
        raise SettingError("SSIM needs a picture of at least 11×11 pixels.")

    def mean(image: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(image, (11, 11), 1.5)[5:-5, 5:-5]

    mean_x, mean_y = mean(x), mean(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    luminance = (2 * product + 0.01**2) / (squares + 0.01**2)
    structure = (2 * (mean(x * y) - product) + 0.03**2) / (mean(x * x + y * y) - squares + 0.03**2)
    return float(np.mean(luminance * structure, dtype=np.float64))


def psnr_db(candidate: np.ndarray, screen: np.ndarray) -> float:
    """10·log10(1 / mean squared error) on grey levels from 0 to 1; 100 for equal pictures."""
    x, y = _greys(candidate, screen)
    error = np.mean(np.square(x - y), dtype=np.float64)
    return float(-10 * np.log10(max(error, 10 ** (-_MAX_PSNR_DB / 10))))


def reference_lines(screen: np.ndarray, *, ocr: OcrName = "rapidocr") -> list[TextLine]:
    """The lines of a clean screen that are sure enough to score against."""
    return [
        line
        for line in read_text(screen, ocr=ocr)
        if line.confidence >= 0.6 and len(line.characters) >= 4 and 6 <= line.box.height <= 90
    ]


def score_lines(
    candidate: np.ndarray, truth: Sequence[TextLine], *, ocr: OcrName = "rapidocr"
) -> tuple[LineScore, ...]:
    """Read each true line's box in the candidate. Errors ignore spaces, and stop at its length."""
    scores = []
    readings = read_boxes(candidate, [line.box for line in truth], ocr=ocr)
    for line, read in zip(truth, readings, strict=True):
        length = len(line.characters)
        errors = min(Levenshtein.distance(line.characters, read.characters), length)
        scores.append(
            LineScore(line.text, read.text, line.box, errors, length, line.size_px, line.theme)
        )
    return tuple(scores)


def pooled_cer(lines: Sequence[LineScore]) -> float | None:
    """All the errors over all the characters; None where there is no text."""
    characters = sum(line.characters for line in lines)
    return sum(line.errors for line in lines) / characters if characters else None


def scores_by_size(lines: Sequence[LineScore]) -> tuple[SizeScore, ...]:
    """The pooled CER of each size and theme of a card, smallest first."""
    groups: dict[tuple[int, Theme], list[LineScore]] = {}
    for line in lines:
        if line.size_px and line.theme:
            groups.setdefault((line.size_px, line.theme), []).append(line)
    return tuple(
        SizeScore(size_px, theme, pooled_cer(group) or 0.0, sum(line.characters for line in group))
        for (size_px, theme), group in sorted(groups.items())
    )


def score_picture(
    picture: np.ndarray,
    screen: np.ndarray,
    *,
    ink: np.ndarray | None = None,
    truth: Sequence[TextLine] | None = None,
    ocr: OcrName = "rapidocr",
) -> Scores:
    """Score a picture that is on its screen's grid. Text is read from `ink` where that is given.

    `truth` is the screen's text where it is known; otherwise the engine reads the screen.
    """
    picture, screen = _greys(picture, screen)
    truth = reference_lines(screen, ocr=ocr) if truth is None else truth
    lines = score_lines(picture if ink is None else ink, truth, ocr=ocr)
    sizes = scores_by_size(lines)
    return Scores(
        cer=pooled_cer(lines),
        ocr=ocr,
        ssim=ssim(picture, screen),
        blank_page_ssim=ssim(np.ones_like(screen), screen),
        psnr_db=psnr_db(picture, screen),
        lines=lines,
        by_size=sizes,
        smallest_size_read_px=min((s.size_px for s in sizes if s.cer <= READ_CER), default=None),
    )


def _greys(candidate: np.ndarray, screen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if candidate.shape[:2] != screen.shape[:2]:
        raise SettingError(
            f"a picture of shape {candidate.shape[:2]} is not on the grid of a screen of shape "
            f"{screen.shape[:2]}. Align it first."
        )
    return to_grey(candidate), to_grey(screen)
