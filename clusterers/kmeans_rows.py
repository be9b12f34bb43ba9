"""The layouts in which k-means holds its rows, and the operations that differ between them.

A centre has m + 1 entries. The last is its squared length, which all but dense rows need. A
cluster's sum has m + 1 entries too, and the last is its size.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from ..common.base import Array, Floats, Labels, Points
from ..geometry.distances import aligned, squared_norms, tile
from ..geometry.kernels.column_sums import add_squared_differences
from ..geometry.kernels.compiling import HELPER, INLINED
from ..geometry.kernels.lanes import WIDTH, filled, greater, load, store
from ..geometry.narrow import NarrowRows
from ..geometry.space import Space

CACHED_COLUMNS = 64  # so many columns of a tile stay in the fastest cache for all the centres
PRODUCT_ROWS = 2_000  # the most rows whose products with each other are held
# Clusters that hold less than this share of the total spread are beyond single precision.
DENSE_LIMIT, PRODUCT_LIMIT = 1e-8, 1e-3
WEIGHT_BITS = 24  # below the mean weight; the rest of a double is for their sum


class DenseRows(NamedTuple):
    n: int
    m: int
    ceiling: Floats  # [tile, lane]: infinite for a row and 0 for padding, which so costs nothing
    tiles: Floats  # (points - origin) * scale, laid out for distances
    points: Floats
    origin: Floats
    scale: float


class WeightedRows(NamedTuple):
    """As `DenseRows`, with distances and sums in proportion to each row's weight."""

    n: int
    m: int
    ceiling: Floats
    tiles: Floats
    points: Floats
    origin: Floats
    scale: float
    weights: Floats  # [tile, lane]


class TiledNarrowRows(NamedTuple):
    """As `DenseRows`, with the parts of a `NarrowRows` in place of the points."""

    n: int
    m: int
    ceiling: Floats
    tiles: Floats
    values: Array
    lengths: Floats
    is_empty: Array
    origin: Floats
    scale: float


class SparseRows(NamedTuple):
    n: int
    m: int
    ceiling: Floats
    values: Floats
    columns: Labels
    starts: Labels
    norms: Floats


class ProductRows(NamedTuple):
    """Wide rows, known only by their products with each other. A centre is known so too.

    A distance then takes one step, however many columns there are, and only rows that change
    cluster cost more. Entry m - 1 of a cluster's sum is that sum's squared length.
    """

    n: int
    m: int
    ceiling: Floats
    products: Floats  # [row, row], padded to whole tiles
    norms: Floats  # [tile, lane]


Packer = Callable[[Points], Any]


def uses_products(n: int, m: int) -> bool:
    return n <= PRODUCT_ROWS and m >= max(WIDTH, n / 6)


def layouts(space: Space) -> Iterator[tuple[Points, Packer, float]]:
    """The points, how to lay them out, and the least spread that this resolves; fastest first."""
    n, m = space.n, space.m
    if space.weights is not None:
        yield space.dense, partial(_dense_rows, np.float64, *_frame(space.dense)), -math.inf
        return
    if uses_products(n, m):
        yield space.points, lambda _: _product_rows(space), PRODUCT_LIMIT
    points = space.compact.points if m > n else space.held
    if isinstance(points, np.ndarray | NarrowRows):
        frame = _frame(points)
        yield points, partial(_dense_rows, np.float32, *frame), DENSE_LIMIT
        yield points, partial(_dense_rows, np.float64, *frame), -math.inf
    else:
        yield points, _sparse_rows, -math.inf


