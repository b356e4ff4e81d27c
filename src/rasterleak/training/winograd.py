"""3×3 convolution by Winograd's F(4×4, 3×3), which takes a quarter of the multiplications.

PyTorch has it for GPUs only. With AVX2 it about halves the time that training takes. The matrices
are those of Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks" (2016).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn

_PAYS = torch.backends.cpu.get_cpu_capability() == "AVX2"  # with AVX-512, PyTorch is the faster
_LANES = 32  # channels transformed together
_TILE = 36 * _LANES
_DATA = (
    (4, 0, -5, 0, 1, 0),
    (0, -4, -4, 1, 1, 0),
    (0, 4, -4, -1, 1, 0),
    (0, -2, -1, 2, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 4, 0, -5, 0, 1),
)
_RESULT = ((1, 0, 0, 0), (1, 1, 1, 1), (1, -1, 1, -1), (1, 2, 4, 8), (1, -2, 4, -8), (0, 0, 0, 1))
_FILTER = torch.tensor([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]])
_FILTER_2D = torch.kron(_FILTER, _FILTER) / 24**2
_LEVEL = 7  # the one of the 36 products that adds equally to a whole tile


class Conv3x3(nn.Conv2d):
    """A padded 3×3 convolution, with the weights and the results of `nn.Conv2d`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        fits = _PAYS and not (self.in_channels % _LANES or self.out_channels % _LANES)
        if self.training and fits and x.is_cpu and not (x.shape[2] % 4 or x.shape[3] % 4):
            return _Convolution.apply(x, self.weight, self.bias)
        return super().forward(x)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        tiles = _tiles(_cut_data, x)
        filters = (_FILTER_2D @ weight.permute(0, 2, 3, 1).flatten(1, 2)).transpose(0, 1)
        context.save_for_backward(tiles, filters)
        products = tiles @ filters.mT
        products[_LEVEL] += bias
        return _image(_join_result, products, x.shape)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        tiles, filters = context.saved_tensors
        products = _tiles(_cut_result, gradients[0])
        weight = _FILTER_2D.T @ (products.mT @ tiles).transpose(0, 1)
        return (
            _image(_join_data, products @ filters, gradients[0].shape),
            weight.unflatten(1, (3, 3)).permute(0, 3, 1, 2),
            products[_LEVEL].sum(0),
        )


_Kernel = Callable[[np.ndarray, np.ndarray], None]


def _tiles(cut: _Kernel, image: Tensor) -> Tensor:
    batch, channels, lines, columns = image.shape
    tiles = torch.empty(36, batch * lines * columns // 16, channels)
    cut(image.detach().permute(0, 2, 3, 1).contiguous().numpy(), tiles.numpy())
    return tiles


def _image(join: _Kernel, tiles: Tensor, shape: torch.Size) -> Tensor:
    size = (shape[0], tiles.shape[2], *shape[2:])
    image = torch.empty(size, memory_format=torch.channels_last)
    join(image.permute(0, 2, 3, 1).numpy(), tiles.numpy())
    return image


def _kernel(rows: tuple[tuple[int, ...], ...], *, joins: bool) -> _Kernel:
    """Cut an image into tiles d and give M·d·Mᵀ, or do the transpose of that.

    Every size in the inner loops is a constant, so that they compile to vector instructions.
    """
    matrix = np.array(rows, np.float32)
    size = matrix.shape[1]
    overlap = (size - 4) // 2
    matrix = matrix.T.copy() if joins else matrix
    outputs, inputs = matrix.shape

    @numba.njit(cache=True, nogil=True, fastmath=True)
    def run(image: np.ndarray, tiles: np.ndarray, lanes: int) -> None:
        _, lines, columns, channels = image.shape
        pixels, planes = image.reshape(-1), tiles.reshape(-1)
        work = np.zeros(3 * _TILE, np.float32)  # the tile, then after each of the two products
        for tile in range(tiles.shape[1]):
            row, left = divmod(tile * 4, columns)
            number, top = divmod(row * 4, lines)
            if joins and top == left == 0:
                image[number] = 0
            for first in range(0, channels, _LANES):
                in_planes = tile * channels + first
                if joins:
                    for i in range(36):
                        there = i * tiles.shape[1] * channels + in_planes
                        _move(planes, there, work, i * _LANES, lanes, False)
                    _multiply(matrix, inputs, outputs, work)
                for i in range(size):
                    for k in range(size):
                        y, x, here = top + i - overlap, left + k - overlap, (i * 6 + k) * _LANES
                        there = ((number * lines + y) * columns + x) * channels + first
                        if not (0 <= y < lines and 0 <= x < columns):
                            work[here : here + _LANES] = 0
                        elif joins:
                            _move(work, 2 * _TILE + here, pixels, there, lanes, True)
                        else:
                            _move(pixels, there, work, here, lanes, False)
                if not joins:
                    _multiply(matrix, inputs, outputs, work)
                    for i in range(36):
                        there = i * tiles.shape[1] * channels + in_planes
                        _move(work, 2 * _TILE + i * _LANES, planes, there, lanes, False)

    return lambda image, tiles: run(image, tiles, _LANES)


@numba.njit(inline="always")
def _move(
    source: np.ndarray, start: int, target: np.ndarray, to: int, count: int, adds: bool
) -> None:
    """A count that the compiler knew would be unrolled, and so not vectorised."""
    for lane in range(count):
        here, there = np.uint64(start + lane), np.uint64(to + lane)  # not checked for a sign
        target[there] = source[here] + target[there] if adds else source[here]


@numba.njit(inline="always")
def _multiply(matrix: np.ndarray, inputs: int, outputs: int, work: np.ndarray) -> None:
    for row in range(inputs):
        for lane in range(_LANES):
            for i in range(outputs):
                total = np.float32(0)
                for k in range(inputs):
                    total += matrix[i, k] * work[(row * 6 + k) * _LANES + lane]
                work[_TILE + (row * 6 + i) * _LANES + lane] = total
    for lane in range(outputs * _LANES):
        for i in range(outputs):
            total = np.float32(0)
            for k in range(inputs):
                total += matrix[i, k] * work[_TILE + k * 6 * _LANES + lane]
            work[2 * _TILE + i * 6 * _LANES + lane] = total


_cut_data, _join_data = _kernel(_DATA, joins=False), _kernel(_DATA, joins=True)
_cut_result, _join_result = _kernel(_RESULT, joins=False), _kernel(_RESULT, joins=True)
