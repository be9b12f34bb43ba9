"""Matching the clusters of two versions of a dataset, which need not share a row.

Each version's rows are placed into the other's clusters. One way alone would not do: the rows of a
new cluster fall into some old one, as if it had split, but no old row falls into the new cluster.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ..common.base import NOISE, Floats, Indices, InputError, Labels, Points
from ..common.wording import listing
from ..datasets import Dataset, translated
from ..geometry.assigning.assigners import NearestExemplar
from ..geometry.labels import contingency_table
from ..geometry.narrow import as_array
from .clustering import Clustering
from .data import ClusteredData
from .drift import baseline_of, drifted_columns
from .identities import places_of
from .lineage import Change, Kind, Lineage

MATCHED_ROWS, MATCHED_CELLS = 3_000, 2_000_000
FEWEST_SHARED = 0.2  # of the smaller version's rows, for their ids to tell
# Shares of a cluster's rows. Two clusters are one if each has so much in the other:
CLEAR = 0.8  # whatever became of the rest
LIKELY = 0.6  # on average, and most of each; unless the rest made a cluster of its own
DOUBTFUL = 0.3  # perhaps; this passes on the number, but no name
PART = 0.1  # the least part that counts as split off, or as taken in


@dataclass(frozen=True)
class Overlap:
    """Two tables of shares, [earlier cluster, later cluster]."""

    of_earlier: Floats  # the share of an earlier cluster's rows that lies in a later one
    of_later: Floats  # the share of a later cluster's rows that lies in an earlier one

    @classmethod
    def on_same_rows(cls, before: Labels, after: Labels, shape: tuple[int, int]) -> Overlap:
        return cls(_shares(before, after, shape), _shares(after, before, shape[::-1]).T)

    @property
    def mutual(self) -> Floats:
        return np.minimum(self.of_earlier, self.of_later)

    @property
    def agreement(self) -> float:
        return float(self.mutual.max(axis=0, initial=0).sum())


def lineage_of(before: Clustering, after: Clustering, renumber: bool = True) -> Lineage | None:
    """None if the versions share neither the columns nor ids. `after` is as it is stored."""
    overlaps = [each for each in (_by_values(before, after), _by_ids(before, after)) if each]
    if not overlaps:
        return None
    # Rows may wander between steady clusters, or stay together while their units change.
    changes = changes_in(max(overlaps, key=lambda each: each.agreement))
    may_renumber = renumber and not after.origin.is_imported
    numbers = _numbers(changes, after.k) if may_renumber else [*range(after.k)]
    is_mostly_lost = 2 * sum(each.kind == "kept" for each in changes) < before.k
    return Lineage(
        before.data.preparation.dataset.version,
        before.identity,
        numbers,
        [replace(each, after=sorted(numbers[code] for code in each.after)) for each in changes],
        before.ids,
        list(map(before.names.get, range(before.k))),
        _drift(before, after) if is_mostly_lost else "",
    )


def _drift(before: Clustering, after: Clustering) -> str:
    """A change of units is the likeliest reason why nothing matches."""
    if not (rows := _as_new_rows(after.data, before.data)) or not len(before.data.storable):
        return ""
    changed = drifted_columns(baseline_of(before), rows[1])
    return f"Values unlike that version's: {listing(changed, 3)}." if changed else ""


def changes_in(overlap: Overlap) -> list[Change]:
    """Every cluster is in at least one. The parts of a split or merger come largest first."""
    of_earlier, of_later, mutual = overlap.of_earlier, overlap.of_later, overlap.mutual
    splits = _divided(np.where((of_later > 0.5) & (of_earlier >= PART), of_earlier, 0))
    mergers = _divided(np.where((of_earlier > 0.5) & (of_later >= PART), of_later, 0).T)
    changes = [
        Change("kept", [old], [new])
        for old, new in np.argwhere((mutual > 0.5) & (of_earlier + of_later >= 2 * LIKELY)).tolist()
        if mutual[old, new] >= CLEAR or not (old in splits or new in mergers)
    ]
    changes += [Change("split", [old], parts) for old, parts in splits.items()]
    changes += [Change("merged", parts, [new]) for new, parts in mergers.items()]
    olds = set(range(len(mutual))).difference(*(each.before for each in changes))
    news = set(range(mutual.shape[1])).difference(*(each.after for each in changes))
    for old, new in sorted(np.argwhere(mutual >= DOUBTFUL).tolist(), key=lambda p: -mutual[*p]):
        if old in olds and new in news:
            changes.append(Change("doubtful", [old], [new]))
            olds, news = olds - {old}, news - {new}
    changes += [Change("new", [], [new]) for new in sorted(news)]
    return changes + [Change("gone", [old], []) for old in sorted(olds)]


def _divided(parts: Floats) -> dict[int, list[int]]:
    """For each row with several parts, their columns from the largest down."""
    counts, order = np.count_nonzero(parts, axis=1), np.argsort(-parts, axis=1, kind="stable")
    return {row: order[row, :count].tolist() for row, count in enumerate(counts) if count > 1}


def _numbers(changes: list[Change], k: int) -> list[int]:
    """From 0 to k - 1. A cluster has its forerunner's if it can, and else the least free one."""
    precedence: list[Kind] = ["kept", "split", "merged", "doubtful"]
    numbers: dict[int, int] = {}
    for change in (each for kind in precedence for each in changes if each.kind == kind):
        free = [old for old in change.before if old < k and old not in numbers.values()]
        if free and change.after[0] not in numbers:
            numbers[change.after[0]] = free[0]
    unused = iter(sorted(set(range(k)) - set(numbers.values())))
    return [numbers[code] if code in numbers else next(unused) for code in range(k)]


