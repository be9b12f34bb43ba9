"""The rules. The first paragraph of a docstring is the rule's definition in the manual."""

import math
from collections.abc import Sequence
from itertools import pairwise

from ...common.base import Score
from ...common.options import Share
from .curves import BeyondRange, Curve, NoPick, Ties, best_k
from .registry import register_rule

LEAST_SAG = 0.15  # of a curve's whole fall, below which it is too straight to level off
FAR_BETTER = 6  # the standard errors by which another k must beat a pick of 1 to be named


def _first(ks: Sequence[int], why_none: str) -> int:
    if not ks:
        raise BeyondRange(why_none)
    return ks[0]


def _one_cluster(curve: Curve, why: str) -> int:
    if curve.k_min > 1:
        raise NoPick(f"{why}, and the range leaves out k = 1")
    return 1


def _second_differences(curve: Curve) -> dict[int, float]:
    v = curve.values
    return {k: v[k - 1] - 2 * v[k] + v[k + 1] for k in curve.candidates if {k - 1, k + 1} <= set(v)}


@register_rule("max", "highest value")
def maximum(curve: Curve, *, tolerance: Share = 0.0, ties: Ties = "smallest") -> int:
    """The highest value; those within `tolerance` of it are tied."""
    return best_k(curve.candidates, tolerance, ties)


def _levelling_off(curve: Curve, k: int) -> str | None:
    """Kneedle (Satopää et al. 2011): the k farthest under the chord of a curve that only falls."""
    ks, values = list(curve.candidates), list(curve.candidates.values())
    falls = all(math.isfinite(a) and a > b > -math.inf for a, b in pairwise(values))
    if not (k == curve.k_max and len(ks) >= 4 and falls):
        return None
    slope = (values[-1] - values[0]) / (k - ks[0])
    sags = {each: values[0] + slope * (each - ks[0]) - value for each, value in zip(ks, values)}
    bend = best_k(sags)
    is_bent = sags[bend] > LEAST_SAG * (values[0] - values[-1])
    return f"its gains level off at k = {bend}" if is_bent else None


@register_rule("min", "lowest value", remark=_levelling_off)
def minimum(curve: Curve, *, tolerance: Share = 0.0, ties: Ties = "smallest") -> int:
    """The lowest value; those within `tolerance` of it are tied."""
    return best_k({k: -value for k, value in curve.candidates.items()}, tolerance, ties)


@register_rule("first_below", "first at or under {threshold:g}")
def first_below(curve: Curve, *, threshold: float, floor: float | None = None) -> int:
    """The first k whose value is at most `threshold`, and not under `floor`."""
    low = -math.inf if floor is None else floor
    fired = [k for k, value in curve.candidates.items() if low <= value <= threshold]
    return _first(fired, f"no value is {threshold:g} or less")


@register_rule("last_above", "last above {threshold:g}")
def last_above(curve: Curve, *, threshold: float) -> int:
    """The largest k whose value exceeds `threshold`."""
    fired = [k for k, value in curve.candidates.items() if value > threshold]
    if not fired:
        raise NoPick(f"no value exceeds {threshold:g}")
    return fired[-1]


def _far_better(curve: Curve, k: int) -> str | None:
    """Names the best k, if it beats a pick of 1 by many standard errors."""
    sign = -1 if curve.better == "lower" else 1
    peak = best_k({each: sign * value for each, value in curve.candidates.items()})
    margin = FAR_BETTER * max(curve.scores[each].se or 0 for each in (k, peak))
    if k == 1 and sign * (curve.values[peak] - curve.values[1]) > margin:
        return f"the rule stops at the first k that holds, but k = {peak} is far better"
    return None


@register_rule("one_se", "first within error of the next", above=1, remark=_far_better)
def one_standard_error(curve: Curve, *, factor: float = 1.0) -> int:
    """The first k that the next does not beat by more than `factor` of its standard errors."""
    v, sign = curve.values, -1 if curve.better == "lower" else 1
    if all(score.se is None for score in curve.scores.values()):
        raise NoPick("this rule needs standard errors, which the measure does not have")

    def holds(k: int) -> bool:
        if k + 1 not in v:
            return sign * v[k] == math.inf  # nothing can beat a perfect fit
        return sign * v[k] >= sign * v[k + 1] - factor * (curve.scores[k + 1].se or 0)

    return _first(list(filter(holds, curve.candidates)), "each k beats the one before")


@register_rule("elbow", "where the fall flattens", below=1, above=1)
def elbow(curve: Curve) -> int:
    """The largest second difference: where a falling curve flattens."""
    return best_k(_second_differences(curve))


@register_rule("knee", "where the rise flattens", below=1, above=1)
def knee(curve: Curve) -> int:
    """The smallest second difference: where a rising curve flattens."""
    return best_k({k: -bend for k, bend in _second_differences(curve).items()})


