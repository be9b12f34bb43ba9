"""Names that tell apart the criteria, and the datasets, that were stored under one name."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ...measures.base import canonical, digest
from ..queries import Records

UNNAMED = "data"  # what an array given in Python is called


def criterion_labels(criteria: Sequence[tuple[str, Mapping[str, Any]]]) -> list[str]:
    """Each name, followed by the settings in which it differs from its namesakes."""
    namesakes = defaultdict(list)
    for name, settings in criteria:
        namesakes[name].append(settings)
    labels = []
    for name, settings in criteria:
        differing = [
            f"{key}={_brief(value)}"
            for key, value in settings.items()
            if any(other.get(key, value) != value for other in namesakes[name])
        ]
        labels.append(f"{name} ({', '.join(differing)})" if differing else name)
    # What is left is one measure whose options were renamed between two releases.
    counts = Counter(labels)
    return [
        label if counts[label] == 1 else f"{label} #{digest(settings)[:4]}"
        for label, (_, settings) in zip(labels, criteria)
    ]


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
