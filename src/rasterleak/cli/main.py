"""The `rasterleak` command."""

import io
import signal
import sys

import typer

from rasterleak.cli import assessing, denoising, recordings, simulating, training
from rasterleak.cli.terminal import say
from rasterleak.errors import RasterleakError

app = typer.Typer(
    help="Show what can be read from a recording of a display's emissions.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (assessing, recordings, denoising, simulating, training):
    app.add_typer(group.commands)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"rasterleak {version('rasterleak')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Print the version."
    ),
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe has no minus sign
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # tidies up
    try:
        app(prog_name="rasterleak")
    except RasterleakError as error:
        say(f"rasterleak: {error}", error=True)
        sys.exit(2)
    except MemoryError:
        say("rasterleak: out of memory. Take a part with --crop or --duration.", error=True)
        sys.exit(2)
    finally:
        signal.signal(signal.SIGTERM, usual)
