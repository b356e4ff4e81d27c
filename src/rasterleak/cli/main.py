"""The `rasterleak` command."""

import sys

import typer

from rasterleak.cli import training
from rasterleak.cli import frames, info, recordings
from rasterleak.errors import RasterleakError

app = typer.Typer(
    help="Show what can be read from a recording of a display's emissions.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.add_typer(frames.commands)
app.add_typer(info.commands)
app.add_typer(recordings.commands)
app.add_typer(training.commands)


def main() -> None:
    try:
        app(prog_name="rasterleak")
    except RasterleakError as error:
        print(f"rasterleak: {error}", file=sys.stderr)
        sys.exit(2)
