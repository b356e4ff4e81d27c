"""The cells in one line of a text table."""

from __future__ import annotations

import csv
import re

DIGITS = r"[-+−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+−]?\d+)?"
NUMBER = re.compile(rf"{DIGITS}|[-+−]?(?:inf|infinity|∞|nan)", re.I | re.ASCII)
_DRESSED = re.compile(
    rf"\({DIGITS}\)|{DIGITS}(-| ?[pnuµμm]?[VAs])|[-+]?\d+([.,'’\s]\d\d\d)+[.,]\d+", re.I
)
Row = list[str]


def split_line(line: str, separator: str) -> Row:
    if separator == " ":  # a unit in brackets stays with its name
        return re.findall(r"\S+(?: [(\[][^\s)\]]*[)\]])?", line.lstrip("#%"))
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells]


def shape_of(row: Row) -> str:
    """A letter a cell: `n` for a number, `t` for text and `-` for nothing."""
    kinds = ("n" if NUMBER.fullmatch(cell) else "t" if cell else "-" for cell in row)
    return "".join(kinds).rstrip("-")


def cells_at(row: Row, positions: list[int]) -> Row:
    return [row[at] if at < len(row) else "" for at in positions]


def value_of(cell: str) -> float:
    return float(cell.replace(",", ".").replace("−", "-").replace("∞", "inf"))


def number_form(cell: str) -> str:
    """How a number ends, whatever its value: `-1.25e-03` gives `.00e+00`."""
    return re.sub(r"\d", "0", cell.lstrip("+-0123456789")).replace("-", "+")


def is_measured(cells: Row) -> bool:
    """Whether most cells hold fractions, as no row of labels does."""
    fractions = [cell for cell in cells if NUMBER.fullmatch(cell) and not cell.isdigit()]
    return 2 * len(fractions) > len(cells)


def is_dressed(cell: str) -> bool:
    """Whether a cell is a number with a unit, grouped digits or an accountant's minus."""
    return bool(_DRESSED.fullmatch(cell[:100])) and not NUMBER.fullmatch(cell)
