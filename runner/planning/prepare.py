"""A dataset made ready for clustering, and the record of how."""

from dataclasses import dataclass

import numpy as np

from ...common.base import InputError, Points, digest
from ...common.combinations import Meaningless
from ...datasets import Dataset, Transform, dominant_column_note, fit_preprocessing
from ...datasets.preprocessing.blurring import blurred_recipe, blurred_transform
from ...datasets.sampling import shared_sample
from ...geometry.metrics import get_metric
from ...geometry.narrow import widened
from ...geometry.space import Space, make_space
from ...geometry.variables import Variable
from ...segments.preparation import DatasetRecord, PreparationRecord, StoredSample
from ..spec.schema import Spec

PREPROCESSING_VERSION = 1  # raised when a step's results change
SAMPLE_ROWS, SAMPLE_CELLS = 5_000, 2_000_000  # the most of the data that is stored
MIN_SAMPLE_ROWS = 200  # however wide the rows are


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    X: Points
    record: PreparationRecord
    content: str  # the identity of X with its metric
    variables: tuple[Variable, ...]  # of X
    graph: Points | None
    file_stamp: str | None
    transform: Transform

    def space(self) -> Space:
        return make_space(
            self.X, self.record.metric, self.variables, self.graph, self.dataset.weights
        )


def preprocessed(dataset: Dataset, spec: Spec) -> tuple[Points, Transform]:
    return fit_preprocessing(dataset.X, spec.preprocess, spec.metric, dataset.columns, spec.seed)


def content_of(version: str, spec: Spec, transform: Transform) -> str:
    """The identity of that version of a dataset, preprocessed, with its metric."""
    name = spec.preprocess.name
    return digest(version, name, PREPROCESSING_VERSION, spec.metric, *transform.identities)


def prepare(
    dataset: Dataset,
    spec: Spec,
    file_stamp: str | None = None,
    done: tuple[Points, Transform] | None = None,
) -> Prepared:
    """`done` is what `preprocessed` gave, if that is at hand."""
    preprocess, metric = spec.preprocess, spec.metric
    X, transform = done or preprocessed(dataset, spec)
    recipe, learnt = dataset.recipe, transform
    if not spec.store_rows:
        recipe, learnt = blurred_recipe(recipe), blurred_transform(transform, dataset.X)
    notes = list(dataset.notes)
    in_own_units = get_metric(metric).in_own_units and preprocess.name == "none"
    if in_own_units and (note := dominant_column_note(X, dataset.columns)):
        notes.append(note)
    content = content_of(dataset.version, spec, transform)
    stored = DatasetRecord(
        dataset.version,
        list(dataset.columns),
        dataset.input_rows,
        dataset.kept,
        dataset.labels,
        list(dataset.label_names),
        dataset.id_name,
        dataset.ids,
    )
    record = PreparationRecord(
        digest(content, dataset.roles, notes, recipe.to_json(), *privacy_key(spec)),
        stored,
        preprocess.name,
        metric,
        dataset.roles,
        notes,
        recipe.to_json(),
        learnt.to_arrays(),
        _sample(dataset, X, metric),
        spec.store_rows,
    )
    variables, graph = transform.variables(dataset.variables), dataset.graph_after(transform)
    return Prepared(dataset, X, record, content, variables, graph, file_stamp, transform)


def privacy_key(spec: Spec) -> list[str]:
    """What sets apart the keys of work that keeps no rows, and so stores other things."""
    return [] if spec.store_rows else ["blurred means"]


def _sample(dataset: Dataset, X: Points, metric: str) -> StoredSample:
    values, n = dataset.X, X.shape[0]
    has_coordinates = get_metric(metric).has_coordinates
    # A sample of a distance matrix is square.
    cells_per_row = max(values.size / n, 1) if has_coordinates else SAMPLE_CELLS**0.5
    size = min(n, SAMPLE_ROWS, max(int(SAMPLE_CELLS / cells_per_row), MIN_SAMPLE_ROWS))
    rows = shared_sample(dataset, size)
    shown = widened(values[rows if has_coordinates else np.ix_(rows, rows)])
    unchanged = X is values and not get_metric(metric).unit_rows
    try:
        points = shown if unchanged else make_space(X[rows], metric).points
        return StoredSample(rows, shown, points, dataset.blanks, dataset.weights)
    except InputError as error:  # the metric refuses what the steps made
        raise Meaningless(str(error)) from None
