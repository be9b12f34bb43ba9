"""Weights of rows: counts, or a survey's sampling weights."""

import re

import numpy as np

from ...common.base import Floats, InputError
from ..matrix import Matrix
from ..readers.table import Table, are_whole, find_name, words_of

MOST_LEAST_COUNT = 9  # whole weights that are all above this expand a sample to a population

_PLAINLY = re.compile(r"(sampl(e|ing)|survey|design|post ?strat\w*) (weight|wt|wgt)s?|[pf]weight")
_PERHAPS = re.compile(r"(.* )?(weight|wt|wgt|wght)s?( \w+)?")


def looks_like_weights(table: Table, name: str) -> bool:
    """Kilograms may have the name too, but seldom the mean of 1 that these are given."""
    if _PLAINLY.fullmatch(words := words_of(name)):
        return True
    if not _PERHAPS.fullmatch(words) or are_whole(values := table.parse(name)[0]):
        return False
    others = (table.parse(each)[0][:200] for each in table.columns if each != name)
    is_survey = 2 * sum(len(np.unique(each)) <= 12 for each in others) > len(table.columns)
    return np.nanmin(values) >= 0 and abs(np.nanmean(values) - 1) < (0.2 if is_survey else 0.002)


def given_weights(matrix: Matrix, column: str) -> tuple[str, Floats]:
    """The column's own name, and a weight for each row of the matrix; 0 for a blank."""
    table = matrix.unused or Table({})
    name = find_name(column, table.columns)
    weights = np.nan_to_num(table.numbers(name).astype(float), posinf=-1)
    if (weights < 0).any():
        row = table.row_number(int((weights < 0).argmax()))
        raise InputError(f"The weight in row {row:,} of the data is negative or infinite.")
    return name, weights


def as_used(name: str, weights: Floats) -> tuple[Floats, str]:
    """Positive weights, and a note. Sampling weights get a mean of 1, as they add no evidence."""
    if not len(weights):
        raise InputError(f"Column {name!r} has no weight above 0.")
    if are_whole(weights) and weights.min() <= MOST_LEAST_COUNT:
        return weights, f"Each row counts as often as {name} says: {weights.sum():,.0f} in all."
    scaled = weights / weights.mean()
    effective = len(scaled) / np.mean(scaled**2)  # Kish's (1965) effective sample size
    return scaled, f"Rows are weighted by {name}, and tell as much as {effective:,.0f} equal ones."
