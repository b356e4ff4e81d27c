"""Commands that give verdicts: `demo`, `assess`, `compare` and `sweep`."""

import inspect
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import rasterleak
from rasterleak.cli.frames import Crop, IqImage, ModelFile, Ocr, OutputFolder, parse_box
from rasterleak.cli.options import CenterFrequency, Channel, Datatype, SampleRate
from rasterleak.cli.recordings import Duration, Mode, Start
from rasterleak.cli.terminal import progress_bar, say

commands = typer.Typer()

FailOn = Annotated[
    Literal["readable", "detected", "inconclusive"] | None,
    typer.Option(help="Exit with 1 on this verdict or a worse one. Inconclusive always fails."),
]


def _file(kind: str, text: str) -> Any:
    return typer.Option(metavar=kind, help=text)


def _settings(
    screen: Annotated[
        Path | None, _file("PNG", "What the display showed, to score against.")
    ] = None,
    model: ModelFile = None,
    ocr: Ocr = "rapidocr",
    mode: Mode = None,
    ambient: Annotated[Path | None, _file("FILE", "A recording made with the device off.")] = None,
    bench: Annotated[Path | None, _file("TOML", "The set-up, to state in the report.")] = None,
    iq_image: IqImage = False,
    crop: Crop = None,
    start: Start = None,
    duration: Duration = None,
    sample_rate: SampleRate = None,
    center_frequency: CenterFrequency = None,
    datatype: Datatype = None,
    channel: Channel = None,
) -> dict[str, Any]:
    """The options that the commands share, as the keywords of their functions."""
    return {
        "screen": screen,
        "model": model,
        "ocr": ocr,
        "mode": mode,
        "ambient": ambient,
        "bench": bench,
        "iq_image": iq_image,
        "crop": parse_box(crop),
        "start_s": start,
        "duration_s": duration,
        "sample_rate_hz": sample_rate,
        "center_frequency_hz": center_frequency,
        "datatype": datatype,
        "channel": channel,
    }


def _with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command those options in place of its `**options`."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = inspect.signature(_settings).parameters.values()
    command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    command.__annotations__ |= _settings.__annotations__
    return command


@commands.command()
def demo(output: OutputFolder = Path("demo"), ocr: Ocr = "rapidocr") -> None:
    """Simulate a recording, assess it and write the report."""
    with progress_bar() as progress:
        assessment = rasterleak.demo(output, ocr=ocr, progress=progress)
    _tell(assessment, output)


@commands.command()
@_with_settings
def assess(
    capture: Annotated[Path, typer.Argument(metavar="INPUT", help="A recording or a frame.")],
    output: OutputFolder,
    fail_on: FailOn = None,
    **options: Any,
) -> None:
    """Say what can be read from a recording or a frame, and write a report."""
    with progress_bar() as progress:
        found = rasterleak.assess(capture, output=output, progress=progress, **_settings(**options))
    _tell(found, output)
    _fail_if([found.verdict], fail_on)


@commands.command()
@_with_settings
def compare(
    before: Annotated[Path, typer.Argument(help="An input, or a folder from assess or sweep.")],
    after: Annotated[Path, typer.Argument(help="The same, after the change.")],
    output: OutputFolder,
    fail_on: FailOn = None,
    **options: Any,
) -> None:
    """Show whether a countermeasure helped. --fail-on judges AFTER."""
    with progress_bar() as progress:
        found = rasterleak.compare(before, after, output, progress=progress, **_settings(**options))
    say(f"{found.change}: {found.summary}")
    for note in found.differences[0].notes if len(found.differences) == 1 else ():
        say(f"Note: {note}")
    say(f"Report: {output / 'compare.html'}")
    _fail_if([row.after.verdict if row.after else None for row in found.differences], fail_on)


@commands.command()
@_with_settings
def sweep(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Recordings, frames or folders of them."),
    ],
    output: OutputFolder,
    workers: Annotated[
        int | None, typer.Option(help="Local processes. Default: one a core.")
    ] = None,
    scheduler: Annotated[str | None, _file("ADDRESS", "Run on this Dask scheduler.")] = None,
    fail_on: FailOn = None,
    **options: Any,
) -> None:
    """Assess many inputs and rank them. Run it again to resume."""
    with progress_bar() as progress:
        ranked = rasterleak.sweep(
            inputs,
            output,
            workers=workers,
            scheduler=scheduler,
            progress=progress,
            **_settings(**options),
        )
    for rank, row in enumerate(ranked.results, 1):
        if row.error:
            say(f"rasterleak: {row.name}: {row.error}", error=True)
        else:
            level = "" if row.leak_snr_db is None else f"{row.leak_snr_db:.1f} dB"
            say(f"{rank:3} {row.verdict:<13}{level:>9}{row.characters_read:6} read  {row.name}")
    say(f"Report: {output / 'sweep.html'}")
    if any(row.error for row in ranked.results):
        raise typer.Exit(2)
    _fail_if([row.verdict for row in ranked.results], fail_on)


def _tell(assessment: "rasterleak.Assessment", output: Path) -> None:
    say(f"{assessment.verdict}: {assessment.summary}")
    for note in assessment.notes:
        say(f"Note: {note}")
    say(f"Report: {output / 'report.html'}")


def _fail_if(verdicts: Iterable[Any], limit: Any) -> None:
    from rasterleak.lab.ranking import reaches

    if limit and any(reaches(verdict, limit) for verdict in verdicts):
        raise typer.Exit(1)
