"""From a clean matrix to a recommendation."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from ..common.base import Indices, Points
from ..common.confidence import EARNED
from ..common.memo import lazy
from ..geometry.metrics import get_metric
from ..geometry.stacks import adjusted_rands
from ..geometry.variables import Variable
from .candidates.making import Candidate
from .decision import evidence
from .decision.belief import SAME
from .decision.labelling import Labelling, label_all
from .decision.levels import Selector
from .decision.limits import Limits, make_limits
from .decision.model import Model, ModelPath, load_model, signs_of
from .decision.ranking import Ranking, rank
from .decision.repeated_columns import decided_by, repeated_variables, without
from .decision.segmenting import segment_all
from .hints.hints import NO_HINTS, Hints, Pair
from .hints.posterior import with_hints
from .hints.questions import choose_questions
from .result import Alternative, Level, Recommendation, with_levels
from .sampling.sample import Data, Sample, draw_sample
from .sampling.views import GIVEN, RESCALED
from .shares import Shares

ALTERNATIVES = 4
MOST_CONFIDENT = 0.99  # and less on few rows, which prove little whatever the model thinks
FEW_ROWS = 150  # with fewer, an answer of "no clusters" that is not earned gives way to a split
SETTLED = 0.95  # an expected agreement that more hints would change little
SAFE_EXPONENT = 200  # of 2; the squares of numbers far beyond it overflow or vanish


def recommend_matrix(X: Points, *arguments: Any, **options: Any) -> Recommendation:
    """The unaided answer. It takes the arguments of `Search.of`."""
    return Search.of(X, *arguments, **options).recommend()


@dataclass(frozen=True, eq=False)
class Search:
    """The candidates for some data. They are made once, and hints only weigh them anew."""

    given: Data
    limits: Limits
    model: Model
    seed: int
    storable: Indices | None = None  # the rows that assigners may hold; None allows any

    @classmethod
    def of(
        cls,
        X: Points,
        metric: str = "euclidean",
        ks: Iterable[int] | None = None,
        seed: int = 0,
        model: ModelPath = None,
        *,
        variables: tuple[Variable, ...] = (),
        graph: Points | None = None,
        min_size: float | None = None,
        storable_rows: Indices | None = None,
    ) -> "Search":
        """In the preprocessed `X`, with k in `ks` if those are given.

        `min_size` is the least share or number of rows in a cluster.
        """
        data, limits = Data(X, metric, variables, graph), make_limits(ks, min_size, X.shape[0])
        return cls(data, limits, load_model(model), seed, storable_rows)

    def __getstate__(self) -> dict[str, Any]:
        """A copy goes without the candidates, which are large and can be made again."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @lazy
    def scale(self) -> float:
        return _safe_scale(self.given.X)

    @lazy
    def data(self) -> Data:
        return self.given if self.scale == 1 else replace(self.given, X=self.given.X * self.scale)

    @lazy
    def sample(self) -> Sample:
        return draw_sample(self.data, self.seed)

    @lazy
    def ranking(self) -> Ranking:
        """Before any hints."""
        return rank(self.data, self.sample, self.model, self.seed, self.limits.ks)

    def recommend(
        self, hints: Hints = NO_HINTS, title: Callable[[int], str] = str
    ) -> Recommendation:
        """`title` names a row, should the answer contradict a hint on it."""
        found = self.decide(hints)
        if self.sample.views and get_metric(self.data.metric).has_coordinates and not hints:
            found = _with_repeats(found, self)
        if hints:
            found = with_levels(found, lambda each: _named(each, hints))
            if wrong := hints.contradicted_by(found.labels):
                note = evidence.contradictions_note(wrong, title)
                found = replace(found, notes=(*found.notes, note))
            found = replace(found, _hints=hints)
        return found if self.scale == 1 else with_levels(found, partial(_scaled, self.scale))

    def questions(self, hints: Hints, count: int, skipped: Collection[int] = ()) -> list[Pair]:
        """The pairs most worth asking about, none of them with a `skipped` row."""
        if not self.sample.views:
            return []
        ranking = with_hints(self.ranking, hints, self.data, explore=True)
        return choose_questions(ranking, self.limits, hints, skipped, count, self.seed)

    def decide(self, hints: Hints = NO_HINTS) -> Recommendation:
        """The answer and its levels, with no look at what they repeat or contradict."""
        if not self.sample.views:
            return _without_candidates(
                self.data, self.sample, self.limits, self.seed, self.storable
            )
        ranking = self.ranking
        if hints.answers or len(hints.known) > 1:
            ranking = with_hints(ranking, hints, self.data)
        selector = Selector(self.data, ranking, self.limits, self.seed, self.storable, bool(hints))
        return _decided(selector, _confidences(ranking, self.model))


