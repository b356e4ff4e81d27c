"""The settings of `train`, and the plan that each network makes of them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import torch

from rasterleak.denoise.model import load_model
from rasterleak.errors import InputError, SettingError
from rasterleak.files.output import PathLike
from rasterleak.lab.options import Options
from rasterleak.simulate.lettering import Lettering, load_lettering
from rasterleak.training.export import NETWORKS, load_network
from rasterleak.training.loop import Job
from rasterleak.training.network import Network
from rasterleak.training.optimiser import muon_with_adam


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each is a keyword of `train`, and an option of its command."""

    pairs: PathLike | None = None  # without them, the network learns from simulation
    seed: int = 0
    rate: float | None = None
    preset: Literal["default", "paper"] = "default"
    fonts: Sequence[PathLike] = ()
    words: Sequence[PathLike] = ()
    # For unet and autoencoder:
    filters: int | None = None  # at the bottleneck
    loss: Literal["mse", "ssim"] | None = None
    folds: int | None = None
    # For the trace networks:
    snrm: bool = False
    label_channel: int | str | None = None
    # How the pairs are read, and the model to start from:
    options: Options = field(default_factory=Options)

    @cached_property
    def lettering(self) -> Lettering:
        return load_lettering(map(Path, self.fonts), map(Path, self.words))

    def allow(self, network: str, *names: str) -> None:
        """Refuse a setting that this network would ignore."""
        for one in fields(self):
            is_common = one.name in ("seed", "rate", "fonts", "words", "options")
            if not (is_common or one.name in names or getattr(self, one.name) == one.default):
                raise SettingError(f"{network} takes no --{one.name.replace('_', '-')}.")

    def network(self, name: str, **architecture: Any) -> Network:
        """A new network, with the weights of the model to start from if there is one."""
        network = NETWORKS[name](**architecture)
        if self.options.model is not None:
            model = load_model(self.options.model, network.description.kind)
            try:
                network.load_state_dict(load_network(model).state_dict())
            except RuntimeError as error:
                raise InputError(model.path, f"this is no {name} of that size.") from error
            network.description = replace(network.description, training=model.description.training)
        return network

    def optimisers(
        self, network: Network, *, rate: float, paper_rate: float | None = None
    ) -> list[torch.optim.Optimizer]:
        if self.preset == "paper" and paper_rate:
            return [torch.optim.Adam(network.parameters(), self.rate or paper_rate)]
        return muon_with_adam(network, self.rate or rate)

    def identity(self, network: Network, files: Iterable[Path] = ()) -> str:
        """What a checkpoint must have been made with."""
        stated = [self.seed, self.rate, self.preset, self.loss, self.folds, self.snrm]
        earlier = network.description.training or ""
        return f"{network.description.architecture}{earlier} {stated} {fingerprint(files)}"


def fingerprint(files: Iterable[Path]) -> str:
    names = repr([(path.name, path.stat().st_size) for path in files])
    return hashlib.sha256(names.encode()).hexdigest()


@dataclass(frozen=True)
class Plan:
    """One job, or one for each fold of a cross-validation. The first makes the model."""

    jobs: Sequence[Callable[[], Job]]
    data: str = "simulation"  # for the model's description
    measure: str | None = None  # what the jobs' validation gives
    paper_steps: int | None = None  # the paper's schedule, where that is the preset
    notes: tuple[str, ...] = ()  # sentences for the user
    test: Callable[[Job], str] | None = None  # a sentence on data that even validation never saw
