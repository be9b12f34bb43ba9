"""What names a partition within its sweep: the setting that made it."""

import re
from typing import NamedTuple


class Swept(NamedTuple):
    """A setting other than k, with the number of clusters that it gave on all the rows."""

    k: int
    name: str  # such as resolution=0.8, or the column of an imported partition


Setting = int | Swept  # a plain number is the k that was asked for


def k_of(setting: Setting) -> int:
    return setting.k if isinstance(setting, Swept) else setting


def name_of(setting: Setting) -> str | None:
    return setting.name if isinstance(setting, Swept) else None


def as_setting(k: int, name: str | None) -> Setting:
    return Swept(k, name) if name else k


def in_order(setting: Setting) -> tuple[int, list[str | float]]:
    """What settings are sorted by: k, then their names with the numbers in them as numbers."""
    if not isinstance(setting, Swept):
        return setting, []
    parts = re.split(r"(\d+\.?\d*(?:e-?\d+)?)", setting.name)
    return setting.k, [float(part) if i % 2 else part for i, part in enumerate(parts)]
