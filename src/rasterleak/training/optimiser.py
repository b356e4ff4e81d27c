"""Muon: momentum whose update to each weight matrix is made orthogonal.

PyTorch's own Muon takes no convolutions and iterates in bfloat16, which is slow on most CPUs.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_QUINTIC = (3.4445, -4.7750, 2.0315)  # Keller Jordan's Newton–Schulz coefficients


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                state = self.state[weight]
                if not state:
                    state["momentum"] = torch.zeros_like(weight)
                state["momentum"].lerp_(weight.grad, 1 - group["momentum"])
                update = weight.grad.lerp(state["momentum"], group["momentum"]).flatten(1)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(_orthogonal(update).view(weight.shape), alpha=group["lr"])


def muon_with_adam(network: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden weight matrices; Adam for the biases and the output layer."""
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for name, weight in network.named_parameters():
        (matrices if weight.ndim > 1 and not name.startswith("head.") else others).append(weight)
    return [Muon(matrices, rate, 0.03), torch.optim.Adam(others, rate / 5, betas=(0.9, 0.98))]


def _orthogonal(matrix: Tensor) -> Tensor:
    """Iterate on the Gram matrix, which for a convolution is far smaller than the weights."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T.contiguous()
    matrix = matrix / (matrix.norm() + 1e-12)
    gram = matrix @ matrix.T
    identity = whitening = torch.eye(len(gram), device=gram.device)
    a, b, c = _QUINTIC
    for _ in range(5):
        factor = a * identity + b * gram + c * gram @ gram
        whitening, gram = factor @ whitening, factor @ gram @ factor
    return whitening @ matrix
