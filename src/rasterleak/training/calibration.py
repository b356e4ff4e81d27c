"""Adapting a restorer to one bench, with a check on screens that it did not learn from."""

from __future__ import annotations

import itertools
import shutil
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from rasterleak.denoise.model import IQ_RESTORER, SHIPPED, Model, load_model
from rasterleak.denoise.restore import as_restored_from, restore, restorer_for
from rasterleak.errors import InputError
from rasterleak.files.output import PathLike, protect_inputs, staged
from rasterleak.files.pairs import list_pairs
from rasterleak.lab.aligning import Aligned, align_pairs, require_screens
from rasterleak.lab.options import Options
from rasterleak.measure.ocr import OcrName
from rasterleak.measure.scores import pooled_cer, score_picture
from rasterleak.progress import Progress, silent
from rasterleak.simulate.lettering import load_lettering
from rasterleak.training.export import load_network, network_file
from rasterleak.training.loop import Job, checkpoint_of, fit
from rasterleak.training.optimiser import muon_with_adam
from rasterleak.training.paired import Sample, screen_ink
from rasterleak.training.restorer import Restorer, restorer_loss
from rasterleak.training.restorer_plan import restorer_batches
from rasterleak.training.settings import fingerprint
from rasterleak.training.simulated import CROP_PX

_RATE = 0.002
_BATCH_SIZE = 12
_HELD_OUT_SHARE = 0.25
_MOST_CHECKED = 12  # frames
_MOST_LINES_CHECKED = 24  # of each
_EXPORT_S = 25
_ALIGNING_SHARE = 0.4  # of the time, after which further captures are left out


@dataclass(frozen=True)
class Check:
    """A model on the held-out screens."""

    cer: float
    ssim: float


@dataclass(frozen=True)
class Calibration:
    before: Check
    after: Check
    improved: bool  # if not, the file written is the model that was started from
    frames_trained_on: int
    held_out: tuple[Path, ...]  # screens
    left_out: tuple[tuple[Path, str], ...]  # captures, each with the reason


def calibrate(
    pairs: PathLike,
    output: PathLike,
    *,
    minutes: float = 10,
    seed: int = 0,
    fonts: Sequence[PathLike] = (),
    words: Sequence[PathLike] = (),
    progress: Progress = silent,
    **settings: Any,
) -> Calibration:
    """Fine-tune the shipped restorer, or `model`, on a pair folder, within about `minutes`.

    `settings` are those of `assess` for reading captures, with `model` and `ocr`. The same call
    resumes an interrupted run.
    """
    deadline = time.monotonic() + 60 * minutes
    options, output = Options(**settings), Path(output)
    listed = list_pairs(pairs)
    models = options.model, SHIPPED["restorer"], IQ_RESTORER
    protect_inputs([output], [*models, *(path for pair in listed for path in vars(pair).values())])
    lettering = load_lettering(map(Path, fonts), map(Path, words))
    require_screens(pairs, len({pair.screen for pair in listed}), 2, "has")
    if options.model and not isinstance(load_network(load_model(options.model)), Restorer):
        raise InputError(
            options.model, "only a model from train restorer or calibrate is calibrated."
        )
    seconds = 60 * minutes * _ALIGNING_SHARE
    aligned, left_out = align_pairs(
        listed, options, least_px=CROP_PX, seconds=seconds, progress=progress
    )
    known = {one.pair.screen: one.screen for one in aligned}
    screens = list(known)
    require_screens(pairs, len(screens), 2, "aligned with", left_out)
    kind = statistics.mode(one.frame.kind for one in aligned)
    base = restorer_for(kind, options.model)

    progress("Reading the screens", 0)
    shuffled = (screens[index] for index in np.random.default_rng(seed).permutation(len(screens)))
    with_text = (screen for screen in shuffled if known[screen].lines(options.ocr))
    held_out = list(itertools.islice(with_text, max(1, round(_HELD_OUT_SHARE * len(screens)))))
    if not held_out:
        raise InputError(pairs, "no screen here has text to check on. Use rasterleak card --count.")
    checked = [one for one in aligned if one.pair.screen in held_out]
    check = partial(_check, checked[:_MOST_CHECKED], options.ocr, progress)
    started = time.monotonic()
    before = check(base)
    reserve_s = time.monotonic() - started + _EXPORT_S

    samples = _samples([one for one in aligned if one.pair.screen not in held_out], base)
    del aligned
    network = load_network(base)
    job = Job(
        network,
        muon_with_adam(network, _RATE),
        lambda rng: restorer_batches(rng, lettering, samples, _BATCH_SIZE, iq=kind == "complex"),
        restorer_loss,
        f"{base.sha256} on {fingerprint(pair.capture for pair in listed)} from seed {seed}",
    )
    left_minutes = max(deadline - time.monotonic() - reserve_s, 6 * minutes) / 60
    history = fit(job, checkpoint_of(output), minutes=left_minutes, seed=seed, progress=progress)
    run = {"data": f"{len(samples)} frames of one bench", "seed": seed, **history.summary()}
    with TemporaryDirectory() as folder:
        tuned = Path(folder, "tuned.onnx")
        tuned.write_bytes(network_file(network, run))
        after = check(load_model(tuned))
        improved = (after.cer, -after.ssim) < (before.cer, -before.ssim)
        with staged(output.parent) as scratch:
            shutil.copyfile(tuned if improved else base.path, scratch / output.name)
    checkpoint_of(output).unlink()
    return Calibration(before, after, improved, len(samples), tuple(held_out), tuple(left_out))


def _samples(aligned: Sequence[Aligned], model: Model) -> list[Sample]:
    screens = {one.pair.screen: one.pixels for one in aligned}
    inks = {path: screen_ink(pixels) for path, pixels in screens.items()}
    return [Sample.of(as_restored_from(one.frame, model), inks[one.pair.screen]) for one in aligned]


def _check(aligned: Sequence[Aligned], ocr: OcrName, progress: Progress, model: Model) -> Check:
    scores = []
    for number, one in enumerate(aligned):
        progress("Checking on the held-out screens", number / len(aligned))
        restored, lines = restore(one.frame, model=model), one.screen.lines(ocr)
        truth = lines[:: -(-len(lines) // _MOST_LINES_CHECKED)]
        scores.append(
            score_picture(restored.picture, one.pixels, ink=restored.ink, truth=truth, ocr=ocr)
        )
    cer = pooled_cer([line for one in scores for line in one.lines])
    assert cer is not None
    return Check(cer, float(np.mean([one.ssim for one in scores])))
