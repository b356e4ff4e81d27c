"""Networks to model files and back."""

from __future__ import annotations

import json
import logging
import warnings
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import onnx
import torch
from onnx import numpy_helper

from rasterleak.denoise.model import METADATA_KEY, Model
from rasterleak.errors import InputError
from rasterleak.training.frame_networks import Autoencoder, UNet
from rasterleak.training.line_denoiser import LineDenoiser
from rasterleak.training.network import Network
from rasterleak.training.restorer import Restorer
from rasterleak.training.trace_networks import BRDNet, DnCNN, DnCNNS, SDnCNN

NETWORKS: dict[str, Callable[..., Network]] = {
    "restorer": Restorer,
    "unet": UNet,
    "autoencoder": Autoencoder,
    "s-dncnn": SDnCNN,
    "dncnn": DnCNN,
    "dncnns": DnCNNS,
    "brdnet": BRDNet,
    "line-denoiser": LineDenoiser,
}


def network_file(network: Network, run: dict[str, Any]) -> bytes:
    """`run` describes the training that it has just had."""
    description = replace(network.description, training=(*network.description.training, run))
    lines, columns = description.cell_px
    cells = torch.export.Dim("cells_down", min=2), torch.export.Dim("cells_across", min=2)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            (torch.zeros(1, len(description.inputs), 32 * lines, 32 * columns),),
            input_names=["planes"],
            output_names=["results"],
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
    return model.SerializeToString()


def load_network(model: Model) -> Network:
    """Build the network again from a model file alone, to train it further."""
    weights = {
        tensor.name: torch.tensor(numpy_helper.to_array(tensor))
        for tensor in onnx.load(model.path, load_external_data=False).graph.initializer
    }
    try:
        settings = dict(model.description.architecture)
        with torch.device("meta"):  # no memory is given to the sizes that the file claims
            network = NETWORKS[settings.pop("name")](**settings)
        network.load_state_dict(weights, assign=True)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(model.path, "this model's weights do not fit its architecture.") from error
    network.description = model.description
    return network
