"""Rules turn a measure's curve over k into a pick. They read stored values and nothing else."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any, Literal

from ..common.base import InputError, Score, require_known
from ..common.options import Share, option_defaults, resolve_options
from .settings import Setting, in_order, k_of, name_of

Ties = Literal["smallest", "largest"]
AT_THE_TOP = "at the top of the range"
LEAST_SAG = 0.15  # of a curve's whole fall, below which it is too straight to level off
FAR_BETTER = 6  # the standard errors by which another k must beat a pick of 1 to be named


class NoPick(Exception):
    """Raised by a rule that chooses no k. The message says why."""


class BeyondRange(NoPick):
    """The rule did not stop within the range, but might at a greater k."""


@dataclass(frozen=True)
class Curve:
    """A measure's scores by k. Those just outside the range are read but never picked."""

    scores: Mapping[int, Score]
    k_min: int
    k_max: int
    better: str | None = None
    only: Sequence[int] | None = None  # the k asked for, where the range has gaps
    settings: Mapping[int, Setting] = field(default_factory=dict)  # by k, the one that was scored

    @classmethod
    def of(
        cls,
        scores: Mapping[Setting, Score],
        k_min: int,
        k_max: int,
        better: str | None = None,
        only: Sequence[int] | None = None,
    ) -> "Curve":
        """From scores by setting. Of several settings with one k, the best stands for it."""
        best = best_settings(scores, better)
        return cls({k: scores[each] for k, each in best.items()}, k_min, k_max, better, only, best)

    @property
    def values(self) -> dict[int, float]:
        return {k: s.value for k, s in sorted(self.scores.items()) if s.value is not None}

    @property
    def candidates(self) -> dict[int, float]:
        asked = self.only or range(self.k_min, self.k_max + 1)
        return {k: value for k, value in self.values.items() if k in asked}

    def detail(self, k: int, name: str) -> Any:
        details = self.scores[k].details or {}
        if name not in details:
            raise NoPick(f"this rule needs each value's {name}, which the measure does not store")
        return details[name]


def best_settings(scores: Mapping[Setting, Score], better: str | None) -> dict[int, Setting]:
    """For each k, the setting with the best value; of equals, or with no direction, the first."""
    sign = {"higher": 1, "lower": -1, None: 0}[better]

    def merit(setting: Setting) -> tuple[bool, float]:
        value = scores[setting].value
        return value is not None, sign * value if value is not None and sign else 0.0

    by_k = groupby(sorted(scores, key=in_order), k_of)
    return {k: max(settings, key=merit) for k, settings in by_k}


@dataclass(frozen=True)
class Rule:
    """A rule's name with the values of its parameters."""

    name: str
    params: Mapping[str, Any] = field(default_factory=dict)

    @property
    def reach(self) -> tuple[int, int]:
        """How far below and above the range the rule reads."""
        return RULES[self.name].reach

    @property
    def reading(self) -> str:
        return RULES[self.name].reading.format(**self.params)

    def says_one(self, least_k: int) -> bool:
        """Whether it can answer k = 1 on a measure whose values start at `least_k`."""
        return RULES[self.name].falls_back or (least_k == 1 and self.reach[0] == 0)

    def with_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """A measure's options and these parameters: all the settings of a criterion."""
        own = {name: value for name, value in self.params.items() if name not in options}
        namesakes = {
            f"rule.{n}": v for n, v in self.params.items() if n not in own and v is not None
        }
        return {**options, **own, **namesakes}

    def __str__(self) -> str:
        defaults = option_defaults(RULES[self.name].function) if self.params else {}
        own = [f"{key}={value}" for key, value in self.params.items() if value != defaults[key]]
        return f"{self.name}({', '.join(own)})" if own else self.name


@dataclass(frozen=True)
class Pick:
    k: int | None
    at_edge: bool = False
    note: str | None = None
    setting: str | None = None  # the swept value or the imported column that gave that k


