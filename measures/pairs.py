"""What the measures read of the distances between rows. One pass serves every k and all of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..common.base import Floats, Indices, Labels, Score, Undefined
from ..geometry.sampling import sample_rows
from .estimates import EXACT_PAIR_ROWS, LEAST_PER_CLUSTER, jackknife, stratified_rows
from .pair_pass import Between, finest_unit, sum_pairs
from .partition import Partition
from .settings import Setting
from .workload import STEP, VECTOR_STEP, Workload

ESTIMATE_ROWS = 4_000  # rows whose distances to all others are summed, when not all rows are
LEAST_UNITS = 2.0**33  # a mean distance of fewer units than this is summed again, more finely


@dataclass(frozen=True)
class RowSums:
    """For each of some rows, a summary of its distances to all rows."""

    rows: Indices
    labels: Labels
    sizes: Indices  # of the whole clusters
    overall: Floats  # the total to all rows
    own: Floats  # the total to its own cluster
    nearest: Floats  # the least mean distance to another cluster
    # Only in full sums:
    modelled: Floats | None = None  # the total, each weighted by the distance of the two centroids
    farthest_own: Floats | None = None
    nearest_other: Floats | None = None
    between: Between | None = None  # and only from all rows

    @classmethod
    def of(cls, p: Partition, rows: Indices, sums: Floats, full: bool = False) -> "RowSums":
        """From those rows' total distances to each cluster. It overwrites `sums`."""
        places, labels = np.arange(len(rows)), p.labels[rows]
        overall, own = sums.sum(axis=1), sums[places, labels]
        modelled = np.einsum("ic,ic->i", sums, p.centroid_distances[labels]) if full else None
        sums /= p.masses
        sums[places, labels] = np.inf
        return cls(rows, labels, p.masses, overall, own, sums.min(axis=1), modelled)

    def total(self, values: Floats) -> float:
        """The sum of a quantity over all rows, from its `values` on these."""
        counts = np.bincount(self.labels, minlength=len(self.sizes))
        return float(values @ (self.sizes / np.maximum(counts, 1))[self.labels])

    @property
    def within_pairs(self) -> int:
        return sum(math.comb(size, 2) for size in self.sizes.tolist())

    @property
    def between_pairs(self) -> int:
        return math.comb(int(self.sizes.sum()), 2) - self.within_pairs

    @property
    def mean_within(self) -> float:
        if not self.within_pairs:
            raise Undefined("no cluster has two rows")
        return self.total(self.own) / 2 / self.within_pairs

    @property
    def mean_between(self) -> float:
        return self.total(self.overall - self.own) / 2 / self.between_pairs

    def subset(self, kept: Indices) -> "RowSums":
        arrays = {n: v for n, v in vars(self).items() if isinstance(v, np.ndarray)}
        by_row: dict[str, Any] = {n: v[kept] for n, v in arrays.items() if n != "sizes"}
        return RowSums(sizes=self.sizes, **by_row)


def _summed_rows(load: Workload) -> int:
    exact = load.options.get("exact") or load.n <= EXACT_PAIR_ROWS
    return load.n if exact else min(load.n, 2 * ESTIMATE_ROWS + LEAST_PER_CLUSTER * sum(load.ks))


def pass_memory(load: Workload) -> float:
    """The results, the runs of the sorted labels, and each thread's block of sums."""
    results = 16.0 * len(load.ks) * (load.n if load.metric.unit_rows else _summed_rows(load))
    if load.metric.unit_rows:
        return results + 8.0 * load.n * max(load.ks)
    return results + 6.0 * load.n * len(load.ks) + load.threads * 512.0 * sum(load.ks)


def pass_seconds(load: Workload) -> float:
    if load.metric.unit_rows:
        return load.n * sum(load.ks) * (load.distance_seconds + 3 * STEP)
    runs = sum(min(k / 60, 1) for k in load.ks)  # about what share of the rows begin one, for each
    return _summed_rows(load) * load.n * (load.distance_seconds + 2 * VECTOR_STEP * runs)


def row_sums(p: Partition, exact: bool = False, full: bool = False) -> RowSums:
    """The sums for all rows or, on large data, for a sample stratified by the partition."""
    if p.space.traits.unit_rows:
        # Here a distance is half a squared length, which sums in closed form.
        sums = p.to_centroids()
        sums *= sums
        sums *= p.sizes / 2
        sums += p.cluster_squares / 2
        return RowSums.of(p, np.arange(p.n), sums, full)
    return _shared_pass(p, exact or p.n <= EXACT_PAIR_ROWS, full)


