"""Subtotals that only their figures give away, such as a pivot table's row for each group."""

from itertools import islice

import numpy as np

from ...common.base import Floats, Indices
from .table import Table

MOST_COLUMNS = 6
MOST_LEVELS = 3
MOST_COPIES = 20  # after so many groups of one row, these are duplicates
LEAST_DIGITS = 6  # in all the sums together; fewer could agree by chance
GROUP_SIZES = (32, 1024, 32_768)  # the end of a group is sought within each in turn


def unnamed_subtotals(table: Table, rows: Indices) -> list[int]:
    """The heads of groups, if all of `rows` fall into groups with their sums above or below."""
    names = list(islice(filter(table.is_numeric, table.columns), MOST_COLUMNS))
    columns = [table.parse(name)[0] for name in names]
    for levels in range(1, MOST_LEVELS + 1) if columns else ():
        if heads := _nested_heads(columns, rows, levels):
            return heads
    return []


def _nested_heads(columns: list[Floats], rows: Indices, levels: int) -> list[int]:
    """The rows of a group count each figure once for every level of sums within it."""
    for ordered in (rows, rows[::-1]):
        heads, digits = _heads(columns, ordered, levels)
        if heads and levels == 1 and digits >= LEAST_DIGITS and len(rows) > 3:
            return heads
        if (
            heads
            and levels > 1
            and (inner := _nested_heads(columns, np.setdiff1d(rows, heads), levels - 1))
        ):
            return heads + inner
    return []


def _heads(columns: list[Floats], rows: Indices, times: int) -> tuple[list[int], float]:
    """The first row of each group, if `rows` fall into groups, and the digits that agree."""
    heads, start = list[int](), 0
    digits: dict[bytes, float] = {}  # by the sums, since a cycle such as 3, 2, 1, 0 is one accident
    while start < len(rows):
        for size in GROUP_SIZES:
            window = rows[start : start + size]
            figures = np.nan_to_num(
                np.array([each[window] for each in columns], float), posinf=0, neginf=0
            )
            members, agreeing = _group(figures, times)
            if 0 < members < size - 1 or len(window) < size:
                break
        if not members or (len(heads) >= MOST_COPIES and not any(digits.values())):
            return [], 0
        heads.append(int(rows[start]))
        digits[figures[:, 0].tobytes()], start = agreeing, start + 1 + members
    return heads, sum(digits.values())


def _group(figures: Floats, times: int) -> tuple[int, float]:
    """How many rows add up to `times` the first in most figures, and those sums' digits."""
    figures = figures[figures[:, 0] != 0]
    head, rest = figures[:, :1], figures[:, 1:]
    adds_up = np.abs(rest.cumsum(axis=1) - times * head) <= 1e-9 * times * np.abs(head)
    ends = np.flatnonzero(2 * adds_up.sum(axis=0) > len(figures))
    if not len(ends):
        return 0, 0
    end = ends[np.count_nonzero(ends - np.arange(len(ends)) == ends[0]) - 1]  # zeros may follow
    is_sum = np.count_nonzero(rest[:, : end + 1], axis=1) > times
    sums = np.abs(head[adds_up[:, end] & is_sum])
    return int(end) + 1, float((np.log10(np.maximum(sums, 1)) + (sums % 1 > 0)).sum())
