"""The candidates' shares after the hints, with the merges and splits that the hints call for.

Selecting among unsupervised partitions by constraints is due to Van Craenendonck and Blockeel
(2017).
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np

from ...common.base import Floats, Labels
from ...geometry.labels import encode
from ..candidates.grouping import groups_of
from ..candidates.making import Candidate
from ..decision.ranking import Ranking
from ..sampling.sample import Data
from .hints import Hints
from .likelihood import PlacedHints, place

TEMPERING = 0.5  # a power of the shares: the model is surer than data unlike its own allow
FLOOR = 0.02  # of the prior is spread evenly, so that hints can revive any candidate
OPEN_MINDED = 5  # hints, from which the prior is fully tempered
GROUPS_PRIOR = 0.2  # of a plain coarser level, to which the model may give next to nothing
EDIT_PRIOR = 0.07  # against its parent: one answer, which may be wrong, does not outweigh it
BEAM, MOST_ROUNDS = 4, 40  # of a beam search: the leaders that are edited, until all have been
MOST_EDITS = 24  # of one partition
MOST_CELLS = 60  # of known rows by cluster and kind, the largest, among which edits are sought


@dataclass
class Hypothesis:
    candidate: Candidate
    log_prior: float
    log_likelihood: float
    was_edited: bool = False

    @property
    def log_posterior(self) -> float:
        return self.log_prior + self.log_likelihood


def with_hints(ranking: Ranking, hints: Hints, data: Data, explore: bool = False) -> Ranking:
    """It depends on the hints alone, and not on the order in which they came.

    The prior is tempered by degrees, so that a first hint that agrees costs no confidence. To
    `explore` for questions, it is tempered at once.
    """
    count = OPEN_MINDED if explore else len(hints.answers) + len(hints.known)
    doubt = min(count / OPEN_MINDED, 1) ** 2
    priors = doubt * _tempered(ranking) + (1 - doubt) * ranking.shares
    placed = place(hints, data, ranking.sample)
    hypotheses: dict[bytes, Hypothesis] = {}

    def add(candidate: Candidate, log_prior: float) -> None:
        """A partition that several views or edits lead to has the sum of their priors."""
        if known := hypotheses.get(key := candidate.labels.tobytes()):
            known.log_prior = np.logaddexp(known.log_prior, log_prior)
        else:
            hypotheses[key] = Hypothesis(candidate, log_prior, placed.log_likelihood(candidate))

    for candidate, log_prior in zip(ranking.candidates, np.log(priors).tolist()):
        add(candidate, log_prior)
    if groups := groups_of(ranking.favourite, ranking.sample.views):
        add(groups, math.log(doubt * GROUPS_PRIOR))
    donors = [each.candidate for each in _best_first(hypotheses.values())]
    for _ in range(MOST_ROUNDS):
        leaders = _best_first(hypotheses.values())[:BEAM]
        if not (parents := [each for each in leaders if not each.was_edited]):
            break
        for parent in parents:
            parent.was_edited = True
            edits = islice(_edits(parent.candidate, placed, donors), MOST_EDITS)
            for labels in {each.tobytes(): each for each in edits}.values():
                child = replace(parent.candidate, labels=labels, k=int(labels.max()) + 1)
                add(replace(child, is_edited=True), parent.log_prior + math.log(EDIT_PRIOR))
    scores = np.array([each.log_posterior for each in hypotheses.values()])
    weights = np.exp(scores - scores.max())
    candidates = [each.candidate for each in hypotheses.values()]
    return Ranking(ranking.sample, candidates, weights / weights.sum(), ranking.table)


def _tempered(ranking: Ranking) -> Floats:
    """The single cluster keeps its share, since it would lose to the many others."""
    parted, shares = ranking.ks > 1, ranking.shares
    tempered = shares**TEMPERING * parted
    tempered *= shares[parted].sum() / max(tempered.sum(), 1e-300)
    return (1 - FLOOR) * np.where(parted, tempered, shares) + FLOOR / len(shares)


def _best_first(hypotheses: Iterable[Hypothesis]) -> list[Hypothesis]:
    return sorted(hypotheses, key=lambda each: -each.log_posterior)


def _edits(parent: Candidate, placed: PlacedHints, donors: list[Candidate]) -> Iterator[Labels]:
    """For each hint that it contradicts: a merge or a split, and borders that are moved instead."""
    labels, places = parent.labels, placed.places[parent.view.name]
    for pair in _contradicted_pairs(placed.labels_of(parent), placed):
        one, other = places[list(pair)]
        is_together = labels[one] == labels[other]
        if not is_together:
            yield encode(np.where(labels == labels[other], labels[one], labels))
        agreeing = (c.labels for c in donors if (c.labels[one] == c.labels[other]) != is_together)
        if (donor := next(agreeing, None)) is None:
            continue
        if is_together:
            yield _split(parent, donor, one, other)
        for row in (one, other):
            if (labels[donor == donor[row]] != labels[row]).any():
                yield _moved(labels, donor, row)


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


def _moved(labels: Labels, donor: Labels, row: int) -> Labels:
    """The rows that both put with `row` go to the cluster that holds most of the donor's others."""
    fellows, own = donor == donor[row], labels == labels[row]
    return encode(np.where(fellows & own, np.bincount(labels[fellows & ~own]).argmax(), labels))
