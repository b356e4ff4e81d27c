"""The one training loop: bounded by minutes or steps, resumable, on a CPU or a GPU."""

from __future__ import annotations

import itertools
import json
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from rasterleak.errors import InputError, RasterleakError
from rasterleak.files.output import staged
from rasterleak.progress import Progress, silent
from rasterleak.training.network import Network

Batches = Iterator[tuple[np.ndarray, np.ndarray]]

_CHECKPOINT_EVERY_S = 60
_WARM_UP_STEPS = 40
_DECAY_SHARE = 0.7  # the rate falls in a straight line to nothing over this last part of the run
_CURVE_EVERY_STEPS = 50
_CHECKS = 12


@dataclass(frozen=True)
class Job:
    """What to train, and on what."""

    network: Network
    optimisers: list[torch.optim.Optimizer]
    batches: Callable[[np.random.Generator], Batches]
    loss: Callable[[Tensor, Tensor, float], Tensor]  # of output, target and the fraction done
    identity: str  # a checkpoint is resumed only by a job of the same identity
    validate: Callable[[], float] | None = None  # scores the network on what it does not learn from
    is_plain: bool = False  # as in the papers: one rate throughout, and nothing else to help
    # The statistics of small batches are noisy, so after this share of the run batch normalisation
    # uses its running ones.
    unsettled_share: float = 0.25


@dataclass
class History:
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0
    values_seen: int = 0  # pixels or samples
    losses: list[tuple[int, float]] = field(default_factory=list)  # steps, and the recent mean
    checks: list[tuple[int, float]] = field(default_factory=list)  # steps, and validation score

    def summary(self) -> dict[str, float]:
        return {
            "steps": self.steps,
            "minutes": round(self.seconds / 60, 1),
            "values": self.values_seen,
        }


def batched(examples: Iterator[tuple[np.ndarray, np.ndarray]], size: int) -> Batches:
    while True:
        inputs, targets = zip(*itertools.islice(examples, size), strict=True)
        yield np.stack(inputs), np.stack(targets)


def checkpoint_of(output: Path, fold: int = 0) -> Path:
    return output.with_name(f"{output.name}.checkpoint{fold or ''}")


def fit(
    job: Job,
    checkpoint: Path,
    *,
    minutes: float = math.inf,
    steps: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> History:
    """Train in place for `steps` if they are given, else for `minutes` over all resumptions."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network = job.network.to(device).train()
    network._apply(_channels_last)
    groups = [(group, group["lr"]) for one in job.optimisers for group in one.param_groups]
    history = _resume(job, checkpoint) if checkpoint.exists() else History()
    batches = _ahead(job.batches(np.random.default_rng([seed, history.steps])))
    norms = [part for part in network.modules() if isinstance(part, nn.BatchNorm2d)]
    saved = time.monotonic()
    started = saved - history.seconds
    recent: list[float] = []
    while (done := history.steps / steps if steps else history.seconds / 60 / minutes) < 1:
        pace = min((history.steps + 1) / _WARM_UP_STEPS, 1) * min((1 - done) / _DECAY_SHARE, 1)
        for group, rate in groups:
            group["lr"] = rate if job.is_plain else rate * pace
        if job.validate and done * _CHECKS >= len(history.checks) + 1:
            _check(job, history)
        for norm in norms:
            norm.train(job.is_plain or done < job.unsettled_share)
        inputs, targets = (_channels_last(torch.from_numpy(a).to(device)) for a in next(batches))
        with torch.autocast(device.type, torch.bfloat16, _has_bfloat16() and not job.is_plain):
            outputs = network(inputs)
        loss = job.loss(outputs.float(), targets, done)
        recent.append(loss.item())
        if not math.isfinite(recent[-1]):
            raise RasterleakError(f"training diverged at step {history.steps}. Lower the rate.")
        network.zero_grad()
        loss.backward()
        if not job.is_plain:
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimiser in job.optimisers:
            optimiser.step()
        history.steps += 1
        history.values_seen += inputs[:, 0].numel()
        history.seconds = time.monotonic() - started
        progress(f"Step {history.steps}, loss {np.mean(recent):.4f}", done)
        if len(recent) >= min(history.steps / 10, _CURVE_EVERY_STEPS):
            history.losses.append((history.steps, round(float(np.mean(recent)), 5)))
            recent.clear()
        if time.monotonic() - saved > _CHECKPOINT_EVERY_S:
            _save(job, history, checkpoint)
            saved = time.monotonic()
    if job.validate and [steps for steps, _ in history.checks[-1:]] != [history.steps]:
        _check(job, history)
    _save(job, history, checkpoint)
    network.cpu().eval()
    return history


@cache
def _has_bfloat16() -> bool:
    """Whether the hardware has it. Where it is emulated, it is far slower than float32."""
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def predict(network: nn.Module, inputs: np.ndarray) -> np.ndarray:
    """A batch through a network, on whichever device that is."""
    device = next(network.parameters()).device
    with torch.no_grad():
        return network(_channels_last(torch.from_numpy(inputs).to(device))).cpu().numpy()


def _check(job: Job, history: History) -> None:
    assert job.validate is not None
    job.network.eval()
    history.checks.append((history.steps, round(job.validate(), 4)))
    job.network.train()


def _ahead(batches: Batches) -> Batches:
    """Each batch is made while the one before it trains."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches)
        while True:
            batch, coming = coming.result(), pool.submit(next, batches)
            yield batch


def _channels_last(tensor: Tensor) -> Tensor:
    return tensor.contiguous(memory_format=torch.channels_last) if tensor.ndim == 4 else tensor


def _save(job: Job, history: History, checkpoint: Path) -> None:
    tensors = {f"network/{name}": value for name, value in job.network.state_dict().items()}
    for number, optimiser in enumerate(job.optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
    data = save(
        {name: value.contiguous() for name, value in tensors.items()},
        {"identity": job.identity, "history": json.dumps(asdict(history))},
    )
    with staged(checkpoint.parent) as scratch:
        (scratch / checkpoint.name).write_bytes(data)


def _resume(job: Job, checkpoint: Path) -> History:
    try:
        with safe_open(checkpoint, "pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError) as error:
        raise InputError(
            checkpoint, "this checkpoint is damaged. Delete it to start anew."
        ) from error
    if metadata.get("identity") != job.identity:
        raise InputError(
            checkpoint,
            "this is an unfinished run with other settings. Repeat its command to finish it, "
            "choose another -o, or delete it.",
        )
    weights = {}
    states: list[dict[int, dict[str, Tensor]]] = [{} for _ in job.optimisers]
    for key, value in tensors.items():
        match key.split("/"):
            case ["network", name]:
                weights[name] = value
            case [number, index, name]:
                states[int(number)].setdefault(int(index), {})[name] = _channels_last(value)
    job.network.load_state_dict(weights)
    for optimiser, state in zip(job.optimisers, states, strict=True):
        groups = optimiser.param_groups
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
        optimiser.param_groups = groups  # loading copies them, and the caller holds these
    return History(**json.loads(metadata["history"]))
