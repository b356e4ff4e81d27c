"""Commands that make models."""

from pathlib import Path
from typing import Annotated

import typer

import rasterleak
from rasterleak.cli.frames import Crop, IqImage, ModelFile, Ocr, parse_box
from rasterleak.cli.options import CenterFrequency, Channel, Datatype, SampleRate
from rasterleak.cli.recordings import Mode
from rasterleak.cli.terminal import progress_bar, say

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
    say(f"Trained for {history.steps} steps in {history.seconds / 60:.1f} minutes: {output}")


@commands.command()
def calibrate(
    pairs: Annotated[Path, typer.Argument(help="NAME.png beside NAME/ with its captures.")],
    output: ModelOutput,
    minutes: Minutes = 10,
    model: ModelFile = None,
    ocr: Ocr = "rapidocr",
    seed: Seed = 0,
    fonts: Fonts = None,
    words: Words = None,
    mode: Mode = None,
    iq_image: IqImage = False,
    crop: Crop = None,
    sample_rate: SampleRate = None,
    center_frequency: CenterFrequency = None,
    datatype: Datatype = None,
    channel: Channel = None,
) -> None:
    """Adapt the restorer to one bench. Run it again to resume."""
    with progress_bar() as progress:
        result = rasterleak.calibrate(
            pairs,
            output,
            minutes=minutes,
            seed=seed,
            fonts=fonts or (),
            words=words or (),
            progress=progress,
            model=model,
            ocr=ocr,
            mode=mode,
            iq_image=iq_image,
            crop=parse_box(crop),
            sample_rate_hz=sample_rate,
            center_frequency_hz=center_frequency,
            datatype=datatype,
            channel=channel,
        )
    for path, reason in result.left_out:
        say(f"Left out {path}: {reason}")
    held_out = ", ".join(path.name for path in result.held_out)
    say(f"Trained on {result.frames_trained_on} frames. Checked with {ocr} on {held_out}:")
    for name, check in (("Before", result.before), ("After", result.after)):
        say(f"{name:<7}CER {check.cer:.3f}  SSIM {check.ssim:.3f}")
    if result.improved:
        say(f"Use it with --model {output}")
    else:
        say(f"That is no better, so {output} is a copy of the model that it started from.")
