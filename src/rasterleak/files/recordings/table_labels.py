"""What a table's headings and settings say: names, units, times and the sample rate."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from rasterleak.files.recordings.limits import MAX_CHANNELS
from rasterleak.files.recordings.request import UNSTATED
from rasterleak.files.recordings.table_cells import (
    DIGITS,
    NUMBER,
    Row,
    cells_at,
    is_measured,
    shape_of,
    value_of,
)
from rasterleak.files.recordings.time_axis import rate_from_setting, setting_key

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


@dataclass(frozen=True)
class Column:
    position: int
    name: str
    unit: str  # without its prefix where it is known; empty where none is given
    scale: float  # the worth of that prefix


def label_columns(header: list[Row], positions: list[int]) -> list[Column]:
    """Label the columns from the last row above them, or the last two if one holds units."""
    blank = [""] * len(positions)
    picked = (cells_at(row, positions) for row in header)
    labels = (row for row in picked if (row[-1] or any(row[1:])) and not is_measured(row))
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


def assign_roles(
    columns: list[Column], rows: list[Row], settings: list[tuple[str, str]]
) -> tuple[Column | None, tuple[Column, ...]]:
    """The column of times, if there is one, and the channels. Row numbers are neither."""
    units = {setting_key(name): _unit(text) for name, text in reversed(settings)}

    def with_unit(column: Column, setting: str) -> Column:
        unit = None if column.unit else units.get(setting)
        return replace(column, unit=unit[0], scale=unit[1]) if unit else column

    times: list[Column] = []
    channels: list[Column] = []
    for column in columns:
        values = [*filter(math.isfinite, (value_of(row[column.position]) for row in rows))]
        role = _role(column, values, not (times or channels)) if len(columns) > 1 else "channel"
        if role == "time":
            times.append(with_unit(column, "horizontalunits"))
        elif role == "channel":
            name = f"CH{column.name}" if column.name.isdigit() else column.name
            channels.append(with_unit(replace(column, name=name), "verticalunits"))
    return times[0] if times else None, tuple(channels)


def find_settings(rows: list[Row]) -> Iterator[tuple[str, str]]:
    """Names with what may be their values: in the same cell, to the right, or below."""
    for row, below in pairwise([*rows, []]):
        # What stands below a name is its value only in a row of units, not of samples.
        units = below if "t" in shape_of(below) else []
        for at, cell in enumerate(row[:MAX_CHANNELS]):
            if cell and not NUMBER.fullmatch(cell):
                name, *own = re.split(r"[:=]", cell[:200], maxsplit=1)
                under = units[at : at + 1] if at else []
                values = [value.strip() for value in (*own, *row[at + 1 : at + 2], *under)]
                yield from ((name.strip(), value) for value in values if value)


def stated_rate(settings: list[tuple[str, str]]) -> float:
    rates = (rate_from_setting(_label(name)[0], _quantity(name, text)) for name, text in settings)
    return next(filter(None, rates), UNSTATED)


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


def _unit(text: str) -> tuple[str, float] | None:
    match = _UNIT.fullmatch(text.strip("()[] ").removeprefix("in "))
    if match is None or (match[1] in ("M", "G") and not match["Hz"]):  # MS is ms in capitals
        return None
    return str(match.lastgroup), _PREFIXES[match[1]]


def _label(text: str) -> tuple[str, str]:
    """The name and the unit in `CH1 (V)`, `time/ms` or `time_us`."""
    match = _LABEL.fullmatch(unicodedata.normalize("NFKC", text[:200]))
    if match and match[1] is not None:
        return match[1], match[2]
    if match and _unit(match[4]) and match[4] not in "Aa":  # Channel A is not in amperes
        return match[3], match[4]
    return text[:200], ""


def _quantity(label: str, text: str) -> float:
    """A setting's value in seconds or hertz, or NaN."""
    match = re.fullmatch(rf"(?i:({DIGITS}))\s*(.*)", text[:200])
    if match is None:
        return math.nan
    unit = _unit(match[2] or _label(label)[1] or "s")
    return value_of(match[1]) * unit[1] if unit else math.nan
