"""What the top of a text table says: how it is written, where its numbers are, what they mean."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import Literal

from rasterleak.files.recordings.limits import MAX_CHANNELS, MAX_HEADER_LINES, MAX_LINE_CHARACTERS
from rasterleak.files.recordings.request import UNSTATED, Request
from rasterleak.files.recordings.time_axis import rate_from_setting, setting_key

_SEPARATORS = ";\t|, "
_SAMPLE_ROWS = 100
_DIGITS = r"[-+−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+−]?\d+)?"
_NUMBER = re.compile(rf"{_DIGITS}|[-+−]?(?:inf|infinity|∞|nan)", re.I | re.ASCII)
_DRESSED = re.compile(
    rf"\({_DIGITS}\)|{_DIGITS}(-| ?[pnuµμm]?[VAs])|[-+]?\d+([.,' ]\d\d\d)+[.,]\d+", re.I
)
# A micro sign that was not saved as UTF-8 arrives as U+FFFD.
_PREFIXES = {"p": 1e-12, "n": 1e-9, "m": 1e-3, "": 1, "k": 1e3, "M": 1e6, "G": 1e9} | dict.fromkeys(
    "u\u00b5\u03bc\ufffd", 1e-6
)
_UNIT = re.compile(
    rf"([{''.join(_PREFIXES)}]?)(?i:(?P<s>s|sec|seconds?)|(?P<V>v|volts?)|(?P<A>a|amps?|amperes?)"
    r"|(?P<Hz>hz|sa?/s|sps))"
)
_LABEL = re.compile(r"(.*?)\s*[(\[](.*)[)\]]|(.*?)(?:\s?/\s?|_| in | )([^/_ ]+)")
_TIME = re.compile(r"t|xaxis|times?|timestamp")
_AXIS = re.compile(r"x|sequence|index|idx|n|no|nr|(sample|point)s?(index|number|no)?")
_IQ = re.compile(r"(.*[_ ])?(i|re|real),(.*[_ ])?(q|im|imag|imaginary)", re.I)

_NOT_PLAIN = (
    "cells such as {!r} are not plain numbers. "
    "Save them as -1234.5, with no units or thousands separators."
)
_NO_TABLE = f"no table of numbers begins within its first {MAX_HEADER_LINES} lines."

_Row = list[str]


@dataclass(frozen=True)
class Column:
    position: int
    name: str
    unit: str  # without its prefix where it is known; empty where none is given
    scale: float  # the worth of that prefix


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


def split_line(line: str, separator: str) -> _Row:
    if separator == " ":  # a unit in brackets stays with its name
        return re.findall(r"\S+(?: [(\[][^\s)\]]*[)\]])?", line.lstrip("#%"))
    try:
        return [
            cell.strip()
            for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
    except csv.Error:
        return [line]


def number_form(cell: str) -> str:
    """How a number ends, whatever its value: `-1.25e-03` gives `.00e+00`."""
    return re.sub(r"\d", "0", cell.lstrip("+-0123456789")).replace("-", "+")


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
    header = [row for row in above if "t" in _shape(row)]
    top_rows = [split_line(line, separator) for line in lines[start : start + _SAMPLE_ROWS]]
    rows, later = (
        [row for row in some if _fits(_shape(row), shape)] for some in (top_rows, tail_rows)
    )
    numbers = "".join(row[position] for row in rows + later for position in positions)
    if "," in numbers and "." in numbers:
        raise request.error(
            "its numbers hold both points and commas. Save them with no thousands separators."
        )
    settings = list(_settings(header + rows))
    columns = _columns(header, positions)
    time, channels = _roles(columns, rows + later[-1:], settings)
    if separator == "," and len(channels) == len(columns) == 2 and not columns[1].name:
        _refuse_split_decimals(request, tail)
    forms = {number_form(row[positions[-1]]) for row in (rows + later)[:-1]}
    rates = (rate_from_setting(_label(name)[0], _quantity(name, text)) for name, text in settings)
    return Layout(
        separator,
        "," in numbers,
        start,
        positions[-1],
        forms.pop() if len(forms) == 1 else None,
        time,
        channels,
        next(filter(None, rates), UNSTATED),
        _damage_above(request, above, positions),
    )


def _usual_shape(request: Request, rows: list[_Row]) -> str:
    dressed = [cell for row in rows if (cell := next(filter(_is_dressed, row), None))]
    if len(dressed) > max(1, len(rows) // 2):
        raise request.error(_NOT_PLAIN.format(dressed[0]))
    shapes = Counter(shape for shape in map(_shape, rows) if "n" in shape)
    if not shapes:
        raise request.error(_NO_TABLE)
    return shapes.most_common(1)[0][0]


def _is_dressed(cell: str) -> bool:
    """Whether a cell is a number with a unit, grouped digits or an accountant's minus."""
    return bool(_DRESSED.fullmatch(cell[:100])) and not _NUMBER.fullmatch(cell)


def _damage_above(request: Request, above: list[_Row], positions: list[int]) -> tuple[str, ...]:
    """A note where the last lines taken for a header look more like damaged samples."""
    damaged = list(takewhile(lambda row: _is_measured(_cells(row, positions)), reversed(above)))
    dressed = [cell for row in damaged for cell in filter(_is_dressed, row)]
    if dressed:
        raise request.error(_NOT_PLAIN.format(dressed[0]))
    note = f"The samples begin after line {len(above)}, which lacks a number."
    return (note,) if damaged else ()


def _shape(row: _Row) -> str:
    """A letter a cell: `n` for a number, `t` for text and `-` for nothing."""
    kinds = ("n" if _NUMBER.fullmatch(cell) else "t" if cell else "-" for cell in row)
    return "".join(kinds).rstrip("-")


