"""Points that stand for the clusters of data that the database does not hold whole.

They are rows of the stored sample or means of several rows. Where no row may be stored, the means
are blurred.
"""

import numpy as np

from ...common.base import Array, Floats, Indices, Labels, Points
from ..blanks import has_blanks
from ..labels import cluster_sizes, members
from ..scatter import scatter
from ..space import Space
from .blurring import blurred_mean
from .classifiers import medoids

FEWEST_IN_A_MEAN = 5
POINTS_PER_CLUSTER = 20  # beside the stored sample, so that no small cluster is missed
MOST_EXAMINED = 2_000  # of a cluster's rows


def exemplars(
    space: Space, labels: Labels, classifier: str, storable: Indices
) -> dict[str, Array] | None:
    if not space.has_coordinates:
        return None
    by_centroid = classifier in ("centroid", "dlda") and space.has_means
    sizes = cluster_sizes(labels)
    if by_centroid and len(storable) and sizes.min() >= FEWEST_IN_A_MEAN:
        centroids = scatter(space.held, labels, len(sizes), space.weights).centroids
        return {"points": centroids, "labels": np.arange(len(sizes))}
    groups, owners = [], []
    for cluster, rows in enumerate(members(labels)):
        stored = np.intersect1d(rows, storable, assume_unique=True)
        if by_centroid and len(rows) >= FEWEST_IN_A_MEAN:
            found = [rows]
        elif classifier == "neighbour":  # the stored rows stand for themselves
            found = near_groups(space, _thinned(rows), POINTS_PER_CLUSTER - len(stored))
        elif len(stored):
            some = _thinned(stored)
            found = [some[medoids(space, some, {1: np.zeros(len(some), int)})[0]]]
        else:
            found = near_groups(space, _thinned(rows), 1)
        groups += found
        owners += [cluster] * len(found)
    points = [group_mean(space.held[rows], blur=not len(storable)) for rows in groups]
    return {"points": np.array(points), "labels": np.array(owners)} if points else None


def near_groups(space: Space, rows: Indices, most: int) -> list[Indices]:
    """Up to `most` groups of near rows, made by halving along the line between two far ones."""
    if most < 1 or len(rows) < FEWEST_IN_A_MEAN:
        return []
    if most == 1 or len(rows) < 2 * FEWEST_IN_A_MEAN:
        return [rows]
    distances = space.distances_to(rows)
    to_one_end = distances(rows[[distances(rows[:1]).argmax()]])[0]
    to_other_end = distances(rows[[to_one_end.argmax()]])[0]
    halves = np.array_split(rows[np.argsort(to_one_end - to_other_end, kind="stable")], 2)
    return [group for half in halves for group in near_groups(space, half, most // 2)]


def _thinned(rows: Indices) -> Indices:
    """A systematic sample of at most `MOST_EXAMINED`."""
    return rows[:: -(-len(rows) // MOST_EXAMINED)]


def group_mean(points: Points, blur: bool) -> Floats:
    """A column stays blank where too few of the rows have a value."""
    if not has_blanks(points):
        mean = points.mean(axis=0, dtype=float)
    else:
        is_blank = np.isnan(points)
        counts = np.count_nonzero(~is_blank, axis=0)
        blanks = points[is_blank.argmax(axis=0), np.arange(len(counts))]  # each carries its share
        is_known = counts >= min(FEWEST_IN_A_MEAN, len(points))
        mean = np.where(is_known, np.nansum(points, axis=0) / counts.clip(1), blanks)
    return blurred_mean(mean, points) if blur else mean
