"""Working out a clustering's description from its rows. Samples bound every step."""

from dataclasses import replace

import numpy as np

from ..common.base import NOISE, Indices, Labels
from ..geometry.assigning.exemplars import FEWEST_IN_A_MEAN
from ..geometry.labels import members
from .clustering import Clustering
from .data import ClusteredData
from .description import Cluster, Description
from .membership.fitting import modelled_rows
from .preparation import PreparationRecord
from .profile.choosing import (
    entropy_note,
    gene_features,
    other_features,
    own_features,
    own_series,
    profiled_rows,
)
from .profile.features import told_apart, traits
from .profile.terms import distinctive_terms
from .stability import stability_of

TEXTS, EXAMPLES, LONGEST_EXAMPLE = 10_000, 3, 200


def describe(clustering: Clustering) -> Description:
    data, labels, k = clustering.data, clustering.labels, clustering.k
    rows, (features, markers) = profiled_rows(data), own_features(clustering)
    genes, gene_markers = gene_features(data, labels, k)
    others, series = other_features(data, labels, k), own_series(clustering)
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
    notes = _notes(data, len(rows), len(labels), bool(features)) + entropy_note(clustering)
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
    elif data.recipe.weight:
        notes.append("The weights are not at hand either, so the shares count rows.")
    return notes


def _in_words(terms: list[str], markers: list[str], own: str, others: str, k: int) -> str:
    marked = f"high {', '.join(markers[:3])}" if markers else ""
    unremarkable = "all the rows" if k == 1 else "nothing stands out"
    aside = others and f"{others} (not clustered on)"
    return ", ".join(terms[:4]) or marked or own or aside or unremarkable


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
