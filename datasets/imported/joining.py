"""Columns from other files, joined to the data's rows by id or else by position."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...common.base import Indices, InputError, listed
from ...common.wording import counted, listing
from ..columns.contents import column_kind
from ..columns.matrix_roles import set_labelings
from ..columns.missing import Codes, codes_by_column, declared_codes, without_numbers, without_words
from ..columns.roles import guessed_label_note
from ..columns.tabular import select_columns
from ..matrix import Matrix
from ..readers.files import TEXT, format_of, split_name
from ..readers.table import Column, Table, find_names
from ..spec import DatasetSpec
from .matching import UNMATCHED, NamedRows, match_by_key, match_by_position, read_table

Joined = list[tuple[str, Table]]  # each file's name and table

_CLUSTERED = ("features", "encode", "days")


def read_joined(spec: DatasetSpec, source: Table | Matrix) -> Joined:
    paths = listed(spec.join or None)
    if not all(isinstance(each, str | os.PathLike) for each in paths):
        raise InputError("dataset.join takes the path of a file, or a list of them.")
    decimal = source.decimal if isinstance(source, Table) else None
    return [(Path(each).name, _read(Path(each).expanduser(), decimal)) for each in paths]


def own_settings(spec: DatasetSpec, source: Table | Matrix, joined: Joined) -> DatasetSpec:
    """The spec without what it says of columns that only the joined files have."""
    if not joined:
        return spec
    if isinstance(source, Table):
        own = dict.fromkeys([*source.columns, *source.vectors])
    else:
        own = dict.fromkeys([*source.features, *(source.unused.columns if source.unused else ())])
    every = own | {name: None for _, table in joined for name in table.columns}

    def of_own(setting: Any) -> Any:
        if isinstance(setting, bool):
            return setting
        find_names(setting, every)  # so that a wrong name is answered from all the columns
        return [each for each in listed(setting) if _matches(each, own)] or None

    changes = {key: of_own(getattr(spec, key)) for key in ("label", "ignore", *_CLUSTERED)}
    changes["text"] = of_own(spec.text) and spec.text
    if spec.days and not changes["days"]:
        changes["date_format"] = None
    if isinstance(codes := spec.missing_values, dict):
        changes["missing_values"] = {name: codes[name] for name in of_own(list(codes)) or ()}
    if isinstance(source, Matrix):
        for key in ("days", "encode" if source.unused else "text"):
            if changes[key]:
                raise InputError(f"For these data, dataset.{key} can only name joined columns.")
    return replace(spec, **changes)


def with_joined(
    matrix: Matrix, joined: Joined, spec: DatasetSpec, own: DatasetSpec, metric: str
) -> Matrix:
    """The matrix that `own` selected, with the joined columns in the roles that `spec` gives."""
    roles = matrix.roles or dict.fromkeys(matrix.features, "feature")
    matrix = replace(matrix, roles=dict(roles), notes=list(matrix.notes))
    rows = NamedRows(
        matrix.places,
        matrix.input_rows,
        matrix.ids,
        matrix.id_name,
        matrix.prose,
        matrix.unused,
        left_join=True,
    )
    if spec.features is not None and not own.features:
        matrix = _without_guessed_features(matrix, own)
    for what, table in joined:
        table = _without_codes(_aligned(table, rows, what, matrix.roles, matrix.notes), spec)
        matrix.roles |= dict.fromkeys(table.columns, "ignored")
        labels = _labels(table, spec, matrix)
        if spec.text and not own.text:
            matrix.text_column = next(iter(_matches(spec.text, table.columns)), matrix.text_column)
        if features := _features(table, spec, own, labels, metric):
            matrix = _with_features(matrix, features)
        described = [name for name in table.columns if matrix.roles[name] != "feature"]
        matrix.unused = _beside(matrix, table.only(described))
        matrix.joined = [*matrix.joined, *described]
        if labels:
            found = matrix.labelings | {name: matrix.unused.columns[name] for name in labels}
            order = [n for each in listed(spec.label) or labels for n in _matches(each, found)]
            set_labelings(matrix, {name: found[name] for name in order})
    return matrix


def codes_among(spec: DatasetSpec, names: Collection[str]) -> Codes:
    """As much of `dataset.missing_values` as concerns these columns."""
    declared = declared_codes(spec.missing_values)
    return {key: codes for key, codes in declared.items() if _matches(key, names)}


def _read(path: Path, decimal: str | None) -> Table:
    table = read_table(path)
    first, *more = table.columns or [""]
    if first and not more and format_of(path) is TEXT and first in table.ids(first):
        table = read_table(path, header=False)  # a word that recurs below is a label, not a title
    table = replace(table, decimal=table.decimal or decimal)
    if table.has_header:
        return table
    # x1 and x2 would be the names of the data's columns too.
    stem, several = split_name(path)[0], len(table.columns) > 1
    names = {old: f"{stem}_{j}" if several else stem for j, old in enumerate(table.columns, 1)}

    def renamed(whole: Table) -> Table:
        columns = {names[old]: cells for old, cells in whole.columns.items() if old in names}
        source = whole.source and renamed(whole.source)
        reread = whole.reread and partial(_reread_as, whole.reread, names)
        return replace(whole, columns=columns, source=source, reread=reread)

    return renamed(table)


def _reread_as(reread: Callable[[str], Column], names: dict[str, str], name: str) -> Column:
    return reread(next(old for old, new in names.items() if new == name))


def _matches(wanted: Any, names: Collection[str]) -> list[str]:
    with suppress(InputError):
        return find_names(wanted, names)
    return []


def _only_here(setting: Any, of_own: Any, table: Table) -> list[str]:
    """The table's columns that a setting names. What fits the data's own columns means those."""
    wanted = [] if isinstance(setting, bool) else listed(setting)
    rest = (each for each in wanted if each not in listed(of_own))
    return [name for each in rest for name in _matches(each, table.columns)]


def _aligned(
    table: Table, rows: NamedRows, what: str, taken: Collection[str], notes: list[str]
) -> Table:
    """The table's new columns, with a row for each of the data's."""
    if not table.n:
        raise InputError(f"There is nothing to join: {what} has no rows.")
    by_key = match_by_key(table, rows, what)
    match = by_key or match_by_position(table, rows, what)
    others = [name for name in table.columns if name != match.key]
    if not (new := [name for name in others if name not in taken]):
        raise InputError(f"There is nothing to join: {what} has no column that the data lack.")
    how = (match.key or "its index") if by_key else "position"
    notes.append(f"Joined {listing(new)} from {what}, by {how}.")
    if known := [name for name in others if name in taken]:
        notes.append(f"Left out {listing(known)} of {what}: the data have such a column already.")
    row_at = np.full(table.input_rows + 1, UNMATCHED)  # the last serves UNMATCHED itself
    row_at[table.places] = np.arange(table.n)
    picked = row_at[match.places]
    if len(blank := rows.kept[picked == UNMATCHED]):
        notes.append(
            f"{what} has no match for {counted(len(blank), 'row')} of the data, such as row "
            f"{blank[0] + 1:,}; its columns are blank there."
        )
    if len(spare := np.setdiff1d(np.arange(table.n), picked)):
        notes.append(
            f"The data have no match for {counted(len(spare), 'row')} of {what}, such as its row "
            f"{table.row_number(spare[0]):,}."
        )
    return Table(
        {name: _cells_at(table.columns[name], picked) for name in new},
        categories=table.categories,
        decimal=table.decimal,
        doubtful=table.doubtful,
    )


def _cells_at(column: Column, rows: Indices) -> Column:
    """Blank where a row is UNMATCHED."""
    blank = rows == UNMATCHED
    if isinstance(column, np.ndarray):
        return np.where(blank, np.nan, column[rows]) if blank.any() else column[rows]
    import pyarrow as pa

    return column.take(pa.array(rows, mask=blank)).fill_null("")


def _without_codes(table: Table, spec: DatasetSpec) -> Table:
    codes = codes_by_column(codes_among(spec, table.columns), table.columns)
    return without_numbers(without_words(table, codes), codes)


def _features(
    table: Table, spec: DatasetSpec, own: DatasetSpec, labels: list[str], metric: str
) -> Matrix | None:
    """The table's columns that are named to be clustered on."""
    named = {key: _only_here(getattr(spec, key), getattr(own, key), table) for key in _CLUSTERED}
    apart = {*labels, *_only_here(spec.ignore, None, table)}
    if both := apart.intersection(n for key in _CLUSTERED for n in listed(getattr(spec, key))):
        raise InputError(f"Column {min(both)!r} cannot be both a feature and a label, or ignored.")
    chosen: dict[str, Any] = {
        key: [n for n in each if n not in apart] for key, each in named.items()
    }
    if not (names := [n for n in table.columns if any(n in each for each in chosen.values())]):
        return None
    wanted = DatasetSpec(**chosen, date_format=spec.date_format if chosen["days"] else None)
    return select_columns(table.only(names), wanted, metric)


