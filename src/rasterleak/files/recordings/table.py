"""Oscilloscope CSV and text, of any vendor. The numbers are parsed once, a block at a time."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TextIO

import numpy as np

from rasterleak.files.recordings.binary import binary_recording
from rasterleak.files.recordings.datatypes import Datatype
from rasterleak.files.recordings.limits import MAX_HEADER_BYTES, MAX_LINE_CHARACTERS
from rasterleak.files.recordings.request import UNSTATED, Request
from rasterleak.files.recordings.storage import Spool
from rasterleak.files.recordings.table_cells import number_form, split_line
from rasterleak.files.recordings.table_layout import (
    Layout,
    check_line_length,
    find_layout,
)
from rasterleak.files.recordings.time_axis import TimeAxis
from rasterleak.recording import Recording

_BLOCK_CHARACTERS = 4 << 20


def read(request: Request) -> Recording:
    with request.path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(MAX_HEADER_BYTES)
        layout = find_layout(request, head, len(head) < MAX_HEADER_BYTES)
        names = tuple(column.name for column in layout.channels)
        names = names if all(names) and len(set(names)) == len(names) else ()
        is_iq = layout.is_iq and request.channel is None
        if not layout.channels:
            raise request.error("it has a column of times, but none of samples.")
        index = request.pick(len(layout.channels), names)
        chosen = layout.channels if is_iq else layout.channels[index : index + 1]
        positions = [column.position for column in (*chosen, layout.time) if column]
        file.seek(0)
        spool, times = Spool(request.path), TimeAxis(request)
        notes = list(layout.notes)
        for numbers in _numbers(request, file, layout, positions, notes):
            with np.errstate(over="ignore"):
                values = numbers[:, : len(chosen)] * [column.scale for column in chosen]
                spool.append(values.astype("<f4").tobytes())
            if layout.time:
                times.add(numbers[:, -1])
    rate_hz, rate_notes = _rate(request, layout, times)
    if is_iq:
        notes.append(f"{' and '.join(names)} were read as I and Q; --channel reads one alone.")
    recording = binary_recording(
        spool.region(),
        Datatype(is_iq, "f", 32),
        sample_rate_hz=rate_hz,
        unit=chosen[0].unit or None,
        notes=notes + rate_notes,
    )
    if is_iq:
        return recording
    return replace(recording, channels=len(layout.channels), channel_names=names)


def _rate(request: Request, layout: Layout, times: TimeAxis) -> tuple[float, list[str]]:
    """The times decide, as a table may hold fewer points than the oscilloscope took."""
    if layout.time is None:
        return layout.stated_rate_hz, []
    if layout.time.unit not in ("s", ""):
        if request.sample_rate_hz is None:
            raise request.error(f"its times are in {layout.time.unit!r}. Pass --sample-rate.")
        return UNSTATED, []
    rate_hz, notes = times.rate(layout.time.scale)
    if np.isnan(rate_hz):
        return layout.stated_rate_hz, notes
    if not (layout.time.unit or request.sample_rate_hz):
        notes.append(
            "The times have no unit and were read as seconds; --sample-rate overrules them."
        )
    return rate_hz, notes


def _numbers(
    request: Request, file: TextIO, layout: Layout, positions: list[int], notes: list[str]
) -> Iterator[np.ndarray]:
    """Blocks of rows by `positions`. Rows that lack a number may only come last."""
    fault = None
    for first_line, text in _blocks(request, file, layout, notes):
        numbers, is_missing = _parse(request, text, layout, positions)
        if is_missing.any():
            lines = text.split("\n")
            blank = re.compile(rf'[\s"{re.escape(layout.separator)}]*')
            bad = [at for at in np.flatnonzero(is_missing) if not blank.fullmatch(lines[at])]
            good = np.flatnonzero(~is_missing)
        else:
            good, bad = np.array([len(numbers) - 1]), []
        is_resumed = len(good) and (fault or (bad and bad[0] < good[-1]))
        if bad and fault is None:
            fault = f"{first_line + bad[0]} ({lines[bad[0]][:60]!r})"
        if is_resumed:
            raise request.error(f"line {fault} lacks a number. Correct it, or cut the table there.")
        yield numbers[~is_missing] if is_missing.any() else numbers
    if fault:
        notes.append(f"The samples end before line {fault}, which lacks a number.")


def _blocks(
    request: Request, file: TextIO, layout: Layout, notes: list[str]
) -> Iterator[tuple[int, str]]:
    """Whole lines of the table's body, with the number of the first."""
    for _ in range(layout.header_lines):
        file.readline()
    line = layout.header_lines + 1
    while text := file.read(_BLOCK_CHARACTERS):
        rest = file.readline(MAX_LINE_CHARACTERS + 1)
        check_line_length(request, len(rest))
        text += rest
        whole, _, last = text.rpartition("\n")
        last = last.rstrip(layout.separator + " ")
        if last and _is_cut(last, layout):
            notes.append("The file is cut in the middle of a row, and was read up to the cut.")
        elif last:
            whole = text
        if whole:
            yield line, whole + "\n"
        line += text.count("\n")


def _is_cut(line: str, layout: Layout) -> bool:
    """Whether a last line with no line end has fewer cells or digits than the others."""
    cells = split_line(line, layout.separator)
    if len(cells) <= layout.last_column or not cells[layout.last_column]:
        return True
    form = number_form(cells[layout.last_column])
    return layout.last_form not in (None, form) and str(layout.last_form).startswith(form)


def _parse(
    request: Request, text: str, layout: Layout, positions: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """The numbers in each line, and which lines lack one."""
    import polars as pl

    separator = layout.separator
    names = [str(position) for position in positions]
    if separator != " " and '"' not in text:
        width = layout.last_column + 1
        top = separator.join(map(str, range(width))) + "\n"
        table = pl.read_csv(
            io.StringIO(top + text),
            separator=separator,
            quote_char=None,
            columns=names,
            schema_overrides=[pl.Float64] * width,
            decimal_comma=layout.has_decimal_commas,
            ignore_errors=True,
            truncate_ragged_lines=True,
        ).select(names)
        if not any(table.null_count().row(0)):
            return table.to_numpy(), np.zeros(len(table), bool)
    # The slower way, for quotes, padding, empty rows and other spellings.
    line = pl.col("line").str.replace_many(["−", "∞"], ["-", "inf"])
    if separator == " ":
        cells = line.str.extract_all(r"\S+")
    else:
        mark = re.escape(separator) if separator == "|" else separator
        cells = (line + separator).str.extract_all(rf'(?: *"[^"]*" *|[^{mark}]*){mark}')
    decimal_mark = "," if layout.has_decimal_commas else "."
    table = (
        pl.DataFrame({"line": text[:-1].split("\n")})
        .select(cells)
        .select(
            pl.col("line")
            .list.get(position, null_on_oob=True)
            .str.strip_chars(f' \t\xa0"{separator}')
            .str.replace(decimal_mark, ".", literal=True)
            .cast(pl.Float64, strict=False)
            .alias(str(position))
            for position in positions
        )
    )
    is_missing = table.select(pl.any_horizontal(pl.all().is_null())).to_series()
    return table.to_numpy(), is_missing.to_numpy()
