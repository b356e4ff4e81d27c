"""The options that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import rasterleak
from rasterleak.errors import SettingError

_QUANTITY = re.compile(r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*([kmg]?)(hz|sa?/s|sps|sa?)?", re.I)
_EXPONENTS = {"": 0, "k": 3, "m": 6, "g": 9}


def parse_hertz(text: str) -> float:
    """Read `20e6`, `20M`, `20MHz` or `20 MS/s`. In any case of letters, M is mega."""
    match = _QUANTITY.fullmatch(str(text).strip())
    if match is None:
        raise typer.BadParameter(f"{text!r} is not a frequency such as 20e6, 20M or 742.5MHz.")
    exponent = int((match[2] or "e0")[1:]) + _EXPONENTS[match[3].lower()]
    return float(f"{match[1]}e{exponent}")


def _parse_box(text: str) -> "rasterleak.Box":
    numbers = [part.strip() for part in text.split(",")]
    if len(numbers) != 4 or not all(map(str.isdecimal, numbers)) or not all(map(int, numbers[2:])):
        raise SettingError(
            f"--crop takes LEFT,TOP,WIDTH,HEIGHT, such as 8,31,1024,768, not {text!r}."
        )
    return rasterleak.Box(*map(int, numbers))


def _option(kind: Any, flag: str, metavar: str | None, text: str, **more: Any) -> Any:
    return Annotated[kind, typer.Option(flag, metavar=metavar, help=text, **more)]


OutputFolder = Annotated[
    Path, typer.Option("-o", "--output", metavar="DIR", help="Where to write.")
]
Seed = Annotated[int, typer.Option(min=0, help="Seeds all that is drawn at random.")]

# By the keyword that the functions take, which is a field of `Options`.
_SHARED = {
    "screen": _option(Path | None, "--screen", "PNG", "What the display showed, to score against."),
    "model": _option(Path | None, "--model", "ONNX", "A model from train or calibrate."),
    "ocr": _option(Literal["rapidocr", "tesseract"], "--ocr", None, "The engine that reads text."),
    "mode": _option(
        str | None,
        "--mode",
        "WxH@RATE",
        "The display's mode, such as 1280x720@60. Default: found from the input.",
    ),
    "ambient": _option(Path | None, "--ambient", "FILE", "A recording made with the device off."),
    "bench": _option(Path | None, "--bench", "TOML", "The set-up, to state in the report."),
    "iq_image": _option(bool, "--iq-image", None, "Read a frame image's red as I and green as Q."),
    "crop": _option(
        str | None,
        "--crop",
        "LEFT,TOP,WIDTH,HEIGHT",
        "The part of a screenshot that is the frame, in pixels.",
    ),
    "start_s": _option(float | None, "--start", "SECONDS", "Skip this much of the recording."),
    "duration_s": _option(
        float | None, "--duration", "SECONDS", "Use only this much of the recording."
    ),
    "sample_rate_hz": _option(
        float | None,
        "--sample-rate",
        "HZ",
        "Samples a second, such as 20e6 or 20M. Overrules the file's own.",
        parser=parse_hertz,
    ),
    "center_frequency_hz": _option(
        float | None,
        "--center-frequency",
        "HZ",
        "What the receiver was tuned to, such as 742.5M. Overrules the file's own.",
        parser=parse_hertz,
    ),
    "datatype": _option(
        str | None,
        "--datatype",
        "TYPE",
        "How a raw file stores samples: cf32, cs16, cs8, cu8 or a SigMF name like ri16_be.",
    ),
    "channel": _option(
        str | None,
        "--channel",
        "CHANNEL",
        "Which channel to read: its number, from 1, or its name. Default: the first.",
    ),
}
_DEFAULTS = {"ocr": "rapidocr", "iq_image": False}

OPENING = ("sample_rate_hz", "center_frequency_hz", "datatype", "channel")
RASTERING = ("mode", "start_s", "duration_s", *OPENING)
READING = ("iq_image", "crop", *RASTERING)
ASSESSING = tuple(_SHARED)

_Command = Callable[..., None]


def with_options(*names: str) -> Callable[[_Command], _Command]:
    """Give a command these shared options in place of its `**options`."""

    def decorate(command: _Command) -> _Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            if "crop" in names and arguments["crop"] is not None:
                arguments["crop"] = _parse_box(arguments["crop"])
            command(**arguments)

        *own, _ = inspect.signature(command).parameters.values()
        kind = inspect.Parameter.KEYWORD_ONLY
        shared = [
            inspect.Parameter(name, kind, default=_DEFAULTS.get(name), annotation=_SHARED[name])
            for name in names
        ]
        run.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in (*own, *shared)}
        return run

    return decorate
