"""A dataset's columns by their type: as variables of its matrix, and in the user's own terms."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...common.base import Array, Floats, InputError, Points
from ...geometry.metrics import get_metric
from ...geometry.variables import Kind, Variable
from ..readers.dates import as_days
from ..readers.table import Column, Table, are_whole, factorize
from .answers import answer_for
from .contents import column_kind, has_few_values
from .recipe import Recipe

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
    question: str | None = None  # its wording in a survey
    are_answers: bool = False  # whether the levels are a question's, in their order
    circle: tuple[float, ...] = ()  # of angles, the least value and the period


def variables_of(X: Points, recipe: Recipe) -> tuple[Variable, ...]:
    metric = get_metric(recipe.metric)
    is_too_wide = recipe.width > MOST_VARIABLES and not metric.mixed_columns
    if not isinstance(X, np.ndarray) or not metric.has_coordinates or is_too_wide:
        return ()

    def kind(name: str, start: int) -> Kind:
        if name in recipe.levels:
            return "categorical" if recipe.one_hot else "ordinal"
        if name in recipe.circles:
            return "numeric"
        return "ordinal" if is_stepped(X[:, start], bool(recipe.gower)) else "numeric"

    bounds = recipe.bounds.tolist()
    return tuple(
        Variable(name, kind(name, start), start, stop)
        for name, start, stop in zip(recipe.features, bounds, bounds[1:])
    )


def is_stepped(column: Floats, rescaled: bool) -> bool:
    """Whether a few whole values recur. Rescaling hides whether they were whole."""
    for values in (column[:200], column):  # the first rows settle most measurements
        values = values[~np.isnan(values)]
        if not (rescaled or are_whole(values)) or len(steps := np.unique(values)) > MOST_STEPS:
            return False
    return 2 * len(steps) <= len(values)


def feature_attributes(X: Points, recipe: Recipe) -> tuple[Attribute, ...]:
    if not isinstance(X, np.ndarray) or not get_metric(recipe.metric).has_coordinates:
        return ()
    columns = zip(recipe.features, recipe.decode(X).T)
    return tuple(feature_attribute(name, values, recipe) for name, values in columns)


def feature_attribute(name: str, values: Floats, recipe: Recipe) -> Attribute:
    """`values` are the feature's column of `recipe.decode`."""
    if name in recipe.levels:
        codes = np.nan_to_num(values, nan=-1).astype(np.int32)
        found = Attribute(name, "category", codes, tuple(recipe.levels[name]))
    elif name in recipe.date_formats:
        found = Attribute(name, "date", values.astype("datetime64[D]"))
    else:
        found = Attribute(name, "number", values, circle=tuple(recipe.circles.get(name, ())))
    return _with_wording(found, recipe)


def as_answers(column: Attribute) -> Attribute:
    """A column with a few numbers as categories, in their order."""
    codes, levels = factorize(column.values)
    return replace(column, kind="category", values=codes, levels=tuple(levels), are_answers=True)


def _with_wording(column: Attribute, source: Recipe | Table) -> Attribute:
    """With its question, and with its answers in place of their numbers if they are few."""
    question, answers = source.questions.get(column.name), source.answers.get(column.name, {})
    if answers and column.kind == "number" and len(np.unique(column.values)) <= MOST_STEPS + 3:
        column = as_answers(column)
    levels = tuple(answer_for(level, answers) for level in column.levels)
    return replace(column, levels=levels, question=question)


def other_attributes(table: Table) -> tuple[Attribute, ...]:
    """The table's columns, less its ids, its free text and the entries of its vectors."""
    entries = {name for names in table.vectors.values() for name in names}
    found = (_attribute(table, name) for name in table.columns if name not in entries)
    return tuple(each for each in found if each)


def _attribute(table: Table, name: str) -> Attribute | None:
    if (kind := column_kind(table, name, is_first=False)) in ("id", "empty"):
        return None
    if found := _measured(table, name, kind):
        return _with_wording(found, table)
    is_free_text = kind != "label" and not has_few_values(table, name)
    return None if is_free_text else _with_wording(_categories(table, name), table)


def any_attribute(table: Table, name: str) -> Attribute:
    kind = column_kind(table, name, is_first=False)
    return _with_wording(_measured(table, name, kind) or _categories(table, name), table)


def _measured(table: Table, name: str, kind: str) -> Attribute | None:
    """A column of numbers, or of dates that can be read."""
    if kind == "number":
        return Attribute(name, "number", table.parse(name)[0].astype(float))
    if kind == "date":
        with suppress(InputError):  # such as a day and month that could be swapped
            return Attribute(name, "date", as_days(table, name)[0].astype("datetime64[D]"))
    return None


def _categories(table: Table, name: str) -> Attribute:
    codes, levels = factorize(table.columns[name])
    return Attribute(name, "category", codes, tuple(levels))


def known_kinds(column: Column) -> dict[int, str]:
    """By row, the cells that are filled. As in scikit-learn, -1 stands for an unknown kind."""
    codes, kinds = factorize(column)
    named = {row: kinds[codes[row]] for row in np.flatnonzero(codes >= 0).tolist()}
    return {row: kind for row, kind in named.items() if kind != "-1"}
