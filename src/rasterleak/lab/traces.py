"""Opening a trace, and drawing the picture in it."""

from __future__ import annotations

import cv2
import numpy as np

from rasterleak.errors import InputError, blaming
from rasterleak.files.frames import is_frame
from rasterleak.files.output import PathLike
from rasterleak.lab.options import Options
from rasterleak.raster.naming import estimated_columns
from rasterleak.raster.rows import first_sweep
from rasterleak.raster.views import checked_trace, stretch
from rasterleak.recording import Recording
from rasterleak.timing import Detection


def open_trace(path: PathLike, options: Options) -> Recording:
    if is_frame(path):
        raise InputError(path, "this is a frame, and a trace is needed.")
    recording = options.open(path)
    with blaming(path):
        return checked_trace(stretch(recording, options.start_s, options.duration_s))


def first_picture(trace: Recording, detection: Detection) -> np.ndarray:
    """The first frame alone, in the trace's unit, with about a column a pixel."""
    sweep = first_sweep(trace, detection)
    picture = sweep.without_margins(sweep.picture(trace))
    mode = detection.timings[0].mode if detection.timings else None
    columns = mode.total_columns if mode else estimated_columns(sweep.grid.lines)
    return cv2.resize(picture, (columns, len(picture)), interpolation=cv2.INTER_AREA)
