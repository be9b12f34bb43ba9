"""A dataset's columns by their type: as variables of its matrix, and in the user's own terms."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...common.base import Array, Floats, InputError, Points
from ...geometry.metrics import get_metric
from ...geometry.variables import Kind, Variable
from ..readers.dates import as_days
from ..readers.table import Column, Table, are_whole, factorize
from .recipe import Recipe
from .roles import column_kind, has_few_values

MOST_STEPS = 11  # of an ordinal variable: a scale from 0 to 10
MOST_VARIABLES = 2_000


@dataclass(frozen=True, eq=False)
class Attribute:
    """One column, with a value for each row that was clustered.

    Numbers are floats with NaN for blanks, dates `datetime64[D]` with NaT, and categories are
    codes into `levels` with -1.
    """

    name: str
    kind: Literal["number", "category", "date"]
    values: Array
    levels: tuple[str, ...] = ()


def variables_of(X: Points, recipe: Recipe) -> tuple[Variable, ...]:
    metric = get_metric(recipe.metric)
    is_too_wide = recipe.width > MOST_VARIABLES and not metric.mixed_columns
    if not isinstance(X, np.ndarray) or not metric.has_coordinates or is_too_wide:
        return ()

    def kind(name: str, start: int) -> Kind:
        if name in recipe.levels:
            return "categorical" if recipe.one_hot else "ordinal"
        return "ordinal" if _is_stepped(X[:, start], bool(recipe.gower)) else "numeric"

    bounds = recipe.bounds.tolist()
    return tuple(
        Variable(name, kind(name, start), start, stop)
        for name, start, stop in zip(recipe.features, bounds, bounds[1:])
    )


def _is_stepped(column: Floats, rescaled: bool) -> bool:
    """Whether a few whole values recur. Rescaling hides whether they were whole."""
    for values in (column[:200], column):  # the first rows settle most measurements
        values = values[~np.isnan(values)]
        steps = np.unique(values)
        if len(steps) > MOST_STEPS or not (rescaled or are_whole(steps)):
            return False
    return 2 * len(steps) <= len(values)


def feature_attributes(X: Points, recipe: Recipe) -> tuple[Attribute, ...]:
    if not isinstance(X, np.ndarray) or not get_metric(recipe.metric).has_coordinates:
        return ()

    def attribute(name: str, values: Floats) -> Attribute:
        if name in recipe.levels:
            codes = np.nan_to_num(values, nan=-1).astype(np.int32)
            return Attribute(name, "category", codes, tuple(recipe.levels[name]))
        if name in recipe.date_formats:
            return Attribute(name, "date", values.astype("datetime64[D]"))
        return Attribute(name, "number", values)

    return tuple(map(attribute, recipe.features, recipe.decode(X).T))


def other_attributes(table: Table) -> tuple[Attribute, ...]:
    """The table's columns, less its ids, its free text and the entries of its vectors."""
    entries = {name for names in table.vectors.values() for name in names}
    found = (_attribute(table, name) for name in table.columns if name not in entries)
    return tuple(each for each in found if each)


def _attribute(table: Table, name: str) -> Attribute | None:
    kind = column_kind(table, name, is_first=False)
    if kind == "number":
        return Attribute(name, "number", table.parse(name)[0].astype(float))
    if kind == "date":
        with suppress(InputError):  # such as a day and month that could be swapped
            return Attribute(name, "date", as_days(table, name)[0].astype("datetime64[D]"))
    if kind in ("id", "empty") or not (kind == "label" or has_few_values(table, name)):
        return None
    codes, levels = factorize(table.columns[name])
    return Attribute(name, "category", codes, tuple(levels))


def known_kinds(column: Column) -> dict[int, str]:
    """By row, the cells that are filled. As in scikit-learn, -1 stands for an unknown kind."""
    codes, kinds = factorize(column)
    named = {row: kinds[codes[row]] for row in np.flatnonzero(codes >= 0).tolist()}
    return {row: kind for row, kind in named.items() if kind != "-1"}
