"""The evaluators of the component-based algorithms, which differ from their textbook namesakes.

Centres are always the members' means, so a value depends only on the partition and the distance.
Many runs of a study reach the same partition, and they share its values through their space.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal, TypeVar, get_args

import numpy as np

from ...common.base import Score
from ...geometry.dissimilarities import Dissimilarity, dissimilarity
from ...geometry.metrics import Distance
from ...geometry.recent import fingerprint, remembered, shared_scatter
from ..pairs import RowSums, from_row_sums
from ..partition import Partition
from ..registry import register_measure
from ..sweep import Sweep
from .pairwise import connectivity, silhouette_widths

Result = TypeVar("Result")
Choice = Literal["own", Distance]  # `own` is the clusterer's distance, or else the run's metric

NEIGHBOURS = 5

evaluator = partial(
    register_measure, better="lower", presets=[], cost="nm", source="after Vukićević et al. 2011"
)


@evaluator(rule="elbow", min_k=1, degree=1)
def component_compact(p: Partition, *, distance: Choice = "own") -> float:
    """Σ d(a row, its cluster's mean), not squared"""
    distance = _resolved_distance(p, distance)

    def total() -> float:
        distances = dissimilarity(p.space, distance).to_rows(
            shared_scatter(p.space, p.labels).centroids
        )
        return float(distances[p.labels, np.arange(p.n)].sum())

    return _shared(p, ("compact", distance), total)


@evaluator(degree=0)
def component_xb(p: Partition, *, distance: Choice = "own") -> float:
    """component_compact / the least d between two cluster means"""
    distance = _resolved_distance(p, distance)

    def quotient() -> float:
        means = shared_scatter(p.space, p.labels).centroids
        separations = dissimilarity(p.space, distance).among(means)
        np.fill_diagonal(separations, np.inf)
        compact, least = component_compact(p, distance=distance), float(separations.min())
        return compact / least if least > 1e-14 * compact / p.n else math.inf  # but for rounding

    return _shared(p, ("xb", distance), quotient)


@evaluator(cost="n²m", degree=0, version=2)
def component_conn(p: Partition, *, distance: Choice = "own") -> Score:
    """Σ 1/j over every row's j-th nearest neighbour, up to the 5th, that is in another cluster"""
    distance = _resolved_distance(p, distance)
    return _shared(
        p,
        ("conn", distance),
        lambda: connectivity(_with_distance(p, distance), neighbours=NEIGHBOURS),
    )


@evaluator(better="higher", cost="n²m", degree=0)
def component_silhou(p: Partition, *, distance: Choice = "own") -> Score:
    """The mean over clusters of their mean silhouette width"""
    distance = _resolved_distance(p, distance)

    def mean_of_means(s: RowSums) -> float:
        return float((np.bincount(s.labels, silhouette_widths(s)) / np.bincount(s.labels)).mean())

    def score() -> Score:
        q = _with_distance(p, distance)
        if isinstance(q.space, Dissimilarity) and q.space.pairs is not None:
            sums = q.space.pairs @ np.eye(p.k)[p.labels]
            return Score(mean_of_means(RowSums.of(p, np.arange(p.n), sums)))
        return from_row_sums(q, mean_of_means, exact=False)

    return _shared(p, ("silhou", distance), score)


@evaluator(min_k=1, splits_noise=True)
def component_aic(p: Partition) -> float:
    """L + 4km, where L = Σ n_c Σ_j ln(column j's variance + its variance in cluster c)"""
    return _penalised(p, 2)


@evaluator(min_k=1, splits_noise=True)
def component_bic(p: Partition) -> float:
    """L + 2km ln n, with the L of component_aic"""
    return _penalised(p, math.log(p.n))


def _penalised(p: Partition, price: float) -> float:
    """L, plus `price` for each cluster's mean and variance in each column that varies."""

    def fit() -> tuple[float, int]:
        overall = shared_scatter(p.space, np.zeros(p.n, np.int32)).squares[0] / p.n
        varying = overall > 0
        variances = overall + shared_scatter(p.space, p.labels).squares / p.sizes[:, None]
        logs = np.log(variances.compress(varying, axis=1))
        return float(p.sizes @ logs.sum(axis=1)), 2 * logs.size

    loss, parameters = _shared(p, ("log variances",), fit)
    return loss + price * parameters


def _resolved_distance(p: Partition, distance: Choice) -> Choice:
    """The distance that is meant. It stays `own` where none of the four is the run's."""
    own = p.sweep.method.distance if p.sweep.method else None
    if distance != "own":
        return distance
    known: tuple[Distance, ...] = get_args(Distance)
    of_metric = None if p.space.has_blanks else p.space.traits.component_distance
    return next((d for d in known if d == own), of_metric or "own")


def _with_distance(p: Partition, distance: Choice) -> Partition:
    """The same partition, with `distance` between its rows."""
    space = p.space if distance == "own" else dissimilarity(p.space, distance)
    return Sweep(space, [p.k], seed=p.sweep.seed, labels={p.k: p.labels}).partition(p.k)


def _shared(p: Partition, what: tuple[str, ...], compute: Callable[[], Result]) -> Result:
    return remembered(p.space, (what, p.sweep.seed, fingerprint(p.labels)), compute)
