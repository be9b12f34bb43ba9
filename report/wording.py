"""Numbers, names and lists as a reader wants them."""

import math
import re
from collections.abc import Mapping
from typing import Any

from ..common.wording import number_text

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # XML forbids most


def short(text: object, most: int = 40) -> str:
    """One line of at most `most` characters. Both ends stay, as names often differ in either."""
    line = _CONTROLS.sub(" ", str(text))
    tail = most // 3
    return line if len(line) <= most else f"{line[: most - tail - 1]}…{line[-tail:]}"


def number(value: float | None, digits: int = 3) -> str:
    if value is None or math.isnan(value):
        return "–"
    return number_text(value, digits).replace("inf", "∞").replace("-", "−")


def percent(share: float | None) -> str:
    if share is None or math.isnan(share):
        return "–"
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def fixed(value: float | None) -> str:
    """With two decimals, for figures that stand in a column."""
    return "–" if value is None else f"{value:z.2f}".replace("-", "−")


def k_range(low: int, high: int) -> str:
    return f"k = {low}" if low == high else f"k = {low} to {high}"


def sentences(*parts: str | None) -> str:
    """Those that are not empty, as one text."""
    return " ".join(filter(None, parts))


def settings(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name}={number(value) if isinstance(value, float) else value}"
        for name, value in sorted(values.items())
        if value is not None
    )
