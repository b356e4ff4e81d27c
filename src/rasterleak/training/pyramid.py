"""A residual U-Net that adapts its layers to what surrounds each place."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from rasterleak.training.network import Network
from rasterleak.training.winograd import Conv3x3

CELL_PX = (8, 16)  # lines and columns that one position of the coarsest level covers
MARGIN_PX = (192, 640)  # beyond which a pixel has next to no say in another

_FIRST_STRIDE = (2, 4)  # a receiver resolves every line, but only one column in two or three
_CONTEXT_CELLS = (13, 25)


class _Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = Conv3x3(channels, channels)
        self.second = Conv3x3(channels, channels)
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(functional.silu(self.first(x)))


class _Gate(nn.Module):
    """Scales each feature by what the surroundings say of the channel.

    A training crop is about as large as the window, so there the mean of the crop stands in.
    """

    def __init__(self, channels: int, cell: int) -> None:
        super().__init__()
        self.cell = cell
        self.step = min(cell, 2)
        self.sense = nn.Conv2d(channels, 64, 1)
        self.decide = nn.Sequential(nn.Conv2d(64, 64, 1), nn.ReLU(), nn.Conv2d(64, channels, 1))

    def forward(self, x: Tensor) -> Tensor:
        evidence = functional.relu(self.sense(x[:, :, :: self.step, :: self.step]), inplace=True)
        if self.training:
            return x * (1 + self.decide(evidence.mean((2, 3), keepdim=True)).tanh())
        context = functional.avg_pool2d(evidence, self.cell // self.step)
        lines, columns = _CONTEXT_CELLS
        for window in ((lines, 1), (1, columns)):
            padding = (window[0] // 2, window[1] // 2)
            context = functional.avg_pool2d(context, window, 1, padding, count_include_pad=False)
        scale = 1 + self.decide(context).tanh()
        return x * functional.interpolate(scale, scale_factor=self.cell, mode="nearest")


class Pyramid(Network):
    def __init__(
        self, inputs: int, outputs: int, widths: Sequence[int], blocks: Sequence[int]
    ) -> None:
        super().__init__()
        fine, middle, coarse = widths

        def stage(channels: int, count: int, cell: int) -> nn.Sequential:
            first, *rest = (_Block(channels) for _ in range(count))
            return nn.Sequential(first, _Gate(channels, cell), *rest)

        self.stem = nn.Conv2d(inputs, fine, (4, 12), _FIRST_STRIDE, (1, 4))
        self.encode_fine = stage(fine, blocks[0], 4)
        self.encode_middle = nn.Sequential(
            nn.Conv2d(fine, middle, 2, 2), stage(middle, blocks[1], 2)
        )
        self.coarse = nn.Sequential(
            nn.Conv2d(middle, coarse, 2, 2),
            stage(coarse, blocks[2], 1),
            nn.ConvTranspose2d(coarse, middle, 2, 2),
        )
        self.decode_middle = nn.Sequential(
            _Gate(middle, 2),
            *(_Block(middle) for _ in range(blocks[3])),
            nn.ConvTranspose2d(middle, fine, 2, 2),
        )
        self.decode_fine = nn.Sequential(_Gate(fine, 4), *(_Block(fine) for _ in range(blocks[4])))
        self.head = nn.ConvTranspose2d(fine, outputs, _FIRST_STRIDE, _FIRST_STRIDE)
        with torch.no_grad():
            self.head.weight *= 0.1

    def forward(self, planes: Tensor) -> Tensor:
        fine = self.encode_fine(self.stem(planes))
        middle = self.encode_middle(fine)
        fine = fine + self.decode_middle(middle + self.coarse(middle))
        return self.head(self.decode_fine(fine))
