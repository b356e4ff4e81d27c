import numpy as np
import pytest
from scipy import ndimage

from rasterleak import SettingError, adaptive_wiener, median_filter


def literal_wiener(image, large, small, threshold):
    """Equations 1 to 3 of the paper, a pixel at a time."""

    def window(i, j, size):
        return np.pad(image, size // 2, "symmetric")[i : i + size, j : j + size]

    pixels = list(np.ndindex(image.shape))
    largest = {size: max(window(i, j, size).var() for i, j in pixels) for size in (large, small)}
    result = np.empty_like(image)
    for i, j in pixels:
        size = small if window(i, j, large).var() / largest[large] > threshold else large
        local = window(i, j, size)
        alpha = (largest[size] - local.var()) / largest[size]
        beta = local.var() / largest[size]
        result[i, j] = alpha * local.mean() + beta * image[i, j]
    return result


@pytest.fixture
def noisy(page):
    text = page[30:60, 20:70, 0].astype(float)
    return text + np.random.default_rng(0).normal(0, 30, text.shape)


def test_the_defaults_are_the_papers(noisy):
    np.testing.assert_allclose(
        adaptive_wiener(noisy), literal_wiener(noisy, 13, 3, 0.85), atol=0.01
    )


@pytest.mark.parametrize(("large", "small", "threshold"), [(7, 5, 0.4), (17, 3, 1.0)])
def test_all_three_can_be_set(noisy, large, small, threshold):
    ours = adaptive_wiener(noisy, window=large, small_window=small, threshold=threshold)
    np.testing.assert_allclose(ours, literal_wiener(noisy, large, small, threshold), atol=0.01)


def test_a_flat_image_stays_flat():
    assert (adaptive_wiener(np.full((20, 20), 7.0)) == 7).all()


@pytest.mark.parametrize("window", [3, 5, 9])
def test_the_median_is_the_middle_of_the_sorted_window(noisy, window):
    expected = ndimage.generic_filter(noisy, np.median, window, mode="nearest")
    np.testing.assert_allclose(median_filter(noisy, window=window), expected, atol=1e-4)


@pytest.mark.parametrize("settings", [{"window": 4}, {"small_window": -1}, {"threshold": 85}])
def test_bad_settings_are_refused(noisy, settings):
    with pytest.raises(SettingError):
        adaptive_wiener(noisy, **settings)
