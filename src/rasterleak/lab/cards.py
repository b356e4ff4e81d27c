"""Writing test cards."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from rasterleak.errors import SettingError
from rasterleak.files.cards import encode_card
from rasterleak.files.output import PathLike, protect_inputs, staged
from rasterleak.modes import VideoMode, parse_mode
from rasterleak.simulate.cards import make_card

MAX_CARDS = 1000


def write_cards(
    mode: VideoMode | str, output: PathLike, *, seed: int = 0, count: int | None = None
) -> list[Path]:
    """Write one graded card, or `count` varied ones to calibrate on.

    A set goes into the folder `output` as `card-01.png` and so on. If `output` is `NAME.png`,
    it goes beside that as `NAME-01.png` and so on.
    """
    mode = parse_mode(mode) if isinstance(mode, str) else mode
    output = Path(output)
    is_png = output.suffix.lower() == ".png"
    if count is None:
        if not is_png:
            raise SettingError(f"a card is a PNG file, which holds its text too: {output}.png")
        paths = [output]
    elif 1 <= count <= MAX_CARDS:
        stem = output.with_suffix("") if is_png else output / "card"
        digits = max(2, len(str(count)))
        paths = [Path(f"{stem}-{number:0{digits}}.png") for number in range(1, count + 1)]
    else:
        raise SettingError(f"a set has 1 to {MAX_CARDS} cards, not {count}.")
    protect_inputs(paths, [])
    rng = np.random.default_rng(seed)
    with staged(paths[0].parent) as scratch:
        for path in paths:
            card = make_card(mode, rng=rng, varied=count is not None)
            (scratch / path.name).write_bytes(encode_card(card))
    return paths
