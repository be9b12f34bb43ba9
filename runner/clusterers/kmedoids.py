"""k-medoids under any metric."""

from collections.abc import Sequence

import numpy as np

from ...measures.base import Floats, Indices, Labels
from ...measures.options import Count
from ...measures.shared.lanes import kernel
from ...measures.shared.sampling import generator
from ...measures.shared.space import Space
from ...measures.shared.threads import thread_map
from .registry import register_clusterer

SAMPLE_ROWS = 5_000  # above this, medoids are chosen within a sample and then given all rows


@register_clusterer(
    classifier="medoid", memory=lambda n, m: 8.0 * min(n, SAMPLE_ROWS) ** 2 + 400 * n
)
def kmedoids(
    space: Space, ks: Sequence[int], seed: int, *, restarts: Count = 3
) -> dict[int, Labels]:
    """PAM's objective, by eager swaps (FasterPAM) from several starts."""
    rows = np.arange(space.n)
    if space.n > SAMPLE_ROWS:
        rows = np.sort(generator(seed, "medoids").choice(space.n, SAMPLE_ROWS, replace=False))
    distances = (space.take(rows) if len(rows) < space.n else space).matrix()

    def fit(k: int) -> Labels:
        rng = generator(seed, "medoids", k)
        starts = [_spread_out(distances, rng.random(k)) for _ in range(restarts)]
        costs = [_swap(distances, medoids, rng.permutation(len(rows))) for medoids in starts]
        best = rows[np.sort(starts[int(np.argmin(costs))])]
        nearest = space.map_blocks(lambda _, block: block.argmin(axis=1), targets=best)
        return np.concatenate(nearest)

    return dict(zip(ks, thread_map(fit, ks)))


def _spread_out(distances: Floats, draws: Floats) -> Indices:
    """A medoid for each draw, with probability proportional to the distance to those before."""
    medoids, nearest = [], np.ones(len(distances))
    for draw in draws:
        running = nearest.cumsum()
        medoids.append(min(running.searchsorted(draw * running[-1], "right"), len(nearest) - 1))
        nearest = (
            np.minimum(nearest, distances[medoids[-1]]) if medoids[1:] else distances[medoids[0]]
        )
    return np.array(medoids, int)


@kernel
def _swap(distances: Floats, medoids: Indices, order: Indices) -> float:
    """Swap `medoids` for other rows until no swap helps, and return the total distance."""
    n, k = len(distances), len(medoids)
    owner, first, second = np.empty(n, np.int64), np.empty(n), np.empty(n)
    removal, change = np.empty(k), np.empty(k)
    cost, untried, turn = 0.0, n, 0
    while untried:
        if untried == n:  # the medoids have just changed
            cost = 0.0
            for c in range(k):
                removal[c] = 0
            for i in range(n):
                owner[i], first[i], second[i] = 0, np.inf, np.inf
                for c in range(k):
                    d = distances[medoids[c], i]
                    if d < first[i]:
                        owner[i], first[i], second[i] = c, d, first[i]
                    elif d < second[i]:
                        second[i] = d
                removal[owner[i]] += second[i] - first[i]
                cost += first[i]
        candidate, turn, untried = order[turn], (turn + 1) % n, untried - 1
        shared = 0.0
        for c in range(k):
            change[c] = removal[c]
        for i in range(n):
            d = distances[candidate, i]
            if d < second[i]:
                shared += min(d - first[i], 0.0)
                change[owner[i]] += max(d, first[i]) - second[i]
        leaving = 0
        for c in range(k):
            if change[c] < change[leaving]:
                leaving = c
        if change[leaving] + shared < -1e-10 * (cost + removal[leaving]):
            medoids[leaving], untried = candidate, n
    return cost
