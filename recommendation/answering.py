"""The chosen partitions as a recommendation, with confidences, reasons and runners-up."""

import numpy as np

from ..common.base import Indices
from ..common.confidence import EARNED
from .candidates.making import Candidate
from .decision import evidence
from .decision.labelling import Labelling, label_all
from .decision.levels import Selector
from .decision.limits import Limits
from .decision.model import Model, signs_of
from .decision.ranking import Ranking
from .decision.segmenting import segment_all
from .result import Alternative, Decision, Level
from .sampling.sample import Data, Sample
from .sampling.views import GIVEN, RESCALED
from .shares import Shares

ALTERNATIVES = 4
LEAST_SHOWN = 0.005  # an alternative with less confidence would read as 0.00
MOST_CONFIDENT = 0.99  # and less on few rows, which prove little whatever the model thinks
FEW_ROWS = 150  # with fewer, an answer of "no clusters" that is not earned gives way to a split
SETTLED = 0.95  # an expected agreement that more hints would change little


def answer_of_candidates(selector: Selector, model: Model) -> Decision:
    data, ranking, limits = selector.data, selector.ranking, selector.limits
    confidences = _confidences(ranking, model)
    sample, favourite = ranking.sample, ranking.favourite
    is_toss_up = favourite.k == 1 and confidences[1] < EARNED and data.n < FEW_ROWS
    undecided = selector.likeliest_split() if is_toss_up else None
    chosen = undecided or selector.select()
    answer, labelling = chosen.levels[0]
    levels = [_level(*each, confidences.get(each[0].k, 0.0)) for each in chosen.levels]
    others = _alternatives(ranking, confidences, limits, levels[0].k)

    notes = []
    if not chosen.natural:
        notes.append(evidence.segmentation_note(ranking, answer.k, chosen.steadiness, limits))
    if chosen.ruled_out and favourite.k > 1:
        notes.append(evidence.favoured_note(ranking, confidences[favourite.k], limits))
    if labelling.misplaced:
        notes.append(evidence.unplaceable_note(labelling.misplaced))
    if undecided:
        reasons = evidence.explain_undecided(data.n, confidences[1])
    elif chosen.natural:
        reasons = evidence.explain(ranking, answer, levels[0].confidence, others)
    else:
        reasons = evidence.explain_segments(ranking)
    return Decision(
        **vars(levels[0]),
        levels=tuple(sorted(levels, key=lambda each: each.k)),
        natural=chosen.natural,
        evidence=reasons,
        notes=tuple(notes),
        alternatives=others,
        favoured_k=favourite.k if chosen.ruled_out and favourite.k != answer.k else None,
        sample_size=sample.drawn if sample.drawn < data.n else None,
        k_min=min(limits.ks, default=1),
        k_max=(limits.most or max(int(ranking.ks.max()), answer.k)) if limits.splits else 1,
        undecided=bool(undecided),
        settled=ranking.belief.expected_agreement >= SETTLED,
        _shares=_shares_of(ranking),
    )


def _shares_of(ranking: Ranking) -> Shares:
    rows, firsts = np.unique(ranking.sample.rows, return_index=True)
    labels = [ranking.candidates[at].labels[firsts] for at in ranking.belief.positions]
    return Shares(rows, np.array(labels), ranking.belief.shares)


def answer_without_candidates(
    data: Data, sample: Sample, limits: Limits, seed: int, storable: Indices | None
) -> Decision:
    k, found = min(limits.ks, default=1), None
    if k > 1 and not (found := segment_all(data, sample, k, limits, seed, storable)):
        raise limits.unmet()
    equal = k == len(sample.rows) == 1 and data.n > 1
    labels, assigner, misplaced = found or label_all(data, sample, None, None)
    level = Level(k, labels, float(equal), "kmeans" if found else "none", GIVEN, False, assigner)
    return Decision(
        **vars(level),
        levels=(level,),
        natural=not found,
        evidence="All rows are equal." if equal else "There are too few rows to show clusters.",
        notes=(evidence.unplaceable_note(misplaced),) if misplaced else (),
        sample_size=sample.drawn if sample.drawn < data.n else None,
        k_min=k,
        k_max=limits.most or k,
    )


def _level(candidate: Candidate, labelling: Labelling, confidence: float) -> Level:
    view = candidate.view.name if candidate.k > 1 else GIVEN
    labels, assigner, _ = labelling
    k, clusterer = int(labels.max()) + 1, candidate.clusterer
    return Level(k, labels, confidence, clusterer, view, view in RESCALED, assigner)


def _confidences(ranking: Ranking, model: Model) -> dict[int, float]:
    """For each k. The others share the doubt that calibration leaves about the favourite."""
    k = ranking.favourite.k
    first = ranking.share_of(k)
    confidence = model.confidence(signs_of(ranking.belief, first, ranking.table))
    confidence = min(confidence, 1 - 2 / len(ranking.sample.rows), MOST_CONFIDENT)
    scale = min(1, (1 - confidence) / max(1 - first, 1e-12), confidence / max(first, 1e-12))
    shares = np.bincount(ranking.ks, ranking.shares) * scale
    shares[k] = confidence
    return {at: round(float(shares[at]), 3) for at in np.unique(ranking.ks).tolist()}


def _alternatives(
    ranking: Ranking, confidences: dict[int, float], limits: Limits, answer: int
) -> list[Alternative]:
    others = []
    for k in sorted(confidences, key=lambda k: -confidences[k]):
        best = ranking.candidates[np.where(ranking.ks == k, ranking.shares, -1).argmax()]
        if k != answer and confidences[k] >= LEAST_SHOWN and limits.allows(best.labels):
            view, confidence = best.view.name if k > 1 else GIVEN, confidences[k]
            others.append(
                Alternative(k=k, clusterer=best.clusterer, view=view, confidence=confidence)
            )
    return others[:ALTERNATIVES]
