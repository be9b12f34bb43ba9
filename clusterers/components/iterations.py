"""The loop that every algorithm shares, and the three ways of updating representatives."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from ...common.base import Floats, Indices, Labels
from ...geometry.dissimilarities import Dissimilarity, summed_differences
from ...geometry.kernels.compiling import kernel, reordering_kernel
from ...geometry.labels import encode
from ...geometry.recent import shared_scatter
from ...geometry.space import Space

Update = Literal["mean", "median", "online"]
Step = Callable[[Floats, Labels], Floats]  # from representatives and their members to new ones


def iterate(
    dissimilarity: Dissimilarity, centres: Floats, step: Step, patience: int, most: int
) -> list[Labels]:
    """The partitions passed through, until `patience` iterations in a row change nothing."""
    centres = centres.copy()
    visited, unchanged = [assign(dissimilarity, centres)], 0
    for _ in range(most - 1):
        centres = step(centres, visited[-1])
        labels = assign(dissimilarity, centres)
        if not np.array_equal(labels, visited[-1]):
            visited.append(labels)
            unchanged = 0
        elif (unchanged := unchanged + 1) == patience:
            break
    return visited


def assign(dissimilarity: Dissimilarity, centres: Floats) -> Labels:
    """Each row's nearest representative. One that attracts none is moved to the farthest row."""
    distances = dissimilarity.to_rows(centres)
    labels = distances.argmin(axis=0).astype(np.int32)
    sizes = np.bincount(labels, minlength=len(centres))
    for empty in np.flatnonzero(sizes == 0):
        row = np.where(sizes[labels] > 1, distances.min(axis=0), -1).argmax()
        sizes[labels[row]] -= 1
        labels[row], sizes[empty], centres[empty] = empty, 1, dissimilarity.points[row]
    return labels


def means(space: Space, labels: Labels) -> Floats:
    # Renumbered as the guide will see them, so that it finds their scatter already there.
    codes, order = encode(labels), np.empty(labels.max() + 1, np.intp)
    order[labels] = codes
    return shared_scatter(space, codes).centroids[order]


def medians(space: Space, labels: Labels) -> Floats:
    """Each cluster's median in each column. The columns are sorted once for all partitions."""
    order = space.cached(
        "column order", lambda: np.ascontiguousarray(space.dense.T.argsort(axis=1), np.uint32)
    )
    sizes = np.bincount(labels)
    result = np.empty((len(sizes), space.m))
    _fill_medians(space.dense, order, labels.view(np.uint32), sizes.astype(np.uint32), result)
    return result


@kernel
def _fill_medians(
    points: Floats, order: Indices, labels: Labels, sizes: Indices, result: Floats
) -> None:
    ends, grouped = np.empty(len(sizes), np.uint32), np.empty(len(labels), np.uint32)
    for j in range(len(order)):
        start = 0
        for c in range(len(sizes)):
            ends[c] = start
            start += sizes[c]
        for i in range(len(labels)):
            row = order[j, i]
            at = ends[labels[row]]
            grouped[at], ends[labels[row]] = row, at + 1
        for c in range(len(sizes)):
            first, size = np.int64(ends[c]) - np.int64(sizes[c]), np.int64(sizes[c])
            low, high = grouped[first + (size - 1) // 2], grouped[first + size // 2]
            result[c, j] = (points[low, j] + points[high, j]) / 2


def online(dissimilarity: Dissimilarity, centres: Floats, order: Indices) -> Floats:
    """One pass of online k-means (MacQueen 1967): each row pulls the nearest centre its way."""
    moved = centres.copy()
    kinds = (
        dissimilarity.distance == "city",
        dissimilarity.is_angular,
        dissimilarity.distance == "correl",
    )
    slack = 1e-6 if dissimilarity.is_two_valued else 0.0
    _pull(
        dissimilarity.points,
        dissimilarity.seen,
        order,
        *kinds,
        slack,
        moved,
        dissimilarity.view(moved),
    )
    return moved


@reordering_kernel
def _pull(
    points: Floats,
    seen: Floats,
    order: Indices,
    city: bool,
    angular: bool,
    centred: bool,
    slack: float,
    centres: Floats,
    seen_centres: Floats,
) -> None:
    k, m = centres.shape
    counts = np.ones(k)
    for i in order:
        nearest, least = 0, np.inf
        for c in range(k):
            total = summed_differences(seen, i, seen_centres, c, city)
            # Zeros stand for no direction. They seem nearer than a right angle, but are not.
            if angular and (total == 0 or abs(total - 1) < 1e-9):
                total = total if seen[i].any() and seen_centres[c].any() else 2.0
            if total < least - slack:
                nearest, least = c, total
        counts[nearest] += 1
        share, level, squares = 1 / counts[nearest], 0.0, 0.0
        for j in range(m):
            centres[nearest, j] += (points[i, j] - centres[nearest, j]) * share
        if angular:
            first = centres[nearest, 0]
            for j in range(m if centred else 0):
                level += centres[nearest, j] - first
            level = first + level / m if centred else 0.0
            for j in range(m):
                squares += (centres[nearest, j] - level) ** 2
            scale = 1 / np.sqrt(squares) if squares else 0.0
            for j in range(m):
                seen_centres[nearest, j] = (centres[nearest, j] - level) * scale
