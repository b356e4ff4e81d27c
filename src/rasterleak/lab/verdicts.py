"""Which text may be reported, and the verdict in words."""

from __future__ import annotations

from collections.abc import Sequence

from rasterleak.assessment import READ_CER, Scores, Verdict
from rasterleak.measure.ocr import OcrName
from rasterleak.report.units import decibels, percent
from rasterleak.text import TextLine

_FEWEST_SCORED = 8  # characters in a line of the screen that can make a verdict
# The engines' confidences are on different scales.
_SURE = {"rapidocr": 0.95, "tesseract": 0.85}
_FAIR = {"rapidocr": 0.85, "tesseract": 0.6}


def sure_text(lines: Sequence[TextLine], ocr: OcrName, scores: Scores | None) -> list[TextLine]:
    """The lines to report, which is none unless the frame is readable."""
    if not is_readable(lines, ocr, scores):
        return []
    return [line for line in lines if line.confidence >= _FAIR[ocr] and _signs(line) >= 3]


def is_readable(lines: Sequence[TextLine], ocr: OcrName, scores: Scores | None) -> bool:
    """By the screen's own lines where it has any to judge by, else by confidence."""
    scored = [line for line in scores.lines if line.characters >= _FEWEST_SCORED] if scores else []
    if scored:
        return any(line.errors <= READ_CER * line.characters for line in scored)
    return any(line.confidence >= _SURE[ocr] and _signs(line) >= 4 for line in lines)


def _signs(line: TextLine) -> int:
    """Different letters and digits. Stripes and rules read as one or two, over and over."""
    return len({character for character in line.text if character.isalnum()} - set("Il1i"))


def summary(
    verdict: Verdict,
    *,
    characters: int,
    scores: Scores | None,
    floor_snr_db: float | None,
    problem: str | None,
) -> str:
    if verdict == "readable":
        facts = [f"{characters} characters were read with confidence"] * bool(characters)
        if scores and scores.cer is not None:
            facts.append(f"the error rate over the whole screen is {percent(scores.cer)}")
        if scores and scores.smallest_size_read_px:
            facts.append(f"the smallest size read is {scores.smallest_size_read_px} px")
        return f"Text on the display can be read from its emission: {'; '.join(facts)}."
    if verdict == "detected":
        return (
            "A video signal leaks, though no text was read from it here. "
            "This is not a pass: a better receiver may read it."
        )
    if verdict == "not-detected":
        return (
            "No video signal from the device was found in this band, down to a leak SNR of "
            f"{decibels(floor_snr_db)}. A weaker leak, or one at another frequency, would not show."
        )
    return f"This input supports no conclusion. {problem}"
