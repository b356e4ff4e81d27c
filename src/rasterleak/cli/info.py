"""The command that describes a recording."""

import json
from pathlib import Path
from typing import Annotated

import typer

from rasterleak.cli.options import CenterFrequency, Channel, Datatype, SampleRate
from rasterleak.report.units import hertz

commands = typer.Typer()


@commands.command()
def info(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    sample_rate: SampleRate = None,
    center_frequency: CenterFrequency = None,
    datatype: Datatype = None,
    channel: Channel = None,
) -> None:
    """Show a recording's sample rate, centre frequency, length and channels."""
    from dataclasses import asdict

    from rasterleak.files.recordings import recording_info

    facts = recording_info(
        file,
        sample_rate_hz=sample_rate,
        center_frequency_hz=center_frequency,
        datatype=datatype,
        channel=channel,
    )
    if as_json:
        print(json.dumps(asdict(facts), indent=2))
        return
    names = f" ({', '.join(facts.channel_names)})" if facts.channel_names else ""
    rows = {
        "Sample rate": _with_prefix(facts.sample_rate_hz, "S/s"),
        "Centre frequency": _with_prefix(facts.center_frequency_hz, "Hz"),
        "Samples": f"{facts.samples}, {'complex' if facts.is_complex else 'real'}",
        "Duration": f"{facts.duration_s:.6g} s",
        "Channels": f"{facts.channels}{names}",
        "Captures": str(len(facts.captures)),
        "Unit": facts.unit or "not stated",
    }
    for label, value in [*rows.items(), *(("Note", note) for note in facts.notes)]:
        print(f"{label:<18}{value}")


def _with_prefix(value: float | None, unit: str) -> str:
    return "not stated" if value is None else hertz(value, unit, digits=10)
