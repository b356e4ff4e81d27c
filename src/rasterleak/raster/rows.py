"""A real trace as rows, one a line, and back to samples."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from rasterleak.modes import VideoMode
from rasterleak.progress import Progress, silent
from rasterleak.raster import spectra
from rasterleak.raster.acquisition import acquire
from rasterleak.raster.detection import detect
from rasterleak.raster.naming import is_listed_line_rate
from rasterleak.raster.reception import is_baseband
from rasterleak.raster.tracking import follow
from rasterleak.raster.views import read_padded
from rasterleak.recording import Recording
from rasterleak.timing import Detection

_MARGIN = 32  # columns of the lines before and after, on each side of a row
_COLUMNS_A_HERTZ = 1 / 15  # of line rate: two to three columns a pixel, in any usual mode
_BAND_SAMPLES = 1 << 20
_LINES_WITHOUT_FRAMES = 768
_MOST_FRAMES = 64  # in a run
_LEAST_GAP = 8  # samples between frames; a smaller one is a rounding error


@dataclass(frozen=True)
class Grid:
    """The rows of a frame. A trace with more samples than the picture needs is thinned."""

    lines: int
    margin: int  # in samples
    samples: int  # in a row, with its margins
    columns: int

    @classmethod
    def of(cls, lines: int, line_samples: float, most_columns: float) -> Grid:
        thinning = max(line_samples / most_columns, 1)
        margin = math.ceil(_MARGIN * thinning)
        samples = spectra.fast_length(line_samples + 2 * margin + _LEAST_GAP)
        return cls(lines, margin, samples, min(spectra.fast_length(samples / thinning), samples))


@dataclass(frozen=True)
class Sweep:
    """One pass of the display over its lines, and the samples that belong to it."""

    grid: Grid
    origin: float  # the sample at which the first row starts
    line_samples: float
    first: int
    end: int
    is_sure: bool = True  # False where the position is a guess from the frames around

    @property
    def lines(self) -> range:
        """Those that hold any of its samples."""
        first, last = ((at - self.origin) / self.line_samples for at in (self.first, self.end))
        top = min(max(math.floor(first), 0), self.grid.lines - 1)
        return range(top, min(max(math.ceil(last), top + 1), self.grid.lines))

    def bands(self) -> Iterator[range]:
        """Its lines, in parts that bound the memory."""
        lines = self.lines
        count = min(math.ceil(len(lines) * self.grid.samples / _BAND_SAMPLES), -(-len(lines) // 32))
        edges = np.linspace(lines.start, lines.stop, count + 1).astype(int).tolist()
        return itertools.starmap(range, itertools.pairwise(edges))

    def read(self, recording: Recording, lines: range) -> np.ndarray:
        """Rows of samples as they were recorded, each within a sample of its true start."""
        starts = self._starts(lines)[0] - self.grid.margin
        span = int(starts[-1] - starts[0]) + self.grid.samples
        samples = read_padded(recording, int(starts[0]), span)
        windows = np.lib.stride_tricks.sliding_window_view(samples, self.grid.samples)
        return windows[starts - starts[0]]

    def picture(self, recording: Recording) -> np.ndarray:
        """All its lines, on the grid's columns and exactly under each other."""
        parts = [
            self._resample(self.read(recording, band), self._starts(band)[1], self.grid.columns)
            for band in self.bands()
        ]
        return np.concatenate(parts)

    def unpicture(self, picture: np.ndarray, lines: range) -> np.ndarray:
        """Some lines of a picture, laid out as `read` gives them."""
        rows = picture[lines.start - self.lines.start :][: len(lines)]
        return self._resample(rows, -self._starts(lines)[1], self.grid.samples)

    def join(self, rows: np.ndarray, lines: range) -> np.ndarray:
        """The samples of rows from `read`, each once."""
        starts = self._starts(range(lines.start, lines.stop + 1))[0]
        edges = starts.clip(self.first, self.end)
        edges[0] = self.first if lines.start == self.lines.start else edges[0]
        edges[-1] = self.end if lines.stop == self.lines.stop else edges[-1]
        offsets = self.grid.margin - starts[:-1]
        cuts = zip(rows, edges[:-1] + offsets, edges[1:] + offsets, strict=True)
        return np.concatenate([row[left:right] for row, left, right in cuts])

    def without_margins(self, picture: np.ndarray) -> np.ndarray:
        scale = self.grid.columns / self.grid.samples
        return picture[:, round(self.grid.margin * scale) :][:, : round(self.line_samples * scale)]

    def _starts(self, lines: range) -> tuple[np.ndarray, np.ndarray]:
        wholes, fractions = np.divmod(self.origin + np.array(lines) * self.line_samples, 1)
        return wholes.astype(np.int64), fractions

    def _resample(self, rows: np.ndarray, later: np.ndarray, size: int) -> np.ndarray:
        spectrum = fft.rfft(rows, norm="forward")[:, : self.grid.columns // 2 + 1]
        spectrum *= spectra.ramp(later / self.grid.samples, spectrum.shape[1])
        return fft.irfft(spectrum, size, norm="forward")


def detect_lines(
    recording: Recording, mode: VideoMode | None, progress: Progress = silent
) -> Detection:
    """The one display to cut a trace into rows by, if there is any.

    A switching supply on the same cable has lines too, and is often stronger than the video. So a
    standard rate comes first, and lines at any other rate count only if they make frames.
    """
    found = detect(recording, mode=mode, thorough=False, progress=progress)
    if not any(timing.mode for timing in found.timings):
        found = detect(recording, mode=mode, progress=progress)
    timings = sorted(found.timings, key=lambda timing: timing.mode is None)[:1]
    rates_hz = list(filter(is_listed_line_rate, found.loose_rates_hz))
    if timings and (timings[0].mode or not rates_hz):
        return Detection((timings[0],), timings[0].line_rate_hz)
    return Detection(line_rate_hz=next(iter(rates_hz), None))


def first_sweep(recording: Recording, detection: Detection) -> Sweep:
    """The first frame of a recording in which video was found, or its first lines."""
    assert detection.line_rate_hz is not None
    line_samples = recording.sample_rate_hz / detection.line_rate_hz
    lines = detection.timings[0].total_lines if detection.timings else _LINES_WITHOUT_FRAMES
    grid = Grid.of(lines, line_samples, detection.line_rate_hz * _COLUMNS_A_HERTZ)
    return Sweep(grid, 0, line_samples, 0, min(int(lines * line_samples), recording.samples))


def find_runs(recording: Recording, detection: Detection, progress: Progress) -> list[list[Sweep]]:
    """Sweeps that cover a recording once, in runs that may show the same picture.

    There are none where the video rides on a carrier, since its lines then do not repeat.
    """
    model = first_sweep(recording, detection)
    lines, period = model.grid.lines, model.grid.lines * model.line_samples
    found = acquire(recording, period) if detection.timings else None
    if found and not is_baseband(found):
        return []
    known = [(0, 0.0, period)]
    if found and recording.samples >= 2 * period:
        known = [
            (number, middle - own / 2, own)
            for number, track in enumerate(follow(recording, found, progress)[0])
            for middle, own in zip(track.middles.tolist(), track.periods.tolist(), strict=True)
        ]
    while known[0][1] > _LEAST_GAP:
        known.insert(0, (known[0][0], known[0][1] - known[0][2], known[0][2]))

    runs: list[list[Sweep]] = []
    ends = [*(origin for _, origin, _ in known[1:]), recording.samples]
    first, previous = 0, None
    for (track, origin, own), end in zip(known, ends, strict=True):
        for step in range(max(math.ceil((end - origin - _LEAST_GAP) / own), 1)):
            start = origin + step * own
            stop = start + own if start + own < end - _LEAST_GAP else end
            if int(stop) <= first:
                continue
            if track != previous or not detection.timings or len(runs[-1]) == _MOST_FRAMES:
                runs.append([])
            is_sure = step == 0 or (step == 1 and end == recording.samples)
            sweep = replace(model, origin=start, line_samples=own / lines, is_sure=is_sure)
            runs[-1].append(replace(sweep, first=first, end=int(stop)))
            first, previous = int(stop), track
    return runs
