"""The restorer's network and its loss."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from rasterleak.denoise.inputs import INPUTS, NORMALISATION
from rasterleak.denoise.model import ModelDescription
from rasterleak.training.losses import ssim_loss
from rasterleak.training.pyramid import CELL_PX, MARGIN_PX, Pyramid

_PICTURE_WEIGHT = 0.3
_FOLLOWED = 0.9  # of the output's offset; the rest holds the ink to its place on average


class Restorer(Pyramid):
    """Maps the planes of `INPUTS` to the picture and the ink; in training, to logits."""

    def __init__(
        self, widths: Sequence[int] = (32, 64, 128), blocks: Sequence[int] = (1, 2, 3, 2, 1)
    ) -> None:
        super().__init__(len(INPUTS), 2, widths, blocks)
        self.description = ModelDescription(
            "restorer",
            {"name": "restorer", "widths": widths, "blocks": blocks},
            list(INPUTS),
            ["picture", "ink"],
            NORMALISATION,
            CELL_PX,
            MARGIN_PX,
        )

    def forward(self, planes: Tensor) -> Tensor:
        logits = super().forward(planes)
        return logits if self.training else logits.sigmoid()


def restorer_loss(logits: Tensor, target: Tensor, fraction_done: float) -> Tensor:
    """Cross-entropy finds the ink; an absolute error, phased in late, sharpens it."""
    logits = logits.contiguous()
    output = logits.sigmoid()
    target = _slid_to_meet(target.contiguous(), output.detach())
    errors = (output - target).abs().mean((0, 2, 3))
    ink = functional.binary_cross_entropy_with_logits(logits[:, 1], target[:, 1])
    picture = (errors[0] + ssim_loss(output[:, 0], target[:, 0], fraction_done)) / 2
    return ink + fraction_done**2 * errors[1] + _PICTURE_WEIGHT * picture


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
