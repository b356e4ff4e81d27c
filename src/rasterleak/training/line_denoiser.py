"""The network that denoises a trace's lines as a picture."""

from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from rasterleak.denoise.model import ModelDescription
from rasterleak.denoise.repeats import NORMALISATION
from rasterleak.training.pyramid import CELL_PX, Pyramid

_MARGIN_PX = (96, 256)


class LineDenoiser(Pyramid):
    """Draws the clean picture, and chooses at each place how far to trust the input instead."""

    def __init__(
        self, widths: Sequence[int] = (32, 64, 96), blocks: Sequence[int] = (1, 1, 1, 1, 1)
    ) -> None:
        super().__init__(1, 2, widths, blocks)
        architecture = {"name": "line-denoiser", "widths": widths, "blocks": blocks}
        self.description = ModelDescription(
            "line-denoiser", architecture, ["lines"], ["lines"], NORMALISATION, CELL_PX, _MARGIN_PX
        )

    def forward(self, lines: Tensor) -> Tensor:
        drawn, trust = super().forward(lines).chunk(2, 1)
        return drawn + trust.sigmoid() * (lines - drawn)
