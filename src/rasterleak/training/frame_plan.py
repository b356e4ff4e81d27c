"""How the video-frames paper's networks are trained and validated."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from rasterleak.errors import SettingError
from rasterleak.measure.scores import ssim
from rasterleak.progress import Progress
from rasterleak.simulate.augmentation import random_box
from rasterleak.training import frame_data
from rasterleak.training.frame_data import Pictures, Source
from rasterleak.training.loop import Job, batched, predict
from rasterleak.training.losses import mse_loss, ssim_loss
from rasterleak.training.settings import Plan, Settings

_PAPER_RATE, _PAPER_BATCH, _PAPER_EPOCHS, _PAPER_PATCHES = 0.05, 32, 50, 3200
_RATE, _BATCH, _CROP_PX = 0.01, 12, (96, 192)  # small crops, for more steps a minute
_VALIDATION_PATCHES = 24
_MOST_FILTERS = 1024


def frame_plan(name: str, settings: Settings, progress: Progress) -> Plan:
    settings.allow(name, "pairs", "preset", "filters", "loss", "folds")
    filters, folds, is_paper = settings.filters or 128, settings.folds, settings.preset == "paper"
    if filters % 8 or not 0 < filters <= _MOST_FILTERS:
        raise SettingError(f"--filters is a multiple of 8 up to {_MOST_FILTERS}, not {filters}.")
    if folds is not None and (folds < 2 or settings.pairs is None):
        raise SettingError("--folds takes 2 or more, and needs --pairs.")
    # By SSIM alone, an auto-encoder settles for a blank page.
    usual_loss = "ssim" if name == "unet" and not is_paper else "mse"
    loss = mse_loss if (settings.loss or usual_loss) == "mse" else ssim_loss

    def job(
        patches: Callable[[np.random.Generator], Iterator[Pictures]],
        checked: Sequence[Source],
        files: Sequence[Path] = (),
    ) -> Job:
        network, held = settings.network(name, filters=filters), _held(checked, settings.seed)
        return Job(
            network,
            settings.optimisers(network, rate=_RATE, paper_rate=_PAPER_RATE),
            lambda rng: batched(
                map(_planes, patches(rng) if is_paper else _cropped(rng, patches)),
                _PAPER_BATCH if is_paper else _BATCH,
            ),
            loss,
            settings.identity(network, files),
            lambda: float(np.mean([ssim(predict(network, x[None])[0, 0], y[0]) for x, y in held])),
            is_plain=is_paper,
        )

    def paper_steps(patches: float) -> int | None:
        return _PAPER_EPOCHS * max(round(patches / _PAPER_BATCH), 1) if is_paper else None

    if settings.pairs is None:
        rng = np.random.default_rng([settings.seed, 0, 1])
        checked = [
            frame_data.simulated_source(rng, settings.lettering) for _ in range(_VALIDATION_PATCHES)
        ]
        simulated = partial(frame_data.simulated_patches, lettering=settings.lettering)
        jobs = [partial(job, simulated, checked)]
        notes = (_baseline(checked, settings.seed),)
        return Plan(jobs, measure="SSIM", paper_steps=paper_steps(_PAPER_PATCHES), notes=notes)

    data = frame_data.load_patches(settings, progress)
    screens = sorted({source.screen for source in data.sources})
    order = np.random.default_rng(settings.seed).permutation(screens).tolist()
    splits = [set(order[fold::folds]) for fold in range(folds)] if folds else [data.held_out]
    trained = [[one for one in data.sources if one.screen not in split] for split in splits]
    unseen = [[one for one in data.sources if one.screen in split] for split in splits]
    jobs = [
        partial(job, partial(frame_data.drawn_patches, sources=sources), checked, data.files)
        for sources, checked in zip(trained, unseen, strict=True)
    ]
    validated = f"Validated on {', '.join(sorted(splits[0]))}."
    return Plan(
        jobs,
        f"{len(screens) - len(splits[0])} screens of one bench",
        "SSIM",
        paper_steps(_PAPER_PATCHES if data.sources[0].is_whole else len(trained[0])),
        (*data.notes, validated, _baseline(unseen[0], settings.seed)),
    )


def _held(sources: Sequence[Source], seed: int) -> list[Pictures]:
    rng = np.random.default_rng(seed)
    chosen = itertools.islice(itertools.cycle(rng.permutation(len(sources))), _VALIDATION_PATCHES)
    return [_planes(sources[index].patch(rng, augmented=False)) for index in chosen]


def _baseline(sources: Sequence[Source], seed: int) -> str:
    blank = np.mean([ssim(np.ones_like(y[0]), y[0]) for _, y in _held(sources, seed)])
    return f"A blank page has a validation SSIM of {blank:.3f}. A model must get more to be of use."


def _cropped(
    rng: np.random.Generator, patches: Callable[[np.random.Generator], Iterator[Pictures]]
) -> Iterator[Pictures]:
    for frame, screen in patches(rng):
        where = random_box(rng, screen.shape, _CROP_PX).slices
        yield frame[where], screen[where]


def _planes(pictures: Pictures) -> Pictures:
    frame, screen = (picture[None] / np.float32(255) for picture in pictures)
    return frame, screen
