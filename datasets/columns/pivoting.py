"""Pivoting from long to wide: from a row for each object and step to one for each object."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ...common.base import Indices, InputError
from ...common.wording import listing, quoted
from ..readers.cells import clock_hours, is_date
from ..readers.dates import as_days
from ..readers.limits import check_shape
from ..readers.table import Table, distinct_cells, factorize
from .contents import column_kind

FULL = 0.8  # the share of all pairs of an id and a step that a long table has
MOST_COLUMNS = 30  # of a table that is examined for being long
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def pivoted(table: Table, key: str, id_column: str | None) -> Table:
    """Each column of numbers that varies within an id becomes one for each value of `key`."""
    key = table.find(key)
    name = table.find(id_column) if id_column else _repeated_id(table, key)
    if not name or name == key:
        raise InputError("dataset.pivot needs the column that names each object. Set dataset.id.")
    ids = np.array(table.ids(name))[table.places]
    (rows, firsts), (steps, titles) = _by_appearance(ids), _steps(table, key)
    if (blank := (steps < 0) | (ids == "")).any():
        number = table.row_number(int(blank.argmax()))
        raise InputError(f"Row {number:,} of the data lacks its {name} or its {key}. Fill it in.")
    check_shape(len(firsts), len(titles))
    cells, counts = np.unique(rows * len(titles) + steps, return_counts=True)
    if counts.max() > 1:
        row, step = divmod(int(cells[counts.argmax()]), len(titles))
        raise InputError(
            f"{name} {quoted(str(ids[firsts[row]]))} has {counts.max():,} rows with {key} "
            f"{quoted(titles[step])}. dataset.pivot needs at most one; add them up or average them."
        )
    wide = Table({}, decimal=table.decimal, doubtful=table.doubtful, notes=table.notes)
    dropped = []
    for each in (each for each in table.columns if each != key):
        codes = factorize(table.columns[each])[0]
        if each == name:
            import pyarrow as pa

            wide.columns[name] = pa.chunked_array([ids[firsts].tolist()])
        elif (codes == codes[firsts][rows]).all():
            wide.columns[each] = table.columns[each].take(firsts)
        elif column_kind(table, each, False) == "number":
            spread = np.full((len(titles), len(firsts)), np.nan)
            spread[steps, rows] = table.numbers(each)
            wide.vectors[each] = [f"{each}_{title}" for title in titles]
            wide.columns.update(zip(wide.vectors[each], spread))
        else:
            dropped.append(each)
    if not wide.vectors:
        raise InputError(f"dataset.pivot found no column of numbers that varies within a {name}.")
    note = f"Made one row for each {name}, with {listing(list(wide.vectors))} at each {key}"
    note += f" from {titles[0]} to {titles[-1]}."
    wide.notes.append(f"{note} Left out {listing(dropped)}." if dropped else note)
    return wide


def _by_appearance(values: np.ndarray) -> tuple[Indices, Indices]:
    """Codes in the order in which the rows first meet them, and those first rows."""
    _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[codes], np.sort(firsts)


def _steps(table: Table, key: str) -> tuple[Indices, list[str]]:
    """In the order of their numbers, times or dates, and else of their appearance."""
    codes, titles = factorize(table.columns[key])
    if table.is_numeric(key) or not titles or (codes < 0).any():
        return codes, titles
    firsts = np.unique(codes, return_index=True)[1]
    places: Any = _places_by_text(titles)
    if places is None:
        places = as_days(table, key)[0][firsts] if is_date(titles[0]) else firsts
    order = np.array(sorted(range(len(titles)), key=lambda at: (places[at], titles[at])))
    return np.argsort(order)[codes], [titles[at] for at in order]


def _places_by_text(titles: list[str]) -> list[Any] | None:
    """Of times of day, months, days of the week, and numbered words such as `week 12`."""
    if None not in (hours := list(map(clock_hours, titles))):
        return hours
    for names in (MONTHS, WEEKDAYS):
        if all(title[:3].lower() in names and title.isalpha() for title in titles):
            return [names.index(title[:3].lower()) for title in titles]
    is_numbered = len({re.sub(r"\d+", "0", title) for title in titles}) == 1
    if not is_numbered or is_date(titles[0]):
        return None
    # A year counts first, wherever it stands.
    numbers = [list(map(int, re.findall(r"\d+", title))) for title in titles]
    return [sorted(each, key=lambda number: number < 1000) for each in numbers]


def with_steps(wide: Table, features: list[str]) -> Table:
    """New rows that were pivoted, with a blank for each step that they all lack."""
    steps = (name for name in features if name.startswith(tuple(f"{v}_" for v in wide.vectors)))
    return replace(wide, columns=dict.fromkeys(steps, np.full(wide.n, np.nan)) | wide.columns)


def _repeated_id(table: Table, but: str | None = None) -> str | None:
    """A column that is named as an id or else, with a key, the first one of text."""
    kinds = {name: column_kind(table, name, False) for name in table.columns if name != but}
    named = [n for n in kinds if kinds[n] == "id"] + [n for n in kinds if kinds[n] == "text"]
    repeated = (n for n in named if 2 * len(factorize(table.columns[n])[1]) <= table.n)
    return next(repeated, None)


def long_table_note(table: Table, names: list[str]) -> list[str]:
    """If one of these columns repeats, and another tells its rows apart in the same way for all."""
    if len(table.columns) > MOST_COLUMNS or table.n < 24:
        return []
    coded = cache(lambda name: distinct_cells(table.columns[name]))
    for name in names:
        rows, ids = coded(name)
        for key in table.columns if 3 <= len(ids) <= table.n / 3 else ():
            steps, titles = coded(key)
            pairs = len(ids) * len(titles)
            is_full = FULL * pairs <= table.n <= pairs and key != name
            if is_full and len(np.unique(rows.astype(int) * len(titles) + steps)) == table.n:
                return [
                    f"Each {name} repeats, with a row for each {key}. To cluster those, not the "
                    f"rows, add dataset.pivot={key} dataset.id={name}."
                ]
    return []
