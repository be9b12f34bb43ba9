"""A space's one neighbour graph, and what is read from it: neighbours, weights, a spanning tree."""

import math
from dataclasses import replace

import numpy as np

from ...common.base import Floats, Indices, Points
from ...common.memo import Memo
from ..sampling import sample_rows
from ..space import Space
from .searching import CELL_SEARCH_ROWS, Neighbours, Query, cells_of, has_cells, search
from .spanning import Tree, boruvka, prim

SHARED_NEIGHBOURS = 30  # one search serves every smaller count
EXACT_ROWS = 20_000  # above this the graph is approximate, where cells can serve the metric
RECALL, RECALL_ROWS = 0.97, 1_000  # the share of true neighbours sought, as seen on so many rows
INHERITING_SHARE = 0.45  # a smaller part of a space searches for itself
MATRIX_ROWS = 3_000  # the most whose matrix of distances is made for a spanning tree
USUAL_NEIGHBOURS = 15  # for `affinities`


def is_approximate(space: Space) -> bool:
    return space.n > EXACT_ROWS and has_cells(space) and not space.exact_graph


def exactly(space: Space) -> Space:
    """The same space, with a graph that is exact whatever it costs."""
    if not is_approximate(space):
        return space
    return space.cached("exact", lambda: replace(space, exact_graph=True, origin=None, memo=Memo()))


def neighbours(space: Space, count: int, rows: Indices | None = None) -> Neighbours:
    """The `count` nearest neighbours (at most n - 1) in the graph, or exactly for `rows`."""
    count = min(count, space.n - 1)
    if rows is not None:
        return search(space, _query(space, rows, count))

    def find() -> Neighbours:
        if space.origin and _can_inherit(space, *space.origin, count):
            return _inherited(space, *space.origin, count)
        if count < min(SHARED_NEIGHBOURS, space.n - 1):
            shared = neighbours(space, SHARED_NEIGHBOURS)
            return Neighbours(*(np.ascontiguousarray(each[:, :count]) for each in shared))
        if is_approximate(space):
            return _approximate(space, count)
        return neighbours(space, count, np.arange(space.n))

    return space.cached(("neighbours", count), find)


def _query(space: Space, rows: Indices, count: int) -> Query:
    return Query(rows, count, np.arange(space.n), np.zeros(space.n))


def _approximate(space: Space, count: int) -> Neighbours:
    """Each row looks in as many cells as a sample of exact searches shows to be needed."""
    cells, sample = cells_of(space), sample_rows(space.n, min(RECALL_ROWS, space.n), "recall")
    probes = cells.probes_needed(sample, neighbours(space, count, sample).rows, RECALL)
    return _completed(space, cells.search(_query(space, np.arange(space.n), count), probes))


def _can_inherit(part: Space, whole: Space, rows: Indices, count: int) -> bool:
    return (
        part.n >= whole.n * max(INHERITING_SHARE, count / SHARED_NEIGHBOURS)
        and count < SHARED_NEIGHBOURS < part.n
        and is_approximate(part) == is_approximate(whole)
        and np.bincount(rows).max() == 1
    )


def _inherited(part: Space, whole: Space, rows: Indices, count: int) -> Neighbours:
    """A row's neighbours in a subsample are the first of its neighbours that were drawn."""
    near, places = neighbours(whole, SHARED_NEIGHBOURS), np.full(whole.n, -1)
    places[rows] = np.arange(part.n)
    candidates = places[near.rows[rows]]
    ranks = np.argsort(candidates < 0, axis=1, kind="stable")[:, :count]
    found = np.take_along_axis(candidates, ranks, axis=1)
    distances = np.where(found < 0, np.inf, near.distances[rows[:, None], ranks])
    return _completed(part, Neighbours(found, distances))


def _completed(space: Space, near: Neighbours) -> Neighbours:
    """`near`, after an exact search for the rows that have too few."""
    if len(short := np.flatnonzero(np.isinf(near.distances[:, -1]))):
        near.rows[short], near.distances[short] = neighbours(space, near.rows.shape[1], short)
    return near


def strongest_edges(graph: Points, count: int) -> tuple[Indices, Floats]:
    """[row, rank]: the other ends and the weights. A row with fewer gets loops of weight 0."""
    n = graph.shape[0]
    own = np.repeat(np.arange(n), np.diff(graph.indptr))
    order, ranks = np.lexsort((-graph.data, own)), np.arange(graph.nnz) - graph.indptr[own]
    rows, weights = np.repeat(np.arange(n)[:, None], count, axis=1), np.zeros((n, count))
    places, edges = (own[ranks < count], ranks[ranks < count]), order[ranks < count]
    rows[places], weights[places] = graph.indices[edges], graph.data[edges]
    return rows, weights


def ranked_neighbours(space: Space, count: int, exact: bool = False) -> Indices:
    """[row, rank]: the nearest rows or, in the user's graph, those with the heaviest edges."""
    if space.graph is not None:
        return space.cached(("strongest", count), lambda: strongest_edges(space.graph, count)[0])
    return neighbours(exactly(space) if exact else space, count).rows


def affinities(space: Space, count: int = USUAL_NEIGHBOURS) -> Points:
    """The graph as symmetric sparse weights. As in scanpy, `count` includes the row itself."""
    if space.graph is not None:
        return space.graph
    others = max(count - 1, 1)
    return space.cached(("affinities", others), lambda: fuzzy_union(neighbours(space, others)))


def fuzzy_union(near: Neighbours) -> Points:
    """UMAP's weights (McInnes, Healy and Melville 2018): the chance that either end links them."""
    from scipy import sparse

    n, count = near.rows.shape
    starts, others = np.arange(n + 1, dtype=np.int32) * count, near.rows.ravel().astype(np.int32)
    outward = sparse.csr_array((_memberships(near.distances).ravel(), others, starts), (n, n))
    outward.sort_indices()
    inward = outward.T.tocsr()
    return outward + inward - outward * inward


def _memberships(distances: Floats) -> Floats:
    """exp(-rate × the distance beyond the nearest), at a rate that makes them sum to log₂ count."""
    distances = np.ascontiguousarray(distances.T)
    nearest = distances.min(axis=0, where=distances > 0, initial=np.inf)
    scales = distances.mean(axis=0) + 1e-300
    # Single precision is ample for a weight, and hides the rounding in tied distances.
    excess = ((distances - nearest).clip(0) / scales).astype(np.float32)
    excess[excess < 1e-7] = 0
    rates, wanted = np.zeros(excess.shape[1], np.float32), math.log2(len(distances) + 1)
    for _ in range(8):  # Newton's method on the sum's logarithm, which is convex
        weights = np.exp(-rates * excess)
        sums, slopes = weights.sum(axis=0), np.einsum("ij,ij->j", weights, excess)
        rates = (rates + np.log(sums / wanted) * sums / (slopes + 1e-20)).clip(0, 1e3)
    return np.exp(-rates * excess).T.clip(1e-8).astype(float, order="C")


def spanning_tree(space: Space, core: Floats | None = None) -> Tree:
    """The minimum spanning tree, in O(n) memory. It is approximate only where the graph is.

    With `core`, no edge counts as shorter than that of either end (mutual reachability).
    """
    core = np.zeros(space.n) if core is None else core
    if space.n <= (MATRIX_ROWS if space.formula is None else CELL_SEARCH_ROWS):
        return prim(space, core)
    return boruvka(space, core, neighbours(space, SHARED_NEIGHBOURS), not is_approximate(space))
