"""Whether a recording holds video, with what timing, and what it could have missed."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rasterleak.modes import VideoMode
from rasterleak.progress import Progress, silent
from rasterleak.raster import spectra, views
from rasterleak.raster.lines import Spectrum
from rasterleak.raster.lock import correlate, refine_line_rate
from rasterleak.raster.naming import fitted_mode, listed_modes
from rasterleak.raster.search import Findings, search
from rasterleak.raster.soundness import examine
from rasterleak.recording import Recording
from rasterleak.timing import Detection, Evidence, Timing

_WINDOW_S = 0.6  # searched at a time; a clock seldom holds its phase for longer
_WINDOW_SAMPLES = 1 << 28
_MOST_WINDOWS = 8
_FLOOR_AT_A_MILLION_DB = -18.0  # samples; checked by benchmarks/detection.py
_PLOT_POINTS = 2048


def find_timing(recording: Recording, *, mode: VideoMode | None = None) -> Timing | None:
    """The timing of the strongest display, or of the one in `mode`."""
    return next(iter(detect(recording, mode=mode, thorough=False).timings), None)


def detect(
    recording: Recording,
    *,
    mode: VideoMode | None = None,
    thorough: bool = True,
    progress: Progress = silent,
) -> Detection:
    """Search a recording for displays, at each tuning until one gives a timing.

    `mode` picks its display out of several, settles a close call and names the result. It never
    hides a leak: when no timing fits it, those that were found are returned, with a note.
    Unless `thorough`, the search ends at the first display and gathers no evidence to plot; it is
    as sensitive, and much quicker when the leak is clear.
    """
    runs = views.tunings(recording)
    results = []
    for _, run in runs:
        results.append((_detect_tuned(run, mode, progress, thorough), run))
        if results[-1][0].timings:
            break
    # With no video anywhere, the least sensitive tuning says what could have been missed.
    best, run = max(
        results,
        key=lambda pair: (
            bool(pair[0].timings),
            pair[0].found_video,
            pair[0].problem is None,
            pair[0].floor_snr_db or 0,
        ),
    )
    best = replace(best, center_frequency_hz=run.center_frequency_hz)
    if len(runs) == 1:
        return best
    note = (
        f"The receiver was retuned {len(runs) - 1} time(s), and each tuning was searched alone. "
        f"This result is for {(run.center_frequency_hz or 0) / 1e6:g} MHz."
    )
    if not best.found_video and (unsound := sum(bool(one.problem) for one, _ in results)):
        note += f" {unsound} of the {len(runs)} parts could not have shown a leak."
    return replace(best, notes=(note, *best.notes))


def _detect_tuned(
    recording: Recording, mode: VideoMode | None, progress: Progress, thorough: bool
) -> Detection:
    soundness = examine(recording)
    if soundness.is_dead:
        return Detection(problem=soundness.problem)

    def is_known(refresh_hz: float, lines: int) -> bool:
        stated = mode is not None and fitted_mode(mode, refresh_hz, lines) is mode
        return stated or bool(listed_modes(refresh_hz, lines))

    windows = list(_windows(views.conditioned(recording, soundness.gain)))
    found, shown = None, windows[0]
    for number, window in enumerate(windows):
        progress("Searching for video", number / len(windows))
        own = search(window, is_known, thorough=thorough)
        if found is None or own.locks or (own.combs and not found.combs):
            found, shown = own, window
        if own.locks:
            break
    assert found is not None

    timings, notes = _name(found, mode, shown.duration_s)
    if not timings and found.combs:
        timings, notes = _from_lines(found, mode, shown.duration_s)
    if timings and mode is not None and not _fits(timings[0], mode) and not thorough:
        return _detect_tuned(recording, mode, progress, thorough=True)
    rates_hz = [timing.line_rate_hz for timing in timings] + [comb.rate_hz for comb in found.combs]
    if rates_hz and soundness.is_damaged and soundness.problem:
        notes.append(soundness.problem)
    searched_s = sum(window.duration_s for window in windows)
    if not timings and searched_s < 0.99 * recording.duration_s:
        notes.append(
            f"{len(windows)} stretches of {shown.duration_s:.2g} s, spread over the recording, "
            "were searched. Use --start and --duration to search between them."
        )
    return Detection(
        tuple(timings),
        rates_hz[0] if rates_hz else None,
        None if rates_hz else soundness.problem,
        None if soundness.problem else _floor_snr_db(shown, found.spectrum),
        _evidence(shown, found, soundness.gain) if thorough else None,
        tuple(notes),
        tuple(comb.rate_hz for comb in found.combs),
    )


def _windows(recording: Recording) -> Iterator[Recording]:
    """Stretches that cover the recording, or sample a long one, from its middle outwards."""
    length = min(round(_WINDOW_S * recording.sample_rate_hz), _WINDOW_SAMPLES, recording.samples)
    length = max(length, min(recording.samples, 1 << 16))
    count = min(math.ceil(recording.samples / length - 0.05), _MOST_WINDOWS)
    spare = recording.samples - length
    firsts = {spare // 2, *np.linspace(0, spare, count if count > 1 else 0).astype(int).tolist()}
    for first in sorted(firsts, key=lambda first: abs(first - spare // 2)):
        yield views.part(recording, first, length)


def _fits(timing: Timing, mode: VideoMode) -> bool:
    return fitted_mode(mode, timing.refresh_hz, timing.total_lines) is not None


def _name(
    found: Findings, stated: VideoMode | None, duration_s: float
) -> tuple[list[Timing], list[str]]:
    """The locks as timings, those in the stated mode first, and what is unsure about them."""
    timings, notes = [], []
    for lock in found.locks:
        listed = listed_modes(lock.refresh_hz, lock.total_lines)
        mode = stated and fitted_mode(stated, lock.refresh_hz, lock.total_lines)
        timings.append(Timing(lock.refresh_hz, lock.total_lines, mode or next(iter(listed), None)))
        names = list(dict.fromkeys(one.name for one in listed))
        if mode is None and len(names) > 1:
            notes.append(
                f"{names[0]} was assumed, but {' and '.join(names[1:])} would have the same "
                "timing. Pass --mode to say which it is."
            )
        elif mode is not None and mode is not stated and mode not in listed:
            notes.append(
                f"This {mode.name} panel has {mode.total_lines} lines in all, which is in no "
                f"standard, so its {mode.total_columns} columns in all are an estimate."
            )
    # In a short recording, a switching supply can seem to make one frame of no standard.
    timings.sort(key=lambda timing: timing.mode is None and timing.refresh_hz * duration_s < 2)
    if stated is not None and timings:
        timings.sort(key=lambda timing: not _fits(timing, stated))
        if not _fits(timings[0], stated):
            notes.insert(
                0, f"No display in {stated.name} was found; this timing is another mode's."
            )
    return timings, notes


def _from_lines(
    found: Findings, stated: VideoMode | None, duration_s: float
) -> tuple[list[Timing], list[str]]:
    """Line structure with no frame lock makes a timing only with the count of a stated mode."""
    rate_hz = found.combs[0].rate_hz
    seen = f"There is line structure at {rate_hz / 1e3:.3f} kHz, but no frame was seen to repeat."
    if stated is not None and found.correlation is not None:
        refresh_hz = refine_line_rate(found.correlation, rate_hz) / stated.total_lines
        if abs(refresh_hz / stated.refresh_hz - 1) < 2e-3 and duration_s * refresh_hz > 1.01:
            note = f"{seen} The count of lines is the one that --mode implies."
            return [Timing(refresh_hz, stated.total_lines, stated)], [note]
    return [], [
        f"{seen} The leak may be weak or shorter than a frame, or the picture may move; --mode may "
        "help. A switching power supply can look the same: record with the display off to tell."
    ]


def _floor_snr_db(window: Recording, spectrum: Spectrum) -> float:
    """The weakest leak that is sure to be found, were it where the band is noisiest.

    The evidence for a comb grows as the leak's power times the root of the count of samples, and
    falls in a band that holds few teeth.
    """
    band_hz = views.band_hz(window)
    evidence = window.duration_s * band_hz / 1e6 * min(band_hz / 10e6, 1)
    floor = spectra.local_median(spectrum.power, 16)
    colour = max(float(floor.max() / spectrum.power.mean()), 1)
    return _FLOOR_AT_A_MILLION_DB - 5 * math.log10(evidence) + 10 * math.log10(colour)


def _evidence(window: Recording, found: Findings, gain: float) -> Evidence:
    spectrum = found.spectrum
    bins, powers = _thin(spectrum.power)
    density = powers.astype(np.float64) / views.band_hz(window) / gain**2
    spectrum_db = 10 * np.log10(density + 1e-300)
    correlation = found.correlation or correlate(views.part(window, 0, 1 << 22))
    heights = np.abs(correlation.values[: len(correlation.noise)]) / correlation.noise
    heights[: int(1e-6 * correlation.lags_a_second) + 2] = 0  # noise is like itself at no lag
    lags, heights = _thin(heights)
    offsets_hz = spectrum.first_hz + bins * spectrum.step_hz
    return Evidence(offsets_hz, spectrum_db, lags / correlation.lags_a_second, heights)


def _thin(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The index and value of the highest in each of at most `_PLOT_POINTS` parts."""
    width = math.ceil(len(values) / _PLOT_POINTS)
    rows = values[: len(values) // width * width].reshape(-1, width)
    indices = np.arange(len(rows)) * width + rows.argmax(axis=1)
    return indices, values[indices]
