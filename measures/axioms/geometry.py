"""Small datasets to test the internal axioms on: points, or a matrix of any distances."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np

from ...common.base import Floats
from .lattice import Clustering, nontrivial_partitions, random_partition

Variant = tuple[Clustering, Floats, Floats]  # a partition, data, and a consistent variant of it

# Points that a search would be slow to hit on: the partition, before, after.
AWKWARD_VARIANTS: list[tuple[Clustering, Any, Any]] = [
    ((0, 0, 1), [[0, 0], [4, 0], [2, 2]], [[0, 0], [4, 0], [7, 0]]),
    ((0, 0, 1, 1), [0, 2, 4, 6], [0, 1, 4, 6]),
    (  # bending a straight cluster moves its mean away from its middle point
        (0, 0, 0, 1),
        [[-25, 0, 0], [0, 0, 0], [25, 0, 0], [0, 0, 100]],
        [[-24, 7, 0], [0, 0, 0], [24, 7, 0], [0, 0, 100]],
    ),
    ((0, 0, 1, 1, 2), [5, 2, 3, 0, 1], [0, 1, 2, 5, 4]),
]

# Whole coordinates, so that equal distances are exactly equal; and permutations that generate
# all of each figure's symmetries.
SYMMETRIC_FIGURES: list[tuple[Any, list[tuple[int, ...]]]] = [
    ([-1, 0, 1], [(2, 1, 0)]),
    ([[5, 0], [3, 4], [0, 0]], [(1, 0, 2)]),  # its mirror is not along a column
    ([[1, 0, 0], [0, 1, 0], [0, 0, 1]], [(1, 0, 2), (1, 2, 0)]),
    ([[0, 0], [2, 0], [2, 1], [0, 1]], [(1, 0, 3, 2), (3, 2, 1, 0)]),
    ([-3, -1, 0, 1, 3], [(4, 3, 2, 1, 0)]),
    (  # a regular hexagon
        [[1, 0, -1], [0, 1, -1], [-1, 1, 0], [-1, 0, 1], [0, -1, 1], [1, -1, 0]],
        [(1, 2, 3, 4, 5, 0), (5, 4, 3, 2, 1, 0)],
    ),
]


def as_rows(values: Any) -> Floats:
    return np.array(values, float).reshape(len(values), -1)


def distances_of(points: Floats) -> Floats:
    """The Euclidean distances of one set of points, or of each in a stack."""
    return np.sqrt(((points[..., :, None, :] - points[..., None, :, :]) ** 2).sum(axis=-1))


def embed(*matrices: Floats) -> list[Floats]:
    """Points in n − 1 dimensions for each matrix of distances, by classical scaling (MDS).

    Lingoes' correction adds to the squared distances the least constant that makes them Euclidean.
    One constant serves all the matrices, which keeps one a consistent variant of another.
    """
    n = len(matrices[0])
    basis = np.linalg.eigh(np.eye(n) - 1 / n)[1][:, 1:]  # of the vectors that sum to 0
    values, vectors = np.linalg.eigh(-basis.T @ np.array(matrices) ** 2 @ basis / 2)
    return list(basis @ vectors * np.sqrt(values - min(values.min(), 0))[:, None, :])


def symmetric(values: Floats) -> Floats:
    upper = np.triu(values, 1)
    return upper + upper.T


def is_consistent(labels: Sequence[int], before: Floats, after: Floats, slack: float = 0) -> Any:
    """Whether no distance within a cluster grew and none between two shrank. Takes stacks."""
    growth = np.where(np.equal.outer(labels, labels), after - before, before - after)
    return (growth <= slack).all(axis=(-2, -1))


def varied_distances(labels: Sequence[int], distances: Floats, rng: np.random.Generator) -> Floats:
    """A consistent variant. Often few pairs change, since many changes outweigh a harmful one."""
    n = len(labels)
    draws = rng.random((n, n))
    changed = draws <= max(rng.choice([0, 0.3, 1]), draws[np.triu_indices(n, 1)].min())
    factors = 1 + changed * symmetric(rng.random((n, n))) * rng.choice([0.2, 1, 4])
    factors = symmetric(factors) + np.eye(n)
    return np.where(np.equal.outer(labels, labels), distances / factors, distances * factors)


def random_points(n: int, rng: np.random.Generator) -> Floats:
    """Distinct points with whole coordinates, in one to three columns."""
    points = rng.integers(4 * n, size=(n, rng.integers(1, 4))).astype(float)
    points[:, 0] = rng.choice(4 * n, n, replace=False)
    return points


def random_distances(n: int, rng: np.random.Generator) -> Floats:
    """With no triangle inequality, and no regard to any clusters."""
    return symmetric(np.exp(rng.normal(1, rng.choice([0.2, 1]), (n, n))).round(3) + 0.001)


def mirrored_points(n: int, rng: np.random.Generator) -> Floats:
    """Distinct points that a mirror puts in reverse order."""
    half = random_points(n // 2, rng) + 1
    mirror = np.where(np.arange(half.shape[1]) == 0, -1, 1)
    return np.vstack([half, np.zeros((n % 2, half.shape[1])), half[::-1] * mirror])


@cache
def grid_variants(n: int, euclidean: bool) -> list[Variant]:
    """Every consistent change among the datasets of a small grid, for every partition.

    Euclidean: up to 4 points at 0, 1, 2 or 3. Otherwise: 3 objects at distances of 1 to 4, of
    which one changes by 1.
    """
    if n > (4 if euclidean else 3):
        return []
    if euclidean:
        grid = np.array(list(itertools.permutations(range(4), n)), float)[:, :, None]
    else:
        triples = itertools.product(range(1, 5), repeat=3)
        grid = np.array([[[0, a, b], [a, 0, c], [b, c, 0]] for a, b, c in triples], float)
    distances = distances_of(grid) if euclidean else grid
    change = np.abs(distances[:, None] - distances).sum(axis=(2, 3))
    wanted = change > 0 if euclidean else change == 2
    return [
        (labels, grid[i], grid[j])
        for labels in nontrivial_partitions(n)
        for i, j in np.argwhere(wanted & is_consistent(labels, distances[:, None], distances))
    ]


def random_variants(n: int, euclidean: bool, rng: np.random.Generator) -> Iterator[Variant]:
    """Endlessly. Euclidean ones are in turn embedded distances and moved points."""
    while True:
        labels, before = random_partition(n, rng), random_distances(n, rng)
        after = varied_distances(labels, before, rng)
        if euclidean:
            before, after = embed(before, after)
        yield labels, before, after
        if euclidean:
            yield from _moved_points(labels, random_points(n, rng), rng)


def _moved_points(labels: Clustering, points: Floats, rng: np.random.Generator) -> list[Variant]:
    """Of some random moves of one point or one cluster, the first that is consistent, if any.

    They keep the data in few columns, as indices made of determinants require.
    """
    n, m = points.shape
    groups = np.array(labels) if rng.random() < 0.5 else np.arange(n)
    moving = groups == rng.choice(groups, (32, 1))
    steps = rng.integers(-n, n + 1, (32, 1, m)) * rng.choice([0.25, 1, 4], (32, 1, 1))
    moved = points + moving[:, :, None] * steps
    before, after = distances_of(points), distances_of(moved)
    distinct = (after > 0).sum(axis=(1, 2)) == n * (n - 1)
    usable = is_consistent(labels, before, after) & distinct & (after != before).any(axis=(1, 2))
    return [(labels, points, each) for each in moved[usable][:1]]


def witnesses(labels: Clustering, euclidean: bool, rng: np.random.Generator) -> Iterator[Floats]:
    """Datasets on which `labels` may be the one best partition, the likeliest first."""
    n, codes = len(labels), np.array(labels)
    alone = np.bincount(codes)[codes] == 1
    # Two singletons are kept a little further apart than the rest, or joining them could tie.
    for within, apart in (
        (0.001, 1.01),
        (0.001, 1),
        (0.001, 1.3),
        (0.1, 1.01),
        (0.5, 1.01),
        (0.9, 1.1),
    ):
        between = np.where(np.outer(alone, alone), apart, 1.0)
        distances = symmetric(np.where(np.equal.outer(codes, codes), within, between))
        yield embed(distances)[0] if euclidean else distances
    for spread in (0.001, 0.01, 0.1, 0.3) * 5:
        points = rng.normal(size=(n, 2))[codes] + spread * rng.normal(size=(n, 2))
        points[:, 1] *= rng.integers(2)  # some lie on a line
        yield points if euclidean else distances_of(points)
