"""From a trace's file to a denoised recording and its plot."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rasterleak.denoise.trace import TraceMethod, denoise_trace
from rasterleak.errors import blaming
from rasterleak.files.output import staged
from rasterleak.files.recordings import open_recording, write_sigmf
from rasterleak.lab.options import Options
from rasterleak.lab.traces import first_picture, open_trace
from rasterleak.progress import Progress
from rasterleak.recording import Recording
from rasterleak.report.plots import before_and_after
from rasterleak.timing import Detection

_PLOTTED_SAMPLES = 4000


def denoise_trace_file(
    path: Path, outputs: Sequence[Path], method: TraceMethod, options: Options, progress: Progress
) -> str:
    """Write the SigMF pair and the plot that `outputs` name, and say how the trace was denoised."""
    meta, _, plot = outputs
    trace = open_trace(path, options)
    with blaming(path), staged(meta.parent) as scratch:
        denoised = denoise_trace(
            trace, method=method, model=options.model, mode=options.video_mode, progress=progress
        )

        def chunks() -> Iterator[np.ndarray]:
            done = 0
            for chunk in denoised.chunks():
                progress(f"Denoising {path.name}", (done := done + len(chunk)) / trace.samples)
                yield chunk

        unit = f" The unit is {trace.unit}." if trace.unit else ""
        write_sigmf(
            scratch / meta.name,
            chunks(),
            sample_rate_hz=trace.sample_rate_hz,
            center_frequency_hz=trace.center_frequency_hz,
            datatype="rf32_le",
            description=denoised.note + unit,
        )
        result = open_recording(scratch / meta.name)
        (scratch / plot.name).write_bytes(_plot(trace, result, denoised.detection))
    return denoised.note


def _plot(before: Recording, after: Recording, detection: Detection) -> bytes:
    """The waveform is shown where the start of the denoised trace is busiest."""
    start = after.read(0, 256 * _PLOTTED_SAMPLES).astype(np.float64)
    parts = np.array_split(start, max(len(start) // _PLOTTED_SAMPLES, 1))
    first = int(np.argmax([np.abs(np.diff(part)).sum() for part in parts])) * len(parts[0])
    waves = [trace.read(first, _PLOTTED_SAMPLES) for trace in (before, after)]
    times_s = (first + np.arange(len(waves[0]))) / before.sample_rate_hz
    pictures = [first_picture(one, detection) for one in (before, after) if detection.found_video]
    return before_and_after(times_s, waves, pictures, before.unit)
