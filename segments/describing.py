"""Working out a clustering's description from its rows. Samples bound every step."""

import re
from dataclasses import replace

import numpy as np

from ..common.base import NOISE, Indices, Labels, Points
from ..datasets.columns.attributes import (
    Attribute,
    as_answers,
    feature_attributes,
    is_stepped,
    variables_of,
)
from ..geometry.assigning.exemplars import FEWEST_IN_A_MEAN
from ..geometry.labels import members
from ..geometry.models.latent_classes import refine_latent_classes
from ..geometry.narrow import as_array
from ..geometry.space import make_space
from .clustering import Clustering
from .data import ClusteredData
from .description import Cluster, Description, Feature, Series
from .membership.fitting import modelled_rows
from .preparation import PreparationRecord
from .profile.features import Rows, features_of, marker_columns, told_apart, traits
from .profile.series import series_columns, series_of
from .profile.terms import distinctive_terms
from .stability import stability_of

PROFILED_ROWS, PROFILED_CELLS, FEWEST_PROFILED = 50_000, 1_000_000, 2_000
TEXTS, EXAMPLES, LONGEST_EXAMPLE = 10_000, 3, 200
MOST_COLUMNS = 100
FEW_COLUMNS = 16
AXIS = re.compile(r"(emb\w*?|vec\w*?|dim|pc|latent|umap)[ _.]?\d+", re.IGNORECASE)


def describe(clustering: Clustering) -> Description:
    data, labels, k = clustering.data, clustering.labels, clustering.k
    rows, (features, markers) = _profiled_rows(data), own_features(clustering)
    genes, gene_markers = _gene_features(data, labels, k)
    others, series = _other_features(data, labels, k), _series(clustering)
    others = sorted(others + genes, key=lambda each: -each.explained) if genes else others
    markers = markers or gene_markers or [[] for _ in range(k)]
    terms, (stability, errors, stability_note) = _terms(data, labels, k), stability_of(clustering)
    words = [
        _in_words(terms[c], markers[c], traits(features, c), traits(others, c), k) for c in range(k)
    ]
    if series and k > 1:
        beside = [each for each in features if each.column not in series.steps]
        shapes = [
            ", ".join(filter(None, [own, traits(beside, c)])) for c, own in enumerate(series.shapes)
        ]
        words = [shape or text for shape, text in zip(shapes, words)]
    words = told_apart(words, features) if len(rows) else ["not described without the data"] * k
    clusters = [
        Cluster(
            id=name,
            size=size,
            share=clustering.shares[c],
            description=words[c],
            stability=_known(stability[c]),
            stability_error=_known(errors[c]),
            terms=terms[c],
            markers=markers[c],
            known_class=_known_class(data.preparation, labels, c),
        )
        for c, (name, size) in enumerate(zip(clustering.ids, clustering.sizes))
    ]
    notes = _notes(data, len(rows), len(labels), bool(features)) + _entropy_note(clustering)
    found = Description(
        clusters, features + others, len(labels) - sum(clustering.sizes), notes, stability_note
    )
    return _with_rows(replace(found, series=series), clustering)


def _notes(data: ClusteredData, profiled: int, n: int, has_columns: bool) -> list[str]:
    notes = []
    if not data.dataset:
        lacking = "the columns that were not clustered on are" if profiled else "all but sizes is"
        notes.append(f"{data.lack} So {lacking} missing.")
    if has_columns and profiled < n:
        notes.append(f"Medians and shares are from a sample of {profiled:,} of the {n:,} rows.")
    if data.weights is not None:
        notes.append(f"Shares and medians are weighted by {data.recipe.weight}; sizes count rows.")
    return notes


def _entropy_note(clustering: Clustering) -> list[str]:
    data = clustering.data
    if not (_are_latent_classes(clustering) and len(rows := _profiled_rows(data))):
        return []
    X, recipe = data.values(rows), data.recipe
    space = make_space(X, recipe.metric, variables_of(X, recipe), weights=data.weights_of(rows))
    entropy = refine_latent_classes(space, clustering.labels[rows]).entropy
    return [f"The classes' entropy is {entropy:.2f}, where 1 would leave no row's class in doubt."]


def _are_latent_classes(clustering: Clustering) -> bool:
    return clustering.origin.clusterer == "latent_class" and clustering.k > 1


