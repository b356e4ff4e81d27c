"""The HTML pages. Each is one file that needs no network, and everything in it is escaped."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

from rasterleak.assessment import READ_CER, Assessment
from rasterleak.comparison import Comparison, Sweep
from rasterleak.denoise.filters import adaptive_wiener
from rasterleak.files.images import encode_png
from rasterleak.report import marks, plots, units


def assessment_page(assessment: Assessment) -> str:
    pictures = assessment.pictures
    return _render(
        "assessment.html",
        found=assessment,
        wiener=pictures and adaptive_wiener(pictures.raster),
        evidence_plot=assessment.evidence and plots.evidence(assessment),
    )


def sweep_page(sweep: Sweep) -> str:
    return _render(
        "sweep.html",
        results=sweep.results,
        summary=sweep.summary,
        plot=plots.spectrum({"": sweep.results}),
    )


def comparison_page(comparison: Comparison, sides: Mapping[str, Assessment]) -> str:
    """`sides` are the two assessments by their titles; for two sweeps there are none."""
    rows = comparison.differences
    sweeps = {
        "Before": [row.before for row in rows if row.before],
        "After": [row.after for row in rows if row.after],
    }
    plot = None if sides else plots.spectrum(sweeps)
    return _render("comparison.html", comparison=comparison, sides=sides, plot=plot)


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rasterleak.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = (files("rasterleak.report") / "templates/page.js").read_text(encoding="utf-8")
    environment.globals |= {
        "read_cer": READ_CER,
        "script": script,
        "script_sha256": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    environment.filters |= {
        "png": _png_address,
        "svg": lambda svg: _address("svg+xml", svg),
        "hertz": units.hertz,
        "decibels": units.decibels,
        "percent": units.percent,
        "doubts": marks.doubts,
        "errors": marks.errors,
    }
    return environment


def _png_address(pixels: np.ndarray) -> str:
    return _address("png", encode_png(pixels))


def _address(subtype: str, content: bytes) -> str:
    return f"data:image/{subtype};base64,{base64.b64encode(content).decode()}"
