"""Clusters that lie in groups far apart, which make a coarser level as plain as they are."""

import numpy as np

from ...clusterers.linkage import cut
from ...geometry.labels import cluster_sizes, encode
from ...geometry.neighbours.graphs import spanning_tree
from ...geometry.scatter import scatter
from ...geometry.space import Space
from ...geometry.stacks import adjusted_rands
from ..decision.belief import SAME
from ..sampling.views import STANDARDIZED, View
from .making import Candidate

LEAST_GROUPED = 0.6  # the share of the groups that must have several clusters


def groups_of(candidate: Candidate, views: list[View]) -> Candidate | None:
    """At a wide gap in the single linkage of the centres, if most groups have several clusters."""
    if (k := candidate.k) < 4:
        return None
    view = candidate.view if candidate.view.name == STANDARDIZED else views[0]
    tree = spanning_tree(Space(scatter(view.space.points, candidate.labels, k).centroids))
    lengths = tree.lengths[::-1][: k // 2]
    gaps = lengths[:-1] / lengths[1:].clip(1e-12)  # for 2, 3, ... groups
    count = 2 + int(gaps.argmax())
    groups = cut(tree, [count])[count]
    least_gap = 1.5 + 7 / k  # among few clusters, chance leaves wider ones
    if gaps.max() < least_gap or np.mean(cluster_sizes(groups) > 1) < LEAST_GROUPED:
        return None
    labels = encode(groups[candidate.labels])
    if adjusted_rands(candidate.labels, [labels])[0] >= SAME:
        return None
    return Candidate(labels, count, view, {"ward": count})
