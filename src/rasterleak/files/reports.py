"""The folder that an assessment is kept in."""

from __future__ import annotations

from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from rasterleak.assessment import FORMAT, Assessment, Findings, Pictures
from rasterleak.comparison import Comparison, Sweep
from rasterleak.files.images import read_frame_image, write_image
from rasterleak.files.output import PathLike, staged
from rasterleak.files.stored import decode, encode, read_small

FINDINGS_FILE = "report.json"
PAGE_FILE = "report.html"
SWEEP_FILE = "sweep.json"
COMPARISON_FILE = "compare.json"

_PICTURE_FILES = ("raster.png", "restored.png", "ink.png")
REPORT_FILES = (PAGE_FILE, FINDINGS_FILE, "text.txt", *_PICTURE_FILES)


def save_assessment(assessment: Assessment, page: str, folder: PathLike) -> None:
    """Write every file of a report. With no frame the pictures are blank: none may be left over."""
    shape = (480, 640) if assessment.screen is None else assessment.screen.shape[:2]
    pictures = assessment.pictures or Pictures(*np.full((3, *shape), 255, np.uint8))
    with staged(folder) as scratch:
        (scratch / PAGE_FILE).write_text(page, encoding="utf-8")
        (scratch / FINDINGS_FILE).write_bytes(encode(_findings(assessment)))
        text = "".join(f"{line.text}\n" for line in assessment.text)
        (scratch / "text.txt").write_text(text, encoding="utf-8")
        for name in _PICTURE_FILES:
            write_image(scratch / name, getattr(pictures, Path(name).stem))


def load_findings(folder: PathLike) -> Findings:
    path = Path(folder, FINDINGS_FILE)
    return decode(read_small(path), Findings, path, what="report", newest=FORMAT)


def load_assessment(folder: PathLike) -> Assessment:
    """Read the findings and the pictures of a folder that `assess` wrote."""
    found = load_findings(folder)
    pictures = None
    if found.recording is None or found.frames_averaged:
        pictures = Pictures(*(read_frame_image(Path(folder, name)).data for name in _PICTURE_FILES))
    return Assessment(**_findings(found), pictures=pictures)


def load_sweep(folder: PathLike) -> Sweep:
    path = Path(folder, SWEEP_FILE)
    return decode(read_small(path), Sweep, path, what="sweep", newest=FORMAT)


def load_comparison(folder: PathLike) -> Comparison:
    path = Path(folder, COMPARISON_FILE)
    return decode(read_small(path), Comparison, path, what="comparison", newest=FORMAT)


def _findings(found: Findings) -> dict[str, Any]:
    return {field.name: getattr(found, field.name) for field in fields(Findings)}
