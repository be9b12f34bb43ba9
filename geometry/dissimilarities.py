"""The four distances of the component-based algorithms, which may differ from the run's metric."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from ..common.base import Floats, Indices
from ..common.memo import lazy
from .distances import distances_to
from .kernels.compiling import INLINED, reordering_kernel
from .metrics import METRICS, Metric
from .space import Space, make_space

HELD_PAIR_ROWS = 1_500  # up to here, the distances of all pairs are kept
LONG_ROWS = 64  # from this many columns, one row fills the vector registers by itself


@dataclass(eq=False)
class Dissimilarity(Space):
    """A space whose rows keep their own units under every distance, so that their means do too.

    `cosine` is the angle and `correl` is 1 − r. An undefined similarity counts as 0.
    """

    metric: str = "dissimilarity"
    distance: str = "euclidean"

    @property
    def traits(self) -> Metric:
        """Like Manhattan distance, it has coordinates as they were given, and promises no more."""
        return METRICS["manhattan"]

    @property
    def formula(self) -> None:
        return None

    @property
    def is_angular(self) -> bool:
        return self.distance in ("correl", "cosine")

    @property
    def is_two_valued(self) -> bool:
        """In two columns a correlation is 1 or −1, and rounding must not break the ties."""
        return self.distance == "correl" and self.m == 2

    @lazy
    def _kernel_metric(self) -> str:
        """The metric whose kernels compute this distance."""
        return next(m.name for m in METRICS.values() if m.component_distance == self.distance)

    def view(self, points: Floats) -> Floats:
        """`points` as the distance sees them: angular ones see unit vectors, or else zeros."""
        if not self.is_angular:
            return points
        return np.ascontiguousarray(make_space(points, self._kernel_metric).points[:, : self.m])

    @lazy
    def seen(self) -> Floats:
        return self.view(self.points)

    @lazy
    def _blank(self) -> Indices:
        return self._blank_among(self.seen)

    def _blank_among(self, seen: Floats) -> Indices:
        """The rows that have no direction, where that matters."""
        return np.flatnonzero(~seen.any(axis=1)) if self.is_angular else np.empty(0, int)

    def to_rows(self, centres: Floats) -> Floats:
        """Distances shaped (centres, rows)."""
        seen = self.view(centres)
        few = len(centres) <= 2 and self.m >= LONG_ROWS
        distances = self._along_rows(seen, self.seen) if few else self._tiled(seen)
        return self._finished(distances, self._blank_among(seen), self._blank)

    def among(self, centres: Floats) -> Floats:
        """The distances between all of a few points."""
        seen = self.view(centres)
        blank = self._blank_among(seen)
        return self._finished(self._along_rows(seen, seen), blank, blank)

    @lazy
    def _tiled(self) -> Callable[[Floats], Floats]:
        return distances_to(self.seen, self._kernel_metric)

    def _along_rows(self, few: Floats, targets: Floats) -> Floats:
        """What `distances_to` gives, without the copy of `targets` that few points do not repay."""
        sums = np.empty((len(few), len(targets)))
        _fill_sums(few, targets, self.distance == "city", sums)
        if self.distance == "euclidean":
            return np.sqrt(sums)
        return sums / 2 if self.is_angular else sums

    def _finished(self, distances: Floats, blank_rows: Indices, blank_columns: Indices) -> Floats:
        """From the metric's distances, in which an angular one is 1 − cos, to these."""
        distances[blank_rows] = distances[:, blank_columns] = 1
        if self.distance == "cosine":
            return 2 * np.arcsin(np.sqrt(np.minimum(distances / 2, 1)))  # accurate near 0
        return distances.round() if self.is_two_valued else distances

    @lazy
    def pairs(self) -> Floats | None:
        """The distances between all rows, if there are few enough."""
        rows = np.arange(self.n)
        return self._measuring_to(rows)(rows) if self.n <= HELD_PAIR_ROWS else None

    def distances_to(self, targets: Indices) -> Callable[[Indices], Floats]:
        if (pairs := self.pairs) is None:
            return self._measuring_to(targets)
        return lambda rows: pairs[rows][:, targets]

    def _measuring_to(self, targets: Indices) -> Callable[[Indices], Floats]:
        measure = distances_to(self.seen[targets], self._kernel_metric)
        blank = np.flatnonzero(np.isin(targets, self._blank))

        def distances(rows: Indices) -> Floats:
            seen = self.seen[rows]
            found = self._finished(measure(seen), self._blank_among(seen), blank)
            return np.where(rows[:, None] == targets, 0, found)

        return distances

    def take(self, rows: Indices) -> Dissimilarity:
        part = Dissimilarity(self.points[rows], distance=self.distance)
        vars(part)["seen"] = self.seen[rows] if self.is_angular else part.points
        return part


def dissimilarity(space: Space, distance: str) -> Dissimilarity:
    """The space's rows under `distance`. All that ask for it share one."""
    return space.cached(
        ("dissimilarity", distance), lambda: Dissimilarity(space.dense, distance=distance)
    )


@njit(**INLINED, fastmath={"reassoc", "contract"})
def summed_differences(a: Floats, i: int, b: Floats, j: int, absolute: bool) -> float:
    """The sum of the squared or absolute differences between `a[i]` and `b[j]`."""
    total = 0.0
    if absolute:
        for column in range(a.shape[1]):
            total += abs(a[i, column] - b[j, column])
    else:
        for column in range(a.shape[1]):
            total += (a[i, column] - b[j, column]) ** 2
    return total


@reordering_kernel
def _fill_sums(few: Floats, targets: Floats, absolute: bool, sums: Floats) -> None:
    for j in range(len(targets)):
        for i in range(len(few)):
            sums[i, j] = summed_differences(few, i, targets, j, absolute)
