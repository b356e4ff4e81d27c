"""Restoring a frame's picture and ink with a network."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rasterleak.denoise.inputs import INPUTS, NORMALISATION, normalise
from rasterleak.denoise.model import Model, load_model
from rasterleak.denoise.runtime import run_in_tiles
from rasterleak.errors import InputError, SettingError
from rasterleak.files.output import PathLike
from rasterleak.frame import Frame

_TILE_PX = (1024, 2048)


@dataclass(frozen=True, eq=False)
class Restored:
    """Two float32 pictures on the frame's grid, from 0 (black) to 1 (white)."""

    picture: np.ndarray
    ink: np.ndarray  # the text alone, dark on white whatever the theme


def restore(frame: Frame | np.ndarray, *, model: Model | PathLike | None = None) -> Restored:
    """Restore a magnitude, real-part or complex frame of any size, gain and offset."""
    frame = frame if isinstance(frame, Frame) else Frame.from_array(frame)
    if not np.isfinite(frame.data).all():
        raise SettingError("this frame holds values that are not finite.")
    model = load_model(model)
    stated = model.description
    if stated.inputs != list(INPUTS) or stated.normalisation != NORMALISATION:
        raise InputError(model.path, "this model takes inputs that this rasterleak cannot make.")
    picture, ink = run_in_tiles(
        model.run,
        normalise(frame),
        cell_px=stated.cell_px,
        margin_px=stated.margin_px,
        tile_px=_TILE_PX,
    )
    return Restored(picture, ink)
