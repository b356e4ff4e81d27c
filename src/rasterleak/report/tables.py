"""Results as CSV, safe to open in a spreadsheet."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import astuple, fields

from rasterleak.comparison import Outcome


def outcomes_csv(results: Sequence[Outcome]) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel garbles names."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["rank", *(field.name for field in fields(Outcome))])
    writer.writerows([rank, *map(_cell, astuple(row))] for rank, row in enumerate(results, 1))
    return buffer.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    """An apostrophe keeps text from starting a formula, also where a semicolon splits cells."""
    if not isinstance(value, str):
        return value
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])", r"\1'", value)
