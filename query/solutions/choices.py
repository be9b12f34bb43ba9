"""The settings in which picks differ, and how much each decides their partitions."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from ...common.base import Floats
from ...common.wording import listing
from .runs import Settings
from .summary import ChoiceImportance

UNSET = "default"
MOST_IN_COMMON = 3  # values of one setting

Varied = dict[str, list[str]]


def varied(settings: Sequence[Settings]) -> Varied:
    """Each with its values. An option must vary for one clusterer or preprocessing."""
    found = {}
    for name in dict.fromkeys(name for each in settings for name in each):
        by_owner = defaultdict(set)
        for each in settings:
            by_owner[_owner(each, name)].add(each.get(name, UNSET))
        if several := [values for values in by_owner.values() if len(values) > 1]:
            found[name] = sorted(set().union(*several), key=lambda value: (len(value), value))
    return found


def _owner(settings: Settings, name: str) -> str | None:
    return settings.get(name.partition(".")[0]) if "." in name else None


def in_common(settings: Sequence[Settings], choices: Varied) -> str:
    """The choices of which these picks have only some values."""
    said = []
    for name, values in choices.items():
        own = {each.get(name, UNSET) for each in settings}
        if own < set(values) and len(own) <= MOST_IN_COMMON:
            said.append(f"{name}={'|'.join(value for value in values if value in own)}")
    return ", ".join(said)


def importances(
    settings: Sequence[Settings], agreement: Floats, choices: Varied
) -> list[ChoiceImportance]:
    """An option gets what it explains beyond the clusterer or preprocessing that it belongs to."""
    found = []
    for name, values in choices.items():
        owners = [_owner(each, name) for each in settings]
        both = list(zip(owners, (each.get(name, UNSET) for each in settings)))
        gain = explained(1 - agreement, both) - explained(1 - agreement, owners)
        found.append(ChoiceImportance(name, max(gain, 0.0), listing(values)))
    return sorted(found, key=lambda each: -each.importance)


def explained(squared_distances: Floats, groups: Sequence[Hashable]) -> float:
    """PERMANOVA's adjusted R², of an analysis of variance on distances; 0 if it is negative."""
    members = defaultdict(list)
    for place, group in enumerate(groups):
        members[group].append(place)
    n, total = len(groups), squared_distances.sum() / len(groups)
    if total < 1e-9 or len(members) == 1:
        return 0.0
    within = sum(squared_distances[np.ix_(at, at)].sum() / len(at) for at in members.values())
    return max(float(1 - within / max(n - len(members), 1) / (total / (n - 1))), 0.0)
