"""Blocks of distances between two sets of rows."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit

from ..common.base import Floats, Points
from ..common.threads import thread_map
from .blanks import blank_shares, has_blanks
from .kernels.column_sums import (
    add_absolute_differences,
    add_squared_differences,
    root_of_squared_differences,
)
from .kernels.compiling import INLINED, kernel
from .kernels.lanes import (
    WIDTH,
    absolute,
    filled,
    greater,
    load,
    store,
    where_less,
)
from .metrics import (
    BRAY_CURTIS,
    EARTH_RADIUS,
    EUCLIDEAN,
    GIVEN,
    HALF_SQUARED,
    HAMMING,
    JACCARD,
    MANHATTAN,
    get_metric,
)
from .narrow import as_array
from .warping import fill_warped

Measure = Callable[[Points], Floats]  # from rows to their distances to fixed targets
# The terms that `_fill_sums` can add up.
_MISMATCHES, _DIFFERENCES_WHERE_PRESENT, _GREATER = range(3)
_ROUNDING = 1e-14  # sparse rows that differ by less than this share of their sizes are equal
_LINE = 8  # rows that are tiled together, so that their writes fill a cache line


def aligned(shape: tuple[int, ...], dtype: Any = np.float64) -> Any:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    size = np.dtype(dtype).itemsize
    for length in shape:
        size *= length
    buffer = np.empty(size + 64, np.uint8)
    return np.ndarray(shape, dtype, buffer, -buffer.ctypes.data % 64)


def tile(points: Floats, dtype: Any = np.float64, origin: Any = None, scale: float = 1.0) -> Any:
    """`(points - origin) * scale` as `[tile, column, lane]`, the last tile padded with zeros."""
    n, m = points.shape
    tiles = aligned((-(-n // WIDTH), m, WIDTH), dtype)
    fill_tiles(points, np.zeros(m) if origin is None else origin, scale, tiles)
    return tiles


@kernel
def fill_tiles(points: Floats, origin: Floats, scale: float, tiles: Floats) -> None:
    for first in range(0, len(tiles) * WIDTH, _LINE):
        t, lane = first // WIDTH, np.uintp(first % WIDTH)
        for j in range(points.shape[1]):
            for step in range(np.uintp(_LINE)):
                i = np.uintp(first) + step
                value = (points[i, j] - origin[j]) * scale if i < len(points) else 0.0
                tiles[t, j, lane + step] = value


@njit(**INLINED)
def tile_distances(tiles: Floats, t: int, points: Floats, i: int, formula: int) -> Any:
    """From each row of tile `t` to `points[i]`."""
    if formula == GIVEN:
        return load(tiles, (t, i))
    zero, m = (filled(tiles, 0),), tiles.shape[1]
    if formula == MANHATTAN:
        return add_absolute_differences(zero, tiles, t, points, i, 0, m)[0]
    if formula == EUCLIDEAN:
        return root_of_squared_differences(zero, tiles, t, points, i, 0, m)[0]
    return add_squared_differences(zero, tiles, t, points, i, 0, m)[0] * filled(tiles, 0.5)


@kernel
def _fill_distances(points: Floats, tiles: Floats, formula: int, out: Floats) -> None:
    for t in range(len(tiles)):
        for i in range(len(points)):
            store(out, (i, t), tile_distances(tiles, t, points, i, formula))


@kernel
def _fill_sums(points: Floats, tiles: Floats, term: int, out: Floats) -> None:
    zero, one, infinite = filled(tiles, 0), filled(tiles, 1), filled(tiles, np.inf)
    for t in range(len(tiles)):
        for i in range(len(points)):
            total = zero
            for j in range(tiles.shape[1]):
                theirs, own = load(tiles, (t, j)), filled(tiles, points[i, j])
                difference = absolute(theirs - own)
                if term == _MISMATCHES:
                    total = total + where_less(zero, difference, one, zero)
                elif term == _DIFFERENCES_WHERE_PRESENT:  # NaN is not less than infinity
                    total = total + where_less(difference, infinite, difference, zero)
                else:
                    total = total + greater(theirs, own)
            store(out, (i, t), total)


def distances_to(targets: Points, metric: str = "euclidean") -> Measure:
    """A function from rows to their distances to `targets`, shaped (rows, targets).

    Both are points as `make_space` prepares them, and either may be sparse.
    """
    traits = get_metric(metric)
    if traits.band is not None:
        return _warped(as_array(targets), traits.band)
    if traits.on_sphere:
        chords = _plain_distances(targets, EUCLIDEAN)
        diameter = 2 * EARTH_RADIUS
        return lambda points: diameter * np.arcsin((chords(points) / diameter).clip(max=1))
    if traits.formula in (JACCARD, BRAY_CURTIS):
        return _unshared_amounts(targets, traits.formula)
    plain = _plain_distances(targets, traits.formula)
    if not traits.mixed_columns:
        return plain
    over_shared_columns, blank = cache(lambda: _gower(targets)), has_blanks(targets)
    return lambda points: (over_shared_columns() if blank or has_blanks(points) else plain)(points)


def all_distances(points: Points, metric: str) -> Floats:
    """The square matrix. Each pair is measured once."""
    n = points.shape[0]
    matrix = np.empty((n, n))

    def fill(start: int) -> None:
        own = slice(start, start + WIDTH)
        matrix[start:, own] = block = distances_to(points[own], metric)(points[start:])
        matrix[own, start:] = block.T

    thread_map(fill, range(0, n, WIDTH))
    return matrix


def squared_norms(points: Points) -> Floats:
    if isinstance(points, np.ndarray):
        return np.einsum("ij,ij->i", points, points)
    return np.asarray(points.power(2).sum(axis=1)).ravel()


def _plain_distances(targets: Points, formula: int) -> Measure:
    sparse = cache(lambda: _sparse_distances(targets, formula))
    if not isinstance(targets, np.ndarray):
        return sparse()
    if formula == HAMMING:
        mismatches = _tiled(targets, _fill_sums, _MISMATCHES)
        return lambda points: mismatches(as_array(points)) / targets.shape[1]
    dense = _tiled(targets, _fill_distances, formula)
    return lambda points: (dense if isinstance(points, np.ndarray) else sparse())(points)


def _tiled(targets: Floats, fill: Callable[..., None], formula: int) -> Measure:
    tiles = tile(np.ascontiguousarray(targets))

    def measure(points: Floats) -> Floats:
        out = aligned((len(points), len(tiles), WIDTH))
        fill(np.ascontiguousarray(points), tiles, formula, out)
        return out.reshape(len(points), len(tiles) * WIDTH)[:, : len(targets)]

    return measure


def _warped(targets: Floats, band: float) -> Measure:
    steps = targets.shape[1]

    def fill(points: Floats, tiles: Floats, radius: int, out: Floats) -> None:
        fill_warped(points, tiles, radius, aligned((2, steps + 1, WIDTH)), out)

    measure = _tiled(targets, fill, round(band * steps) if band < 1 else int(min(band, steps)))
    return lambda points: measure(as_array(points))


def _gower(targets: Points) -> Measure:
    """The mean over the variables that both rows have. With none in common, it is 1."""
    targets = as_array(targets)
    differences = _tiled(targets, _fill_sums, _DIFFERENCES_WHERE_PRESENT)
    lacking = _tiled(blank_shares(targets), _fill_sums, _GREATER)

    def measure(points: Points) -> Floats:
        points = as_array(points)
        shared = 1 - lacking(blank_shares(points))
        sums = differences(points)
        return np.divide(sums, shared, out=np.ones(shared.shape), where=shared > 1e-9)

    return measure


def _unshared_amounts(targets: Points, formula: int) -> Measure:
    """Σ|u − v| over Σ(u + v) for Bray-Curtis, or over Σ max(u, v). Two empty rows are equal."""
    manhattan, totals = _plain_distances(targets, MANHATTAN), targets.sum(axis=1)

    def measure(points: Points) -> Floats:
        differences, whole = manhattan(points), points.sum(axis=1)[:, None] + totals
        if formula == JACCARD:
            whole = (whole + differences) / 2
        return np.divide(differences, whole, out=np.zeros(whole.shape), where=whole > 0)

    return measure


def _sparse_distances(targets: Points, formula: int) -> Measure:
    """Each row's distance from zero, less what the columns that both rows fill take off it."""
    from scipy import sparse

    by_column = sparse.csc_array(targets)

    def sizes(rows: Points) -> Floats:
        if formula in (EUCLIDEAN, HALF_SQUARED):
            return squared_norms(rows)
        return (rows != 0 if formula == HAMMING else abs(rows)).sum(axis=1, dtype=float)

    theirs = sizes(by_column)

    def measure(points: Points) -> Floats:
        if isinstance(points, np.ndarray) and formula in (EUCLIDEAN, HALF_SQUARED):
            apart = sizes(points)[:, None] + theirs
            sums = apart - 2 * (points @ by_column.T)
            sums[sums < _ROUNDING * apart] = 0
        else:
            rows = sparse.csr_array(points)
            sums = np.zeros((rows.shape[0], len(theirs)))
            parts = ((each.indptr, each.indices, each.data) for each in (rows, by_column))
            _fill_sparse(*parts, sizes(rows), theirs, formula, sums)
        if formula == EUCLIDEAN:
            return np.sqrt(sums, out=sums)
        sums /= {HALF_SQUARED: 2, MANHATTAN: 1, HAMMING: points.shape[1]}[formula]
        return sums

    return measure


@kernel
def _fill_sparse(
    rows: Any, columns: Any, own: Floats, theirs: Floats, formula: int, sums: Floats
) -> None:
    (row_starts, row_columns, row_values), (starts, targets, values) = rows, columns
    for i in range(len(sums)):
        overlaps = sums[i]
        for cell in range(row_starts[i], row_starts[i + 1]):
            j, a = row_columns[cell], row_values[cell]
            for other in range(np.uintp(starts[j]), np.uintp(starts[j + 1])):
                b, target = values[other], np.uintp(targets[other])
                if formula == HAMMING:
                    overlaps[target] += (a != 0) + (b != 0) - (a != b)
                elif formula == MANHATTAN:
                    overlaps[target] += abs(a) + abs(b) - abs(a - b)
                else:
                    overlaps[target] += 2 * a * b
        for t in range(len(theirs)):
            apart = own[i] + theirs[t]
            rest = apart - overlaps[t]
            sums[i, t] = rest if rest >= _ROUNDING * apart else 0
