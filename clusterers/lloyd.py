"""The compiled core of k-means: greedy k-means++ seeding, Lloyd's iterations, and swaps.

Rows are handled 64 at a time (see `lanes`), in any of the layouts of `kmeans_rows`.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from ..common.base import Floats, Indices, Labels
from ..geometry.kernels.compiling import HELPER, INLINED, kernel
from ..geometry.kernels.lanes import (
    WIDTH,
    differing,
    filled,
    greater,
    lane_sum,
    lesser,
    load,
    lowest_bit,
    store,
    where_less,
)
from .kmeans_rows import add_row, centre_on_mean, measure, weight_of

MAX_ITERATIONS = 300
# Iterations stop when a step saves less than this share of the inertia.
START_TOLERANCE, FINAL_TOLERANCE, LARGE_TOLERANCE = 2e-4, 1e-7, 1e-5
SWAP_TRIALS = 16  # the most rows tried as the new place of a centre
SWAP_GAIN = 0.02  # a swap counts as a success if it saves this share of a mean cluster's inertia

_inner = njit(**HELPER, _nrt=False)  # allocates nothing, so it need not count references to arrays
_called_once = njit(inline="always")  # and so compiled only within its caller


class Effort(NamedTuple):
    starts: Indices  # for each k
    swaps: int = 0  # so many may fail
    iterates_splits: bool = False  # whether a split competes after Lloyd's iterations, or before
    tolerance: float = FINAL_TOLERANCE  # of the winner's last iterations


class _Work(NamedTuple):
    """The arrays of one fit, reused by the next."""

    centres: Floats  # the k centres, then the candidates for another
    best: Floats  # the centres of the best fit so far
    sums: Floats  # a row per cluster; its last entry is the cluster's size
    labels: Floats  # [tile, lane], as floats so that they fit in lanes; -1 before any assignment
    costs: Floats  # [tile, lane]: squared distance to the nearest centre
    distances: Floats  # [centre, lane], of one tile
    tried: Floats  # [trial, tile, lane]: the costs with each candidate for the next centre
    totals: Floats  # their sums
    losses: Floats  # for each centre, the inertia that removing it would add
    cumulative: Floats  # running total of the costs, by tile
    random: Any  # the state of the generator


@njit(**HELPER)
def _new_work(rows: Any, k: int) -> _Work:
    tiles, dtype = len(rows.ceiling), rows.ceiling.dtype
    trials = SWAP_TRIALS
    return _Work(
        np.empty((k + trials, rows.m + 1), dtype),
        np.empty((k, rows.m + 1), dtype),
        np.empty((k + trials, rows.m + 1), np.float64),
        np.empty((tiles, WIDTH), dtype),
        np.empty((tiles, WIDTH), dtype),
        np.empty((k + trials, WIDTH), dtype),
        np.empty((trials, tiles, WIDTH), dtype),
        np.empty(trials, np.float64),
        np.empty(k, np.float64),
        np.empty(tiles, np.float64),
        np.empty(1, np.uint64),
    )


@_inner
def _uniform(state: Any) -> float:
    """The next number in [0, 1) of a SplitMix64 generator."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@_inner
def _copy(source: Floats, target: Floats, count: int) -> None:
    # Spelt out because a slice assignment takes a second to compile.
    for i in range(count):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j]


@_inner
def _centre_on_row(rows: Any, work: _Work, i: int, c: int) -> None:
    for j in range(rows.m):
        work.sums[c, j] = 0
    work.sums[c, rows.m] = 1
    add_row(rows, i, 1.0, work.sums, c)
    centre_on_mean(rows, work.centres, work.sums, c)


@_inner
def _join_best(rows: Any, work: _Work, k: int, c: int, trials: int) -> float:
    """Of the `trials` candidates after the `k` centres, make the best centre `c`.

    Returns the new inertia. All are tried in one pass, since wide data is slower to fetch than to
    measure.
    """
    tiles, best = len(work.costs), 0
    for trial in range(trials):
        work.totals[trial] = 0
    for t in range(tiles):
        measure(rows, t, work.centres, k, trials, work.distances)
        for trial in range(trials):
            costs = lesser(load(work.distances, (trial,)), load(work.costs, (t,)))
            store(work.tried, (trial, t), costs)
            work.totals[trial] += lane_sum(costs)
    for trial in range(trials):
        if work.totals[trial] < work.totals[best]:
            best = trial
    for j in range(rows.m + 1):
        work.centres[c, j] = work.centres[k + best, j]
    inertia = 0.0
    for t in range(tiles):
        store(work.costs, (t,), load(work.tried, (best, t)))
        inertia += lane_sum(load(work.costs, (t,)))
        work.cumulative[t] = inertia
    return inertia


