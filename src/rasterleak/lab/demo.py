"""A first report, with no equipment."""

from __future__ import annotations

import tempfile
from pathlib import Path

from rasterleak.assessment import Assessment
from rasterleak.files.images import write_image
from rasterleak.files.output import PathLike
from rasterleak.lab.assess import assess
from rasterleak.lab.simulate import simulate_file
from rasterleak.measure.ocr import OcrName
from rasterleak.progress import Progress, silent
from rasterleak.simulate.screens import text_screen

_PAGE = [
    "This page was never photographed.",
    "",
    "It was shown on a simulated monitor, whose cable",
    "gave off a faint radio signal, weaker than the noise.",
    "",
    "rasterleak was handed a recording of that signal.",
    "It found the timing, averaged the frames,",
    "restored the picture and read these lines.",
    "",
    "Test 0427: the quick brown fox jumps over the lazy dog.",
]


def demo(output: PathLike, *, ocr: OcrName = "rapidocr", progress: Progress = silent) -> Assessment:
    """Simulate a recording of an HDMI cable at −5 dB, assess it, and write the report."""
    with tempfile.TemporaryDirectory() as scratch:
        screen = Path(scratch, "page.png")
        write_image(screen, text_screen(_PAGE, 1024, 768, size_px=32).pixels)
        recording = simulate_file(
            screen,
            Path(scratch, "simulated-hdmi"),
            seed=1,
            progress=progress,
            sample_rate_hz=30e6,
            duration_s=0.5,
            snr_db=-5,
            clock_error_ppm=40,
        )
        return assess(recording, output=output, screen=screen, ocr=ocr, progress=progress)
