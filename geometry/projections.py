"""Rows on a few axes: principal components of coordinates, and classical scaling of distances."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..common.base import Floats, Points
from ..common.memo import lazy
from .narrow import as_array
from .sampling import generator

# Up to these sizes a matrix is decomposed whole, even if only its leading axes are wanted.
WHOLE_SIDE, ROUGH_WHOLE_SIDE = 2_000, 400
ROUGH_PASSES = 6
BLOCK_CELLS = 1 << 20  # rows are centred a block at a time, so the data are never copied whole


@dataclass(eq=False)
class PrincipalComponents:
    """The axes along which `points` vary, longest first. Their signs are arbitrary."""

    points: Points
    centre: Floats
    squares: Floats  # the sum of squares along each axis
    vectors: Floats  # the axes as columns or, if `of_rows`, the scores scaled to length 1
    of_rows: bool = False

    @lazy
    def axes(self) -> Floats:
        """[axis, column], each of length 1."""
        if not self.of_rows:
            return self.vectors.T
        weights = self.vectors / np.sqrt(self.squares)
        return _Centred(self.points, self.centre).transposed_times(weights).T

    @lazy
    def scores(self) -> Floats:
        """[row, axis]: the centred rows on the axes."""
        if self.of_rows:
            return np.ascontiguousarray(self.vectors * np.sqrt(self.squares))
        if not isinstance(self.points, np.ndarray) and self.points.shape[1] > WHOLE_SIDE:
            return _Centred(self.points, self.centre).times(self.vectors)
        return np.concatenate([block @ self.vectors for block in _blocks(self.points, self.centre)])

    @lazy
    def total(self) -> float:
        """The sum of squares about the centre, along these axes and all others."""
        if isinstance(self.points, np.ndarray):
            return float(sum(np.vdot(each, each) for each in _blocks(self.points, self.centre)))
        values = self.points.data
        return float(values @ values - self.points.shape[0] * self.centre @ self.centre)


def pca(points: Points, count: int | None = None, *, rough: bool = False) -> PrincipalComponents:
    """The `count` leading principal components, or all, of dense or sparse rows.

    Axes without variance are left out. `rough` spends a fixed, small effort on large data: axes
    that stand out are found well, and those within the noise only span about the right variance.
    """
    n, m = points.shape
    centre = np.asarray(points.mean(axis=0, dtype=np.float64)).ravel()
    quick_side = WHOLE_SIDE if isinstance(points, np.ndarray) and not rough else ROUGH_WHOLE_SIDE
    whole = count is None or min(n, m) <= max(quick_side, count + 1)
    if whole:
        products = _gram_matrix(points, centre) if m > n else _scatter_matrix(points, centre)
        values, vectors = _descending(*np.linalg.eigh(products))
    else:
        assert count is not None
        centred = _Centred(points, centre)
        solve = _randomised_eigenpairs if rough else _lanczos_eigenpairs
        values, vectors = solve(lambda v: centred.transposed_times(centred.times(v)), m, count)
    kept = np.flatnonzero(values > max(values[0], 0) * 1e-14 * min(n, m))[:count]
    return PrincipalComponents(points, centre, values[kept], vectors[:, kept], whole and m > n)


class Scaling(NamedTuple):
    points: Floats  # [row, axis]
    squares: Floats  # the sum of squares along each axis
    total: float  # along all the real axes that were found, kept or not
    distortion: float  # along the longest imaginary axis; a shorter real one may be an artefact


def classical_scaling(distances: Floats, count: int, *, rough: bool = False) -> Scaling:
    """Points on at most `count` axes whose Euclidean distances best match `distances`.

    After Torgerson (1952). `rough` is as for `pca`. Equal rows give no axis at all.
    """
    products = np.square(distances)
    means = products.mean(axis=0)
    products -= means
    products -= (means - means.mean())[:, None]
    products *= -0.5
    if rough and len(products) > max(ROUGH_WHOLE_SIDE, count):
        values, vectors = _randomised_eigenpairs(products.__matmul__, len(products), count)
    else:
        values, vectors = _descending(*np.linalg.eigh(products))
    real = values[values > 1e-10 * max(values[0], 0)]
    squares = real[:count]
    points = vectors[:, : len(squares)] * np.sqrt(squares)
    return Scaling(points, squares, float(real.sum()), max(-float(values[-1]), 0.0))


class _Centred:
    """Products with the centred rows. Sparse ones stay sparse."""

    def __init__(self, points: Points, centre: Floats) -> None:
        dense = isinstance(points, np.ndarray)
        self.rows = points - centre if dense else points
        self.offset = np.zeros_like(centre) if dense else centre

    def times(self, vectors: Floats) -> Floats:
        return self.rows @ vectors - self.offset @ vectors

    def transposed_times(self, vectors: Floats) -> Floats:
        return self.rows.T @ vectors - np.multiply.outer(self.offset, vectors.sum(axis=0))


def _blocks(points: Points, centre: Floats) -> Iterator[Floats]:
    step = max(BLOCK_CELLS // points.shape[1], 1024)
    for start in range(0, points.shape[0], step):
        yield as_array(points[start : start + step]) - centre


def _scatter_matrix(points: Points, centre: Floats) -> Floats:
    return np.asarray(sum(block.T @ block for block in _blocks(points, centre)))


def _gram_matrix(points: Points, centre: Floats) -> Floats:
    if isinstance(points, np.ndarray):
        centred = points - centre
        return centred @ centred.T
    products = (points @ points.T).toarray()
    products += products.mean() - products.mean(axis=0) - products.mean(axis=1)[:, None]
    return products


def _descending(values: Floats, vectors: Floats) -> tuple[Floats, Floats]:
    return values[::-1], vectors[:, ::-1]


def _lanczos_eigenpairs(
    multiply: Callable[[Floats], Floats], size: int, count: int
) -> tuple[Floats, Floats]:
    from scipy.sparse.linalg import LinearOperator, eigsh

    start = generator("axes").normal(size=size)
    if not multiply(start).any():  # all rows are equal, and Lanczos could not begin
        return np.zeros(1), start[:, None]
    return _descending(*eigsh(LinearOperator((size, size), multiply, dtype=float), count, v0=start))


def _randomised_eigenpairs(
    multiply: Callable[[Floats], Floats], size: int, count: int
) -> tuple[Floats, Floats]:
    """Those of greatest magnitude, by subspace iteration (Halko, Martinsson and Tropp 2011)."""
    basis = generator("axes").normal(size=(size, count))
    for _ in range(ROUGH_PASSES):
        basis = np.linalg.qr(multiply(basis))[0]
    values, turn = _descending(*np.linalg.eigh(basis.T @ multiply(basis)))
    return values, basis @ turn