def _frame(points: Points) -> tuple[Floats, float]:
    """An origin and a scale that bring the data within the reach of single precision."""
    probe = points[:: 1 + len(points) // 4096]
    origin = np.ones(len(probe)) @ probe / len(probe)
    offsets = probe - origin
    spread = math.sqrt(np.vdot(offsets, offsets) / len(probe))
    if len(probe) < len(points):  # a row that was passed over may lie very far out
        spread = max(spread, 1e-15 * float(points.max() - points.min()))
    return origin, 1 / (spread or 1.0)


def _ceiling(n: int, dtype: Any) -> Floats:
    ceiling = np.full((-(-n // WIDTH), WIDTH), np.inf, dtype)
    ceiling.ravel()[n:] = 0
    return ceiling


def _dense_rows(dtype: Any, origin: Floats, scale: float, points: Points) -> Any:
    if isinstance(points, NarrowRows):
        return _tiled_narrow_rows(dtype, origin, scale, points)
    (n, m), points = points.shape, np.ascontiguousarray(points)
    tiles = tile(points, dtype, origin, scale)
    return DenseRows(n, m, _ceiling(n, dtype), tiles, points, origin, scale)


def weighted(rows: DenseRows, weights: Floats) -> WeightedRows:
    """On a binary grid, so that their sums are exact and a cluster that empties weighs 0."""
    step = 2.0 ** (math.floor(math.log2(weights.mean())) - WEIGHT_BITS)
    padded = np.ones_like(rows.ceiling)
    padded.ravel()[: rows.n] = np.rint(weights / step).clip(1) * step
    return WeightedRows(*rows, padded)


def _tiled_narrow_rows(
    dtype: Any, origin: Floats, scale: float, points: NarrowRows
) -> TiledNarrowRows:
    n, m = points.shape
    ceiling = _ceiling(n, dtype)
    tiles = aligned((len(ceiling), m, WIDTH), dtype)

    def fill(span: slice, block: Floats) -> None:
        tiles[span.start // WIDTH : span.stop // WIDTH] = tile(block, dtype, origin, scale)

    points.map_blocks(fill)
    values = points.values.view()
    values.flags.writeable = False  # as some are already, so that one compilation serves all
    parts = values, points.lengths, points.is_empty
    return TiledNarrowRows(n, m, ceiling, tiles, *parts, origin, scale)


def _sparse_rows(points: Points) -> SparseRows:
    n, m = points.shape
    columns, starts = points.indices.astype(np.uint32), points.indptr.astype(np.uint64)
    ceiling = _ceiling(n, np.float64)
    return SparseRows(n, m, ceiling, points.data, columns, starts, squared_norms(points))


def _product_rows(space: Space) -> ProductRows:
    points, n = space.points, space.n
    ceiling = _ceiling(n, np.float32)
    products = aligned((n, ceiling.size), np.float32)
    products[:, n:] = 0
    if isinstance(points, np.ndarray):
        centred = points - np.ones(n) @ points / n
        scale = math.sqrt(n / (float(np.vdot(centred, centred)) or 1.0))
        single = np.multiply(centred, scale, out=np.empty(points.shape, np.float32))
        np.matmul(single, single.T, out=products[:, :n])
    else:
        plain = _sparse_products(space)
        plain -= plain.mean(axis=0)
        plain -= plain.mean(axis=1, keepdims=True)
        np.multiply(plain, n / (plain.trace() or 1.0), out=products[:, :n])
    norms = np.zeros_like(ceiling)
    norms.ravel()[:n] = products.diagonal()
    return ProductRows(n, ceiling.size + 1, ceiling, products, norms)


def _sparse_products(space: Space) -> Floats:
    """A new array. Resamples read theirs from those of all the rows, to the same last digit."""
    whole, rows = space.origin or (space, None)
    if rows is None or whole.n > PRODUCT_ROWS:
        return (space.points @ space.points.T).toarray()
    products = whole.cached("row products", lambda: _sparse_products(whole))
    return products.take(rows, axis=0).take(rows, axis=1)


def measure(rows: Any, t: int, centres: Floats, first: int, count: int, out: Floats) -> None:
    """Put the squared distances from tile `t`'s rows to `count` centres into the rows of `out`."""


def add_row(rows: Any, i: int, weight: float, sums: Floats, c: int) -> None:
    """Add `weight` times row `i` to `sums[c]`."""


def weight_of(rows: Any, i: int) -> Any:
    """How many rows the row `i` stands for."""


def centre_on_mean(rows: Any, centres: Floats, sums: Floats, c: int) -> Any:
    """Move centre `c` to its cluster's mean, and return the inertia that this is known to save."""


@overload(measure, jit_options=INLINED)
def _choose_measure(rows: Any, t: Any, centres: Any, first: Any, count: Any, out: Any) -> Any:
    def dense(rows: Any, t: Any, centres: Any, first: Any, count: Any, out: Any) -> None:
        for start in range(0, rows.m, CACHED_COLUMNS):
            stop = min(start + CACHED_COLUMNS, rows.m)
            # Two centres at once, since one sum alone would wait for its last step.
            for c in range(0, count - 1, 2):
                a = load(out, (c,)) if start else filled(out, 0)
                b = load(out, (c + 1,)) if start else filled(out, 0)
                a, b = add_squared_differences(
                    (a, b), rows.tiles, t, centres, first + c, start, stop
                )
                store(out, (c,), a)
                store(out, (c + 1,), b)
            if count % 2:
                c = count - 1
                a = load(out, (c,)) if start else filled(out, 0)
                (a,) = add_squared_differences((a,), rows.tiles, t, centres, first + c, start, stop)
                store(out, (c,), a)

    def sparse(rows: Any, t: Any, centres: Any, first: Any, count: Any, out: Any) -> None:
        for c in range(first, first + count):
            store(out, (c - first,), filled(out, 0))
            for i in range(t * WIDTH, min(rows.n, (t + 1) * WIDTH)):
                product = 0.0
                for at in range(rows.starts[i], rows.starts[i + 1]):
                    product += rows.values[at] * centres[c, rows.columns[at]]
                square = rows.norms[i] - 2 * product + centres[c, rows.m]
                out[c - first, i % WIDTH] = max(square, 0.0)

    def products(rows: Any, t: Any, centres: Any, first: Any, count: Any, out: Any) -> None:
        for c in range(first, first + count):
            product = load(centres, (c, t * WIDTH))
            square = load(rows.norms, (t,)) + filled(out, centres[c, rows.m]) - (product + product)
            store(out, (c - first,), greater(square, filled(out, 0)))

    def with_weights(rows: Any, t: Any, centres: Any, first: Any, count: Any, out: Any) -> None:
        for c in range(count):
            zero = (filled(out, 0),)
            (squares,) = add_squared_differences(zero, rows.tiles, t, centres, first + c, 0, rows.m)
            store(out, (c,), squares * load(rows.weights, (t,)))

    ways = {SparseRows: sparse, ProductRows: products, WeightedRows: with_weights}
    return ways.get(rows.instance_class, dense)


@overload(weight_of, jit_options=INLINED)
def _choose_weight_of(rows: Any, i: Any) -> Any:
    def own(rows: Any, i: Any) -> Any:
        return rows.weights[i // WIDTH, i % WIDTH]

    def one(rows: Any, i: Any) -> Any:
        return 1.0

    return own if rows.instance_class is WeightedRows else one


@overload(add_row, jit_options=INLINED)
def _choose_add_row(rows: Any, i: Any, weight: Any, sums: Any, c: Any) -> Any:
    def dense(rows: Any, i: Any, weight: Any, sums: Any, c: Any) -> None:
        factor = weight * rows.scale
        for j in range(rows.m):
            sums[c, j] += factor * (rows.points[i, j] - rows.origin[j])

    def narrow(rows: Any, i: Any, weight: Any, sums: Any, c: Any) -> None:
        factor, length, width = weight * rows.scale, rows.lengths[i], rows.values.shape[1]
        for j in range(width):
            sums[c, j] += factor * (rows.values[i, j] / length - rows.origin[j])
        if width < rows.m:
            sums[c, width] += factor * (rows.is_empty[i] - rows.origin[width])

    def sparse(rows: Any, i: Any, weight: Any, sums: Any, c: Any) -> None:
        for at in range(rows.starts[i], rows.starts[i + 1]):
            sums[c, rows.columns[at]] += weight * rows.values[at]

    def products(rows: Any, i: Any, weight: Any, sums: Any, c: Any) -> None:
        sums[c, rows.m - 1] += weight * (2 * sums[c, i] + weight * rows.products[i, i])
        for j in range(rows.m - 1):
            sums[c, j] += weight * rows.products[i, j]

    ways = {TiledNarrowRows: narrow, SparseRows: sparse, ProductRows: products}
    return ways.get(rows.instance_class, dense)


@overload(centre_on_mean, jit_options=HELPER | {"_nrt": False})
def _choose_centre_on_mean(rows: Any, centres: Any, sums: Any, c: Any) -> Any:
    def coordinates(rows: Any, centres: Any, sums: Any, c: Any) -> Any:
        size, shift, norm = sums[c, rows.m], 0.0, 0.0
        if size > 0:
            for j in range(rows.m):
                mean = sums[c, j] / size
                shift += (mean - centres[c, j]) * (mean - centres[c, j])
                norm += mean * mean
                centres[c, j] = mean
            centres[c, rows.m] = norm
        return size * shift

    def products(rows: Any, centres: Any, sums: Any, c: Any) -> Any:
        if sums[c, rows.m] > 0:
            share = 1 / sums[c, rows.m]
            for j in range(rows.m):
                centres[c, j] = sums[c, j] * share
            centres[c, rows.m] = sums[c, rows.m - 1] * share * share
        return 0.0

    return products if rows.instance_class is ProductRows else coordinates
