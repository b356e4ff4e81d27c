import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

import rasterleak
from rasterleak import Box, TextLine
from rasterleak.assessment import LineScore
from rasterleak.report import marks
from rasterleak.report.pages import assessment_page

MARKUP = "<img src=x onerror=\"document.title='run'\"><b>&amp;"


@pytest.fixture(scope="module")
def visit():
    """Opens a page, and fails on a console message, an error or a request for anything else."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs the system package chromium")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_page(path):
            tab = browser.new_page(viewport={"width": 1200, "height": 900})
            tab.on("console", faults.append)
            tab.on("pageerror", faults.append)
            tab.on(
                "request",
                lambda r: (
                    r.url.startswith("data:") or r.is_navigation_request() or faults.append(r)
                ),
            )
            tab.goto(path.as_uri())
            assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            assert faults == []
            return tab

        yield open_page
        browser.close()


@pytest.fixture(scope="module")
def assessed(pair, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    frame = shutil.copy(pair / "frame.png", folder / f"{MARKUP} 75MHz.png")
    return frame, rasterleak.assess(frame, screen=pair / "screen.png", output=folder)


def test_the_report_leads_with_the_verdict_and_its_slider_works(visit, assessed):
    frame, found = assessed
    tab = visit(frame.parent / "report.html")
    assert tab.locator("body > section").first.inner_text().startswith("Readable")
    assert "certifies to no standard" in tab.inner_text("footer")

    def shown(position):
        tab.fill("input[type=range]", position)
        picture = Image.open(io.BytesIO(tab.locator(".view").screenshot())).convert("L")
        return np.asarray(picture)[:288, 5:635] / 255

    def likeness(one, other):
        return np.corrcoef(one.mean(0), other[:, 5:635].mean(0))[0, 1], abs(
            one.mean() - other.mean()
        )

    for position, picture in (("100", found.pictures.raster), ("0", found.pictures.restored)):
        correlation, offset = likeness(shown(position), picture)
        assert correlation > 0.98
        assert offset < 0.02
    assert tab.pdf().startswith(b"%PDF")


def test_markup_stays_text(visit, assessed, tmp_path):
    frame, found = assessed
    line = replace(found.scores.lines[0], truth=MARKUP, read=MARKUP)
    hostile = replace(
        found,
        text=(TextLine(MARKUP, Box(0, 0, 9, 9), (0.5,) * len(MARKUP)),),
        scores=replace(found.scores, lines=(line,)),
        notes=(MARKUP,),
        provenance=replace(found.provenance, bench={"device": MARKUP}),
    )
    (tmp_path / "page.html").write_text(assessment_page(hostile), encoding="utf-8")
    tab = visit(tmp_path / "page.html")
    assert tab.title() == f"Emission assessment of {frame.name}"
    assert tab.inner_text("body").count(MARKUP) == 7
    assert tab.locator("b, img[onerror]").count() == 0


def test_sweep_and_compare_pages_link_to_their_reports(visit, assessed, tmp_path):
    frame, _ = assessed
    rasterleak.sweep(frame, tmp_path)
    rasterleak.compare(frame.parent, frame, tmp_path)
    for name in ("sweep.html", "compare.html"):
        tab = visit(tmp_path / name)
        assert tab.inner_text("#results a") == frame.name
        tab.click("#results a")
        assert tab.url.endswith("/report.html")
        assert tab.title().endswith(frame.name)


@pytest.mark.parametrize(
    ("read", "runs"),
    [
        ("ab cd", [("ab cd", "")]),
        ("ax cd", [("a", ""), ("x", "wrong"), (" cd", "")]),
        ("a cd", [("a ", ""), ("·", "wrong"), ("cd", "")]),
        ("abcdz", [("abcd", ""), ("z", "wrong")]),
        ("", [("····", "wrong")]),
    ],
)
def test_errors_are_marked_where_they_are(read, runs):
    assert marks.errors(LineScore("ab cd", read, Box(0, 0, 1, 1), 0, 4)) == runs
