"""From a recording's file to a frame's files."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import cv2

from rasterleak.errors import blaming
from rasterleak.files import stored
from rasterleak.files.frames import save_frame
from rasterleak.files.images import render, to_bytes, write_image
from rasterleak.files.output import PathLike, protect_inputs, staged
from rasterleak.files.recordings import open_recording, recording_files
from rasterleak.frame import Frame
from rasterleak.modes import VideoMode, parse_mode
from rasterleak.progress import Progress, silent
from rasterleak.raster import Method, detect, rasterize, stretch
from rasterleak.timing import Detection

_PICTURE, _FRAME, _FACTS = "raster.png", "raster.npz", "raster.json"


def raster_file(
    path: PathLike,
    output: PathLike,
    *,
    method: Method = "coherent",
    mode: VideoMode | str | None = None,
    start_s: float | None = None,
    duration_s: float | None = None,
    crop: bool = False,
    sample_rate_hz: float | None = None,
    center_frequency_hz: float | None = None,
    datatype: str | None = None,
    channel: int | str | None = None,
    progress: Progress = silent,
) -> tuple[Detection, Frame | None]:
    """Find the strongest display in a recording, and write its frame into the folder `output`.

    `raster.json` always says what was found. With a timing there are also `raster.npz`, the
    whole frame, and `raster.png`, which with `crop` is the picture alone. The "magnitude"
    method's picture is median-filtered, as in the video-frames paper.
    """
    mode = parse_mode(mode) if isinstance(mode, str) else mode
    recording = open_recording(
        path,
        sample_rate_hz=sample_rate_hz,
        center_frequency_hz=center_frequency_hz,
        datatype=datatype,
        channel=channel,
    )
    outputs = [Path(output) / name for name in (_PICTURE, _FRAME, _FACTS)]
    protect_inputs(outputs, recording_files(path))
    with blaming(path):
        recording = stretch(recording, start_s, duration_s)
        detection = detect(recording, mode=mode, thorough=False, progress=progress)
        frame = None
        if detection.timings:
            frame = rasterize(recording, detection.timings[0], method=method, progress=progress)
    detection = replace(detection, notes=(*recording.notes, *detection.notes))
    if frame is not None:
        frame = replace(frame, notes=tuple(dict.fromkeys((*detection.notes, *frame.notes))))

    with staged(output) as scratch:
        (scratch / _FACTS).write_bytes(stored.encode(_facts(detection, frame)))
        if frame is None:
            for stale in outputs[:2]:  # an earlier run's frame must not pass for this one's
                stale.unlink(missing_ok=True)
        else:
            save_frame(frame, scratch / _FRAME)
            _write_picture(frame, scratch / _PICTURE, crop)
    return detection, frame


def _write_picture(frame: Frame, path: PathLike, crop: bool) -> None:
    if crop:
        from rasterleak.raster.blanking import crop_to_picture  # slow to import

        frame = crop_to_picture(frame, frame.timing.mode if frame.timing else None)
    picture = to_bytes(render(frame))
    write_image(path, cv2.medianBlur(picture, 3) if frame.kind == "magnitude" else picture)


def _facts(detection: Detection, frame: Frame | None) -> dict[str, object]:
    return {
        "format": 1,
        "timing": frame and frame.timing and frame.timing.as_json(),
        "frames_averaged": frame.frames_averaged if frame else 0,
        "line_rate_hz": detection.line_rate_hz,
        "leak_snr_db": frame and frame.leak_snr_db,
        "start_s": frame and frame.start_s,
        "duration_s": frame and frame.duration_s,
        "problem": detection.problem,
        "notes": (frame or detection).notes,
    }
