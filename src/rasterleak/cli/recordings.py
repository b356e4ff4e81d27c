"""Commands on one recording: `info` and `raster`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import rasterleak
from rasterleak.cli.options import OPENING, RASTERING, OutputFolder, with_options
from rasterleak.cli.terminal import progress_bar, say
from rasterleak.report.units import hertz

commands = typer.Typer()


@commands.command()
@with_options(*OPENING)
def info(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A recording.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    **options: Any,
) -> None:
    """Show a recording's sample rate, centre frequency, length and channels."""
    facts = rasterleak.recording_info(file, **options)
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
        say(f"{label:<18}{value}")


@commands.command()
@with_options(*RASTERING)
def raster(
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help="A recording.")],
    output: OutputFolder,
    method: Annotated[
        Literal["coherent", "magnitude"],
        typer.Option(help="Average the samples, or, as other tools do, their magnitudes."),
    ] = "coherent",
    crop: Annotated[bool, typer.Option("--crop", help="Cut the blanking off raster.png.")] = False,
    **options: Any,
) -> None:
    """Find a display's timing in a recording, and average its frames into one."""
    with progress_bar() as progress:
        detection, frame = rasterleak.raster_file(
            recording, output, method=method, crop=crop, progress=progress, **options
        )
    if frame is not None and (timing := frame.timing) is not None:
        name = timing.mode.name if timing.mode else "No standard mode"
        level = "" if frame.leak_snr_db is None else f", leak SNR {frame.leak_snr_db:.1f} dB"
        say(f"{name}: {timing.refresh_hz:.5f} Hz, {timing.total_lines} lines{level}")
        say(f"Averaged {frame.frames_averaged} frame(s): {output / 'raster.png'}")
    elif detection.problem is not None:
        say(f"Inconclusive. {detection.problem}")
    elif detection.found_video:
        say("A video signal is there, but no frame could be made of it.")
    else:
        say(f"No video signal was found, down to an SNR of {detection.floor_snr_db:.0f} dB.")
    for note in (frame or detection).notes:
        say(f"Note: {note}")


def _with_prefix(value: float | None, unit: str) -> str:
    return "not stated" if value is None else hertz(value, unit, digits=10)
