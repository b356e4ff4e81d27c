"""How a text table is written and where its numbers are, judged from its first lines."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import takewhile

from rasterleak.files.recordings.limits import MAX_HEADER_LINES, MAX_LINE_CHARACTERS
from rasterleak.files.recordings.request import Request
from rasterleak.files.recordings.table_cells import (
    NUMBER,
    Row,
    cells_at,
    is_dressed,
    is_measured,
    number_form,
    shape_of,
    split_line,
)
from rasterleak.files.recordings.table_labels import (
    Column,
    assign_roles,
    find_settings,
    label_columns,
    stated_rate,
)

_SEPARATORS = ";\t|, "
_SAMPLE_ROWS = 100
_IQ = re.compile(r"(.*[_ ])?(i|re|real),(.*[_ ])?(q|im|imag|imaginary)", re.I)
_NOT_PLAIN = (
    "cells such as {!r} are not plain numbers. "
    "Save them as -1234.5, with no units or thousands separators."
)
_NO_TABLE = f"no table of numbers begins within its first {MAX_HEADER_LINES} lines."


@dataclass(frozen=True)
class Layout:
    separator: str  # a space stands for any run of blanks
    has_decimal_commas: bool
    header_lines: int
    last_column: int  # a row that stops short of this one is cut
    last_form: str | None  # that column's `number_form`, where every row has the same
    time: Column | None
    channels: tuple[Column, ...]
    stated_rate_hz: float
    notes: tuple[str, ...]

    @property
    def is_iq(self) -> bool:
        return len(self.channels) == 2 and bool(
            _IQ.fullmatch(",".join(column.name for column in self.channels))
        )


def check_line_length(request: Request, characters: int) -> None:
    if characters > MAX_LINE_CHARACTERS:
        raise request.error(
            f"a line is over the limit of {MAX_LINE_CHARACTERS} characters. Save a sample a row."
        )


def find_layout(request: Request, head: str, is_whole: bool) -> Layout:
    """Study the first lines of a table, which `is_whole` if there are no more."""
    if head.count("\0", 0, 200) > 20:
        raise request.error("it is not UTF-8 text. Save the table as CSV, in UTF-8.")
    lines = head.split("\n")[: None if is_whole else -1]
    check_line_length(request, max(map(len, lines), default=len(head)))
    # The last lines show what a row of samples looks like, whatever stands above them.
    filled = [line for line in lines if re.search(r"\d", line)]
    tail = filled[max(len(filled) // 2 - 1, len(filled) - _SAMPLE_ROWS, 0) :]
    separator = max(_SEPARATORS, key=lambda one: _fitness(tail[-20:], one))
    tail_rows = [split_line(line, separator) for line in tail]
    shape = _usual_shape(request, tail_rows)
    positions = [position for position, kind in enumerate(shape) if kind == "n"]
    start = _first_data_line(request, lines, separator, shape)
    above = [split_line(line, separator) for line in lines[:start]]
    header = [row for row in above if "t" in shape_of(row)]
    top_rows = [split_line(line, separator) for line in lines[start : start + _SAMPLE_ROWS]]
    rows, later = (
        [row for row in some if _fits(shape_of(row), shape)] for some in (top_rows, tail_rows)
    )
    numbers = "".join(row[position] for row in rows + later for position in positions)
    if "," in numbers and "." in numbers:
        raise request.error(
            "its numbers hold both points and commas. Save them with no thousands separators."
        )
    settings = list(find_settings(header + rows))
    columns = label_columns(header, positions)
    time, channels = assign_roles(columns, rows + later[-1:], settings)
    if separator == "," and len(channels) == len(columns) == 2 and not columns[1].name:
        _refuse_split_decimals(request, tail)
    forms = {number_form(row[positions[-1]]) for row in (rows + later)[:-1]}
    return Layout(
        separator,
        "," in numbers,
        start,
        positions[-1],
        forms.pop() if len(forms) == 1 else None,
        time,
        channels,
        stated_rate(settings),
        _damage_above(request, above, positions),
    )


def _usual_shape(request: Request, rows: list[Row]) -> str:
    dressed = [cell for row in rows if (cell := next(filter(is_dressed, row), None))]
    if len(dressed) > max(1, len(rows) // 2):
        raise request.error(_NOT_PLAIN.format(dressed[0]))
    shapes = Counter(shape for shape in map(shape_of, rows) if "n" in shape)
    if not shapes:
        raise request.error(_NO_TABLE)
    return shapes.most_common(1)[0][0]


def _damage_above(request: Request, above: list[Row], positions: list[int]) -> tuple[str, ...]:
    """A note where the last lines taken for a header look more like damaged samples."""
    damaged = list(takewhile(lambda row: is_measured(cells_at(row, positions)), reversed(above)))
    dressed = [cell for row in damaged for cell in filter(is_dressed, row)]
    if dressed:
        raise request.error(_NOT_PLAIN.format(dressed[0]))
    note = f"The samples begin after line {len(above)}, which lacks a number."
    return (note,) if damaged else ()


def _fitness(lines: list[str], separator: str) -> tuple[bool, float]:
    """How well a separator parts lines into numbers: first that it parts them at all."""
    rows = [split_line(line, separator) for line in lines]
    shapes = [shape_of(row) for row in rows if not re.search(r"\d[;\t|]\d", " ".join(row))]
    parted = sum("n" in shape and len(shape) > 1 for shape in shapes)
    cells = "".join(shapes).replace("-", "")
    return 2 * parted > len(lines), round(cells.count("n") / max(1, len(cells)), 1)


def _fits(shape: str, usual: str) -> bool:
    """Whether a row has the usual shape. Settings may stand well to the left of the numbers."""
    first = usual.index("n")
    left = first if first >= 3 else max(0, first - 1)
    return shape[left : len(usual)] == usual[left:]


def _first_data_line(request: Request, lines: list[str], separator: str, usual: str) -> int:
    start = None
    for at, line in enumerate(lines[:MAX_HEADER_LINES]):
        if shape := shape_of(split_line(line, separator)):
            if not _fits(shape, usual):
                start = None
            elif start is not None or usual.count("n") > 1:  # one number alone may be a title
                return at if start is None else start
            else:
                start = at
    if start is None:
        raise request.error(_NO_TABLE)
    return start


def _refuse_split_decimals(request: Request, lines: list[str]) -> None:
    if all(NUMBER.fullmatch(line.strip()) for line in lines):
        raise request.error(
            f"{lines[0].strip()} may be one number with a decimal comma, or two. "
            "Save the table with decimal points, or name both columns."
        )
