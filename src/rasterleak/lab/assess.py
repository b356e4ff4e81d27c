"""The main job: from a recording or a frame to a verdict and a report."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from rasterleak.assessment import Assessment, Display, Verdict
from rasterleak.denoise.model import load_model
from rasterleak.errors import InputError, SettingError
from rasterleak.files.bench import read_bench
from rasterleak.files.output import PathLike, protect_inputs
from rasterleak.files.reports import REPORT_FILES, save_assessment
from rasterleak.frame import Frame
from rasterleak.lab import verdicts
from rasterleak.lab.captures import capture_files, frequency_in_name, is_frame, open_frame
from rasterleak.lab.examine import Examined, examine
from rasterleak.lab.known import open_screen
from rasterleak.lab.options import Options, printable
from rasterleak.lab.provenance import provenance
from rasterleak.lab.survey import Survey, describe, facts, level_db, survey
from rasterleak.measure.ocr import ocr_engine, read_text
from rasterleak.measure.scores import score_picture
from rasterleak.progress import Progress, silent
from rasterleak.raster import stretch
from rasterleak.raster.blanking import shows_video
from rasterleak.recording import Recording
from rasterleak.report.pages import assessment_page

_NOT_ALIGNED = (
    "Could not align the screen with the capture, so there are no scores. The capture may be too "
    "weak, or may show another screen or another display."
)


def assess(
    capture: PathLike | Recording | Frame | np.ndarray,
    *,
    output: PathLike | None = None,
    expected: Display | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Assessment:
    """Assess a recording or a frame, and with `output` write the report into that folder.

    `capture` is a file of either kind, a `Recording`, a `Frame` or a 2-D array. `settings` are the
    fields of `Options`, such as `screen`, `model` and `ocr`. `expected` is the `timing` of an
    earlier assessment of the same display, with which a weaker leak can be found.
    """
    options = Options(**settings)
    path = None if isinstance(capture, Recording | Frame | np.ndarray) else Path(capture)
    source = open_capture(capture, options)
    inputs = capture_files(path) if path else []
    if output is not None:
        outputs = [Path(output, name) for name in REPORT_FILES]
        protect_inputs(outputs, [*inputs, *(file for _, file in options.files())])
    check_settings(options)
    with ThreadPoolExecutor(1) as background:  # hashing a long recording takes seconds
        origin = background.submit(provenance, inputs, options)
        try:
            found = _findings(source, options, progress)
        except SettingError as error:
            raise (InputError(path, str(error)) if path else error) from None
    if isinstance(source, Recording):
        centre_hz = source.center_frequency_hz
    else:
        centre_hz = options.center_frequency_hz or frequency_in_name(path or "")
    assessment = Assessment(
        name=printable(path.name) if path else f"a {type(source).__name__.lower()} in memory",
        center_frequency_hz=centre_hz,
        provenance=origin.result(),
        **found,
    )
    if output is not None:
        progress("Writing the report", 0.95)
        save_assessment(assessment, assessment_page(assessment), output)
    return assessment


def check_settings(options: Options) -> None:
    """Raise at once for whatever would fail on every input."""
    open_screen(options)
    load_model(options.model)
    if options.bench:
        read_bench(options.bench)
    if options.ambient:
        options.open(options.ambient)
    ocr_engine(options.ocr)


def open_capture(
    capture: PathLike | Recording | Frame | np.ndarray, options: Options
) -> Recording | Frame:
    if isinstance(capture, np.ndarray):
        return Frame.from_array(capture)
    if isinstance(capture, Recording | Frame):
        return capture
    return open_frame(capture, options) if is_frame(capture) else options.open(capture)


def _findings(source: Recording | Frame, options: Options, progress: Progress) -> dict[str, Any]:
    known = open_screen(options)

    def look(frame: Frame) -> Examined:
        progress("Restoring", 0.3)
        return examine(frame, load_model(options.model), mode=known.mode, screen=known.pixels)

    levels: dict[str, Any] = {}
    if isinstance(source, Recording):
        source = stretch(source, options.start_s, options.duration_s)
        ambient = options.open(options.ambient) if options.ambient else None
        seen = survey(
            source, look, mode=known.mode, screen=known.pixels, ambient=ambient, progress=progress
        )
        signal_power = seen.examined.frame.signal_power if seen.examined else None
        levels = {
            "recording": facts(source),
            "signal_level_db": level_db(signal_power, source),
            "noise_level_db": level_db(seen.noise_power, source),
        }
    elif options.ambient:
        raise SettingError("--ambient tells displays apart by timing, so it needs a recording.")
    elif not np.isfinite(source.data).all():
        seen = Survey(False, problem="The frame holds values that are not finite.")
    else:
        seen = _survey_frame(source, look(source))

    examined, scores, readable, text = seen.examined, None, False, []
    if examined:
        pictures = examined.pictures
        if examined.alignment and known.pixels is not None:
            progress("Scoring", 0.5)
            truth = known.lines(options.ocr)
            scores = score_picture(
                pictures.restored, known.pixels, ink=pictures.ink, truth=truth, ocr=options.ocr
            )
        elif known.pixels is not None:
            seen.notes.insert(0, _NOT_ALIGNED)
        progress("Reading the text", 0.75)
        lines = read_text(pictures.ink, ocr=options.ocr)
        readable = verdicts.is_readable(lines, options.ocr, scores)
        text = verdicts.sure_text(lines, options.ocr, scores)
    verdict: Verdict = (
        "readable" if readable else "detected" if seen.found_video else "not-detected"
    )
    if verdict == "not-detected" and (seen.problem or seen.detection.floor_snr_db is None):
        verdict = "inconclusive"
    characters = sum(len(line.characters) for line in text)
    frame = examined.frame if examined else None
    return levels | {
        "verdict": verdict,
        "summary": verdicts.summary(
            verdict,
            characters=characters,
            scores=scores,
            floor_snr_db=seen.detection.floor_snr_db,
            problem=seen.problem,
        ),
        "leak_snr_db": frame and frame.leak_snr_db,
        "leak_snr_uncertainty_db": frame and frame.leak_snr_uncertainty_db,
        "frames_averaged": frame and frame.frames_averaged,
        "floor_snr_db": seen.detection.floor_snr_db,
        "line_rate_hz": seen.detection.line_rate_hz,
        "evidence": seen.detection.evidence,
        "timing": seen.assessed,
        "displays": tuple(seen.displays),
        "scores": scores,
        "alignment": examined and examined.alignment,
        "pictures": examined and examined.pictures,
        "characters_read": characters,
        "text": tuple(text),
        "notes": tuple(dict.fromkeys(seen.notes)),
        "screen": known.pixels,
    }


def _survey_frame(frame: Frame, examined: Examined) -> Survey:
    timing = examined.frame.timing
    displays = [describe(timing)] if timing else []
    return Survey(
        found_video=bool(timing or examined.alignment) or shows_video(frame),
        examined=examined,
        problem="The frame shows nothing, but so would one of a leak that was mistimed.",
        displays=displays,
        assessed=next(iter(displays), None),
        notes=list(frame.notes),
    )
