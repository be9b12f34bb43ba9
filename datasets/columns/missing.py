"""Missing values: the codes that stand for them, and what becomes of their rows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...common.base import Array, Floats, Indices, InputError, Points, listed
from ...common.wording import counted, listing
from ...geometry.metrics import get_metric
from ..matrix import Matrix, as_points
from ..readers.table import Column, Table, are_whole, as_texts, find_names
from .circles import Circles, off_the_globe, unwrapped
from .recipe import Recipe

Codes = dict[str, list[str]]  # by a column's name, or a pattern of names

# What questionnaires and loggers write for "no answer".
USUAL_CODES = (8, 9, 77, 88, 97, 98, 99, 888, 997, 998, 999, 9998, 9999, 99999, 999999)
SCREENED_CELLS, SCREENED_COLUMNS = 200_000, 300  # wider tables hold counts, not answers


def declared_codes(setting: Any) -> Codes:
    """`dataset.missing_values`, which lists codes for all columns or maps columns to theirs."""
    given = setting if isinstance(setting, Mapping) else {"*": setting}
    codes = {str(key): as_texts(np.array(listed(each), object)) for key, each in given.items()}
    return {key: each for key, each in codes.items() if each}


def codes_by_column(codes: Codes, names: Iterable[str]) -> Codes:
    names, found = dict.fromkeys(names), Codes()
    for key, each in codes.items():
        for name in find_names(key, names):
            found[name] = found.get(name, []) + each
    return found


def without_words(table: Table, codes: Codes) -> Table:
    """Codes such as "refused" made blank. They must go before a column's type is judged."""
    columns = dict(table.columns)
    for name, each in codes.items():
        words = [code.lower() for code in each if not _numbers([code])]
        if words and not isinstance(columns[name], np.ndarray):
            import pyarrow as pa
            import pyarrow.compute as pc

            plain = pc.utf8_trim_whitespace(pc.utf8_lower(columns[name]))
            columns[name] = _blank(columns[name], pc.is_in(plain, pa.array(words, plain.type)))
    return replace(table, columns=columns) if codes else table


def without_numbers(table: Table, codes: Codes) -> Table:
    """Codes such as 99 made blank. They must stay until the ids are known, as 99 may be one."""
    columns = dict(table.columns)
    for name, each in codes.items():
        columns[name] = _blank(columns[name], np.isin(table.parse(name)[0], _numbers(each)))
    return replace(table, columns=columns) if codes else table


def matrix_without_codes(matrix: Matrix, codes: Codes, inputs: Iterable[str] = ()) -> Matrix:
    """`codes` may also name other `inputs` than the matrix's own columns."""
    if not codes:
        return matrix
    X, known = matrix.values.copy(), dict.fromkeys([*matrix.features, *matrix.roles, *inputs])
    for key, each in codes.items():
        if 0 in _numbers(each) and not isinstance(X, np.ndarray):
            raise InputError("dataset.missing_values cannot be 0 in a sparse matrix.")
        named = np.isin(matrix.features, find_names(key, known))
        named = named if isinstance(X, np.ndarray) else named[X.indices]
        _stored(X)[np.isin(_stored(X), _numbers(each)) & named] = np.nan
    return replace(matrix, values=X)


