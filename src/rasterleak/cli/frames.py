"""Commands that restore and score frames."""

import typer

commands = typer.Typer()
