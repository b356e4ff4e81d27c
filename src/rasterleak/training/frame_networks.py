"""The auto-encoder and U-Net of "Comparative Approach to De-Noising TEMPEST Video Frames"."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from rasterleak.denoise.inputs import STRETCHED
from rasterleak.denoise.model import ModelDescription
from rasterleak.training.network import Network
from rasterleak.training.winograd import Conv3x3

_HALVINGS = 4
_DROPOUT = 0.1
_MARGIN_PX = (96, 96)


def _activated(convolution: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    return nn.Sequential(convolution, nn.BatchNorm2d(convolution.out_channels), nn.ReLU(True))


class Autoencoder(Network):
    """Four halvings take 512×256 to 32×16 with `filters` channels, and four doublings back.

    The paper's text gives only that size, so each level here has two 3×3 convolutions.
    """

    name, skips = "autoencoder", False

    def __init__(self, filters: int = 128) -> None:
        super().__init__()
        architecture, cell_px = {"name": self.name, "filters": filters}, (2**_HALVINGS,) * 2
        self.description = ModelDescription(
            "restorer", architecture, ["grey"], ["picture"], STRETCHED, cell_px, _MARGIN_PX
        )
        widths = [filters >> level for level in reversed(range(_HALVINGS))]
        self.down = nn.ModuleList(
            nn.Sequential(_activated(nn.Conv2d(a, b, 3, 2, 1)), _activated(Conv3x3(b, b)))
            for a, b in zip([1, *widths], widths, strict=False)
        )
        self.dropout = nn.Dropout(_DROPOUT)
        self.up = nn.ModuleList(
            _activated(nn.ConvTranspose2d(a, b, 3, 2, 1, 1))
            for a, b in zip(widths[:0:-1], widths[-2::-1], strict=True)
        )
        self.merge = nn.ModuleList(
            _activated(Conv3x3(width * (1 + self.skips), width)) for width in widths[-2::-1]
        )
        self.head = nn.ConvTranspose2d(widths[0], 1, 3, 2, 1, 1)

    def forward(self, grey: Tensor) -> Tensor:
        levels = [grey - 0.5]
        for down in self.down:
            levels.append(down(levels[-1]))
        x = self.dropout(levels.pop())
        for up, merge in zip(self.up, self.merge, strict=True):
            x = merge(torch.cat([up(x), levels.pop()], 1) if self.skips else up(x))
        return self.head(x).sigmoid()


class UNet(Autoencoder):
    """The auto-encoder, with each level of its encoder joined to that of its decoder."""

    name, skips = "unet", True
