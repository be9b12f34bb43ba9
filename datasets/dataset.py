"""A clean matrix, with an account of where its rows and columns came from."""

from __future__ import annotations

import hashlib
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..common.base import Floats, Indices, Labels, Points, canonical
from ..geometry.variables import Variable
from .columns.attributes import (
    Attribute,
    feature_attributes,
    known_kinds,
    other_attributes,
    variables_of,
)
from .columns.recipe import Recipe
from .matrix import Originals
from .readers.table import Table

if TYPE_CHECKING:
    from .preprocessing.transform import Transform


@dataclass(frozen=True, eq=False)
class Dataset:
    """Input rows are those below the header, as pandas counts them, whether used or not.

    `X` is float64, unless it is large and came in float32 (see `geometry.narrow`).
    """

    name: str
    X: Points  # finite, but for NaN where `recipe.keeps_blanks`; distances under "precomputed"
    columns: tuple[str, ...]  # of X
    kept: Indices  # the input rows that are in X
    input_rows: int
    recipe: Recipe  # for `load_like`
    blanks: Floats  # for each feature, the share of the rows that came without a value
    weights: Floats | None = None  # one per row of X, positive
    labels: Labels | None = None  # one per row of X
    label_names: tuple[str, ...] = ()  # by code
    other_labels: tuple[Labels, ...] = ()  # further reference labelings
    true_k: tuple[int, ...] = ()
    ids: list[str] | None = None  # one per input row
    id_name: str | None = None
    prose: list[str] | None = None  # in place of ids: it matches other tables, and is not stored
    roles: dict[str, str] = field(default_factory=dict)  # id, label, feature or ignored
    notes: list[str] = field(default_factory=list)
    graph: Points | None = None  # symmetric sparse weights between the rows of X
    unused: Table | None = None  # the input's columns that are neither features nor the id
    text_column: str | None = None
    known_column: str | None = None
    originals: Originals | None = None  # such as the genes, where `dataset.obsm` was clustered

    @cached_property
    def version(self) -> str:
        """The identity of the content, whatever its name, path or file format."""
        dense = isinstance(self.X, np.ndarray)
        about = [self.X.shape, dense, self.columns, self.ids, self.input_rows, self.label_names]
        # Variables follow from X and its names, unless a column only looks like a category's.
        if any("=" in name for name in self.recipe.features if name not in self.recipe.levels):
            about.append([astuple(each) for each in self.variables])
        if self.other_labels:
            about.append(len(self.other_labels))
        content = hashlib.sha256(canonical(about).encode())
        wholes = [self.kept, self.labels, *self.other_labels]
        wholes += [] if dense else [self.X.indptr, self.X.indices]
        numbers = [self.X if dense else self.X.data]
        numbers += [] if self.weights is None else [self.weights]
        if self.graph is not None:
            wholes += [self.graph.indptr, self.graph.indices]
            numbers.append(self.graph.data)
        for values in numbers:
            for block in np.array_split(values.ravel(), 1 + values.size // 2**16):
                content.update(np.add(block, 0, dtype=np.float64))  # adding 0 turns -0 into 0
        for whole in wholes:
            if whole is not None:
                content.update(np.ascontiguousarray(whole, np.int64).data)
        return content.hexdigest()[:16]

    @property
    def references(self) -> Labels | None:
        """Every reference labeling, one in each row."""
        return None if self.labels is None else np.array([self.labels, *self.other_labels])

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """The input columns behind those of X. Sparse or very wide data may have none."""
        return variables_of(self.X, self.recipe)

    @cached_property
    def features(self) -> tuple[Attribute, ...]:
        """The clustered columns in the user's units. For sparse data use `recipe.decode(X)`."""
        return feature_attributes(self.X, self.recipe)

    @cached_property
    def others(self) -> tuple[Attribute, ...]:
        """The numbers, categories and dates that were not clustered on."""
        if self.unused is None:
            return ()
        names = [
            name
            for name in self.unused.columns
            if name not in (self.text_column, self.known_column, self.recipe.weight)
        ]
        return other_attributes(self.unused.only(names).at(self.kept))

    @cached_property
    def texts(self) -> list[str] | None:
        """The column `dataset.text`, for each row of X."""
        if self.unused is None or self.text_column is None:
            return None
        return self.unused.only([self.text_column]).at(self.kept).texts(self.text_column)

    @cached_property
    def known(self) -> dict[int, str]:
        """By row of X, the kinds in `dataset.known`."""
        if self.unused is None or (name := self.known_column) is None:
            return {}
        kinds = known_kinds(self.unused.only([name]).at(self.kept).columns[name])
        # As a cluster's name, a bare number would pass for a cluster's number.
        return {row: f"{name} {kind}" if kind.isdecimal() else kind for row, kind in kinds.items()}

    def graph_after(self, transform: Transform) -> Points | None:
        """The graph to cluster on. One found in the file does not describe transformed rows."""
        was_chosen = self.recipe.graph and self.recipe.graph.was_chosen
        return self.graph if was_chosen or not transform.steps else None
