"""SigMF 1.2: a `.sigmf-meta` beside its samples, or both in a `.sigmf` archive."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rasterleak.errors import InputError, SettingError
from rasterleak.files.output import PathLike, staged
from rasterleak.files.recordings import archive, raw
from rasterleak.files.recordings.binary import binary_recording
from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.request import Request
from rasterleak.files.recordings.storage import Region
from rasterleak.recording import Capture, Recording

META, DATA = ".sigmf-meta", ".sigmf-data"

_Fields = dict[str, Any]


def read_pair(request: Request) -> Recording:
    meta = request.path.with_suffix(META)
    if request.path != meta and request.datatype and _dataset(meta) is None:
        return raw.read(request)
    if not meta.is_file():
        raise request.error(
            f"its metadata, {meta.name}, is missing. Put it beside this file, "
            "or pass --datatype and --sample-rate."
        )

    def beside(name: str) -> Region | None:
        return Region.of(meta.with_name(name)) if meta.with_name(name).is_file() else None

    return _read(request, Region.of(meta), meta.name, beside)


def read_archive(request: Request) -> Recording:
    members = archive.members(request.path)
    metas = [name for name in members if name.suffix == META]
    if len(metas) != 1:
        advice = " Unpack it, and name one of them." if metas else ""
        raise request.error(f"the archive holds {len(metas)} {META} files, not one.{advice}")
    meta = metas[0]
    return _read(request, members[meta], meta.name, lambda name: members.get(meta.parent / name))


def pair_files(path: Path) -> list[Path]:
    meta = path.with_suffix(META)
    return [meta, _dataset(meta) or path.with_suffix(DATA)]


def write_sigmf(
    stem: PathLike,
    chunks: Iterable[np.ndarray],
    *,
    sample_rate_hz: float,
    center_frequency_hz: float | None = None,
    datatype: str = "cf32_le",
    description: str | None = None,
    channels: int = 1,
) -> Path:
    """Write `STEM.sigmf-data` and `STEM.sigmf-meta`, and return the latter.

    Each chunk is 1-D, or samples × `channels` where there are several.
    Both appear whole or not at all. Integer datatypes take values in ±1, and clip the rest.
    """
    stem = Path(stem)
    name = stem.stem if stem.suffix in (META, DATA) else stem.name
    request = Request(stem, sample_rate_hz, center_frequency_hz)
    stored = Datatype.parse(datatype)
    fields: _Fields = {
        "core:datatype": stored.name,
        "core:sample_rate": float(sample_rate_hz),
        "core:version": "1.2.0",
        "core:recorder": "rasterleak",
    }
    if channels > 1:
        fields["core:num_channels"] = channels
    if description is not None:
        fields["core:description"] = description
    capture: _Fields = {"core:sample_start": 0}
    if request.center_frequency_hz is not None:
        capture["core:frequency"] = float(request.center_frequency_hz)
    with staged(stem.parent) as scratch:
        with (scratch / (name + DATA)).open("wb") as file:
            for chunk in chunks:
                if np.ndim(chunk) == 0 or np.shape(chunk)[1:] != (channels,) * (channels > 1):
                    form = f"samples × {channels}" if channels > 1 else "a 1-D array"
                    raise SettingError(f"a chunk is {form}, not {np.shape(chunk)}.")
                file.write(stored.encode(chunk).data)
        document = {"global": fields, "captures": [capture], "annotations": []}
        (scratch / (name + META)).write_text(json.dumps(document, indent=2) + "\n", "utf-8")
    return stem.parent / (name + META)


def _read(
    request: Request, meta: Region, meta_name: str, find: Callable[[str], Region | None]
) -> Recording:
    fields, segments = _parse(request, meta)
    name = _dataset_name(request, fields, meta_name)
    if (data := find(name)) is None:
        if fields.get("core:metadata_only") is True:
            raise request.error("core:metadata_only says that it comes without samples.")
        raise request.error(f"its samples, {name}, are missing. Put them beside the metadata.")
    starts = [request.count(one.get("core:sample_start"), "core:sample_start") for one in segments]
    if starts != sorted(starts):
        raise request.error("its captures are not in order of core:sample_start.")
    # Indices count from the start of a recording that was split, but some writers restart them.
    offset = request.count(fields.get("core:offset"), "core:offset")
    starts = [start - offset for start in starts] if offset <= starts[0] else starts
    headers = [request.count(one.get("core:header_bytes"), "core:header_bytes") for one in segments]
    trailing = request.count(fields.get("core:trailing_bytes"), "core:trailing_bytes")
    channels = request.count(fields.get("core:num_channels"), "core:num_channels", 1)
    datatype, notes = _datatype(request, fields)
    recording = binary_recording(
        data.part(0, data.size - trailing),
        datatype,
        sample_rate_hz=request.rate(fields.get("core:sample_rate"), "core:sample_rate"),
        channel=request.pick(channels),
        channels=channels,
        headers=list(zip(starts, headers, strict=True)),
        notes=notes + _extension_notes(fields),
    )
    return replace(recording, captures=_captures(request, segments, starts, recording.samples))


def _parse(request: Request, meta: Region) -> tuple[_Fields, list[_Fields]]:
    """The global object, and the capture segments, of which there is always one."""
    try:
        document = json.loads(meta.read())
    except (ValueError, RecursionError) as error:
        raise request.error(
            f"its metadata is not valid JSON ({error}). Correct it, or open the {DATA} file "
            "with --datatype and --sample-rate."
        ) from error
    if not isinstance(document, dict) or not isinstance(document.get("global"), dict):
        raise request.error('its metadata has no "global" object, so it is not SigMF.')
    segments = document.get("captures") or [{}]
    if not isinstance(segments, list) or not all(isinstance(one, dict) for one in segments):
        raise request.error('"captures" in its metadata is not a list of objects.')
    return document["global"], segments


def _dataset(meta: Path) -> Path | None:
    """Where a metadata file says that its samples are, or None if it is missing or broken."""
    try:
        fields, _ = _parse(Request(meta), Region.of(meta))
        return meta.with_name(_dataset_name(Request(meta), fields, meta.name))
    except (InputError, OSError):
        return None


def _dataset_name(request: Request, fields: _Fields, meta_name: str) -> str:
    name = fields.get("core:dataset", meta_name.removesuffix(META) + DATA)
    if "core:dataset" in fields and not (
        isinstance(name, str) and re.fullmatch(r"(?!\.\.?$)[^/\\\0]+", name) and name[1:2] != ":"
    ):
        raise request.error("core:dataset must be the bare name of a file beside the metadata.")
    return name


def _datatype(request: Request, fields: _Fields) -> tuple[Datatype, list[str]]:
    text = str(fields.get("core:datatype", ""))
    try:
        stated = Datatype.parse(text)
    except SettingError as error:
        if request.datatype is None:
            cause = f"{text[:40]!r} is not a SigMF datatype" if text else "core:datatype is missing"
            raise request.error(f"{cause}. Pass --datatype, for example cf32_le.") from error
        return request.datatype, []
    return stated, request.stated_datatype(stated)


def _extension_notes(fields: _Fields) -> list[str]:
    """SigMF advises an error here, but writers also require extensions that only describe."""
    listed = fields.get("core:extensions")
    return [
        f"The file requires the SigMF extension {str(one.get('name'))[:40]!r}, which was ignored. "
        "Check that it does not change what the samples mean."
        for one in (listed[:10] if isinstance(listed, list) else ())
        if isinstance(one, dict) and one.get("optional") is False
    ]


def _captures(
    request: Request, segments: list[_Fields], starts: list[int], samples: int
) -> tuple[Capture, ...]:
    """One capture a segment, but for those whose global index shows that they carry straight on."""
    captures = {0: Capture(0)}
    previous = None
    for segment, start in zip(segments, starts, strict=True):
        frequency_hz = request.number(segment.get("core:frequency"), "core:frequency")
        index = segment.get("core:global_index")
        run = (frequency_hz, index - start) if isinstance(index, int) else None
        if start < samples and (run is None or run != previous):
            captures[start] = Capture(start, frequency_hz)
        previous = run
    return tuple(captures.values())