def _named(level: Level, hints: Hints) -> Level:
    return replace(level, names=hints.cluster_names(level.labels))


def _scaled(scale: float, level: Level) -> Level:
    return replace(level, assigner=replace(level.assigner, scale=scale))


def _safe_scale(X: Points) -> float:
    probe = X[:: 1 + X.shape[0] // 256]
    values = probe if isinstance(probe, np.ndarray) else probe.data
    exponent = int(np.frexp(np.fmax.reduce(np.abs(values), axis=None, initial=0))[1])
    return 2.0 ** -max(exponent, -1000) if abs(exponent) > SAFE_EXPONENT else 1


def _decided(selector: Selector, confidences: dict[int, float]) -> Recommendation:
    data, ranking, limits = selector.data, selector.ranking, selector.limits
    sample, favourite = ranking.sample, ranking.favourite
    is_even = favourite.k == 1 and confidences[1] < EARNED and data.n < FEW_ROWS
    undecided = selector.likeliest_split() if is_even else None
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
    return Recommendation(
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


def _without_candidates(
    data: Data, sample: Sample, limits: Limits, seed: int, storable: Indices | None
) -> Recommendation:
    k, found = min(limits.ks, default=1), None
    if k > 1 and not (found := segment_all(data, sample, k, limits, seed, storable)):
        raise limits.unmet()
    equal = k == len(sample.rows) == 1 and data.n > 1
    labels, assigner, misplaced = found or label_all(data, sample, None, None)
    level = Level(k, labels, float(equal), "kmeans" if found else "none", GIVEN, False, assigner)
    return Recommendation(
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
        if k != answer and confidences[k] >= 0.005 and limits.allows(best.labels):
            view, confidence = best.view.name if k > 1 else GIVEN, confidences[k]
            others.append(
                Alternative(k=k, clusterer=best.clusterer, view=view, confidence=confidence)
            )
    return others[:ALTERNATIVES]


def _with_repeats(found: Recommendation, search: Search) -> Recommendation:
    """With a note, and the answer without them, if the clusters repeat some columns."""
    data, ranking = search.data, search.ranking
    rows, codes = ranking.sample.rows, ranking.sample.codes
    labels = found.labels[rows]
    if found.k == 1:  # a flag among measurements makes a split that the user may have seen
        if not codes or codes.discrete.all() or ranking.ks.max() == 1:
            return found
        labels = ranking.candidates[np.where(ranking.ks > 1, ranking.shares, -1).argmax()].labels
    if not (repeated := repeated_variables(data, rows, labels)):
        return found
    rest = replace(search, given=without(data, repeated))
    if not rest.sample.views:
        return found
    other = rest.decide()
    same = bool(adjusted_rands(found.labels, [other.labels])[0] >= SAME)
    wholly = decided_by(data, repeated, rows, labels)
    if not wholly and same:
        return found
    names = tuple(dict.fromkeys(each.name for each in repeated))
    note = evidence.repeats_note(names, found.k, wholly, other.k if other.natural else 1, same)
    answer = other.levels[other.answer_index]
    return replace(found, notes=(note, *found.notes), repeats=names, without=answer)
