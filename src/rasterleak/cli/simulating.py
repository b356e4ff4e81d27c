"""Commands that make test material: `card` and `simulate`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import rasterleak
from rasterleak.cli.options import Seed, parse_hertz, with_options
from rasterleak.cli.terminal import progress_bar, say

commands = typer.Typer()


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


def _hertz(text: str) -> Any:
    def signed(value: str) -> float:
        return -parse_hertz(value[1:]) if str(value).startswith("-") else parse_hertz(value)

    return typer.Option(parser=signed, metavar="HZ", help=text)


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


@commands.command()
@with_options("mode")
def simulate(
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="STEM", help="Write STEM.sigmf-meta and -data."),
    ],
    screen: Annotated[
        Path | None, typer.Argument(metavar="[SCREEN]", help="An image. Default: a random page.")
    ] = None,
    link: Annotated[
        Literal["tmds", "vga", "conducted", "clamp"],
        typer.Option(
            help="HDMI or DVI, radiated VGA, VGA on a wire, or that on a clamp and a probe."
        ),
    ] = "tmds",
    sample_rate: Annotated[float | None, _hertz("Default: 40M, or 250M for a clamp.")] = None,
    duration: Annotated[
        float | None, typer.Option(help="Default: 0.5 s, or 0.02 for a clamp.")
    ] = None,
    snr: Annotated[float, typer.Option(help="The leak over the noise, in dB a sample.")] = 0,
    harmonic: Annotated[int | None, typer.Option(help="Of the pixel clock. Default: 3.")] = None,
    tuning_offset: Annotated[float, _hertz("Of the harmonic from the centre frequency.")] = 0,
    clock_error: Annotated[float, typer.Option(help="Of the pixel clock, in ppm.")] = 25,
    drift: Annotated[float, typer.Option(help="Of the pixel clock, in ppm a second.")] = 0,
    spread: Annotated[float, typer.Option(min=0, max=5, help="A swept clock's width in %.")] = 0,
    dropouts: Annotated[int, typer.Option(min=0, max=1000, help="Times samples are lost.")] = 0,
    tone: Annotated[list[float] | None, _hertz("A tone's offset. Repeatable.")] = None,
    hum: Annotated[bool, _flag("--hum", "Add 50 Hz mains hum.")] = False,
    bursts: Annotated[bool, _flag("--bursts", "Add bursts of noise.")] = False,
    interference: Annotated[
        float, typer.Option(min=-100, max=100, help="Each of those three, in dB over the noise.")
    ] = 0,
    bits: Annotated[int | None, typer.Option(help="Quantise to this many bits.")] = None,
    scroll: Annotated[int, typer.Option(help="Lines that the picture moves each frame.")] = 0,
    dither: Annotated[bool, _flag("--dither", "Dither in time.")] = False,
    scrambled: Annotated[bool, _flag("--scrambled", "Scramble the picture's data.")] = False,
    off: Annotated[bool, _flag("--off", "Switch the display off.")] = False,
    seed: Seed = 0,
    **options: Any,
) -> None:
    """Write a simulated SigMF recording of a screen."""
    from rasterleak.simulate.interference import Bursts, Hum, Interferer, Tone

    interferers: list[Interferer] = [Tone(offset_hz, interference) for offset_hz in tone or ()]
    interferers += [Hum(50, interference)] * hum + [Bursts(37, 1e-3, interference)] * bursts
    lost_at = [(n + 1) / (dropouts + 1) * (duration or 0.5) for n in range(dropouts)]
    faults = {
        "tuning_offset_hz": tuning_offset,
        "drift_ppm_per_s": drift,
        "spread_percent": spread,
        "dropouts": [(time_s, 1 << 14) for time_s in lost_at],
        "interferers": interferers,
        "scroll_lines": scroll,
        "dither": dither,
        "scrambled": scrambled,
    }
    given = {"sample_rate_hz": sample_rate, "duration_s": duration, "harmonic": harmonic}
    options |= {name: value for name, value in faults.items() if value}
    options |= {name: value for name, value in given.items() if value is not None}
    with progress_bar() as progress:
        path = rasterleak.simulate_file(
            screen,
            output,
            display_on=not off,
            seed=seed,
            bits=bits,
            progress=progress,
            link=link,
            snr_db=snr,
            clock_error_ppm=clock_error,
            **options,
        )
    say(str(path))
