"""Tests of the one split that leads from k to k + 1 clusters in a hierarchy.

The cluster that splits has s rows, and its sum of squares falls from J1 to J2.
"""

import math
from functools import partial

import numpy as np

from ...common.base import Score, Undefined, ratio
from ...common.options import Share
from ..partition import Partition
from ..registry import register_measure

test = partial(
    register_measure,
    better=None,
    rule="first_accepted",
    needs=["means"],
    min_k=1,
    spare_rows=2,
    reach=(0, 1),
    degree=0,
    cost="nm",
    presets=["nbclust", "all"],
)


@test(source="Duda and Hart 1973")
def duda(p: Partition, *, z: float = 3.2) -> Score:
    """J2 / J1; the split is refused if that reaches the critical value at `z`"""
    size, before, after = _split(p)
    spread = math.sqrt(2 * (1 - 8 / (math.pi**2 * p.m)) / (size * p.m))
    critical = 1 - 2 / (math.pi * p.m) - z * spread
    value = ratio(after, before)
    return Score(value, details={"critical": critical, "accepted": value >= critical})


@test(source="Duda and Hart 1973")
def pseudo_t2(p: Partition, *, z: float = 3.2) -> Score:
    """(s − 2) (J1 − J2) / J2, with Duda's test"""
    size, before, after = _split(p)
    value = ratio((size - 2) * (before - after), after, "the cluster that splits has two rows")
    return Score(value, details={"accepted": (duda(p, z=z).details or {})["accepted"]})


@test(source="Beale 1969")
def beale(p: Partition, *, alpha: Share = 0.1) -> Score:
    """(J1 / J2 − 1) / (2^(2/m) (s − 1) / (s − 2) − 1), with an F test at level `alpha`"""
    from scipy.special import fdtrc

    size, before, after = _split(p)
    if size < 3:
        raise Undefined("the cluster that splits has two rows")
    value = (ratio(before, after) - 1) / (2 ** (2 / p.m) * (size - 1) / (size - 2) - 1)
    tail = float(fdtrc(p.m, (size - 2) * p.m, max(value, 0.0)))
    return Score(value, details={"p": tail, "accepted": tail >= alpha})


def _split(p: Partition) -> tuple[int, float, float]:
    """s, J1 and J2 of the one cluster that has two children at k + 1."""
    finer = p.finer
    parents = np.empty(finer.k, int)
    parents[finer.labels] = p.labels
    if not np.array_equal(parents[finer.labels], p.labels):
        raise Undefined("the partitions are not nested; use a hierarchical clusterer such as ward")
    parent = np.bincount(parents).argmax()
    after = float(finer.cluster_squares[parents == parent].sum())
    return int(p.sizes[parent]), float(p.cluster_squares[parent]), after
