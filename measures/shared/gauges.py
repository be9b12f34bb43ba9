"""The four distances of the component-based algorithms, which may differ from the run's metric."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..base import Floats, Indices
from .distances import distances_to
from .memo import lazy
from .space import Space, make_space

Distance = Literal["euclidean", "city", "correl", "cosine"]

# The distance that stands for each metric, and the metric whose kernels compute each distance.
DISTANCE_OF_METRIC: dict[str, Distance] = {
    "euclidean": "euclidean",
    "manhattan": "city",
    "gower": "city",
    "correlation": "correl",
    "cosine": "cosine",
}
_METRICS = {
    "euclidean": "euclidean",
    "city": "manhattan",
    "correl": "correlation",
    "cosine": "cosine",
}
HELD_PAIR_ROWS = 1_500  # up to here, the distances of all pairs are kept


@dataclass(eq=False)
class Gauge(Space):
    """A space whose rows keep their own units under every distance, so that their means do too.

    `cosine` is the angle and `correl` is 1 − r. An undefined similarity counts as 0.
    """

    metric: str = "gauge"
    distance: str = "euclidean"

    @property
    def is_angular(self) -> bool:
        return self.distance in ("correl", "cosine")

    @property
    def is_two_valued(self) -> bool:
        """In two columns a correlation is 1 or −1, and rounding must not break the ties."""
        return self.distance == "correl" and self.m == 2

    def view(self, points: Floats) -> Floats:
        """`points` as the distance sees them: angular ones see unit vectors, or else zeros."""
        if not self.is_angular:
            return points
        return np.ascontiguousarray(make_space(points, _METRICS[self.distance]).points[:, : self.m])

    @lazy
    def seen(self) -> Floats:
        return self.view(self.points)

    def to_rows(self, centres: Floats) -> Floats:
        """Distances shaped (centres, rows)."""
        return self._to_rows(self.view(centres))

    def between(self, points: Floats, targets: Floats) -> Floats:
        """Distances shaped (points, targets)."""
        return self._measuring_to(self.view(targets))(self.view(points))

    @lazy
    def _to_rows(self) -> Callable[[Floats], Floats]:
        return self._measuring_to(self.seen)

    def _measuring_to(self, targets: Floats) -> Callable[[Floats], Floats]:
        measure = distances_to(targets, _METRICS[self.distance])
        if not self.is_angular:
            return measure
        blank = np.flatnonzero(~targets.any(axis=1))
        is_angle, is_two_valued = self.distance == "cosine", self.is_two_valued

        def angular(points: Floats) -> Floats:
            distances = measure(points)  # 1 − cos
            distances[:, blank] = distances[~points.any(axis=1)] = 1
            if is_angle:
                return 2 * np.arcsin(np.sqrt(np.minimum(distances / 2, 1)))  # exact near 0
            return distances.round() if is_two_valued else distances

        return angular

    @lazy
    def pairs(self) -> Floats | None:
        """The distances between all rows, if there are few enough."""
        if self.n > HELD_PAIR_ROWS:
            return None
        pairs = np.ascontiguousarray(self._to_rows(self.seen))
        np.fill_diagonal(pairs, 0)
        return pairs

    def distances_to(self, targets: Indices) -> Callable[[Indices], Floats]:
        if (pairs := self.pairs) is not None:
            return lambda rows: pairs[rows][:, targets]
        measure = self._measuring_to(self.seen[targets])
        return lambda rows: np.where(rows[:, None] == targets, 0, measure(self.seen[rows]))

    def take(self, rows: Indices) -> Gauge:
        part = Gauge(self.points[rows], distance=self.distance)
        vars(part)["seen"] = self.seen[rows] if self.is_angular else part.points
        return part


def gauge(space: Space, distance: str) -> Gauge:
    """The space's rows under `distance`. All that ask for it share one."""
    return space.cached(("gauge", distance), lambda: Gauge(space.dense, distance=distance))
