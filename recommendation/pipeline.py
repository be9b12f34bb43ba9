"""From a clean matrix to a recommendation."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from ..common.base import Floats, Indices, Points
from ..common.memo import lazy
from ..geometry.metrics import get_metric
from ..geometry.stacks import adjusted_rands
from ..geometry.variables import Variable
from .answering import answer_of_candidates, answer_without_candidates
from .decision import evidence
from .decision.belief import SAME
from .decision.levels import Selector
from .decision.limits import Limits, make_limits
from .decision.model import Model, ModelPath, load_model
from .decision.ranking import Ranking, rank
from .decision.repeated_columns import decided_by, repeated_variables, without
from .hints.hints import NO_HINTS, Hints, Pair
from .hints.posterior import with_hints
from .hints.questions import choose_questions
from .result import Decision, Level, with_levels
from .sampling.sample import Data, Sample, draw_sample

SAFE_EXPONENT = 200  # of 2; the squares of numbers far beyond it overflow or vanish


def recommend_matrix(X: Points, *arguments: Any, **options: Any) -> Decision:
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
        weights: Floats | None = None,
        min_size: float | None = None,
        storable_rows: Indices | None = None,
    ) -> "Search":
        """In the preprocessed `X`, with k in `ks` if those are given.

        `min_size` is the least share or number of rows in a cluster.
        """
        data = Data(X, metric, variables, graph, weights)
        limits = make_limits(ks, min_size, X.shape[0])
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

    def recommend(self, hints: Hints = NO_HINTS, title: Callable[[int], str] = str) -> Decision:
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

    def decide(self, hints: Hints = NO_HINTS) -> Decision:
        """The answer and its levels, with no look at what they repeat or contradict."""
        if not self.sample.views:
            return answer_without_candidates(
                self.data, self.sample, self.limits, self.seed, self.storable
            )
        ranking = self.ranking
        if hints.answers or len(hints.known) > 1:
            ranking = with_hints(ranking, hints, self.data)
        selector = Selector(self.data, ranking, self.limits, self.seed, self.storable, bool(hints))
        return answer_of_candidates(selector, self.model)


def _named(level: Level, hints: Hints) -> Level:
    return replace(level, names=hints.cluster_names(level.labels))


def _scaled(scale: float, level: Level) -> Level:
    return replace(level, assigner=replace(level.assigner, scale=scale))


def _safe_scale(X: Points) -> float:
    """A power of two that brings extreme values near 1, so that scaling rounds nothing; or 1."""
    probe = X[:: 1 + X.shape[0] // 256]
    values = probe if isinstance(probe, np.ndarray) else probe.data
    exponent = int(np.frexp(np.fmax.reduce(np.abs(values), axis=None, initial=0))[1])
    return 2.0 ** -max(exponent, -1000) if abs(exponent) > SAFE_EXPONENT else 1


def _with_repeats(found: Decision, search: Search) -> Decision:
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
