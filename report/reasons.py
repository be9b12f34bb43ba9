"""The sentences behind a run's answer, which the terminal, the notebook and the report share."""

import re

from ..common.wording import counted, series
from ..geometry.metrics import get_metric
from ..query.answers import Answer, Wanted, answer_of
from ..query.summary import RunSummary
from ..storage.records import RECOMMENDED, LevelRecord, RecommendationRecord
from .wording import k_range

# 0.1.0 stored this clause. It is about other partitions than the criteria's, so it can mislead.
_WITNESSES = re.compile(r"; [^;]* also points? to \d+")


def about(run: RunSummary) -> str:
    """The data and the sweep, on one line."""
    size = counted(run.n_rows, "row")
    if get_metric(run.metric).has_coordinates:
        size += f" × {counted(run.n_columns, 'column')}"
    how = [each for each in (run.preprocess, run.metric) if each not in ("none", "euclidean")]
    if run.is_imported:
        how.append("imported partitions")
    elif run.votes or not run.recommendation:
        how += [run.clusterer, k_range(run.k_min, run.k_max)]
    return " · ".join([size, *how, f"seed {run.seed}"])


def reasons(run: RunSummary, answer: Answer) -> list[str]:
    found = run.recommendation
    sentences = [answer.sentence, *(_on_the_vote(run, answer) if answer.votes else ())]
    if found and answer.level is found.answer:
        sentences += advice(found)
    elif found and found.k_min < found.k_max:
        own = answer_of(run, Wanted(criterion=RECOMMENDED))
        also = "also " if own.k == answer.k else ""
        sentences.append(f"whichk's own choice is {also}{own.name} ({found.note}).")
    if answer.level and not answer.is_given:
        sentences += _agreement(run, answer.level)
    if run.accepted_k:
        sentences.append(f"The known k is {series(run.accepted_k, last='or')}.")
    return sentences


def advice(found: RecommendationRecord) -> list[str]:
    """What a recommendation says, beyond its k and confidence."""
    sentences, answer = [_WITNESSES.sub("", found.evidence), *found.notes], found.answer
    if answer.k > 1:
        how = ", with every column given equal weight" if answer.standardized else ""
        sentences.append(f"Made by {answer.clusterer}{how}.")
    shown = {level.k for level in found.levels}
    if others := [each for each in found.alternatives if each["k"] not in shown][:3]:
        ranked = ", ".join(f"k = {each['k']} ({each['confidence']:.2f})" for each in others)
        sentences.append(f"Runners-up: {ranked}.")
    return sentences


def _agreement(run: RunSummary, level: LevelRecord) -> list[str]:
    if not run.voters or run.is_imported:
        return []
    if not run.k_min <= level.k <= run.k_max:
        return [f"The criteria were tried on {k_range(run.k_min, run.k_max)} only."]
    offered = counted(len(run.voters), "criterion", "criteria")
    agreeing = len(run.by_k.get(level.k, ()))
    how = " and without that weighting" if level.standardized and level.k > 1 else ""
    return [f"With {run.clusterer}{how}, the same k is picked by {agreeing} of {offered}."]


def _on_the_vote(run: RunSummary, answer: Answer) -> list[str]:
    sentences = ["That is a count of votes, which has no confidence."]
    if answer.k != 1 and (one := run.by_k.get(1)):
        able = sum(vote.pick.says_one for vote in run.voters)
        sentences.append(f"Of the {able} that can find no clusters at all, {len(one)} did.")
    if any(vote.pick.at_edge for vote in run.by_k[answer.k]):
        sentences.append("It is at the edge of the range that was tried.")
    return sentences
