"""What a check reports, and the search for a counterexample that every axiom shares."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from ...common.base import Undefined
from ...common.options import plain

Instance = dict[str, Any]  # all that is needed to evaluate both sides of an axiom once
Outcome = Literal["holds", "fails", "no_witness", "not_applicable"]

TOLERANCE = 1e-9  # relative above 1


@dataclass(frozen=True)
class Finding:
    verdict: Outcome
    instances: int  # those that had a finite value on both sides
    counterexample: Instance | None
    note: str


@dataclass(frozen=True)
class Verdict:
    """Whether a measure obeys an axiom. `holds` means that no instance contradicted it."""

    measure: str
    options: dict[str, Any]
    axiom: str
    verdict: Outcome
    instances: int
    counterexample: Instance | None
    note: str


@dataclass(frozen=True)
class Sides:
    """Both sides of an axiom on one instance."""

    left: float
    right: float
    violated: bool
    wording: str  # with a place for each side

    def __post_init__(self) -> None:
        if not (math.isfinite(self.left) and math.isfinite(self.right)):
            raise Undefined("it is infinite")

    def __str__(self) -> str:
        digits = 12 if f"{self.left:.4g}" == f"{self.right:.4g}" and self.violated else 4
        return self.wording.format(f"{self.left:.{digits}g}", f"{self.right:.{digits}g}")


def exceeds(a: float, b: float, slack: float = 0.0) -> bool:
    """Whether `a` is above `b` by more than rounding and `slack`."""
    return a - b > slack + TOLERANCE * max(1.0, min(abs(a), abs(b)))


def equality(left: float, right: float, wording: str, slack: float = 0.0) -> Sides:
    return Sides(left, right, exceeds(max(left, right), min(left, right), slack), wording)


def improvement(before: float, after: float, better: str, slack: float = 0.0) -> Sides:
    """The comparison of consistency: tighter, more distant clusters must not score worse."""
    sign = 1 if better == "higher" else -1
    wording = "{} becomes {} when clusters tighten or move apart"
    return Sides(before, after, exceeds(sign * before, sign * after, slack), wording)


def not_applicable(reason: str) -> Finding:
    return Finding("not_applicable", 0, None, reason)


def search(
    compare: Callable[[Instance], Sides],
    instances: Iterable[Instance],
    describe: Callable[[Instance], str],
) -> Finding:
    """The first violation among `instances`, which come smallest first."""
    tried, reason = 0, "there is no instance to try"
    for instance in instances:
        try:
            comparison = compare(instance)
        except Undefined as why:
            reason = f"no instance has a value on both sides: {why}"
            continue
        except Exception as error:
            error.add_note(f"While checking an axiom on {describe(instance)}.")
            raise
        tried += 1
        if comparison.violated:
            found = plain(instance) | {"left": comparison.left, "right": comparison.right}
            return Finding("fails", tried, found, f"{describe(instance)}: {comparison}")
    if not tried:
        return not_applicable(reason)
    return Finding("holds", tried, None, f"no counterexample in {tried:,} instances")


def either_direction(better: str | None, check: Callable[[str], Finding]) -> Finding:
    """`check(better)`. A measure with no direction fails only if it fails in both."""
    if better:
        return check(better)
    findings = []
    for direction in ("higher", "lower"):
        findings.append(found := check(direction))
        if found.verdict == "holds":
            return replace(found, note=f"{found.note}, if {direction} is taken as better")
        if found.counterexample is None:
            return found
    falls, rises = findings
    both = {**(falls.counterexample or {}), "opposite": rises.counterexample}
    note = f"it moves both ways. {falls.note}. {rises.note}"
    return Finding("fails", max(falls.instances, rises.instances), both, note)
