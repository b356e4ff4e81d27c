"""Restoring a frame's picture and ink with a network."""

from __future__ import annotations

from dataclasses import dataclass, replace

import cv2
import numpy as np

from rasterleak.denoise.ghosts import without_ghost
from rasterleak.denoise.inputs import INPUTS, NORMALISATION, STRETCHED, normalise
from rasterleak.denoise.model import IQ_RESTORER, Model, load_model
from rasterleak.denoise.panels import with_panels
from rasterleak.errors import InputError, SettingError
from rasterleak.files.images import dark_on_light, render
from rasterleak.files.output import PathLike
from rasterleak.frame import Frame, FrameKind

_SMALLEST_HALVED_PX = 64
_SURENESS_WINDOW = (97, 25)  # columns and lines, at half size
_FULL_LEAD = 0.06  # in sureness, at which only the half-size result counts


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
    model = restorer_for(frame.kind, model)
    stated = model.description
    form = (stated.normalisation, tuple(stated.inputs), len(stated.outputs))
    if form == (STRETCHED, ("grey",), 1):  # the video-frames paper's networks
        picture = model.run_in_tiles(render(frame)[None])[0]
        return Restored(picture, dark_on_light(picture))
    if form != (NORMALISATION, INPUTS, 2):
        raise InputError(model.path, "this model takes inputs that this rasterleak cannot make.")
    planes = _run(model, frame)
    if (cleaner := without_ghost(frame, planes[1])) is not None:
        frame, planes = cleaner, _run(model, cleaner)
    if min(frame.data.shape) >= _SMALLEST_HALVED_PX:
        _take_where_surer(planes, _run(model, _halved(frame)))
    return Restored(with_panels(frame, *planes), planes[1])


def restorer_for(kind: FrameKind, model: Model | PathLike | None = None) -> Model:
    """The model that is given, or else the shipped one for this kind of frame."""
    return load_model(model or (IQ_RESTORER if kind == "complex" else None))


def as_restored_from(frame: Frame, model: Model) -> Frame:
    """The frame that `restore` draws its result from: this one, less any ghost."""
    return without_ghost(frame, _run(model, frame)[1]) or frame


def _run(model: Model, frame: Frame) -> np.ndarray:
    return model.run_in_tiles(normalise(frame))


def _halved(frame: Frame) -> Frame:
    data = np.pad(frame.data, [(0, size % 2) for size in frame.data.shape], "edge")
    lines = data[::2] + data[1::2]
    return replace(frame, data=lines[:, ::2] + lines[:, 1::2])


def _take_where_surer(planes: np.ndarray, halved: np.ndarray) -> None:
    """Large, faint text comes out far better at half size, where the network sees whole letters."""
    lines, columns = planes.shape[1:]

    def enlarged(image: np.ndarray, method: int) -> np.ndarray:
        return cv2.resize(image, None, fx=2, fy=2, interpolation=method)[:lines, :columns]

    coverage = 1 - planes[1]
    powers = (
        cv2.resize(p, halved.shape[:0:-1], interpolation=cv2.INTER_AREA)
        for p in (coverage, coverage**2)
    )
    lead = _sureness(1 - halved[1], (1 - halved[1]) ** 2) - _sureness(*powers)
    share = enlarged(np.clip(lead / _FULL_LEAD, 0, 1), cv2.INTER_LINEAR)
    for plane, other in zip(planes, halved, strict=True):
        plane += share * (enlarged(other, cv2.INTER_CUBIC).clip(0, 1) - plane)


def _sureness(coverage: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """How dark the ink around each place is, on average: a network in doubt draws grey."""
    return cv2.blur(squares, _SURENESS_WINDOW) / (cv2.blur(coverage, _SURENESS_WINDOW) + 0.02)
