"""External measures: how well a result agrees with a reference."""

import math
from collections.abc import Mapping
from typing import Any, Literal

from ...common.base import Labels, Score, Undefined
from ..registry import Measure, get_measure
from . import counting, information, matching  # noqa: F401
from .contingency import Contingency

__all__ = ["Contingency", "direction", "similarity", "value_of"]


def value_of(measure: Measure, table: Contingency, options: Mapping[str, Any]) -> float:
    """The measure's value as a plain number. Raises `Undefined` if it has none."""
    result = measure.apply(table, options)
    value = result.value if isinstance(result, Score) else result
    if value is None or math.isnan(value):
        raise Undefined(getattr(result, "reason", None) or "its formula gives no number here")
    return float(value)


def similarity(name: str, reference: Labels, labels: Labels) -> float:
    """The named measure of two arrays of codes, without the rows where either is -1."""
    return value_of(get_measure(name), Contingency(reference, labels), {})


def direction(
    measure: Measure | str, options: Mapping[str, Any] | None = None
) -> Literal["higher", "lower"]:
    """Which values are better. Every normalised form is a similarity, even that of a distance."""
    measure = get_measure(measure)
    normalized = (options or {}).get("normalized")
    return "lower" if measure.better == "lower" and not normalized else "higher"