@register_rule("step", "largest step", below=1)
def step(curve: Curve) -> int:
    """The largest change from the k before."""
    v = curve.values
    return best_k({k: abs(v[k] - v[k - 1]) for k in curve.candidates if k - 1 in v})


@register_rule("largest_drop", "before the largest drop", above=1)
def largest_drop(curve: Curve) -> int:
    """The k after which the value falls most."""
    v = curve.values
    return best_k({k: v[k] - v[k + 1] for k in curve.candidates if k + 1 in v})


@register_rule(
    "before_first_below", "before the first under {threshold:g}", above=1, falls_back=True
)
def before_first_below(curve: Curve, *, threshold: float) -> int:
    """The k before the first whose value is under `threshold`."""
    fired = [k - 1 for k, value in curve.values.items() if value < threshold]
    k = _first([k for k in fired if k <= curve.k_max], f"no value is under {threshold:g}")
    if k < curve.k_min:
        raise NoPick(f"it points to k = {k}, below the range")
    return k


@register_rule("first_accepted", "first that needs no split")
def first_accepted(curve: Curve) -> int:
    """The first k at which the measure's own test finds the next split not worth making."""
    for k in curve.only or range(curve.k_min, curve.k_max + 1):
        if k not in curve.candidates:
            # The tests form a sequence: one that cannot be made may be the one that would stop it.
            raise NoPick(
                f"at k = {k} {curve.scores.get(k, Score(None)).reason or 'it has no value'}"
            )
        if curve.detail(k, "accepted"):
            return k
    raise BeyondRange("every split is significant")


@register_rule("last_stable", "last to reach {share:g}", falls_back=True)
def last_stable(curve: Curve, *, share: Share = 0.95, eta: float | None = None) -> int:
    """The largest k whose value reaches `share`, else 1; `eta` recounts the stored repeats."""
    shares = curve.candidates
    if eta is not None:
        repeats = {k: curve.detail(k, "repeats") for k in shares}
        shares = {k: sum(s > eta for s in each) / len(each) for k, each in repeats.items()}
    stable = [k for k, value in shares.items() if value >= share]
    return stable[-1] if stable else _one_cluster(curve, "no k is stable")


@register_rule("best_significant", "highest that beats the null", falls_back=True)
def best_significant(
    curve: Curve,
    *,
    p_max: Share = 0.05,
    d_min: float = 0.05,
    tolerance: Share = 0.0,
    ties: Ties = "smallest",
) -> int:
    """The highest value among those of at least `d_min` with p at most `p_max`, else 1."""
    kept = {
        k: v for k, v in curve.candidates.items() if curve.detail(k, "p") <= p_max and v >= d_min
    }
    return best_k(kept, tolerance, ties) if kept else _one_cluster(curve, "no k beats the null")


def _tied_with_references(curve: Curve, k: int) -> str | None:
    if k == 1 or curve.detail(k, "observed"):
        return None
    if ties := curve.detail(k, "references").count(0):
        return f"no pair is ambiguous at k = {k}, but neither is any in {ties} of the references"
    return None


@register_rule(
    "beats_references", "highest that beats the null", falls_back=True, remark=_tied_with_references
)
def beats_references(
    curve: Curve,
    *,
    p_max: Share = 0.05,
    d_min: float = 0.0,
    tolerance: Share = 0.0,
    ties: Ties = "smallest",
) -> int:
    """The highest value among the k with p at most `p_max`, if the whole curve's is too, else 1.

    Of many k, one often passes by chance. A k with no ambiguous pair at all needs no test, since
    no reference could do better.
    """
    rows = {
        k: [curve.detail(k, "observed"), *curve.detail(k, "references")] for k in curve.candidates
    }
    own, *others = _evidence(list(rows.values()))
    clustered = p_value([each >= own for each in others]) <= p_max
    kept = {
        k: value
        for k, value in curve.candidates.items()
        if value >= d_min and (rows[k][0] == 0 or (clustered and curve.detail(k, "p") <= p_max))
    }
    return best_k(kept, tolerance, ties) if kept else _one_cluster(curve, "no k beats the null")


def _evidence(shares: list[list[float]]) -> list[float]:
    """For each data set, Σ z² over the k at which its share is below the mean of the other sets.

    `shares` has a row for each k. Their roots are compared, whose spread is more nearly even.
    """
    totals = [0.0] * min(map(len, shares))
    for row in shares:
        roots = [math.sqrt(each) for each in row]
        total, squares, count = sum(roots), sum(row), len(row) - 1
        for i in range(len(totals)):
            mean = (total - roots[i]) / count
            variance = (squares - row[i]) / count - mean**2
            totals[i] += max(mean - roots[i], 0) ** 2 / max(variance, 1e-12)
    return totals


def p_value(as_extreme: Sequence[bool]) -> float:
    """The Monte Carlo p-value (b + 1) / (B + 1): b of B references are as extreme as the data."""
    return (sum(as_extreme) + 1) / (len(as_extreme) + 1)
