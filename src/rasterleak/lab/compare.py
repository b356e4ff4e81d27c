"""Before and after a countermeasure."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from rasterleak.assessment import Assessment, Findings
from rasterleak.comparison import Change, Comparison, Difference, Outcome
from rasterleak.errors import InputError
from rasterleak.files.output import PathLike, protect_inputs, staged
from rasterleak.files.reports import (
    COMPARISON_FILE,
    FINDINGS_FILE,
    REPORT_FILES,
    SWEEP_FILE,
    load_assessment,
    load_findings,
    load_sweep,
)
from rasterleak.files.stored import encode
from rasterleak.lab.assess import assess, open_capture
from rasterleak.lab.captures import capture_files
from rasterleak.lab.difference import difference, same_tuning
from rasterleak.lab.options import Options
from rasterleak.lab.ranking import worst_first
from rasterleak.progress import Progress, silent
from rasterleak.report.pages import comparison_page

_PAGE_FILE = "compare.html"
_WORST_FIRST: tuple[Change, ...] = ("worse", "unknown", "no-change", "better")


def compare(
    before: PathLike,
    after: PathLike,
    output: PathLike,
    *,
    progress: Progress = silent,
    **settings: Any,
) -> Comparison:
    """Compare two inputs, two folders that `assess` wrote, or two that `sweep` wrote.

    Inputs are assessed with `settings`, which are those of `assess`, into `output/before` and
    `output/after`. A recording made afterwards is also searched with the earlier one's timing.
    """
    options, output = Options(**settings), Path(output)
    paths = {"before": _source(before), "after": _source(after)}
    captures = {side: path for side, path in paths.items() if not path.is_dir()}
    for path in captures.values():
        open_capture(path, options)  # a bad second input must not cost the first one's time
    inputs = [file for path in captures.values() for file in capture_files(path)]
    inputs += [path / FINDINGS_FILE for path in paths.values()]
    outputs = [output / side / name for side in captures for name in REPORT_FILES]
    outputs += [output / _PAGE_FILE, output / COMPARISON_FILE]
    protect_inputs(outputs, [*inputs, *(file for _, file in options.files())])

    sides: dict[str, Assessment] = {}
    sweeps = [path for path in paths.values() if (path / SWEEP_FILE).is_file()]
    if len(sweeps) == 1:
        raise InputError(sweeps[0], "a sweep can be compared only with another sweep.")
    if sweeps:
        comparison = _compare_sweeps(*sweeps)
    else:
        expected = None
        for side, path in paths.items():
            sides[side] = (
                assess(path, output=output / side, expected=expected, progress=progress, **settings)
                if side in captures
                else load_assessment(path)
            )
            expected = sides[side].timing
        one = difference(*sides.values())
        links = {side: Outcome.of(sides[side], report=side) for side in captures}
        one = replace(one, **links)  # type: ignore[arg-type]
        comparison = Comparison(change=one.change, summary=one.summary, differences=(one,))
    page = comparison_page(comparison, {side.title(): one for side, one in sides.items()})
    with staged(output) as scratch:
        (scratch / COMPARISON_FILE).write_bytes(encode(comparison))
        (scratch / _PAGE_FILE).write_text(page, encoding="utf-8")
    return comparison


def _source(path: PathLike) -> Path:
    """An input's file, or the folder of a result."""
    path = Path(path)
    if path.name in (FINDINGS_FILE, SWEEP_FILE) and path.is_file():
        return path.parent
    if path.is_dir() and not any((path / name).is_file() for name in (FINDINGS_FILE, SWEEP_FILE)):
        raise InputError(path, "this folder holds no report. Run rasterleak assess or sweep first.")
    return path


def _compare_sweeps(before: Path, after: Path) -> Comparison:
    """Pair the results by frequency, or by name where they have none."""
    (earlier, failed_before), (later, failed_after) = _load_all(before), _load_all(after)
    rows = [_alone(row, None) for row in failed_before] + [
        _alone(None, row) for row in failed_after
    ]
    for new in later:
        tuned = [old for old in earlier if same_tuning(old, new)]
        named = [old for old in tuned if old.name == new.name]
        if old := next(iter(named or (tuned if new.center_frequency_hz else [])), None):
            earlier.remove(old)
        rows.append(difference(old, new) if old else _alone(None, Outcome.of(new)))
    rows += [_alone(Outcome.of(old), None) for old in earlier]
    # What still leaks most comes first, whether or not it improved.
    rows.sort(key=lambda row: worst_first(row.after or Outcome("", None)))
    counts = Counter(row.change for row in rows)
    present = [change for change in _WORST_FIRST if counts[change]]
    summary = ", ".join(f"{counts[change]} {change.replace('-', ' ')}" for change in present)
    readable = sum(row.after is not None and row.after.verdict == "readable" for row in rows)
    return Comparison(
        change="better" if present == ["no-change", "better"] else present[0],
        summary=f"By frequency: {summary}. Afterwards {readable} of {len(rows)} are readable.",
        differences=tuple(rows),
    )


def _load_all(folder: Path) -> tuple[list[Findings], list[Outcome]]:
    """A sweep's reports, and its inputs that have none."""
    results = load_sweep(folder).results
    if not results:
        raise InputError(folder, "this sweep is empty.")
    found = [load_findings(folder / row.report) for row in results if row.report]
    return found, [row for row in results if not row.report]


def _alone(before: Outcome | None, after: Outcome | None) -> Difference:
    only = before or after
    assert only is not None
    summary = only.error or f"Only the {'earlier' if before else 'later'} sweep has this."
    return Difference(
        change="unknown", summary=summary, comparable=False, before=before, after=after
    )