def weighted_row_sums(p: Partition, exact: bool) -> RowSums:
    """With each distance counted by the other row's weight. On large data, for a uniform sample."""
    n, weights = p.n, p.weights
    rows = sample_rows(n, n if exact or n <= EXACT_PAIR_ROWS else 2 * ESTIMATE_ROWS, "weighted")

    def summed(partitions: list[Partition]) -> dict[Setting, RowSums]:
        members = np.hstack([each.labels[:, None] == np.arange(each.k) for each in partitions])
        shares = members * np.reshape(weights, (-1, 1))  # type: ignore[arg-type]
        sums = np.concatenate(p.space.map_blocks(lambda _, block: block @ shares, rows))
        parts = np.split(sums, np.cumsum([each.k for each in partitions]), axis=1)
        return {each.setting: RowSums.of(each, rows, own) for each, own in zip(partitions, parts)}

    def of_settings(settings: list[Setting]) -> dict[Setting, RowSums]:
        return summed([each for each in p.sweep.partitions(settings) if not each.has_noise])

    if p.has_noise:  # it has rows of its own
        return summed([p])[p.setting]
    return p.sweep.for_every_setting(("weighted sums", exact), p.setting, of_settings)


def from_row_sums(
    p: Partition, statistic: Callable[[RowSums], float], exact: bool, full: bool = False
) -> Score:
    """`statistic` of the partition's row sums, with a standard error if they are a sample."""
    sums = row_sums(p, exact, full)
    if len(sums.rows) == p.n:
        return Score(statistic(sums))
    error = jackknife(lambda kept: statistic(sums.subset(kept)), sums.labels, p.sizes)
    return Score(statistic(sums), error, len(sums.rows))


def extreme_distances(p: Partition) -> tuple[float, float]:
    """The greatest distance within a cluster, and the least between two."""
    sums = _shared_pass(p, exact=True, full=True)
    assert sums.farthest_own is not None and sums.nearest_other is not None
    return float(sums.farthest_own.max()), float(sums.nearest_other.min())


def between_clusters(p: Partition) -> Between:
    found = _shared_pass(p, exact=True, full=True).between
    assert found is not None
    return found


def _shared_pass(p: Partition, exact: bool, full: bool) -> RowSums:
    sweep = p.sweep
    full = full or ("extremes" in sweep.planned and p.n <= EXACT_PAIR_ROWS)
    key = ("pair sums", exact, full)
    if p.has_noise:  # it has rows of its own
        return p.cached(key, lambda: _sum_distances([p], exact, full)[0])

    def compute(settings: list[Setting]) -> dict[Setting, RowSums]:
        found = [each for each in sweep.partitions(settings) if not each.has_noise]
        return dict(zip([each.setting for each in found], _sum_distances(found, exact, full)))

    planned = sweep.planned.get("sums", set()) | sweep.planned.get("extremes", set())
    return sweep.for_every_setting(key, p.setting, compute, sweep.settings(planned - {0, 1}))


def _sum_distances(
    partitions: Sequence[Partition], exact: bool, full: bool, precise: bool = False
) -> list[RowSums]:
    """One pass for partitions of the same rows, and a second for any with very tight clusters."""
    space = partitions[0].space
    rows, samples, models = np.arange(space.n), None, None
    if not exact:
        samples = [stratified_rows(p, ESTIMATE_ROWS) for p in partitions]
        rows = np.unique(np.concatenate(samples))
    if full:
        models = [p.centroid_distances if space.has_means else 1 - np.eye(p.k) for p in partitions]
    overall, parts, between = sum_pairs(
        space, rows, [p.labels for p in partitions], models, precise
    )
    found = []
    for i, p in enumerate(partitions):
        sums = RowSums(rows, p.labels if exact else p.labels[rows], p.sizes, overall, *parts[:, i])
        if exact and full:
            sums = replace(sums, between=between[i])
        found.append(sums.subset(np.searchsorted(rows, samples[i])) if samples else sums)
    least = 0 if precise else LEAST_UNITS * finest_unit(space)
    if tight := [i for i, sums in enumerate(found) if _least_mean(sums) < least]:
        again = _sum_distances([partitions[i] for i in tight], exact, full, precise=True)
        for i, sums in zip(tight, again):
            found[i] = sums
    return found


def _least_mean(sums: RowSums) -> float:
    """The least mean distance of a row to its own cluster or, for a singleton, the nearest."""
    others = sums.sizes[sums.labels] - 1
    return float(np.where(others > 0, sums.own / np.maximum(others, 1), sums.nearest).min())
