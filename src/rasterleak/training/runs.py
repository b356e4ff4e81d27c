"""Training a network from nothing to a model file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import torch

from rasterleak.errors import SettingError
from rasterleak.files.output import PathLike, protect_inputs
from rasterleak.progress import Progress, silent
from rasterleak.simulate.lettering import load_lettering
from rasterleak.training.export import save_restorer
from rasterleak.training.loop import History, Job, batched, checkpoint_of, fit
from rasterleak.training.optimiser import muon_with_adam
from rasterleak.training.restorer import Restorer, restorer_loss
from rasterleak.training.simulated import simulated_crops

_BATCH_SIZE = 12
_RATE = 0.007


def train(
    network: str,
    output: PathLike,
    *,
    minutes: float = 30,
    steps: int | None = None,
    seed: int = 0,
    fonts: Sequence[PathLike] = (),
    words: Sequence[PathLike] = (),
    progress: Progress = silent,
) -> History:
    """Train on simulation and write an ONNX model. The same call resumes an interrupted run."""
    if network != "restorer":
        raise SettingError(f"there is no network {network!r} to train. Choose restorer.")
    output = Path(output)
    protect_inputs([output], [*fonts, *words])
    lettering = load_lettering(map(Path, fonts), map(Path, words))
    torch.manual_seed(seed)
    restorer = Restorer()
    job = Job(
        restorer,
        muon_with_adam(restorer, _RATE),
        lambda rng: batched(simulated_crops(rng, lettering), _BATCH_SIZE),
        restorer_loss,
        identity=f"{restorer.architecture} from seed {seed}",
    )
    checkpoint = checkpoint_of(output)
    history = fit(job, checkpoint, minutes=minutes, steps=steps, seed=seed, progress=progress)
    save_restorer(restorer, output, [{"data": "simulation", "seed": seed, **history.summary()}])
    checkpoint.unlink()
    return history
