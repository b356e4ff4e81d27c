"""Commands on pictures: `denoise`, `score` and `card`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import rasterleak
from rasterleak.cli.terminal import progress_bar, say
from rasterleak.errors import SettingError

commands = typer.Typer()

OutputFolder = Annotated[
    Path, typer.Option("-o", "--output", metavar="DIR", help="Where to write.")
]
ModelFile = Annotated[
    Path | None, typer.Option(metavar="ONNX", help="A restorer from train or calibrate.")
]
Ocr = Annotated[Literal["rapidocr", "tesseract"], typer.Option(help="The engine that reads text.")]
IqImage = Annotated[
    bool, typer.Option("--iq-image", help="Read a frame image's red as I and its green as Q.")
]
Crop = Annotated[
    str | None,
    typer.Option(
        metavar="LEFT,TOP,WIDTH,HEIGHT",
        help="The part of a screenshot that is the frame, in pixels.",
    ),
]


def parse_box(text: str | None) -> "rasterleak.Box | None":
    if text is None:
        return None
    numbers = [part.strip() for part in text.split(",")]
    if len(numbers) != 4 or not all(map(str.isdecimal, numbers)) or not all(map(int, numbers[2:])):
        raise SettingError(
            f"--crop takes LEFT,TOP,WIDTH,HEIGHT, such as 8,31,1024,768, not {text!r}."
        )
    return rasterleak.Box(*map(int, numbers))


@commands.command()
def denoise(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Frames.")],
    output: OutputFolder,
    method: Annotated[
        Literal["auto", "awf", "median"],
        typer.Option(help="The restorer, the adaptive Wiener filter or the median filter."),
    ] = "auto",
    model: ModelFile = None,
    iq_image: IqImage = False,
    crop: Crop = None,
    window: Annotated[
        int | None, typer.Option(min=1, help="A filter's window. Default: awf 13, median 3.")
    ] = None,
    small_window: Annotated[int, typer.Option(help="The window of awf near strokes.")] = 3,
    threshold: Annotated[
        float, typer.Option(help="The relative variance above which awf takes the small window.")
    ] = 0.85,
) -> None:
    """Write each frame's restored picture, NAME.png, and its text alone, NAME.ink.png."""
    with progress_bar() as progress:
        written = rasterleak.denoise_files(
            inputs,
            output,
            method=method,
            model=model,
            iq_image=iq_image,
            crop=parse_box(crop),
            window=window,
            small_window=small_window,
            threshold=threshold,
            progress=progress,
        )
    for path in written:
        say(str(path))


@commands.command()
def score(
    candidate: Annotated[Path, typer.Argument(help="A raw or denoised picture.")],
    screen: Annotated[Path, typer.Option(metavar="PNG", help="What the display showed.")],
    ocr: Ocr = "rapidocr",
    iq_image: IqImage = False,
    crop: Crop = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every line.")] = False,
) -> None:
    """Print a picture's SSIM, PSNR and line CER against its screen."""
    from rasterleak.files.stored import encode

    scores = rasterleak.score(
        candidate, screen=screen, ocr=ocr, iq_image=iq_image, crop=parse_box(crop)
    )
    if as_json:
        typer.echo(encode(scores), nl=False)
    if scores is None:
        say(f"Could not align {candidate} with {screen}, so there are no scores.", error=as_json)
    elif not as_json:
        say(f"SSIM  {scores.ssim:.3f} (a blank white page: {scores.blank_page_ssim:.3f})")
        say(f"PSNR  {scores.psnr_db:.2f} dB")
        if scores.cer is None:
            say("CER   none: the screen has no text to score")
        else:
            say(f"CER   {scores.cer:.3f} ({scores.ocr}, {len(scores.lines)} lines)")
        for one in scores.by_size:
            say(f"      {one.cer:.3f} at {one.size_px} px, {one.theme}")


@commands.command()
def card(
    mode: Annotated[str, typer.Option(metavar="WxH@RATE", help="Such as 1280x720@60.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", help="The PNG to write; with --count, a folder.")
    ],
    seed: Annotated[int, typer.Option(min=0, help="Chooses the text.")] = 0,
    count: Annotated[
        int | None, typer.Option(help="Write this many varied cards, to calibrate on.")
    ] = None,
) -> None:
    """Write a test card to show on the device under test."""
    for path in rasterleak.write_cards(mode, output, seed=seed, count=count):
        say(str(path))
