"""The partitions of a few objects, as restricted growth strings: labels by first appearance."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cache

import numpy as np

from ...common.base import Floats, Labels

Clustering = tuple[int, ...]

MOST_ENUMERATED = 8  # objects; they have 4,140 partitions


def numbered(labels: Iterable[Hashable]) -> Clustering:
    codes: dict[Hashable, int] = {}
    return tuple(codes.setdefault(label, len(codes)) for label in labels)


def one_cluster(n: int) -> Clustering:
    return (0,) * n


def singletons(n: int) -> Clustering:
    return tuple(range(n))


def product(a: Sequence[int], b: Sequence[int]) -> Clustering:
    """The meet in the lattice of partitions: the coarsest that refines both."""
    return numbered(zip(a, b))


@cache
def all_partitions(n: int) -> list[Clustering]:
    if n == 1:
        return [(0,)]
    return [(*rest, last) for rest in all_partitions(n - 1) for last in range(max(rest) + 2)]


def nontrivial_partitions(n: int) -> list[Clustering]:
    """All but one cluster, which comes first, and all singletons, which comes last."""
    return all_partitions(n)[1:-1]


def one_of_each_shape(partitions: Iterable[Clustering]) -> list[Clustering]:
    """The first partition with each list of cluster sizes."""
    shapes: dict[tuple[int, ...], Clustering] = {}
    for each in partitions:
        shapes.setdefault(tuple(sorted(Counter(each).values())), each)
    return list(shapes.values())


def random_partition(n: int, rng: np.random.Generator) -> Clustering:
    """One of 2 to n − 1 clusters, more often few than many."""
    k = int(rng.integers(2, n, 2).min())
    return numbered(rng.permutation([*range(k), *rng.integers(k, size=n - k)]).tolist())


def notation(labels: Sequence[int]) -> str:
    """`12/3` for the clusters {1, 2} and {3}."""
    comma = "," if len(labels) > 9 else ""
    clusters = ([i + 1 for i, own in enumerate(labels) if own == c] for c in dict.fromkeys(labels))
    return "/".join(comma.join(map(str, cluster)) for cluster in clusters)


def optimal_partition(distances: Floats, k: int) -> Labels:
    """Of all partitions into `k` clusters, the first with the least W."""
    partitions, weights = _pair_weights(len(distances), k)
    return partitions[(weights @ distances.ravel() ** 2).argmin()]


@cache
def _pair_weights(n: int, k: int) -> tuple[Labels, Floats]:
    """Each partition, and the weights that turn its squared distances into twice its W."""
    partitions = np.array([each for each in all_partitions(n) if max(each) == k - 1], np.int32)
    together = partitions[:, :, None] == partitions[:, None, :]
    return partitions, (together / together.sum(axis=2, keepdims=True)).reshape(-1, n * n)
