"""The ways in: a spec, a Python object, new rows for an earlier dataset, or a bare table."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..common.base import InputError, Points, listed
from ..geometry.metrics import get_metric
from .applicable import refuse_idle_settings
from .bundled import read_bundled
from .columns.circles import declared_periods, longitude_of, with_clock_hours
from .columns.matrix_roles import as_table, only_genes, select_from_matrix, with_columns
from .columns.missing import matrix_without_codes
from .columns.pivoting import pivoted, with_steps
from .columns.prose import is_prose
from .columns.recipe import Recipe
from .columns.tabular import select_columns, select_like
from .columns.turning import transposed
from .dataset import Dataset
from .finishing import finish, finish_like
from .imported.alignment import in_order_of
from .imported.distances import unfolded
from .imported.graphs import GivenGraph
from .imported.joining import codes_among, own_settings, read_joined, with_joined
from .matrix import Matrix, as_points
from .readers.anndata import is_anndata
from .readers.cells import decimal_marks
from .readers.files import is_graph_file, split_name
from .readers.flags import without_flags
from .readers.genepattern import find_cls, read_cls
from .readers.limits import check_shape
from .readers.sources import collected, read_file, read_labels, read_object
from .readers.summaries import without_summaries
from .readers.table import Column, Table, find_name, words_of
from .readers.vectors import with_vectors_spread
from .spec import DatasetSpec

OWN_METRICS = {"gower": "mostly answers in words", "haversine": "places"}


def load(spec: DatasetSpec, metric: str = "euclidean", or_else: Collection[str] = ()) -> Dataset:
    """The file, generated data or bundled set that `spec` names.

    Its columns may call for one of the metrics `or_else`. Its recipe has the one in use.
    """
    if not (spec.path or spec.generator or spec.bundled):
        raise InputError("A dataset needs dataset.path, dataset.generator or dataset.bundled.")
    refuse_idle_settings(spec, metric)
    if spec.path:
        path = Path(spec.path).expanduser()
        source = read_file(path, spec, not get_metric(metric).has_coordinates)
        return _build(source, split_name(path)[0], spec, metric, path=path, or_else=or_else)
    if spec.generator:
        return _generate(spec.generator, spec, metric)
    return _build(read_bundled(str(spec.bundled)), str(spec.bundled), spec, metric)


def from_python(
    X: Any,
    spec: DatasetSpec,
    metric: str = "euclidean",
    labels: Any = None,
    or_else: Collection[str] = (),
) -> Dataset:
    """An array, list, DataFrame, sparse matrix or AnnData, which may be shared but not changed."""

    def in_order(ids: list[str] | None) -> Column:
        return read_labels(in_order_of(X, labels, ids))

    if labels is not None and spec.label:
        raise InputError("dataset.label has no effect beside the one given in Python.")
    source = read_object(X := collected(X), spec)
    shape = "anndata" if is_anndata(X) else "table" if isinstance(source, Table) else "matrix"
    refuse_idle_settings(spec, metric, shape)
    return _build(
        source, "data", spec, metric, None if labels is None else in_order, or_else=or_else
    )


def load_like(source: Any, recipe: Recipe, **layout: Any) -> Dataset:
    """New rows, from a file or an object, in the columns and on the scales of a `recipe`.

    `layout` holds the file's own settings, such as its sheet. Every row may have been left out.
    """
    if not get_metric(recipe.metric).has_coordinates:
        raise InputError("New rows cannot be placed among data that were given as distances.")
    names, path = recipe.names, None
    numbered = names and all(map(decimal_marks, names[:20])) and not recipe.transpose
    spec = DatasetSpec(transpose=recipe.transpose, header=True if numbered else None, graph=False)
    spec = replace(spec, **{"obsm": recipe.obsm, "layer": recipe.layer, **layout})
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        refuse_idle_settings(DatasetSpec(path=str(path), **layout), recipe.metric)
    data = read_file(path, spec) if path else read_object(_as_rows(collected(source), recipe), spec)
    if (
        isinstance(data, Table)
        and recipe.pivot
        and words_of(recipe.pivot) in map(words_of, data.columns)
    ):
        spec = replace(spec, pivot=recipe.pivot, id=recipe.id)
    data = _objects(data, spec, recipe.metric, path)
    if isinstance(data, Table):
        data = with_steps(data, recipe.features) if spec.pivot else data
        data = with_clock_hours(data, [name for name in recipe.circles if name in data.columns])[0]
    if isinstance(data, Matrix) and names and _needs_selecting(data, recipe):
        data = as_table(data) if isinstance(data.values, np.ndarray) else with_columns(data, names)
    matrix = select_like(data, recipe) if isinstance(data, Table) else data
    if (width := matrix.values.shape[1]) != recipe.width:
        raise InputError(f"The new rows have {width:,} columns of numbers, not {recipe.width:,}.")
    matrix = replace(matrix, names=names, labels=None)
    if isinstance(data, Matrix):
        matrix = matrix_without_codes(matrix, recipe.missing_values, recipe.inputs)
    return finish_like(matrix, split_name(path)[0] if path else "data", recipe)


def translated(X: Points, read_by: Recipe, recipe: Recipe) -> Dataset:
    """Rows of one version of a dataset, as new rows for the `recipe` of another."""
    place = {name: j for j, name in enumerate(read_by.features)}
    for name in recipe.features:
        if name not in place or (name in recipe.levels) != (name in read_by.levels):
            raise InputError(f"The versions differ in the column {name!r}.")
    values = read_by.decode(X)[:, [place[name] for name in recipe.features]]
    for j, name in enumerate(recipe.features if recipe.levels else ()):
        if name in recipe.levels:
            code = {level: c for c, level in enumerate(recipe.levels[name])}
            codes = np.array([*(code.get(level, -1) for level in read_by.levels[name]), np.nan])
            values[:, j] = codes[np.nan_to_num(values[:, j], nan=-1).astype(int)]
    return finish_like(Matrix(as_points(values), recipe.names, recipe.levels), "data", recipe)


def _as_rows(source: Any, recipe: Recipe) -> Any:
    """A single new row as a table of one."""
    if hasattr(source, "columns") or hasattr(source, "tocsr") or is_anndata(source):
        return source
    if hasattr(source, "to_frame") and recipe.width > 1:  # one row of a DataFrame
        return source.to_frame().T
    if isinstance(source, dict):
        has_columns = all(np.ndim(each) for each in source.values())
        has_vectors = any(f"{name}_1" in recipe.features for name in source)
        is_vector = has_vectors and max(map(np.ndim, source.values())) == 1
        return source if has_columns and not is_vector else [source]
    is_one = recipe.width > 1 and len(source) and np.isscalar(next(iter(source)))
    return [source] if is_one else source


def _build(
    source: Table | Matrix,
    name: str,
    spec: DatasetSpec,
    metric: str,
    labels: Callable[[list[str] | None], Column] | None = None,  # given the rows' ids
    path: Path | None = None,
    or_else: Collection[str] = (),
) -> Dataset:
    if cls := find_cls(path, spec.label):
        classes = read_cls(cls)
        labels, spec = lambda ids: classes, replace(spec, label=None)
    if isinstance(source, Table) and not source.n:
        raise InputError("There are no data: the table has no rows.")
    if isinstance(source, Matrix) and spec.features is None:
        source = only_genes(source)
    source = _objects(source, spec, metric, path)
    if aside := [name for name in (spec.known, spec.weight) if name]:
        spec = replace(spec, ignore=[*listed(spec.ignore), *aside])
    if spec.circular and isinstance(source, Table) and not spec.join:
        given = declared_periods(spec.circular)
        source, clocks = with_clock_hours(source, list(given))
        spec = replace(spec, circular=given | dict.fromkeys(clocks, 24))
    joined = read_joined(spec, source)
    own = own_settings(spec, source, joined)
    if isinstance(source, Table):
        matrix = select_columns(source, own, metric, labels is not None or bool(spec.label))
    else:
        matrix = select_from_matrix(source, own, metric)
    if not get_metric(metric).has_coordinates:
        matrix = unfolded(matrix)
    if spec.id is False:
        matrix.ids = matrix.id_name = None
    if not spec.id:
        matrix = _without_prose_ids(matrix, metric)
    if labels is not None:
        matrix.labels = _of_objects(labels(matrix.ids or matrix.prose), matrix)
    if joined:
        matrix = with_joined(matrix, joined, spec, own, metric)
        spec = replace(spec, missing_values=codes_among(spec, matrix.inputs))
    if cls:
        matrix.notes.append(f"The known classes are from {cls.name}.")
    if is_graph_file(spec.graph):
        stored = read_file(Path(str(spec.graph)).expanduser(), DatasetSpec())
        matrix.graph = GivenGraph(stored.values if isinstance(stored, Matrix) else stored)
    decimal = source.decimal if isinstance(source, Table) else None
    wanted = "gower" if matrix.is_worded else "haversine" if longitude_of(matrix) else ""
    if wanted in or_else and not (wanted == "haversine" and spec.circular):
        metric = wanted
    if metric == wanted and metric in OWN_METRICS:
        matrix.notes.append(f"The columns are {OWN_METRICS[metric]}, compared by metric={metric}.")
    dataset = finish(matrix, spec.name or name, spec, metric, decimal)
    if not spec.known:
        return dataset
    return replace(
        dataset, known_column=find_name(spec.known, (matrix.unused or Table({})).columns)
    )


def _without_prose_ids(matrix: Matrix, metric: str) -> Matrix:
    """An index, or a header that names objects, can hold sentences as a column can."""
    if not get_metric(metric).has_coordinates and is_prose(matrix.names or []):
        matrix = replace(matrix, names=None, roles={})
    if not (matrix.ids and is_prose(matrix.ids)):
        return matrix
    note = "The rows' names are prose, so they are not kept as ids; dataset.id overrides this."
    return replace(matrix, ids=None, id_name=None, prose=matrix.ids, notes=[*matrix.notes, note])


def _of_objects(labels: Column, matrix: Matrix) -> Column:
    if len(labels) == matrix.input_rows:
        return labels.take(matrix.places)
    if len(labels) != matrix.values.shape[0]:
        raise InputError(
            f"There are {len(labels):,} labels for {matrix.input_rows:,} rows. Give one per row."
        )
    return labels


def _needs_selecting(matrix: Matrix, recipe: Recipe) -> bool:
    if matrix.names:
        return matrix.names != recipe.names or bool(recipe.levels)
    return bool(recipe.levels) or matrix.values.shape[1] != recipe.width


def _objects(
    source: Table | Matrix, spec: DatasetSpec, metric: str, path: Path | None
) -> Table | Matrix:
    """The source with a row for each object: turned if need be, and without totals or notes."""
    is_gct = path is not None and split_name(path)[1] == ".gct"
    is_turned = is_gct if spec.transpose is None else spec.transpose
    if isinstance(source, Matrix):
        if not is_turned:
            return source
        id_name = "id" if source.names else None
        turned = as_points(source.values.T)
        return Matrix(turned, source.ids, ids=source.names, id_name=id_name, notes=source.notes)
    if is_gct:  # which has announced its size
        return transposed(source) if is_turned else source
    distances = not get_metric(metric).has_coordinates
    if is_turned:
        source = transposed(without_summaries(source, distances, "before turning the table"))
    table = with_vectors_spread(without_summaries(without_flags(source), distances))
    return pivoted(table, spec.pivot, spec.id) if spec.pivot else table


def _generate(generator: str, spec: DatasetSpec, metric: str) -> Dataset:
    from .generators import generate

    sizes = {"n": spec.n, "m": spec.m, "k": spec.k}
    params = {key: value for key, value in sizes.items() if value is not None} | dict(spec.params)
    check_shape(spec.n or 100, spec.m or 2)  # before anything that large is made
    made = generate(generator, spec.seed or 0, **params)
    shown = dict(sorted(params.items())) | ({"seed": spec.seed} if spec.seed else {})
    settings = ",".join(f"{key}={value}" for key, value in shown.items())
    name = f"{generator}({settings})" if settings else generator
    spec = replace(spec, true_k=made.k if spec.true_k is None else spec.true_k)
    return _build(Matrix(as_points(made.X), labels=made.labels), name, spec, metric)
