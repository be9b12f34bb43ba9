"""The reasons for a recommendation, and what to know before using it, in plain words."""

from collections.abc import Callable, Sequence

import numpy as np

from ...common.wording import counted, listing
from ...geometry.stacks import adjusted_rands
from ..candidates.making import Candidate
from ..candidates.recipes import RECIPES, crossing
from ..hints.hints import Hints
from ..result import Alternative
from .limits import Limits
from .ranking import Ranking

CLOSE_RUNNER_UP = 0.15
NEARLY_SAME = 0.85  # the adjusted Rand index of two partitions that are nearly the same
MANY_CLUSTERS = 15  # of more clusters than this, the exact number is seldom sure
NOT_CLEAR_CUT = "The clusters are not clear-cut: quite different ones fit almost as well."
FORCED = 0.01  # a confidence below which only the limits speak for an answer
STEADY, UNSTEADY = 0.85, 0.6  # where the wording of a segmentation's steadiness changes
UNRELATED = np.log1p(3)  # the feature `dependence`, at three standard errors


def explain(
    ranking: Ranking, answer: Candidate, confidence: float, others: Sequence[Alternative]
) -> str:
    is_likeliest = not others or others[0]["confidence"] <= confidence
    if answer.k == 1 == ranking.favourite.k and not is_likeliest:
        return (
            f"k = {others[0]['k']} is likelier to be exactly right, but the ways to split the rows "
            "disagree too much to recommend one."
        )
    if answer.k == 1:
        return " ".join([_no_clusters(ranking), *_rivals(1, confidence, others)])
    sentences = [_cohesion(answer)]
    if answer.is_edited:
        sentences.append("Clusters were merged or split to follow the hints.")
    # Where many partitions fit, every method makes one like the answer, which proves nothing.
    if ranking.belief.is_vague:
        sentences.append(NOT_CLEAR_CUT)
    elif confidence >= FORCED:
        sentences += _consensus(ranking, answer)
    if (
        answer.k > MANY_CLUSTERS
        and confidence < 0.5
        and is_likeliest
        and not ranking.belief.is_vague
    ):
        order = np.argsort(ranking.ks, kind="stable")
        quartiles = np.searchsorted(ranking.shares[order].cumsum(), [0.25, 0.75])
        low, high = np.sort([*ranking.ks[order[quartiles]], answer.k])[[0, -1]]
        if low < high:
            return " ".join([*sentences, f"Any number from {low} to {high} fits about as well."])
    return " ".join(sentences + _rivals(answer.k, confidence, others))


def explain_undecided(rows: int, chance_of_none: float) -> str:
    return (
        f"The {rows} rows are too few to tell whether there are clusters: the chance of none is "
        f"{chance_of_none:.2f}. This is the likeliest split."
    )


def explain_segments(ranking: Ranking) -> str:
    return _no_clusters(ranking) if ranking.favourite.k == 1 else NOT_CLEAR_CUT


def _rivals(k: int, confidence: float, others: Sequence[Alternative]) -> list[str]:
    if not others:
        return []
    rival, chance = others[0]["k"], others[0]["confidence"]
    if chance > confidence:
        return [
            f"k = {rival} is likelier to be exactly right, but k = {k} is nearest to all the "
            "plausible answers together."
        ]
    if chance < CLOSE_RUNNER_UP:
        return []
    return [
        f"{rival} clusters are plausible too."
        if rival > 1
        else "The data may also have no clusters."
    ]


def _no_clusters(ranking: Ranking) -> str:
    if ranking.favourite.k > 1:
        return "No split of the rows meets the limits that were set."
    codes = ranking.sample.codes
    if codes and codes.unordered.all() and ranking.table["dependence"][0] < UNRELATED:
        return (
            "The columns are no more related than chance would make them, "
            "so their combinations are not clusters."
        )
    tried = counted(int((ranking.ks > 1).sum()), "way")
    return f"Of {tried} to split the rows, none stands out from what data without clusters give."


def _cohesion(answer: Candidate) -> str:
    inside = 1 - crossing(answer.view.space, answer.labels)
    amount = "Nearly all" if round(inside, 2) == 1 else f"On average, {inside:.0%}"
    return f"{amount} of a row's nearest neighbours are in its own cluster."


def _consensus(ranking: Ranking, answer: Candidate) -> list[str]:
    matches = adjusted_rands(answer.labels, [each.labels for each in ranking.candidates])
    methods = [{RECIPES[name].clusterer for name in each.sources} for each in ranking.candidates]
    agreeing = set().union(*(each for each, match in zip(methods, matches) if match >= NEARLY_SAME))
    count = f"{len(agreeing)} of {len(set().union(*methods))}"
    return [f"{count} clustering methods find nearly these groups."] if len(agreeing) > 1 else []


def favoured_note(ranking: Ranking, confidence: float, limits: Limits) -> str:
    k, is_slight = ranking.favourite.k, confidence < CLOSE_RUNNER_UP or ranking.belief.is_vague
    finding = f"The data {'slightly favour' if is_slight else 'favour'} {k} clusters"
    if limits.allows_k(k):
        return f"{finding}, but some of those are below the min_size of {limits.least:,} rows."
    return f"{finding}, which is outside the range of k that was given."


def segmentation_note(ranking: Ranking, k: int, steadiness: float | None, limits: Limits) -> str:
    clusters = (
        "natural clusters that are clear-cut" if ranking.favourite.k > 1 else "natural clusters"
    )
    which = "the steadiest way" if steadiness is not None and len(limits.splits) > 1 else "a way"
    finding = f"The data have no {clusters}. These {k} segments are {which} to divide them"
    if steadiness is None:
        return f"{finding} within the limits."
    change = (
        "barely change"
        if steadiness >= STEADY
        else "change a lot"
        if steadiness < UNSTEADY
        else "shift"
    )
    return (
        f"{finding} within the limits: they {change} when fitted to half of the rows "
        f"(agreement {steadiness:.2f}, where 1 is no change)."
    )


def repeats_note(names: Sequence[str], k: int, wholly: bool, k_without: int, same: bool) -> str:
    """`k` is the answer's. With k = 1, it is the best split of all that repeats the columns."""
    if len(names) == 1:
        columns, it, ignore = f"column {names[0]}", "it", f"dataset.ignore={names[0]}"
    else:
        columns = f"columns {', '.join(names[:-1])} and {names[-1]}"
        it, ignore = "them", f"dataset.ignore=[{','.join(names)}]"
    if same and k > 1:
        return f"The clusters match the {columns}, but the other columns alone give them too."
    if k == 1:
        finding = f"The clearest split only repeats the {columns}, so it does not count."
    else:
        finding = f"The clusters {'only' if wholly else 'partly'} repeat the {columns}."
    rest = "no clusters" if k_without == 1 else f"{k_without} clusters"
    return f"{finding} Without {it} there are {rest}. To leave {it} out, use {ignore}."


def contradictions_note(wrong: Hints, title: Callable[[int], str]) -> str:
    """`title` names a row as its user does."""
    said = [
        f"{title(first)} and {title(second)} ({'same' if same else 'different'})"
        for (first, second), same in wrong.answers.items()
    ]
    said += [f"{title(row)} ({kind})" for row, kind in wrong.known.items()]
    return f"These clusters contradict {wrong.in_words}: {listing(said)}."


def unplaceable_note(rows: int) -> str:
    return (
        f"The rows themselves may not be stored, so assigning them again would put {rows:,} of "
        "them in another cluster."
    )
