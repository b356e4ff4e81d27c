"""Commands that denoise and score frames and traces."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import rasterleak
from rasterleak.cli.options import READING, OutputFolder, with_options
from rasterleak.cli.terminal import progress_bar, say
from rasterleak.errors import SettingError

commands = typer.Typer()


@commands.command()
@with_options("model", *READING)
def denoise(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Frames or traces.")],
    output: OutputFolder,
    method: Annotated[
        Literal["auto", "awf", "median", "s-dncnn", "wavelet"],
        typer.Option(help="awf and median are for frames, s-dncnn and wavelet for traces."),
    ] = "auto",
    window: Annotated[
        int | None, typer.Option(min=1, help="A filter's window. Default: awf 13, median 3.")
    ] = None,
    small_window: Annotated[int, typer.Option(help="The window of awf near strokes.")] = 3,
    threshold: Annotated[
        float, typer.Option(help="The relative variance above which awf takes the small window.")
    ] = 0.85,
    **options: Any,
) -> None:
    """Restore a frame's picture and text, or denoise a trace."""
    with progress_bar() as progress:
        results = rasterleak.denoise_files(
            inputs,
            output,
            method=method,
            window=window,
            small_window=small_window,
            threshold=threshold,
            progress=progress,
            **options,
        )
    for result in results:
        for path in result.files:
            say(str(path))
        if result.note:
            say(f"Note: {result.note}")


@commands.command()
@with_options("screen", "ocr", *READING)
def score(
    candidate: Annotated[Path, typer.Argument(help="A picture or a trace, raw or denoised.")],
    reference: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The clean trace, to score a trace against.")
    ] = None,
    reference_channel: Annotated[
        str | None, typer.Option(metavar="CHANNEL", help="Which channel of it. Default: the first.")
    ] = None,
    match: Annotated[
        bool, typer.Option("--match", help="First remove delay, gain and polarity between the two.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    **options: Any,
) -> None:
    """Print a picture's SSIM, PSNR and CER, or a trace's SNR and RMSE."""
    from rasterleak.files.stored import encode

    scores: rasterleak.Scores | rasterleak.TraceScores | None
    if reference is not None:
        scores = rasterleak.score_trace(
            candidate,
            reference=reference,
            reference_channel=reference_channel,
            match=match,
            **options,
        )
    elif options["screen"] is None or match or reference_channel:
        raise SettingError("pass --screen to score a picture, or --reference to score a trace.")
    else:
        wanted = ("screen", "ocr", "iq_image", "crop")
        scores = rasterleak.score(candidate, **{name: options[name] for name in wanted})
    if as_json:
        typer.echo(encode(scores), nl=False)
    if scores is None:
        screen = options["screen"]
        say(f"Could not align {candidate} with {screen}, so there are no scores.", error=as_json)
    elif not as_json:
        if isinstance(scores, rasterleak.Scores):
            _tell_picture(scores)
        else:
            _tell_trace(scores)


def _tell_picture(scores: "rasterleak.Scores") -> None:
    say(f"SSIM  {scores.ssim:.3f} (a blank white page: {scores.blank_page_ssim:.3f})")
    say(f"PSNR  {scores.psnr_db:.2f} dB")
    if scores.cer is None:
        say("CER   none: the screen has no text to score")
    else:
        say(f"CER   {scores.cer:.3f} ({scores.ocr}, {len(scores.lines)} lines)")
    for one in scores.by_size:
        say(f"      {one.cer:.3f} at {one.size_px} px, {one.theme}")


def _tell_trace(scores: "rasterleak.TraceScores") -> None:
    say(f"SNR   {scores.snr_db:.2f} dB (after the best linear filter: {scores.linear_snr_db:.2f})")
    say(f"RMSE  {scores.rmse:.4g}")
    if scores.cer is not None:
        say(f"CER   {scores.cer:.3f} ({scores.ocr})")
    elif scores.ocr:
        say("CER   none: the reference's first frame shows no text of that screen")
    if match := scores.match:
        say(f"Removed a gain of {match.gain:.4g} and a delay of {match.delay_samples:.2f} samples.")
