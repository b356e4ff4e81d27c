"""Commands that raster and simulate recordings."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from rasterleak.cli.frames import OutputFolder
from rasterleak.cli.options import CenterFrequency, Channel, Datatype, SampleRate, parse_hertz
from rasterleak.cli.terminal import progress_bar

commands = typer.Typer()

Mode = Annotated[
    str | None,
    typer.Option(
        "--mode",
        metavar="WxH@RATE",
        help="The display's mode, such as 1280x720@60. Default: found from the input.",
    ),
]
Start = Annotated[
    float | None,
    typer.Option("--start", metavar="SECONDS", help="Skip this much of the recording."),
]
Duration = Annotated[
    float | None,
    typer.Option("--duration", metavar="SECONDS", help="Use only this much of the recording."),
]


@commands.command()
def raster(
    recording: Annotated[Path, typer.Argument(metavar="RECORDING", help="A recording.")],
    output: OutputFolder,
    method: Annotated[
        Literal["coherent", "magnitude"],
        typer.Option(help="Average the samples, or, as other tools do, their magnitudes."),
    ] = "coherent",
    crop: Annotated[bool, typer.Option("--crop", help="Cut the blanking off raster.png.")] = False,
    mode: Mode = None,
    start: Start = None,
    duration: Duration = None,
    sample_rate: SampleRate = None,
    center_frequency: CenterFrequency = None,
    datatype: Datatype = None,
    channel: Channel = None,
) -> None:
    """Find a display's timing in a recording, and average its frames into one."""
    from rasterleak.lab.raster import raster_file

    with progress_bar() as progress:
        detection, frame = raster_file(
            recording,
            output,
            method=method,
            mode=mode,
            start_s=start,
            duration_s=duration,
            crop=crop,
            sample_rate_hz=sample_rate,
            center_frequency_hz=center_frequency,
            datatype=datatype,
            channel=channel,
            progress=progress,
        )
    if frame is not None and (timing := frame.timing) is not None:
        name = timing.mode.name if timing.mode else "No standard mode"
        level = "" if frame.leak_snr_db is None else f", leak SNR {frame.leak_snr_db:.1f} dB"
        print(f"{name}: {timing.refresh_hz:.5f} Hz, {timing.total_lines} lines{level}")
        print(f"Averaged {frame.frames_averaged} frame(s): {output / 'raster.png'}")
    elif detection.problem is not None:
        print(f"Inconclusive. {detection.problem}")
    elif detection.found_video:
        print("A video signal is there, but no frame could be made of it.")
    else:
        print(f"No video signal was found, down to an SNR of {detection.floor_snr_db:.0f} dB.")
    for note in (frame or detection).notes:
        print(f"Note: {note}")


def _hertz(text: str) -> Any:
    def signed(value: str) -> float:
        return -parse_hertz(value[1:]) if str(value).startswith("-") else parse_hertz(value)

    return typer.Option(parser=signed, metavar="HZ", help=text)


def _flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


@commands.command()
def simulate(
    output: Annotated[
        Path,
        typer.Option("-o", "--output", metavar="STEM", help="Write STEM.sigmf-meta and -data."),
    ],
    screen: Annotated[
        Path | None, typer.Argument(metavar="[SCREEN]", help="An image. Default: a random page.")
    ] = None,
    mode: Mode = None,
    link: Annotated[
        Literal["tmds", "vga", "conducted"],
        typer.Option(help="HDMI or DVI, radiated VGA, or VGA on a wire (real-valued)."),
    ] = "tmds",
    sample_rate: Annotated[float, _hertz("Samples a second.")] = 40e6,
    duration: Annotated[float, typer.Option(help="In seconds.")] = 0.5,
    snr: Annotated[float, typer.Option(help="The leak over the noise, in dB a sample.")] = 0,
    harmonic: Annotated[int, typer.Option(help="Of the pixel clock, to tune to.")] = 3,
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
    seed: Annotated[int, typer.Option(min=0, help="Seeds all that is drawn at random.")] = 0,
) -> None:
    """Write a simulated SigMF recording of a screen."""
    from rasterleak.lab.simulate import simulate_file
    from rasterleak.simulate.interference import Bursts, Hum, Interferer, Tone

    interferers: list[Interferer] = [Tone(offset_hz, interference) for offset_hz in tone or ()]
    interferers += [Hum(50, interference)] * hum + [Bursts(37, 1e-3, interference)] * bursts
    with progress_bar() as progress:
        path = simulate_file(
            screen,
            output,
            mode=mode,
            display_on=not off,
            seed=seed,
            bits=bits,
            progress=progress,
            link=link,
            sample_rate_hz=sample_rate,
            duration_s=duration,
            snr_db=snr,
            harmonic=harmonic,
            tuning_offset_hz=tuning_offset,
            clock_error_ppm=clock_error,
            drift_ppm_per_s=drift,
            spread_percent=spread,
            dropouts=[(duration * (n + 1) / (dropouts + 1), 1 << 14) for n in range(dropouts)],
            interferers=interferers,
            scroll_lines=scroll,
            dither=dither,
            scrambled=scrambled,
        )
    print(path)
