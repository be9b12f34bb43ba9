"""Making the recommendation for a run, as the record that is stored."""

from __future__ import annotations

from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from ...common.base import Labels
from ...geometry.labels import cluster_sizes, contingency_table
from ...measures.external import similarity
from ...storage.records import LevelRecord, RecommendationRecord
from ..planning.work import Question
from .data import WorkerData

if TYPE_CHECKING:
    from ...recommendation.pipeline import Search
    from ...recommendation.result import Decision

MAX_NESTED_CROSSING = 0.25  # the share of rows outside their parent, up to which a level nests


def search_for(question: Question, data: WorkerData) -> Search:
    from ...recommendation.pipeline import Search

    return Search.of(
        *(data.X, data.metric, question.ks, question.seed, question.model),
        variables=data.variables,
        graph=data.graph,
        weights=data.weights,
        min_size=question.min_size,
        storable_rows=data.storable_rows,
    )


def answer(question: Question, data: WorkerData) -> Exception | None:
    started = perf_counter()
    try:
        found = search_for(question, data).recommend(question.hints, question.titles.__getitem__)
    except Exception as error:
        question.error = f"{type(error).__name__}: {error}"
        return error
    question.answer = as_record(found, question.key, data.truth, perf_counter() - started)
    return None


def as_record(
    found: Decision, key: str, truth: Labels | None, seconds: float
) -> RecommendationRecord:
    levels = [
        LevelRecord(
            *(level.k, level.confidence, level.clusterer, level.view, level.standardized),
            cluster_sizes(level.labels).tolist(),
            _adjusted_rand(truth, level.labels),
            level.labels,
            level.assigner.to_arrays(),
            _nesting(coarser.labels, level.labels) if coarser else "",
            [level.names.get(code, "") for code in range(level.k)] if level.names else [],
        )
        for coarser, level in zip([None, *found.levels], found.levels)
    ]
    return RecommendationRecord(
        *(key, levels, found.answer_index, found.evidence, found.alternatives),
        *(found.k_min, found.k_max, found.sample_size, seconds),
        list(found.notes),
        found.natural,
        found._shares.to_arrays() if found._shares else {},
        found.undecided,
        found._hints.in_words,
    )


def _nesting(coarser: Labels, finer: Labels) -> str:
    """The purity of the finer clusters against the coarser ones, in words.

    Each finer cluster's parent is the coarser one that holds most of its rows.
    """
    if len(table := contingency_table(coarser, finer)) < 2:
        return ""
    crossing = 1 - table.max(axis=0).sum() / table.sum()
    if crossing > MAX_NESTED_CROSSING:
        return f"it cuts across the {len(table)} coarser clusters"
    splits = f"it splits the {len(table)} coarser clusters"
    if not crossing:
        return splits
    share = f"{crossing:.0%}" if crossing >= 0.01 else "under 1%"
    return f"{splits}, and moves {share} of the rows between them"


def _adjusted_rand(truth: Labels | None, labels: Labels) -> float | None:
    """The best over the reference labelings. Noise counts as one more cluster."""
    references = [] if truth is None else list(np.atleast_2d(truth))
    usable = (each for each in references if (each >= 0).sum() > 1)
    return max((similarity("adjusted_rand", each, labels + 1) for each in usable), default=None)
