"""Constrained k-means, with a least size, for limits that no cluster of the data's own meets."""

from dataclasses import replace

import numpy as np

from ...clusterers.kmeans import quick_kmeans
from ...common.base import Floats, Indices, Labels
from ...geometry.assigning.classifiers import nearest_exemplar
from ...geometry.assigning.projection import project
from ...geometry.labels import cluster_sizes, encode
from ...geometry.sampling import generator
from ...geometry.scatter import scatter
from ...geometry.space import Space
from ...geometry.stacks import Stack, agreements
from ..candidates.making import Candidate, some_of
from ..sampling.sample import Data, Sample
from ..sampling.views import STANDARDIZED, View, make_views, principal_axes
from .labelling import Labelling, label_all
from .limits import Limits

HALVES = 8  # on which a segmentation is fitted again
ITERATIONS = 5  # of Lloyd's algorithm, from a start that k-means has already settled
BIDS = 60  # for each segment; shortest paths then settle what is left, a row at a time


def segmented_view(sample: Sample) -> View:
    return next((each for each in sample.views if each.name == STANDARDIZED), sample.views[0])


def by_kmeans(labels: Labels, view: View) -> Candidate:
    k = int(labels.max()) + 1
    return Candidate(labels, k, view, {"kmeans": k})


def segmentations(sample: Sample, limits: Limits, seed: int) -> list[Candidate]:
    """Of the sample, at several of the ks allowed."""
    view = segmented_view(sample)
    space, ks = view.space, [k for k in limits.splits if k < view.space.n]
    fits = quick_kmeans(space, some_of(ks), seed, 8)
    found = (_enlarged(space, labels, limits.least_of(space.n, k)) for k, labels in fits.items())
    return [by_kmeans(each, view) for each in found if each.any()]


def steadiness(candidates: list[Candidate], limits: Limits, seed: int) -> Floats:
    """The mean adjusted Rand index of each segmentation with those fitted to half of the rows."""
    space, rng = candidates[0].view.space, generator(seed, "recommendation", "halves")
    ks, size = [each.k for each in candidates], max(space.n // 2, candidates[-1].k)
    refits = [[each.labels] for each in candidates]
    for turn in range(HALVES):
        half = space.take(rng.permutation(space.n)[:size])
        fits = quick_kmeans(half, ks, seed + turn, 4)
        for k, partitions in zip(ks, refits):
            labels = _enlarged(half, fits[k], int(limits.least * size / limits.n))
            centres = scatter(half.points, labels, labels.max() + 1).centroids
            partitions.append(encode(nearest_exemplar(centres, space.points, "euclidean")[0]))
    return np.array([agreements(Stack(each))[0, 1:].mean() for each in refits])


def segment_all(
    data: Data, sample: Sample, k: int, limits: Limits, seed: int, storable: Indices | None
) -> Labelling | None:
    """Fitted to all rows, since no sample can promise their sizes. Only equal rows can foil it."""
    if data.space_of(np.arange(data.n)).count_distinct(k) < k:
        return None
    view = _view_of_all(data, sample)
    rows = np.lexsort(view.space.points.T)
    space, whole = replace(view.space, weights=data.weights).take(rows), Sample(rows, data.n, [])
    start = encode(quick_kmeans(space, [k], seed, 8)[k])
    # Equal rows cannot be parted, so a segment may have to ask for more than it needs.
    for least in np.unique(np.linspace(limits.least, data.n // k, 5, dtype=int)):
        labels, centres = _constrained_kmeans(space, start, least)
        found = label_all(data, whole, by_kmeans(labels, view), storable, centres)
        if limits.allows(found.labels):
            return found
    return None


def _view_of_all(data: Data, sample: Sample) -> View:
    """With a last axis on which every row is 0, as `_constrained_kmeans` needs for its centres."""
    if sample.views and (view := segmented_view(sample)).projection:
        view = replace(view, space=Space(project(view.projection, data.X)))
    else:  # where distances are given, those of a row serve as its coordinates
        space = data.space_of(np.arange(data.n))
        axes = principal_axes(np.nan_to_num(space.points) if space.has_blanks else space.points, {})
        view = make_views(axes, None, None)[0]
        if not space.has_coordinates:
            return replace(view, projection={})
        view = replace(view, projection=data.from_input(view.projection))
    padded = np.pad(view.projection["axes"], [(0, 0), (0, 1)])
    return replace(view, projection=view.projection | {"axes": padded})


def _enlarged(space: Space, labels: Labels, least: int) -> Labels:
    labels = encode(labels)
    if cluster_sizes(labels).min() >= least:
        return labels
    return encode(_constrained_kmeans(space, labels, least)[0])


def _constrained_kmeans(space: Space, labels: Labels, least: int) -> tuple[Labels, Floats]:
    """From a start, labels with `least` rows in each segment, and centres that give those labels.

    A row joins the segment whose squared distance plus price is least. The centres have one more
    axis than the rows, on which their height is the root of their price.
    """
    points, k = space.points, int(labels.max()) + 1
    # Rows on a lattice would tie at the borders between exact means.
    jitter = 1e-4 * points.std() * generator("segments").normal(size=(k, points.shape[1]))
    for _ in range(ITERATIONS):
        centres = scatter(points, labels, k, space.weights).centroids + jitter
        labels, prices = _assign_with_least_sizes(
            (centres**2).sum(axis=1) - 2 * points @ centres.T, least
        )
    return labels, np.column_stack([centres, np.sqrt(prices - prices.min())])


def _assign_with_least_sizes(costs: Floats, least: int) -> tuple[Labels, Floats]:
    """A transportation problem, by an auction and then by successive shortest paths.

    For costs [row, segment], it gives each row's cheapest segment, and the prices (the dual
    variables) at which every segment has `least` rows.
    """
    from scipy.sparse import csgraph, csr_array

    (n, k), prices = costs.shape, np.zeros(costs.shape[1])
    for _ in range(BIDS * k):  # the smallest segment lowers its price until it has enough
        paid = costs + prices
        labels = paid.argmin(axis=1).astype(np.int32)
        sizes = np.bincount(labels, minlength=k)
        if sizes[small := sizes.argmin()] >= least:
            return labels, prices
        extra = np.partition(paid[:, small] - paid[np.arange(n), labels], [least - 1, least])
        prices[small] -= extra[least - 1 : least + 1].mean() + 1e-12
    while True:  # successive shortest paths, each from a segment with a row to spare
        paid, sizes = costs + prices, np.bincount(labels, minlength=k)
        extra = paid - paid[np.arange(n), labels, None]
        moves = np.full((k, k), np.inf)
        np.minimum.at(moves, labels, extra.clip(1e-300))  # the graph would take 0 for no edge
        lengths, before = csgraph.shortest_path(csr_array(moves), return_predecessors=True)
        if sizes[to := sizes.argmin()] >= least:
            return labels, prices - lengths.mean(axis=0)  # at which no row is on a border
        donor = np.where(sizes > least, lengths[:, to], np.inf).argmin()
        prices -= lengths[donor]
        while to != donor:
            rows = np.flatnonzero(labels == before[donor, to])
            labels[rows[extra[rows, to].argmin()]], to = to, before[donor, to]
