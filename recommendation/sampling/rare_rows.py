"""Finding the rows of small clusters in large data, which a random sample would miss."""

import numpy as np

from ...common.base import Indices
from ...geometry.neighbours.graphs import neighbours
from ...geometry.space import Space

PROBES = 256  # random rows, which stand for the bulk of the data
RARE_ROWS = 150  # the most that join the sample
LEAST_CLUSTER = 10  # far rows; fewer are outliers


def rare_rows(space: Space) -> Indices:
    """Rows of clusters that lie well apart but are too small to show in a random sample."""
    probes = np.arange(min(PROBES, space.n))
    near = neighbours(space.take(probes), 3).distances
    limit = 1.5 * np.quantile(near[:, 0], 0.95)
    probes = probes[near[:, 2] <= max(limit, np.median(near[:, 2]))]
    away = np.concatenate(space.map_blocks(lambda _, block: block.min(axis=1), targets=probes))
    count = min(int((away > limit).sum()), 4 * RARE_ROWS)
    if count <= LEAST_CLUSTER:
        return np.empty(0, int)
    outermost = np.argsort(-away, kind="stable")
    far, edge = outermost[:count], outermost[count : count + 5_000]
    # A tail fades into the rest, row by row, whereas a cluster's rows are much nearer each other.
    between = space.take(far).matrix()
    margin = max(1.5, 4 / space.m)  # on a line, chance leaves wider gaps
    reach = margin * np.partition(between, LEAST_CLUSTER, axis=1)[:, LEAST_CLUSTER]
    to_rest = np.concatenate(space.map_blocks(lambda _, block: block.min(axis=1), far, edge))
    apart = np.ones(count, bool)
    while (fading := apart & (to_rest <= reach)).any():
        apart &= ~fading
        to_rest = np.minimum(to_rest, between[fading].min(axis=0))
    return np.sort(far[apart])[:RARE_ROWS]
