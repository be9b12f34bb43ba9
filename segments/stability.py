"""Each cluster's stability, and the way to fit a clustering again that it needs."""

from typing import TYPE_CHECKING

import numpy as np

from ..clusterers.choice import loaded_method
from ..common.base import Floats, Indices, InputError, Undefined
from ..geometry.sampling import bridged
from ..geometry.space import make_space
from ..measures.settings import as_setting
from ..measures.stability.clusterwise import ClusterStability, cluster_stability, resampled_rows
from ..recommendation.refitting import best_refit
from ..recommendation.sampling.sample import Data
from .data import ClusteredData

if TYPE_CHECKING:
    from .clustering import Clustering


def stability_of(clustering: "Clustering") -> tuple[Floats, Floats, str]:
    """By cluster, the mean and its standard error, NaN where unknown; and how they were found."""
    data = clustering.data
    means, errors = np.full((2, clustering.k), np.nan)
    rows = data.matrix_rows[resampled_rows(len(data.matrix_rows), data.width)]
    try:
        clusters, found = _measured(clustering, rows)
    except (Undefined, InputError) as reason:
        return means, errors, f"Stability was not measured: {str(reason).rstrip('.')}."
    means[clusters], errors[clusters] = found.means, found.errors
    resamples = f"{found.repeats} resamples"
    if len(rows) < data.n:
        resamples += f" of {len(rows):,} rows"
    note = "Stability is a cluster's mean overlap, from 0 to 1, with its best match"
    return means, errors, f"{note} when {resamples} are clustered again."


def _measured(clustering: "Clustering", rows: Indices) -> tuple[Indices, ClusterStability]:
    """With the clusters that it is of."""
    origin, labels = clustering.origin, clustering.labels[rows]
    if clustering.k < 2:
        raise Undefined("it takes two clusters or more")
    if origin.is_imported:
        raise Undefined("these clusters were made elsewhere, so whichk cannot make them again")
    if not len(rows):
        raise Undefined("it needs the rows")
    part = _among(clustering.data, rows)
    if origin.level:
        clusters, refit = best_refit(part, labels)
        return clusters, cluster_stability(*refit)
    if not (method := loaded_method(origin.config, part.metric, part.weights is not None)):
        raise Undefined(f"{origin.clusterer} is not loaded here; whichk.select_k can measure it")
    space = make_space(part.X, part.metric, part.variables, part.graph, part.weights)
    setting = as_setting(clustering.k, origin.setting)
    return np.arange(clustering.k), cluster_stability(space, method, setting, labels)


def _among(data: ClusteredData, rows: Indices) -> Data:
    """Some preprocessed rows, or the distances among them, as a dataset of their own."""
    X, dataset, metric = data.matrix(rows), data.dataset, data.preparation.metric
    graph = dataset.graph_after(data.transform) if dataset else None
    if graph is not None and len(rows) < data.n:
        graph = bridged(graph, rows)
    weights = data.weights_of(rows)
    if not data.has_coordinates:
        return Data(np.ascontiguousarray(X[:, rows]), metric, (), graph, weights)
    variables = data.transform.variables(dataset.variables if dataset else ())
    return Data(X, metric, variables, graph, weights)
