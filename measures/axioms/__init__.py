"""Axioms as checks. Every verdict comes from evaluating the measure; none is looked up."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial, wraps
from typing import Any

import numpy as np

from ...common.base import InputError, Undefined, require_known
from ...common.options import resolve_options
from ..registry import Measure, get_measure
from ..sweep import Sweep
from . import external, internal, own_data
from .scoring import Scorer
from .verdict import Finding, Instance, Sides, Verdict, not_applicable

__all__ = ["Sides", "Verdict", "as_measure", "check", "check_partitions", "replay"]

# The axioms speak of the published definitions, where the defaults are more practical ones.
PUBLISHED: dict[str, dict[str, Any]] = {
    "jump": {"power": "half", "scaled": False},
    "additive_margin": {"variant": "exact"},
}
# Reference sets. Only consistency compares values whose simulation errors differ.
REFERENCES, REFERENCES_FOR_CONSISTENCY = 20, 1000


def check(
    measure: Measure | str, options: Mapping[str, Any] | None = None, seed: int = 0
) -> list[Verdict]:
    """The verdict on each axiom of the measure's kind. `seed` drives the random search."""
    measure = get_measure(measure)
    verdicts = []
    with np.errstate(all="ignore"):
        if measure.kind == "external":
            settings = resolve_options(measure.function, options or {}, measure.name)
            comparer = external.Comparer(measure, settings)
            for axiom in external.AXIOMS:
                found = external.check_external(comparer, axiom, seed)
                verdicts.append(_verdict(measure, settings, axiom, found))
        else:
            for axiom in internal.AXIOMS:
                settings = _settings(measure, axiom, options or {})
                found = internal.check_internal(Scorer(measure, settings), axiom, seed)
                verdicts.append(_verdict(measure, settings, axiom, found))
    return verdicts


def check_partitions(
    sweep: Sweep, measure: Measure | str, options: Mapping[str, Any] | None = None
) -> list[Verdict]:
    """Scale, consistency and permutation on the sweep's own data and partitions."""
    measure = get_measure(measure)
    settings = resolve_options(measure.function, options or {}, measure.name)
    try:
        trial = own_data.Trial(sweep, Scorer(measure, settings))
    except Undefined as why:
        findings = dict.fromkeys(own_data.AXIOMS, not_applicable(str(why)))
    else:
        findings = {axiom: trial.check(axiom) for axiom in own_data.AXIOMS}
    return [_verdict(measure, settings, axiom, found) for axiom, found in findings.items()]


def replay(
    measure: Measure | str,
    axiom: str,
    counterexample: Instance,
    options: Mapping[str, Any] | None = None,
    sweep: Sweep | None = None,
) -> Sides:
    """Both sides of a counterexample, computed afresh.

    options: those of its verdict.
    sweep: the one it was found on, if it comes from `check_partitions`.
    """
    measure = get_measure(measure)
    settings = resolve_options(measure.function, options or {}, measure.name)
    instance = {key: part for key, part in counterexample.items() if key not in ("left", "right")}
    try:
        with np.errstate(all="ignore"):
            if measure.kind == "external":
                require_known("axiom", axiom, external.AXIOMS)
                comparer = external.Comparer(measure, settings)
                return external.compare_external(comparer, axiom, instance)
            compare = _internal_comparison(Scorer(measure, settings), axiom, instance, sweep)
            comparison = compare(measure.better or "higher", instance)
            if "opposite" not in instance:
                return comparison
            other = compare("lower", instance["opposite"])
    except Undefined as why:
        raise InputError(f"{measure.name} has no value on this counterexample: {why}.") from None
    wording = f"{comparison.wording}; on other data, {other}"
    return replace(comparison, violated=comparison.violated and other.violated, wording=wording)


def as_measure(function: Callable[..., Any], kind: str, better: Any) -> Measure:
    """An unregistered measure from `function(reference, labels)` or `function(distances, labels)`.

    The function gets copies, so it cannot spoil instances that other checks share.
    """

    @wraps(function)
    def measure(subject: Any, **options: Any) -> Any:
        first = subject.reference if kind == "external" else subject.space.matrix()
        return function(first.copy(), subject.labels.copy(), **options)

    name = getattr(function, "__name__", type(function).__name__)
    return Measure(name, measure, "external" if kind == "external" else "internal", better)


def _settings(measure: Measure, axiom: str, given: Mapping[str, Any]) -> dict[str, Any]:
    stated = PUBLISHED.get(measure.name, {})
    if measure.kind == "internal" and "refits" in measure.needs:
        count = REFERENCES_FOR_CONSISTENCY if axiom == "consistency" else REFERENCES
        stated = stated | {"references": count}
    stated = {name: value for name, value in stated.items() if name in measure.options}
    return resolve_options(measure.function, stated | dict(given), measure.name)


def _verdict(measure: Measure, options: dict[str, Any], axiom: str, found: Finding) -> Verdict:
    return Verdict(measure.name, options, axiom, **vars(found))


def _internal_comparison(
    scorer: Scorer, axiom: str, instance: Instance, sweep: Sweep | None
) -> Callable[[str, Instance], Sides]:
    if "data" in instance:
        require_known("axiom", axiom, internal.AXIOMS)
        return partial(internal.compare_internal, scorer, axiom)
    if sweep is None:
        raise InputError(
            "This counterexample was found on a dataset. Give the same data and partitions again."
        )
    require_known("axiom", axiom, own_data.AXIOMS)
    return partial(own_data.Trial(sweep, scorer).compare, axiom)
