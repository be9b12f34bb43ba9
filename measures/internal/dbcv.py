"""Density-based clustering validation (Moulavi et al. 2014)."""

import math

import numpy as np

from ...common.base import Floats, Indices, Score, Undefined
from ...geometry.labels import members
from ...geometry.neighbours.graphs import SHARED_NEIGHBOURS, neighbours
from ...geometry.neighbours.spanning import outgoing_edges, prim
from ...geometry.recent import fingerprint, remembered
from ...geometry.sampling import sample_rows
from ...geometry.space import Space
from ...geometry.ties import ascending
from ..estimates import stratified_rows
from ..partition import Partition
from ..registry import register_measure

EXACT_ROWS = 20_000  # its passes over the pairs cannot be shared between values of k
FAR_ROWS = 256  # above that, so many stand for a cluster's rows beyond a row's neighbours
TREE_ROWS = 6_000  # and a cluster's tree is grown on at most so many, evenly spread in density
MATRIX_ROWS = 15_000  # for a tree that needs the matrix of distances
GRAPH_ROWS = 100_000  # above this, only a sample is judged
SAMPLE_ROWS = 8_000


@register_measure(cost="n²m", degree=0, min_n=4, source="Moulavi et al. 2014", version=2)
def dbcv(p: Partition, *, exact: bool = False) -> Score:
    """Σ over clusters of size × (separation − sparseness) / the greater, over all rows

    Noise is in no cluster but counts among all rows, so leaving rows out lowers the value.
    A cluster of one row adds 0. On large data it is approximated from the neighbour graph and
    samples. In few columns, and where clusters touch, that can move it by 0.1 or more.
    """
    if not p.space.has_coordinates:
        raise Undefined("it needs the number of columns, and only distances were given")
    exact = exact or p.n <= (TREE_ROWS if p.space.formula is None else EXACT_ROWS)
    sample = None if exact or p.n <= GRAPH_ROWS else np.sort(stratified_rows(p, SAMPLE_ROWS))
    groups = p.members if sample is None else [sample[each] for each in members(p.labels[sample])]
    clusters = [_cluster(p, rows, exact) for rows in groups]
    inner, cores, sparseness = map(np.hstack, zip(*clusters))
    labels = p.labels[inner].astype(int)
    edges = outgoing_edges(p.space.take(inner), np.arange(len(inner)), labels, cores, exact)
    separation = np.full(p.k, np.inf)
    for ends in (edges.a, edges.b):
        np.minimum.at(separation, labels[ends], edges.lengths)
    greater = np.maximum(separation, sparseness)
    validity = np.where((greater > 0) & (p.sizes > 1), (separation - sparseness) / greater, 0)
    value = float(validity @ p.sizes) / len(p.all_labels)
    size = None if sample is None else len(sample)
    return Score(value, sample_size=size, details=None if exact else {"approximate": True})


def _cluster(p: Partition, rows: Indices, exact: bool) -> tuple[Indices, Floats, float]:
    """The rows inside a cluster's tree, their core distances, and the longest edge between them."""

    def describe() -> tuple[Indices, Floats, float]:
        if len(rows) == 1:
            return rows, np.zeros(1), 0.0
        cores = _core_distances(p.space.take(rows).detached(), exact)
        # Many edges tie, so the tree is grown from the densest row, whatever the rows' order.
        order = ascending(cores)
        if not exact:
            order = order[:: math.ceil(len(order) / TREE_ROWS)]
        internal, sparseness = _internal_nodes(p.space.take(rows[order]), cores[order])
        return rows[order[internal]], cores[order[internal]], sparseness

    return remembered(p.space, ("dbcv", exact, fingerprint(rows)), describe)


def _core_distances(space: Space, exact: bool) -> Floats:
    """All-points core distances: the power mean, of order −m, of a row's nonzero distances."""

    def power_mean(distances: Floats, counts: Floats | float = 1.0) -> Floats:
        distances = np.where(distances > 0, distances, np.inf)
        least = distances.min(axis=1)  # taken out, so that high powers do not overflow
        mean = (counts * (least[:, None] / distances) ** space.m).sum(axis=1) / (space.n - 1)
        return np.where(np.isfinite(least), least * mean ** (-1 / space.m), 0)

    if exact or space.n <= 2 * FAR_ROWS:
        return np.concatenate(space.map_blocks(lambda _, block: power_mean(block)))
    near = neighbours(space, SHARED_NEIGHBOURS).distances
    counts = np.repeat([1, space.n / FAR_ROWS], [SHARED_NEIGHBOURS, FAR_ROWS])

    def estimate(rows: Indices, sampled: Floats) -> Floats:
        # A sampled row that happens to lie just beyond the neighbours stands for farther ones.
        last = near[rows, -1:]
        typical = last * (1 + counts[-1] / 2 / SHARED_NEIGHBOURS) ** (1 / space.m)
        far = np.where(sampled > last, np.maximum(sampled, typical), 0)
        return power_mean(np.hstack([near[rows], far]), counts)

    return np.concatenate(
        space.map_blocks(estimate, targets=sample_rows(space.n, FAR_ROWS, "dbcv"))
    )


def _internal_nodes(space: Space, cores: Floats) -> tuple[Indices, float]:
    """The internal nodes of a cluster's minimum spanning tree, and its density sparseness.

    The tree is of mutual reachability distances, and sparseness is its longest internal edge. A
    tree with no internal nodes or edges uses all of them.
    """
    if space.formula is None and space.n > MATRIX_ROWS:
        raise Undefined(f"exact=true is limited here to clusters of {MATRIX_ROWS:,} rows")
    # Which rows are inside depends on how ties are broken, so no other algorithm can stand in.
    a, b, lengths = prim(space, cores)
    internal = np.bincount(np.concatenate([a, b])) > 1
    between = lengths[internal[a] & internal[b]]
    rows = np.flatnonzero(internal) if internal.any() else np.arange(space.n)
    return rows, float((between if len(between) else lengths).max())
