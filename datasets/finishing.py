"""The last steps of all input: missing values settled, categories encoded, labels attached."""

import unicodedata
from dataclasses import replace
from typing import Any

import numpy as np

from ..common.base import NOISE, Indices, InputError, Labels, Points, listed, unknown
from ..common.wording import counted, listing
from ..geometry.metrics import get_metric
from ..geometry.narrow import is_narrow, widened
from .columns.attributes import variables_of
from .columns.circles import circles_notes, circles_of
from .columns.missing import (
    blank_shares,
    declared_codes,
    likely_codes_note,
    no_values,
    settle_missing,
    typical_values,
)
from .columns.recipe import GraphOrigin, Recipe, Scales
from .columns.weights import as_used, given_weights
from .dataset import Dataset
from .imported.distances import checked_distances, looks_like_distances
from .imported.graphs import UNUSED_GRAPH, GivenGraph, graph_of_rows
from .matrix import Matrix
from .readers.table import Column, as_texts, factorize
from .spec import DatasetSpec


def finish(
    matrix: Matrix, name: str, spec: DatasetSpec, metric: str, decimal: str | None = None
) -> Dataset:
    _require_data(matrix)
    # Single precision would round the fills and the scales.
    if spec.missing == "impute" or spec.circular or not get_metric(metric).takes_narrow:
        matrix = replace(matrix, values=widened(matrix.values))
    recipe, notes = _recipe(matrix, spec, metric, decimal), list(matrix.notes)
    weights = None
    if get_metric(metric).has_coordinates:
        notes += likely_codes_note(matrix) + circles_notes(matrix, recipe.circles, metric)
        X, rows = settle_missing(matrix, recipe, False, notes)
        if not len(rows):
            raise InputError("There are no data: every row is blank.")
        if spec.weight:
            column, given = given_weights(matrix, spec.weight)
            has_weight, recipe = given[rows] > 0, replace(recipe, weight=column)
            if left := int(np.count_nonzero(~has_weight)):
                notes.append(f"Left out {counted(left, 'row')} whose {column} is blank or 0.")
                X, rows = X[has_weight], rows[has_weight]
            weights, note = as_used(column, given[rows])
            notes.append(note)
        if get_metric(metric).mixed_columns:
            recipe = replace(recipe, gower=_gower_scales(X, recipe))
        X = recipe.encode(X)
        if looks_like_distances(X):
            notes.append("This looks like a distance matrix. If it is, add metric=precomputed.")
    else:
        ids = matrix.ids and [matrix.ids[place] for place in matrix.places]
        X = checked_distances(matrix.values, ids)
        rows = np.arange(len(X))
    references = _references(matrix, rows, spec.noise_label, notes)
    labels, label_names = references[0] if references else (None, ())
    ks = tuple(dict.fromkeys(len(names) for _, names in references))
    if graph := _suitable_graph(matrix, metric, len(rows) == matrix.input_rows, notes):
        recipe = replace(recipe, graph=GraphOrigin(not graph.metric, graph.neighbours))
    dataset = _dataset(name, matrix, X, rows, recipe, notes)
    return replace(
        dataset,
        weights=weights,
        labels=labels,
        label_names=label_names,
        other_labels=tuple(codes for codes, _ in references[1:]),
        true_k=_accepted_k(spec.true_k) or ks,
        graph=graph_of_rows(graph, dataset.input_rows, dataset.kept) if graph else None,
    )


def finish_like(matrix: Matrix, name: str, recipe: Recipe) -> Dataset:
    """New rows for an earlier dataset. Nothing is learnt from them."""
    _require_data(matrix)
    if recipe.fills is not None or recipe.circles or not get_metric(recipe.metric).takes_narrow:
        matrix = replace(matrix, values=widened(matrix.values))
    notes = list(matrix.notes)
    X, rows = settle_missing(matrix, recipe, True, notes)
    return _dataset(name, matrix, recipe.encode(X), rows, recipe, notes)


def _suitable_graph(
    matrix: Matrix, metric: str, has_all_rows: bool, notes: list[str]
) -> GivenGraph | None:
    graph = matrix.graph
    if graph is None or graph.metric is None:
        return graph
    if graph.metric != metric or graph.columns != matrix.names or not has_all_rows:
        notes.append(UNUSED_GRAPH)
        return None
    notes.append(
        "Where neighbours are needed, the stored graph is used unless the data are preprocessed; "
        "dataset.graph=false makes a new one."
    )
    return graph


def _require_data(matrix: Matrix) -> None:
    n, m = matrix.values.shape
    if not (n and m):
        raise InputError(f"There are no data: {counted(n, 'row')} and {counted(m, 'column')}.")


def _dataset(
    name: str, matrix: Matrix, X: Points, rows: Indices, recipe: Recipe, notes: list[str]
) -> Dataset:
    if recipe.keeps_blanks and np.isnan(X).any():
        from ..geometry.blanks import mark_blanks

        X = mark_blanks(X, variables_of(X, recipe))
    is_complete = len(rows) == matrix.values.shape[0] and not (recipe.fills or recipe.keeps_blanks)
    return Dataset(
        name=name,
        X=X if is_narrow(X) else widened(X),  # few rows may be left of many
        columns=tuple(recipe.columns),
        kept=matrix.places[rows],
        input_rows=matrix.input_rows,
        recipe=recipe,
        blanks=np.zeros(recipe.width) if is_complete else blank_shares(matrix.values),
        ids=matrix.ids,
        id_name=matrix.id_name,
        prose=matrix.prose,
        roles=matrix.roles or dict.fromkeys(matrix.features, "feature"),
        notes=notes,
        unused=matrix.unused,
        text_column=matrix.text_column,
        originals=matrix.originals,
    )


