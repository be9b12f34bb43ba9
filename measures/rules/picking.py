"""A rule's pick, with the notes that a reader needs, and the majority of several."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..settings import Setting, name_of
from .curves import BeyondRange, Curve, NoPick, best_k
from .registry import RULES, Rule

AT_THE_TOP = "at the top of the range"


@dataclass(frozen=True)
class Pick:
    k: int | None
    at_edge: bool = False
    note: str | None = None
    setting: str | None = None  # the swept value or the imported column that gave that k


def apply_rule(
    rule: Rule,
    curve: Curve,
    sizes: Mapping[Setting, Sequence[int]],
    least_k: int,
    advice: str | None = None,
) -> Pick:
    """The rule's pick, with what a reader should know about it.

    `sizes` are the cluster sizes of the run's partitions, and `least_k` is the least k at which
    the measure has a value. `advice` says how to reach a greater k, if the user has set no limit.
    """
    try:
        _require_values(curve)
        k = RULES[rule.name].function(curve, **rule.params)
    except BeyondRange as why:
        return Pick(None, note=_joined(str(why), advice))
    except NoPick as why:
        return Pick(None, note=str(why))
    notes, setting = [], curve.settings.get(k, k)
    rows = sum(sizes.get(setting, ()))
    out_of_rows = 0 < rows <= k + 1  # then a wider range would not help
    if k == curve.k_max and not out_of_rows:
        notes.append(_joined(AT_THE_TOP, advice))
    elif k == curve.k_min > least_k:
        notes.append("at the bottom of the range")
    at_edge = bool(notes)
    if curve.k_max > curve.k_min + 1 and set(curve.candidates) - {1} == {k}:
        notes.append("no other k has a value to compare it with")
    if (remark := RULES[rule.name].remark) and (text := remark(curve, k)):
        notes.append(text)
    most_outliers = min(5, max(1, rows // 50))  # a cluster of 2% of the rows, from 1 to 5 of them
    strays = [size for size in sizes.get(setting, ()) if size <= most_outliers]
    if strays and rows >= 5 * k:
        verb = "only splits off" if len(strays) == k - 1 else "gives a cluster of their own to"
        notes.append(f"k = {k} {verb} outliers: {sum(strays)} of {rows:,} rows")
    return Pick(k, at_edge, "; ".join(notes) or None, name_of(setting))


def majority(ks: Sequence[int | None], k_max: int, advice: str | None = None) -> Pick:
    """The k with the most votes."""
    votes = Counter(k for k in ks if k is not None)
    if not votes:
        return Pick(None, note="no criterion made a pick")
    k = best_k(votes)
    tied = [str(other) for other in sorted(votes) if other != k and votes[other] == votes[k]]
    notes = [f"{votes[k]} of {votes.total()} votes"]
    if tied:
        notes.append(f"tied with k = {', '.join(tied)}")
    if k == k_max:
        notes.append(_joined(AT_THE_TOP, advice))
    return Pick(k, k == k_max, "; ".join(notes))


def _joined(finding: str, advice: str | None) -> str:
    return f"{finding}; {advice}" if advice else finding


def _require_values(curve: Curve) -> None:
    inside = [s for k, s in sorted(curve.scores.items()) if curve.k_min <= k <= curve.k_max]
    if not any(k > 1 for k in curve.candidates) and (curve.k_max > 1 or not curve.candidates):
        reasons = Counter(score.reason for score in inside[1:] or inside if score.reason)
        raise NoPick(reasons.most_common(1)[0][0] if reasons else "it has no values")
    for score in inside:
        if score.details and "no_pick" in score.details:
            raise NoPick(score.details["no_pick"])
