"""Indices made of the distances between rows. Most work under any metric."""

import itertools
import math
from functools import partial
from typing import Literal

import numpy as np

from ...common.base import Floats, Indices, Labels, Score, Undefined, ratio
from ...common.options import Count
from ...geometry.distances import squared_norms
from ...geometry.neighbours import graphs
from ...geometry.neighbours.graphs import exactly, ranked_neighbours, spanning_tree
from ..estimates import EXACT_PAIR_ROWS, jackknife, require_all_pairs, stratified_rows
from ..pairs import (
    RowSums,
    between_clusters,
    extreme_distances,
    from_row_sums,
    pass_memory,
    pass_seconds,
    row_sums,
    weighted_row_sums,
)
from ..partition import Partition
from ..registry import register_measure
from ..settings import Setting

index = partial(
    register_measure, needs=["sums"], cost="n²m", degree=0, memory=pass_memory, work=pass_seconds
)
NBCLUST = ["nbclust", "all"]
EXACT_MARGIN_WORK = 10**8  # the most rows × sets of representatives that the exact variant tries
CONNECTIVITY_ROWS = 2_000  # whose neighbours are found, when not all rows' are


def silhouette_widths(s: RowSums) -> Floats:
    """Each row's (b − a) / max(a, b); 0 for a singleton."""
    sizes = s.sizes[s.labels]
    a, b = s.own / np.maximum(sizes - 1, 1), s.nearest
    larger = np.maximum(a, b)
    return np.divide(b - a, larger, out=np.zeros(len(a)), where=(sizes > 1) & (larger > 0))


@index(presets=["default", "survey", *NBCLUST], takes_weights=True, source="Rousseeuw 1987")
def silhouette(p: Partition, *, exact: bool = False) -> Score:
    """The mean of (b − a) / max(a, b): a row's mean distance to its own and the nearest cluster"""
    if p.weights is not None:
        sums = weighted_row_sums(p, exact)
        mean = np.average(silhouette_widths(sums), weights=p.weights[sums.rows])
        return Score(float(mean), sample_size=len(sums.rows) if len(sums.rows) < p.n else None)
    return from_row_sums(p, lambda s: s.total(silhouette_widths(s)) / p.n, exact)


@index(better="lower", presets=NBCLUST, source="McClain and Rao 1975")
def mcclain_rao(p: Partition, *, exact: bool = False) -> Score:
    """The mean distance within clusters / the mean distance between them"""
    return from_row_sums(p, lambda s: ratio(s.mean_within, s.mean_between), exact)


@index(
    better=None,
    rule="before_first_below:1",
    reach=(0, 1),
    spare_rows=2,
    min_n=4,
    presets=NBCLUST,
    source="Frey and van Groenewoud 1972",
)
def frey(p: Partition, *, exact: bool = False) -> float:
    """From k to k + 1, the change in mean distance between clusters / the change within"""
    if not p.space.traits.unit_rows:
        require_all_pairs(p, exact)  # sampling error would swamp both small differences
    here, finer = row_sums(p, exact=True), row_sums(p.finer, exact=True)
    return ratio(finer.mean_between - here.mean_between, finer.mean_within - here.mean_within)


@index(presets=["default_without_means", *NBCLUST], source="Milligan 1981")
def point_biserial(p: Partition, *, exact: bool = False) -> Score:
    """The correlation of a pair's distance with its being in different clusters"""
    return _normalised_gamma(p, exact, by_centroids=False)


@index(rule="knee", needs=["sums", "means"], presets=NBCLUST, source="Hubert and Arabie 1985")
def hubert_gamma(p: Partition, *, exact: bool = False) -> Score:
    """The correlation of a pair's distance with the distance between its centroids"""
    return _normalised_gamma(p, exact, by_centroids=True)