def _fitness(lines: list[str], separator: str) -> tuple[int, float]:
    """How well a separator parts lines into numbers: first that it parts them at all."""
    rows = [split_line(line, separator) for line in lines]
    shapes = [_shape(row) for row in rows if not re.search(r"\d[;\t|]\d", " ".join(row))]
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
        if shape := _shape(split_line(line, separator)):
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
    if all(_NUMBER.fullmatch(line.strip()) for line in lines):
        raise request.error(
            f"{lines[0].strip()} may be one number with a decimal comma, or two. "
            "Save the table with decimal points, or name both columns."
        )


def _unit(text: str) -> tuple[str, float] | None:
    match = _UNIT.fullmatch(text.strip("()[] ").removeprefix("in "))
    return (str(match.lastgroup), _PREFIXES[match[1]]) if match else None


def _label(text: str) -> tuple[str, str]:
    """The name and the unit in `CH1 (V)`, `time/ms` or `time_us`."""
    match = _LABEL.fullmatch(unicodedata.normalize("NFKC", text[:200]))
    if match and match[1] is not None:
        return match[1], match[2]
    if match and _unit(match[4]) and match[4] not in "Aa":  # Channel A is not in amperes
        return match[3], match[4]
    return text[:200], ""


def _cells(row: _Row, positions: list[int]) -> _Row:
    return [row[at] if at < len(row) else "" for at in positions]


def _is_measured(cells: _Row) -> bool:
    """Whether most cells hold fractions, as no row of labels does."""
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) and not cell.isdigit() for cell in cells) > len(
        cells
    )


def _columns(header: list[_Row], positions: list[int]) -> list[Column]:
    """Label the columns from the last row above them, or the last two if one holds units."""
    blank = [""] * len(positions)
    picked = (_cells(row, positions) for row in header)
    labels = (row for row in picked if (row[-1] or any(row[1:])) and not _is_measured(row))
    names, units = [blank, blank, *labels][-2:]
    is_unit = [cell.startswith(("(", "[")) or _unit(cell) is not None for cell in units]
    is_named = units[:2] == ["A", "B"] or any(_TIME.fullmatch(cell.lower()) for cell in units)
    if is_named or 2 * sum(is_unit) < len(units):
        names, units = units, blank
    columns = []
    for position, label, unit in zip(positions, names, units, strict=True):
        name, own_unit = _label(label.lstrip("#% "))
        unit = unit.strip("()[]- ") or own_unit
        columns.append(Column(position, name, *(_unit(unit) or (unit, 1))))
    return columns


def _roles(
    columns: list[Column], rows: list[_Row], settings: list[tuple[str, str]]
) -> tuple[Column | None, tuple[Column, ...]]:
    """The column of times, if there is one, and the channels. Row numbers are neither."""
    units = {setting_key(name): _unit(text) for name, text in reversed(settings)}

    def with_unit(column: Column, setting: str) -> Column:
        unit = None if column.unit else units.get(setting)
        return replace(column, unit=unit[0], scale=unit[1]) if unit else column

    times: list[Column] = []
    channels: list[Column] = []
    for column in columns:
        values = [*filter(math.isfinite, (_value(row[column.position]) for row in rows))]
        role = _role(column, values, not (times or channels)) if len(columns) > 1 else "channel"
        if role == "time":
            times.append(with_unit(column, "horizontalunits"))
        elif role == "channel":
            name = f"CH{column.name}" if column.name.isdigit() else column.name
            channels.append(with_unit(replace(column, name=name), "verticalunits"))
    return times[0] if times else None, tuple(channels)


def _role(column: Column, values: list[float], leads: bool) -> Literal["time", "count", "channel"]:
    """Go by a column's label, and where that says nothing, by whether its values only rise."""
    if column.unit == "s":
        return "time"
    name = setting_key(column.name)
    steps = [after - before for before, after in pairwise(values)]
    rises = len(steps) > 0 and min(steps) >= 0 and values[-1] > values[0]
    is_labelled = bool(column.unit) or re.match(r"ch|c\d|\d+$", name) is not None
    is_axis = (
        _TIME.fullmatch(name)
        or (rises and any(map(_AXIS.fullmatch, (name, setting_key(column.unit)))))
        or (rises and not is_labelled and (leads or (not name and len(steps) > 20)))
    )
    if not is_axis:
        return "channel"
    return "count" if set(steps[:-1] or steps) == {1} and values[0] % 1 == 0 else "time"


def _settings(rows: list[_Row]) -> Iterator[tuple[str, str]]:
    """Names with what may be their values: in the same cell, to the right, or below."""
    for row, below in pairwise([*rows, []]):
        for at, cell in enumerate(row[:MAX_CHANNELS]):
            if cell and not _NUMBER.fullmatch(cell):
                name, *own = re.split(r"[:=]", cell[:200], maxsplit=1)
                # What stands below a name is its value only in a row of units, not of samples.
                under = below[at : at + 1] if at and "t" in _shape(below) else []
                values = [value.strip() for value in (*own, *row[at + 1 : at + 2], *under)]
                yield from ((name.strip(), value) for value in values if value)


def _quantity(label: str, text: str) -> float:
    """A setting's value in seconds or hertz, or NaN."""
    match = re.fullmatch(rf"(?i:({_DIGITS}))\s*(.*)", text[:200])
    if match is None:
        return math.nan
    unit = _unit(match[2] or _label(label)[1] or "s")
    return _value(match[1]) * unit[1] if unit else math.nan


def _value(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-").replace("∞", "inf"))
