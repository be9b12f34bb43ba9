"""Genie (Gagolewski, Bartoszuk and Cena 2016): single linkage that keeps cluster sizes in check."""

from collections.abc import Sequence

import numpy as np

from ..common.base import Indices, Labels
from ..common.options import Share
from ..geometry.kernels.compiling import kernel
from ..geometry.neighbours.density import shortest_tree
from ..geometry.neighbours.spanning import find_root
from ..geometry.space import Space
from .linkage import cut
from .registry import register_clusterer
from .sampled import Trim, fitted_rows, on_part, tree_memory


@register_clusterer(
    title="Genie",
    source="Gagolewski, Bartoszuk and Cena 2016",
    memory=lambda n, m: 100.0 * n + tree_memory(fitted_rows(n), m),
    version=2,
)
def genie(
    space: Space, ks: Sequence[int], seed: int, *, gini: Share = 0.3, trim: Trim = 0.0
) -> dict[int, Labels]:
    """Single linkage, but a smallest cluster merges while the sizes' Gini index exceeds `gini`."""

    def fit(part: Space) -> dict[int, Labels]:
        tree, n = shortest_tree(part), part.n
        order = np.empty(n - 1, int)
        tallies, present = np.zeros((2, n + 2), int)
        _merge(tree.a, tree.b, gini, np.arange(n), np.ones(n, int), tallies, present, order)
        return cut(tree.take(order), ks)

    return on_part(space, seed, trim, fit)


@kernel
def _merge(
    a: Indices,
    b: Indices,
    gini: float,
    parents: Indices,
    sizes: Indices,
    tallies: Indices,
    present: Indices,
    order: Indices,
) -> None:
    """Fill `order` with the edges as they are used.

    `tallies[s]` clusters have the size s, and `present` lists the few sizes that occur.
    """
    n = len(parents)
    tallies[1], present[0], kinds = n, 1, 1
    differences = 0  # of the sizes, summed over all pairs of clusters
    smallest, shortest_free, shortest_small = 1, 0, 0
    for merge in range(n - 1):
        # The Gini index is `differences` / ((clusters - 1) * n).
        forced = differences > gini * (n - merge - 1) * n
        edge = shortest_small if forced else shortest_free
        while True:
            x, y = find_root(parents, a[edge]), find_root(parents, b[edge])
            if x != y and (not forced or min(sizes[x], sizes[y]) == smallest):
                break
            edge += 1
        if forced:
            shortest_small = edge
        else:
            shortest_free = edge
        order[merge], parents[y] = edge, x
        first, second, joined = sizes[x], sizes[y], sizes[x] + sizes[y]
        sizes[x] = joined
        tallies[first] -= 1
        tallies[second] -= 1
        differences -= abs(first - second)
        kept, least = 0, joined
        for at in range(kinds):
            size = present[at]
            change = abs(size - joined) - abs(size - first) - abs(size - second)
            differences += tallies[size] * change
            if tallies[size] and size != joined:
                present[kept], least = size, min(least, size)
                kept += 1
        present[kept], kinds = joined, kept + 1
        tallies[joined] += 1
        if least != smallest:
            smallest, shortest_small = least, shortest_free