@_inner
def _draw_row(rows: Any, work: _Work) -> int:
    """A row, with probability proportional to its cost."""
    target = _uniform(work.random) * work.cumulative[-1]
    t, lane = 0, 0
    while t < len(work.costs) - 1 and work.cumulative[t] <= target:
        t += 1
    target -= work.cumulative[t - 1] if t else 0.0
    while lane < WIDTH - 1 and work.costs[t, lane] <= target:
        target -= work.costs[t, lane]
        lane += 1
    return min(t * WIDTH + lane, rows.n - 1)


@_inner
def _seed(rows: Any, work: _Work, given: int, k: int) -> float:
    """Extend the first `given` centres to `k` by greedy k-means++, and return their inertia."""
    inertia = _assign(rows, work, given, np.bool_(False))  # a literal would compile it twice
    for c in range(given, k):
        trials = min(2 + int(np.log(k)), SWAP_TRIALS) if c else 1
        for trial in range(trials):
            row = _draw_row(rows, work) if c else int(_uniform(work.random) * rows.n)
            _centre_on_row(rows, work, row, k + trial)
        inertia = _join_best(rows, work, k, c, trials)
    return inertia


@njit(**INLINED)
def _move(rows: Any, sums: Floats, i: int, old: int, new: int) -> None:
    weight = weight_of(rows, i)
    if old >= 0:
        add_row(rows, i, -weight, sums, old)
        sums[old, rows.m] -= weight
    add_row(rows, i, weight, sums, new)
    sums[new, rows.m] += weight


@_inner
def _assign(rows: Any, work: _Work, k: int, summing: bool) -> float:
    """Give each row its nearest centre. If `summing`, rows that change cluster update the sums."""
    centres, sums, labels, costs = work.centres, work.sums, work.labels, work.costs
    inertia = 0.0
    for t in range(len(costs)):
        least, nearest = load(rows.ceiling, (t,)), filled(labels, -1)
        measure(rows, t, centres, 0, k, work.distances)
        for c in range(k):
            distances = load(work.distances, (c,))
            nearest = where_less(distances, least, filled(labels, c), nearest)
            least = lesser(distances, least)
        inertia += lane_sum(least)
        work.cumulative[t] = inertia
        changed = differing(nearest, load(labels, (t,))) if summing else 0
        store(costs, (t,), nearest)  # borrowed, to read single lanes
        while changed:
            lane = lowest_bit(changed)
            _move(rows, sums, t * WIDTH + lane, int(labels[t, lane]), int(costs[t, lane]))
            changed &= changed - 1
        store(labels, (t,), nearest)
        store(costs, (t,), least)
    return inertia


@_inner
def _refill(rows: Any, work: _Work, c: int) -> bool:
    """Give the empty cluster `c` the row farthest from its centre, if any row is off centre."""
    farthest, cost = -1, 0.0
    for i in range(rows.n):
        t, lane = i // WIDTH, i % WIDTH
        has_fellows = work.sums[int(work.labels[t, lane]), rows.m] > weight_of(rows, i)
        if work.costs[t, lane] > cost and has_fellows:
            farthest, cost = i, work.costs[t, lane]
    if farthest >= 0:
        t, lane = farthest // WIDTH, farthest % WIDTH
        _move(rows, work.sums, np.int64(farthest), int(work.labels[t, lane]), np.int64(c))
        work.labels[t, lane], work.costs[t, lane] = c, 0
    return farthest >= 0


@_inner
def _forget_rows(work: _Work) -> None:
    for t in range(len(work.labels)):
        store(work.labels, (t,), filled(work.labels, -1))
    for c in range(len(work.sums)):
        for j in range(work.sums.shape[1]):
            work.sums[c, j] = 0


@_inner
def _lloyd(rows: Any, work: _Work, k: int, tolerance: float) -> float:
    """Iterate until a step saves less than `tolerance` of the inertia, and return the inertia."""
    inertia = np.inf
    for _ in range(MAX_ITERATIONS):
        previous, assigned = inertia, _assign(rows, work, k, np.bool_(True))
        refilled, saved = False, 0.0
        for c in range(k):
            if work.sums[c, rows.m] == 0 and _refill(rows, work, c):
                refilled = True
        for c in range(k):
            saved += centre_on_mean(rows, work.centres, work.sums, c)
        inertia = assigned if refilled else assigned - saved
        if previous - inertia <= tolerance * inertia or assigned == 0:
            break
    return inertia


