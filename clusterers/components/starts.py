"""The six initialisers. Two draw rows; four split one cluster at a time and return the means."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from ...common.base import Floats, Indices, Labels
from ...geometry.dissimilarities import Dissimilarity
from ...geometry.labels import encode
from ...geometry.recent import fingerprint, remembered
from ...geometry.sampling import generator
from ...geometry.scatter import Scatter, scatter
from ...geometry.space import Space
from .guides import Guide
from .iterations import iterate, means

Result = TypeVar("Result")
Init = Literal["random", "diana", "xmeans", "gmeans", "pca", "kmeans++"]
Split = Callable[[Indices], Indices]  # from a cluster's rows to those that leave it
Chooser = Callable[[Labels, list[Indices]], Indices]  # the cluster to split, among some

SEEDED = ("random", "kmeans++", "xmeans")  # the others start alike at every restart
GUIDED = ("xmeans", "gmeans")
TWO_MEANS_STEPS = 20


@dataclass(frozen=True)
class Starter:
    """The first representatives of one restart. No random number depends on the guide."""

    space: Space
    dissimilarity: Dissimilarity
    guide: Guide
    seed: int
    restart: int

    def start(self, init: Init, k: int) -> Floats:
        if init in ("random", "kmeans++"):
            rng = generator(self.seed, init, k, self.restart)
            rows = (
                rng.choice(self.space.n, k, False) if init == "random" else self._plus_plus(rng, k)
            )
            return self.dissimilarity.points[rows]
        if init == "diana":
            return self._divide(k, self._splinter, _greatest(lambda rows: self._reach(rows)[1]))
        if init == "pca":
            return self._divide(k, self._cut, _greatest(self._squares))
        split = self._halve_at_random if init == "xmeans" else self._halve_along_axis
        return self._divide(k, split, self._best_rated(split))

    def _plus_plus(self, rng: np.random.Generator, k: int) -> list[int]:
        """k-means++ (Arthur and Vassilvitskii 2007): rows drawn by their squared distance."""
        rows, nearest = [int(rng.integers(self.space.n))], np.inf
        while len(rows) < k:
            distances = self.dissimilarity.to_rows(self.dissimilarity.points[rows[-1:]])[0]
            nearest = np.minimum(nearest, distances)
            weights = np.square(nearest)
            weights[rows] = 0
            if not weights.any():
                weights[np.delete(np.arange(self.space.n), rows)] = 1
            rows.append(int(rng.choice(self.space.n, p=weights / weights.sum())))
        return rows

    def _divide(self, k: int, split: Split, choose: Chooser) -> Floats:
        labels = np.zeros(self.space.n, np.int32)
        for count in range(1, k):
            clusters = [np.flatnonzero(labels == c) for c in range(count)]
            rows = choose(labels, [each for each in clusters if len(each) > 1])
            labels = _parted(labels, split(rows))
        return means(self.space, labels)

    def _best_rated(self, split: Split) -> Chooser:
        def choose(labels: Labels, clusters: list[Indices]) -> Indices:
            best = self.guide.best([_parted(labels, split(rows)) for rows in clusters])
            return max(clusters, key=len) if best is None else clusters[best]

        return choose

    def _of_cluster(self, rows: Indices, compute: Callable[[], Result], *what: object) -> Result:
        """Restarts, guides and values of k meet the same clusters again and again."""
        return remembered(self.space, (*what, fingerprint(rows)), compute)

    def _scatter(self, rows: Indices) -> Scatter:
        def compute() -> Scatter:
            return scatter(self.dissimilarity.points[rows], np.zeros(len(rows), np.int32), 1)

        return self._of_cluster(rows, compute, "cluster scatter")

    def _squares(self, rows: Indices) -> float:
        return float(self._scatter(rows).squares.sum())

    def _axis(self, rows: Indices) -> Floats:
        """The first principal axis, as long as the standard deviation along it."""

        def compute() -> Floats:
            cluster = Space(self.dissimilarity.points[rows])
            if not cluster.principal_squares.size:
                return np.zeros(cluster.m)
            axis = cluster.principal_axes[0] * math.sqrt(cluster.principal_squares[0] / len(rows))
            return axis * np.sign(axis[np.abs(axis).argmax()])  # libraries differ in the sign

        return self._of_cluster(rows, compute, "axis")

    def _cut(self, rows: Indices) -> Indices:
        """The rows beyond the mean on the first principal axis; of equal rows, the last."""
        centred = self.dissimilarity.points[rows] - self._scatter(rows).centroids
        beyond = centred @ self._axis(rows) > 0
        return rows[beyond] if 0 < beyond.sum() < len(rows) else rows[-1:]

    def _reach(self, rows: Indices) -> tuple[Floats, float]:
        """Each row's total distance to the rest of its cluster, and the cluster's diameter."""

        def compute() -> tuple[Floats, float]:
            parts = self.dissimilarity.map_blocks(lambda _, d: (d.sum(axis=1), d.max()), rows, rows)
            return np.concatenate([sums for sums, _ in parts]), max(most for _, most in parts)

        return self._of_cluster(rows, compute, "reach", self.dissimilarity.distance)

    def _splinter(self, rows: Indices) -> Indices:
        """DIANA's splinter group: the most remote row, then those nearer to it than to the rest."""

        def compute() -> Indices:
            to_all, measure = self._reach(rows)[0], self.dissimilarity.distances_to(rows)
            to_splinter, left = np.zeros(len(rows)), np.zeros(len(rows), bool)
            mover = to_all.argmax()
            for size in range(1, len(rows)):
                left[mover] = True
                to_splinter += measure(rows[mover : mover + 1])[0]
                others = max(len(rows) - size - 1, 1)
                gains = np.where(left, 0, (to_all - to_splinter) / others - to_splinter / size)
                if gains[mover := gains.argmax()] <= 0:
                    break
            return rows[left]

        return self._of_cluster(rows, compute, "splinter", self.dissimilarity.distance)

    def _halve_at_random(self, rows: Indices) -> Indices:
        """X-means (Pelleg and Moore 2000): two centres, set apart in a random direction."""

        def offset() -> Floats:
            rng = generator(self.seed, "xmeans", self.restart, int(rows[0]), len(rows))
            direction = rng.normal(size=self.space.m)
            radius = math.sqrt(self._squares(rows) / len(rows))
            return direction * (radius / np.linalg.norm(direction))

        return self._halve(rows, offset, "xmeans", self.seed, self.restart)

    def _halve_along_axis(self, rows: Indices) -> Indices:
        """G-means (Hamerly and Elkan 2003). A Gaussian's halves have means at ±σ√(2/π)."""
        return self._halve(rows, lambda: self._axis(rows) * math.sqrt(2 / math.pi), "gmeans")

    def _halve(self, rows: Indices, offset: Callable[[], Floats], *what: object) -> Indices:
        """One side of a 2-means that starts from the cluster's mean ± `offset()`."""

        def compute() -> Indices:
            cluster = (
                self.dissimilarity
                if len(rows) == self.dissimilarity.n
                else self.dissimilarity.take(rows)
            )
            starts = self._scatter(rows).centroids + np.outer([1, -1], offset())

            def step(_: Floats, labels: Labels) -> Floats:
                return scatter(cluster.points, labels, 2).centroids

            return rows[iterate(cluster, starts, step, 1, TWO_MEANS_STEPS)[-1] == 1]

        return self._of_cluster(rows, compute, *what, self.dissimilarity.distance)


def _greatest(size: Callable[[Indices], float]) -> Chooser:
    return lambda _, clusters: max(clusters, key=size)


def _parted(labels: Labels, leaving: Indices) -> Labels:
    labels = labels.copy()
    labels[leaving] = labels.max() + 1
    return encode(labels)
