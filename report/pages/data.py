"""What was done to a run's data, as a list of facts and notes."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ...common.wording import counted, series
from ...datasets import PreprocessSpec
from ...geometry.metrics import Metric, get_metric
from ...query.answers import Answer
from ...query.findings import Findings
from ...segments.clustering import Clustering
from ...segments.preparation import PreparationRecord
from ..wording import short

ROLES = {
    "feature": "Clustered on",
    "label": "Known classes",
    "id": "Row names",
    "ignored": "Not clustered on",
}
AS_GIVEN, EQUAL_WEIGHT = "used as given", "rescaled to give every column equal weight"
_DOMINANT_COLUMN = re.compile(r"Column .* holds [\d.]+% of the variance")
_SKIPPED_TEXT = re.compile(r"(Left out rows that are totals or notes): .*", re.S)  # from 0.1.0


@dataclass(frozen=True)
class DataPart:
    facts: dict[str, str]
    notes: list[str]


def data_part(found: Findings, clustering: Clustering | None, answer: Answer) -> DataPart:
    data = found.data.preparation
    dataset, by_role = data.dataset, defaultdict(list)
    places = {name: place for place, name in enumerate(data.recipe.names or dataset.columns)}
    for name in sorted(data.roles, key=lambda name: (places.get(name, -1), name)):
        by_role[data.roles[name]].append(short(name))
    used, given = len(dataset.kept), dataset.input_rows
    facts = {"Rows": f"{used:,} of {given:,}" if used < given else f"{used:,}"}
    if get_metric(data.metric).has_coordinates:
        facts |= {
            title: series(by_role[role], 30) for role, title in ROLES.items() if by_role[role]
        }
        facts["Values"] = treatment(found, clustering)
    facts |= {"Distance": distance(found, clustering).title, "Version": dataset.version}
    return DataPart(facts, data_notes(data, answer))


def data_notes(data: PreparationRecord, answer: Answer) -> list[str]:
    """Those that are true of the answer, and with no text of a line that was skipped."""
    notes = [_SKIPPED_TEXT.sub(r"\1.", note) for note in data.notes]
    return [note for note in notes if not (answer.is_standardized and _DOMINANT_COLUMN.match(note))]


def treatment(found: Findings, clustering: Clustering | None) -> str:
    """The words that complete "The data were ...", for that partition."""
    steps = step_titles(found.summary.preprocess, found.spec["preprocess"])
    return ", then ".join(steps + (_view_steps(clustering) if clustering else [])) or AS_GIVEN


def distance(found: Findings, clustering: Clustering | None) -> Metric:
    """The one behind that partition. A view of the recommendation's has its own."""
    metric = get_metric(found.summary.metric)
    is_in_view = clustering and clustering.view and not metric.has_means
    return get_metric("euclidean") if is_in_view else metric


def _view_steps(clustering: Clustering) -> list[str]:
    """What the recommendation did to the data on its own account."""
    view = clustering.view
    columns, axes = view["axes"].shape if "axes" in view else (0, 0)
    steps = {
        "put on a logarithmic scale where skewed": "logged" in view and view["logged"].any(),
        EQUAL_WEIGHT: clustering.origin.standardized,
        f"reduced to {counted(axes, 'principal component')}": axes < columns,
        "scaled to unit length in each row": "unit" in view,
    }
    return [words for words, was_taken in steps.items() if was_taken]


def step_titles(name: str, settings: Mapping[str, Any]) -> list[str]:
    """Of the preprocessing that is stored under `name`."""
    # Version 0.1.0 kept a number of components even where no step had a use for it.
    used = {key: value for key, value in settings.items() if key != "components" or "pca" in name}
    return PreprocessSpec(**used).titles()
