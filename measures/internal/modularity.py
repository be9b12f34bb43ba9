"""Modularity: how much more of the neighbour graph lies within the clusters than by chance."""

from typing import Annotated

from ...common.base import Score, Undefined
from ...common.options import Count, Within
from ...geometry.models.leiden import modularity_of
from ...geometry.neighbours.graphs import USUAL_NEIGHBOURS, affinities
from ...geometry.sampling import sample_rows
from ..partition import Partition
from ..registry import register_measure

GRAPH_ROWS = 100_000  # above this, only a sample is judged
SAMPLE_ROWS = 15_000


@register_measure(
    min_k=1,
    splits_noise=True,
    min_n=4,
    degree=0,
    cost="n²m",
    source="Newman and Girvan 2004; Reichardt and Bornholdt 2006",
    uses_graph=True,
)
def modularity(
    p: Partition,
    *,
    neighbours: Count = USUAL_NEIGHBOURS,
    resolution: Annotated[float, Within(0)] = 1.0,
    exact: bool = False,
) -> Score:
    """Σ over clusters of (share of the graph's weight within it) − resolution × (share of degree)²

    Every partition is judged at the one `resolution`, whichever made it, or their values could not
    be compared. Each row of noise counts as a cluster of its own. Unless `exact`, very large data
    are judged on the graph of a sample.
    """
    space, labels, seed = p.sweep.space, p.all_labels, p.sweep.seed
    if sampled := space.n > GRAPH_ROWS and space.graph is None and not exact:
        rows = sample_rows(space.n, SAMPLE_ROWS, seed, "modularity")
        space, labels = p.sweep.cached("modularity", lambda: p.sweep.space.take(rows)), labels[rows]
    graph = affinities(space, neighbours)
    if not graph.nnz:
        raise Undefined("the graph has no edges")
    return Score(modularity_of(graph, labels, resolution), sample_size=space.n if sampled else None)
