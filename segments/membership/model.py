"""How firmly each row belongs to its cluster, for the rows that were clustered and for new ones.

A cluster is one group of rows or, if it winds around others, several. The model keeps only means
and spreads of groups, and works the same whichever clusterer made the partition.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...common.base import NOISE, Array, Floats, Labels, Points
from ...geometry.models.latent_classes import ClassModel
from .coordinates import Chart, on_chart
from .groups import Groups
from .mixture import StudentMixture, normalized
from .outliers import Fences

BLOCK_CELLS = 1 << 20
MARGIN = 0.002  # by which a disputed label leads, so that rounding shows no tie
BANDWIDTH = 0.12  # as a share of the distance between two centres
VALLEY = 0.75  # the most that the density between two clusters may be of that at their centres


@dataclass(frozen=True)
class RowDetails:
    """An entry for each row."""

    certainty: Floats  # NaN for noise, and in a cluster that the model lacks
    second: Labels  # the likeliest other cluster, or NOISE if there is none
    outlier: Array
    remoteness: Floats  # it orders a cluster's rows, from its centre outwards


@dataclass(frozen=True)
class Membership:
    """Its methods take preprocessed rows, and the partition's number of clusters."""

    chart: Chart
    groups: Groups
    mixture: StudentMixture  # with a component for each of those
    fenced: Groups
    fences: Fences  # around each of those
    classes: ClassModel | None = None  # if that made the partition, its posteriors overrule
    bounds: Floats | None = None  # of each column as it was read, beyond which no row belongs

    def probabilities(self, X: Points, labels: Labels, k: int) -> Floats:
        """[row, cluster], for new rows that were given these `labels`."""

        def of(at: slice) -> Floats:
            features = self.groups.features(on_chart(self.chart, X[at]))
            return led_by(labels[at], self._shares(X[at], features, k))

        return np.concatenate([of(at) for at in _blocks(X, k)])

    def _shares(self, X: Points, features: Floats, k: int) -> Floats:
        if self.classes:
            return self.classes.probabilities(X, k)
        return mixture_shares(self.groups, self.mixture, features, k)

    def details(self, X: Points, labels: Labels, k: int, are_new: bool = False) -> RowDetails:
        """Of rows that were given these `labels`."""
        parts = [self._details(X[at], labels[at], k, are_new) for at in _blocks(X, k)]
        return RowDetails(*map(np.concatenate, zip(*parts)))

    def _details(self, X: Points, labels: Labels, k: int, are_new: bool) -> tuple[Array, ...]:
        with np.errstate(all="ignore"):
            points = on_chart(self.chart, X)
            at, near = (each.places(points, labels, are_new) for each in (self.groups, self.fenced))
        shares = led_by(labels, self._shares(X, at.features, k))
        known = np.isin(labels, self.groups.owners)
        certainty = np.where(known, shares[np.arange(len(labels)), labels].clip(0, 1), np.nan)
        others = np.where(labels[:, None] == np.arange(k), -1, shares)
        second = np.where(others.max(axis=1) > 0, others.argmax(axis=1), NOISE).astype(np.int32)
        outlier = self.fences.flags(near.groups, near.to_own, near.to_origin) | (labels == NOISE)
        return certainty, second, outlier, at.to_own

    def gaps(self, X: Points, labels: Labels, k: int) -> list[bool | None]:
        """For each cluster, whether the rows thin out towards the one that it overlaps most.

        Outliers should be labelled as noise.
        """
        owners = self.groups.owners.tolist()
        if len(set(owners)) < len(owners):  # only clusters with gaps between them have pieces
            return [c in owners or None for c in range(k)]
        at = self.groups.places(on_chart(self.chart, X), labels, False)
        whitened, shares = self.mixture.whitened(at.features), self._shares(X, at.features, k)
        present, found = np.intersect1d(labels, owners).tolist(), dict[int, bool]()
        for c in present if len(present) > 1 else ():
            overlaps = shares[labels == c].sum(axis=0)
            rival = max((other for other in present if other != c), key=overlaps.__getitem__)
            found[c] = _has_valley(whitened[labels == c], whitened[labels == rival])
        return [found.get(c) for c in range(k)]

    def to_arrays(self) -> dict[str, Array]:
        parts = {
            name: vars(getattr(self, name)) for name in ("groups", "mixture", "fenced", "fences")
        }
        parts |= {"chart": self.chart, "classes": self.classes.to_arrays() if self.classes else {}}
        arrays = {f"{part}.{name}": a for part, each in parts.items() for name, a in each.items()}
        return arrays if self.bounds is None else arrays | {"range": self.bounds}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Membership:
        parts: dict[str, Any] = defaultdict(dict)
        for key, values in arrays.items():
            part, _, name = key.partition(".")
            parts[part][name] = values
        return cls(
            parts["chart"],
            Groups(**parts["groups"]),
            StudentMixture(**parts["mixture"]),
            Groups(**parts["fenced"]),
            Fences(**parts["fences"]),
            ClassModel.from_arrays(parts["classes"]),
            arrays.get("range"),
        )


def led_by(labels: Labels, shares: Floats) -> Floats:
    """The nearest probabilities whose greatest is the label's, by isotonic regression.

    A clusterer's border is not the mixture's. Between the two, the label shares evenly with the
    clusters that the mixture prefers.
    """
    own = shares[np.arange(len(labels)), labels]
    rivals = np.where(labels[:, None] == np.arange(shares.shape[1]), 0, shares)
    disputed = np.flatnonzero((labels != NOISE) & (rivals.max(axis=1) >= own))
    leading = -np.sort(-rivals[disputed], axis=1)
    pooled = (own[disputed, None] + leading.cumsum(axis=1)) / np.arange(2, shares.shape[1] + 2)
    level = (1 - MARGIN) * pooled.max(axis=1)
    shares[disputed] = np.minimum((1 - MARGIN) * rivals[disputed], level[:, None])
    shares[disputed, labels[disputed]] = level + MARGIN
    return shares


def mixture_shares(groups: Groups, mixture: StudentMixture, features: Floats, k: int) -> Floats:
    """[row, cluster]. A row too far to measure gets an equal share of each group."""
    with np.errstate(all="ignore"):
        densities = mixture.log_densities(features)
    densities[~np.isfinite(densities).all(axis=1)] = 0
    return normalized(densities)[0] @ (groups.owners[:, None] == np.arange(k))


def _has_valley(ours: Floats, theirs: Floats) -> bool:
    """By a kernel density estimate along the line from one centre, at 0, to the other, at 1."""
    start = ours.mean(axis=0)
    line = theirs.mean(axis=0) - start
    places = (np.vstack([ours, theirs]) - start) @ line / (line @ line + 1e-300)
    offsets = (places[:, None] - np.linspace(0, 1, 11)) / BANDWIDTH
    density = np.exp(-0.5 * offsets**2).sum(axis=0)
    return bool(density[2:-2].min() < VALLEY * min(density[0], density[-1]))


def _blocks(X: Points, k: int) -> list[slice]:
    step = max(64, BLOCK_CELLS // (X.shape[1] + k + 100))
    return [slice(start, start + step) for start in range(0, X.shape[0], step)]
