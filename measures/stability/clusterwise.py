"""Each cluster's own stability: how well its best match in a bootstrap fit overlaps it.

The criterion and a cluster's profile both come from here. The resamples are the same for every
seed, so that equal partitions have equal stability.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...common.base import Floats, Indices, Labels, Score, Undefined, derive_seed
from ...common.options import Rows
from ...geometry.labels import contingency_table
from ...geometry.sampling import bootstrap_rows, sample_rows
from ...geometry.space import Space
from ..partition import Partition
from ..resampling import default_sample_size, population, resample
from ..settings import Setting, k_of
from ..stability_scale import STABLE
from ..sweep import Method, Sweep
from .repeats import Repeats, Replicates, Schedule, by_setting, method, refits, repeated, summary

SCHEDULE = Schedule((12, 24, 48, 96), surprise=0.5, precision=0.025, threshold=STABLE)
MOST_ROWS = 3_000  # few enough that describing a partition costs less than finding it


@dataclass(frozen=True)
class ClusterStability:
    """For each cluster, its mean best Jaccard index; NaN if no resample held any of its rows."""

    means: Floats
    errors: Floats
    repeats: int


def resampled_rows(n: int, columns: int, size: int | None = None) -> Indices:
    """Those of `n` rows that are resampled, whatever the partition."""
    size = size or min(default_sample_size(columns), MOST_ROWS)
    return sample_rows(n, min(n, size), "stability")


def best_matches(
    space: Space, clusterer: Method, partitions: Mapping[Setting, Labels], replicate: int
) -> dict[Setting, Floats]:
    """One resample: each cluster's Jaccard index with its best match in a fit of as many."""
    rows = bootstrap_rows(space.n, "bootstrap", replicate)
    part = resample(space.compact if clusterer.rotation_invariant else space, rows)
    sweep = Sweep(space, [], clusterer, labels=partitions)
    fits = sweep.refit_at_k(part, list(partitions), derive_seed("refit", replicate))
    return {each: _best_jaccards(partitions[each][rows], fits[each], k_of(each)) for each in fits}


def cluster_stability(
    space: Space, clusterer: Method, setting: Setting, labels: Labels
) -> ClusterStability:
    """Of one partition of `space`, which holds the `resampled_rows`."""

    def repeat(replicate: int, _: list[Setting]) -> dict[Setting, Floats]:
        return best_matches(space, clusterer, {setting: labels}, replicate)

    found = by_setting(repeat, SCHEDULE, [setting], _weakest_jaccards)[setting]
    if 2 * len(found.values) < found.made:
        raise Undefined("most resamples are too small for that many clusters")
    return _cluster_means(found.values)


@method(
    rule=f"last_above:{STABLE}",
    min_k=1,
    presets=["default_without_means", "all"],
    cost="12 to 96 fits",
    work=refits(30, 0.63),
    source="after Hennig 2007",
)
def bootstrap_jaccard(
    p: Partition, *, repeats: Repeats = "auto", sample_size: Rows | None = None
) -> Score:
    """The least, over clusters, of the mean Jaccard index with the best match in a bootstrap fit"""
    sweep = p.sweep
    rows = resampled_rows(sweep.space.n, sweep.space.m, sample_size)
    data = population(sweep, rows=rows)
    if p.k == 1:
        return Score(1.0, 0.0, data.sample_size)

    def repeat(replicate: int, settings: list[Setting]) -> dict[Setting, Floats]:
        partitions = {each: data.own_labels(each) for each in settings}
        return best_matches(data.space, data.method, partitions, replicate)

    found = repeated(p, ("jaccard", data.key), SCHEDULE.given(repeats), repeat, _weakest_jaccards)
    clusters = _cluster_means(found.values)
    if np.isnan(clusters.means).any():
        raise Undefined("a cluster is too small to be in the sample; raise sample_size")
    details = {"clusters": clusters.means.tolist(), "cluster_errors": clusters.errors.tolist()}
    return summary(Replicates(_weakest_jaccards(found.values), found.made), data, **details)


def _best_jaccards(original: Labels, refitted: Labels, k: int) -> Floats:
    """For each original cluster, its best match; NaN if it is not in the sample."""
    table = contingency_table(original, refitted, noise=True, min_shape=(k, 1))
    sizes = table.sum(axis=1, keepdims=True)
    jaccards = (table / np.maximum(sizes + table.sum(axis=0) - table, 1))[1:, 1:]
    return np.where(sizes[1:, 0] > 0, jaccards.max(axis=1), np.nan)


def _cluster_means(repeats: list[Floats]) -> ClusterStability:
    """Over the repeats that hold each cluster. A lone repeat gets the greatest error possible."""
    jaccards = np.array(repeats)
    counts = np.sum(~np.isnan(jaccards), axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        means = np.nansum(jaccards, axis=0) / counts
        squares = np.nansum((jaccards - means) ** 2, axis=0)
        errors = np.where(counts == 1, 0.5, np.sqrt(squares / (counts * (counts - 1))))
    return ClusterStability(means, errors, len(repeats))


def _weakest_jaccards(repeats: list[Floats]) -> list[float]:
    if not repeats:
        return []
    means = np.nan_to_num(_cluster_means(repeats).means, nan=np.inf)
    weakest = np.array(repeats)[:, means.argmin()]
    return weakest[~np.isnan(weakest)].tolist()
