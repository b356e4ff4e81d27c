"""Networks to model files and back."""

from __future__ import annotations

import json
import logging
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import numpy_helper
from torch import nn

from rasterleak.denoise.inputs import INPUTS, NORMALISATION
from rasterleak.denoise.model import METADATA_KEY, Model, ModelDescription
from rasterleak.errors import InputError
from rasterleak.files.output import staged
from rasterleak.training.restorer import CELL_PX, MARGIN_PX, Restorer

_WEIGHT_PREFIX = "0."  # the network's place in the sequence that is exported


def save_restorer(network: Restorer, path: Path, training: list[dict[str, Any]]) -> None:
    description = ModelDescription(
        kind="restorer",
        architecture=network.architecture,
        inputs=list(INPUTS),
        outputs=["picture", "ink"],
        normalisation=NORMALISATION,
        cell_px=CELL_PX,
        margin_px=MARGIN_PX,
        training=training,
    )
    lines, columns = CELL_PX
    cells = torch.export.Dim("cells_down", min=2), torch.export.Dim("cells_across", min=2)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            nn.Sequential(network, nn.Sigmoid()).eval(),
            (torch.zeros(1, len(INPUTS), 32 * lines, 32 * columns),),
            input_names=["planes"],
            output_names=["restored"],
            dynamic_shapes=({2: lines * cells[0], 3: columns * cells[1]},),
            optimize=False,  # it would merge and rename the weights; the runtime optimises anyway
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.value_info, *graph.input, *graph.output]
    for part in parts:
        del part.metadata_props[:]  # stack traces, with the paths of the machine that trained
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(asdict(description))})
    with staged(path.parent) as scratch:
        (scratch / path.name).write_bytes(model.SerializeToString())


def load_restorer(model: Model) -> Restorer:
    """Build the network again from a model file alone, to train it further."""
    weights = {
        tensor.name.removeprefix(_WEIGHT_PREFIX): torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load(model.path, load_external_data=False).graph.initializer
    }
    try:
        stated = model.description.architecture
        network = Restorer(tuple(stated["widths"]), tuple(stated["blocks"]))
        network.load_state_dict(weights)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(model.path, "this model's weights do not fit its architecture.") from error
    return network
