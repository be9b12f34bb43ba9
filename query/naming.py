"""Names that tell apart the criteria, clusterers or datasets that were stored under one name."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ..common.base import canonical, digest
from ..storage.records import PickRecord
from .listings import Records

UNNAMED = "data"  # what an array given in Python is called


def distinct_names(named: Sequence[tuple[str, Mapping[str, Any]]]) -> list[str]:
    """Each name, followed by the settings in which it differs from its namesakes."""
    keys = [(name, canonical(settings)) for name, settings in named]
    distinct = dict(zip(keys, named))
    seen: dict[tuple[str, str], set[str]] = defaultdict(set)
    for name, settings in distinct.values():
        for setting, value in settings.items():
            seen[name, setting].add(canonical(value))

    def label(name: str, settings: Mapping[str, Any], min_values: int) -> str:
        shown = [
            f"{s}={_brief(v)}" for s, v in settings.items() if len(seen[name, s]) >= min_values
        ]
        return f"{name} ({', '.join(shown)})" if shown else name

    labels = {key: label(*each, min_values=2) for key, each in distinct.items()}
    # What is left differs only in settings that its namesake lacks.
    counts = Counter(labels.values())
    return [
        labels[k] if counts[labels[k]] == 1 else label(*distinct[k], min_values=1) for k in keys
    ]


def criterion_names(picks: Sequence[PickRecord]) -> list[str]:
    return distinct_names(
        [
            (p.criterion, {"rule": p.rule.name, **p.settings, "version": p.measure_version})
            for p in picks
        ]
    )


def _brief(value: Any) -> str:
    if isinstance(value, list) and len(value) > 3:
        return f"{len(value)} #{digest(value)[:4]}"
    return value if isinstance(value, str) else canonical(value)


def dataset_units(runs: Records) -> list[str]:
    """The dataset that each run is evidence about.

    Versions of a file are one dataset, and so are equal data under two names. Unnamed data are
    told apart by their content.
    """
    names: dict[str, str] = {}
    for run in runs:
        if names.get(run["dataset_version"], UNNAMED) == UNNAMED:
            names[run["dataset_version"]] = run["dataset"]
    if len(unnamed := [version for version, name in names.items() if name == UNNAMED]) > 1:
        names |= {version: f"{UNNAMED} #{version[:6]}" for version in unnamed}
    return [names[run["dataset_version"]] for run in runs]
