"""Recordings in every format, behind one opener."""

from rasterleak.files.recordings.info import RecordingInfo, recording_info
from rasterleak.files.recordings.opener import is_recording, open_recording, recording_files
from rasterleak.files.recordings.sigmf import write_sigmf

__all__ = [
    "RecordingInfo",
    "is_recording",
    "open_recording",
    "recording_files",
    "recording_info",
    "write_sigmf",
]
