"""Minimum spanning trees: Prim's algorithm for small data, and Borůvka's for large."""

from typing import NamedTuple

import numpy as np

from ...common.base import Floats, Indices
from ..distances import aligned, tile, tile_distances
from ..kernels.compiling import kernel
from ..kernels.lanes import (
    WIDTH,
    differing,
    filled,
    greater,
    lesser,
    load,
    lowest_bit,
    store,
    where_less,
)
from ..metrics import GIVEN
from ..space import Space
from ..ties import TIE, ascending
from .searching import Neighbours, Query, search

SCOUTS = 2_000  # about as many rows look for an outgoing edge, when not all do
SCOUT_HOPS = 2


class Tree(NamedTuple):
    """n - 1 edges, shortest first."""

    a: Indices
    b: Indices
    lengths: Floats

    def take(self, edges: Indices) -> "Tree":
        return Tree(self.a[edges], self.b[edges], self.lengths[edges])


def edges_to(neighbours: Indices, lengths: Floats) -> Tree:
    """The edges from each row to its neighbours, which with their lengths are [row, rank]."""
    n, count = neighbours.shape
    return Tree(np.repeat(np.arange(n), count), neighbours.ravel(), lengths.ravel())


def joined(*parts: Tree) -> Tree:
    return Tree(*map(np.concatenate, zip(*parts)))


def prim(space: Space, core: Floats) -> Tree:
    """Where the kernels cannot measure the space, this holds its matrix of distances."""
    points = space.matrix() if space.formula is None else space.points
    tiles = tile(points)
    floors, reach, parents = aligned((3, len(tiles), WIDTH))
    floors.fill(np.inf)  # padding, like a row already in the tree, is out of reach
    floors.ravel()[: space.n] = core
    reach.fill(np.inf)
    edges = np.zeros((space.n - 1, 3))
    formula = GIVEN if space.formula is None else space.formula
    _prim(points, tiles, formula, floors, reach, parents, edges)
    a, b, lengths = edges[ascending(edges[:, 2])].T
    return Tree(a.astype(int), b.astype(int), lengths.copy())


@kernel
def _prim(
    points: Floats,
    tiles: Floats,
    formula: int,
    floors: Floats,
    reach: Floats,
    parents: Floats,
    edges: Floats,
) -> None:
    newest, clearly = 0, filled(tiles, 1 - TIE)
    for edge in range(len(edges)):
        own = filled(tiles, floors[newest // WIDTH, newest % WIDTH])
        floors[newest // WIDTH, newest % WIDTH] = reach[newest // WIDTH, newest % WIDTH] = np.inf
        nearest, least = newest, np.inf
        for t in range(len(tiles)):
            new, floor = tile_distances(tiles, t, points, newest, formula), load(floors, (t,))
            new, old = greater(new, greater(floor, own)), load(reach, (t,))
            parent = where_less(new, old * clearly, filled(tiles, newest), load(parents, (t,)))
            store(parents, (t,), parent)
            new, bar = lesser(new, old), filled(tiles, least * (1 - TIE))
            store(reach, (t,), new)
            closer = differing(lesser(new, bar), bar)
            while closer:
                lane = lowest_bit(closer)
                if reach[t, lane] < least * (1 - TIE):
                    nearest, least = t * WIDTH + lane, reach[t, lane]
                closer &= closer - 1
        edges[edge, 0] = parents[nearest // WIDTH, nearest % WIDTH]
        edges[edge, 1], edges[edge, 2] = nearest, least
        newest = nearest


def boruvka(space: Space, core: Floats, near: Neighbours, exact: bool) -> Tree:
    """Each component takes its minimum outgoing edge, until one component is left.

    That edge mostly leads to a neighbour. If `exact`, a component is sure of it only when none of
    its rows could have a shorter one beyond its neighbours; those that could must search.
    """
    n = space.n
    reach = np.maximum(np.maximum(near.distances, core[:, None]), core[near.rows])
    edges = edges_to(near.rows, reach)
    unseen = np.maximum(core, near.distances[:, -1])  # no edge of a row that is unlisted is shorter
    components, pieces, taken = np.arange(n), n, []
    while pieces > 1:
        edges = edges.take(np.flatnonzero(components[edges.a] != components[edges.b]))
        outgoing, lengths = np.full(n, -1), np.full(n, np.inf)
        _minimum_outgoing(*edges, components, outgoing, lengths)
        doubtful = unseen < lengths[components] * (1 - TIE) if exact else outgoing[components] < 0
        doubts = np.bincount(components[doubtful], minlength=n)
        sure = outgoing[(outgoing >= 0) & (doubts == 0)]
        # The component that would cost most to settle can wait for the others to come to it.
        searching = np.flatnonzero(doubtful & (components != doubts.argmax()))
        if len(searching) and len(sure) < pieces / 8:
            found = outgoing_edges(space, searching, components, core, exact)
            unseen[found.a] = found.lengths
            edges = joined(edges, found)
            continue
        used = np.zeros(len(sure), bool)
        merge_components(edges.a[sure], edges.b[sure], components, used)
        taken.append(edges.take(sure[used]))
        pieces -= used.sum()
    tree = joined(*taken)
    return tree.take(ascending(tree.lengths))


def outgoing_edges(
    space: Space, rows: Indices, components: Indices, core: Floats, exact: bool
) -> Tree:
    """Edges from `rows` to their nearest rows in other components, under mutual reachability.

    Unless `exact`, only some rows of each component look. The rows that they find then look in
    turn, which leads to where the components come closest.
    """

    def look(rows: Indices) -> Tree:
        found = search(space, Query(rows, 1, components, core))
        return Tree(rows, found.rows[:, 0], np.maximum(found.distances[:, 0], core[rows]))

    if exact:
        return look(rows)
    firsts = np.unique(components[rows], return_index=True)[1]
    hops = [look(np.union1d(rows[firsts], rows[:: 1 + len(rows) // SCOUTS]))]
    for _ in range(SCOUT_HOPS):
        hops.append(look(np.unique(hops[-1].b)))
    return joined(*hops)


@kernel
def _minimum_outgoing(
    a: Indices, b: Indices, lengths: Floats, components: Indices, outgoing: Indices, least: Floats
) -> None:
    for edge in range(len(a)):
        for component in (components[a[edge]], components[b[edge]]):
            if lengths[edge] < least[component] * (1 - TIE):
                outgoing[component], least[component] = edge, lengths[edge]


@kernel
def find_root(parents: Indices, i: int) -> int:
    """The find of union-find, with path halving."""
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@kernel
def merge_components(a: Indices, b: Indices, components: Indices, used: Indices) -> None:
    """Join the components at the ends of each edge. A component is named by its first row."""
    for edge in range(len(a)):
        first, second = find_root(components, a[edge]), find_root(components, b[edge])
        components[max(first, second)], used[edge] = min(first, second), first != second
    for i in range(len(components)):
        components[i] = components[components[i]]
