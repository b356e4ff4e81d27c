"""Commands that make models."""

from pathlib import Path
from typing import Annotated

import typer

import rasterleak
from rasterleak.cli.terminal import progress_bar

commands = typer.Typer()

ModelOutput = Annotated[Path, typer.Option("-o", "--output", help="The ONNX file to write.")]
Minutes = Annotated[float, typer.Option(min=0.001, help="How long to work, over all resumptions.")]
Steps = Annotated[
    int | None, typer.Option(min=1, help="Train for this many steps instead, to repeat a run.")
]
Seed = Annotated[int, typer.Option(min=0, help="Seeds everything that is drawn at random.")]
Fonts = Annotated[
    list[Path] | None, typer.Option(help="A font or a folder of fonts to write with. Repeatable.")
]
Words = Annotated[list[Path] | None, typer.Option(help="A word list to write from. Repeatable.")]


@commands.command()
def train(
    network: Annotated[str, typer.Argument(help="restorer")],
    output: ModelOutput,
    minutes: Minutes = 30,
    steps: Steps = None,
    seed: Seed = 0,
    fonts: Fonts = None,
    words: Words = None,
) -> None:
    """Train a network on simulation. Run it again to resume."""
    with progress_bar() as progress:
        history = rasterleak.train(
            network,
            output,
            minutes=minutes,
            steps=steps,
            seed=seed,
            fonts=fonts or (),
            words=words or (),
            progress=progress,
        )
    print(f"Trained for {history.steps} steps in {history.seconds / 60:.1f} minutes: {output}")
