"""One order of the columns, found from their content, and without exact copies.

The order decides how rows sort, which noise a value gets and how sums round. Where clusters are
not clear-cut, any of those can change the answer.
"""

from collections import Counter
from collections.abc import Iterable
from hashlib import sha256

import numpy as np

from ...common.base import Floats, Indices, Points
from ...geometry.distances import squared_norms
from ...geometry.sampling import generator
from ...geometry.variables import Variable

PROBE_ROWS = 3_000
REFINEMENTS = 3
TOLERANCE = 1e-9  # statistics that are closer may differ only by the order of the rows


def or_plain(variables: tuple[Variable, ...], X: Points) -> tuple[Variable, ...]:
    """`variables`, or else one for each column, named as in a file without a header."""
    return variables or tuple(Variable(f"x{j + 1}", "numeric", j, j + 1) for j in range(X.shape[1]))


def side_by_side(variables: Iterable[Variable]) -> tuple[Indices, tuple[Variable, ...]]:
    """The columns of some variables, and those variables in a matrix of only these columns."""
    columns, moved = list[int](), []
    for each in variables:
        start = len(columns)
        columns += range(each.start, each.stop)
        moved.append(each.at(start))
    return np.array(columns, int), tuple(moved)


def canonical_order(X: Points, variables: tuple[Variable, ...]) -> list[Variable]:
    """One of each distinct variable, by falling variance.

    The order is the same for any order of the columns, and under a common rescaling and shift.
    """
    probe, variables = X[:: -(-X.shape[0] // PROBE_ROWS)], or_plain(variables, X)
    digests = _digests(probe, variables)
    counts = Counter(digests.values())
    alike = [each for each in variables if counts[digests[each]] > 1]
    digests |= {each: digests[each] + whole for each, whole in _digests(X, alike).items()}
    distinct = list({digests[each]: each for each in reversed(variables)}.values())
    columns, moved = side_by_side(distinct)
    colours = _colours(probe[:, columns].astype(float)).tolist()
    keys = {each: (colours[at.columns], digests[each]) for each, at in zip(distinct, moved)}
    return sorted(distinct, key=keys.__getitem__)


def _digests(X: Points, variables: Iterable[Variable]) -> dict[Variable, bytes]:
    by_column = X if isinstance(X, np.ndarray) else X.tocsc()

    def content(each: Variable) -> bytes:
        if isinstance(by_column, np.ndarray):
            return (by_column[:, each.columns] + 0.0).tobytes()  # adding 0 turns -0 into 0
        span = slice(by_column.indptr[each.start], by_column.indptr[each.stop])
        return by_column.indices[span].astype(np.int64).tobytes() + by_column.data[span].tobytes()

    return {each: sha256(content(each)).digest() for each in variables}


def _colours(points: Points) -> Indices:
    """Each column's rank by variance, with ties broken by colour refinement.

    Flags and standardized columns tie. They are told apart by the rows in which they are high,
    which are told apart by their values in the columns of each colour.
    """
    if isinstance(points, np.ndarray):
        points = np.nan_to_num(points - np.fmin.reduce(points))
    n, m = points.shape
    means = np.asarray(points.mean(axis=0)).ravel()
    colours = _refined(np.zeros(m, int), means**2 - squared_norms(points.T) / n)
    for _ in range(REFINEMENTS):
        scores = points @ generator("columns").random(m)[colours]
        colours = _refined(colours, (2 + np.sin(scores / (scores.std() or 1))) @ points)
    return colours


def _refined(colours: Indices, values: Floats) -> Indices:
    """Ranks by colour and then by value, which are equal where both are."""
    order = np.lexsort((values, colours))
    close = np.isclose(values[order[1:]], values[order[:-1]], rtol=TOLERANCE, atol=0)
    rises = (np.diff(colours[order]) > 0) | ~close
    return np.append(0, rises.cumsum())[np.argsort(order)]
