"""Indices that rank the distances within clusters among all distances: one sort serves every k.

Of P pairs, Pw are within clusters and Pb between. s+ counts the comparisons in which a distance
within is below one between, and s− those in which it is above.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ...common.base import Floats, Indices, Labels, Score, Undefined, ratio
from ...geometry.kernels.compiling import kernel
from ...geometry.space import Space
from ...geometry.ties import TIE
from ..estimates import JACKKNIFE_GROUPS, jackknife, stratified_rows
from ..pairs import row_sums
from ..partition import Partition
from ..registry import register_measure
from ..workload import STEP, Workload

SORTED_ROWS = 5_000  # up to here all pairs are sorted
ESTIMATE_ROWS = 1_200
MOST_SORTED_ROWS = 20_000  # even on request: sorting their pairs takes 6 GB


def _sorted_pairs(load: Workload) -> float:
    most = MOST_SORTED_ROWS if load.options["exact"] else SORTED_ROWS
    return (load.n if load.n <= most else ESTIMATE_ROWS) ** 2 / 2


def _seconds(load: Workload) -> float:
    sorts, scans = (1, 1) if load.n <= SORTED_ROWS else (len(load.ks), JACKKNIFE_GROUPS)
    each = sorts * (load.distance_seconds + 80 * STEP) + scans * len(load.ks) * 4 * STEP
    return _sorted_pairs(load) * each


index = partial(
    register_measure,
    cost="n² log n",
    degree=0,
    memory=lambda load: 32 * _sorted_pairs(load),
    work=_seconds,
)


class RankSums(NamedTuple):
    within_pairs: float
    between_pairs: float
    concordant: float
    discordant: float
    within_sum: float
    least_sum: float  # of the Pw smallest distances
    greatest_sum: float

    @property
    def comparisons(self) -> float:
        pairs = self.within_pairs + self.between_pairs
        return pairs * (pairs - 1) / 2


@index(better="lower", needs=["sums"], presets=["nbclust", "all"], source="Hubert and Levin 1976")
def c_index(p: Partition, *, exact: bool = False) -> Score:
    """Where the sum of distances within clusters lies between its least and greatest possible"""
    if p.n > SORTED_ROWS:
        return _from_ranking(
            p, lambda r: _position(r.within_sum, r.least_sum, r.greatest_sum), exact
        )
    # It needs only the distances in order, not whose they are, and those sort far faster.
    distances = p.space.cached("sorted distances", lambda: _sorted_in_place(p.space.condensed()))
    sums = row_sums(p)
    count = sums.within_pairs
    return Score(
        _position(sums.mean_within * count, distances[:count].sum(), distances[-count:].sum())
    )


def _sorted_in_place(values: Floats) -> Floats:
    values.sort()
    return values


def _position(value: float, least: float, greatest: float) -> float:
    if greatest - least <= 1e-12 * greatest:
        raise Undefined("the distances do not vary")
    return (value - least) / (greatest - least) if value - least > 1e-12 * value else 0.0


@index(version=2, source="Baker and Hubert 1975")
def gamma(p: Partition, *, exact: bool = False) -> Score:
    """(s+ − s−) / (s+ + s−)"""
    return _from_ranking(
        p, lambda r: ratio(r.concordant - r.discordant, r.concordant + r.discordant), exact
    )


@index(better="lower", version=2, source="Rohlf 1974")
def g_plus(p: Partition, *, exact: bool = False) -> Score:
    """s− / Q, where Q = P (P − 1) / 2"""
    return _from_ranking(p, lambda r: r.discordant / r.comparisons, exact)


@index(version=2, source="Rohlf 1974; Milligan 1981")
def tau(p: Partition, *, exact: bool = False) -> Score:
    """(s+ − s−) / √(Pw Pb Q)"""

    def correlation(r: RankSums) -> float:
        scale = math.sqrt(r.within_pairs * r.between_pairs * r.comparisons)
        return (r.concordant - r.discordant) / scale

    return _from_ranking(p, correlation, exact)


def _from_ranking(p: Partition, statistic: Callable[[RankSums], float], exact: bool) -> Score:
    # All statistics read the same rankings.
    p.sweep.side_by_side(("rankings", exact), lambda each: _ranked(each, statistic, exact))
    return _ranked(p, statistic, exact)


def _ranked(p: Partition, statistic: Callable[[RankSums], float], exact: bool) -> Score:
    if exact and p.n > MOST_SORTED_ROWS:
        raise Undefined(f"exact=true sorts every pair, for at most {MOST_SORTED_ROWS:,} rows")
    if exact or p.n <= SORTED_ROWS:
        pairs = p.space.cached("sorted pairs", lambda: _sort_pairs(p.space))
        return Score(statistic(p.cached("ranking", lambda: _rank(pairs, p.labels, p.sizes))))
    rows = p.cached("ranked rows", lambda: stratified_rows(p, ESTIMATE_ROWS))
    labels = p.labels[rows]
    sorted_pairs = cache(lambda: _sort_pairs(p.space.take(rows)))  # large, so not kept afterwards

    def estimate(kept: Indices) -> float:
        def rank() -> RankSums:
            masked = np.full(len(rows), p.k, np.int32)
            masked[kept] = labels[kept]
            return _rank(sorted_pairs(), masked, p.sizes)

        return statistic(p.cached(("ranking", kept.tobytes()), rank))

    return Score(estimate(np.arange(len(rows))), jackknife(estimate, labels, p.sizes), len(rows))


def _sort_pairs(space: Space) -> tuple[Floats, Indices]:
    """The distances in order, and the two rows of each packed into one number."""
    distances = space.condensed()
    rows = np.arange(space.n, dtype=np.uint32)
    packed = np.concatenate([i << 16 | rows[i + 1 :] for i in rows])
    # Sorting numbers is many times faster than argsort. So each distance's last bits give way to
    # its position, and a merge sort then mends the few places where those bits mattered.
    mask = np.uint64((1 << len(distances).bit_length()) - 1)
    keys = np.abs(distances).view(np.uint64)
    keys &= ~mask
    keys |= np.arange(len(keys), dtype=np.uint64)
    keys.sort()
    keys &= mask
    distances, packed = distances.take(keys.view(np.int64)), packed.take(keys.view(np.int64))
    del keys
    order = np.argsort(distances, kind="stable")
    return distances.take(order), packed.take(order)


def _rank(pairs: tuple[Floats, Indices], labels: Labels, sizes: Indices) -> RankSums:
    """Each pair is weighted by how many it stands for; rows labelled k count for nothing."""
    k = len(sizes)
    counts = np.bincount(labels, minlength=k)[:k]
    all_pairs, seen = (np.outer(c, c) - np.diag(c) for c in (sizes.astype(float), counts))
    weights = np.zeros((k + 1, k + 1))
    weights[:k, :k] = all_pairs / np.maximum(seen, 1)
    within = all_pairs.trace() / 2
    between = all_pairs.sum() / 2 - within
    return RankSums(within, between, *_scan(*pairs, labels, weights, within, between))


@kernel
def _scan(
    distances: Floats,
    packed: Indices,
    labels: Labels,
    weights: Floats,
    within: float,
    between: float,
) -> tuple[float, float, float, float, float]:
    concordant = discordant = within_sum = least_sum = greatest_sum = 0.0
    seen = inside = outside = inside_below = outside_below = 0.0
    previous, rounding = -np.inf, 1e-14 * distances[len(distances) // 2]  # of those that are 0
    for at in range(len(distances)):
        distance = distances[at]
        if distance - previous > TIE * distance + rounding:  # ties are not compared
            inside_below, outside_below = inside, outside
        previous = distance
        a, b = labels[packed[at] >> 16], labels[packed[at] & 0xFFFF]
        weight = weights[a, b]
        same = weight * (a == b)
        concordant += (weight - same) * inside_below
        discordant += same * outside_below
        within_sum += same * distance
        least_sum += min(max(within - seen, 0.0), weight) * distance
        seen += weight
        greatest_sum += min(max(seen - between, 0.0), weight) * distance
        inside += same
        outside += weight - same
    return concordant, discordant, within_sum, least_sum, greatest_sum
