"""Signal Hound Spike's recordings: `NAME.iq` beside `NAME.xml`."""

from __future__ import annotations

from pathlib import Path

from rasterleak.files.recordings import raw
from rasterleak.files.recordings.binary import binary_recording
from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.request import Request
from rasterleak.files.recordings.storage import Region
from rasterleak.files.recordings.xml_metadata import parse_xml, text_of
from rasterleak.recording import Recording

_DATATYPES = {"Complex Short": "ci16_le", "Complex Float": "cf32_le"}


def pair_files(path: Path) -> list[Path]:
    case = str.upper if path.suffix.isupper() else str.lower
    return [path.with_suffix(case(".xml")), path.with_suffix(case(".iq"))]


def read(request: Request) -> Recording:
    """Read either file of the pair. An `.iq` file with no such description is raw samples."""
    description, data = pair_files(request.path)
    root = parse_xml(request, Region.of(description)) if description.is_file() else None
    if root is None or root.tag != "SignalHoundIQFile":
        if request.path == description:
            raise request.error("this XML file does not describe a Signal Hound recording.")
        return raw.read(request)
    if not data.is_file():
        raise request.error(f"its samples, {data.name}, are missing. Put them beside it.")
    stated = text_of(root, "DataType")
    datatype = Datatype.parse(_DATATYPES[stated]) if stated in _DATATYPES else request.datatype
    if datatype is None:
        raise request.error(f"DataType {stated} is unknown. Pass --datatype, for example cs16.")
    # Spike's manual: scale to ±1, then divide by the scale factor, and I² + Q² is in mW.
    scale = request.number(text_of(root, "ScaleFactor"), "ScaleFactor")
    stored = Region.of(data)
    promised = request.count(text_of(root, "SampleCount"), "SampleCount")
    return binary_recording(
        stored,
        datatype,
        sample_rate_hz=request.rate(text_of(root, "SampleRate"), "SampleRate"),
        center_frequency_hz=request.number(text_of(root, "CenterFrequency"), "CenterFrequency"),
        step=datatype.step / (scale or 1),
        unit="√mW" if scale else None,
        promised_samples=promised if promised * datatype.sample_bytes > stored.size else None,
        notes=request.stated_datatype(datatype),
    )
