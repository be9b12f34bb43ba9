"""A table's values as text, for people and for spreadsheets."""

import csv
import math
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any, TextIO

from ..common.wording import number_text, printable

Rows = Sequence[Sequence[Any]]
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def plain_value(value: Any) -> Any:
    if isinstance(value, bytes | memoryview):
        return f"<{len(value)} bytes>"
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, date):
        return str(value)
    return None if isinstance(value, float) and math.isnan(value) else value


def shown_value(value: Any) -> str:
    value = plain_value(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return number_text(value, 4, commas_from=math.inf)
    return "" if value is None else printable(str(value))


def write_csv(names: list[str], rows: Rows, file: TextIO) -> list[str]:
    """Returns the texts that were guarded."""
    guarded: list[str] = []

    def cell(value: Any) -> Any:
        # A spreadsheet would run such text as a formula; a leading apostrophe keeps it text.
        is_formula = isinstance(value, str) and value.startswith(FORMULA_STARTS)
        if is_formula and not (value[0] == "-" and value[1:].isdecimal()):
            guarded.append(value)
            return f"'{value}"
        return value if isinstance(value, int | str) else plain_value(value)

    csv.writer(file, lineterminator="\n").writerows(map(cell, row) for row in (names, *rows))
    return guarded
