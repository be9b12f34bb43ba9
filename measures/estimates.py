"""Estimates from samples, for data on which an exact value would cost too much."""

import math
from collections.abc import Callable

import numpy as np

from ..common.base import Indices, Labels, Undefined
from ..geometry.sampling import generator
from .partition import Partition

EXACT_PAIR_ROWS = 50_000  # up to here, every pair of rows is visited
LEAST_PER_CLUSTER = 50
JACKKNIFE_GROUPS = 20


def require_all_pairs(p: Partition, exact: bool) -> None:
    """For a measure that one row can decide, so that no sample estimates it."""
    if p.n > EXACT_PAIR_ROWS and not exact:
        raise Undefined(
            f"it has no sound estimate, and is costly above {EXACT_PAIR_ROWS:,} rows; "
            "set its option exact=true to compute it"
        )


def stratified_rows(p: Partition, size: int) -> Indices:
    """About `size` rows: from each cluster in proportion, but enough that none is lost.

    All partitions draw from one shuffled order, so that their samples mostly coincide.
    """
    seed = p.sweep.seed
    order = p.space.cached(("order", seed), lambda: generator(seed, "strata").permutation(p.n))
    quotas = np.maximum(np.ceil(p.sizes * (size / p.n)).astype(int), LEAST_PER_CLUSTER)
    labels = p.labels[order]
    return np.concatenate([order[labels == c][:quota] for c, quota in enumerate(quotas)])


def jackknife(statistic: Callable[[Indices], float], labels: Labels, sizes: Indices) -> float:
    """The delete-a-group jackknife's standard error of `statistic(kept rows)`, within strata."""
    # A cluster that is in the sample whole adds no sampling error.
    whole = (np.bincount(labels, minlength=len(sizes)) == sizes)[labels]
    groups = np.arange(len(labels)) % JACKKNIFE_GROUPS
    values = [statistic(np.flatnonzero(whole | (groups != g))) for g in range(JACKKNIFE_GROUPS)]
    return math.sqrt((JACKKNIFE_GROUPS - 1) * float(np.var(values)))