def _shares(own: Labels, other: Labels, shape: tuple[int, int]) -> Floats:
    """[own cluster, other cluster]. Rows that the other calls noise count towards none."""
    table = contingency_table(own, other, noise=True, min_shape=shape)[1:]
    return table[:, 1:] / table.sum(axis=1, keepdims=True).clip(1)


def _by_ids(before: Clustering, after: Clustering) -> Overlap | None:
    datasets = [each.data.preparation.dataset for each in (before, after)]
    if not all(each.ids for each in datasets):
        return None
    old, new = (places_of(each.ids, each.kept) for each in datasets)
    shared = [each for each in new if each in old]
    if len(shared) < max(FEWEST_SHARED * min(len(old), len(new)), 1):
        return None
    was, now = before.labels[[old[i] for i in shared]], after.labels[[new[i] for i in shared]]
    return Overlap.on_same_rows(was, now, (before.k, after.k))


def _by_values(before: Clustering, after: Clustering) -> Overlap | None:
    shape = before.k, after.k
    backward, forward = _placed(before, after), _placed(after, before)
    if backward and forward:
        return Overlap(_shares(*backward, shape), _shares(*forward, shape[::-1]).T)
    if forward:
        return Overlap.on_same_rows(*forward[::-1], shape)
    return Overlap.on_same_rows(*backward, shape) if backward else None


def _placed(guest: Clustering, host: Clustering) -> tuple[Labels, Labels] | None:
    """For some of the guest's rows, their own labels and those that the host gives them."""
    if not (found := _as_new_rows(guest.data, host.data)):
        return None
    own = guest.labels[found[0]]
    with suppress(InputError):  # the host's preprocessing refuses them, or is not at hand
        return own, _without_strangers(host, host.data.transform.apply(found[1].X), own)
    return None


def _as_new_rows(guest: ClusteredData, host: ClusteredData) -> tuple[Indices, Dataset] | None:
    """Some of the guest's rows, and those as the host would read them. None if it cannot."""
    if not (guest.has_coordinates and host.has_coordinates):
        return None
    most = min(MATCHED_ROWS, 200 + int(MATCHED_CELLS / guest.row_cells))
    rows = guest.some(most, guest.storable if len(guest.storable) else None)
    with suppress(InputError):  # there are no rows, or the columns differ
        new = translated(guest.values(rows), guest.recipe, host.preparation.recipe)
        return (rows[new.kept], new) if len(new.kept) else None
    return None


def _without_strangers(host: Clustering, X: Points, own: Labels) -> Labels:
    """The host's labels, but `NOISE` where a cluster's rows lie well outside the one they join.

    Otherwise a cluster that appears could inherit the name of a distant one that has vanished.
    """
    assigner = host.assigner
    labels = assigner.assign(X)
    if host.k < 2 or not isinstance(assigner, NearestExemplar):
        return labels

    def dense(points: Points) -> Floats:
        return np.nan_to_num(as_array(points))

    homes, home_labels = assigner.exemplars, assigner.labels
    if len(rows := host.data.storable) and len(home_labels) < len(rows):
        homes, home_labels = assigner.placed(host.data.sample_matrix()), host.labels[rows]
    home = {c: _ball(dense(homes[home_labels == c])) for c in set(home_labels.tolist()) - {NOISE}}
    points, found = assigner.placed(X), labels.copy()
    for guest, c in np.argwhere(contingency_table(own, labels)).tolist():
        others = [centre for other, (centre, _) in home.items() if other != c]
        if c in home and others:
            cell = (own == guest) & (labels == c)
            (centre, radius), (visitors, spread) = home[c], _ball(dense(points[cell]))
            halfway = np.linalg.norm(np.array(others) - centre, axis=1).min() / 2
            if np.linalg.norm(visitors - centre) > max(radius + spread, halfway):
                found[cell] = NOISE
    return found


def _ball(points: Floats) -> tuple[Floats, float]:
    """Their centroid, and their radius of gyration: the root mean square distance from it."""
    return points.mean(axis=0), float(np.sqrt(points.var(axis=0).sum()))
