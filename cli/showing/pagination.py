"""Fitting a table on pages, by wrapping its cells and cutting it into parts."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TypeVar

from .latex import width

Item = TypeVar("Item")
Lines = list[list[str]]

# What LaTeX's class `article` has room for at any of its sizes, in an indented paragraph.
PAGE_WIDTH, PAGE_LINES = 31.0, 35  # in ems, and in rows
PADDING = 1.2  # ems around each column
NARROWEST = 10  # ems, below which no text is wrapped


@dataclass(frozen=True)
class Part:
    columns: list[int]  # their places in the whole table
    heading: Lines
    body: Lines


def parts_of(cells: Lines) -> list[Part]:
    """`cells` start with the heading."""
    widths = _column_widths(cells)
    parts = []
    for columns in _column_groups(cells[1:], widths):
        heading, *rows = (_lines(row, columns, widths) for row in cells)
        room = max(PAGE_LINES - len(heading), 1)
        # Only a row that is taller than a page is cut in two.
        pieces = [row[i : i + room] for row in rows for i in range(0, len(row), room)]
        pages = _packed(pieces, len, room)
        parts += [Part(columns, heading, list(chain(*page))) for page in pages]
    return parts


def _column_widths(cells: Lines) -> list[float]:
    """With the least wrapping that keeps the table in one piece, if any does."""
    columns = [(title, max(map(width, {"", *body}))) for title, *body in zip(*cells)]
    room = PAGE_WIDTH - PADDING * len(columns)
    if sum(whole := [max(width(title), body) for title, body in columns]) <= room:
        return whole
    needs = [max(body, *map(width, _words(title))) for title, body in columns]
    caps = range(int(PAGE_WIDTH), NARROWEST, -1)
    cap = next((cap for cap in caps if sum(min(each, cap) for each in needs) <= room), NARROWEST)
    return [min(each, cap) for each in needs]


def _column_groups(rows: Lines, widths: list[float]) -> list[list[int]]:
    """The columns of each part. Those that say which row it is are in all of them."""

    def padded(column: int) -> float:
        return widths[column] + PADDING

    every = range(len(widths))
    if sum(map(padded, every)) <= PAGE_WIDTH:
        return [list(every)]
    keys: list[int] = []
    told_apart = 0
    for column in every:
        if told_apart == len(rows) or sum(map(padded, [*keys, column])) > PAGE_WIDTH / 2:
            break
        if (count := len({tuple(row[i] for i in (*keys, column)) for row in rows})) > told_apart:
            keys, told_apart = [*keys, column], count
    others = (column for column in every if column not in keys)
    groups = _packed(others, padded, PAGE_WIDTH - sum(map(padded, keys)))
    return [sorted(keys + group) for group in groups]


def _lines(row: list[str], columns: list[int], widths: list[float]) -> Lines:
    wrapped = (_wrapped(row[column], widths[column]) for column in columns)
    return list(map(list, zip_longest(*wrapped, fillvalue="")))


def _wrapped(text: str, room: float) -> list[str]:
    if width(text) <= room:
        return [text]
    pieces = chain(*([word] if width(word) <= room else word for word in _words(text)))
    return ["".join(line).rstrip() for line in _packed(pieces, width, room)]


def _words(text: str) -> Sequence[str]:
    """Each with the space or underscore that follows it."""
    return re.split("(?<=[ _])", text)


def _packed(items: Iterable[Item], size: Callable[[Item], float], room: float) -> list[list[Item]]:
    """The items in order, in groups that each fit the room."""
    groups: list[list[Item]] = [[]]
    used = 0.0
    for item in items:
        if groups[-1] and used + size(item) > room:
            groups.append([])
            used = 0.0
        groups[-1].append(item)
        used += size(item)
    return groups
