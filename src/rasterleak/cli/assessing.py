"""Commands that give verdicts: `demo`, `assess`, `compare` and `sweep`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import rasterleak
from rasterleak.cli.options import ASSESSING, OutputFolder, with_options
from rasterleak.cli.terminal import progress_bar, say

commands = typer.Typer()

FailOn = Annotated[
    Literal["readable", "detected", "inconclusive"] | None,
    typer.Option(help="Exit with 1 on this verdict or a worse one. Inconclusive always fails."),
]


@commands.command()
@with_options("ocr")
def demo(output: OutputFolder = Path("demo"), **options: Any) -> None:
    """Simulate a recording, assess it and write the report."""
    with progress_bar() as progress:
        assessment = rasterleak.demo(output, progress=progress, **options)
    _tell(assessment, output)


@commands.command()
@with_options(*ASSESSING)
def assess(
    capture: Annotated[Path, typer.Argument(metavar="INPUT", help="A recording or a frame.")],
    output: OutputFolder,
    fail_on: FailOn = None,
    **options: Any,
) -> None:
    """Say what can be read from a recording or a frame, and write a report."""
    with progress_bar() as progress:
        found = rasterleak.assess(capture, output=output, progress=progress, **options)
    _tell(found, output)
    _fail_if([found.verdict], fail_on)


@commands.command()
@with_options(*ASSESSING)
def compare(
    before: Annotated[Path, typer.Argument(help="An input, or a folder from assess or sweep.")],
    after: Annotated[Path, typer.Argument(help="The same, after the change.")],
    output: OutputFolder,
    fail_on: FailOn = None,
    **options: Any,
) -> None:
    """Show whether a countermeasure helped. --fail-on judges AFTER."""
    with progress_bar() as progress:
        found = rasterleak.compare(before, after, output, progress=progress, **options)
    say(f"{found.change}: {found.summary}")
    for note in found.differences[0].notes if len(found.differences) == 1 else ():
        say(f"Note: {note}")
    say(f"Report: {output / 'compare.html'}")
    _fail_if([row.after.verdict if row.after else None for row in found.differences], fail_on)


@commands.command()
@with_options(*ASSESSING)
def sweep(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Recordings, frames or folders of them."),
    ],
    output: OutputFolder,
    workers: Annotated[
        int | None, typer.Option(help="Local processes. Default: one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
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
            **options,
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
