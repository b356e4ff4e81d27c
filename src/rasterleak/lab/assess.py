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
from rasterleak.files.frames import is_frame
from rasterleak.files.output import PathLike, protect_inputs
from rasterleak.files.reports import REPORT_FILES, save_assessment
from rasterleak.frame import Frame
from rasterleak.lab import verdicts
from rasterleak.lab.ambient import Ambient
from rasterleak.lab.captures import capture_files, frequency_in_name, open_frame
from rasterleak.lab.examine import Examined, examine
from rasterleak.lab.known import open_screen
from rasterleak.lab.levels import facts, level_db, total_power
from rasterleak.lab.options import Options, printable
from rasterleak.lab.provenance import provenance
from rasterleak.lab.reading import Reading, read
from rasterleak.lab.survey import Survey, Surveyor, survey_frame
from rasterleak.measure.ocr import ocr_engine
from rasterleak.measure.scores import score_picture
from rasterleak.progress import Progress, silent
from rasterleak.raster import stretch
from rasterleak.recording import Recording
from rasterleak.report.pages import assessment_page
from rasterleak.text import TextLine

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
            if isinstance(source, Recording):
                source = stretch(source, options.start_s, options.duration_s)
            seen = _survey(source, options, expected, progress)
            found = _judge(seen, options, progress) | _measurements(seen, source)
        except SettingError as error:
            raise (InputError(path, str(error)) if path else error) from None
    assessment = Assessment(
        name=printable(path.name) if path else f"a {type(source).__name__.lower()} in memory",
        center_frequency_hz=seen.detection.center_frequency_hz
        or options.center_frequency_hz
        or frequency_in_name(path or ""),
        notes=tuple(dict.fromkeys(seen.notes)),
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
    if options.model:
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


def _survey(
    source: Recording | Frame, options: Options, expected: Display | None, progress: Progress
) -> Survey:
    known = open_screen(options)

    def look(frame: Frame) -> Examined:
        progress("Restoring", 0.3)
        return examine(frame, model=options.model, mode=known.mode, screen=known.pixels)

    if isinstance(source, Recording):
        ambient = (
            Ambient(options.open(options.ambient), source, progress) if options.ambient else None
        )
        return Surveyor(source, known, look, ambient, expected, progress).survey()
    if options.ambient:
        raise SettingError("--ambient tells displays apart by timing, so it needs a recording.")
    if not np.isfinite(source.data).all():
        return Survey(problem="The frame holds values that are not finite.")
    return survey_frame(source, look(source))


def _judge(seen: Survey, options: Options, progress: Progress) -> dict[str, Any]:
    """The text, the scores and the verdict."""
    known, examined = open_screen(options), seen.examined
    scores, reading = None, Reading()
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
        reading = read(pictures, options.ocr)
    floor_snr_db = seen.detection.floor_snr_db
    verdict: Verdict = "inconclusive" if seen.problem or floor_snr_db is None else "not-detected"
    lines: tuple[TextLine, ...] = ()
    if verdicts.is_readable(reading, scores):
        verdict, lines = "readable", reading.lines
    elif seen.found_video:
        verdict = "detected"
    characters = sum(len(line.characters) for line in lines)
    summary = verdicts.summary(
        verdict,
        characters=characters,
        scores=scores,
        floor_snr_db=floor_snr_db,
        problem=seen.problem,
    )
    return {
        "verdict": verdict,
        "summary": summary,
        "scores": scores,
        "text": lines,
        "characters_glimpsed": reading.glimpsed,
        "characters_read": characters,
        "screen": known.pixels,
    }


def _measurements(seen: Survey, source: Recording | Frame) -> dict[str, Any]:
    found: dict[str, Any] = {
        "floor_snr_db": seen.detection.floor_snr_db,
        "below_floor": seen.below_floor,
        "line_rate_hz": seen.line_rate_hz,
        "evidence": seen.detection.evidence,
        "timing": seen.assessed,
        "displays": tuple(seen.displays),
    }
    frame = seen.examined.frame if seen.examined else None
    if seen.examined and frame:
        found |= {
            "alignment": seen.examined.alignment,
            "pictures": seen.examined.pictures,
            "leak_snr_db": frame.leak_snr_db,
            "leak_snr_uncertainty_db": frame.leak_snr_uncertainty_db,
            "frames_averaged": frame.frames_averaged,
        }
    if isinstance(source, Recording):
        measured = frame if frame and frame.leak_snr_db is not None else None
        noise_power = measured.noise_power if measured else total_power(source)
        found |= {
            "recording": facts(source),
            "signal_level_db": level_db(measured.signal_power if measured else None, source),
            "noise_level_db": level_db(noise_power, source),
        }
    return found
