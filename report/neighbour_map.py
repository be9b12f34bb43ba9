"""Rows on a plane, placed so that near neighbours stay near. It never sees the clusters.

It follows UMAP (McInnes, Healy and Melville 2018) with the similarity 1 / (1 + d²): the graph's
edges pull, and random pairs push.
"""

import numpy as np

from ..common.base import Floats, Indices
from ..geometry.kernels.compiling import kernel
from ..geometry.neighbours.graphs import affinities
from ..geometry.sampling import generator
from ..geometry.space import Space

EPOCHS = 150
NEGATIVE_SAMPLES = 5  # random rows that push, for each edge that pulls
DRAWS = 1 << 16  # such rows are drawn once, and gone through over and over
START_SPREAD = 4.0  # the standard deviation of the first layout
GRADIENT_CLIP = 4.0
GRAVITY = 0.002  # keeps islands, which nothing else pulls, from drifting away


def neighbour_map(space: Space, start: Floats) -> Floats:
    """[row, 2], from a `start` of that shape which gives the map its rough outline."""
    rng, edges = generator("neighbour map"), affinities(space).tocoo()
    places = START_SPREAD * start / (start.std(axis=0) + 1e-300)
    places = np.ascontiguousarray(places + rng.normal(0, 0.01, places.shape))
    heads, tails = edges.row.astype(np.int64), edges.col.astype(np.int64)
    _optimize_layout(
        places, heads, tails, edges.data / edges.data.max(), rng.integers(space.n, size=DRAWS)
    )
    return places


@kernel
def _optimize_layout(
    places: Floats, heads: Indices, tails: Indices, weights: Floats, others: Indices
) -> None:
    """Stochastic gradient descent. `others` are the negative samples.

    An edge acts in the share of the epochs that is its weight.
    """
    drawn = 0
    for epoch in range(EPOCHS):
        rate = 1 - epoch / EPOCHS
        for edge in range(len(heads)):
            if int((epoch + 1) * weights[edge]) == int(epoch * weights[edge]):
                continue
            i, j = heads[edge], tails[edge]
            dx, dy = places[i, 0] - places[j, 0], places[i, 1] - places[j, 1]
            pull = rate * min(2 / (1 + dx * dx + dy * dy), 0.5)
            places[j, 0] += pull * dx
            places[j, 1] += pull * dy
            x, y = places[i, 0] - pull * dx, places[i, 1] - pull * dy
            for _ in range(NEGATIVE_SAMPLES):
                drawn += 1
                other = others[(drawn + epoch) & (DRAWS - 1)]
                dx, dy = x - places[other, 0], y - places[other, 1]
                square = dx * dx + dy * dy
                push = 2 / ((0.001 + square) * (1 + square))
                x += rate * min(max(push * dx, -GRADIENT_CLIP), GRADIENT_CLIP)
                y += rate * min(max(push * dy, -GRADIENT_CLIP), GRADIENT_CLIP)
            places[i, 0], places[i, 1] = x, y
        for i in range(len(places)):
            places[i, 0] *= 1 - GRAVITY * rate
            places[i, 1] *= 1 - GRAVITY * rate