def _labels(table: Table, spec: DatasetSpec, matrix: Matrix) -> list[str]:
    """The columns that are named as labelings, or else one that looks like the only one."""
    if spec.label is not None or matrix.labels is not None:
        return _only_here(spec.label, None, table)
    settings = (getattr(spec, key) for key in ("ignore", "text", *_CLUSTERED))
    named = {name for each in settings for name in _only_here(each, None, table)}
    free = (name for name in table.columns if name not in named)
    found = [name for name in free if column_kind(table, name, False) == "label"][:1]
    matrix.notes += map(guessed_label_note, found)
    return found


def _without_guessed_features(matrix: Matrix, own: DatasetSpec) -> Matrix:
    """For when `dataset.features` names joined columns alone."""
    named = (each for each in (own.encode, own.days) if not isinstance(each, bool))
    wanted = {name for each in named for name in _matches(each, matrix.features)}
    stays = np.array([name in wanted for name in matrix.features])
    values = _dense(matrix)
    numbers = {
        name: values[:, j]
        for j, name in enumerate(matrix.features)
        if name not in wanted and name not in matrix.levels
    }
    return replace(
        matrix,
        values=values[:, stays],
        names=[name for name in matrix.features if name in wanted],
        levels={name: each for name, each in matrix.levels.items() if name in wanted},
        roles=matrix.roles | {name: "ignored" for name in matrix.features if name not in wanted},
        unused=_beside(matrix, Table(numbers)),
    )


