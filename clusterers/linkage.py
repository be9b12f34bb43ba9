"""Agglomerative clustering: one tree, cut at every k."""

from collections.abc import Sequence

import numpy as np

from ..common.base import Floats, Indices, Labels
from ..geometry.kernels.compiling import kernel
from ..geometry.metrics import METRICS_WITH_MEANS
from ..geometry.neighbours.density import shortest_tree
from ..geometry.neighbours.graphs import exactly
from ..geometry.neighbours.spanning import Tree, find_root
from ..geometry.space import Space
from .registry import register_clusterer
from .sampled import tree_memory

WARD, COMPLETE, AVERAGE = range(3)
LINKAGES = ("ward", "complete", "average", "single")


def pair_memory(n: int, m: int) -> float:
    return 4.0 * n * n + 20 * n * m


@register_clusterer(
    title="Ward's linkage",
    source="Ward 1963",
    classifier="centroid",
    metrics=METRICS_WITH_MEANS,
    memory=pair_memory,
)
def ward(space: Space, ks: Sequence[int], seed: int) -> dict[int, Labels]:
    """Merges the clusters that add least to the sum of squares (R's ward.D2)."""
    return cut(merge_tree(space, WARD), ks)


@register_clusterer(
    title="single linkage", source="Florek et al. 1951; Sneath 1957", memory=tree_memory, version=2
)
def single(space: Space, ks: Sequence[int], seed: int) -> dict[int, Labels]:
    """Merges the clusters with the nearest rows."""
    return cut(shortest_tree(exactly(space)), ks)


@register_clusterer(title="complete linkage", source="Sørensen 1948", memory=pair_memory)
def complete(space: Space, ks: Sequence[int], seed: int) -> dict[int, Labels]:
    """Merges the clusters whose farthest rows are nearest."""
    return cut(merge_tree(space, COMPLETE), ks)


@register_clusterer(title="average linkage", source="Sokal and Michener 1958", memory=pair_memory)
def average(space: Space, ks: Sequence[int], seed: int) -> dict[int, Labels]:
    """Merges the clusters with the least mean distance (UPGMA)."""
    return cut(merge_tree(space, AVERAGE), ks)


def tree_of(space: Space, linkage: str) -> Tree:
    """The tree that one of `LINKAGES` cuts, with heights as scipy and R give them."""
    if linkage == "single":
        return shortest_tree(exactly(space))
    tree = merge_tree(space, LINKAGES.index(linkage))
    return Tree(tree.a, tree.b, np.sqrt(tree.lengths)) if linkage == "ward" else tree


def cut(tree: Tree, ks: Sequence[int]) -> dict[int, Labels]:
    """The partitions left by all but the last k - 1 edges, each of which joins two rows."""
    n = len(tree.a) + 1
    wanted = np.array(sorted((k for k in ks if k <= n), reverse=True), int)
    labels = np.empty((len(wanted), n), np.int32)
    _join(tree.a, tree.b, wanted, np.arange(n), labels)
    return dict(zip(wanted.tolist(), labels))


@kernel
def _join(a: Indices, b: Indices, ks: Indices, parents: Indices, labels: Labels) -> None:
    n, joined = len(parents), 0
    for at in range(len(ks)):
        for edge in range(joined, n - ks[at]):
            first, second = find_root(parents, a[edge]), find_root(parents, b[edge])
            parents[max(first, second)] = min(first, second)
        joined, count = n - ks[at], 0
        for i in range(n):  # a root is its cluster's first row
            root = find_root(parents, i)
            labels[at, i] = count if root == i else labels[at, root]
            count += root == i


def merge_tree(space: Space, linkage: int) -> Tree:
    """The merges in order, each named by a row of either cluster, with their heights."""

    def build() -> Tree:
        n, distances = space.n, space.condensed()
        if linkage == WARD and not space.traits.unit_rows:
            distances *= distances  # 1 - cos is a squared length already
        rows = np.arange(n)
        a, b, heights = np.empty(n - 1, int), np.empty(n - 1, int), np.empty(n - 1)
        starts = rows * n - rows * (rows + 3) // 2 - 1
        _chain(distances, starts, linkage, rows, np.ones(n), np.empty(n, int), a, b, heights)
        order = np.argsort(heights, kind="stable")
        return Tree(a[order], b[order], heights[order])

    return space.cached(("merge tree", linkage), build)


@kernel
def _chain(
    distances: Floats,
    starts: Indices,
    linkage: int,
    alive: Indices,
    sizes: Floats,
    chain: Indices,
    a: Indices,
    b: Indices,
    heights: Floats,
) -> None:
    """The nearest-neighbour chain (Murtagh 1983): it grows until two clusters are each other's.

    The distance of i < j is at `starts[i] + j`. A merged cluster keeps the greater row number.
    """
    length = 0
    for merge in range(len(heights)):
        count = len(alive) - merge
        if length == 0:
            chain[0], length = alive[0], 1
        while True:
            x = chain[length - 1]
            # The link before wins ties, or the chain could go round in circles.
            y = chain[length - 2] if length > 1 else alive[1 if alive[0] == x else 0]
            least = distances[starts[min(x, y)] + max(x, y)]
            # Down x's column of the triangle, and then along its row.
            for at in range(count):
                i = alive[at]
                if i < x:
                    distance = distances[np.uintp(starts[np.uintp(i)] + x)]
                else:
                    distance = distances[np.uintp(starts[x] + i)] if i > x else np.inf
                if distance < least:
                    y, least = i, distance
            if length > 1 and y == chain[length - 2]:
                break
            chain[length] = y
            length += 1
        length -= 2
        x, y = min(x, y), max(x, y)
        a[merge], b[merge], heights[merge] = x, y, least
        nx, ny, kept = sizes[x], sizes[y], 0
        for i in alive[:count]:
            alive[np.uintp(kept)] = i
            kept += i != x
            if i != x and i != y:
                own, ni = starts[np.uintp(i)], sizes[np.uintp(i)]
                slot = np.uintp(own + y if i < y else starts[y] + i)
                dx, dy = distances[np.uintp(own + x if i < x else starts[x] + i)], distances[slot]
                if linkage == WARD:  # Lance and Williams's (1967) update
                    merged = ((ni + nx) * dx + (ni + ny) * dy - ni * least) / (ni + nx + ny)
                else:
                    merged = max(dx, dy) if linkage == COMPLETE else (nx * dx + ny * dy) / (nx + ny)
                # Rounding must not put a parent below its child.
                distances[slot] = max(merged, least)
        sizes[y] = nx + ny
