import cv2
import numpy as np
import pytest

import rasterleak
from rasterleak import align, to_screen_grid

MODE = rasterleak.parse_mode("640x480@60")


def desktop(seed):
    rng = np.random.default_rng(seed)
    return rasterleak.random_screen(rng, 640, 480, style="page", size_px=22).pixels


@pytest.fixture(scope="module")
def screen():
    return desktop(0)


@pytest.fixture(scope="module")
def raster(screen, leak):
    return rasterleak.render(leak(screen, mode=MODE))


def sheared(raster, slope):
    return np.stack([np.roll(row, round(slope * number)) for number, row in enumerate(raster)])


DISTORTIONS = {
    "blanking": lambda raster: raster,
    "inverted": lambda raster: 1 - raster[:480, :640],
    "rolled": lambda raster: np.roll(raster, (200, 500), (0, 1)),
    "wrapped into the next line": lambda raster: np.roll(raster, 300 * 800 + 450),
    "slightly sheared": lambda raster: sheared(raster, 0.02),
    "strongly sheared": lambda raster: sheared(raster, -0.45),
    "raster enlarged": lambda raster: cv2.resize(raster, (1201, 788)),
    "raster narrowed": lambda raster: cv2.resize(raster, (430, 525), interpolation=cv2.INTER_AREA),
    "any scale": lambda raster: cv2.resize(np.pad(raster, (40, 9)), None, fx=0.83, fy=1.27),
}


@pytest.mark.parametrize("name", DISTORTIONS)
def test_the_distortion_is_undone(screen, raster, name):
    frame = DISTORTIONS[name](raster)
    restored = to_screen_grid(frame, align(frame, screen))
    assert abs(np.corrcoef(restored.ravel(), raster[:480, :640].ravel())[0, 1]) > 0.9


@pytest.mark.parametrize(
    ("name", "wrap"), [("rolled", "rolled"), ("wrapped into the next line", "raster")]
)
def test_the_two_ways_of_wrapping_are_told_apart(screen, raster, name, wrap):
    assert align(DISTORTIONS[name](raster), screen).wrap == wrap


def test_a_shift_is_found_to_a_fraction_of_a_pixel(screen, raster):
    shift = np.array([[1, 0, 20.4], [0, 1, 9.7]])
    frames = raster, cv2.warpAffine(raster, shift, (800, 525), flags=cv2.INTER_CUBIC)
    before, after = (np.array(align(frame, screen).matrix) @ [320, 240, 1] for frame in frames)
    np.testing.assert_allclose(after - before, [20.4, 9.7], atol=0.15)


@pytest.mark.parametrize("polarity", [1, -1])
def test_a_step_of_one_line_is_not_taken_for_a_slant(screen, raster, polarity):
    frame = np.roll(raster, 5, 0)
    frame[:, 300:] = np.roll(frame[:, 300:], 1, 0)
    found = align(0.5 + polarity * (frame - 0.5), screen)
    assert found.matrix[1] == (0, 1, 5)
    assert found.seam_column == pytest.approx(300, abs=8)
    assert (
        np.corrcoef(to_screen_grid(frame, found).ravel(), raster[:480, :640].ravel())[0, 1] > 0.97
    )
    assert align(raster, screen).seam_column is None


def test_what_a_partial_frame_misses_is_left_blank(screen, raster):
    part = raster[100:420, 150:600]
    placed = to_screen_grid(part, align(part, screen), fill=-1)
    assert (placed[:95] == -1).all()
    assert np.corrcoef(placed[100:420, 150:600].ravel(), part.ravel())[0, 1] > 0.9


def test_orb_alone_aligns_a_clear_frame(screen, raster):
    found = align(np.roll(raster, (20, 70), (0, 1)), screen, method="orb")
    assert found.method.startswith("orb")
    np.testing.assert_allclose(found.matrix, [[1, 0, 70], [0, 1, 20]], atol=1)


def test_the_same_layout_with_other_words_does_not_align(page, other_page, leak):
    frame = leak(page)
    picture, ink = rasterleak.render(frame), rasterleak.restore(frame).ink
    assert align(picture, page, ink=ink)
    assert align(picture, other_page, ink=ink) is None


def test_a_shared_toolbar_is_not_enough(screen, raster):
    other = desktop(1)
    other[:120] = screen[:120]
    assert align(raster, other) is None


def test_nothing_aligns_with_noise_or_with_a_blank_screen(screen, raster):
    assert align(np.random.default_rng(0).random((480, 640)), screen) is None
    assert align(np.zeros((480, 640)), screen) is None
    assert align(raster, np.full_like(screen, 255)) is None
