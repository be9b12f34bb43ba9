"""Cluster means and the spread around them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ..common.base import Floats, Labels, Points
from ..common.threads import thread_map
from .distances import distances_to, squared_norms
from .kernels.compiling import kernel
from .narrow import NarrowRows, as_array, row_spans

PARTS = 16  # of narrow rows, summed side by side; fixed, so that threads change no digit


@dataclass(frozen=True)
class Scatter:
    centroids: Floats  # [cluster, column]
    squares: Floats  # [cluster, column]: sum of squared deviations from the centroid


def scatter(points: Points, labels: Labels, k: int, weights: Floats | None = None) -> Scatter:
    """The means and sums of squares of the `k` clusters in `labels`. Noise is left out."""
    if weights is not None:
        return _weighted_scatter(as_array(points), labels, k, weights)
    if isinstance(points, NarrowRows):
        return _narrow_scatter(points, labels, k)
    if not isinstance(points, np.ndarray):
        return _sparse_scatter(points, labels, k)
    result = Scatter(np.zeros((k, points.shape[1])), np.zeros((k, points.shape[1])))
    _accumulate(points, labels, result.centroids, result.squares)
    return result


@kernel
def _accumulate(points: Floats, labels: Labels, centroids: Floats, squares: Floats) -> None:
    # Summing offsets from a member keeps data far from zero accurate, and equal rows at exactly 0.
    k, m = centroids.shape
    sizes, first = np.empty(k, np.int64), np.empty(k, np.int64)
    for c in range(k):
        sizes[c] = 0
    for i in range(len(points)):
        c = labels[i]
        if c >= 0:
            if sizes[c] == 0:
                first[c] = i
            sizes[c] += 1
            origin = first[c]
            for j in range(m):
                centroids[c, j] += points[i, j] - points[origin, j]
    for c in range(k):
        for j in range(m if sizes[c] else 0):
            centroids[c, j] = points[first[c], j] + centroids[c, j] / sizes[c]
    for i in range(len(points)):
        c = labels[i]
        if c >= 0:
            for j in range(m):
                offset = points[i, j] - centroids[c, j]
                squares[c, j] += offset * offset


def _weighted_scatter(points: Floats, labels: Labels, k: int, weights: Floats) -> Scatter:
    members = (labels == np.arange(k)[:, None]) * weights
    centroids = members @ points / members.sum(axis=1, keepdims=True).clip(1e-300)
    return Scatter(centroids, members @ (points - centroids[labels]) ** 2)


def _narrow_scatter(points: NarrowRows, labels: Labels, k: int) -> Scatter:
    def of_block(span: slice) -> tuple[Floats, Scatter]:
        sizes = np.bincount(labels[span] + 1, minlength=k + 1)[1:, None]
        return sizes.astype(float), scatter(points[span], labels[span], k)

    spans = row_spans(*points.shape)
    parts = [spans[i::PARTS] for i in range(min(PARTS, len(spans)))]
    return _pooled(thread_map(lambda part: _pooled(map(of_block, part)), parts))[1]


def _pooled(parts: Iterable[tuple[Floats, Scatter]]) -> tuple[Floats, Scatter]:
    """From the clusters' sizes and scatter in each part, the whole's (Chan et al. 1979)."""
    parts = iter(parts)
    sizes, first = next(parts)
    centroids, squares = first.centroids, first.squares
    for more, part in parts:
        shift, share = part.centroids - centroids, more / np.maximum(sizes + more, 1)
        squares += part.squares + shift**2 * (sizes * share)
        centroids += shift * share
        sizes += more
    return sizes, first


def _sparse_scatter(points: Points, labels: Labels, k: int) -> Scatter:
    m = points.shape[1]
    owners = np.repeat(labels.astype(np.int64), np.diff(points.indptr))
    kept = owners >= 0
    cells, values = (owners * m + points.indices)[kept], points.data[kept]
    sizes = np.bincount(labels + 1, minlength=k + 1)[1:, None]

    def total(weights: Floats | None) -> Floats:
        return np.bincount(cells, weights, k * m).reshape(k, m)

    centroids = total(values) / np.maximum(sizes, 1)
    zeros = sizes - total(None)
    return Scatter(
        centroids, total((values - centroids.ravel()[cells]) ** 2) + zeros * centroids**2
    )


def lloyd_steps(
    points: Points, labels: Labels, steps: int, assign: Callable[[Floats], Labels]
) -> Labels:
    """`labels` after a few steps of k-means, in which `assign(centroids)` labels the rows anew."""
    for _ in range(steps):
        labels = assign(scatter(points, labels.astype(np.int32), labels.max() + 1).centroids)
    return labels


def distances_to_centroids(points: Points, centroids: Floats) -> Floats:
    """Euclidean distances, shaped (rows, centroids), without a second copy of the data."""
    result = np.empty((points.shape[0], len(centroids)))

    def fill(span: slice) -> None:
        result[span] = distances_to(points[span])(centroids).T

    thread_map(fill, row_spans(len(result), points.shape[1] if _is_dense(points) else 2))
    return result


def own_distances(points: Points, labels: Labels, centroids: Floats) -> Floats:
    """Each row's Euclidean distance to the centroid of its cluster."""
    if not _is_dense(points):
        return distances_to_centroids(points, centroids)[np.arange(len(labels)), labels]

    def squares(span: slice) -> Floats:
        offsets = centroids.take(labels[span], axis=0)
        return squared_norms(np.subtract(points[span], offsets, out=offsets))

    return np.sqrt(np.concatenate(thread_map(squares, row_spans(*points.shape))))


def _is_dense(points: Points) -> bool:
    return isinstance(points, (np.ndarray, NarrowRows))
