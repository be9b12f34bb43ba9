"""The rows of a table that are no objects: totals, subtotals and footnotes."""

import math
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from ...measures.base import Indices
from ...measures.wording import quoted
from .cells import decimal_marks
from .table import Column, Table

MOST_BELOW = 20
MOST_NAMESAKES = 10  # after so many rows that are only named like subtotals, none is sought
# These names are enough. Others, such as "Total Energies", must have the figures of a total too.
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt|average|mean|合计|合計):?", re.I)
_MAY_BE_TOTAL = r"(?i)\b((sub)?totals?|sum|all|overall)\b"
_FOOTNOTE = re.compile(r"[#*`(©].*|.*: .*|\S+( \S+){3,}", re.S)


def summary_rows(table: Table) -> list[int]:
    """Their positions, in order. They are named in the table's notes."""
    subtotals = _subtotals(table)
    end = table.n
    while end > max(1, table.n - MOST_BELOW) and _is_below_data(table, end - 1, subtotals):
        end -= 1
        name = _first_word(_cells(table, end))
        table.notes.append(
            f"Left out the row {quoted(name) if name else 'of totals'} below the data."
        )
    if inner := [row for row in subtotals if row < end]:
        name = _first_word(_cells(table, inner[0]))
        table.notes.append(f"Left out subtotals, such as {quoted(name)}: {len(inner):,} in all.")
    return [*inner, *range(end, table.n)]


def _subtotals(table: Table) -> list[int]:
    """Rows named like a total that add up the rows since the last such."""
    named: set[int] = set()
    for column in list(table.columns.values())[:3]:
        if not isinstance(column, np.ndarray):
            import pyarrow.compute as pc

            matches = pc.match_substring(column, "total", ignore_case=True).fill_null(False)
            named.update(np.flatnonzero(matches.to_numpy(zero_copy_only=False)).tolist())
    found: list[int] = []
    for tried, row in enumerate(sorted(named)):
        if tried - len(found) >= MOST_NAMESAKES:
            break
        if row > 1 and _is_mostly_sums(table, row, slice(found[-1] + 1 if found else 0, row)):
            found.append(row)
    return found


def _is_below_data(table: Table, row: int, subtotals: list[int]) -> bool:
    cells = _cells(table, row)
    word, above = _first_word(cells), np.delete(np.arange(row), [r for r in subtotals if r < row])
    if sum(map(bool, cells)) == 1 < len(cells) and _FOOTNOTE.fullmatch(word):
        return True
    if _TOTAL.fullmatch(word):
        # A rating such as "average" is a value like any other if it also occurs further up.
        column = cells.index(word)
        once = table.texts(list(table.columns)[column]).count(word) == 1
        if once and (column == 0 or "total" in word.lower()):
            return True
    if re.search(_MAY_BE_TOTAL, word):
        return row in subtotals or (row > 1 and _is_mostly_sums(table, row, above))
    # With no name, as a spreadsheet's own sums have, every figure must be one.
    checks = _are_sums(table, row, above)
    return not word and row > 3 and list(islice(checks, 2)) == [True, True] and all(checks)


def _is_mostly_sums(table: Table, row: int, above: slice | Indices) -> bool:
    """Mostly, since a total may give the mean of a column such as age."""
    checks = list(_are_sums(table, row, above))
    return any(checks) and 2 * sum(checks) >= len(checks)


def _are_sums(table: Table, row: int, above: slice | Indices) -> Iterator[bool]:
    """For each figure in the row but zeros, whether it is the sum of the rows `above`."""
    for name, column in table.columns.items():
        if decimal_marks(_cell(column, row)) and (values := table.parse(name)[0])[row]:
            with np.errstate(all="ignore"):
                total = np.nansum(values[above], dtype=float)
            yield math.isclose(total, values[row], rel_tol=1e-4)


def _cells(table: Table, row: int) -> list[str]:
    return [_cell(column, row) for column in table.columns.values()]


def _first_word(cells: list[str]) -> str:
    return next((cell for cell in cells if cell and not decimal_marks(cell)), "")


def _cell(column: Column, row: int) -> str:
    if isinstance(column, np.ndarray):
        return "" if np.isnan(column[row]) else "0"
    return (column[row].as_py() or "").strip()
