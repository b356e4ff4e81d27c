"""The settings that `assess`, `compare` and `sweep` share."""

from __future__ import annotations

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from rasterleak.files.output import PathLike
from rasterleak.files.recordings import open_recording, recording_files
from rasterleak.frame import Box
from rasterleak.measure.ocr import OcrName
from rasterleak.modes import VideoMode, parse_mode
from rasterleak.recording import Recording

_FILES = ("screen", "model", "ambient", "bench")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each is a keyword of those functions, and an option of their commands."""

    screen: PathLike | None = None  # what the display showed: an image or a card
    model: PathLike | None = None  # a restorer, in place of the shipped one
    ocr: OcrName = "rapidocr"
    mode: VideoMode | str | None = None
    bench: PathLike | None = None  # a TOML file that describes the set-up
    center_frequency_hz: float | None = None
    # For frame images:
    iq_image: bool = False
    crop: Box | None = None
    # For recordings:
    ambient: PathLike | None = None  # recorded in the same way with the device off
    sample_rate_hz: float | None = None
    datatype: str | None = None
    channel: int | str | None = None
    start_s: float | None = None
    duration_s: float | None = None

    @property
    def video_mode(self) -> VideoMode | None:
        return parse_mode(self.mode) if isinstance(self.mode, str) else self.mode

    def open(self, path: PathLike) -> Recording:
        return open_recording(
            path,
            sample_rate_hz=self.sample_rate_hz,
            center_frequency_hz=self.center_frequency_hz,
            datatype=self.datatype,
            channel=self.channel,
        )

    def files(self) -> list[tuple[str, Path]]:
        """Each file that these settings name, with its role."""
        named = [(role, Path(path)) for role in _FILES if (path := getattr(self, role))]
        return [
            (role, file)
            for role, path in named
            for file in (recording_files(path) if role == "ambient" else [path])
        ]

    def stated(self) -> dict[str, Any]:
        """The settings that are set, as plain values. Of a file, only its name."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values |= {
            role: path and Path(path).name for role, path in values.items() if role in _FILES
        }
        values["mode"] = self.mode.name if isinstance(self.mode, VideoMode) else self.mode
        if box := self.crop:
            values["crop"] = f"{box.left},{box.top},{box.width},{box.height}"
        return {
            name: printable(value) if isinstance(value, str) else value
            for name, value in values.items()
            if value is not None and value is not False
        }


def printable(name: PathLike) -> str:
    """A file's name as text that can be stored, whatever bytes it is made of."""
    return os.fsencode(name).decode(errors="replace")
