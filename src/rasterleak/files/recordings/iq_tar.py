"""Rohde & Schwarz iq.tar: an archive of an XML description and interleaved channels."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rasterleak.files.recordings import archive
from rasterleak.files.recordings.binary import binary_recording, from_polar
from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.request import Request
from rasterleak.files.recordings.xml_metadata import parse_xml, text_of
from rasterleak.recording import Recording

_FLOATS = ("float32", "float64")
_NUMBERS = ("int8", "int16", "int32", *_FLOATS)
_VALUE_TYPES = {"complex": _NUMBERS, "real": _NUMBERS, "polar": _FLOATS}  # of each Format


def read(request: Request) -> Recording:
    members = archive.members(request.path)
    descriptions = [name for name in members if name.suffix.lower() == ".xml"]
    if len(descriptions) != 1:
        raise request.error(f"the archive holds {len(descriptions)} XML descriptions, not one.")
    root = parse_xml(request, members[descriptions[0]])
    name = text_of(root, "DataFilename")
    if name is None or (data := members.get(descriptions[0].parent / name)) is None:
        raise request.error(f"the archive lacks the samples that DataFilename names ({name}).")
    form, value_type = text_of(root, "Format"), text_of(root, "DataType")
    if value_type not in _VALUE_TYPES.get(str(form), ()):
        raise request.error(f"Format {form} with DataType {value_type} is not part of iq.tar.")
    stored = Datatype.of(np.dtype(value_type).newbyteorder("<"))
    datatype = replace(stored, is_complex=form != "real")
    channels = request.count(text_of(root, "NumberOfChannels"), "NumberOfChannels", 1)
    listed = root.findall("UserData/RohdeSchwarz/*/ChannelNames/*")
    names = tuple((one.text or "").strip() for one in listed) if len(listed) == channels else ()
    volts = request.number(text_of(root, "ScalingFactor"), "ScalingFactor") or 1
    frequency = text_of(root, "UserData/RohdeSchwarz/*/CenterFrequency")
    recording = binary_recording(
        data,
        datatype,
        sample_rate_hz=request.rate(text_of(root, "Clock"), "Clock"),
        center_frequency_hz=request.number(frequency, "CenterFrequency"),
        channel=request.pick(channels, names),
        channels=channels,
        step=1 if form == "polar" else volts,
        unit="V",
        promised_samples=request.count(text_of(root, "Samples"), "Samples") or None,
        notes=request.stated_datatype(datatype),
    )
    recording = replace(recording, channel_names=names)
    return from_polar(recording, volts) if form == "polar" else recording
