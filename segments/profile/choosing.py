"""Which rows and columns of a clustering are profiled. Samples bound every step."""

import re
from dataclasses import replace

import numpy as np

from ...common.base import Indices, Labels, Points
from ...datasets.columns.attributes import (
    Attribute,
    as_answers,
    feature_attributes,
    is_stepped,
    variables_of,
)
from ...geometry.assigning.exemplars import FEWEST_IN_A_MEAN
from ...geometry.models.latent_classes import refine_latent_classes
from ...geometry.narrow import as_array
from ...geometry.space import make_space
from ..clustering import Clustering
from ..data import ClusteredData
from ..description import Feature, SeriesProfile
from .features import Rows, features_of, marker_columns
from .series import series_columns, series_of

PROFILED_ROWS, PROFILED_CELLS, FEWEST_PROFILED = 50_000, 1_000_000, 2_000
MOST_COLUMNS = 100  # of more, only each cluster's markers are profiled
FEW_COLUMNS = 16  # fewer are never taken for the axes of an embedding
AXIS = re.compile(r"(emb\w*?|vec\w*?|dim|pc|latent|umap)[ _.]?\d+", re.IGNORECASE)


def profiled_rows(data: ClusteredData) -> Indices:
    return data.some(int(np.clip(PROFILED_CELLS / data.row_cells, FEWEST_PROFILED, PROFILED_ROWS)))


def own_features(clustering: Clustering) -> tuple[list[Feature], list[list[str]]]:
    """The profile of the clustered columns and, if they are many, each cluster's markers."""
    data, k = clustering.data, clustering.k
    recipe, rows = data.recipe, profiled_rows(data)
    if not len(rows) or not k or not has_meaningful_columns(data):
        return [], []
    values, own = data.values(rows), _own_rows(clustering, rows)
    is_survey = recipe.levels or recipe.answers
    if not (is_survey or (isinstance(values, np.ndarray) and recipe.width <= MOST_COLUMNS)):
        return _by_columns(recipe.features, recipe.decode(values), own, True)
    attributes = feature_attributes(values, recipe)
    if _are_latent_classes(clustering):
        attributes = tuple(as_answers(each) if _has_steps(each) else each for each in attributes)
    return features_of(attributes, own, True), []


def _has_steps(column: Attribute) -> bool:
    """Whether latent classes take its numbers as answers. Flags are shares already."""
    is_number = column.kind == "number" and not column.circle
    return (
        is_number
        and is_stepped(column.values, True)
        and not set(column.values[np.isfinite(column.values)]) <= {0, 1}
    )


def _own_rows(clustering: Clustering, rows: Indices) -> Rows:
    data = clustering.data
    # A summary of a few rows gives them away, unless the database may hold them in any case.
    fewest = np.full(clustering.k, 1 if len(data.storable) == data.n else FEWEST_IN_A_MEAN)
    return Rows.of(clustering.labels[rows], fewest, data.weights_of(rows))


def _other_rows(data: ClusteredData, labels: Labels, k: int, rows: Indices) -> Rows:
    """For columns that the database never holds."""
    return Rows.of(labels[rows], np.full(k, FEWEST_IN_A_MEAN), data.weights_of(rows))


def own_series(clustering: Clustering) -> SeriesProfile | None:
    data, rows = clustering.data, profiled_rows(clustering.data)
    if not (len(rows) and clustering.k and has_meaningful_columns(data)):
        return None
    values = data.recipe.decode(data.values(rows))
    if not isinstance(values, np.ndarray) or (steps := series_columns(values, data.recipe)) is None:
        return None
    names = np.take(data.recipe.features, steps).tolist()
    return series_of(values[:, steps], names, _own_rows(clustering, rows))


def gene_features(
    data: ClusteredData, labels: Labels, k: int
) -> tuple[list[Feature], list[list[str]]]:
    """The same for the columns from which the clustered embedding was made."""
    dataset, rows = data.dataset, data.some(min(max(FEWEST_PROFILED, 100 * k), 5_000))
    if not (
        k and dataset and dataset.originals and (found := dataset.originals(dataset.kept[rows]))
    ):
        return [], []
    return _by_columns(*found, _other_rows(data, labels, k, rows), False)


def _by_columns(
    names: list[str], values: Points, rows: Rows, clustered: bool
) -> tuple[list[Feature], list[list[str]]]:
    """Of many columns, only the markers are profiled."""
    k, shown, markers = rows.k, np.arange(len(names)), []
    if len(names) > MOST_COLUMNS:
        has_enough = rows.are_enough & (k > 1)
        found = [
            top if ok else top[:0]
            for top, ok in zip(marker_columns(values, rows.labels, k), has_enough)
        ]
        markers = [[names[j] for j in top] for top in found]
        shown = np.unique(np.concatenate([top[: max(MOST_COLUMNS // k, 1)] for top in found]))
    columns = as_array(values[:, shown]).T
    attributes = [Attribute(names[j], "number", each) for j, each in zip(shown, columns)]
    return features_of(attributes, rows, clustered), markers


def has_meaningful_columns(data: ClusteredData) -> bool:
    """Distances have no columns, and an embedding's tell a reader nothing."""
    recipe = data.preparation.recipe
    if not data.has_coordinates or recipe.obsm:
        return False
    if recipe.width < FEW_COLUMNS:
        return True
    is_numbered = len({name.rstrip("0123456789") for name in recipe.features}) == 1
    return not (is_numbered and (data.has_texts or AXIS.fullmatch(recipe.features[0])))


def other_features(data: ClusteredData, labels: Labels, k: int) -> list[Feature]:
    if not data.dataset or not k:
        return []
    others = data.dataset.others[: 10 * MOST_COLUMNS]
    rows = data.some(min(PROFILED_ROWS, max(PROFILED_CELLS // (len(others) + 1), FEWEST_PROFILED)))
    attributes = [replace(each, values=each.values[rows]) for each in others]
    return features_of(attributes, _other_rows(data, labels, k, rows), False)


def entropy_note(clustering: Clustering) -> list[str]:
    data = clustering.data
    if not (_are_latent_classes(clustering) and len(rows := profiled_rows(data))):
        return []
    X, recipe = data.values(rows), data.recipe
    space = make_space(X, recipe.metric, variables_of(X, recipe), weights=data.weights_of(rows))
    entropy = refine_latent_classes(space, clustering.labels[rows]).entropy
    return [f"The classes' entropy is {entropy:.2f}, where 1 would leave no row's class in doubt."]


def _are_latent_classes(clustering: Clustering) -> bool:
    return clustering.origin.clusterer == "latent_class" and clustering.k > 1
