"""One frame, restored and then laid over its screen."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from rasterleak.assessment import Alignment, Pictures
from rasterleak.denoise.restore import restore
from rasterleak.files.images import render
from rasterleak.files.output import PathLike
from rasterleak.frame import Frame
from rasterleak.measure.alignment import align, to_screen_grid
from rasterleak.modes import VideoMode
from rasterleak.raster.blanking import crop_to_picture

_MOST_DISTORTION = 0.06  # of scale or shear, that the restorer takes in its stride


@dataclass(frozen=True, eq=False)
class Examined:
    """A frame and its pictures, all on the screen's grid if `alignment` is set."""

    frame: Frame
    pictures: Pictures
    alignment: Alignment | None = None  # from the screen to the frame as its blanking was cut off


def examine(
    whole: Frame,
    *,
    model: PathLike | None = None,
    mode: VideoMode | None = None,
    screen: np.ndarray | None = None,
) -> Examined:
    """Cut off the blanking, restore, and align. The screen lends its geometry and nothing else."""
    cropped = _restored(crop_to_picture(whole, mode), model)
    if screen is None:
        return cropped
    found = _aligned(cropped, model, screen)
    if found is None and cropped.frame is not whole:  # the blanking may have been misplaced
        found = _aligned(_restored(whole, model), model, screen)
    return found or cropped


def on_screen_grid(frame: Frame, alignment: Alignment) -> Frame:
    data = to_screen_grid(frame.data, alignment, fill=frame.data.mean())
    return replace(frame, data=data, active_area=None)


def _restored(frame: Frame, model: PathLike | None) -> Examined:
    restored = restore(frame, model=model)
    return Examined(frame, Pictures(render(frame), restored.picture, restored.ink))


def _aligned(examined: Examined, model: PathLike | None, screen: np.ndarray) -> Examined | None:
    frame, pictures = examined.frame, examined.pictures
    alignment = align(pictures.raster, screen, ink=pictures.ink)
    if alignment is None:
        return None
    frame = on_screen_grid(frame, alignment)
    distortion = np.abs(np.array(alignment.matrix)[:, :2] - np.eye(2)).max()
    if distortion > _MOST_DISTORTION or alignment.wrap != "none":
        return replace(_restored(frame, model), alignment=alignment)
    moved = (to_screen_grid(one, alignment).clip(0, 1) for one in (pictures.restored, pictures.ink))
    return Examined(frame, Pictures(render(frame), *moved), alignment)
