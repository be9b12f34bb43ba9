"""Matching the rows of another table, such as one of partitions, to a dataset's."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...common.base import Indices, InputError
from ..columns.contents import column_kind, is_named_as_measurement
from ..columns.matrix_roles import as_table
from ..dataset import Dataset
from ..readers.sources import read_annotations
from ..readers.summaries import without_summaries
from ..readers.table import Table, are_whole, factorize

INDEX = None  # stands for a table's index where a column's name could
UNMATCHED = -1


@dataclass(frozen=True)
class Match:
    places: Indices  # for each row of the dataset's matrix, the table's input row
    key: str | None = None  # the column that named the rows


@dataclass(frozen=True)
class NamedRows:
    """The data's rows, with all that may name them. The fields are those of a `Dataset`."""

    kept: Indices
    input_rows: int
    ids: list[str] | None
    id_name: str | None
    prose: list[str] | None
    unused: Table | None
    left_join: bool = False  # rows may share a match, or be UNMATCHED


def rows_of(data: Dataset) -> NamedRows:
    return NamedRows(data.kept, data.input_rows, data.ids, data.id_name, data.prose, data.unused)


def read_table(path: Path, header: bool | None = None) -> Table:
    """A file's table of objects, or an AnnData's `obs`, with no roles given."""
    source = read_annotations(path, header)
    return without_summaries(source) if isinstance(source, Table) else as_table(source)


def match_by_key(table: Table, rows: NamedRows, what: str) -> Match | None:
    """By the dataset's ids or by row numbers, if the table has either."""
    keys = _possible_keys(table)
    if rows.left_join:  # ages may happen to be among the ids
        shared = rows.unused.columns if rows.unused else {}
        keys = [key for key in keys if not key or key in shared or not is_named_as_measurement(key)]
    if rows.prose and not rows.ids:
        sentences = set(rows.prose) - {""}
        if any(not sentences.isdisjoint(table.ids(key)) for key in keys):
            rows = replace(rows, ids=rows.prose)
    row = next((key for key in table.columns if key.lower() == "row"), None)
    for name in ("cluster_id", "cluster") if rows.id_name == "cluster" else (rows.id_name,):
        if rows.ids and name in table.columns:
            needs_numbers = row and len(set(rows.ids)) < len(rows.ids)
            return (
                _by_number(table, row, rows, what)
                if needs_numbers
                else _by_id(table, name, rows, what)
            )
    if row:
        return _by_number(table, row, rows, what)
    known = set(rows.ids or ()) - {""}
    for key in keys:
        is_named_so = key is INDEX and table.index and table.index[0] == rows.id_name
        if known.isdisjoint(table.ids(key)):
            continue
        if not is_named_so and _counts_rows(table, key) and table.ids(key) != rows.ids:
            raise InputError(
                f"In {what}, {key or 'the index'} could number the rows or hold the data's ids. "
                f"Name it {rows.id_name!r} for ids, or 'row' for row numbers."
            )
        return _by_id(table, key, rows, what)
    for key in keys:
        if rows.unused and key in rows.unused.columns:  # which names the data's rows too
            return _by_id(table, key, replace(rows, ids=rows.unused.ids(key)), what)
        if _counts_rows(table, key):
            return _by_number(table, key, rows, what)
    if rows.left_join:  # a date or a remark may never repeat, and yet be no id
        first = next(iter(table.columns), None)
        keys = [key for key in keys if not key or column_kind(table, key, key == first) == "id"]
    return _by_id(table, keys[0], rows, what) if keys and known else None


def match_by_position(table: Table, rows: NamedRows, what: str) -> Match:
    lead = rows.unused.lead if rows.unused else 0
    is_laid_out_alike = (table.lead, table.input_rows) == (lead, rows.input_rows)
    if rows.left_join and not is_laid_out_alike and table.n == len(rows.kept):
        return Match(table.places)  # only one of the two has totals or a row of units
    if table.input_rows != rows.input_rows:
        unit = "rows" if rows.left_join else "labels"
        raise InputError(
            f"{what} has {table.input_rows:,} {unit}, but the data has {rows.input_rows:,} "
            "rows. Give one for each, or add a column of the data's ids or one called 'row'."
        )
    return Match(rows.kept)