def _in_words(terms: list[str], markers: list[str], own: str, others: str, k: int) -> str:
    marked = f"high {', '.join(markers[:3])}" if markers else ""
    unremarkable = "all the rows" if k == 1 else "nothing stands out"
    aside = others and f"{others} (not clustered on)"
    return ", ".join(terms[:4]) or marked or own or aside or unremarkable


def _profiled_rows(data: ClusteredData) -> Indices:
    return data.some(int(np.clip(PROFILED_CELLS / data.row_cells, FEWEST_PROFILED, PROFILED_ROWS)))


def own_features(clustering: Clustering) -> tuple[list[Feature], list[list[str]]]:
    """The profile of the clustered columns and, if they are many, each cluster's markers."""
    data, k = clustering.data, clustering.k
    recipe, rows = data.recipe, _profiled_rows(data)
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


def _series(clustering: Clustering) -> Series | None:
    data, rows = clustering.data, _profiled_rows(clustering.data)
    if not (len(rows) and clustering.k and has_meaningful_columns(data)):
        return None
    values = data.recipe.decode(data.values(rows))
    if not isinstance(values, np.ndarray) or (steps := series_columns(values, data.recipe)) is None:
        return None
    names = np.take(data.recipe.features, steps).tolist()
    return series_of(values[:, steps], names, _own_rows(clustering, rows))


def _gene_features(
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


def _other_features(data: ClusteredData, labels: Labels, k: int) -> list[Feature]:
    if not data.dataset or not k:
        return []
    others = data.dataset.others[: 10 * MOST_COLUMNS]
    rows = data.some(min(PROFILED_ROWS, max(PROFILED_CELLS // (len(others) + 1), FEWEST_PROFILED)))
    attributes = [replace(each, values=each.values[rows]) for each in others]
    return features_of(attributes, _other_rows(data, labels, k, rows), False)


def _terms(data: ClusteredData, labels: Labels, k: int) -> list[list[str]]:
    if not data.dataset or not (texts := data.dataset.texts):
        return [[] for _ in range(k)]
    rows = data.some(TEXTS)
    fewest = np.full(k, 2 if len(data.storable) == len(labels) else FEWEST_IN_A_MEAN)
    return distinctive_terms([texts[row] for row in rows], labels[rows], fewest)


def _known_class(data: PreparationRecord, labels: Labels, cluster: int) -> str | None:
    dataset = data.dataset
    if dataset.labels is None or not data.stores_rows:
        return None
    classes = dataset.labels[labels == cluster]
    votes = np.bincount(classes[classes != NOISE], minlength=1)
    if not votes.any():
        return None
    return f"{votes.max() / len(classes):.0%} {dataset.label_names[votes.argmax()]}"


def _with_rows(found: Description, clustering: Clustering) -> Description:
    """With the model of the rows, and what it says of each cluster."""
    if not (model := clustering.membership):
        return found
    data, k = clustering.data, clustering.k
    rows = modelled_rows(data, clustering.labels)
    X, labels, clusters = data.matrix(rows), clustering.labels[rows], [*found.clusters]
    details = model.details(X, labels, k)
    gaps = model.gaps(X, np.where(details.outlier, NOISE, labels), k)
    is_storable = np.isin(rows, data.storable)
    for c, own in enumerate(members(labels)):
        if len(own):
            central = own[np.argsort(details.remoteness[own], kind="stable")]
            clusters[c] = replace(
                clusters[c],
                has_gap=gaps[c],
                certainty=float(details.certainty[own].mean()),
                outlier_share=float(details.outlier[own].mean()),
                examples=_examples(data, rows[central[is_storable[central]]]),
            )
    return replace(found, clusters=clusters, model=model.to_arrays())


def _examples(data: ClusteredData, rows: Indices) -> list[str]:
    """The first few different texts of these rows, or else their ids."""
    stored, rows = data.preparation.dataset, rows[: 10 * EXAMPLES]
    if data.dataset and (texts := data.dataset.texts):
        found = [" ".join(texts[row].split())[:LONGEST_EXAMPLE] for row in rows]
    else:
        found = [stored.ids[row] if stored.ids else f"row {row + 1}" for row in stored.kept[rows]]
    return list(dict.fromkeys(filter(None, found)))[:EXAMPLES]


def _known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
