"""From a partition of the sample to every row's label, and the assigner that gives those labels.

Exemplars are stored. So each is a row that may be stored, or a mean of several rows. Where no row
may be stored, the means and the view that they lie in are blurred.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...common.base import NOISE, Floats, Indices, Labels, Points
from ...geometry.assigning.assigners import NearestExemplar
from ...geometry.assigning.blurring import blurred, blurred_factors, blurred_mean
from ...geometry.assigning.classifiers import nearest_exemplar
from ...geometry.assigning.exemplars import FEWEST_IN_A_MEAN, group_mean, near_groups
from ...geometry.assigning.projection import Projection, rescaled
from ...geometry.labels import contingency_table, encode, members
from ...geometry.metrics import HAMMING, JACCARD, get_metric
from ...geometry.narrow import as_array
from ...geometry.space import Space
from ..candidates.making import Candidate
from ..sampling.sample import Data, Sample

EXEMPLAR_CELLS = 500_000
FAITHFUL = 0.97  # the share of a cluster's rows that means must place in it, to stand for them
MENDING_ROUNDS = 4

Exemplars = tuple[Floats, Labels]


class Labelling(NamedTuple):
    labels: Labels  # of all rows, numbered by first appearance
    assigner: NearestExemplar
    misplaced: int  # the rows to which `assigner` gives another label


def label_all(
    data: Data,
    sample: Sample,
    candidate: Candidate | None,
    storable: Indices | None,
    centres: Floats | None = None,
) -> Labelling:
    """`candidate` is None, or a partition of `sample`. With `storable` None, any row is.

    `centres` are means in the candidate's view that give its labels, if such are known.
    """
    width, view = data.X.shape[1], candidate.view.projection if candidate else {}
    empty = NearestExemplar(data.metric, width, np.zeros((0, width)), np.zeros(0, np.int32), view)
    if not candidate or candidate.k == 1:
        return Labelling(np.zeros(data.n, np.int32), replace(empty, view={}), 0)
    labels = _by_majority(sample.rows, candidate.labels)

    def fitted(storable: Indices | None) -> NearestExemplar:
        may_hold_means = storable is None or (
            len(storable) and np.bincount(labels).min() >= FEWEST_IN_A_MEAN
        )
        if centres is not None and view and may_hold_means:
            return replace(empty, exemplars=centres, labels=np.arange(len(centres)))
        return _with_exemplars(empty, data, sample, labels, storable)

    assigner = fitted(storable)
    found = assigned = assigner.assign(data.X)
    if storable is not None and (not len(storable) or len(storable) < sample.drawn == data.n):
        found = fitted(None).assign(data.X)  # what may be stored does not change the answer
    coded = encode(found)
    numbers = np.full(labels.max() + 1, NOISE, np.int32)
    numbers[found] = coded
    renumbered = numbers[assigner.labels]
    kept = renumbered != NOISE
    assigner = replace(assigner, exemplars=assigner.exemplars[kept], labels=renumbered[kept])
    return Labelling(coded, assigner, int(np.count_nonzero(found != assigned)))


def _by_majority(rows: Indices, labels: Labels) -> Labels:
    """Copies of a row were moved apart, but must have one label."""
    distinct, which = np.unique(rows, return_inverse=True)
    if len(distinct) == len(rows):
        return labels
    return encode(contingency_table(which, labels).argmax(axis=1)[which])


def _with_exemplars(
    assigner: NearestExemplar, data: Data, sample: Sample, labels: Labels, storable: Indices | None
) -> NearestExemplar:
    rows, traits = sample.rows, get_metric(data.metric)
    if not traits.has_coordinates:  # positions, which tell nothing of a row
        return replace(assigner, exemplars=rows, labels=labels)
    blur = storable is not None and not len(storable)
    has_means = traits.formula not in (HAMMING, JACCARD)
    if blur and assigner.view:
        assigner = replace(assigner, view=_blurred_view(assigner.view, data.X[rows]))

    def dense(rows: Indices) -> Floats:
        return as_array(assigner.placed(data.X[rows]))

    points, distance, is_whole = dense(rows), assigner.distance, sample.drawn == data.n
    # Without a view the points have the user's order of columns, in which sums round otherwise.
    space = Space(points if assigner.view else points[:, data.order], distance)
    if (storable is None or np.isin(rows, storable).all()) and (is_whole or not has_means):
        found = (has_means and _exact_centroids(points, labels, distance)) or _condensed_rows(
            points, labels, distance
        )
    elif has_means:
        found = _means(points, space, labels, not is_whole, blur)
    elif storable is not None and len(storable):
        kept = dense(storable[: len(rows)])
        found = _condensed_rows(kept, labels[nearest_exemplar(points, kept, distance)[0]], distance)
    else:
        assigner = replace(assigner, stand_in_metric="manhattan")
        found = _means(points, Space(space.points, assigner.distance), labels, False, blur)
    return replace(assigner, exemplars=found[0], labels=found[1])


def _blurred_view(projection: Projection, X: Points) -> Projection:
    view, n = dict(projection), X.shape[0]
    view["origin"] = blurred_mean(view["origin"], rescaled(projection, X))
    view["axes"] = blurred_factors(view["axes"], n)
    if "scales" in view:
        view["centres"] = blurred(view["centres"], 2 * view["scales"], n)
        view["scales"] = blurred_factors(view["scales"], n)
        # These come from each column's least value, which is one row's however many there are.
        view["floors"] = blurred(view["floors"], view["knees"], 32)
        view["knees"] = blurred_factors(view["knees"], 32)
    return view


def _exact_centroids(points: Floats, labels: Labels, distance: str) -> Exemplars | None:
    """If they give every row its label. They are quicker than the rows, and give none away."""
    centroids = np.array([group_mean(points[rows], blur=False) for rows in members(labels)])
    is_exact = (nearest_exemplar(centroids, points, distance)[0] == labels).all()
    return (centroids, np.arange(len(centroids))) if is_exact else None


def _condensed_rows(points: Floats, labels: Labels, distance: str) -> Exemplars:
    """All of them or, if they are too wide, a condensed nearest-neighbour set (Hart 1968).

    That is some rows, and those that these would misplace.
    """
    kept = np.arange(len(points)) < EXEMPLAR_CELLS // points.shape[1] + 1
    while not kept.all():
        wrong = labels[kept][nearest_exemplar(points[kept], points, distance)[0]] != labels
        if not (wrong & ~kept).any():
            break
        kept |= wrong
    return points[kept], labels[kept]


def _means(points: Floats, space: Space, labels: Labels, smooth: bool, blur: bool) -> Exemplars:
    """With `smooth`, the centroids if they do as well: they are faster, and give even borders."""
    clusters = [rows for rows in members(labels) if len(rows) >= FEWEST_IN_A_MEAN]

    def of(groups: list[Indices]) -> tuple[Exemplars, Indices]:
        means = np.array([group_mean(points[rows], blur) for rows in groups])
        means, owners = means.reshape(-1, points.shape[1]), labels[[rows[0] for rows in groups]]
        given = owners[nearest_exemplar(means, points, space.metric)[0]] if groups else labels
        return (means, owners), np.flatnonzero(given != labels)

    found, wrong = of(clusters)
    sizes = np.bincount(labels)
    misplaced = np.bincount(labels[wrong], minlength=len(sizes))
    if smooth and (misplaced <= (1 - FAITHFUL) * sizes).all():
        return found
    rows_each = 1 + points.size // EXEMPLAR_CELLS
    groups = [
        each for rows in clusters for each in near_groups(space, rows, 1 + len(rows) // rows_each)
    ]
    found, wrong = of(groups)
    for _ in range(0 if smooth else MENDING_ROUNDS):  # a misplaced row gets a mean around itself
        for row in wrong[sizes[labels[wrong]] >= FEWEST_IN_A_MEAN][: len(points) // 20 + 1]:
            fellows = np.flatnonzero(labels == labels[row])
            apart = space.distances_to(fellows)(np.array([row]))[0]
            groups.append(np.sort(fellows[np.argsort(apart, kind="stable")[:FEWEST_IN_A_MEAN]]))
        if len(wrong):
            found, wrong = of(groups)
    return found
