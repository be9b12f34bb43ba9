"""DBSCAN and HDBSCAN, both from one spanning tree. Neither has a k, so a parameter is swept."""

from collections.abc import Sequence

import numpy as np

from ..common.base import NOISE, Floats, Labels
from ..common.options import Count
from ..geometry.neighbours.graphs import exactly, neighbours, spanning_tree
from ..geometry.neighbours.spanning import Tree
from ..geometry.space import Space
from ..geometry.ties import TIE
from .linkage import cut
from .persistence import persistent_clusters
from .registry import register_clusterer
from .sampled import neighbour_memory

EXACT_ROWS = 100_000  # above this, HDBSCAN's tree follows the approximate neighbour graph


def _radii(space: Space, ks: Sequence[int], seed: int, *, min_samples: int) -> list[float]:
    """The partition changes only at the tree's edges, and the longest part the main clusters."""
    lengths = _reachability(exactly(space), min_samples)[1].lengths
    spread = np.quantile(lengths, np.linspace(0.3, 1, 20), method="lower")
    edges = np.unique([*spread, *lengths[-30:]])[::-1]
    return [float(f"{edge * (1 + 1e-5):.6g}") for edge in edges]  # rounded, but never below it


def _cluster_sizes(space: Space, ks: Sequence[int], seed: int, *, min_samples: int) -> list[int]:
    sizes = np.geomspace(min(5, max(space.n // 4, 2)), max(space.n // 2, 2), 30)
    return np.unique(sizes.astype(int)).tolist()


@register_clusterer(
    title="DBSCAN",
    source="Ester et al. 1996",
    sweeps="eps",
    ladder=_radii,
    memory=neighbour_memory,
    version=3,
)
def dbscan(
    space: Space,
    radii: Sequence[float],
    seed: int,
    *,
    min_samples: Count = 5,
    eps: list[float] | float | None = None,
) -> dict[float, Labels]:
    """Density-connected rows, over the radii `eps`; by default, radii that span the data."""
    space = exactly(space)
    core, tree = _reachability(space, min_samples)
    near = neighbours(space, max(min_samples - 1, 1))

    def fit(radius: float) -> Labels:
        radius *= 1 + TIE
        count = 1 + int(np.count_nonzero(tree.lengths > radius))
        labels = np.where(core <= radius, cut(tree, [count])[count], NOISE)
        # A border row has few rows within reach, so any core row among them is a near neighbour.
        reached = (near.distances <= radius) & (core[near.rows] <= radius)
        nearest_core = near.rows[np.arange(space.n), reached.argmax(axis=1)]
        return np.where((labels == NOISE) & reached.any(axis=1), labels[nearest_core], labels)

    return {radius: fit(radius) for radius in radii}


@register_clusterer(
    title="HDBSCAN",
    source="Campello, Moulavi and Sander 2013",
    sweeps="min_cluster_size",
    ladder=_cluster_sizes,
    memory=neighbour_memory,
    version=3,
)
def hdbscan(
    space: Space,
    sizes: Sequence[int],
    seed: int,
    *,
    min_samples: Count = 5,
    min_cluster_size: list[int] | int | None = None,
) -> dict[int, Labels]:
    """The most persistent dense clusters, over `min_cluster_size`; by default 5 to n/2."""
    tree = _reachability(exactly(space) if space.n <= EXACT_ROWS else space, min_samples)[1]
    return {size: persistent_clusters(tree, size) for size in sizes}


def _reachability(space: Space, min_samples: int) -> tuple[Floats, Tree]:
    """Core distances, each row counting itself, and the tree of mutual reachability."""
    core = np.zeros(space.n)
    if min_samples > 1:
        core = neighbours(space, min_samples - 1).distances[:, -1]
    return core, space.cached(("reachability", min_samples), lambda: spanning_tree(space, core))
