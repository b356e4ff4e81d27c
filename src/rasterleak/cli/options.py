"""Options that every command which reads a recording shares. Each defaults to None."""

import re
from typing import Annotated

import typer

_QUANTITY = re.compile(r"(\d+\.?\d*|\.\d+)(e[-+]?\d+)?\s*([kmg]?)(hz|sa?/s|sps|sa?)?", re.I)
_EXPONENTS = {"": 0, "k": 3, "m": 6, "g": 9}


def parse_hertz(text: str) -> float:
    """Read `20e6`, `20M`, `20MHz` or `20 MS/s`. In any case of letters, M is mega."""
    match = _QUANTITY.fullmatch(str(text).strip())
    if match is None:
        raise typer.BadParameter(f"{text!r} is not a frequency such as 20e6, 20M or 742.5MHz.")
    exponent = int((match[2] or "e0")[1:]) + _EXPONENTS[match[3].lower()]
    return float(f"{match[1]}e{exponent}")


SampleRate = Annotated[
    float | None,
    typer.Option(
        "--sample-rate",
        parser=parse_hertz,
        metavar="HZ",
        help="Samples a second, such as 20e6 or 20M. Overrules the file's own.",
    ),
]
CenterFrequency = Annotated[
    float | None,
    typer.Option(
        "--center-frequency",
        parser=parse_hertz,
        metavar="HZ",
        help="What the receiver was tuned to, such as 742.5M. Overrules the file's own.",
    ),
]
Datatype = Annotated[
    str | None,
    typer.Option(
        "--datatype",
        metavar="TYPE",
        help="How a raw file stores samples: cf32, cs16, cs8, cu8 or a SigMF name like ri16_be.",
    ),
]
Channel = Annotated[
    str | None,
    typer.Option(
        "--channel",
        metavar="CHANNEL",
        help="Which channel to read: its number, from 1, or its name. Default: the first.",
    ),
]
