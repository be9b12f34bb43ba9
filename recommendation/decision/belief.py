"""From each candidate's probability of being the best, to an answer and other levels beside it.

The answer is a Bayes estimate: the partition with the greatest posterior expected adjusted Rand
index (Fritsch and Ickstadt 2009), here with a bonus for the right k.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...common.base import Array, Floats, Indices, Labels
from ...geometry.stacks import Stack, agreements

LEADERS = 100  # the likeliest candidates, which are compared with each other
RIGHT_K = 0.3  # the worth of a right k beside the adjusted Rand index, which small clusters miss
MOST_LEVELS = 3
COARSER = 0.5  # a power of k: where the answer misses real classes, they are more often coarser
LEAST_GAIN = 0.02  # in expected agreement, for another level to be worth showing
PLAIN = 0.88  # an answer whose expected agreement is this high needs no other level
VAGUE = 0.5  # with one below this, the clusters are not clear-cut
SAME = 0.9  # two partitions that agree this well are one level


@dataclass(frozen=True)
class Belief:
    """A few partitions, each with its probability of being the true one."""

    positions: Indices  # among all the candidates
    ks: Indices
    shares: Floats
    agreements: Floats  # the adjusted Rand index of every two

    @property
    def merits(self) -> Floats:
        """Each one's expected agreement with the truth, and a little for its k being right."""
        same_k = self.ks[:, None] == self.ks
        return (self.agreements + RIGHT_K * same_k) @ self.shares

    @property
    def best(self) -> int:
        return int(self.merits.argmax())

    @property
    def expected_agreement(self) -> float:
        """Of the best with the truth."""
        return float(self.agreements[self.best] @ self.shares)

    @property
    def is_vague(self) -> bool:
        return self.expected_agreement < VAGUE

    def other_levels(self, answer: int, allowed: Array) -> list[int]:
        """Greedy selection: each in turn adds most to the best level's expected agreement."""
        if self.agreements[answer] @ self.shares >= PLAIN:
            return []
        levels = [answer]
        weights = self.shares / np.maximum(self.ks, self.ks[answer] / 4) ** COARSER
        while len(levels) < MOST_LEVELS:
            known = self.agreements[levels].max(axis=0)
            gains = np.maximum(self.agreements - known, 0) @ weights / weights.sum()
            gains[~allowed | (known >= SAME) | np.isin(self.ks, self.ks[levels])] = -1
            if gains.max() < LEAST_GAIN:
                break
            levels.append(int(gains.argmax()))
        return levels[1:]


def believe(
    partitions: Sequence[Labels], ks: Indices, shares: Floats, also: Sequence[int] = ()
) -> Belief:
    """In the leading `partitions`, and those at `also`. Each view's single cluster is the same."""
    shares = shares.copy()
    if len(single := np.flatnonzero(ks == 1)):
        shares[single] = np.where(single == single[0], shares[single].sum(), 0)
    leaders = np.argsort(-shares, kind="stable")[: min(LEADERS, np.count_nonzero(shares))]
    leaders = np.union1d(leaders, np.array(also, int))
    index = agreements(Stack([partitions[at] for at in leaders]))
    return Belief(leaders, ks[leaders], shares[leaders] / shares[leaders].sum(), index)
