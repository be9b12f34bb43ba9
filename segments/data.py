"""The clustered rows, from the best place that has them: memory, their file, or the sample."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..common.base import Floats, Indices, InputError, Points
from ..geometry.metrics import get_metric
from ..geometry.narrow import widened
from ..geometry.sampling import sample_rows
from .preparation import PreparationRecord

if TYPE_CHECKING:
    from ..datasets import Dataset, Recipe, Transform

NO_CODE = "The run's transformer is not loaded, since a database never runs code."


@dataclass(eq=False)
class ClusteredData:
    """Rows are numbered as a partition's labels are."""

    name: str
    preparation: PreparationRecord
    # The dataset, or a way to read it again that raises `InputError` if it is no longer there.
    source: Dataset | Callable[[], Dataset]
    has_texts: bool = False
    jobs: int | None = None  # the threads that work on it may use
    lack: str = ""  # why there is no dataset, as a sentence, once it has been sought

    @cached_property
    def dataset(self) -> Dataset | None:
        try:
            return self.source() if callable(self.source) else self.source
        except InputError as error:
            self.lack = str(error)
            return None

    @cached_property
    def transform(self) -> Transform:
        from ..datasets import Transform

        return Transform.from_arrays(self.preparation.transform)

    def use(self, fitted: Transform) -> None:
        """Take the transform that was fitted, if the stored one lacks a transformer's code."""
        if self.transform.lacks_code:
            self.transform = fitted

    @property
    def recipe(self) -> Recipe:
        """That of `values`. The stored one may be blurred."""
        return (self.dataset or self.preparation).recipe

    @property
    def n(self) -> int:
        return len(self.preparation.dataset.kept)

    @property
    def has_coordinates(self) -> bool:
        return get_metric(self.preparation.metric).has_coordinates

    @property
    def width(self) -> int:
        """Of the preprocessed matrix."""
        return len(self.transform.columns(self.preparation.dataset.columns))

    @property
    def rows(self) -> Indices:
        """Those that it has."""
        return np.arange(self.n) if self.dataset else self.storable

    @property
    def matrix_rows(self) -> Indices:
        """Those that it has as they were clustered."""
        return self.storable if self.transform.lacks_code else self.rows

    @property
    def matrix_lack(self) -> str:
        """Why that is not all of them, as a sentence."""
        return NO_CODE if self.transform.lacks_code else self.lack

    @property
    def storable(self) -> Indices:
        """Those of which the database may hold something."""
        sampled = self.preparation.sample.rows
        return sampled if self.preparation.stores_rows else sampled[:0]

    @property
    def row_cells(self) -> float:
        """How many numbers a row has, on average."""
        values = self.dataset.X if self.dataset else self.preparation.sample.values
        return max(values.size / max(values.shape[0], 1), 1)

    def some(self, most: int, among: Indices | None = None) -> Indices:
        """A uniform sample, by default of all the rows that it has."""
        rows = self.rows if among is None else among
        return rows[sample_rows(len(rows), most, "described")] if len(rows) > most else rows

    def values(self, rows: Indices) -> Points:
        """As they were read. Under `precomputed`, a distance that is not stored is NaN."""
        if self.dataset:
            return widened(self.dataset.X[rows])
        sample = self.preparation.sample
        values = sample.values[np.searchsorted(sample.rows, rows)]
        if self.has_coordinates:
            return values
        distances = np.full((len(rows), self.n), np.nan)
        distances[:, sample.rows] = values
        return distances

    def matrix(self, rows: Indices) -> Points:
        """As they were clustered."""
        if not self.transform.needs_code:
            return self.transform.apply(self.values(rows))
        if not self.transform.lacks_code:
            return self.transform.fitted_rows(rows)
        sample = self.preparation.sample  # whose points may end in a column of the metric's own
        return sample.points[np.searchsorted(sample.rows, rows)][:, : self.width]

    def sample_matrix(self) -> Points:
        """The stored rows as they were clustered, without reading the file."""
        sample = self.preparation.sample
        if self.transform.needs_code:
            return self.matrix(sample.rows)
        return self.transform.apply(sample.values)

    @property
    def blanks(self) -> Floats | None:
        """For each feature, the share of the rows that came without a value, if that is known."""
        stored = self.preparation.sample.blanks
        if stored is not None and len(stored):
            return stored
        return self.dataset.blanks if self.dataset else None

    @cached_property
    def weights(self) -> Floats | None:
        """Of all the rows; None if they have none, or if only a file that is gone had them."""
        stored = self.preparation.sample.weights
        if stored is None or len(stored):
            return stored
        return self.dataset.weights if self.dataset else None

    def weights_of(self, rows: Indices) -> Floats | None:
        return None if not len(rows) or self.weights is None else self.weights[rows]