@dataclass(frozen=True)
class DeclaredRule:
    function: Callable[..., int]
    reading: str  # a few words for a chart, with its parameters as format fields
    reach: tuple[int, int]  # how far below and above the range it reads
    falls_back: bool  # it answers k = 1 when no k passes, whether or not 1 has a value
    remark: Callable[[Curve, int], str | None] | None  # what to know about one of its picks


RULES: dict[str, DeclaredRule] = {}


def _rule(
    name: str,
    reading: str,
    below: int = 0,
    above: int = 0,
    falls_back: bool = False,
    remark: Callable[[Curve, int], str | None] | None = None,
) -> Callable[[Callable[..., int]], Any]:
    def register(function: Callable[..., int]) -> Callable[..., int]:
        RULES[name] = DeclaredRule(function, reading, (below, above), falls_back, remark)
        return function

    return register


def _best(values: Mapping[int, float], tolerance: float = 0, ties: Ties = "smallest") -> int:
    values = {k: value for k, value in values.items() if not math.isnan(value)}
    if not values:
        raise NoPick("the rule needs values at neighbouring k")
    top = max(values.values())
    tied = [k for k, v in values.items() if math.isclose(v, top, rel_tol=1e-12, abs_tol=tolerance)]
    return min(tied) if ties == "smallest" else max(tied)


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


@_rule("max", "highest value")
def maximum(curve: Curve, *, tolerance: Share = 0.0, ties: Ties = "smallest") -> int:
    """The highest value; those within `tolerance` of it are tied."""
    return _best(curve.candidates, tolerance, ties)


def _levelling_off(curve: Curve, k: int) -> str | None:
    """Kneedle (Satopää et al. 2011): the k farthest under the chord of a curve that only falls."""
    ks, values = list(curve.candidates), list(curve.candidates.values())
    falls = all(math.isfinite(a) and a > b > -math.inf for a, b in pairwise(values))
    if not (k == curve.k_max and len(ks) >= 4 and falls):
        return None
    slope = (values[-1] - values[0]) / (k - ks[0])
    sags = {each: values[0] + slope * (each - ks[0]) - value for each, value in zip(ks, values)}
    bend = _best(sags)
    is_bent = sags[bend] > LEAST_SAG * (values[0] - values[-1])
    return f"its gains level off at k = {bend}" if is_bent else None


@_rule("min", "lowest value", remark=_levelling_off)
def minimum(curve: Curve, *, tolerance: Share = 0.0, ties: Ties = "smallest") -> int:
    """The lowest value; those within `tolerance` of it are tied."""
    return _best({k: -value for k, value in curve.candidates.items()}, tolerance, ties)


@_rule("first_below", "first at or under {threshold:g}")
def first_below(curve: Curve, *, threshold: float, floor: float | None = None) -> int:
    """The first k whose value is at most `threshold`, and not under `floor`."""
    low = -math.inf if floor is None else floor
    fired = [k for k, value in curve.candidates.items() if low <= value <= threshold]
    return _first(fired, f"no value is {threshold:g} or less")


@_rule("last_above", "last above {threshold:g}")
def last_above(curve: Curve, *, threshold: float) -> int:
    """The largest k whose value exceeds `threshold`."""
    fired = [k for k, value in curve.candidates.items() if value > threshold]
    if not fired:
        raise NoPick(f"no value exceeds {threshold:g}")
    return fired[-1]


def _far_better(curve: Curve, k: int) -> str | None:
    """Names the best k, if it beats a pick of 1 by many standard errors."""
    sign = -1 if curve.better == "lower" else 1
    peak = _best({each: sign * value for each, value in curve.candidates.items()})
    margin = FAR_BETTER * max(curve.scores[each].se or 0 for each in (k, peak))
    if k == 1 and sign * (curve.values[peak] - curve.values[1]) > margin:
        return f"the rule stops at the first k that holds, but k = {peak} is far better"
    return None


@_rule("one_se", "first within error of the next", above=1, remark=_far_better)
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


