"""From a recording and its timing to a frame."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal, get_args

from rasterleak.errors import SettingError
from rasterleak.frame import Frame
from rasterleak.progress import Progress, silent
from rasterleak.raster import views
from rasterleak.raster.acquisition import SURE_SCORE
from rasterleak.raster.drawing import draw
from rasterleak.raster.naming import estimated_columns
from rasterleak.raster.reception import Reception, receive
from rasterleak.raster.soundness import examine
from rasterleak.raster.stacking import stack
from rasterleak.recording import Recording
from rasterleak.timing import Timing

Method = Literal["coherent", "magnitude"]

_LEAST_PERIOD = 2048  # samples


def rasterize(
    recording: Recording,
    timing: Timing | None,
    *,
    method: Method = "coherent",
    progress: Progress = silent,
) -> Frame:
    """Average a recording's frames into one whole raster, blanking included.

    "coherent" adds the samples with each frame's delay and phase undone, which gains
    10·log10(frames) dB however weak the leak. The frame is complex, with the carrier at one phase
    throughout, or real for a baseband trace. "magnitude" adds their magnitudes, which works only
    from about 0 dB up. The picture starts wherever the recording did.
    """
    if timing is None:
        raise SettingError("there is no timing to raster with: `detect` says why none was found.")
    if method not in get_args(Method):
        raise SettingError(f"the method is {' or '.join(get_args(Method))}, not {method!r}.")
    mode = timing.mode
    shape = (
        timing.total_lines,
        mode.total_columns if mode else estimated_columns(timing.total_lines),
    )
    first, gain, reception, notes = _tune(recording, timing, shape[0] * shape[1], progress)
    origin_s = first / recording.sample_rate_hz
    stacked = stack(reception, timing, origin_s, progress, coherent=method == "coherent")
    frame = draw(stacked, reception, shape, gain)

    if reception.acquisition is None:
        notes.append("Nothing repeats at this timing, so magnitudes were averaged untracked.")
    elif method == "coherent" and not stacked.is_coherent:
        notes.append(
            "The phase does not repeat from frame to frame, as with a spread-spectrum clock, so "
            "magnitudes were averaged and the leak's level was not measured."
        )
    if mode is None:
        notes.append(
            f"The timing is in no standard, so the {shape[1]} columns are an estimate. Pass --mode "
            "with the panel's size."
        )
    return replace(
        frame,
        timing=replace(timing, refresh_hz=stacked.refresh_hz),
        frames_averaged=stacked.frames,
        start_s=stacked.start_s,
        duration_s=stacked.duration_s,
        notes=(*notes, *reception.notes, *stacked.notes),
    )


def _tune(
    recording: Recording, timing: Timing, pixels: int, progress: Progress
) -> tuple[int, float, Reception, list[str]]:
    """The run at one tuning in which frames repeat best: its first sample, gain and notes."""
    if not timing.refresh_hz > 0 or timing.total_lines < 1:
        raise SettingError(f"{timing} is not a display's timing.")
    period = recording.sample_rate_hz / timing.refresh_hz
    if period < _LEAST_PERIOD:
        raise SettingError(
            f"a frame of {period:.0f} samples shows nothing. Record at 2.4M or more."
        )
    runs = views.tunings(recording)
    problem = f"The recording holds less than one frame of {1e3 / timing.refresh_hz:.1f} ms."
    results = []
    for first, run in (pair for pair in runs if pair[1].samples >= 1.002 * period):
        soundness = examine(run)
        if soundness.is_dead:
            problem = soundness.problem or problem
            continue
        reception = receive(views.conditioned(run, soundness.gain), timing, pixels, progress)
        notes = [soundness.problem] if soundness.is_damaged and soundness.problem else []
        if len(runs) > 1:
            notes.append(
                f"The receiver was retuned, so only the {run.duration_s:.3g} s at "
                f"{(run.center_frequency_hz or 0) / 1e6:g} MHz were used."
            )
        results.append((first, soundness.gain, reception, notes))
        if reception.score >= SURE_SCORE:  # a lower one may be noise, and another tuning the leak
            return results[-1]
    if not results:
        raise SettingError(problem)
    return max(results, key=lambda result: result[2].score)
