"""What the groups of features share."""

import numpy as np

from ...common.base import Floats, Indices
from ...geometry.kernels.compiling import kernel
from ...geometry.neighbours.density import usual_density
from ...geometry.space import Space
from ...geometry.stacks import Stack

Features = dict[str, Floats]


def density_scales(space: Space) -> dict[str, int]:
    return {"fine": 4, "usual": usual_density(space), "coarse": 30}


def strongest_inside(stack: Stack, a: Indices, b: Indices, strengths: Floats) -> Floats:
    """For each cluster, the strongest split that it leaves unmade, or else the weakest of all.

    A split parts the rows `a[split]` from `b[split]`; `strengths` are [split, kind of strength].
    """
    found = np.tile(strengths.min(axis=0), (len(stack.sizes), 1))
    _raise_to_held_splits(
        stack.clusters, np.ascontiguousarray(a), np.ascontiguousarray(b), strengths, found
    )
    return found


@kernel
def _raise_to_held_splits(
    clusters: Indices, a: Indices, b: Indices, strengths: Floats, found: Floats
) -> None:
    """A cluster holds a split if it has both rows of nearly all its pairs."""
    for p in range(len(clusters)):
        for split in range(len(a)):
            holder, misses = clusters[p, a[split, 0]], 0
            for pair in range(a.shape[1]):
                misses += (clusters[p, a[split, pair]] != holder) | (
                    clusters[p, b[split, pair]] != holder
                )
                if 8 * misses > a.shape[1]:
                    break
            else:
                for kind in range(strengths.shape[1]):
                    found[holder, kind] = max(found[holder, kind], strengths[split, kind])
