"""Which pairs of rows to ask about: those whose answers tell most about all the other pairs.

That is active learning by variance reduction. The pair that is merely most in doubt often lies on
a border, where its answer settles nothing else.
"""

from collections.abc import Collection

import numpy as np

from ...common.base import Floats, Indices, Labels
from ...geometry.labels import members
from ...geometry.sampling import generator
from ..decision.belief import LEADERS
from ..decision.limits import Limits
from ..decision.ranking import Ranking
from .hints import Hints, Pair

POOL = 2_000  # pairs drawn at random, among which to choose
POOL_WITHIN = 600  # and within the favourite's clusters, which many clusters would leave with none
ANSWER_NOISE = 0.26  # its variance, beside that of at most 1/4 from the doubt between candidates
LEAST_DOUBT = 0.01  # a pair is not asked if its answer is foreseen with less variance than this


def choose_questions(
    ranking: Ranking, limits: Limits, hints: Hints, skipped: Collection[int], count: int, seed: int
) -> list[Pair]:
    """Up to `count` pairs of the data's rows, to be answered together. No row comes twice."""
    partitions, weights = _rivals(ranking, limits)
    pool = _pool(ranking.favourite.labels, seed)
    rows = np.sort(ranking.sample.rows[pool], axis=1)
    is_open = (rows[:, 0] != rows[:, 1]) & ~np.isin(rows, list(skipped)).any(axis=1)
    is_open &= [pair not in hints.answers for pair in map(tuple, rows.tolist())]
    together = partitions[:, pool[:, 0]] == partitions[:, pool[:, 1]]
    # Its columns' inner products are the covariances of the pairs' answers.
    spread = (together - weights @ together) * np.sqrt(weights)[:, None]
    is_open &= (spread**2).sum(axis=0) >= LEAST_DOUBT
    chosen: list[Pair] = []
    while len(chosen) < count and is_open.any():
        variances = (spread**2).sum(axis=0) + ANSWER_NOISE
        gains = ((spread @ spread.T @ spread) * spread).sum(axis=0) / variances
        best = int(np.where(is_open, gains, -1).argmax())
        chosen.append((int(rows[best, 0]), int(rows[best, 1])))
        is_open &= ~np.isin(rows, rows[best]).any(axis=1)
        # Potter's square-root update: the doubt that is left once this one is answered.
        asked, variance = spread[:, best], variances[best]
        spread = spread - np.outer(asked, asked @ spread) / (
            variance + np.sqrt(variance * ANSWER_NOISE)
        )
    return chosen


def _rivals(ranking: Ranking, limits: Limits) -> tuple[Labels, Floats]:
    """The leaders among those whose k the limits allow, with their weights."""
    weights = ranking.shares
    if (allowed := np.array([limits.allows_k(k) for k in ranking.ks.tolist()])).any():
        weights = (weights + 1e-300) * allowed
    leaders = np.argsort(-weights, kind="stable")[:LEADERS]
    partitions = np.array([ranking.candidates[at].labels for at in leaders])
    return partitions, weights[leaders] / weights[leaders].sum()


def _pool(labels: Labels, seed: int) -> Indices:
    rng, clusters = generator(seed, "recommendation", "questions"), members(labels)
    pairs = rng.integers(len(labels), size=(POOL + POOL_WITHIN, 2))
    for pair in pairs[POOL:]:
        fellows = clusters[labels[pair[0]]]
        pair[1] = fellows[pair[1] % len(fellows)]
    return pairs
