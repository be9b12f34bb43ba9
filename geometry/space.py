"""The data with its metric: the one source of distances for clusterers and measures."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from ..common.base import Floats, Indices, InputError, Points, Undefined
from ..common.memo import Memo, lazy
from ..common.threads import thread_map
from .blanks import has_blanks, mark_blanks
from .distances import all_distances, distances_to, squared_norms
from .metrics import BRAY_CURTIS, GIVEN, Metric, get_metric
from .narrow import NarrowRows, is_narrow
from .projections import PrincipalComponents, pca
from .variables import Variable

Result = TypeVar("Result")

DENSE_CELLS = 50_000_000  # the most cells that a sparse matrix is ever expanded to
EIGEN_SIZE = 6_000  # the largest matrix whose eigenvectors are sought
KEPT_ROWS = 10_000  # the most series whose distances are all kept
BLOCK_CELLS = 1 << 18  # distances held at once by a blocked pass


@dataclass(eq=False)
class Space:
    """Rows and the distances between them. `make_space` builds one from plain data.

    `points` are unit vectors under cosine and correlation, and the distance matrix itself
    under `precomputed`. `held` is the same, except that large float32 data stay as they came.
    Indexing it gives rows in float64, without the copy of them all that `points` then makes.
    """

    held: Points
    metric: str = "euclidean"
    variables: tuple[Variable, ...] = ()  # empty where nothing is known of the columns
    graph: Points | None = None  # the user's own neighbour graph, as sparse weights
    exact_graph: bool = False  # whether neighbours must be exact, however many the rows
    origin: tuple[Space, Indices] | None = field(default=None, repr=False)  # if it was taken
    memo: Memo = field(default_factory=Memo, repr=False)
    weights: Floats | None = None  # how many rows each stands for; None is 1 for all

    @property
    def points(self) -> Points:
        return self.held.whole if self.is_narrow else self.held

    @property
    def n(self) -> int:
        return self.held.shape[0]

    @property
    def m(self) -> int:
        return self.held.shape[1]

    @property
    def is_narrow(self) -> bool:
        return isinstance(self.held, NarrowRows)

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.held, (np.ndarray, NarrowRows))

    @property
    def traits(self) -> Metric:
        return get_metric(self.metric)

    @property
    def has_means(self) -> bool:
        return self.traits.has_means

    @property
    def has_coordinates(self) -> bool:
        return self.traits.has_coordinates

    @lazy
    def has_blanks(self) -> bool:
        return self.traits.mixed_columns and has_blanks(self.points)

    @property
    def formula(self) -> int | None:
        """What `tile_distances` needs to measure these points; None if only `distances_to` can."""
        formula = self.traits.formula
        return formula if formula < GIVEN and not self.is_sparse and not self.has_blanks else None

    def cached(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """`compute()`, shared by every clusterer and measure that asks this space for `key`."""
        return self.memo.get(key, compute)

    def take(self, rows: Indices) -> Space:
        """Some of the rows. Of the user's graph they keep the edges among themselves."""
        points = self._rows(rows) if self.has_coordinates else self.points[np.ix_(rows, rows)]
        graph = None if self.graph is None else self.graph[rows][:, rows]
        taken = Space(points, self.metric, self.variables, graph, self.exact_graph, (self, rows))
        taken.weights = None if self.weights is None else self.weights[rows]
        return taken

    def detached(self) -> Space:
        """Without its origin, so that the origin's cache can hold it and make no cycle."""
        return replace(self, origin=None)

    def _rows(self, rows: Indices) -> Points:
        is_array = isinstance(self.held, np.ndarray)
        return self.held.take(rows, axis=0) if is_array else self.held[rows]  # `take` is faster

    def distances_to(self, targets: Indices) -> Callable[[Indices], Floats]:
        """A function from row numbers to their distances to the rows `targets`."""
        if not self.has_coordinates:
            return lambda rows: self.points[np.ix_(rows, targets)]
        if self.traits.of_series and (kept := self._kept_distances) is not None:
            matrix, places = kept
            columns = places[targets]
            return lambda rows: matrix.take(places[rows], axis=0).take(columns, axis=1)
        measure = distances_to(self._rows(targets), self.metric)
        return lambda rows: measure(self._rows(rows))

    @property
    def _kept_distances(self) -> tuple[Floats, Indices] | None:
        """A matrix of all of them, which its resamples share, and these rows' places in it."""
        if self.origin and (kept := self.origin[0]._kept_distances):
            return kept[0], kept[1][self.origin[1]]
        if self.n > KEPT_ROWS:
            return None
        matrix = self.cached("all distances", lambda: all_distances(self.points, self.metric))
        return matrix, np.arange(self.n)

    def map_blocks(
        self,
        function: Callable[[Indices, Floats], Result],
        rows: Indices | None = None,
        targets: Indices | None = None,
    ) -> list[Result]:
        """`function(some rows, their distances to targets)` over `rows`; both default to all."""
        rows = np.arange(self.n) if rows is None else rows
        targets = np.arange(self.n) if targets is None else targets
        measure = self.distances_to(targets)
        step = min(max(32, BLOCK_CELLS // len(targets)), 4096)
        blocks = (rows[start : start + step] for start in range(0, len(rows), step))
        return thread_map(lambda block: function(block, measure(block)), blocks)

    def matrix(self) -> Floats:
        """All n × n distances. Not cached, and not to be changed."""
        if not self.has_coordinates:
            return self.points
        matrix = np.empty((self.n, self.n))
        self.map_blocks(matrix.__setitem__)
        return matrix

    def condensed(self) -> Floats:
        """The distances of all pairs i < j in row order, as from scipy's `pdist`."""
        n = self.n
        pairs = np.empty(n * (n - 1) // 2)

        def fill(rows: Indices, block: Floats) -> None:
            for i, distances in zip(rows.tolist(), block):
                start = i * n - i * (i + 1) // 2
                pairs[start : start + n - i - 1] = distances[i + 1 :]

        self.map_blocks(fill)
        return pairs

    @lazy
    def dense(self) -> Floats:
        """The coordinates as an array, for what cannot be done on distances or sparse rows."""
        if not self.has_coordinates:
            raise Undefined("it needs coordinates, and only distances were given")
        if self.has_blanks:
            raise Undefined("it needs every cell, and some are blank; set dataset.missing=impute")
        self._require_room()
        return self.points.toarray() if self.is_sparse else self.points

    def _require_room(self) -> None:
        if self.is_sparse and self.n * self.m > DENSE_CELLS:
            raise Undefined(f"it needs dense data, and {self.n:,} × {self.m:,} is too large")

    @lazy
    def bounds(self) -> tuple[Floats, Floats]:
        """The least and the greatest value of each column."""
        if self.has_blanks:
            low, high = np.fmin.reduce(self.points), np.fmax.reduce(self.points)
            return np.nan_to_num(low), np.nan_to_num(high)
        low, high = self.held.min(axis=0), self.held.max(axis=0)
        return (low.toarray().ravel(), high.toarray().ravel()) if self.is_sparse else (low, high)

    @lazy
    def extent(self) -> float:
        """The widest range of a column, or the greatest given distance."""
        with np.errstate(over="ignore"):
            return float(np.max(self.bounds[1] - self.bounds[0]))

    @property
    def beyond_arithmetic(self) -> bool:
        """Whether the spread is too large or too small to square."""
        return self.extent > 1e140 or 0 < self.extent < 1e-140

    @lazy
    def diameter_bound(self) -> float:
        """A number that no distance exceeds."""
        if not self.has_coordinates:
            return self.extent
        if self.traits.of_series:  # no warping is worse than none
            return float(np.linalg.norm(self.bounds[1] - self.bounds[0]))
        if self.has_blanks or self.traits.formula == BRAY_CURTIS:
            return 1.0  # these break the triangle inequality, on which the bound below rests
        first = self.distances_to(np.arange(1))
        blocks = np.array_split(np.arange(self.n), 1 + self.n // 4096)
        return 4 * max(float(first(rows).max()) for rows in blocks)  # 1 - cos is a squared length

    @lazy
    def _components(self) -> PrincipalComponents:
        if min(self.n, self.m) > EIGEN_SIZE:
            raise Undefined(f"it needs principal axes, which are limited to {EIGEN_SIZE:,}")
        return pca(self.points if self.is_sparse and self.m > self.n else self.dense)

    @property
    def principal_squares(self) -> Floats:
        """The sum of squares along each principal axis that has any."""
        return self._components.squares

    @property
    def principal(self) -> Floats:
        """The centred rows on those axes."""
        return self._components.scores

    @property
    def principal_axes(self) -> Floats:
        """Those axes, one a row."""
        self._require_room()
        return self._components.axes

    @property
    def compact(self) -> Space:
        """The same distances in few columns: wide data is turned onto its principal axes."""
        return self._turned or self  # caching `self` would make a cycle, which outlives its use

    @lazy
    def _turned(self) -> Space | None:
        cells = self.points.nnz if self.is_sparse else self.n * self.m
        wide = cells > 3 * self.n**2 or (self.is_sparse and self.n <= min(self.m, 300))
        if self.has_means and wide and self.n <= EIGEN_SIZE and self.principal_squares.size:
            return Space(self.principal, self.metric, graph=self.graph, weights=self.weights)
        return None

    def count_distinct(self, enough: int) -> int:
        """The number of different rows, counted no further than `enough`."""
        seen: set[bytes] = set()
        for i in range(self.n):
            if self.is_sparse:
                span = slice(*self.points.indptr[i : i + 2])
                seen.add(self.points.indices[span].tobytes() + self.points.data[span].tobytes())
            else:
                seen.add((self.held[i] + 0.0).tobytes())  # adding 0 turns -0 into 0
            if len(seen) >= enough:
                break
        return len(seen)


def make_space(
    data: Any,
    metric: str = "euclidean",
    variables: tuple[Variable, ...] = (),
    graph: Points | None = None,
    weights: Floats | None = None,
) -> Space:
    """The space of finite `data` under `metric`.

    For `gower` the caller has scaled the columns so that Manhattan distance is Gower's, and NaN
    marks a blank.
    """
    traits = get_metric(metric)
    if is_narrow(data) and traits.takes_narrow and weights is None:
        rows = NarrowRows(np.ascontiguousarray(data, np.float32), traits.unit_rows)
        return Space(rows, metric, variables, tidy_graph(graph, len(rows)))
    if hasattr(data, "tocsr"):
        points = _tidy_sparse(data, metric)
    else:
        points = np.require(data, np.float64, ["C", "W"])
    if traits.amounts_only and (least := points.min()) < 0:
        raise InputError(
            f"metric={metric} compares amounts, but the data go down to {least:g}. Leave out any "
            "preprocessing that centres them, or use metric=manhattan."
        )
    if traits.presence_only:
        points = (points != 0).astype(np.float64)
    if traits.mixed_columns:
        points = mark_blanks(points, variables)
    if traits.centred_rows:
        constant = points.min(axis=1) == points.max(axis=1)
        points = points - points.mean(axis=1, keepdims=True)
        points[constant] = 0
    if traits.unit_rows:
        points = _unit_rows(points)
    space = Space(points, metric, variables, tidy_graph(graph, points.shape[0]), weights=weights)
    return _densified(space) if space.is_sparse and _lies_far_from_zero(space) else space


def tidy_graph(graph: Points | None, n: int) -> Points | None:
    """Symmetric and without loops. An edge that is given both ways has the greater weight."""
    if graph is None:
        return None
    from scipy import sparse

    weights = sparse.csr_array(graph, dtype=np.float64)
    if weights.shape != (n, n):
        shape = " × ".join(f"{each:,}" for each in weights.shape)
        raise InputError(f"The graph is {shape}, but there are {n:,} rows. Give an n × n matrix.")
    if not np.all((weights.data >= 0) & np.isfinite(weights.data)):
        raise InputError("The graph's weights must be finite and not negative. Give 0 for no edge.")
    upper = sparse.triu(weights.maximum(weights.T), 1, format="csr")
    return sparse.csr_array(upper + upper.T)


def _lies_far_from_zero(space: Space) -> bool:
    """Sparse distances subtract squared lengths, which would drown such rows' differences."""
    points = space.points
    has_full_column = points.nnz and np.bincount(points.indices).max() == space.n
    return bool(has_full_column and np.abs(points.data).max() > 1e3 * space.extent > 0)


def _densified(space: Space) -> Space:
    if space.n * space.m > DENSE_CELLS:
        raise InputError(
            "A column of this sparse matrix lies so far from zero that distances would lose their "
            "digits. Subtract its mean, or leave it out."
        )
    return Space(space.dense, space.metric, space.variables, space.graph, weights=space.weights)


def _tidy_sparse(data: Any, metric: str) -> Points:
    from scipy import sparse

    traits = get_metric(metric)
    if traits.centred_rows or traits.of_series or not traits.has_coordinates:
        if data.shape[0] * data.shape[1] > DENSE_CELLS:
            raise InputError(
                f"metric={metric} would make this {data.shape[0]:,} × {data.shape[1]:,} sparse "
                "matrix dense. Use metric=cosine, or reduce it with preprocess=pca."
            )
        return np.ascontiguousarray(data.toarray(), np.float64)
    points = sparse.csr_array(data, dtype=np.float64, copy=True)
    points.sum_duplicates()
    points.eliminate_zeros()
    return points


def _unit_rows(points: Points) -> Points:
    """Rows of length 1. Rows of zeros get an axis of their own: at distance 1 from all others."""
    lengths = np.sqrt(squared_norms(points))
    empty = lengths == 0
    lengths[empty] = 1
    if isinstance(points, np.ndarray):
        unit = points / lengths[:, None]
        return np.column_stack([unit, empty]) if empty.any() else unit
    from scipy import sparse

    points.data /= np.repeat(lengths, np.diff(points.indptr))
    extra = sparse.csr_array(empty[:, None].astype(float))
    return sparse.hstack([points, extra], format="csr") if empty.any() else points
