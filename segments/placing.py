"""All that it takes to place new rows into a clustering. It needs neither a database nor data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..common.base import Floats, InputError, Labels, Points
from ..common.threads import using_threads
from ..common.wording import number_text
from ..datasets import Dataset, Recipe, Transform, load_like
from ..datasets.columns.missing import left_out_note
from ..geometry.assigning.assigners import Assigner
from ..geometry.metrics import get_metric
from ..geometry.narrow import as_array
from ..geometry.space import make_space
from .assigning import PinnedRows, pinned_rows
from .clustering import Clustering
from .details import Details
from .drift import Baseline, baseline_of, drift_notes
from .membership.model import Membership

MOST_REFUSED = 1_000  # rows that are sought one by one, before the batch is refused


@dataclass(frozen=True)
class NewRows:
    """New rows, as they were read and as they are placed."""

    rows: Dataset
    X: Points


@dataclass(frozen=True, eq=False)
class Placer:
    recipe: Recipe
    transform: Transform
    assigner: Assigner
    pinned: PinnedRows
    membership: Membership | None
    baseline: Baseline
    ids: list[Any]
    names: dict[int, str]  # by code
    lack: str = ""  # why there is no membership, as a sentence
    jobs: int | None = None

    def named(self, names: dict[int, str]) -> Placer:
        return replace(self, names=names)

    def read(self, new: Any, **layout: Any) -> NewRows:
        """As the clustered rows were read. Those that cannot be used are left out, with a note."""
        rows = load_like(new, self.recipe, **layout)
        try:
            return NewRows(rows, self._preprocessed(rows.X))
        except InputError:
            if self.transform.lacks_code or not (refused := _refused(self._preprocessed, rows.X)):
                raise
        note = left_out_note(rows.kept[refused], _faults(rows, refused))
        usable = np.delete(np.arange(len(rows.kept)), refused)
        rows = replace(rows, X=rows.X[usable], kept=rows.kept[usable], notes=[*rows.notes, note])
        return NewRows(rows, self._preprocessed(rows.X))

    def _preprocessed(self, values: Points) -> Points:
        X = self.transform.apply(values)
        if X.shape[0] and get_metric(self.recipe.metric).amounts_only:
            make_space(X, self.recipe.metric)  # which refuses negative values
        return X

    def assign(self, batch: NewRows) -> Labels:
        """The cluster of each row. One that was clustered keeps its own."""
        with using_threads(self.jobs):
            return self.pinned.overrule(self.assigner.assign(batch.X), batch.rows)

    def probabilities(self, batch: NewRows, labels: Labels) -> Floats:
        """[row, cluster]. The greatest is that of each row's label."""
        if not self.membership:
            raise InputError(f"There is no model of these clusters' rows. {self.lack}")
        if not len(labels):
            return np.zeros((0, len(self.ids)))
        return self.membership.probabilities(batch.X, labels, len(self.ids))

    def details(self, batch: NewRows, labels: Labels) -> Details:
        found, model, values = Details.unknown(len(labels)), self.membership, batch.rows.X
        if not model:
            found.notes.append(f"New rows could not be checked for outliers. {self.lack}")
        elif len(labels):
            found.fill(slice(None), model.details(batch.X, labels, len(self.ids), are_new=True))
            if model.bounds is not None and isinstance(values, np.ndarray):
                low, high = model.bounds
                found.outlier[((values < low) | (values > high)).any(axis=1)] = True
        return found

    def drift(self, batch: NewRows, labels: Labels) -> list[str]:
        """Sentences on how these rows are unlike the original ones; none for an ordinary batch."""
        titles = [self.names.get(code) or f"cluster {each}" for code, each in enumerate(self.ids)]
        return drift_notes(self.baseline, batch.rows, labels, titles)


def placer_of(clustering: Clustering, only_misplaced: bool = False) -> Placer:
    """`only_misplaced` is as for `pinned_rows`."""
    data = clustering.data
    if not data.has_coordinates:
        raise InputError("New rows cannot be placed when only distances were given.")
    membership = clustering.membership
    return Placer(
        data.preparation.recipe,
        data.transform,
        clustering.assigner,
        pinned_rows(clustering, only_misplaced),
        membership,
        baseline_of(clustering),
        clustering.ids,
        clustering.names,
        "" if membership else data.lack or "The clusters are too small to model.",
        data.jobs,
    )


def _refused(preprocess: Callable[[Points], Points], values: Points) -> list[int]:
    """The rows that it refuses, found by bisection; none if they are most of the rows."""
    n, refused = values.shape[0], list[int]()
    spans = [(0, n)]
    while spans:
        start, stop = spans.pop()
        try:
            preprocess(values[start:stop])
        except InputError:
            middle = (start + stop) // 2
            if middle > start:
                spans += [(middle, stop), (start, middle)]
            else:
                refused.append(start)
        if len(refused) > min(n / 2, MOST_REFUSED):
            return []
    return refused


def _faults(rows: Dataset, refused: list[int]) -> list[str]:
    """What the steps refuse is a negative amount, so each row's least value is named."""
    values = np.nan_to_num(as_array(rows.recipe.decode(rows.X[refused])))
    return [f"{rows.recipe.features[row.argmin()]} is {number_text(row.min())}" for row in values]
