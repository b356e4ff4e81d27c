"""The video-frames paper's alignment: ORB, tried again after the median and Wiener filters."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from rasterleak.denoise.filters import adaptive_wiener, median_filter

_FEATURES = 2000
_FEWEST_MATCHES = 8


def guesses(frame: np.ndarray, screen: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Affine maps from screen to frame. A leak may show either polarity, so both are matched."""
    finder = cv2.ORB.create(_FEATURES)
    matcher = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True)
    references = [finder.detectAndCompute(_bytes(view), None) for view in (screen, -screen)]
    filters = {"orb": np.asarray, "orb-median": median_filter, "orb-wiener": adaptive_wiener}
    for name, smooth in filters.items():
        points, descriptors = finder.detectAndCompute(_bytes(smooth(frame)), None)  # type: ignore[operator]
        for screen_points, screen_descriptors in references:
            if min(len(points), len(screen_points)) < _FEWEST_MATCHES:
                continue
            matches = matcher.match(screen_descriptors, descriptors)
            if len(matches) < _FEWEST_MATCHES:
                continue
            matrix, agree = cv2.estimateAffine2D(
                np.array([screen_points[match.queryIdx].pt for match in matches]),
                np.array([points[match.trainIdx].pt for match in matches]),
                maxIters=5000,
            )
            if matrix is not None and agree.sum() >= _FEWEST_MATCHES and _is_plausible(matrix):
                yield name, matrix


def _is_plausible(matrix: np.ndarray) -> bool:
    return bool((np.diag(matrix) > 0.1).all() and (np.diag(matrix) < 10).all())


def _bytes(image: np.ndarray) -> np.ndarray:
    return ((image - image.min()) * (255 / (np.ptp(image) or 1))).astype(np.uint8)