def _normalised_gamma(p: Partition, exact: bool, by_centroids: bool) -> Score:
    """Hubert's normalised Γ: Pearson's r of each pair's distance and that of its clusters."""
    model = p.centroid_distances if by_centroids else 1 - np.eye(p.k)
    pairs = p.n * (p.n - 1.0)
    model_mean = p.sizes @ model @ p.sizes / pairs
    model_variance = p.sizes @ model**2 @ p.sizes / pairs - model_mean**2
    squares = np.empty(p.n)
    rows = row_sums(p, exact, by_centroids).rows
    squares[rows] = _summed_squares(p, rows)

    def correlation(s: RowSums) -> float:
        mean, mean_square = s.total(s.overall) / pairs, s.total(squares[s.rows]) / pairs
        modelled = s.modelled if by_centroids else s.overall - s.own
        assert modelled is not None
        product = s.total(modelled) / pairs
        variance = mean_square - mean**2
        if variance <= 1e-13 * mean_square or model_variance <= 0:
            raise Undefined("the distances do not vary")
        return float(product - mean * model_mean) / math.sqrt(variance) / math.sqrt(model_variance)

    return from_row_sums(p, correlation, exact, by_centroids)


def _summed_squares(p: Partition, rows: Indices) -> Floats:
    """For each of `rows`, the sum of its squared distances to all rows."""
    if p.space.metric == "euclidean":
        return p.n * p.whole.offsets[rows] ** 2 + p.total
    if len(rows) > EXACT_PAIR_ROWS and p.space.has_means and not p.space.is_sparse:
        # Σ (1 − u·v)² from the first two moments of the unit vectors.
        products = p.space.cached("moments", lambda: p.X.T @ p.X)
        return p.n - 2 * p.X @ p.X.sum(axis=0) + np.einsum("ij,ij->i", p.X @ products, p.X)

    def compute() -> Floats:
        return np.concatenate(p.space.map_blocks(lambda _, block: squared_norms(block), rows))

    return p.space.cached("summed squares", compute) if len(rows) == p.n else compute()


@index(needs=["extremes"], presets=NBCLUST, source="Dunn 1974")
def dunn(p: Partition, *, exact: bool = False) -> float:
    """The least distance between clusters / the greatest within one"""
    require_all_pairs(p, exact)
    widest, closest = extreme_distances(p)
    return ratio(closest, widest)


@index(needs=["extremes", "means"], source="Bezdek and Pal 1998")
def generalised_dunn(
    p: Partition,
    *,
    between: Literal[1, 3, 4, 5] = 3,
    within: Literal[1, 3] = 3,
    exact: bool = False,
) -> float:
    """The least separation of two clusters / the greatest width of one; by default gD33

    Separation is the least distance (1), the mean distance (3), that of the centroids (4), or the
    mean distance of a row to the other's centroid (5). Width is the greatest distance (1), or
    twice the mean distance to the centroid (3).
    """
    if between in (1, 3) or within == 1:
        require_all_pairs(p, exact)
    width = extreme_distances(p)[0] if within == 1 else 2 * _mean_offsets(p).max()
    if between == 1:
        return ratio(extreme_distances(p)[1], width)
    if between == 3:
        apart = between_clusters(p).totals / np.outer(p.sizes, p.sizes)
    elif between == 4:
        apart = _in_metric(p, p.centroid_distances)
    else:
        distances = _in_metric(p, p.to_centroids())
        totals = np.array([distances[rows].sum(axis=0) for rows in p.members])
        apart = (totals + totals.T) / (p.sizes[:, None] + p.sizes)
    return ratio(float(apart[np.triu_indices(p.k, 1)].min()), float(width))


@index(better="lower", needs=["extremes", "means"], source="Gurrutxaga et al. 2010")
def cop(p: Partition, *, exact: bool = False) -> float:
    """The mean of e / the least distance within which a row outside has all of the row's cluster"""
    require_all_pairs(p, exact)
    reaches = between_clusters(p).reaches
    return float(p.sizes @ np.where(reaches > 0, _mean_offsets(p) / reaches, np.inf)) / p.n


def _mean_offsets(p: Partition) -> Floats:
    return np.bincount(p.labels, _in_metric(p, p.offsets)) / p.sizes


def _in_metric(p: Partition, lengths: Floats) -> Floats:
    """Lengths to centroids on the scale of the rows' distances: 1 − cos is half a square."""
    return lengths**2 / 2 if p.space.traits.unit_rows else lengths


@index(
    better="lower",
    needs=["extremes"],
    presets=["survey", "all"],
    source="Ackerman and Ben-David 2008",
)
def weakest_link(p: Partition, *, exact: bool = False) -> float:
    """The longest edge of any cluster's minimum spanning tree / the least distance between two"""
    require_all_pairs(p, exact)

    def longest_edge(rows: Indices) -> float:
        # Successive partitions keep most of their clusters.
        key = ("longest edge", rows.tobytes())
        return p.space.cached(
            key, lambda: float(spanning_tree(exactly(p.space.take(rows))).lengths[-1])
        )

    longest = max(longest_edge(rows) for rows in p.members if len(rows) > 1)
    closest = extreme_distances(p)[1]
    return longest / closest if closest else math.inf


