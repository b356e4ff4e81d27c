"""Many inputs, assessed side by side and ranked."""

from __future__ import annotations

import hashlib
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rasterleak.comparison import Outcome, Sweep
from rasterleak.errors import InputError, RasterleakError, SettingError
from rasterleak.files.output import PathLike, protect_inputs, staged
from rasterleak.files.pairs import list_captures
from rasterleak.files.reports import REPORT_FILES, SWEEP_FILE, load_findings
from rasterleak.files.stored import encode
from rasterleak.lab.assess import assess, check_settings
from rasterleak.lab.captures import capture_files
from rasterleak.lab.options import Options, printable
from rasterleak.lab.provenance import provenance
from rasterleak.lab.ranking import worst_first
from rasterleak.lab.workers import run_all
from rasterleak.progress import Progress, silent
from rasterleak.report.pages import sweep_page
from rasterleak.report.tables import outcomes_csv
from rasterleak.report.units import hertz

_TABLE_FILE = "sweep.csv"
_PAGE_FILE = "sweep.html"


def sweep(
    inputs: PathLike | Sequence[PathLike],
    output: PathLike,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Sweep:
    """Assess recordings and frames, or folders of them, and rank them with the worst leak first.

    The work runs on `workers` local processes, or on the Dask `scheduler`, whose workers must see
    the same paths. An input that fails is listed with its cause, and one whose report is up to
    date is not assessed again. `settings` are those of `assess`.
    """
    options = _absolute(Options(**settings))
    output = Path(output).absolute()
    paths = _captures([inputs] if isinstance(inputs, str | os.PathLike) else inputs, options)
    taken = Counter(_plain(path).casefold() for path in paths)
    jobs = [(path, output, _folder(path, taken), options) for path in paths]
    outputs = [output / name for name in (SWEEP_FILE, _TABLE_FILE, _PAGE_FILE)]
    outputs += [output / job[2] / name for job in jobs for name in REPORT_FILES]
    protect_inputs(outputs, [*paths, *(file for _, file in options.files())])
    check_settings(options)
    results = []
    for job, result in run_all(_assess_one, jobs, workers=workers, scheduler=scheduler):
        results.append(result if isinstance(result, Outcome) else _failed(job[0], result))
        progress(f"Assessed {len(results)} of {len(jobs)}", len(results) / len(jobs))
    results.sort(key=lambda result: (worst_first(result), result.name, result.report or ""))
    ranked = Sweep(summary=_summary(results), results=tuple(results))
    with staged(output) as scratch:
        (scratch / SWEEP_FILE).write_bytes(encode(ranked))
        (scratch / _TABLE_FILE).write_bytes(outcomes_csv(results))
        (scratch / _PAGE_FILE).write_text(sweep_page(ranked), encoding="utf-8")
    return ranked


def _assess_one(path: Path, output: Path, folder: str, options: Options) -> Outcome:
    if not _is_up_to_date(path, output / folder, options):
        assess(path, output=output / folder, **vars(options))
    return Outcome.of(load_findings(output / folder), report=folder)


def _is_up_to_date(path: Path, folder: Path, options: Options) -> bool:
    """Whether the report there is whole, and was made of the same bytes, settings and versions."""
    if not all((folder / name).is_file() for name in REPORT_FILES):
        return False
    try:
        old = load_findings(folder).provenance
    except InputError:
        return False
    return replace(provenance(capture_files(path), options), created=old.created) == old


def _failed(path: Path, error: BaseException) -> Outcome:
    cause = str(error) if isinstance(error, RasterleakError) else f"{type(error).__name__}: {error}"
    if isinstance(error, InputError) and Path(error.path) == path:
        cause = error.cause
    return Outcome(printable(path.name), None, error=printable(cause))


def _captures(inputs: Sequence[PathLike], options: Options) -> list[Path]:
    """The files named and those in the folders named, less the screen and the ambient recording."""
    aside = {file.resolve() for _, file in options.files()}
    found: dict[Path, Path] = {}
    for path in (Path(one).absolute() for one in inputs):
        listed = [path]
        if path.is_dir():
            listed = [one for one in list_captures(path) if one.resolve() not in aside]
            if not listed:
                raise InputError(path, "this folder holds no recordings and no frames.")
        found |= {one.resolve(): one for one in listed}
    if not found:
        raise SettingError("a sweep needs at least one input.")
    return list(found.values())


def _folder(path: Path, taken: Counter[str]) -> str:
    """A plain name for an input's report, marked by where it lies if others would share it."""
    name = _plain(path)
    if taken[name.casefold()] > 1:
        name += "-" + hashlib.sha256(os.fsencode(path)).hexdigest()[:8]
    return f"reports/{name}"


def _plain(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9.-]", "_", path.stem)[:100].strip(".") or "_"


def _absolute(options: Options) -> Options:
    """Workers need not share this process's working folder."""
    paths = {role: getattr(options, role) for role, _ in options.files()}
    return replace(options, **{role: Path(path).absolute() for role, path in paths.items()})  # type: ignore[arg-type]


def _summary(results: Sequence[Outcome]) -> str:
    counts = Counter(result.verdict or "failed" for result in results)
    sentence = ", ".join(f"{count} {verdict}" for verdict, count in counts.items()) + "."
    worst = results[0]
    if worst.verdict not in ("readable", "detected"):
        return sentence
    tuning = f", at {hertz(worst.center_frequency_hz)}" if worst.center_frequency_hz else ""
    return f"{sentence} The worst leak is in {worst.name}{tuning}."
