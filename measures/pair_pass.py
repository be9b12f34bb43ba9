"""One blocked pass over the pair distances, which sums them for many partitions at once.

Rows are sorted so that those which share a cluster in every partition, a cell, lie together. A
row's distances are added up in that order, and a run of one cluster takes the difference of the
totals at its ends. The sums are whole numbers of a small unit, so they are exact, and no bit
depends on the order, which changes with the other partitions in the pass. Each block of rows is
reduced to a few numbers a partition, so neither an n × n nor an n × k matrix is held.
"""

import math
from collections.abc import Callable, Sequence
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from ..common.base import Floats, Indices, Labels
from ..common.threads import thread_map
from ..geometry.distances import aligned, tile, tile_distances
from ..geometry.kernels.compiling import kernel
from ..geometry.kernels.lanes import WIDTH, as_bits, filled, greater, lesser, load, store
from ..geometry.metrics import GIVEN
from ..geometry.space import Space

# What the pass gives for each row and partition. The last three only if it is given models.
OWN, NEAREST, MODELLED, FARTHEST_OWN, NEAREST_OTHER = range(5)

_STRETCH = 1024  # so many rows' running totals stay in the second cache
_MOST_TILES, _CACHED_SLOTS = 4, 1024
_LOW_BITS = 31


class _Stretch(NamedTuple):
    """Consecutive rows of the order. Each cluster of each partition has a slot."""

    rows: Indices
    cell_ends: Indices  # whether each row is the last of its cell
    run_slots: Labels  # the runs of the first partition, then of the second, and so on
    run_ends: Labels  # the last cell of each


class Between(NamedTuple):
    """What the pass finds about one partition's clusters, from the rows that it is given."""

    totals: Floats  # k × k: the total distance from the rows of one cluster to those of another
    reaches: Floats  # the least distance within which a row outside a cluster has all of it


def finest_unit(space: Space) -> float:
    """The unit that distances are rounded to, so that no sum overflows."""
    return 2.0 ** math.ceil(math.log2(space.diameter_bound or 1.0)) * _unit_share(space.n)


def _unit_share(n: int) -> float:
    # Counting at least 2^12 rows keeps each distance within the 52 bits of a float.
    return 2.0 ** (max(math.ceil(math.log2(n)), 12) - 62)


