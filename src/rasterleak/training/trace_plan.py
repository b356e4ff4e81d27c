"""How the networks that denoise traces are trained and validated."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np
from torch import Tensor, nn

from rasterleak.denoise.windows import standardise
from rasterleak.errors import SettingError
from rasterleak.measure.traces import trace_error
from rasterleak.progress import Progress
from rasterleak.recording import Recording
from rasterleak.training.loop import Job, batched, predict
from rasterleak.training.losses import mse_loss
from rasterleak.training.settings import Plan, Settings
from rasterleak.training.simulated_traces import simulated_lines, simulated_windows
from rasterleak.training.trace_data import Windows, drawn_windows, load_split, snrm

_PAPER_RATE, _PAPER_BATCH, _PAPER_EPOCHS = 1e-5, 64, 400
_SNRM_SLICES, _SNRM_WINDOW = 15000, 2000
_MEASURED_SLICES, _MEASURED_WINDOW = 5000, 20000
_RATE, _BATCH, _WINDOW = 0.004, 4, 2064  # small batches, for more steps a minute
_VALIDATION_SAMPLES, _TEST_SAMPLES = 60_000, 300_000
_LINE_RATE, _LINE_BATCH = 0.007, 8


def trace_plan(name: str, settings: Settings, progress: Progress) -> Plan:
    settings.allow(name, "pairs", "preset", "snrm", "label_channel")
    if settings.pairs is None and (settings.snrm or settings.label_channel):
        raise SettingError("--snrm and --label-channel need --pairs, a folder of recordings.")
    if settings.snrm and settings.label_channel:
        raise SettingError("with --snrm the trace is its own label. Leave out --label-channel.")
    is_paper, is_measured = settings.preset == "paper", bool(settings.pairs) and not settings.snrm
    slices = (_MEASURED_SLICES if is_measured else _SNRM_SLICES) * 8 // 10
    window = (_MEASURED_WINDOW if is_measured else _SNRM_WINDOW) if is_paper else _WINDOW
    split = load_split(settings, window, progress) if settings.pairs else None

    def windows(part: str, rng: np.random.Generator) -> Iterator[Windows]:
        if split is None:
            return simulated_windows(
                rng, settings.lettering, window, settings.options.sample_rate_hz
            )
        parts, places = getattr(split, part), slices if is_paper else None
        return drawn_windows(rng, parts, snrm(settings.seed), window=window, slices=places)

    def fixed(part: str, samples: int) -> Windows:
        rng = np.random.default_rng([settings.seed, 0, samples])
        return next(batched(windows(part, rng), samples // window))

    def job() -> Job:
        network = settings.network(name, window=window)
        held = fixed("validation", _VALIDATION_SAMPLES)
        return Job(
            network,
            settings.optimisers(network, rate=_RATE, paper_rate=_PAPER_RATE),
            lambda rng: batched(
                itertools.starmap(_example, windows("training", rng)),
                _PAPER_BATCH if is_paper else _BATCH,
            ),
            mse_loss if split or is_paper else _noise_loss,
            settings.identity(network, split.files if split else ()),
            lambda: _snr_db(_denoised(network, held[0]), held[1]),
            is_plain=is_paper,
        )

    def test(job: Job) -> str:
        noisy, clean = fixed("test", _TEST_SAMPLES)
        before, after = (_snr_db(one, clean) for one in (noisy, _denoised(job.network, noisy)))
        return f"On the test windows, the SNR goes from {before:.2f} dB to {after:.2f} dB."

    return Plan(
        [job],
        f"{len(split.files)} recording(s) of one bench" if split else "simulation",
        "SNR, dB",
        _PAPER_EPOCHS * slices // _PAPER_BATCH if is_paper else None,
        split.notes if split else (),
        test,
    )


def line_plan(name: str, settings: Settings, progress: Progress) -> Plan:
    settings.allow(name)

    def job() -> Job:
        network = settings.network(name)
        return Job(
            network,
            settings.optimisers(network, rate=_LINE_RATE),
            lambda rng: batched(simulated_lines(rng, settings.lettering), _LINE_BATCH),
            _line_loss,
            settings.identity(network),
        )

    return Plan([job])


def _example(noisy: np.ndarray, clean: np.ndarray) -> Windows:
    standard, scale = standardise(noisy[None, None])
    return standard, (noisy - clean) / np.where(scale > 0, scale, np.inf)


def _denoised(network: nn.Module, noisy: np.ndarray) -> np.ndarray:
    standard, scale = standardise(noisy)
    return noisy - scale * predict(network, standard[None, None])[0, 0]


def _snr_db(candidate: np.ndarray, clean: np.ndarray) -> float:
    return trace_error(*(Recording.from_array(a.ravel(), 1) for a in (candidate, clean))).snr_db


def _in_decibels(error: Tensor, noise: Tensor, floor: float) -> Tensor:
    """The logarithm of each example's MSE, so that a faint noise counts as much as a loud one.

    An error below `floor` times the noise is not worth chasing.
    """
    errors, noises = (part.square().mean((1, 2, 3)) for part in (error, noise))
    return (errors / (noises + 1e-9) + floor).log().mean()


def _noise_loss(output: Tensor, noise: Tensor, fraction_done: float) -> Tensor:
    return _in_decibels(output - noise, noise, 0.02)


def _line_loss(output: Tensor, target: Tensor, fraction_done: float) -> Tensor:
    clean, noisy = target.chunk(2, 1)
    return _in_decibels(output - clean, noisy - clean, 0.03)
