"""A measure's scores by k, as a rule reads them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal

from ...common.base import Score
from ..settings import Setting, in_order, k_of

Ties = Literal["smallest", "largest"]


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


def best_k(values: Mapping[int, float], tolerance: float = 0, ties: Ties = "smallest") -> int:
    """The k with the highest value. Those within `tolerance`, or rounding, of it are tied."""
    values = {k: value for k, value in values.items() if not math.isnan(value)}
    if not values:
        raise NoPick("the rule needs values at neighbouring k")
    top = max(values.values())
    tied = [k for k, v in values.items() if math.isclose(v, top, rel_tol=1e-12, abs_tol=tolerance)]
    return min(tied) if ties == "smallest" else max(tied)
