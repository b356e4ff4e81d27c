"""Text cut into runs, each with the name of its mark, or an empty name."""

from __future__ import annotations

from collections import Counter
from itertools import groupby

from rapidfuzz.distance import Levenshtein

from rasterleak.assessment import LineScore
from rasterleak.text import TextLine

_SURE = 0.95
_MISSED = ("·", "wrong")

Runs = list[tuple[str, str]]


def doubts(line: TextLine) -> Runs:
    """Marks the characters that the engine was unsure of."""
    marks = ["" if confidence >= _SURE else "doubt" for confidence in line.confidences]
    return _runs(list(zip(line.text, marks, strict=True)))


def errors(line: LineScore) -> Runs:
    """Marks what was read wrongly, and puts a dot for each character that was missed."""
    edits = Levenshtein.editops("".join(line.read.split()), "".join(line.truth.split()))
    missed = Counter(edit.src_pos for edit in edits if edit.tag == "insert")
    wrong = {edit.src_pos for edit in edits if edit.tag != "insert"}
    marked, index = [], 0
    for character in line.read:
        if character.isspace():
            marked.append((character, ""))
            continue
        marked += [_MISSED] * missed[index] + [(character, "wrong" * (index in wrong))]
        index += 1
    return _runs(marked + [_MISSED] * missed[index])


def _runs(marked: list[tuple[str, str]]) -> Runs:
    return [
        ("".join(character for character, _ in run), mark)
        for mark, run in groupby(marked, key=lambda pair: pair[1] * (not pair[0].isspace()))
    ]
