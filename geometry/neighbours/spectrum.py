"""The graph of nearest neighbours: its cuts, and the low end of its Laplacian's spectrum."""

import math
from typing import NamedTuple

import numpy as np

from ...common.base import Floats, Indices
from ..kernels.compiling import kernel
from ..sampling import generator
from ..space import Space
from ..stacks import Stack
from .density import nearby
from .graphs import strongest_edges

EXACT_ROWS = 160  # up to here, the whole matrix is decomposed
EIGENPAIRS = 26  # found together, so that none depends on the range of k
SPARE_VECTORS = 14  # carried beyond those wanted, which then converge faster
WEAKEST_EDGE = 1e-4
MOST_GIVEN_EDGES = 50  # for each row; a hub's weaker edges still count from their other ends


class Graph(NamedTuple):
    """Row i has edges to `rows[i]`, of `weights[i]`. Edges count both ways, mutual ones twice."""

    rows: Indices
    weights: Floats

    @property
    def degrees(self) -> Floats:
        inward = np.bincount(self.rows.ravel(), self.weights.ravel(), len(self.rows))
        return inward + self.weights.sum(axis=1)


class Spectrum(NamedTuple):
    values: Floats  # ascending from 0
    vectors: Floats  # [row, rank]


def usual_neighbours(n: int) -> int:
    """10, or fewer where that would reach beyond a small cluster."""
    return min(10, max(3, round(math.sqrt(n) * 0.8)))


def neighbour_graph(space: Space, count: int) -> Graph:
    """Gaussian weights on each pair's own scale (Zelnik-Manor and Perona 2004), or the user's."""
    if space.graph is not None:
        most = int(np.diff(space.graph.indptr).max())
        rows, weights = strongest_edges(space.graph, min(max(most, 1), MOST_GIVEN_EDGES))
        weights[weights[:, 0] == 0, 0] = WEAKEST_EDGE  # a row without edges gets a self-loop
        return Graph(rows, weights)
    rows, distances = nearby(space, count)
    scales = distances[:, (distances.shape[1] - 1) * 2 // 3]
    closeness = (distances / scales[:, None]) * (distances / scales[rows])
    return Graph(rows, np.exp(-np.minimum(closeness, -math.log(WEAKEST_EDGE))))


def cuts(graph: Graph, stack: Stack) -> tuple[Floats, Floats]:
    """For each cluster, the weight of the edges that leave it, and of all its edges."""
    leaving = np.zeros(stack.by_row.shape)
    _add_cuts(stack.by_row, *graph, leaving)
    volumes = stack.cluster_sums(graph.degrees[:, None])[:, 0]
    return np.bincount(stack.by_row.ravel(), leaving.ravel()), volumes


@kernel
def _add_cuts(clusters: Indices, rows: Indices, weights: Floats, leaving: Floats) -> None:
    for i in range(len(rows)):
        for rank in range(rows.shape[1]):
            other, weight = rows[i, rank], weights[i, rank]
            for p in range(clusters.shape[1]):
                leaving[i, p] += weight if clusters[i, p] != clusters[other, p] else 0.0
            for p in range(clusters.shape[1]):
                leaving[other, p] += weight if clusters[i, p] != clusters[other, p] else 0.0


def spectrum(space: Space, neighbours: int, count: int) -> Spectrum:
    """At least the `count` lowest eigenpairs of the normalised Laplacian, or all that it has."""
    count = min(math.ceil(count / EIGENPAIRS) * EIGENPAIRS, space.n)
    return space.cached(
        ("spectrum", neighbours, count),
        lambda: _lowest_eigenpairs(neighbour_graph(space, neighbours), count),
    )


def _lowest_eigenpairs(graph: Graph, count: int) -> Spectrum:
    """Subspace iteration with Chebyshev filters. Unlike Lanczos, it finds repeated eigenvalues."""
    n, scales = len(graph.rows), graph.degrees**-0.5
    graph = Graph(graph.rows, graph.weights * scales[:, None] * scales[graph.rows])
    exact = n <= max(EXACT_ROWS, 3 * count)
    vectors = np.eye(n) if exact else generator("spectrum").normal(size=(n, count + SPARE_VECTORS))
    bound, damping = 0.3, 0.0
    for _ in range(20):
        if not exact:
            vectors, gain = _chebyshev_filtered(graph, vectors, bound)
        image = np.zeros_like(vectors)
        _step(*graph, vectors, -1.0, 1.0, image)
        values, turn = np.linalg.eigh(vectors.T @ image)
        vectors = vectors @ turn
        if exact:
            break
        damping += gain * math.sqrt(max(1 - values[count - 1] / bound, 0))
        errors = np.linalg.norm(image @ turn - vectors * values, axis=0)[:count]
        if np.all(errors < 0.03 * values[:count] + 1e-5) or damping > 12:
            break
        bound = min(max(values[-1], 1e-4), 1.5)
    return Spectrum(values[:count].clip(0), vectors[:, :count])


def _chebyshev_filtered(graph: Graph, vectors: Floats, bound: float) -> tuple[Floats, float]:
    """An orthonormal basis with eigenvalues above `bound` damped, and the log of the gain at 0."""
    centre, radius = 1 + bound / 2, 1 - bound / 2
    growth = math.acosh(centre / radius)
    degree = min(math.ceil(9 / growth), 80)
    previous, current = np.ascontiguousarray(vectors), np.zeros(vectors.shape)
    _step(*graph, previous, 1 / radius, (centre - 1) / radius, current)
    for _ in range(degree - 1):
        _step(*graph, current, 2 / radius, 2 * (centre - 1) / radius, previous)
        previous, current = current, previous
    return np.ascontiguousarray(np.linalg.qr(current)[0]), degree * growth


@kernel
def _step(
    rows: Indices, weights: Floats, x: Floats, linked: float, own: float, out: Floats
) -> None:
    """`out = linked * graph @ x + own * x - out`."""
    n, width = x.shape
    for i in range(n):
        for j in range(width):
            out[i, j] = own * x[i, j] - out[i, j]
    for i in range(n):
        for rank in range(rows.shape[1]):
            other, weight = rows[i, rank], linked * weights[i, rank]
            for j in range(width):
                out[i, j] += weight * x[other, j]
            for j in range(width):
                out[other, j] += weight * x[i, j]