def _with_features(matrix: Matrix, more: Matrix) -> Matrix:
    return replace(
        matrix,
        values=np.hstack([_dense(matrix), more.values]),
        names=matrix.features + more.features,
        levels=matrix.levels | more.levels,
        units=matrix.units | more.units,
        date_formats=matrix.date_formats | more.date_formats,
        roles=matrix.roles | more.roles,
        notes=matrix.notes + more.notes,
    )


def _dense(matrix: Matrix) -> Any:
    if not isinstance(matrix.values, np.ndarray):
        raise InputError("Joined columns cannot be features of a sparse matrix. Leave them out.")
    return matrix.values


def _beside(matrix: Matrix, table: Table) -> Table:
    """The matrix's unused columns and the table's, whose numbers are read by its own marks."""

    def cells(name: str) -> Column:
        values, words = table.parse(name)
        return table.columns[name] if words.any() or name in table.categories else values

    unused = matrix.unused or Table({}, height=matrix.values.shape[0])
    columns = {name: cells(name) for name in table.columns}
    whole, source = columns, unused.source
    if source:  # which has the rows that were skipped too
        rows = np.full(source.n, UNMATCHED)
        rows[unused.rows] = np.arange(unused.n)
        whole = {name: _cells_at(column, rows) for name, column in columns.items()}
        source = replace(source, columns=source.columns | whole)
    return replace(
        unused,
        columns=unused.columns | columns,
        categories=unused.categories | table.categories.intersection(columns),
        source=source,
        reread=unused.reread and partial(_reread_beside, unused.reread, whole),
    )


def _reread_beside(reread: Callable[[str], Column], joined: dict[str, Column], name: str) -> Column:
    return joined[name] if name in joined else reread(name)