@_inner
def _drop_centre(rows: Any, work: _Work, k: int, rank: int) -> int:
    """The centre whose loss is the `rank`-th least. The costs become those without it."""
    owners, losses = work.tried, work.losses  # borrowed: [0] has the nearest centre, [1] the loss
    for c in range(k):
        losses[c] = 0
    for t in range(len(work.costs)):
        least, nearest = load(rows.ceiling, (t,)), filled(owners, -1)
        second = least
        measure(rows, t, work.centres, 0, k, work.distances)
        for c in range(k):
            distances = load(work.distances, (c,))
            nearest = where_less(distances, least, filled(owners, c), nearest)
            second = lesser(second, greater(distances, least))
            least = lesser(distances, least)
        store(work.costs, (t,), least)
        store(owners, (0, t), nearest)
        store(owners, (1, t), second - least)
        for lane in range(WIDTH):
            if owners[0, t, lane] >= 0:
                losses[int(owners[0, t, lane])] += owners[1, t, lane]
    dropped = 0
    for _ in range(min(rank + 1, k)):
        for c in range(k):
            if losses[c] < losses[dropped]:
                dropped = c
        losses[dropped] = np.inf
    inertia, zero = 0.0, filled(owners, 0)
    for t in range(len(work.costs)):
        offset = load(owners, (0, t)) - filled(owners, dropped)
        added = where_less(zero, offset * offset, zero, load(owners, (1, t)))
        store(work.costs, (t,), load(work.costs, (t,)) + added)
        inertia += lane_sum(load(work.costs, (t,)))
        work.cumulative[t] = inertia
    return dropped


@_inner
def _read_labels(work: _Work, labels: Labels) -> None:
    for row in range(len(labels)):
        labels[row] = work.labels[row // WIDTH, row % WIDTH]


@_called_once
def _swap(rows: Any, work: _Work, k: int, rank: int) -> None:
    """Move a centre that is little missed to where one is most needed (after Fränti's random swap).

    Among many clusters every start has some such fault, and mending it is far likelier than
    drawing a start without.
    """
    dropped, trials = _drop_centre(rows, work, k, rank), min(k, SWAP_TRIALS)
    for trial in range(trials):
        _centre_on_row(rows, work, _draw_row(rows, work), k + trial)
    _join_best(rows, work, k, dropped, trials)


@_called_once
def _centre_on_clusters(rows: Any, work: _Work, labels: Labels, count: int) -> None:
    _forget_rows(work)
    for row in range(rows.n):
        _move(rows, work.sums, row, np.int64(-1), np.int64(labels[row]))
    for c in range(count):
        for j in range(rows.m + 1):
            work.centres[c, j] = 0
        centre_on_mean(rows, work.centres, work.sums, c)


@kernel
def improve(
    rows: Any,
    ks: Indices,
    seeds: Any,
    effort: Effort,
    coarser: Labels,
    centres: Floats,
    inertias: Floats,
    labels: Labels,
) -> None:
    """For each `ks[i]`, the best of the fit in `centres[i]` and `inertias[i]`, and its rivals.

    The rivals are fresh starts, swaps, and a split of `coarser[i]`, which has one cluster fewer
    and so keeps the inertia from rising with k. The winner is finished into `labels[i]`. Each of
    `coarser`, `centres` and `labels` may be empty, which leaves out its part.

    This is one kernel, and not one for each part, because each would compile all of the above anew.
    """
    for i in range(len(ks)):
        k, starts = ks[i], effort.starts[i]
        work = _new_work(rows, k)
        if len(centres):
            _copy(centres[i], work.best, k)
        work.random[0] = seeds[i]
        least, tried, failures = inertias[i], 0, np.int64(0)
        while tried < starts or failures < effort.swaps:
            if tried < starts or k == 2:  # of two centres, neither is ever little missed
                _seed(rows, work, np.int64(0), k)
                _forget_rows(work)
            else:
                _copy(work.best, work.centres, k)
                _swap(rows, work, k, failures)
            inertia = _lloyd(rows, work, k, START_TOLERANCE)
            # A perfect fit's inertia may be rounded to below 0, and cannot be bettered.
            gained = least > 0 and inertia < least * (1 - SWAP_GAIN / k)
            failures += tried >= starts and not gained
            if inertia < least or least == np.inf:
                least = inertia
                _copy(work.centres, work.best, k)
            tried += 1
        if len(coarser):
            _centre_on_clusters(rows, work, coarser[i], k - 1)
            work.random[0] = ~seeds[i]
            inertia = _seed(rows, work, k - 1, k)
            if effort.iterates_splits:
                _forget_rows(work)
                inertia = _lloyd(rows, work, k, START_TOLERANCE)
            if inertia < least or least == np.inf:
                least = inertia
                _copy(work.centres, work.best, k)
        if len(centres):
            _copy(work.best, centres[i], k)
        if len(labels):
            if not tried:
                _forget_rows(work)
            _copy(work.best, work.centres, k)
            least = _lloyd(rows, work, k, effort.tolerance)
            _read_labels(work, labels[i])
        inertias[i] = least
