"""What can be said of a recording without looking at its samples."""

from __future__ import annotations

from dataclasses import dataclass, fields

from rasterleak.files.output import PathLike
from rasterleak.files.recordings.opener import open_recording
from rasterleak.recording import Capture


@dataclass(frozen=True)
class RecordingInfo:
    """A `Recording` as plain data. Each field means what it means there."""

    sample_rate_hz: float
    center_frequency_hz: float | None
    samples: int
    channels: int
    is_complex: bool
    duration_s: float
    channel_names: tuple[str, ...]
    captures: tuple[Capture, ...]
    unit: str | None
    full_scale: float | None
    notes: tuple[str, ...]


def recording_info(
    path: PathLike,
    *,
    sample_rate_hz: float | None = None,
    center_frequency_hz: float | None = None,
    datatype: str | None = None,
    channel: int | str | None = None,
) -> RecordingInfo:
    """Describe a recording. The options are those of `open_recording`."""
    recording = open_recording(
        path,
        sample_rate_hz=sample_rate_hz,
        center_frequency_hz=center_frequency_hz,
        datatype=datatype,
        channel=channel,
    )
    return RecordingInfo(*(getattr(recording, field.name) for field in fields(RecordingInfo)))
