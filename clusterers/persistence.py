"""HDBSCAN's excess-of-mass selection (Campello, Moulavi and Sander 2013) on a spanning tree."""

import numpy as np

from ..common.base import NOISE, Floats, Indices, Labels
from ..geometry.kernels.compiling import kernel
from ..geometry.neighbours.spanning import Tree, find_root
from ..geometry.ties import TIE


def persistent_clusters(tree: Tree, least_size: int) -> Labels:
    """The clusters of at least `least_size` rows with the most excess of mass. Others are noise."""
    n = len(tree.a) + 1
    densities = 1 / np.maximum(tree.lengths, 1e-12 * (tree.lengths[-1] or 1))
    nodes = 2 * n - 1  # the rows, then one for each merge
    labels = np.full(nodes, NOISE, np.int32)
    roots, parents, sizes = np.arange(nodes), np.arange(nodes), np.ones(nodes, int)
    mass, below = np.zeros((2, nodes))
    _select(
        tree.a, tree.b, densities, max(least_size, 2), roots, parents, sizes, mass, below, labels
    )
    return labels[:n]


@kernel
def _select(
    a: Indices,
    b: Indices,
    densities: Floats,
    least_size: int,
    roots: Indices,
    parents: Indices,
    sizes: Indices,
    mass: Floats,
    below: Floats,
    labels: Labels,
) -> None:
    # mass: the sum over a cluster's rows of the density at which each leaves it.
    # below: the best total stability among the clusters that it splits into.
    for edge in range(len(a)):
        node, density = len(a) + 1 + edge, densities[edge]
        left, right = find_root(roots, a[edge]), find_root(roots, b[edge])
        sizes[node] = sizes[left] + sizes[right]
        splits = min(sizes[left], sizes[right]) >= least_size
        for child in (left, right):
            roots[child] = parents[child] = node
            if splits:
                stability = mass[child] - sizes[child] * density
                if stability >= below[child] - TIE * mass[child]:
                    labels[child] = child
                below[node] += max(stability, below[child])
            if splits or sizes[child] < least_size:
                mass[node] += sizes[child] * density
            else:
                mass[node] += mass[child]
                below[node] = below[child]
    for node in range(len(labels) - 1, -1, -1):
        if labels[parents[node]] != NOISE:
            labels[node] = labels[parents[node]]
