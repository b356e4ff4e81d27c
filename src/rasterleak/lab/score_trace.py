"""Scoring a trace's file against a clean one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rasterleak.errors import InputError, blaming
from rasterleak.files.images import render, to_grey
from rasterleak.files.output import PathLike
from rasterleak.frame import Frame
from rasterleak.lab.known import Known, open_screen
from rasterleak.lab.options import Options
from rasterleak.lab.traces import first_picture, open_trace
from rasterleak.measure.alignment import align, to_screen_grid
from rasterleak.measure.ocr import OcrName
from rasterleak.measure.scores import pooled_cer, score_lines
from rasterleak.measure.traces import ChannelMatch, best_linear_filter, match_channels, trace_error
from rasterleak.raster.rows import detect_lines
from rasterleak.recording import Recording


@dataclass(frozen=True)
class TraceScores:
    snr_db: float
    rmse: float
    linear_snr_db: float  # after the best linear filter: what a mere blur makes of this trace
    cer: float | None = None  # of its first frame, given a screen with text that aligns
    ocr: OcrName | None = None
    match: ChannelMatch | None = None


def score_trace(
    candidate: PathLike,
    *,
    reference: PathLike,
    reference_channel: int | str | None = None,
    match: bool = False,
    **settings: Any,
) -> TraceScores:
    """SNR and RMSE against a clean trace, and with a `screen` the CER of the rastered trace.

    With `match`, the delay, gain and polarity between the two are found and removed first.
    `settings` are those of `assess` for reading a recording, with `screen` and `ocr`.
    """
    options = Options(**settings)
    trace = open_trace(candidate, options)
    clean = open_trace(reference, replace(options, channel=reference_channel))
    if abs(trace.sample_rate_hz / clean.sample_rate_hz - 1) > 1e-3:
        rates = f"{trace.sample_rate_hz:g} S/s, and the reference's {clean.sample_rate_hz:g} S/s"
        raise InputError(candidate, f"its rate is {rates}.")
    with blaming(reference):
        trace_error(clean, clean)  # so that a fault in it is put to its own name
    with blaming(candidate):
        found = match_channels(trace, clean) if match else None
        trace = found.trace_as_label(trace) if found else trace
        error = trace_error(trace, clean)
        linear = trace_error(best_linear_filter(trace, clean), clean)
    scores = TraceScores(error.snr_db, error.rmse, linear.snr_db, match=found)
    if options.screen is None:
        return scores
    (cer,) = rastered_cers([trace], clean, open_screen(options), options.ocr)
    return replace(scores, cer=cer, ocr=options.ocr)


def rastered_cers(
    traces: Sequence[Recording], clean: Recording, screen: Known, ocr: OcrName
) -> list[float | None]:
    """The line CER of each trace's first frame. The clean trace gives the timing and the place."""
    assert screen.pixels is not None
    detection = detect_lines(clean, screen.mode)
    reference = render(Frame(first_picture(clean, detection))) if detection.timings else None
    alignment = None if reference is None else align(reference, screen.pixels)
    if reference is None or alignment is None:
        return [None] * len(traces)
    in_place = to_screen_grid(reference, alignment)
    polarity = np.sign(np.corrcoef(in_place.ravel(), to_grey(screen.pixels).ravel())[0, 1])
    pictures = (to_screen_grid(first_picture(one, detection), alignment) for one in traces)
    return [
        pooled_cer(score_lines(render(Frame(picture * polarity)), screen.lines(ocr), ocr=ocr))
        for picture in pictures
    ]
