"""Finding a screen in a frame: cheap guesses first, each refined and checked before it is used."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import numpy as np

from rasterleak.assessment import Alignment
from rasterleak.files.images import to_grey
from rasterleak.measure.alignment import correlation, orb
from rasterleak.measure.alignment.patches import PatchMatcher
from rasterleak.measure.alignment.warp import MAX_SIDE_PX, to_screen_grid

__all__ = ["align", "to_screen_grid"]

_MIN_SIDE_PX = 32


def align(
    frame: np.ndarray,
    screen: np.ndarray,
    *,
    ink: np.ndarray | None = None,
    method: Literal["auto", "orb"] = "auto",
) -> Alignment | None:
    """Where `screen` lies in the picture `frame`, or None if the frame does not show it.

    Shift, wrap-around, shear, scale and blanking are allowed for. `ink`, restored from the frame
    and on its grid, lets much weaker frames align. `method="orb"` uses the paper's guesses alone.
    """
    frame, screen = to_grey(frame), to_grey(screen)
    if not all(_MIN_SIDE_PX <= side <= MAX_SIDE_PX for side in (*frame.shape, *screen.shape)):
        return None
    views = [frame] if ink is None else [to_grey(ink), frame]
    matcher = PatchMatcher(views, screen)

    def guesses() -> Iterator[tuple[str, np.ndarray]]:
        if method == "auto":
            for view in views:
                yield from (("correlation", m) for m in correlation.usual_guesses(view, screen))
        yield from orb.guesses(frame, screen)
        if method == "auto":
            for view in views:
                yield from (("search", m) for m in correlation.searched_guesses(view, screen))

    if matcher.can_judge:
        for name, matrix in guesses():
            if alignment := matcher.confirm(matrix, name):
                return alignment
    return None
