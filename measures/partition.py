"""What a measure reads: one partition, with its quantities computed on first use."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from ..common.base import NOISE, Floats, Indices, Labels, Points, Undefined
from ..common.memo import Memo, lazy
from ..geometry.distances import distances_to
from ..geometry.labels import cluster_sizes, members
from ..geometry.scatter import Scatter, distances_to_centroids, own_distances, scatter
from ..geometry.space import Space
from .settings import Setting

if TYPE_CHECKING:
    from .sweep import Sweep

Result = TypeVar("Result")

NEGLIGIBLE = 1e-12  # a share of the total sum of squares that counts as none


class Partition:
    """What a measure is given: one partition of the rows, without those labelled as noise.

    Its quantities are computed on first use, once for all measures. They are read-only, so copy
    what you want to change. Those that need means are `Undefined` under a metric with none.

    Attributes
    ----------
    X : ndarray or sparse array of shape (n, m)
        The rows: unit vectors under cosine and correlation, distances under precomputed.
    labels : ndarray of shape (n,)
        Each row's cluster, from 0 to k − 1.
    n, m, k : int
        The numbers of rows, columns and clusters.
    sizes : ndarray of shape (k,)
    weights : ndarray of shape (n,), or None
        With ``dataset.weight``, how many rows each stands for. The sums of squares and the
        centroids follow them, and `mass` and `masses` take the place of `n` and `sizes`.
    members : list of ndarray
        Each cluster's rows.
    within, between, total : float
        Sums of squares.
    centroids : ndarray of shape (k, m)
    offsets : ndarray of shape (n,)
        Each row's distance to its own centroid. ``to_centroids()`` gives those to all k.
    centroid_distances : ndarray of shape (k, k)
    space : Space
        The rows with the run's metric. ``space.matrix()`` gives all their distances.
    finer, coarser : Partition
        The partitions at k + 1 and k − 1.
    sweep : Sweep
        The run that the partition belongs to.

    Examples
    --------
    >>> @register_measure(needs=["means"])
    ... def explained(p: Partition):
    ...     return p.between / p.total
    >>> score([[0], [2], [4], [6]], {2: [0, 0, 1, 1]}, "explained").iloc[0].tolist()
    [0.8]
    """

    def __init__(self, sweep: Sweep, labels: Labels, setting: Setting | None = None) -> None:
        self.sweep = sweep
        self.all_labels = labels
        self.sizes: Indices = cluster_sizes(labels)
        self.k = len(self.sizes)
        self.setting = self.k if setting is None else setting
        self.n = int(self.sizes.sum())
        self.has_noise = self.n < len(labels)
        self.labels: Labels = labels[labels != NOISE] if self.has_noise else labels
        self._memo = Memo()

    def cached(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        return self._memo.get(key, compute)

    @lazy
    def space(self) -> Space:
        whole = self.sweep.space
        return whole.take(np.flatnonzero(self.all_labels != NOISE)) if self.has_noise else whole

    @property
    def X(self) -> Points:
        """The rows: unit vectors under cosine and correlation, distances under precomputed."""
        return self.space.points

    @property
    def m(self) -> int:
        return self.space.m

    @property
    def weights(self) -> Floats | None:
        return None if self.sweep.space.weights is None else self.space.weights

    @lazy
    def masses(self) -> Floats:
        return self.sizes if self.weights is None else np.bincount(self.labels, self.weights)

    @property
    def mass(self) -> float:
        return self.n if self.weights is None else float(self.masses.sum())

    def sums(self, values: Floats) -> Floats:
        """For each cluster, the weighted sum of its rows' `values`."""
        return np.bincount(self.labels, values if self.weights is None else values * self.weights)

    @lazy
    def members(self) -> list[Indices]:
        return members(self.labels)

    @property
    def finer(self) -> Partition:
        """The partition at k + 1."""
        return self._neighbour(self.k + 1)

    @property
    def coarser(self) -> Partition:
        """The partition at k - 1."""
        return self._neighbour(self.k - 1)

    def _neighbour(self, k: int) -> Partition:
        if k == 1:
            return self.whole
        try:
            other = self.sweep.partition(k)
        except Undefined as why:
            raise Undefined(f"it needs k = {k}, and {why}") from None
        noisy = self.has_noise or other.has_noise
        if noisy and not np.array_equal(self.all_labels == NOISE, other.all_labels == NOISE):
            raise Undefined(
                "it compares neighbouring k, and they leave out different rows as noise"
            )
        return other

    @lazy
    def whole(self) -> Partition:
        """The same rows as one cluster."""
        if self.has_noise:
            return Partition(self.sweep, np.minimum(self.all_labels, 0))
        return self.sweep.partition(1)

    @lazy
    def scatter(self) -> Scatter:
        if not self.space.has_means:
            raise Undefined(f"it needs cluster means, which metric={self.space.metric} lacks")
        return scatter(self.space.held, self.labels, self.k, self.weights)

    @property
    def centroids(self) -> Floats:
        return self.scatter.centroids

    @lazy
    def cluster_squares(self) -> Floats:
        """Each cluster's sum of squared distances to its mean."""
        return self.scatter.squares.sum(axis=1)

    @property
    def total(self) -> float:
        """T: the sum of squared distances to the overall mean."""
        return float(self.whole.cluster_squares[0])

    @lazy
    def within(self) -> float:
        """W: the sum of squared distances to the cluster means."""
        within = float(self.cluster_squares.sum())
        return 0.0 if within <= NEGLIGIBLE * self.total else within

    @property
    def between(self) -> float:
        return max(self.total - self.within, 0.0)

    @lazy
    def offsets(self) -> Floats:
        """Each row's distance to its own centroid."""
        return own_distances(self.space.held, self.labels, self.centroids)

    @lazy
    def spreads(self) -> Floats:
        """Each cluster's mean distance to its centroid."""
        return self.sums(self.offsets) / self.masses

    def to_centroids(self) -> Floats:
        """Each row's distance to every centroid."""
        return distances_to_centroids(self.space.held, self.centroids)

    @lazy
    def centroid_distances(self) -> Floats:
        """The k × k distances between centroids; those that differ only by rounding are 0."""
        distances = distances_to(self.centroids)(self.centroids)
        return np.where(distances**2 * self.n <= 1e-28 * self.total, 0.0, distances)

    @property
    def separations(self) -> Floats:
        """The distance between each pair of centroids."""
        return self.centroid_distances[np.triu_indices(self.k, 1)]