def _possible_keys(table: Table) -> list[str | None]:
    """The index, and columns that name or number the rows."""

    def is_key(position: int, name: str) -> bool:
        if column_kind(table, name, position == 0) == "id":
            return 2 * len(factorize(table.columns[name])[1]) > table.n
        may_number = position == 0 and are_whole(table.parse(name)[0].astype(float))
        may_name = may_number or not table.is_numeric(name)
        return may_name and len(factorize(table.columns[name])[1]) == table.n

    several = len(table.columns) > 1
    named = [name for j, name in enumerate(table.columns) if several and is_key(j, name)]
    return [INDEX, *named] if table.index else [*named]


def _numbers(table: Table, key: str | None) -> Indices | None:
    cells = np.take(table.ids(key), table.places)
    return cells.astype(np.int64) if all(c.isdecimal() and len(c) < 18 for c in cells) else None


def _counts_rows(table: Table, key: str | None) -> bool:
    """Whether it holds 0, 1, 2, ... or 1, 2, 3, ... in any order, as pandas and R write them."""
    numbers = _numbers(table, key)
    if numbers is None or numbers.min() > 1:
        return False
    return np.array_equal(np.sort(numbers), numbers.min() + np.arange(table.n))


def _by_number(table: Table, key: str | None, rows: NamedRows, what: str) -> Match:
    numbers = _numbers(table, key)
    if numbers is None:
        raise InputError(f"In {what}, the column {key!r} must hold the rows' numbers, from 1.")
    first = min(int(numbers.min()), 1)
    if numbers.max() - first >= rows.input_rows:
        raise InputError(
            f"{what} has a row {numbers.max():,}, but the data has {rows.input_rows:,} rows."
        )
    wanted = [f"row {row + first}" for row in rows.kept.tolist()]
    given = [f"row {number}" for number in numbers.tolist()]
    positions = _positions(wanted, given, what, rows.left_join)
    return Match(np.append(table.places, UNMATCHED)[positions], key)


def _by_id(table: Table, key: str | None, rows: NamedRows, what: str) -> Match:
    assert rows.ids
    # An exported id that a spreadsheet would take for a formula has gained an apostrophe.
    known = set(rows.ids)
    given = [each if each in known else each.removeprefix("'") for each in table.ids(key)]
    if rows.left_join:  # pandas writes 7.0 for 7 in a column with blanks
        given = [each if each in known else each.removesuffix(".0") for each in given]
    if given == rows.ids:
        return Match(rows.kept, key)
    wanted = [rows.ids[row] for row in rows.kept]
    return Match(_positions(wanted, given, what, rows.left_join), key)


def _positions(wanted: list[str], given: list[str], what: str, left_join: bool) -> Indices:
    uses = Counter(filter(None, given) if left_join else given)
    missing = [each for each in wanted if each not in uses]
    if missing and (not left_join or len(missing) == len(wanted)):
        theirs = f" Its own are named like {given[-1]!r}." if left_join else ""
        raise InputError(
            f"{what} has no row for {len(missing):,} of the data's, such as {missing[0]!r}.{theirs}"
        )
    needs = dict.fromkeys(wanted, 1) if left_join else Counter(wanted)
    if repeated := [each for each, count in needs.items() if max(count, uses[each]) > 1]:
        raise InputError(
            f"The rows of {what} cannot be matched to the data's, because {repeated[0]!r} names "
            "more than one. Make the ids unique, or keep the rows in the data's order."
        )
    place = {each: i for i, each in enumerate(given) if each in uses}
    return np.array([place.get(each, UNMATCHED) for each in wanted])
