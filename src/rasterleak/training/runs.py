"""Training a network from nothing to a model file."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import torch

from rasterleak.errors import SettingError
from rasterleak.files.output import PathLike, protect_inputs, staged
from rasterleak.lab.options import Options
from rasterleak.progress import Progress, silent
from rasterleak.report.plots import learning_curves
from rasterleak.training.export import network_file
from rasterleak.training.frame_plan import frame_plan
from rasterleak.training.loop import History, checkpoint_of, fit
from rasterleak.training.restorer_plan import restorer_plan
from rasterleak.training.settings import Settings
from rasterleak.training.trace_plan import line_plan, trace_plan

_PLANS = {
    **dict.fromkeys(("restorer", "iq-restorer"), restorer_plan),
    **dict.fromkeys(("unet", "autoencoder"), frame_plan),
    **dict.fromkeys(("s-dncnn", "dncnn", "dncnns", "brdnet"), trace_plan),
    "line-denoiser": line_plan,
}
_MINUTES = 30


@dataclass(frozen=True)
class Training:
    histories: tuple[History, ...]  # one for each fold; the first is that of the model written
    measure: str | None  # of their `checks`, for a network that is validated
    curves: Path | None  # the learning curves of such a network
    notes: tuple[str, ...]  # sentences on the data and the test


def train(
    network: str,
    output: PathLike,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Training:
    """Train a network and write it as an ONNX model. The same call resumes an interrupted run.

    It trains for `steps`, else for `minutes`, else for the paper's schedule if that is the preset,
    else for 30 minutes; with `folds`, each fold does. `settings` are the fields of `Settings`, and
    those of `Options` for reading the pairs. With `model`, it starts from those weights.
    """
    if network not in _PLANS:
        raise SettingError(f"there is no network {network!r}. Choose {', '.join(_PLANS)}.")
    own = {one.name: settings.pop(one.name) for one in fields(Settings) if one.name in settings}
    chosen, output = Settings(**own, options=Options(**settings)), Path(output)
    if not all(value is None or value > 0 for value in (minutes, steps, chosen.rate)):
        raise SettingError("--minutes, --steps and --rate must be above 0.")
    curves = output.with_name(f"{output.stem}.curves.svg")
    data = Path(chosen.pairs).rglob("*") if chosen.pairs else ()
    protect_inputs([output, curves], [*chosen.fonts, *chosen.words, *data, chosen.options.model])
    plan = _PLANS[network](network, chosen, progress)
    steps = steps or (None if minutes else plan.paper_steps)

    checkpoints = [checkpoint_of(output, fold) for fold in range(len(plan.jobs))]
    jobs, histories = [], []
    for make, checkpoint in zip(plan.jobs, checkpoints, strict=True):
        torch.manual_seed(chosen.seed)
        job = make()
        jobs.append(replace(job, unsettled_share=0) if chosen.options.model else job)
        histories.append(
            fit(
                jobs[-1],
                checkpoint,
                minutes=minutes or _MINUTES,
                steps=steps,
                seed=chosen.seed,
                progress=progress,
            )
        )
    progress("Writing the model", 1)
    run = {
        "data": plan.data,
        "seed": chosen.seed,
        "preset": chosen.preset,
        **histories[0].summary(),
    }
    with staged(output.parent) as scratch:
        (scratch / output.name).write_bytes(network_file(jobs[0].network, run))
        if plan.measure:
            series = {f"Fold {n}": (one.losses, one.checks) for n, one in enumerate(histories, 1)}
            (scratch / curves.name).write_bytes(learning_curves(series, plan.measure))
    for checkpoint in checkpoints:
        checkpoint.unlink()
    notes = (*plan.notes, *([plan.test(jobs[0])] if plan.test else []))
    return Training(tuple(histories), plan.measure, curves if plan.measure else None, notes)
