"""Adapting a restorer to one bench, with a check on screens that it did not learn from."""

from __future__ import annotations

import hashlib
import itertools
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from rasterleak.denoise.model import Model, load_model
from rasterleak.denoise.restore import restore
from rasterleak.errors import InputError, SettingError
from rasterleak.files.output import PathLike, protect_inputs, staged
from rasterleak.files.pairs import Pair, list_pairs
from rasterleak.frame import Frame
from rasterleak.lab.captures import open_frame
from rasterleak.lab.examine import examine
from rasterleak.lab.known import Known, open_screen
from rasterleak.lab.options import Options
from rasterleak.measure.ocr import OcrName
from rasterleak.measure.scores import pooled_cer, score_picture
from rasterleak.progress import Progress, silent
from rasterleak.simulate.lettering import load_lettering
from rasterleak.training.export import load_restorer, save_restorer
from rasterleak.training.loop import Batches, Job, batched, checkpoint_of, fit
from rasterleak.training.optimiser import muon_with_adam
from rasterleak.training.paired import Sample, paired_crops, screen_target
from rasterleak.training.restorer import restorer_loss
from rasterleak.training.simulated import CROP_PX, simulated_crops

_RATE = 0.0015
_BATCH_SIZE = 8  # half of it simulated, or the network would learn the few screens by heart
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
    listed, base = list_pairs(pairs), load_model(options.model)
    protect_inputs(
        [output], [base.path, *(path for pair in listed for path in vars(pair).values())]
    )
    lettering = load_lettering(map(Path, fonts), map(Path, words))
    known = {
        screen: open_screen(Options(screen=screen, mode=options.mode))
        for screen in dict.fromkeys(pair.screen for pair in listed)
    }
    _require_two(pairs, len(known), "has")
    frames, left_out = _align(
        listed, known, base, options, 60 * minutes * _ALIGNING_SHARE, progress
    )
    screens = list(dict.fromkeys(pair.screen for pair in frames))
    _require_two(pairs, len(screens), "aligned with", left_out)

    progress("Reading the screens", 0)
    shuffled = (screens[index] for index in np.random.default_rng(seed).permutation(len(screens)))
    with_text = (screen for screen in shuffled if known[screen].lines(options.ocr))
    held_out = list(itertools.islice(with_text, max(1, round(_HELD_OUT_SHARE * len(screens)))))
    if not held_out:
        raise InputError(pairs, "no screen here has text to check on. Use rasterleak card --count.")
    checked = [
        (frame, known[pair.screen]) for pair, frame in frames.items() if pair.screen in held_out
    ]
    check = partial(_check, checked[:_MOST_CHECKED], options.ocr, progress)
    started = time.monotonic()
    before = check(base)
    reserve_s = time.monotonic() - started + _EXPORT_S

    targets = {
        screen: screen_target(_pixels(known[screen]))
        for screen in screens
        if screen not in held_out
    }
    samples = [
        Sample.of(frames.pop(p), targets[p.screen]) for p in list(frames) if p.screen in targets
    ]

    def batches(rng: np.random.Generator) -> Batches:
        mixed = zip(paired_crops(rng, samples), simulated_crops(rng, lettering), strict=True)
        return batched(itertools.chain.from_iterable(mixed), _BATCH_SIZE)

    network = load_restorer(base)
    names = repr(
        [(pair.screen.name, pair.capture.name, pair.capture.stat().st_size) for pair in listed]
    )
    job = Job(
        network,
        muon_with_adam(network, _RATE),
        batches,
        partial(restorer_loss, picture_weight=0.5),
        identity=f"{base.sha256} on {hashlib.sha256(names.encode()).hexdigest()} from seed {seed}",
    )
    left_minutes = max(deadline - time.monotonic() - reserve_s, 6 * minutes) / 60
    history = fit(job, checkpoint_of(output), minutes=left_minutes, seed=seed, progress=progress)
    run = {"data": f"{len(samples)} frames of one bench", "seed": seed, **history.summary()}
    with TemporaryDirectory() as folder:
        tuned = Path(folder, "tuned.onnx")
        save_restorer(network, tuned, [*base.description.training, run])
        after = check(load_model(tuned))
        improved = (after.cer, -after.ssim) < (before.cer, -before.ssim)
        with staged(output.parent) as scratch:
            shutil.copyfile(tuned if improved else base.path, scratch / output.name)
    checkpoint_of(output).unlink()
    return Calibration(before, after, improved, len(samples), tuple(held_out), tuple(left_out))


def _align(
    pairs: Sequence[Pair],
    known: dict[Path, Known],
    model: Model,
    options: Options,
    seconds: float,
    progress: Progress,
) -> tuple[dict[Pair, Frame], list[tuple[Path, str]]]:
    """Each capture on its screen's grid. Screens take turns, in case the time runs out."""
    by_screen = (list(group) for _, group in itertools.groupby(pairs, lambda pair: pair.screen))
    turns = [pair for turn in itertools.zip_longest(*by_screen) for pair in turn if pair]
    deadline = time.monotonic() + seconds
    frames, left_out = {}, []
    for number, pair in enumerate(turns):
        progress(f"Aligning {pair.capture.name}", number / len(turns))
        screen = known[pair.screen]
        if number >= min(len(known), 8) and time.monotonic() > deadline:
            left_out.append((pair.capture, "there was no time for it. Raise --minutes."))
            continue
        if np.less(_pixels(screen).shape[:2], CROP_PX).any():
            raise InputError(
                pair.screen, f"a screen needs {CROP_PX[1]}×{CROP_PX[0]} pixels or more."
            )
        try:
            frame = open_frame(pair.capture, options)
            examined = examine(frame, model, mode=screen.mode, screen=screen.pixels)
        except (InputError, SettingError) as error:
            left_out.append((pair.capture, getattr(error, "cause", str(error))))
            continue
        if examined.alignment:
            frames[pair] = examined.frame
        else:
            left_out.append((pair.capture, f"it does not align with {pair.screen.name}."))
    return frames, left_out


def _check(
    frames: Sequence[tuple[Frame, Known]], ocr: OcrName, progress: Progress, model: Model
) -> Check:
    scores = []
    for number, (frame, screen) in enumerate(frames):
        progress("Checking on the held-out screens", number / len(frames))
        restored, lines = restore(frame, model=model), screen.lines(ocr)
        truth = lines[:: -(-len(lines) // _MOST_LINES_CHECKED)]
        scores.append(
            score_picture(restored.picture, _pixels(screen), ink=restored.ink, truth=truth, ocr=ocr)
        )
    cer = pooled_cer([line for one in scores for line in one.lines])
    assert cer is not None
    return Check(cer, float(np.mean([one.ssim for one in scores])))


def _pixels(screen: Known) -> np.ndarray:
    assert screen.pixels is not None
    return screen.pixels


def _require_two(
    folder: PathLike, screens: int, verb: str, left_out: Sequence[tuple[Path, str]] = ()
) -> None:
    if screens < 2:
        reasons = "".join(f" {path.name}: {reason}" for path, reason in left_out[:10])
        raise InputError(
            folder,
            f"this folder {verb} {screens} screen(s), and it takes two: one to learn from and one "
            f"to check on.{reasons}",
        )
