"""What is kept of a dataset beside its partitions: its rows' names, and how it was prepared."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..common.base import Floats, Indices, Labels, Points

if TYPE_CHECKING:
    from ..datasets.columns.recipe import Recipe

Arrays = dict[str, Any]


@dataclass
class DatasetRecord:
    """One version of a dataset. Labels and partitions have one entry for each row in `kept`."""

    version: str
    columns: list[str]
    input_rows: int
    kept: Indices
    labels: Labels | None
    label_names: list[str]
    id_name: str | None  # no part of the version, so it is stored with the preparation
    ids: list[str] | None  # one per input row


@dataclass
class StoredSample:
    """All the kept rows or, of large data, a uniform sample: for pictures and placing new rows."""

    rows: Indices
    values: Points  # in the user's own units
    points: Points  # as they were clustered: `Space(points, metric)`
    blanks: Floats | None = None  # see `Dataset.blanks`; 0.2.0 kept none
    weights: Floats | None = None  # of all the kept rows, not only of these


@dataclass
class PreparationRecord:
    """How a dataset was read and preprocessed."""

    key: str
    dataset: DatasetRecord
    preprocess: str
    metric: str
    roles: dict[str, str]
    notes: list[str]
    stored_recipe: dict[str, Any]
    transform: Arrays
    sample: StoredSample
    stores_rows: bool = True  # if not, the database gets no row, id or class of the data

    @property
    def recipe(self) -> Recipe:
        from ..datasets.columns.recipe import Recipe

        return Recipe.from_json(self.stored_recipe)
