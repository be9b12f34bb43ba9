"""Placing new rows into a clustering, so that its own rows would keep their clusters."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..common.base import NOISE, Array, InputError, Labels, Points
from ..datasets import Dataset, Recipe
from ..datasets.sampling import row_hashes
from ..geometry.assigning.assigners import Assigner, NearestExemplar
from ..geometry.assigning.classifiers import medoids
from ..geometry.assigning.projection import with_width
from ..geometry.metrics import get_metric
from ..geometry.models.latent_classes import ClassModel
from ..geometry.scatter import scatter
from ..geometry.space import Space

if TYPE_CHECKING:
    from .clustering import Clustering

FAITHFUL = 0.99  # the share of the stored rows that centres or a model must place as they were

Exemplars = tuple[Points, Labels]


def make_assigner(clustering: "Clustering") -> Assigner:
    """The clusterer's own way to place rows, if that gives its partition; else the nearest row.

    Ward's clusters, say, are near their centroids but are not cut halfway between them.
    """
    origin, sample = clustering.origin, clustering.data.preparation.sample
    if origin.level:
        return NearestExemplar.from_arrays(origin.exemplars)
    stored = origin.exemplars
    kept = [(stored["points"], stored["labels"])] if "points" in stored else []
    if not (kept or len(sample.rows)):
        raise InputError("These clusters are too small to place rows without store_rows=true.")
    if origin.classifier != "neighbour" or not len(sample.rows):
        own = ClassModel.from_arrays(stored) or _nearest_of(
            clustering, kept or _centres(clustering)
        )
        if _agreement(clustering, own) >= FAITHFUL:
            return own
    return _nearest_of(clustering, [(sample.points, clustering.labels[sample.rows]), *kept])


def _centres(clustering: "Clustering") -> list[Exemplars]:
    data, k = clustering.data.preparation, clustering.k
    space, labels = Space(data.sample.points, data.metric), clustering.labels[data.sample.rows]
    if clustering.origin.classifier != "medoid" and space.has_means:
        weights = clustering.data.weights_of(data.sample.rows)
        return [(scatter(space.points, labels, k, weights).centroids, np.arange(k))]
    rows = np.flatnonzero(labels != NOISE)
    return [(space.points[rows[medoids(space, rows, {k: labels[rows]})[0]]], np.arange(k))]


def _nearest_of(clustering: "Clustering", exemplars: list[Exemplars]) -> NearestExemplar:
    metric, width = clustering.data.preparation.metric, clustering.data.width
    parts = [with_width(points, width + get_metric(metric).unit_rows) for points, _ in exemplars]
    if all(isinstance(each, np.ndarray) for each in parts):
        stacked = np.vstack(parts)
    else:
        from scipy import sparse

        stacked = sparse.vstack([sparse.csr_array(each) for each in parts], "csr")
    labels = np.concatenate([labels for _, labels in exemplars]).astype(np.int32)
    return NearestExemplar(metric, width, stacked, labels)


def _agreement(clustering: "Clustering", assigner: Assigner) -> float:
    """The share of the stored rows that it gives their own labels."""
    sample = clustering.data.preparation.sample
    if not len(sample.rows):
        return 1.0
    placed = assigner.assign(clustering.data.sample_matrix())
    return float(np.mean(placed == clustering.labels[sample.rows]))


@dataclass(frozen=True)
class PinnedRows:
    """Rows that were clustered, and so keep their cluster whatever the assigner says."""

    hashes: Array  # ascending
    labels: Labels

    @classmethod
    def of(cls, values: Points, recipe: Recipe, labels: Labels) -> "PinnedRows":
        """Of equal rows, the first counts."""
        if not len(labels):
            return cls(np.zeros(0, np.uint64), labels)
        hashes, firsts = np.unique(row_hashes(values, recipe), return_index=True)
        return cls(hashes, labels[firsts])

    def overrule(self, labels: Labels, rows: Dataset) -> Labels:
        if not (len(self.hashes) and len(labels)):
            return labels
        wanted = row_hashes(rows.X, rows.recipe)
        places = np.searchsorted(self.hashes, wanted).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[places] == wanted, self.labels[places], labels)


def pinned_rows(clustering: "Clustering", only_misplaced: bool = False) -> PinnedRows:
    """Empty if the assigner needs no help. Finding the misplaced takes longer than keeping all."""
    data, assigner = clustering.data, clustering.assigner
    sample, recipe = data.preparation.sample, data.preparation.recipe
    rows, values = sample.rows, sample.values
    is_whole = len(rows) == data.n
    # That the stored rows are their own nearest exemplars says nothing of the other rows.
    is_tested = is_whole or len(assigner.labels) < len(rows)
    if is_tested and _agreement(clustering, assigner) == 1:
        rows = rows[:0]
    elif not is_whole and data.dataset:
        rows, values, recipe = data.rows, data.dataset.X, data.dataset.recipe
    pinned = PinnedRows.of(values, recipe, clustering.labels[rows])
    if not (only_misplaced and len(rows)):
        return pinned
    assigned = PinnedRows.of(values, recipe, assigner.assign(data.transform.apply(values)))
    is_misplaced = assigned.labels != pinned.labels
    return PinnedRows(pinned.hashes[is_misplaced], pinned.labels[is_misplaced])
