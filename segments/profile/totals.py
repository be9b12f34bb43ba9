"""Each cluster's share of a column's total, such as revenue."""

import numpy as np

from ...common.base import Floats, InputError
from ...geometry.narrow import as_array
from ..clustering import Clustering
from ..data import ClusteredData


def shares_of_total(clustering: Clustering, column: str) -> tuple[str, list[float]]:
    """The column's own name, and the shares. They are of all the clustered rows, noise included."""
    name, values = _column(clustering.data, column)
    sums = np.bincount(clustering.labels + 1, np.nan_to_num(values), clustering.k + 1)
    if not 0 < sums.sum() < np.inf:
        raise InputError(f"Column {name!r} adds up to {sums.sum():g}, which has no shares.")
    return name, (sums[1:] / sums.sum()).tolist()


def _column(data: ClusteredData, column: str) -> tuple[str, Floats]:
    from ...datasets.readers.table import find_name

    dataset, recipe = data.dataset, data.recipe
    if len(data.rows) < data.n:
        raise InputError(f"{data.lack} So there is no total of {column!r}.")
    features = recipe.features if data.has_coordinates else []
    unused = dataset.unused if dataset else None
    try:
        name = find_name(column, [*features, *(unused.columns if unused else ())])
    except InputError as error:
        raise InputError(f"{error} {data.lack}".strip()) from None
    is_text = unused and name in unused.columns and not unused.is_numeric(name)
    if is_text or name in recipe.levels or name in recipe.date_formats:
        raise InputError(f"Column {name!r} holds no amounts, so it has no total.")
    if dataset and unused and name not in features:
        return name, unused.only([name]).at(dataset.kept).numbers(name)
    X = dataset.X if dataset else data.values(data.rows)
    return name, as_array(recipe.decode(X)[:, [features.index(name)]])[:, 0]