@index(presets=["survey", "all"], source="Ackerman and Ben-David 2008")
def additive_margin(
    p: Partition, *, variant: Literal["medoid", "exact"] = "medoid", exact: bool = False
) -> float:
    """The mean margin between a row's two nearest representatives / the mean distance in clusters

    Representatives are the medoids or, in the `exact` variant, those that give the least margin.
    """
    require_all_pairs(p, exact)
    sums = row_sums(p, exact=True)
    if variant == "medoid":
        own, overall = sums.own, sums.overall
        medoids = [
            rows[np.lexsort((_rounded(overall[rows]), _rounded(own[rows])))[0]]
            for rows in p.members
        ]
        margin = _mean_margins(p.space.distances_to(np.arange(p.n))(np.array(medoids))[None])[0]
    else:
        margin = _least_margin(p)
    return ratio(float(margin), sums.mean_within)


def _rounded(totals: Floats) -> Floats:
    """So that totals which differ only by rounding are tied."""
    return np.round(totals / (totals.max() or 1), 12)


def _mean_margins(distances: Floats) -> Floats:
    """From distances shaped (choice, representative, row), each choice's mean margin."""
    nearest = np.partition(distances, 1, axis=1)
    return (nearest[:, 1] - nearest[:, 0]).mean(axis=1)


def _least_margin(p: Partition) -> float:
    if p.n * math.prod(p.sizes.tolist()) > EXACT_MARGIN_WORK:
        raise Undefined("the exact variant has too many sets of representatives; use medoid")
    distances = p.space.matrix()
    choices = itertools.product(*p.members)
    least = math.inf
    while batch := list(itertools.islice(choices, 1 + 100_000 // p.n)):
        least = min(least, _mean_margins(distances[np.array(batch)]).min())
    return least


@index(better="lower", needs=[], version=2, source="Handl and Knowles 2005")
def connectivity(p: Partition, *, neighbours: Count = 10, exact: bool = False) -> Score:
    """Σ 1/j over every row's j-th nearest neighbour that is in another cluster"""
    if exact or p.n <= EXACT_PAIR_ROWS or p.space.graph is not None:
        nearest = ranked_neighbours(p.space, neighbours, exact)
        return Score(float(_crossings(p.labels[nearest], p.labels).sum()))
    rows, nearest = _sampled_neighbours(p, neighbours)
    labels = p.labels[rows]
    crossings = _crossings(p.labels[nearest], labels)

    def total(kept: Indices) -> float:
        counts = np.bincount(labels[kept], minlength=p.k)
        return float(np.bincount(labels[kept], crossings[kept], p.k) @ (p.sizes / counts))

    # Crossings are rare between good clusters, and a sample with none does not show that there are
    # none. So the error also counts one more row's.
    unseen = p.n / len(rows) * float(np.sum(1 / np.arange(1, neighbours + 1)))
    error = math.hypot(jackknife(total, labels, p.sizes), unseen)
    return Score(total(np.arange(len(rows))), error, len(rows))


def _sampled_neighbours(p: Partition, count: int) -> tuple[Indices, Indices]:
    """Some rows and their nearest. One search serves every k, as their samples mostly coincide."""

    def search(partitions: list[Partition]) -> dict[Setting, tuple[Indices, Indices]]:
        samples = {each.setting: stratified_rows(each, CONNECTIVITY_ROWS) for each in partitions}
        rows = np.unique(np.concatenate(list(samples.values())))
        nearest = graphs.neighbours(p.space, count, rows).rows
        return {s: (own, nearest[np.searchsorted(rows, own)]) for s, own in samples.items()}

    if p.has_noise:  # it has rows of its own
        return search([p])[p.setting]
    return p.sweep.for_every_setting(
        ("sampled neighbours", count),
        p.setting,
        lambda settings: search([q for q in p.sweep.partitions(settings) if not q.has_noise]),
    )


def _crossings(of_neighbours: Labels, own: Labels) -> Floats:
    return (of_neighbours != own[:, None]) @ (1 / np.arange(1, of_neighbours.shape[1] + 1))
