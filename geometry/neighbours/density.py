"""The merge tree of a nearest-neighbour density: its peaks, and the passes (saddles) between."""

from dataclasses import dataclass

import numpy as np

from ...common.base import Floats, Indices
from ..kernels.compiling import kernel
from ..space import Space
from ..stacks import Stack
from ..ties import TIE, ascending, first_least
from .graphs import SHARED_NEIGHBOURS, neighbours, spanning_tree
from .searching import Neighbours
from .spanning import Tree, edges_to, find_root, joined


def nearby(space: Space, count: int) -> Neighbours:
    """Each row's nearest neighbours. No distance is 0, so that each has a logarithm."""
    rows, distances = neighbours(space, max(count, SHARED_NEIGHBOURS))
    floor = 1e-9 * (distances.max() or 1)
    return Neighbours(np.ascontiguousarray(rows[:, :count]), distances[:, :count].clip(floor))


def shortest_tree(space: Space) -> Tree:
    """The minimum spanning tree, computed once for each space."""
    return space.cached("spanning tree", lambda: spanning_tree(space))


@dataclass(frozen=True)
class Landscape:
    """Rows and edges have a level: the logarithm of a radius, so lower means denser.

    As the level rises, each edge of `tree` joins two groups of rows.
    """

    levels: Floats  # of the rows
    tree: Tree  # its lengths are levels
    peaks: Indices  # [edge, 2]: the densest row of each group
    masses: Floats  # by edge: the sum over the lesser group of how far its rows lie below the edge

    @property
    def heights(self) -> Floats:
        """By edge: the persistence of the lesser peak, which is how far it lies below the edge."""
        return self.tree.lengths - self.levels[self.peaks].max(axis=1)


def usual_density(space: Space) -> int:
    return min(12, max(2, space.n // 12))


def landscape(space: Space, count: int) -> Landscape:
    """The landscape in which a row's radius is its mean distance to `count` neighbours."""

    def build() -> Landscape:
        near = nearby(space, count)
        radii = near.distances.mean(axis=1)
        # Beyond the nearest few, an edge to a neighbour is hardly ever the lowest outgoing one.
        # The spanning tree leaves no row cut off.
        a, b, lengths = joined(edges_to(*nearby(space, min(count, 12))), shortest_tree(space))
        # Among the edges that a sparse row makes equal, the shortest wins.
        edge_levels = np.log(np.maximum(np.maximum(radii[a], radii[b]), lengths) + 1e-6 * lengths)
        return flood(np.log(radii), Tree(a, b, edge_levels))

    return space.cached(("landscape", count), build)


def flood(levels: Floats, edges: Tree) -> Landscape:
    """Kruskal's algorithm on a connected graph, noting what each edge joins."""
    n = len(levels)
    used, peaks, masses = np.zeros(n - 1, int), np.zeros((n - 1, 2), int), np.zeros(n - 1)
    order = ascending(edges.lengths, logarithms=True)
    _flood(order, *edges, levels, np.arange(n), np.ones(n), levels.copy(), used, peaks, masses)
    return Landscape(levels, edges.take(used), peaks, masses)


@kernel
def _flood(
    order: Indices,
    a: Indices,
    b: Indices,
    edge_levels: Floats,
    levels: Floats,
    parents: Indices,
    sizes: Floats,
    sums: Floats,
    used: Indices,
    peaks: Indices,
    masses: Floats,
) -> None:
    merge = 0
    for edge in order:
        x, y = find_root(parents, a[edge]), find_root(parents, b[edge])
        if x != y:
            if levels[y] < levels[x] - TIE:  # a group's root is its peak
                x, y = y, x
            level = edge_levels[edge]
            masses[merge] = min(sizes[x] * level - sums[x], sizes[y] * level - sums[y])
            used[merge], peaks[merge, 0], peaks[merge, 1] = edge, x, y
            parents[y] = x
            sizes[x] += sizes[y]
            sums[x] += sums[y]
            merge += 1


@dataclass(frozen=True)
class Prominence:
    """How each cluster stands out from the densest pass that leads out of it."""

    heights: Floats  # of its peak
    masses: Floats  # the sum of its rows' heights
    rows: Floats  # how many are denser than the pass


def prominence(land: Landscape, stack: Stack) -> Prominence:
    heights, masses, rows = np.zeros((3, len(stack.sizes)))
    passes = np.full(len(stack.sizes), land.tree.lengths[-1])
    _rise(stack.clusters, *land.tree, land.levels, passes, heights, masses, rows)
    return Prominence(heights, masses, rows)


@kernel
def _rise(
    clusters: Indices,
    a: Indices,
    b: Indices,
    edge_levels: Floats,
    levels: Floats,
    passes: Floats,
    heights: Floats,
    masses: Floats,
    rows: Floats,
) -> None:
    for p in range(len(clusters)):
        for edge in range(len(a)):
            x, y = clusters[p, a[edge]], clusters[p, b[edge]]
            if x != y:
                passes[x] = min(passes[x], edge_levels[edge])
                passes[y] = min(passes[y], edge_levels[edge])
        for i in range(len(levels)):
            c = clusters[p, i]
            height = max(passes[c] - levels[i], 0.0)
            heights[c] = max(heights[c], height)
            masses[c] += height
            rows[c] += height > 1e-5


def dense_part(space: Space, trim: float) -> tuple[Space, Indices]:
    """All but the sparsest share `trim` of the rows, and where each row's stand-in is in it."""

    def build() -> tuple[Space, Indices]:
        order = ascending(nearby(space, 12).distances.mean(axis=1))
        kept = np.sort(order[: max(2, round(space.n * (1 - trim)))])
        return space.take(kept).detached(), stand_ins(space, kept)

    return space.cached(("dense part", trim), build) if trim else (space, np.arange(space.n))


def stand_ins(space: Space, kept: Indices) -> Indices:
    """For every row, the position in `kept` of itself or else of its nearest row there."""
    nearest = np.full(space.n, -1)
    nearest[kept] = np.arange(len(kept))
    if len(others := np.flatnonzero(nearest < 0)):
        blocks = space.map_blocks(lambda _, block: first_least(block), others, kept)
        nearest[others] = np.concatenate(blocks)
    return nearest
