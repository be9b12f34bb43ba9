"""Intervals and tests. scipy.stats takes a second to import, so the usual table does without it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...common.base import Floats, Indices

LEVEL = 0.95
_Z = 1.959963984540054  # the normal quantile for that level
MOST_EXACT = 2_000  # differences; half of them have 2^1000 signings, which a float just holds
MOST_SHUFFLED = 2_000  # ranks in Friedman's table, beyond which chi-squared is close
SHUFFLES = 9_999


def wilson_interval(rate: Floats, n: float) -> tuple[Floats, Floats]:
    """Wilson's score interval, which keeps its width at rates of 0 and 1."""
    centre = rate + _Z**2 / (2 * n)
    reach = _Z * np.sqrt(rate * (1 - rate) / n + _Z**2 / (4 * n**2))
    low, high = (centre - reach) / (1 + _Z**2 / n), (centre + reach) / (1 + _Z**2 / n)
    return np.where(rate == 0, 0, low), np.where(rate == 1, 1, high)


def effective_count(weights: Floats) -> float:
    """Kish's effective sample size: how many equal units would say as much as these."""
    return float(weights.sum() ** 2 / np.square(weights).sum())


@dataclass(frozen=True)
class Friedman:
    mean_ranks: Floats
    statistic: float | None  # None with fewer than two blocks or treatments
    p_value: float | None


def friedman(scores: Floats) -> Friedman:
    """Friedman's test, corrected for ties. Rows are blocks; a row's highest score has rank 1."""
    n, m = scores.shape
    above, tied = np.zeros((n, m)), np.zeros((n, m))
    for column in scores.T:
        above += column[:, None] > scores
        tied += column[:, None] == scores
    centred = above + (tied + 1) / 2 - (m + 1) / 2
    mean_ranks = centred.mean(0) + (m + 1) / 2
    if n < 2 or m < 2:
        return Friedman(mean_ranks, None, None)
    telling = centred[centred.any(1)]  # a block that is all tied is no evidence
    if not len(telling):
        return Friedman(mean_ranks, 0.0, 1.0)
    statistic = float((m - 1) * np.square(telling.sum(0)).sum() / np.square(telling).sum())
    if m == 2:  # the sign test
        return Friedman(mean_ranks, statistic, signed_rank_p(telling[:, 0]))
    if telling.size <= MOST_SHUFFLED:
        return Friedman(mean_ranks, statistic, _permutation_p(telling))
    from scipy.special import chdtrc

    return Friedman(mean_ranks, statistic, float(chdtrc(m - 1, statistic)))


def _permutation_p(centred: Floats) -> float:
    """How often ranks that are shuffled within each block have sums as unequal as these."""
    rng, sums = np.random.default_rng(0), np.zeros((SHUFFLES, centred.shape[1]))
    for block in sorted(np.sort(centred).tolist()):  # so that no order of the input matters
        sums += rng.permuted(np.broadcast_to(block, sums.shape), axis=1)
    as_unequal = np.square(sums).sum(1) >= np.square(centred.sum(0)).sum()
    return (int(as_unequal.sum()) + 1) / (SHUFFLES + 1)  # the observed table is one of them


def critical_difference(treatments: int, blocks: int) -> float:
    """Of Nemenyi's test: the least difference between two mean ranks that is significant."""
    from scipy.stats import studentized_range

    quantile = float(studentized_range.ppf(LEVEL, treatments, math.inf))
    return quantile * math.sqrt(treatments * (treatments + 1) / (12 * blocks))


def signed_rank_p(differences: Sequence[float] | Floats) -> float:
    """Wilcoxon's signed-rank test, two-sided: the share of all signings that are as lopsided.

    Differences of 0 take no rank, and tied ones share their mean rank.
    """
    rounded = without_rounding_error(differences)
    if not len(signed := rounded[rounded != 0]):
        return 1.0
    _, places, counts = np.unique(np.abs(signed), return_inverse=True, return_counts=True)
    ranks = (2 * counts.cumsum() - counts + 1)[places]  # doubled, which makes them whole
    ranks //= np.gcd.reduce(ranks)
    smaller = int(min(ranks[signed > 0].sum(), ranks[signed < 0].sum()))
    tail = _exact_tail if len(ranks) <= MOST_EXACT else _normal_tail
    return min(2 * tail(np.sort(ranks), smaller), 1.0)


def _exact_tail(ranks: Indices, most: int) -> float:
    """The chance that a random subset sums to `most` or less. Two halves are the quicker."""
    one, other = _sum_chances(ranks[::2], most), _sum_chances(ranks[1::2], most)
    return float(one @ other.cumsum()[::-1])


def _sum_chances(ranks: Indices, most: int) -> Floats:
    """The chance of each sum of a random subset, from 0 to `most`."""
    ways, end = np.zeros(most + 1), 1
    ways[0] = 1
    for rank in ranks[ranks <= most].tolist():
        end = min(end + rank, most + 1)
        ways[rank:end] += ways[: end - rank]
    return ways / 2.0 ** len(ranks)


def _normal_tail(ranks: Indices, most: int) -> float:
    """Ties make the sum move by whole ranks, so continuity is corrected by half of the largest."""
    deviation = math.hypot(*ranks.tolist()) / 2
    z = (most + ranks.max() / 2 - ranks.sum() / 2) / deviation
    return math.erfc(-z / math.sqrt(2)) / 2


def without_rounding_error(differences: Sequence[float] | Floats) -> Floats:
    """So that 1 - 2/3 ties with 1/3."""
    return np.round(differences, 12)


def holm(ps: Sequence[float]) -> list[float]:
    """p-values adjusted for their number by Holm's step-down method, in the order given."""
    order = np.argsort(ps)
    steps = np.maximum.accumulate(np.array(ps)[order] * np.arange(len(ps), 0, -1))
    return np.minimum(steps, 1)[np.argsort(order)].tolist()