def sum_pairs(
    space: Space,
    rows: Indices,
    labelings: Sequence[Labels],
    models: Sequence[Floats] | None = None,
    precise: bool = False,
) -> tuple[Floats, Floats, list[Between]]:
    """Each of `rows`' total distance, and its results shaped (result, labeling, row).

    models: for each labeling, k × k weights for the distances between its clusters. Only with
        them is there a `Between` for each.
    precise: go over the pairs again, to sum what was rounded off.
    """
    sizes = np.concatenate([np.bincount(labels) for labels in labelings])
    firsts = np.cumsum([0] + [int(labels.max()) + 1 for labels in labelings])
    units = finest_unit(space) * _unit_share(space.n) ** np.arange(1 + precise)
    # Adding one of these to a distance leaves a number of units in the low bits.
    rounders = (1.5 * 2.0**52 * units).tolist()
    # The rounder's own bits come along with each distance, and are taken off beforehand.
    excess = -np.outer(np.array(rounders).view(np.int64), sizes)  # wraps around, as the sums do
    stretches = _stretches(labelings, firsts)
    sources = _sources(space, stretches)
    weights = None if models is None else np.concatenate([each.ravel() for each in models])
    step = WIDTH * int(np.clip(_CACHED_SLOTS // len(sizes), 1, _MOST_TILES))
    overall = np.empty(len(rows))
    results = np.empty((MODELLED if models is None else 5, len(labelings), len(rows)))
    # A total over many rows would overflow, so its high and low bits are summed apart.
    halves = np.zeros((0 if weights is None else len(weights), len(units), 2), np.int64)
    reaches, lock = np.full(len(sizes), np.inf), Lock()

    def run(start: int) -> None:
        block, span = rows[start : start + step], slice(start, start + step)
        sums = aligned((len(units), -(-len(block) // WIDTH), len(sizes), WIDTH), np.int64)
        sums[:] = excess[:, None, :, None]
        totals, bounds, extremes = aligned((_STRETCH, WIDTH), np.int64), None, None
        if models is not None:
            bounds, extremes = aligned((*sums.shape[1:3], 2, WIDTH)), aligned((_STRETCH, 2, WIDTH))
            bounds[:, :, 0], bounds[:, :, 1] = np.inf, 0
        for stretch, source in zip(stretches, sources(block)):
            for grids, part in zip(zip([0.0, *rounders], rounders), sums):
                _fold(*source, stretch, *grids, totals, part, extremes, bounds)
        labels = np.array([each[block] for each in labelings], np.int32)
        found = np.empty((len(results), *labels.shape))
        _reduce(sums, units, bounds, labels, firsts, sizes, weights, overall[span], found)
        results[:, :, span] = found
        if bounds is not None:
            with lock:
                _gather(sums, bounds, labels, firsts, halves, reaches)

    thread_map(run, range(0, len(rows), step))
    if models is None:
        return overall, results, []
    totals = ((halves[..., 0] * 2.0**_LOW_BITS + halves[..., 1]) * units).sum(axis=1)
    squares = np.split(totals, np.cumsum(np.diff(firsts) ** 2)[:-1])
    parts = zip(squares, np.split(reaches, firsts[1:-1]))
    return overall, results, [Between(each.reshape(len(r), -1), r) for each, r in parts]


def _stretches(labelings: Sequence[Labels], firsts: Indices) -> list[_Stretch]:
    order, stretches = np.lexsort(labelings[::-1]), []
    for start in range(0, len(order), _STRETCH):
        rows = order[start : start + _STRETCH]
        slots = np.array([labels[rows] for labels in labelings]) + firsts[:-1, None]
        ends = np.ones(slots.shape, bool)
        ends[:, :-1] = slots[:, 1:] != slots[:, :-1]
        cell_ends = np.logical_or.reduce(ends)
        cells = np.broadcast_to(np.cumsum(cell_ends, dtype=np.int16), ends.shape)
        stretches.append(_Stretch(rows, cell_ends, slots[ends].astype(np.int32), cells[ends] - 1))
    return stretches


def _sources(space: Space, stretches: list[_Stretch]) -> Callable[[Indices], Any]:
    """From a block of rows, for each stretch, what `tile_distances` needs to measure it."""

    def by_formula(block: Indices) -> Any:
        tiles = tile(space.points[block])
        return [(tiles, space.points, each.rows, space.formula) for each in stretches]

    def by_widening(block: Indices) -> Any:
        tiles = tile(space.held[block])
        for each in stretches:
            yield tiles, space.held[each.rows], np.arange(len(each.rows)), space.formula

    if space.formula is not None:
        return by_widening if space.is_narrow else by_formula
    measures = [space.distances_to(each.rows) for each in stretches]

    def given(block: Indices) -> Any:
        for measure in measures:
            distances = np.ascontiguousarray(measure(block))
            yield tile(distances), distances, np.arange(distances.shape[1]), GIVEN

    return given


@kernel
def _fold(
    tiles: Floats,
    points: Floats,
    order: Indices,
    formula: int,
    stretch: _Stretch,
    coarser: float,
    rounder: float,
    totals: Indices,
    sums: Indices,
    extremes: Any,
    bounds: Any,
) -> None:
    """Add one stretch to `sums[tile, slot]`, and its least and greatest distances to `bounds`.

    With a `coarser` rounder, only what that rounds off is added. `totals` and `extremes` are room
    for each cell's.
    """
    big, bigger, zero = filled(tiles, rounder), filled(tiles, coarser), filled(tiles, 0)
    for t in range(len(tiles)):
        total, low, high, cells = as_bits(zero), filled(tiles, np.inf), zero, 0
        for j in range(len(order)):
            distance = tile_distances(tiles, t, points, order[j], formula)
            if bounds is not None:
                low, high = lesser(low, distance), greater(high, distance)
            if coarser:
                distance = distance - ((distance + bigger) - bigger)
            total = total + as_bits(distance + big)
            if stretch.cell_ends[j]:
                store(totals, (cells,), total)
                if bounds is not None:
                    store(extremes, (cells, 0), low)
                    store(extremes, (cells, 1), high)
                    low, high = filled(tiles, np.inf), zero
                cells += 1
        before, first = as_bits(zero), 0
        for run in range(len(stretch.run_slots)):
            slot, last = stretch.run_slots[run], stretch.run_ends[run]
            total = load(totals, (last,))
            store(sums, (t, slot), load(sums, (t, slot)) + (total - before))
            if bounds is not None:
                low, high = load(bounds, (t, slot, 0)), load(bounds, (t, slot, 1))
                for cell in range(first, last + 1):
                    low = lesser(low, load(extremes, (cell, 0)))
                    high = greater(high, load(extremes, (cell, 1)))
                store(bounds, (t, slot, 0), low)
                store(bounds, (t, slot, 1), high)
            before, first = total, last + 1
            if first == cells:
                before, first = as_bits(zero), 0


@kernel
def _reduce(
    sums: Indices,
    units: Floats,
    bounds: Any,
    labels: Labels,
    firsts: Indices,
    sizes: Indices,
    weights: Any,
    overall: Floats,
    results: Floats,
) -> None:
    """From a block's sums for every cluster, each row's results."""
    coarse, fine = units[0], units[-1] if len(units) > 1 else 0.0
    for start in range(0, len(overall), WIDTH):
        t, count, model = start // WIDTH, min(WIDTH, len(overall) - start), 0
        for i in range(count):
            whole = rest = 0
            for slot in range(firsts[1]):
                whole, rest = whole + sums[0, t, slot, i], rest + sums[-1, t, slot, i]
            overall[start + i] = whole * coarse + rest * fine
        for p in range(len(labels)):
            k, owners = firsts[p + 1] - firsts[p], labels[p, start:]
            nearest = results[NEAREST, p, start:]
            for i in range(count):
                slot = firsts[p] + owners[i]
                results[OWN, p, start + i] = (
                    sums[0, t, slot, i] * coarse + sums[-1, t, slot, i] * fine
                )
                nearest[i] = np.inf
                if bounds is not None:
                    results[FARTHEST_OWN, p, start + i] = bounds[t, slot, 1, i]
                    results[NEAREST_OTHER, p, start + i] = np.inf
                    results[MODELLED, p, start + i] = 0
            for c in range(k):
                slot = firsts[p] + c
                heads, tails, size = sums[0, t, slot], sums[-1, t, slot], float(sizes[slot])
                for i in range(count):
                    total = heads[i] * coarse + tails[i] * fine
                    nearest[i] = min(nearest[i], np.inf if owners[i] == c else total / size)
                    if bounds is not None:
                        results[MODELLED, p, start + i] += (
                            total * weights[model + c * k + owners[i]]
                        )
                        least = np.inf if owners[i] == c else bounds[t, slot, 0, i]
                        if least < results[NEAREST_OTHER, p, start + i]:
                            results[NEAREST_OTHER, p, start + i] = least
            model += k * k


@kernel
def _gather(
    sums: Indices, bounds: Floats, labels: Labels, firsts: Indices, halves: Indices, reaches: Floats
) -> None:
    """Add a block's sums to those of each pair of clusters, and lower the clusters' reaches."""
    first_pair = 0
    for p in range(len(labels)):
        k = firsts[p + 1] - firsts[p]
        for row in range(labels.shape[1]):
            t, i, owner = row // WIDTH, row % WIDTH, labels[p, row]
            for c in range(k):
                slot, pair = firsts[p] + c, first_pair + owner * k + c
                for unit in range(len(sums)):
                    halves[pair, unit, 0] += sums[unit, t, slot, i] >> _LOW_BITS
                    halves[pair, unit, 1] += sums[unit, t, slot, i] & ((1 << _LOW_BITS) - 1)
                if c != owner:
                    reaches[slot] = min(reaches[slot], bounds[t, slot, 1, i])
        first_pair += k * k
