"""Average the longest stretch in which the screen stands still, and say what was left out."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from rasterleak.progress import Progress
from rasterleak.raster import views
from rasterleak.raster.averaging import Average, Blocks, average
from rasterleak.raster.changes import flickers, still_stretches
from rasterleak.raster.reception import Reception
from rasterleak.timing import Timing

_FEWEST_STILL = 3  # frames; with fewer in a row, the picture counts as moving


@dataclass(frozen=True, eq=False)
class Stack:
    """A mean frame, and what went into it."""

    mean: Average
    is_coherent: bool  # else it is of magnitudes
    frames: int
    refresh_hz: float  # over the whole recording
    start_s: float
    duration_s: float
    notes: tuple[str, ...]


def stack(
    reception: Reception, timing: Timing, origin_s: float, progress: Progress, *, coherent: bool
) -> Stack:
    """`origin_s` is the time of the reception's first sample."""
    followed, acquisition = reception.followed, reception.acquisition
    track = reception.longest.centred()
    mean = average(followed, track, acquisition, progress)
    changed, moves = len(reception.tracks) > 1, False
    while len(stills := still_stretches(Blocks(followed, track, acquisition), mean.unrest)) > 1:
        still = max(stills, key=len)
        if moves := len(still) < _FEWEST_STILL:
            break
        changed, track = True, track[still.start : still.stop].centred()
        mean = average(followed, track, acquisition, progress)
    if reception.is_coherent and not coherent:
        track = replace(track, turns=0 * track.turns, usual_step_turns=0.0)
        mean = average(views.magnitude(followed), track, None, progress)
    coherent &= reception.is_coherent

    refresh_hz = _refresh_hz(reception, timing)
    start_s = origin_s + max(float(track.samples_at(0)[0]), 0) / followed.sample_rate_hz
    end_s = origin_s + float(track.samples_at(1)[-1]) / followed.sample_rate_hz
    stretch = f"from {start_s:.3f} to {end_s:.3f} s"
    notes = []
    if drops := reception.drops:
        notes.append(f"Samples were dropped {drops} time(s); the frames after were realigned.")
    if changed:
        notes.append(f"The screen changed, so its longest still stretch was used, {stretch}.")
    elif len(track) + 2 * drops < 0.8 * (followed.duration_s * refresh_hz - 1):
        notes.append(f"The leak could be followed for only {len(track)} frames, {stretch}.")
    if moves:
        notes.append(
            "The picture keeps changing, so whatever moves in it is smeared and must not be read "
            "as text. Show a still screen, or choose a frame or two with --start and --duration."
        )
    elif coherent and flickers(mean, timing.total_lines, len(track)):
        notes.append(
            "Part of the picture differs from each frame to the next: it moves, or is dithered or "
            "scrambled. That part is smeared, and counts as noise, not as leak."
        )
    return Stack(mean, coherent, len(track), refresh_hz, start_s, end_s - start_s, tuple(notes))


def _refresh_hz(reception: Reception, timing: Timing) -> float:
    counts = [len(track) for track in reception.tracks]
    period = np.average([track.period for track in reception.tracks], weights=counts)
    refresh_hz = float(reception.samples.sample_rate_hz / period)
    # The search that gave the timing had more to go on than the probes of one or two frames.
    is_brief = sum(counts) < 3 and abs(refresh_hz / timing.refresh_hz - 1) < 2e-6
    return timing.refresh_hz if is_brief else refresh_hz
