"""The conducted-emissions paper's two kinds of data, from a folder of a user's recordings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rasterleak.errors import InputError, SettingError, blaming
from rasterleak.files.pairs import list_captures
from rasterleak.files.recordings import is_recording
from rasterleak.lab.traces import open_trace
from rasterleak.measure.traces import match_channels
from rasterleak.progress import Progress
from rasterleak.raster.views import part
from rasterleak.recording import Recording
from rasterleak.simulate.conducted import with_gaussian_noise
from rasterleak.training.settings import Settings

Windows = tuple[np.ndarray, np.ndarray]
"""A noisy window and its label."""

SNRM_SHAPE, SNRM_RANGE_DB = (4000, 64), (-10.0, -0.01)

_FEWEST_TO_SPLIT = 3  # recordings; with fewer, each is split in time


@dataclass(frozen=True, eq=False)
class Labelled:
    """A label on its trace's scale and time. Without a trace, noise is added to the label."""

    label: Recording
    trace: Recording | None

    def part(self, first: int, count: int) -> Labelled:
        trace = self.trace and part(self.trace, first, count)
        return Labelled(part(self.label, first, count), trace)


@dataclass(frozen=True)
class Split:
    """8:1:1, by recording or by time, so that no two parts share a sample."""

    training: list[Labelled]
    validation: list[Labelled]
    test: list[Labelled]
    files: list[Path]
    notes: tuple[str, ...]


def load_split(settings: Settings, window: int, progress: Progress) -> Split:
    assert settings.pairs is not None
    folder = Path(settings.pairs)
    if not folder.is_dir():
        raise InputError(folder, "there is no such folder.")
    if not (files := list(filter(is_recording, list_captures(folder)))):
        raise InputError(folder, "holds no recordings.")
    by_time = len(files) < _FEWEST_TO_SPLIT
    whole, notes = [], []
    for number, path in enumerate(files):
        progress(f"Reading {path.name}", number / len(files))
        with blaming(path):
            labelled, note = _open(path, settings, window * (10 if by_time else 1))
        whole.append(labelled)
        notes += [f"{path.name}: {note}"] * bool(note)
    if by_time:
        tenths = [(one, one.label.samples // 10) for one in whole]
        parts = [
            [one.part(first * tenth, count * tenth) for one, tenth in tenths]
            for first, count in ((0, 8), (8, 1), (9, 1))
        ]
    else:
        shuffled = [whole[i] for i in np.random.default_rng(settings.seed).permutation(len(whole))]
        tenth = max(round(len(whole) / 10), 1)
        parts = [shuffled[2 * tenth :], shuffled[:tenth], shuffled[tenth : 2 * tenth]]
    return Split(parts[0], parts[1], parts[2], files, tuple(notes))


def _open(path: Path, settings: Settings, least: int) -> tuple[Labelled, str | None]:
    trace = open_trace(path, settings.options)
    if trace.samples < least:
        raise SettingError(f"it has {trace.samples} samples, and training needs {least} or more.")
    if settings.snrm:
        if np.ptp(trace.read(0, 1 << 22)) == 0:
            raise SettingError("this trace is constant.")
        return Labelled(trace, None), None
    if trace.channels < 2:
        raise SettingError(
            "it has one channel. Record a label beside it; if it is clean, pass --snrm."
        )
    label = open_trace(path, replace(settings.options, channel=settings.label_channel or 2))
    if np.array_equal(trace.read(0, 1 << 20), label.read(0, 1 << 20)):
        raise SettingError("the trace is its own label. Check --channel and --label-channel.")
    match = match_channels(trace, label)
    note = (
        f"the trace is {match.gain:.4g} times its label, {match.delay_samples:.2f} samples later."
    )
    return Labelled(part(match.label_as_trace(label), 0, trace.samples), trace), note


def snrm(seed: int) -> np.ndarray:
    """The paper's matrix of SNRs in dB. Each batch takes a row."""
    return np.random.default_rng(seed).uniform(*SNRM_RANGE_DB, SNRM_SHAPE)


def drawn_windows(
    rng: np.random.Generator,
    parts: Sequence[Labelled],
    matrix: np.ndarray,
    *,
    window: int,
    slices: int | None = None,
) -> Iterator[Windows]:
    """Endless windows: from anywhere, or from this many places that slide over the parts."""
    ends = np.cumsum([one.label.samples - window + 1 for one in parts])
    while True:
        for snr_db in matrix[rng.integers(len(matrix))]:
            place = int(ends[-1] * (rng.integers(slices) / slices if slices else rng.random()))
            number = int(np.searchsorted(ends, place, "right"))
            one, start = parts[number], int(ends[number]) - 1 - place
            label = one.label.read(start, window)
            if one.trace is not None:
                yield one.trace.read(start, window), label
            else:
                yield with_gaussian_noise(rng, label, snr_db), label
