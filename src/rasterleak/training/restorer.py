"""The restorer: a residual U-Net that adapts its layers to the channel it sees."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from rasterleak.denoise.inputs import INPUTS

CELL_PX = (8, 16)  # lines and columns that one position of the coarsest level covers
_FIRST_STRIDE = (2, 4)  # a receiver resolves every line, but only one column in two or three
_FOLLOWED = 0.9  # of the output's offset; the rest holds the ink to its place on average
_CONTEXT_CELLS = (13, 25)
MARGIN_PX = (192, 640)  # beyond which a pixel has next to no say in another


class _Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(channels, channels, 3, padding=1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)
        nn.init.zeros_(self.second.weight)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(functional.relu(self.first(x), inplace=True))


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


class Restorer(nn.Module):
    """Maps the planes of `INPUTS` to logits of the picture's brightness and of the ink."""

    def __init__(
        self, widths: tuple[int, ...] = (32, 64, 128), blocks: tuple[int, ...] = (1, 2, 3, 2, 1)
    ) -> None:
        super().__init__()
        self.architecture = {"name": "restorer", "widths": widths, "blocks": blocks}
        fine, middle, coarse = widths

        def stage(channels: int, count: int, cell: int) -> nn.Sequential:
            first, *rest = (_Block(channels) for _ in range(count))
            return nn.Sequential(first, _Gate(channels, cell), *rest)

        self.stem = nn.Conv2d(len(INPUTS), fine, (4, 12), _FIRST_STRIDE, (1, 4))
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
            *(_Block(middle) for _ in range(blocks[3])), nn.ConvTranspose2d(middle, fine, 2, 2)
        )
        self.decode_fine = nn.Sequential(*(_Block(fine) for _ in range(blocks[4])))
        self.head = nn.ConvTranspose2d(fine, 2, _FIRST_STRIDE, _FIRST_STRIDE)
        with torch.no_grad():
            self.head.weight *= 0.1

    def forward(self, planes: Tensor) -> Tensor:
        fine = self.encode_fine(self.stem(planes))
        middle = self.encode_middle(fine)
        fine = fine + self.decode_middle(middle + self.coarse(middle))
        return self.head(self.decode_fine(fine))


def restorer_loss(
    logits: Tensor, target: Tensor, fraction_done: float, *, picture_weight: float = 0.1
) -> Tensor:
    """Cross-entropy finds the ink; an absolute error, phased in late, sharpens it."""
    output = logits.sigmoid()
    target = _slid_to_meet(target, output.detach())
    errors = (output - target).abs().mean((0, 2, 3))
    ink = functional.binary_cross_entropy_with_logits(logits[:, 1], target[:, 1])
    picture = functional.binary_cross_entropy_with_logits(logits[:, 0], target[:, 0])
    return ink + picture_weight * (picture / 2 + errors[0]) + fraction_done**2 * errors[1]


def _slid_to_meet(target: Tensor, output: Tensor) -> Tensor:
    """Each target, moved sideways by up to a pixel to where the output has its ink.

    Echoes leave a frame's true position in doubt by about half a pixel. A network that paid for
    that would hedge, and blur every stroke.
    """
    left, middle, right = (
        (target[:, 1].roll(step, -1) - output[:, 1]).square().mean((1, 2)) for step in (-1, 0, 1)
    )
    bend = (left - 2 * middle + right).clamp(min=1e-3)
    shift = (_FOLLOWED * (left - right) / (2 * bend)).clamp(-1, 1)[:, None, None, None]
    steps = torch.arange(-3, 4, device=target.device)
    weights = (steps - shift[..., None]).sinc() * ((steps - shift[..., None]) / 4).sinc()  # Lanczos
    windows = functional.pad(target, (3, 3, 0, 0), "replicate").unfold(-1, target.shape[-1], 1)
    slid = sum(windows[..., 3 - step, :] * weights[..., step + 3] for step in range(-3, 4))
    return (slid / weights.sum(-1)).clamp(0, 1)
