"""Refining a guess to a fraction of a pixel, and checking it, by matching small patches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from rasterleak.assessment import Alignment, Wrap
from rasterleak.measure.alignment.features import detail, outline
from rasterleak.measure.alignment.seam import on_whole_lines
from rasterleak.measure.alignment.warp import warp
from rasterleak.raster.spectra import peak_position

_FEATURES = (detail, outline)
_PATCH_PX = (40, 96)  # lines, columns
_REACH_PX = (8, 12)
_MOST_PATCHES = 240
_TOLERANCE_PX = 1.6
_LEAST_CORRELATION = 0.2
_LEAST_EVIDENCE = 2.0  # the correlations of the patches that agree, summed
_LEAST_AGREEMENT = 0.5  # two screens that share only their toolbars stay below this


@dataclass(frozen=True, eq=False)
class _Match:
    matrix: np.ndarray
    wrap: Wrap
    correlations: np.ndarray  # of each patch; 0 where it lies elsewhere than the matrix says
    contrasts: np.ndarray  # of the frame in each patch

    @property
    def evidence(self) -> float:
        return float(self.correlations.sum())


class PatchMatcher:
    def __init__(self, views: Sequence[np.ndarray], screen: np.ndarray) -> None:
        self._frame_shape, self._shape = views[0].shape, screen.shape
        self._size = np.minimum(_PATCH_PX, np.array(screen.shape) // 2)
        self._corners = self._textured_corners(screen)
        self._centres = self._corners[:, ::-1] + (self._size[::-1] - 1) / 2
        self._references = [features(screen) for features in _FEATURES]
        self._views = views
        self.can_judge = len(self._corners) >= 3

    def confirm(self, matrix: np.ndarray, method: str) -> Alignment | None:
        """The refined guess, if most of the screen's patches are found where it puts them."""
        pairs = [(view, kind) for kind in (0, 1) for view in self._views]
        for view, kind in pairs:
            match = self._refine(view, kind, matrix, "rolled")
            if match.evidence < _LEAST_EVIDENCE or np.mean(match.correlations > 0) < 0.15:
                continue
            match = self._refine(view, kind, match.matrix, "rolled")
            wrap: Wrap
            beyond = self._overhang(match.matrix)
            if np.count_nonzero(match.correlations[beyond > 1]) <= 0.2 * np.sum(beyond > 1):
                wrap, seen = "none", beyond < 0.5
            else:
                carried = self._refine(view, kind, match.matrix, "raster")
                match = max(match, carried, key=lambda one: self._sharpness(view, kind, one))
                wrap, seen = match.wrap, np.ones_like(beyond, bool)
            # Where a frame shows little, its failing to match says less against the screen.
            weights = np.clip(match.contrasts / (np.percentile(match.contrasts, 75) or 1), 0.4, 1)
            agreement = np.sum(weights * seen * (match.correlations > 0)) / np.sum(
                weights * seen + 1e-9
            )
            if agreement >= _LEAST_AGREEMENT and match.evidence >= _LEAST_EVIDENCE:
                first, second = match.matrix.tolist()
                found = Alignment(
                    (tuple(first), tuple(second)), self._shape, wrap, method, float(agreement)
                )
                return on_whole_lines(found, view, _FEATURES[kind], self._references[kind])
        return None

    def _textured_corners(self, screen: np.ndarray) -> np.ndarray:
        """Patches that change both across and down, so that they can be placed both ways."""
        texture = cv2.integral(np.abs(cv2.Sobel(screen, cv2.CV_32F, 1, 1)), sdepth=cv2.CV_64F)
        height, width = self._size
        for overlap in (1, 2, 4):
            down, across = np.meshgrid(
                np.arange(0, screen.shape[0] - height + 1, height // overlap),
                np.arange(0, screen.shape[1] - width + 1, width // overlap),
                indexing="ij",
            )
            sums = texture[down + height, across + width] + texture[down, across]
            sums -= texture[down + height, across] + texture[down, across + width]
            textured = sums > max(0.1 * sums.max(), 1)
            if textured.sum() >= 16:
                break
        corners = np.stack([down[textured], across[textured]], axis=1)
        return corners[:: -(-len(corners) // _MOST_PATCHES) or 1]

    def _features(self, view: np.ndarray, kind: int, matrix: np.ndarray, wrap: Wrap) -> np.ndarray:
        return _FEATURES[kind](warp(view, matrix, self._shape, wrap))

    def _refine(self, view: np.ndarray, kind: int, matrix: np.ndarray, wrap: Wrap) -> _Match:
        reach_y, reach_x = _REACH_PX
        padded = np.pad(self._features(view, kind, matrix, wrap), [(reach_y,) * 2, (reach_x,) * 2])
        height, width = self._size
        found = []
        for top, left in self._corners:
            area = padded[top : top + height + 2 * reach_y, left : left + width + 2 * reach_x]
            patch = self._references[kind][top : top + height, left : left + width]
            contrast = area.std()
            surface = cv2.matchTemplate(area, patch, cv2.TM_CCORR_NORMED) * (contrast > 1e-5)
            x, y, peak = _peak(surface if kind else np.abs(surface))
            found.append((x - reach_x, y - reach_y, peak, contrast))
        offsets, (peaks, contrasts) = np.array(found)[:, :2], np.array(found)[:, 2:].T
        correction, misses = _fit_affine(self._centres, offsets, peaks**2)
        agree = (misses < _TOLERANCE_PX) & (peaks > _LEAST_CORRELATION)
        refined = matrix @ (np.eye(3) + np.vstack([correction, np.zeros(3)]))
        return _Match(refined, wrap, peaks * agree, contrasts)

    def _sharpness(self, view: np.ndarray, kind: int, match: _Match) -> float:
        """How well the patches match exactly where they are put, which a single line tells on."""
        product = self._features(view, kind, match.matrix, match.wrap) * self._references[kind]
        height, width = self._size
        return sum(abs(product[y : y + height, x : x + width].sum()) for y, x in self._corners)

    def _overhang(self, matrix: np.ndarray) -> np.ndarray:
        """How far each patch lies past the frame's edge: 0 just inside, 1 just outside."""
        places = self._centres @ matrix[:, :2].T + matrix[:, 2]
        past = np.maximum(-places, places - self._frame_shape[::-1])
        return (past / (self._size[::-1] * np.abs(np.diag(matrix)))).max(axis=1) + 0.5


def _peak(surface: np.ndarray) -> tuple[float, float, float]:
    """The top's column and line, by a parabola through its neighbours, and its height."""
    y, x = divmod(int(surface.argmax()), surface.shape[1])
    if not (0 < y < surface.shape[0] - 1 and 0 < x < surface.shape[1] - 1):
        return x, y, 0.0
    return peak_position(surface[y], x), peak_position(surface[:, x], y), surface[y, x]


def _fit_affine(
    points: np.ndarray, offsets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The affine field that most offsets follow, and each one's distance from it.

    The slopes are held weakly to zero, so that a single row of patches still gives an answer.
    """
    middle = points.mean(0)
    design = np.column_stack([points - middle, np.ones(len(points))])
    misses = np.zeros(len(points))
    for scale_px in (8, 6, 4, 3, 2, 1.5, 1, 1, 0.7):
        weighted = design.T * (weights / (1 + (misses / scale_px) ** 2) ** 2)
        field = np.linalg.solve(weighted @ design + np.diag([300, 300, 1e-9]), weighted @ offsets)
        misses = np.linalg.norm(offsets - design @ field, axis=1)
    field[2] -= middle @ field[:2]
    return field.T, misses
