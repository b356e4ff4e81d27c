"""Losses that several networks share."""

from __future__ import annotations

from functools import cache

import torch
from torch import Tensor

_WINDOW_STEP = 3  # windows overlap so much that one in nine tells as much as all


def mse_loss(output: Tensor, target: Tensor, fraction_done: float) -> Tensor:
    return (output - target).square().mean()


def ssim_loss(output: Tensor, target: Tensor, fraction_done: float) -> Tensor:
    """1 − SSIM, over the 11×11 Gaussian windows of `rasterleak.ssim`."""
    down, across = (_windows(size).to(output.device) for size in output.shape[-2:])
    maps = torch.stack([output, target, output * output + target * target, output * target])
    x, y, squares, products = down @ (maps @ across.T)
    mean_squares = x * x + y * y
    luminance = (2 * x * y + 0.01**2) / (mean_squares + 0.01**2)
    structure = (2 * (products - x * y) + 0.03**2) / (squares - mean_squares + 0.03**2)
    return 1 - (luminance * structure).mean()


@cache
def _windows(size: int) -> Tensor:
    distances = torch.arange(5, size - 5, _WINDOW_STEP)[:, None] - torch.arange(size)
    weights = torch.exp(-(distances**2) / (2 * 1.5**2)) * (distances.abs() <= 5)
    return weights / weights.sum(1, keepdim=True)
