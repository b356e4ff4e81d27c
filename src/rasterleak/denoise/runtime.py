"""Running ONNX networks: on a GPU where there is one, and in tiles to bound their memory."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from rasterleak.cores import usable_cores

_EXTERNAL_FOLDER = "session.model_external_initializers_file_folder_path"
_LARGE_VALUES = 1 << 19
_PROVIDERS = ("CUDAExecutionProvider", "DmlExecutionProvider", "CPUExecutionProvider")


def open_session(content: bytes, *, threads: int | None = None) -> Any:
    """Load a network, which must be whole in these bytes."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cores()
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it doubles the memory when a size recurs
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A model could otherwise name any file in the working folder as its weights.
    options.add_session_config_entry(_EXTERNAL_FOLDER, os.devnull)
    available = onnxruntime.get_available_providers()
    providers = [provider for provider in _PROVIDERS if provider in available]
    return onnxruntime.InferenceSession(content, options, providers)


def run_once(session: Any, planes: np.ndarray) -> np.ndarray:
    """A network's first output for one input. The memory that a large one took is given back."""
    import onnxruntime

    options = onnxruntime.RunOptions()
    if planes.size > _LARGE_VALUES:
        options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    return session.run(None, {session.get_inputs()[0].name: planes[None]}, options)[0][0].copy()


def run_in_tiles(
    network: Callable[[np.ndarray], np.ndarray],
    planes: np.ndarray,
    *,
    cell_px: tuple[int, int],
    margin_px: tuple[int, int],
    tile_px: tuple[int, int],
) -> np.ndarray:
    """Apply a network that maps planes × lines × columns to planes on the same grid.

    The network sees sizes that are multiples of `cell_px`, and each tile with `margin_px` of its
    surroundings. Margins and tiles are multiples of the cell, so every tile has the same phase.
    """
    shape = planes.shape[1:]
    result = None
    for down, across in itertools.product(*map(_spans, shape, margin_px, tile_px)):
        tile = planes[:, down[0], across[0]]
        padding = [(0, -size % cell) for size, cell in zip(tile.shape[1:], cell_px, strict=True)]
        output = network(np.pad(tile, [(0, 0), *padding], "edge"))
        if result is None:
            result = np.empty((len(output), *shape), output.dtype)
        result[:, down[1], across[1]] = output[:, down[2], across[2]]
    assert result is not None
    return result


def _spans(size: int, margin: int, tile: int) -> list[tuple[slice, slice, slice]]:
    """For each tile along one axis: what it reads, what it fills, and where that lies in it."""
    edges = [0, *range(tile + margin, size - margin, tile), size]  # an outer tile has one margin
    spans = []
    for start, end in itertools.pairwise(edges):
        first = max(start - margin, 0)
        spans.append(
            (slice(first, end + margin), slice(start, end), slice(start - first, end - first))
        )
    return spans