def _recipe(matrix: Matrix, spec: DatasetSpec, metric: str, decimal: str | None) -> Recipe:
    if spec.missing not in (None, "drop", "impute"):
        raise unknown("dataset.missing", spec.missing, ["drop", "impute"])
    takes_blanks = get_metric(metric).mixed_columns and isinstance(matrix.values, np.ndarray)
    circles = circles_of(matrix, spec.circular, metric)
    return Recipe(
        metric=metric,
        width=matrix.values.shape[1],
        names=matrix.names,
        levels=matrix.levels,
        one_hot=not get_metric(metric).compares_codes,
        fills=typical_values(matrix, circles) if spec.missing == "impute" else None,
        keeps_blanks=takes_blanks and spec.missing is None,
        missing_values=declared_codes(spec.missing_values) | matrix.codes,
        units=matrix.units,
        date_formats=matrix.date_formats,
        circles=circles,
        answers=matrix.answers,
        scales=matrix.scales,
        questions=matrix.questions,
        pivot=spec.pivot,
        inputs=matrix.inputs,
        id=matrix.id_name,
        transpose=spec.transpose,
        decimal=decimal,
        obsm=spec.obsm,
        layer=spec.layer,
    )


def _gower_scales(X: Points, recipe: Recipe) -> Scales:
    """Gower (1971): each of the m features adds at most 1 / m to a distance."""
    m = recipe.width
    if isinstance(X, np.ndarray):
        low = np.fmin.reduce(X)
        spread = np.fmax.reduce(X) - low
    else:
        spread, low = (X.max(axis=0) - X.min(axis=0)).toarray().ravel(), np.zeros(m)
    if np.isnan(low).any():
        raise no_values(recipe.features[np.isnan(low).argmax()])
    weights = np.divide(1 / m, spread, out=np.zeros(m), where=spread > 0)
    for j, name in enumerate(recipe.features):
        if name in recipe.levels:  # two rows of different categories differ in two columns
            low[j], weights[j] = 0, 0.5 / m
        elif name in recipe.circles:  # no two points of the circle are farther apart than this
            low[j], weights[j] = 0, np.pi / (2**0.5 * recipe.circles[name][1] * m)
    return Scales(low.tolist(), weights.tolist())


def _accepted_k(setting: Any) -> tuple[int, ...]:
    values = listed(setting)
    if not all(str(k).isdecimal() and int(k) >= 1 for k in values):
        raise InputError(f"dataset.true_k must be one or more whole numbers, not {setting!r}.")
    return tuple(sorted({int(k) for k in values}))


def _references(
    matrix: Matrix, kept: Indices, noise_label: Any, notes: list[str]
) -> list[tuple[Labels, tuple[str, ...]]]:
    """The codes and the classes' names of each labeling that has a class."""
    if matrix.labels is None:
        if noise_label is not None:
            raise InputError("dataset.noise_label has no effect without labels. Set dataset.label.")
        return []
    if len(matrix.labelings) < 2:
        found = [_label_codes(matrix.labels, kept, noise_label, notes)]
    else:
        found = [
            _label_codes(column, kept, noise_label, notes, f" in {name}")
            for name, column in matrix.labelings.items()
        ]
        each = [f"{name} (k = {len(names)})" for name, (_, names) in zip(matrix.labelings, found)]
        notes.append(f"External measures take the best of the labelings {listing(each)}.")
    return [(codes, names) for codes, names in found if names]


def _label_codes(
    column: Column, kept: Indices, noise_label: Any, notes: list[str], where: str = ""
) -> tuple[Labels, tuple[str, ...]]:
    codes, names = factorize(column)
    codes = codes[kept]
    noise = as_texts(np.array(listed(noise_label), object))
    if noise_label is None and set(names) != {"-1", "1"}:
        noise = ["-1"]  # as DBSCAN marks noise; but -1 and 1 alone are two classes
    noise = [name.casefold() for name in noise]
    present = [c for c in np.unique(codes) if c >= 0 and names[c].casefold() not in noise]
    renumbered = np.full(len(names) + 1, NOISE, np.int32)
    renumbered[present] = np.arange(len(present))
    labels, names = renumbered[codes], [names[c] for c in present]
    if unlabelled := int(np.count_nonzero(labels == NOISE)):
        notes.append(f"The label{where} is blank or marks noise in {counted(unlabelled, 'row')}.")
    notes += near_duplicates_note(f"The labels{where}", names)
    return labels, tuple(names)


def near_duplicates_note(subject: str, values: list[str]) -> list[str]:
    """A note if two values may be one, typed in two ways. Case can matter, so both are kept."""
    seen: dict[str, str] = {}
    for value in values:
        first = seen.setdefault(unicodedata.normalize("NFKC", value).casefold().rstrip("."), value)
        if first != value:
            return [f"{subject} {first!r} and {value!r} are spelt differently, so count as two."]
    return []
