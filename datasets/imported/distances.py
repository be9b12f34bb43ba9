"""Checking a matrix of distances that was made elsewhere."""

import math

import numpy as np

from ...common.base import Array, Floats, InputError, Points
from ..matrix import Matrix
from ..readers.limits import check_shape

ROUNDING = 1e-6  # of the greatest distance: what single precision leaves behind
BLOCK_ROWS = 256


def checked_distances(D: Points, ids: list[str] | None) -> Floats:
    """`D` exactly symmetric with a zero diagonal. It is copied only if that changes it."""
    n, m = D.shape
    if n != m:
        raise InputError(
            f"metric=precomputed needs a square matrix of distances, and this has {n:,} rows and "
            f"{m:,} columns of numbers. For coordinates, choose another metric."
        )
    if not isinstance(D, np.ndarray):
        if D.nnz < n * (n - 1) // 2:
            raise InputError("metric=precomputed needs every distance, and this matrix is sparse.")
        check_shape(n, n)
        D = D.toarray()
    if np.isnan(D).any():  # one triangle is enough
        D = np.where(np.isnan(D), D.T, D)
        np.fill_diagonal(D, np.nan_to_num(D.diagonal()))

    def describe(i: int, j: int) -> str:
        row, column = (repr(ids[each]) if ids else each + 1 for each in (i, j))
        return f"row {row}, column {column} is {'missing' if np.isnan(D[i, j]) else D[i, j]}"

    def refuse(wrong: Array, start: int, rule: str, mirror: bool = False) -> None:
        if wrong.any():
            i, j = divmod(int(wrong.argmax()) + start * n, n)
            other = f" and {describe(j, i)}" if mirror else ""
            raise InputError(f"Distances must {rule}, but {describe(i, j)}{other}.")

    refuse(~np.isfinite(D), 0, "be finite numbers")
    noise = ROUNDING * max(D.max(), 0)
    if abs(D[worst := int(np.abs(D.diagonal()).argmax()), worst]) > noise:
        raise InputError(
            f"Distances must be 0 on the diagonal, but {describe(worst, worst)}. If these are "
            "similarities, turn them into distances first."
        )
    exact = not D.diagonal().any()
    for start in range(0, n, BLOCK_ROWS):
        rows, mirrored = D[start : start + BLOCK_ROWS], D[:, start : start + BLOCK_ROWS].T
        refuse(rows < -noise, start, "not be negative")
        refuse(np.abs(rows - mirrored) > noise, start, "be symmetric", mirror=True)
        exact = exact and rows.min() >= 0 and np.array_equal(rows, mirrored)
    if not exact:
        D = np.ascontiguousarray(D + D.T)
        D /= 2
        np.maximum(D, 0, out=D)
        np.fill_diagonal(D, 0)
    if _is_neighbour_graph(D, noise):
        raise InputError(
            "Most of these distances are 0, also between objects that differ. This looks like a "
            "neighbour graph. Give all the distances, or the coordinates with dataset.graph."
        )
    return D


def _is_neighbour_graph(D: Floats, noise: float) -> bool:
    """Duplicates make zeros too, but two objects at no distance have the same distances to all."""
    rows = D[:BLOCK_ROWS]
    if 2 * np.count_nonzero(rows) >= rows.size - len(rows):
        return False
    farthest_twin = len(D) - 1 - (rows[:, ::-1] == 0).argmax(axis=1)
    return bool((np.abs(rows - D[farthest_twin]) > noise).any())


def unfolded(matrix: Matrix) -> Matrix:
    """The square, if this is a condensed distance matrix: one triangle, as from scipy's `pdist`."""
    count, columns = matrix.values.shape
    n = (1 + math.isqrt(1 + 8 * count)) // 2
    is_alone = columns == 1 and len(matrix.roles) <= 1 + bool(matrix.ids)
    if not is_alone or count < 3 or n * (n - 1) != 2 * count:
        return matrix
    from scipy.spatial.distance import squareform

    check_shape(n, n)
    return Matrix(squareform(matrix.values[:, 0]), notes=matrix.notes)


def from_pairs(first: list[str], second: list[str], distances: Floats) -> Matrix:
    """The square matrix of a list of pairs. Objects are in the order in which they first appear."""
    ids = list(dict.fromkeys(name for pair in zip(first, second) for name in pair))
    check_shape(len(ids), len(ids))
    place = {name: i for i, name in enumerate(ids)}
    cells = [place[name] for name in first], [place[name] for name in second]
    D = np.full((len(ids), len(ids)), np.nan)
    D[cells] = distances
    if (differs := ~np.isclose(D[cells], distances, equal_nan=True)).any():
        row = differs.argmax()
        raise InputError(f"The pair {first[row]!r}, {second[row]!r} has two distances. Keep one.")
    return Matrix(D, ids, ids=ids, id_name="id")


def looks_like_distances(X: Points) -> bool:
    if not isinstance(X, np.ndarray) or X.shape[0] != X.shape[1] or len(X) < 4:
        return False
    return bool(not X.diagonal().any() and (X[0, 1:] > 0).all() and np.allclose(X[0], X[:, 0]))
