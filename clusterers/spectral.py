"""Spectral clustering, after Ng, Jordan and Weiss (2002), on a locally scaled neighbour graph."""

from collections.abc import Sequence

import numpy as np

from ..common.base import Floats, Labels
from ..common.options import Count
from ..geometry.neighbours.density import flood, shortest_tree
from ..geometry.neighbours.spanning import edges_to, joined
from ..geometry.neighbours.spectrum import neighbour_graph, spectrum, usual_neighbours
from ..geometry.space import Space
from .linkage import cut
from .registry import register_clusterer
from .sampled import Trim, fitted_rows, on_part, part_memory


@register_clusterer(
    title="spectral clustering",
    source="after Ng, Jordan and Weiss 2002; Zelnik-Manor and Perona 2004",
    memory=lambda n, m: part_memory(n, m) + 800 * fitted_rows(n),
    version=2,
    uses_graph=True,
)
def spectral(
    space: Space,
    ks: Sequence[int],
    seed: int,
    *,
    neighbours: Count | None = None,
    trim: Trim = 0.0,
) -> dict[int, Labels]:
    """Groups the rows by their directions in the graph's k smoothest eigenvectors."""

    def fit(part: Space) -> dict[int, Labels]:
        count = neighbours or usual_neighbours(part.n)
        fits = _whole_components(part, count, ks)
        for k in ks:
            if k not in fits and k <= part.n:
                fits[k] = _by_direction(spectrum(part, count, k).vectors[:, :k])
        return fits

    return on_part(space, seed, trim, fit)


def _whole_components(space: Space, count: int, ks: Sequence[int]) -> dict[int, Labels]:
    """With k components or more in the graph, its eigenvectors cannot choose: the nearest merge."""
    rows, bridges = neighbour_graph(space, count).rows, shortest_tree(space)
    edges = edges_to(rows, np.full(rows.shape, -1.0))
    in_order = bridges._replace(lengths=np.arange(space.n - 1.0))
    tree = flood(np.zeros(space.n), joined(edges, in_order)).tree
    pieces = 1 + np.count_nonzero(tree.lengths >= 0)
    return cut(tree, [k for k in ks if k <= pieces])


def _by_direction(vectors: Floats) -> Labels:
    """Spherical k-means from rows that are as orthogonal as can be (after Damle et al. 2019)."""
    (n, k), vectors = vectors.shape, np.asfortranarray(vectors)
    squares = np.einsum("ij,ij->i", vectors, vectors)
    unit = vectors / np.sqrt(squares + 1e-300)[:, None]
    # QR with column pivoting picks the rows; their polar factor gives the directions.
    pivots, basis = [], np.zeros((k, k))
    for c in range(k):
        pivots.append(squares.argmax())
        rest = vectors[pivots[-1]] - basis @ vectors[pivots[-1]] @ basis
        basis[c] = rest / np.sqrt(rest @ rest)
        squares -= (vectors @ basis[c]) ** 2
    left, _, right = np.linalg.svd(vectors[pivots])
    labels = (unit @ (left @ right).T).argmax(axis=1)
    for _ in range(4):
        members = np.zeros((k, n))
        members[labels, np.arange(n)] = 1
        centres = members @ unit
        centres /= np.linalg.norm(centres, axis=1, keepdims=True) + 1e-300
        previous, labels = labels, (unit @ centres.T).argmax(axis=1)
        if np.count_nonzero(previous != labels) <= n // 100:
            break
    return labels.astype(np.int32)
