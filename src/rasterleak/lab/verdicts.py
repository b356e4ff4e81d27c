"""When a frame is readable, and the verdict in words."""

from __future__ import annotations

from rasterleak.assessment import READ_CER, Scores, Verdict
from rasterleak.lab.reading import Reading
from rasterleak.report.units import decibels, percent

_FEWEST_SCORED = 8  # characters in a line of the screen that can make a verdict


def is_readable(reading: Reading, scores: Scores | None) -> bool:
    """By the screen's own lines where it has any to judge by, else by confidence."""
    scored = [line for line in scores.lines if line.characters >= _FEWEST_SCORED] if scores else []
    if scored:
        return any(line.errors <= READ_CER * line.characters for line in scored)
    return reading.is_sure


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