@_rule("elbow", "where the fall flattens", below=1, above=1)
def elbow(curve: Curve) -> int:
    """The largest second difference: where a falling curve flattens."""
    return _best(_second_differences(curve))


@_rule("knee", "where the rise flattens", below=1, above=1)
def knee(curve: Curve) -> int:
    """The smallest second difference: where a rising curve flattens."""
    return _best({k: -bend for k, bend in _second_differences(curve).items()})


@_rule("step", "largest step", below=1)
def step(curve: Curve) -> int:
    """The largest change from the k before."""
    v = curve.values
    return _best({k: abs(v[k] - v[k - 1]) for k in curve.candidates if k - 1 in v})


@_rule("largest_drop", "before the largest drop", above=1)
def largest_drop(curve: Curve) -> int:
    """The k after which the value falls most."""
    v = curve.values
    return _best({k: v[k] - v[k + 1] for k in curve.candidates if k + 1 in v})


@_rule("before_first_below", "before the first under {threshold:g}", above=1, falls_back=True)
def before_first_below(curve: Curve, *, threshold: float) -> int:
    """The k before the first whose value is under `threshold`."""
    fired = [k - 1 for k, value in curve.values.items() if value < threshold]
    k = _first([k for k in fired if k <= curve.k_max], f"no value is under {threshold:g}")
    if k < curve.k_min:
        raise NoPick(f"it points to k = {k}, below the range")
    return k


@_rule("first_accepted", "first that needs no split")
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


@_rule("last_stable", "last to reach {share:g}", falls_back=True)
def last_stable(curve: Curve, *, share: Share = 0.95, eta: float | None = None) -> int:
    """The largest k whose value reaches `share`, else 1; `eta` recounts the stored repeats."""
    shares = curve.candidates
    if eta is not None:
        repeats = {k: curve.detail(k, "repeats") for k in shares}
        shares = {k: sum(s > eta for s in each) / len(each) for k, each in repeats.items()}
    stable = [k for k, value in shares.items() if value >= share]
    return stable[-1] if stable else _one_cluster(curve, "no k is stable")


@_rule("best_significant", "highest that beats the null", falls_back=True)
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
    return _best(kept, tolerance, ties) if kept else _one_cluster(curve, "no k beats the null")


def _tied_with_references(curve: Curve, k: int) -> str | None:
    if k == 1 or curve.detail(k, "observed"):
        return None
    if ties := curve.detail(k, "references").count(0):
        return f"no pair is ambiguous at k = {k}, but neither is any in {ties} of the references"
    return None


@_rule(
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
    return _best(kept, tolerance, ties) if kept else _one_cluster(curve, "no k beats the null")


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


def make_rule(given: str | Mapping[str, Any], usual: Rule | None = None) -> Rule:
    """A checked rule from `"max"`, `"first_below:5"`, `"max:ties=largest"` or a mapping.

    Parameters that are not given come from `usual`, if that is the same rule.
    """
    if isinstance(given, Mapping):
        params = dict(given)
        name = params.pop("name", usual and usual.name)
    else:
        name, _, text = str(given).partition(":")
        params = _parse_params(name, text) if name in RULES else {}
    require_known("rule", name, RULES)
    inherited = usual.params if usual and usual.name == name else {}
    return Rule(
        name, resolve_options(RULES[name].function, {**inherited, **params}, f"rule {name}")
    )


def _parse_params(name: str, text: str) -> dict[str, Any]:
    params: dict[str, Any] = {}
    positions = list(option_defaults(RULES[name].function))
    for position, part in enumerate(filter(None, text.split(","))):
        key, _, value = part.rpartition("=")
        if not key and position >= len(positions):
            raise InputError(f"The rule {name} takes {len(positions)} parameters, not {text!r}.")
        key = key.strip() or positions[position]
        try:
            params[key] = float(value)
        except ValueError:
            params[key] = value.strip()
    return params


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
    k = _best(votes)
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
