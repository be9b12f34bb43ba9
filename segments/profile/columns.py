"""Any one column of the input, clustered or not, and each cluster's share of its total."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...common.base import Indices, InputError
from ...geometry.narrow import as_array
from ..clustering import Clustering
from ..data import ClusteredData

if TYPE_CHECKING:
    from ...datasets import Attribute


def column_of(data: ClusteredData, column: str, rows: Indices) -> Attribute:
    """Its values in some of the rows that `data` has."""
    from ...datasets.columns.attributes import Attribute, any_attribute, feature_attribute
    from ...datasets.readers.table import find_name

    dataset, recipe = data.dataset, data.recipe
    features = recipe.features if data.has_coordinates else []
    others = [*dataset.unused.columns] if dataset and dataset.unused else []
    try:
        name = find_name(column, [*features, *others])
    except InputError as error:
        genes = dataset and dataset.originals and dataset.originals(dataset.kept[rows])
        if genes and column in genes[0]:
            values = as_array(genes[1][:, [genes[0].index(column)]])[:, 0]
            return Attribute(column, "number", values)
        raise InputError(f"{error} {data.lack}".strip()) from None
    if dataset and dataset.unused and name not in features:
        found = any_attribute(dataset.unused.only([name]).at(dataset.kept), name)
        return replace(found, values=found.values[rows])
    values = recipe.decode(dataset.X if dataset else data.values(rows))[:, [features.index(name)]]
    return feature_attribute(name, as_array(values)[rows if dataset else ..., 0], recipe)


def shares_of_total(clustering: Clustering, column: str) -> tuple[str, list[float]]:
    """The column's own name, and the shares. They are of all the clustered rows, noise included."""
    data = clustering.data
    if len(data.rows) < data.n:
        raise InputError(f"{data.lack} So there is no total of {column!r}.")
    found = column_of(data, column, data.rows)
    if found.kind != "number":
        raise InputError(f"Column {found.name!r} holds no amounts, so it has no total.")
    is_plain = data.weights is None or found.name == data.recipe.weight
    values = np.nan_to_num(found.values) * (1 if is_plain else data.weights)
    sums = np.bincount(clustering.labels + 1, values, clustering.k + 1)
    if not 0 < sums.sum() < np.inf:
        raise InputError(f"Column {found.name!r} adds up to {sums.sum():g}, which has no shares.")
    return found.name, (sums[1:] / sums.sum()).tolist()
