"""The first screen of a report, for a reader who knows nothing of clustering or of whichk."""

import re

from ...common.wording import counted, series
from ...query.answers import Answer
from ...query.summary import RunSummary
from ...segments.description import Cluster, Description
from ..wording import percent, short

EVEN_ODDS = 0.5
WAS_GIVEN = "That number was given, rather than chosen by whichk."
MOST_NAMED = 4  # clusters in one sentence
_NAMES_A_SETTING = re.compile(r"\w=\S|--\w|`|\b(k|dataset)\.\w|\bmin_size\b")


def opening(
    summary: RunSummary,
    answer: Answer,
    description: Description,
    whole: str,
    if_given: str = WAS_GIVEN,
) -> list[str]:
    """What was found, how sure that is, and what to know before using it.

    `if_given` stands for how sure it is, where the partition was asked for by name.
    """
    found = summary.recommendation
    is_recommended = bool(found and answer.level is found.answer)
    parts = [
        _what(summary, answer),
        *(_without_advice(found.notes) if found and is_recommended else ()),
        *_sizes(description, whole),
        *_how_sure(summary, answer, if_given),
        *(_firmness(description.clusters) if answer.k != 1 else ()),
        *_other_levels(summary, answer),
    ]
    if summary.accepted_k:
        parts.append(
            f"The data come with a known answer, which is {series(summary.accepted_k, last='or')}."
        )
    return parts


def _what(summary: RunSummary, answer: Answer) -> str:
    rows = f"{counted(summary.n_rows, 'row')} of {short(summary.dataset, 60)}"
    if answer.k == 1:
        if answer.is_given:
            return f"The {rows} are described as one group, as was asked."
        return f"The {rows} show no clear groups, so they are described as one."
    groups = f"{answer.k} groups of similar rows, called clusters"
    if summary.is_imported and not answer.level:
        return f"The {rows} came already divided into {groups}, as {short(answer.setting)}."
    return f"The {rows} are divided here into {groups}."


def _sizes(description: Description, whole: str) -> list[str]:
    shares, said = [each.share for each in description.clusters], []
    if len(shares) > 1:
        most, least = percent(max(shares)), percent(min(shares))
        said.append(
            f"Each holds {most} of {whole}."
            if most == least
            else f"The largest holds {most} of {whole}, and the smallest {least}."
        )
    if description.noise:
        said.append(f"{counted(description.noise, 'row is', 'rows are')} in no cluster.")
    return said


def _how_sure(summary: RunSummary, answer: Answer, if_given: str) -> list[str]:
    found = summary.recommendation
    if answer.is_given:
        said = [if_given] if answer.k != 1 else []
    elif answer.level:
        confidence = round(answer.level.confidence, 2)  # as the evidence gives it
        claim = "there are no groups" if answer.k == 1 else f"exactly {answer.k} is right"
        doubt = ", so other answers are quite possible" if confidence < EVEN_ODDS else ""
        chance = f"The chance that {claim} is put at {percent(confidence)}{doubt}."
        said = [chance] if found and found.natural else []
        if found and found.undecided:
            said.insert(0, "The rows are too few to tell whether there are groups at all.")
        if found and found.hints:
            said.append(f"That takes in {found.hints} on which rows are of one kind.")
    elif answer.votes and len(summary.voters) > 1:
        checks = counted(len(summary.voters), "statistical check")
        said = [f"That answer has the backing of {answer.votes} of {checks}."]
    else:
        said = ["That answer comes from one statistical check, which is named under the evidence."]
    if found and not answer.level and found.k_min < found.k_max and found.answer.k != answer.k:
        own = "finds no groups" if found.answer.k == 1 else f"would make {found.answer.k}"
        said.append(f"Left to itself, whichk {own}.")
    return said


def _firmness(clusters: list[Cluster]) -> list[str]:
    measured = [each for each in clusters if each.stability is not None]
    weak = [each for each in clusters if each.verdict == "weak"]
    gapless = [each for each in clusters if each.verdict == "no gap"]
    said = []
    if measured:
        outcome = "the clusters came back"
        if weak:
            lost = f"{_which(weak)} did not come"
            outcome = f"{'no cluster came' if weak == clusters else lost} back reliably"
        said.append(f"When the work was repeated on samples of the rows, {outcome}.")
    if gapless == clusters:
        said.append("The clusters shade into one another, with no gaps between them.")
    elif gapless:
        said.append(f"No clear gap sets {_which(gapless)} apart from the others.")
    return said


def _which(clusters: list[Cluster]) -> str:
    if len(clusters) > MOST_NAMED:
        return f"{len(clusters)} of the clusters"
    if any(each.name for each in clusters):
        return series(short(each.name or f"cluster {each.id}") for each in clusters)
    noun = "clusters" if len(clusters) > 1 else "cluster"
    return f"{noun} {series(short(each.id) for each in clusters)}"


def _other_levels(summary: RunSummary, answer: Answer) -> list[str]:
    if not (summary.recommendation and answer.level):
        return []
    ks, own_k = [each.k for each in summary.recommendation.levels], answer.level.k
    broader, finer = [k for k in ks if 1 < k < own_k], [k for k in ks if k > own_k]
    if answer.k == 1:
        return [
            f"If groups are needed all the same, the best split is into {k}." for k in finer[:1]
        ]
    views = [
        f"{series(own, last='or')} {kind} groups"
        for own, kind in ((broader, "broader"), (finer, "finer"))
        if own
    ]
    return [f"The rows can also be seen as {', or as '.join(views)}."] if views else []


def _without_advice(notes: list[str]) -> list[str]:
    """The notes, less their sentences about settings. The evidence has them whole."""
    split = (each for note in notes for each in re.split(r"(?<=\.) (?=[A-Z`])", note))
    kept = (sentence for sentence in split if not _NAMES_A_SETTING.search(sentence))
    return [sentence.replace("range of k", "range") for sentence in kept]  # k is not yet explained
