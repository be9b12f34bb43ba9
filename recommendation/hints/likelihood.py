"""How well a partition of the sample explains the hints."""

import math
from dataclasses import dataclass

import numpy as np

from ...common.base import Array, Indices, Labels
from ...geometry.assigning.assigners import NearestExemplar
from ...geometry.labels import encode
from ...geometry.neighbours.density import stand_ins
from ..candidates.making import Candidate
from ..sampling.sample import Data, Sample
from ..sampling.views import View
from .hints import Hints

ERROR_RATE = 0.15  # of answers, under the best candidate: people err, and so do its borders
KNOWN_ROW_WEIGHT = 1.0  # the log-likelihood that each known row lacks under a chance partition


@dataclass(frozen=True)
class PlacedHints:
    """Hints as arrays over the rows that they name, with those rows' places in the sample."""

    pairs: Indices  # [answer, 2]
    same: Array
    known: Indices
    kinds: Labels
    places: dict[str, Indices]  # by view. A row outside the sample has its nearest one's

    def labels_of(self, candidate: Candidate) -> Labels:
        return candidate.labels[self.places[candidate.view.name]]

    def contradicts(self, labels: Labels) -> Array:
        """For each answer."""
        return (labels[self.pairs[:, 0]] == labels[self.pairs[:, 1]]) != self.same

    def log_likelihood(self, candidate: Candidate) -> float:
        """Relative to a partition that agrees with every hint."""
        labels = self.labels_of(candidate)
        answers = self.contradicts(labels).sum() * math.log(ERROR_RATE / (1 - ERROR_RATE))
        if len(self.known) < 2:
            return answers
        shortfall = _disagreement(labels[self.known], self.kinds, candidate.labels)
        return answers - KNOWN_ROW_WEIGHT * (len(self.known) - 1) * shortfall


def place(hints: Hints, data: Data, sample: Sample) -> PlacedHints:
    rows = np.array(hints.rows, int)
    return PlacedHints(
        np.searchsorted(rows, np.array(list(hints.answers), int).reshape(-1, 2)),
        np.array(list(hints.answers.values()), bool),
        np.searchsorted(rows, np.array(list(hints.known), int)),
        encode(list(hints.known.values()), noise=False),
        {view.name: _places(rows, data, sample, view) for view in sample.views},
    )


def _places(rows: Indices, data: Data, sample: Sample, view: View) -> Indices:
    size, places = len(sample.rows), np.full(data.n, -1)
    places[sample.rows] = np.arange(size)
    outside = rows[places[rows] < 0]
    if len(outside) and view.projection:
        exemplars = view.space.points, np.arange(size), view.projection
        nearest = NearestExemplar(data.metric, data.X.shape[1], *exemplars)
        places[outside] = nearest.assign(data.X[outside])
    elif len(outside):
        together = data.space_of(np.concatenate([sample.rows, outside]))
        places[outside] = stand_ins(together, np.arange(size))[size:]
    return places[rows]


def _disagreement(labels: Labels, kinds: Labels, all_labels: Labels) -> float:
    """1 less the adjusted Rand index on the known rows, with chance taken from all the rows.

    So it is still graded where each kind has one known row, for which the usual index is 0 or 1.
    """
    alike, pairs = _pairs_within(kinds), math.comb(len(kinds), 2)
    shared = _pairs_within(labels * (int(kinds.max()) + 1) + kinds)
    rate = _pairs_within(all_labels) / math.comb(len(all_labels), 2)
    by_chance = alike * (1 - rate) + (pairs - alike) * rate
    return (alike + _pairs_within(labels) - 2 * shared) / max(by_chance, 1e-9)


def _pairs_within(labels: Labels) -> int:
    sizes = np.bincount(labels)
    return int(sizes @ (sizes - 1)) // 2
