"""k-medoids under any metric."""

from collections.abc import Sequence

import numpy as np

from ..common.base import Floats, Indices, Labels
from ..common.options import Count
from ..common.threads import thread_map
from ..geometry.assigning.classifiers import lacking, nearest_rows
from ..geometry.distances import aligned, tile
from ..geometry.kernels.compiling import kernel
from ..geometry.kernels.lanes import WIDTH, filled, greater, lesser, load, store
from ..geometry.sampling import generator, sample_rows
from ..geometry.space import Space
from .registry import register_clusterer

SAMPLE_ROWS = 5_000  # above this, medoids are chosen within a sample and then given all rows


def _quick(
    space: Space, ks: Sequence[int], seed: int, starts: int, *, restarts: int
) -> dict[int, Labels]:
    return kmedoids(space, ks, seed, restarts=max(restarts * starts // 10, 1))


@register_clusterer(
    title="k-medoids",
    source="Kaufman and Rousseeuw 1990; after Schubert and Rousseeuw 2021",
    classifier="medoid",
    quick=_quick,
    version=2,
    memory=lambda n, m: 16.0 * min(n, SAMPLE_ROWS) ** 2 + 400 * n,
)
def kmedoids(
    space: Space, ks: Sequence[int], seed: int, *, restarts: Count = 3
) -> dict[int, Labels]:
    """PAM's objective, by eager swaps (FasterPAM) from several starts."""
    rows = np.arange(space.n)
    if space.n > SAMPLE_ROWS:
        rows = sample_rows(space.n, SAMPLE_ROWS, seed, "medoids")
    distances = (space.take(rows) if len(rows) < space.n else space).matrix()
    if space.has_blanks:
        distances = distances + lacking(space, rows, rows)
    tiles = tile(distances)

    def fit(k: int) -> Labels:
        draws = generator(seed, "medoids", k).random((restarts, k))
        medoids, changes = np.empty((restarts, k), int), aligned((k + 1, WIDTH))
        costs = [_faster_pam(distances, tiles, *start, changes) for start in zip(draws, medoids)]
        best = np.sort(medoids[int(np.argmin(costs))])
        if len(rows) == space.n:
            return _ties_to_the_first_cluster(distances[best])
        return nearest_rows(space, np.arange(space.n), rows[best])

    return dict(zip(ks, thread_map(fit, ks)))


def _ties_to_the_first_cluster(distances: Floats) -> Labels:
    """As when new rows are placed. Clusters are numbered as the rows first meet them."""
    labels = distances.argmin(axis=0)
    for _ in distances:
        met, firsts = np.unique(labels, return_index=True)
        if np.array_equal(order := met[np.argsort(firsts)], met):
            break
        distances = distances[order]
        labels = distances.argmin(axis=0)
    return labels


@kernel
def _faster_pam(
    distances: Floats, tiles: Floats, draws: Floats, medoids: Indices, changes: Floats
) -> float:
    """Choose `medoids`, swap them for other rows until no swap helps, and return the cost."""
    n, k = len(distances), len(medoids)
    owner, first, second = np.empty(n, np.int64), np.empty(n), np.empty(n)
    for c in range(k):  # each with probability proportional to the distance to those before
        target, row = (
            draws[c] * (_nearest_two(distances, medoids, c, owner, first, second) if c else n),
            0,
        )
        while row < n - 1 and target >= (first[row] if c else 1):
            target -= first[row] if c else 1
            row += 1
        medoids[c] = row
    cost, t, untried = _nearest_two(distances, medoids, k, owner, first, second), 0, len(tiles)
    while untried:
        # For 64 candidates at once: what each gains by joining, in changes[k], and what is lost
        # beyond that if the medoid c leaves, in changes[c].
        zero = gained = filled(tiles, 0)
        for c in range(k):
            store(changes, (c,), zero)
        for i in range(n):
            nearer = load(tiles, (t, i)) - filled(tiles, first[i])
            gained = gained + lesser(nearer, zero)
            lost = lesser(greater(nearer, zero), filled(tiles, second[i] - first[i]))
            store(changes, (owner[i],), load(changes, (owner[i],)) + lost)
        store(changes, (k,), gained)
        leaving, joining, least = -1, 0, -1e-10 * cost
        for c in range(k):
            for lane in range(min(WIDTH, n - t * WIDTH)):
                change = changes[c, lane] + changes[k, lane]
                if change < least:
                    leaving, joining, least = c, t * WIDTH + lane, change
        t, untried = (t + 1) % len(tiles), untried - 1
        if leaving >= 0:
            medoids[leaving], untried = joining, len(tiles)
            cost = _nearest_two(distances, medoids, k, owner, first, second)
    return cost


@kernel
def _nearest_two(
    distances: Floats, medoids: Indices, count: int, owner: Indices, first: Floats, second: Floats
) -> float:
    """Find each row's nearest two of the first `count` medoids, and return the cost."""
    for i in range(len(owner)):
        owner[i], first[i], second[i] = 0, np.inf, np.inf
    for c in range(count):
        row = distances[medoids[c]]
        for i in range(len(owner)):
            owner[i] = c if row[i] < first[i] else owner[i]
            second[i] = min(second[i], max(row[i], first[i]))
            first[i] = min(row[i], first[i])
    cost = 0.0
    for i in range(len(owner)):
        cost += first[i]
    return cost
