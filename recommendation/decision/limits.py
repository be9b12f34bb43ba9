"""What the user demands of an answer: a range of k, and a least size."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ...common.base import InputError, Labels
from ...geometry.labels import cluster_sizes, encode
from ...geometry.neighbours.density import stand_ins
from ..candidates.making import Candidate
from ..candidates.recipes import USUAL_K

OPEN_END = 1_000  # a range of k that reaches both this and the number of rows has no upper end
MARGIN = 1.5  # in standard errors of a cluster's size in the sample


@dataclass(frozen=True)
class Limits:
    ks: tuple[int, ...]  # in order; none if any k will do
    least: int  # rows in each cluster
    n: int

    @property
    def most(self) -> int | None:
        """The greatest k, unless the range is open at that end."""
        return self.ks[-1] if self.ks and self.ks[-1] < max(self.n, OPEN_END) else None

    @property
    def splits(self) -> list[int]:
        """The ks above 1 for which there are enough rows."""
        return [k for k in self.ks or range(USUAL_K + 1) if 1 < k <= self.n // self.least]

    def allows_k(self, k: int) -> bool:
        return k in self.ks or not self.ks

    def allows(self, labels: Labels) -> bool:
        """Of the labels of all rows or, with a margin for chance, of a sample."""
        sizes = cluster_sizes(labels)
        has_room = self.allows_k(k := len(sizes)) and k * self.least <= self.n
        return has_room and sizes.min() >= self.least_of(len(labels), k)

    def least_of(self, rows: int, k: int) -> int:
        """The size that a cluster needs among so many of the rows."""
        if self.least <= 1:
            return 1
        expected = self.least * rows / self.n
        finite_population_correction = max(1 - rows / self.n, 0)
        margin = MARGIN * math.sqrt(expected * finite_population_correction)
        return min(math.ceil(expected + margin - 1e-9), rows // k)

    def unmet(self) -> InputError:
        wanted = f"{self.ks[0]} clusters or more" if self.ks else "clusters"
        if self.least > 1:
            why = ", since equal rows stay together" if self.splits else ""
            return InputError(
                f"The {self.n:,} rows cannot be split into {wanted} of at least {self.least:,} "
                f"rows each{why}. Lower min_size, or let the range of k start lower."
            )
        return InputError(
            f"The data have too few different rows to recommend {wanted}. "
            "Let the range of k start lower."
        )


def make_limits(ks: Iterable[int] | None, min_size: float | None, n: int) -> Limits:
    """`min_size` is a share of the `n` rows if it is below 1, and else a count."""
    allowed = () if ks is None else tuple(sorted(set(ks)))
    if ks is not None and (not allowed or allowed[0] < 1):
        raise InputError("The numbers of clusters to try must be 1 or more, such as range(3, 9).")
    size = 1 if min_size is None else min_size
    if not 0 <= size < math.inf:
        raise InputError(f"min_size is a share such as 0.05 or a number of rows, not {min_size}.")
    limits = Limits(allowed, max(1, math.ceil(size * n - 1e-9 if size < 1 else size)), n)
    if limits.least * min(allowed, default=1) > n:
        raise limits.unmet()
    return limits


def without_small_clusters(candidate: Candidate, limits: Limits) -> Candidate:
    """Their rows join the cluster of their nearest row in a cluster that is large enough."""
    labels = candidate.labels
    kept = np.flatnonzero(cluster_sizes(labels)[labels] >= limits.least_of(len(labels), 1))
    if len(kept) in (0, len(labels)):
        return candidate
    labels = encode(labels[kept][stand_ins(candidate.view.space, kept)])
    return replace(candidate, labels=labels, k=int(labels.max()) + 1)
