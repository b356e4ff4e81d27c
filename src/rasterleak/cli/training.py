"""Commands that make data sets and models."""

from pathlib import Path
from statistics import mean, stdev
from typing import Annotated, Any, Literal

import typer

import rasterleak
from rasterleak.cli.options import READING, OutputFolder, Seed, with_options
from rasterleak.cli.terminal import progress_bar, say

commands = typer.Typer()

Pairs = Annotated[Path, typer.Argument(help="NAME.png beside NAME/ with its captures.")]
ModelOutput = Annotated[Path, typer.Option("-o", "--output", help="The ONNX file to write.")]
Fonts = Annotated[
    list[Path] | None, typer.Option(help="A font or a folder of fonts to write with. Repeatable.")
]
Words = Annotated[list[Path] | None, typer.Option(help="A word list to write from. Repeatable.")]


@commands.command()
@with_options(*READING)
def dataset(
    pairs: Pairs,
    output: OutputFolder,
    count: Annotated[int, typer.Option(help="How many pairs of patches to write.")] = 4000,
    seed: Seed = 0,
    orb_only: Annotated[
        bool, typer.Option("--orb-only", help="Reject what ORB does not align, as the paper does.")
    ] = False,
    **options: Any,
) -> None:
    """Align a pair folder, and cut and augment patches to train on."""
    with progress_bar() as progress:
        manifest = rasterleak.make_dataset(
            pairs, output, count=count, seed=seed, orb_only=orb_only, progress=progress, **options
        )
    for one in manifest.rejected:
        say(f"Left out {one.capture}: {one.reason}")
    say(f"Aligned {len(manifest.accepted)} captures. Check them by eye in {output / 'overlays'}")
    for split in ("train", "validation"):
        screens = [patch.screen for patch in manifest.patches if patch.split == split]
        say(f"{len(screens)} pairs of {len(set(screens))} screen(s): {output / split}")


@commands.command()
@with_options("model", *READING)
def train(
    network: Annotated[
        str,
        typer.Argument(
            help="For frames: restorer, iq-restorer, unet, autoencoder. "
            "For traces: s-dncnn, dncnn, dncnns, brdnet, line-denoiser."
        ),
    ],
    output: ModelOutput,
    pairs: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A pair folder, a data set or traces. Default: simulation."
        ),
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(help="How long to train, over all resumptions. Default: 30.")
    ] = None,
    steps: Annotated[
        int | None, typer.Option(help="Train for this many steps instead, to repeat a run.")
    ] = None,
    preset: Annotated[
        Literal["default", "paper"], typer.Option(help="The paper's schedule, or a faster one.")
    ] = "default",
    rate: Annotated[float | None, typer.Option(help="The learning rate.")] = None,
    filters: Annotated[
        int | None, typer.Option(help="At the bottleneck of unet and autoencoder. Default: 128.")
    ] = None,
    loss: Annotated[
        Literal["mse", "ssim"] | None, typer.Option(help="Of unet and autoencoder.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(help="Cross-validate unet or autoencoder in this many folds.")
    ] = None,
    snrm: Annotated[
        bool, typer.Option("--snrm", help="The traces are clean: add Gaussian noise to them.")
    ] = False,
    label_channel: Annotated[
        str | None, typer.Option(metavar="CHANNEL", help="The traces' clean channel. Default: 2.")
    ] = None,
    seed: Seed = 0,
    fonts: Fonts = None,
    words: Words = None,
    **options: Any,
) -> None:
    """Train a network, on simulation or on your pairs. Run it again to resume."""
    with progress_bar() as progress:
        result = rasterleak.train(
            network,
            output,
            pairs=pairs,
            minutes=minutes,
            steps=steps,
            preset=preset,
            rate=rate,
            filters=filters,
            loss=loss,
            folds=folds,
            snrm=snrm,
            label_channel=label_channel,
            seed=seed,
            fonts=fonts or (),
            words=words or (),
            progress=progress,
            **options,
        )
    for note in result.notes:
        say(note)
    if result.measure:
        scores = [history.checks[-1][1] for history in result.histories]
        each = ", ".join(f"{score:.3f}" for score in scores)
        summary = f" (mean {mean(scores):.3f} ± {stdev(scores):.3f})" if len(scores) > 1 else ""
        say(f"Validation, {result.measure}: {each}{summary}. Learning curves: {result.curves}")
    history = result.histories[0]
    say(f"Trained for {history.steps} steps in {history.seconds / 60:.1f} minutes: {output}")


@commands.command()
@with_options("model", "ocr", *READING)
def calibrate(
    pairs: Pairs,
    output: ModelOutput,
    minutes: Annotated[
        float, typer.Option(min=0.001, help="How long to work, over all resumptions.")
    ] = 10,
    seed: Seed = 0,
    fonts: Fonts = None,
    words: Words = None,
    **options: Any,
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
            **options,
        )
    for path, reason in result.left_out:
        say(f"Left out {path}: {reason}")
    held_out = ", ".join(path.name for path in result.held_out)
    say(f"Trained on {result.frames_trained_on} frames. {options['ocr']} read {held_out}:")
    for name, check in (("Before", result.before), ("After", result.after)):
        say(f"{name:<7}CER {check.cer:.3f}  SSIM {check.ssim:.3f}")
    if result.improved:
        say(f"Use it with --model {output}")
    else:
        say(f"That is no better, so {output} is a copy of the model that it started from.")