def likely_codes_note(matrix: Matrix) -> list[str]:
    """A note if a usual code lies about as far from a column's values as those are spread."""
    X = matrix.values
    if not isinstance(X, np.ndarray) or X.shape[1] > SCREENED_COLUMNS:
        return []
    X = X[:: 1 + X.size // SCREENED_CELLS]
    is_code = np.isin(np.abs(X), USUAL_CODES)
    codes, names = set(), []
    for j in np.flatnonzero(is_code.any(axis=0)):
        if matrix.features[j] not in matrix.levels and (found := _outlying_codes(X[:, j])):
            codes.update(found)
            names.append(matrix.features[j])
    if not codes:
        return []
    shown = ",".join(map(str, sorted(codes)))
    return [
        f"In {listing(names)}, {shown} stands far from all other values and may mean 'no answer'. "
        f"If so, add dataset.missing_values=[{shown}]."
    ]


def _outlying_codes(column: Floats) -> list[int]:
    values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    is_code = np.isin(np.abs(values), USUAL_CODES)
    usual = values[~is_code]
    is_abundance = 2 * counts[values == 0].sum() > counts.sum()  # which has a long, thin tail
    if len(usual) < 2 or 2 * counts[is_code].sum() > counts.sum():
        return []
    distance = np.maximum(values - usual[-1], usual[0] - values)
    is_far = (distance >= 0.75 * np.ptp(usual)) & (distance > 2)
    has_odd_sign = (values < 0) & (usual[0] >= 0)
    # An 8 or a 9 is too common a number to suspect alone, or among measurements.
    is_telling = (np.abs(values) > 9) | ((counts > 1) & are_whole(usual) & ~is_abundance)
    return values[is_code & (is_far | has_odd_sign) & is_telling].astype(int).tolist()


def settle_missing(
    matrix: Matrix, recipe: Recipe, are_new: bool, notes: list[str]
) -> tuple[Points, Indices]:
    """The rows that can be used, and their positions.

    The recipe chooses among listwise deletion, imputation, and keeping blanks for the metric.
    """
    X, names = matrix.values, matrix.features
    n, m = X.shape
    are_places = are_new and get_metric(recipe.metric).on_sphere
    if np.isfinite(_stored(X)).all() and not (are_places and len(off_the_globe(X, recipe)[0])):
        return X, np.arange(n)
    rows, columns = off_the_globe(X, recipe) if are_places else _cells(X, np.isinf(_stored(X)))
    if len(rows) and are_new and 2 * len(set(rows)) <= n:
        faults = [f"{names[j]} is {X[i, j]}" for i, j in zip(rows, columns)]
        notes.append(left_out_note(matrix.places[rows], faults))
        finite = np.delete(np.arange(n), rows)
        X, kept = settle_missing(replace(matrix, values=X[finite]), recipe, are_new, notes)
        return X, finite[kept]
    if len(rows):
        raise InputError(
            f"Column {names[columns[0]]!r} has the value {X[rows[0], columns[0]]} in row "
            f"{matrix.places[rows[0]] + 1:,} of the data. Correct or empty that cell, or list the "
            "column under dataset.ignore."
        )
    is_missing = np.isnan(_stored(X))
    rows, columns = _cells(X, is_missing)
    counts = np.bincount(columns)
    worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    where = listing([f"{names[j]} ({counts[j]:,})" for j in worst])
    blanks = np.bincount(rows, minlength=n)
    if recipe.fills is None and not recipe.keeps_blanks:
        kept = np.flatnonzero(blanks == 0)
        if len(kept) < n / 2 and not are_new:
            raise InputError(
                f"{n - len(kept):,} of {counted(n, 'row')} have missing values, in {where}. List "
                "such columns under dataset.ignore, or set dataset.missing=impute or metric=gower."
            )
        way_out = "" if are_new else "; dataset.missing=impute keeps them"
        notes.append(
            f"Left out {n - len(kept):,} of {n:,} rows for missing values in {where}{way_out}."
        )
        return X[kept], kept
    kept = np.flatnonzero(blanks < m)
    if recipe.fills is None:
        notes.append(f"Rows are compared on the columns that both have. Blanks are in {where}.")
    else:
        X = X.copy()
        _stored(X)[is_missing] = np.asarray(recipe.fills)[columns]
        notes.append(f"Filled in {counted(len(rows), 'blank')}, in {where}.")
        if m == 1 or are_new:  # a row that is asked about gets an answer
            if are_new and len(kept) < n:
                empty = [f"{row + 1:,}" for row in matrix.places[blanks == m]]
                notes.append(f"Placed as typical rows, with no value at all: {listing(empty)}.")
            kept = np.arange(n)
    if len(kept) < n:
        notes.append(f"Left out {counted(n - len(kept), 'row')} with no value at all.")
    return as_points(X[kept]), kept


def left_out_note(places: Indices, faults: Sequence[str]) -> str:
    """On new rows, by their places in the input, each with a value that cannot be used."""
    named = [f"{fault} in row {place + 1:,}" for place, fault in zip(places.tolist(), faults)]
    return f"Left out {counted(len(set(places)), 'row')} with a bad value: {listing(named, 5)}."


def blank_shares(X: Points) -> Floats:
    """Of each column."""
    return np.bincount(_cells(X, np.isnan(_stored(X)))[1], minlength=X.shape[1]) / X.shape[0]


def typical_values(matrix: Matrix, circles: Circles) -> list[float]:
    """What is imputed: each column's median, or the mode of its categories."""
    X = matrix.values
    n, fills = X.shape[0], []
    by_column: Points = X if isinstance(X, np.ndarray) else X.tocsc()
    for j, name in enumerate(matrix.features):
        if isinstance(X, np.ndarray):
            values = X[:, j]
        else:
            values = by_column.data[by_column.indptr[j] : by_column.indptr[j + 1]]
            values = np.pad(values, (0, n - len(values))) if 2 * len(values) >= n else np.zeros(1)
        values = values[np.isfinite(values)]
        if not len(values):
            raise no_values(name)
        values = unwrapped(values, circles[name][1]) if name in circles else values
        is_category = name in matrix.levels
        typical = np.bincount(values.astype(int)).argmax() if is_category else np.median(values)
        least, period = circles.get(name, (0, 0))
        fills.append(float(least + (typical - least) % period if period else typical))
    return fills


def no_values(name: str) -> InputError:
    return InputError(f"Column {name!r} has no values. List it under dataset.ignore.")


def _numbers(codes: list[str]) -> list[float]:
    """Each also as single precision holds it, since -999.9 is then another number."""
    numbers = [float(code) for code in codes if re.fullmatch(r"-?\d+\.?\d*(e[+-]\d+)?", code)]
    return numbers + np.array(numbers, np.float32).tolist()


def _blank(column: Column, mask: Any) -> Column:
    if isinstance(column, np.ndarray):
        return np.where(mask, np.nan, column)
    import pyarrow.compute as pc

    return pc.if_else(mask, "", column)


def _cells(X: Points, mask: Array) -> tuple[Indices, Indices]:
    """The rows and columns of the stored values that `mask` marks."""
    if isinstance(X, np.ndarray):
        return np.divmod(np.flatnonzero(mask), X.shape[1])
    return np.searchsorted(X.indptr, np.flatnonzero(mask), "right") - 1, X.indices[mask]


def _stored(X: Points) -> Floats:
    return X if isinstance(X, np.ndarray) else X.data
