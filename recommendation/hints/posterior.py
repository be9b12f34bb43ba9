"""The candidates' shares after the hints, with the merges and splits that the hints call for.

Selecting among unsupervised partitions by constraints is due to Van Craenendonck and Blockeel
(2017).
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from ...common.base import Floats, Labels
from ...geometry.labels import encode
from ..candidates.making import Candidate
from ..decision.belief import TEMPERING, tempered
from ..decision.ranking import Ranking
from ..sampling.sample import Data
from .hints import Hints
from .likelihood import PlacedHints, place

FLOOR = 0.02  # of the prior is spread evenly, so that hints can revive any candidate
EDIT_PRIOR = 0.1  # against its parent: one answer, which may be wrong, does not outweigh it
BEAM, MOST_ROUNDS = 4, 40  # of the search: the leaders that are edited, until all have been
MOST_EDITS = 12  # of one partition
MOST_CELLS = 60  # of known rows by cluster and kind, the largest, among which edits are sought


def with_hints(ranking: Ranking, hints: Hints, data: Data) -> Ranking:
    """It depends on the hints alone, and not on the order in which they came."""
    placed, candidates = place(hints, data, ranking.sample), list(ranking.candidates)
    prior = (1 - FLOOR) * tempered(ranking.ks, ranking.shares) + FLOOR / len(candidates)
    log_priors = np.log(prior).tolist()
    scores = [each + placed.log_likelihood(c) for each, c in zip(log_priors, candidates)]
    donors = [candidates[at] for at in _best_first(scores)]
    seen, edited = {each.labels.tobytes() for each in candidates}, set[int]()
    for _ in range(MOST_ROUNDS):
        parents = [at for at in _best_first(scores)[:BEAM] if at not in edited]
        edited.update(parents)
        for at in parents:
            for labels in islice(_edits(candidates[at], placed, donors), MOST_EDITS):
                if labels.tobytes() not in seen:
                    seen.add(labels.tobytes())
                    child = replace(candidates[at], labels=labels, k=int(labels.max()) + 1)
                    candidates.append(replace(child, is_edited=True))
                    log_priors.append(log_priors[at] + math.log(EDIT_PRIOR))
                    scores.append(log_priors[-1] + placed.log_likelihood(child))
        if not parents:
            break
    weights: Floats = np.exp(np.array(scores) - max(scores))
    ks = np.array([each.k for each in candidates])
    shares = tempered(ks, weights / weights.sum(), 1 / TEMPERING)  # a belief tempers them again
    return Ranking(ranking.sample, candidates, shares, ranking.table)


def _best_first(scores: list[float]) -> list[int]:
    return np.argsort(np.negative(scores), kind="stable").tolist()


def _edits(parent: Candidate, placed: PlacedHints, donors: list[Candidate]) -> Iterator[Labels]:
    """For each hint that it contradicts, the partition with two clusters merged or one split."""
    labels, places = parent.labels, placed.places[parent.view.name]
    for first, second in _contradicted_pairs(placed.labels_of(parent), placed):
        one, other = places[first], places[second]
        if labels[one] != labels[other]:
            yield encode(np.where(labels == labels[other], labels[one], labels))
        elif donor := next((c for c in donors if c.labels[one] != c.labels[other]), None):
            yield _split(parent, donor.labels, one, other)


def _contradicted_pairs(labels: Labels, placed: PlacedHints) -> Iterator[tuple[int, int]]:
    """Known rows of one cluster and kind are stood for by the first, the largest groups first."""
    yield from placed.pairs[placed.contradicts(labels)].tolist()
    if not len(placed.known):
        return
    cells = labels[placed.known] * (int(placed.kinds.max()) + 1) + placed.kinds
    _, firsts, sizes = np.unique(cells, return_index=True, return_counts=True)
    order = np.argsort(-sizes, kind="stable")[:MOST_CELLS]
    rows, kinds = placed.known[firsts[order]].tolist(), placed.kinds[firsts[order]].tolist()
    for a, b in sorted(combinations(range(len(rows)), 2), key=lambda pair: pair[1]):
        if kinds[a] == kinds[b] or labels[rows[a]] == labels[rows[b]]:
            yield rows[a], rows[b]


def _split(parent: Candidate, donor: Labels, one: int, other: int) -> Labels:
    """Along the borders of `donor`, which parts the two rows. Its other pieces join the nearer."""
    rows = np.flatnonzero(parent.labels == parent.labels[one])
    points, pieces = parent.view.space.points[rows], donor[rows]
    stays, leaves = (
        ((points - points[pieces == donor[row]].mean(axis=0)) ** 2).sum(axis=1)
        for row in (one, other)
    )
    moves = np.bincount(pieces, stays - leaves) > 0
    moves[donor[one]], moves[donor[other]] = False, True
    labels = parent.labels.copy()
    labels[rows[moves[pieces]]] = parent.k
    return encode(labels)
