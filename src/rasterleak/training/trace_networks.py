"""S-DnCNN and its baselines, from "Denoising low SNR electromagnetic conducted emissions".

Each maps standardised windows, one a line, to the noise in them (equation 13). They are written
with 2-D layers one line high, which PyTorch and ONNX Runtime run faster than 1-D ones.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from rasterleak.denoise.model import ModelDescription
from rasterleak.denoise.windows import NORMALISATION
from rasterleak.training.fourier import TAPS, LongConv
from rasterleak.training.network import Network

_CHANNELS, _MIDDLE_LAYERS, _LEAK = 32, 15, 0.02
_BRD_CHANNELS = 64
_OPEN = 1.5  # the bias that each normalisation starts with


def _description(name: str, window: int) -> ModelDescription:
    architecture = {"name": name, "window": window}
    return ModelDescription(
        "trace-denoiser", architecture, ["trace"], ["noise"], NORMALISATION, window=window
    )


def _layer(convolution: nn.Conv2d, norm: nn.BatchNorm2d | None, leak: float) -> nn.Sequential:
    """A layer that starts by passing its input on, since noise must cross all 15 nearly intact."""
    with torch.no_grad():
        convolution.weight *= 0.1
        middle = convolution.kernel_size[1] // 2
        convolution.weight[:, :, 0, middle] += torch.eye(convolution.out_channels)
    if norm is None:
        return nn.Sequential(convolution, nn.LeakyReLU(leak))
    nn.init.constant_(norm.bias, _OPEN)
    return nn.Sequential(convolution, norm, nn.LeakyReLU(leak))


class SKConv1d(nn.Module):
    """Split, fuse and select (equations 7 to 11, Table 2).

    The branches reach 3, 5 and 7 samples: kernels of 3, dilated, with a group a channel.
    """

    def __init__(self, channels: int, reduction: int = 16, least_features: int = 32) -> None:
        super().__init__()
        features = max(channels // reduction, least_features)
        self.branches = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(channels, channels, (1, 3), 1, (0, step), (1, step), channels, False),
                nn.BatchNorm2d(channels),
                nn.LeakyReLU(_LEAK),
            )
            for step in (1, 2, 3)
        )
        self.fuse = nn.Sequential(
            nn.Conv2d(channels, features, 1, bias=False),
            nn.BatchNorm2d(features),
            nn.LeakyReLU(_LEAK),
        )
        self.select = nn.Conv2d(features, 3 * channels, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        a, b, c = (branch(x) for branch in self.branches)
        fused = self.fuse((a + b + c).mean(3, keepdim=True))
        shares = self.select(fused).unflatten(1, (3, -1)).softmax(1)
        return a * shares[:, 0] + b * shares[:, 1] + c * shares[:, 2]


class DnCNN(Network):
    """Table 1: a first layer, 15 with batch normalisation, and a last, all of kernel 25."""

    name, leak = "dncnn", 0.0

    def __init__(self, window: int = 2000) -> None:
        super().__init__()
        self.description = _description(self.name, window)
        first = LongConv(1, _CHANNELS)
        with torch.no_grad():  # half the filters start as the sample itself, of either sign
            signs = torch.tensor([1.0, -1, 0, 0]).repeat(_CHANNELS // 4)
            first.weight[:, 0, 0, TAPS // 2] += signs
        self.first = nn.Sequential(first, nn.LeakyReLU(self.leak))
        self.middle = nn.Sequential(
            *(
                _layer(
                    LongConv(_CHANNELS, _CHANNELS, bias=False), nn.BatchNorm2d(_CHANNELS), self.leak
                )
                for _ in range(_MIDDLE_LAYERS)
            )
        )
        self.head = LongConv(_CHANNELS, 1, bias=False)
        nn.init.zeros_(self.head.weight)

    def features(self, windows: Tensor) -> Tensor:
        return self.first(windows)

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(self.middle(self.features(windows)))


class DnCNNS(DnCNN):
    """DnCNN with Leaky ReLU."""

    name, leak = "dncnns", _LEAK


class SDnCNN(DnCNNS):
    """DnCNNS with SKConv1d.

    The paper's text does not say where the block goes. Here it follows the first layer and is
    added to the local path, so that every middle layer can use what it learns of the whole window.
    """

    name = "s-dncnn"

    def __init__(self, window: int = 2000) -> None:
        super().__init__(window)
        self.selective = SKConv1d(_CHANNELS)
        for branch in self.selective.branches:
            nn.init.constant_(branch[1].weight, 0.1)  # type: ignore[index]

    def features(self, windows: Tensor) -> Tensor:
        local = self.first(windows)
        return local + self.selective(local)


class _BatchRenorm(nn.BatchNorm2d):
    """Batch renormalisation (Ioffe, 2017), with its final limits on the corrections."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return super().forward(x)
        assert self.running_mean is not None
        assert self.running_var is not None
        with torch.no_grad():
            variance, mean = torch.var_mean(x, (0, 2, 3), correction=0)
            deviation = (self.running_var + self.eps).sqrt()
            scale = ((variance + self.eps).sqrt() / deviation).clamp(1 / 3, 3)
            shift = ((mean - self.running_mean) / deviation).clamp(-5, 5)
        weight, bias = self.weight * scale, self.bias + self.weight * shift
        return functional.batch_norm(x, self.running_mean, self.running_var, weight, bias, True)


class BRDNet(Network):
    """BRDNet (Tian, Xu and Zuo, 2020) in one dimension: two branches, one of them dilated."""

    def __init__(self, window: int = 2000) -> None:
        super().__init__()
        self.description = _description("brdnet", window)
        self.branches = nn.ModuleList(self._branch(dilated) for dilated in (False, True))
        self.head = nn.Conv2d(2, 1, (1, 3), padding=(0, 1))

    @staticmethod
    def _branch(dilated: bool) -> nn.Sequential:
        wide = _BRD_CHANNELS
        layers = [nn.Conv2d(1, wide, (1, 3), padding=(0, 1)), _BatchRenorm(wide), nn.ReLU()]
        for number in range(2, 17):
            step = 2 if dilated and number not in (9, 16) else 1
            convolution = nn.Conv2d(wide, wide, (1, 3), 1, (0, step), (1, step), bias=step == 2)
            layers.append(_layer(convolution, None if step == 2 else _BatchRenorm(wide), 0.0))
        return nn.Sequential(*layers, nn.Conv2d(wide, 1, (1, 3), padding=(0, 1)))

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(torch.cat([windows - branch(windows) for branch in self.branches], 1))
