"""`select_k` and `score`: the main job from Python."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...common.base import InputError, Score, listed
from ...common.notes import warn_of
from ...common.options import checked
from ...common.threads import using_threads
from ...datasets import Dataset, from_python, load
from ...datasets.imported.partitions import (
    ImportedPartitions,
    anchored,
    from_objects,
    read_partitions,
    setting_aside,
)
from ...datasets.readers.sources import collected
from ...geometry.metrics import get_metric
from ...measures.registry import get_measure
from ...measures.settings import Setting, k_of
from ...measures.sweep import Sweep, evaluate
from ...query.findings import findings_of
from ...storage.database import Database, Target
from ..execution.recorder import Recorder
from ..execution.study import execute, make_plan
from ..planning.prepare import prepare
from ..spec.criteria import Offer, resolve_criteria
from ..spec.schema import Spec, parse_spec, settle_metric
from .selection import Selection, free_name, score_table

if TYPE_CHECKING:
    import pandas as pd


def select_k(
    X: Any,
    k: Iterable[int] | int | str | None = None,
    *,
    clusterer: Any = None,
    partitions: Any = None,
    criteria: Sequence[Any] | str = "default",
    options: Mapping[str, Any] | None = None,
    metric: str = "auto",
    preprocess: Any = "none",
    labels: Any = None,
    dataset: Mapping[str, Any] | None = None,
    seed: int = 0,
    recommend: bool = False,
    min_size: float | None = None,
    jobs: int | None = None,
    db: Target = None,
    study: str = "default",
    store_rows: bool = True,
) -> Selection:
    """Cluster `X` at each k, and say which k each criterion picks.

    Parameters
    ----------
    X : array, DataFrame, sparse matrix, AnnData or path
        The rows, or their distances under ``metric="precomputed"``.
    k : int or iterable of int, optional
        The numbers of clusters to try; by default 1 to 10.
    clusterer : str, mapping or estimator, optional
        A name, a mapping such as ``{"name": "kmeans", "restarts": 20}``, or any
        scikit-learn-style estimator. By default k-means, or k-medoids where there are no means.
    partitions : str, list, mapping or DataFrame, optional
        Partitions made elsewhere, in place of a clusterer: labelings, or a file, the names of
        columns, or a pattern such as ``"leiden_*"``.
    criteria : str or list, default "default"
        Names, presets, or mappings such as ``{"measure": "gap", "rule": "max"}``.
    options : mapping, optional
        By measure, such as ``{"gap": {"references": 50}}``.
    metric : str, default "auto"
        By default Euclidean distance, unless the clusterer or the columns need another.
    preprocess : str, transformer, list or mapping, default "none"
        Steps such as ``"standardize"``, as in a spec, or scikit-learn-style transformers.
    labels : array or str, optional
        Known classes, or their column's name. They add the external measures.
    dataset : mapping, optional
        Column roles and the other ``dataset`` settings of a spec.
    seed : int, default 0
    recommend : bool, default False
        Add whichk's own single answer, as the criterion ``recommended``.
    min_size : float, optional
        The fewest rows in a recommended cluster or, if below 1, the least share of the rows.
    jobs : int, optional
        The number of threads; by default one for each core.
    db : path or URL, optional
        Where to store the run and reuse earlier work. By default nothing is stored.
    study : str, default "default"
        The study under which it is stored.
    store_rows : bool, default True
        If false, the database gets no row, id or example text of the data.

    Returns
    -------
    Selection

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(90, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 30, axis=0)
    >>> select_k(X, criteria=["silhouette", "gap"]).picks
    {'silhouette': 3, 'gap': 3}
    """
    X = collected(X)
    is_listed = isinstance(k, Iterable) and not isinstance(k, str | range | Mapping)
    settings: dict[str, Any] = {"k": list(k) if is_listed else {} if k is None else k}  # type: ignore[arg-type]
    settings |= {"clusterer": clusterer, "criteria": criteria, "seed": seed, "recommend": recommend}
    settings |= {"min_size": min_size, "store_rows": store_rows}
    settings |= _named(partitions)
    spec, data = read_input(
        X, labels, dataset, metric, preprocess, options, jobs=jobs, study=study, **settings
    )
    given = None if partitions is None else _imported(partitions, X, spec, data)
    plan = make_plan([spec], data, given)
    warn_of(plan.works[0].run.preparation.notes[len(data.notes) :])
    recorder = Recorder(
        None
        if db is None
        else Database(db, create=True, inputs=[spec.dataset.path, *listed(spec.dataset.join)])
    )
    [run] = execute(plan, recorder)
    for failure in recorder.failures:
        raise failure
    found = findings_of(run, recorder.db, data, spec.clusterer, spec.jobs)
    found.data.use(plan.batches[0].prepare().transform)
    if recorder.db:  # later the database alone could not tell of the columns that were left aside
        for answer in found.headline_answers():
            found.keep_description(clustering := found.clustering(answer))
            warn_of(filter(None, [clustering.lineage_note]))
    return Selection(run, found, plan.works[0].criteria)


def score(
    X: Any,
    partitions: Any,
    measures: Sequence[Any] | str = "default",
    *,
    options: Mapping[str, Any] | None = None,
    metric: str = "auto",
    preprocess: Any = "none",
    labels: Any = None,
    dataset: Mapping[str, Any] | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Measures of partitions made elsewhere: a row for each k, NaN where undefined.

    Parameters
    ----------
    X : array, DataFrame, sparse matrix, AnnData or path
    partitions : str, list, mapping or DataFrame
        Labelings of any type, in a list or by their k, in which -1 marks noise; or a file or a
        pattern of columns.
    measures : str or list, default "default"
        Names, presets or mappings, like the criteria of `select_k`.
    options, metric, preprocess, labels, dataset, seed, jobs
        As for `select_k`.

    Returns
    -------
    DataFrame
        A column for each measure. ``attrs["reasons"]`` says why each NaN is there.

    Examples
    --------
    >>> score([[0], [1], [10], [11]], {2: [0, 0, 1, 1]}, ["calinski_harabasz"]).iloc[0].tolist()
    [200.0]
    """
    X = collected(X)
    settings = {"measures": measures, "seed": seed, "jobs": jobs, **_named(partitions)}
    spec, data = read_input(X, labels, dataset, metric, preprocess, options, **settings)
    offer = Offer(get_metric(spec.metric).has_means, is_weighted=bool(spec.dataset.weight))
    wanted = resolve_criteria([], spec.measures, spec.options, offer).listed
    given = _imported(partitions, X, spec, data).labels
    ks = set(map(k_of, given))
    sweep = Sweep(prepare(data, spec).space(), ks, None, spec.seed, given, data.references)
    for each in wanted:
        sweep.plan(get_measure(each.measure), ks)
    columns: dict[str, dict[Setting, Score]] = {}
    with using_threads(spec.jobs):
        for each in wanted:
            columns[free_name(each.name, None, columns)] = evaluate(
                sweep, each.measure, **each.options
            )
    table = score_table(columns, "value")
    if table.index.is_unique:  # k then tells the partitions apart, and the table stays all numbers
        table = table.drop(columns="setting", errors="ignore")
    for name, part in (("reasons", "reason"), ("errors", "se")):
        found = {
            c: {k: v for k, s in each.items() if (v := getattr(s, part)) is not None}
            for c, each in columns.items()
        }
        table.attrs[name] = {c: each for c, each in found.items() if each}
    return table


def _named(partitions: Any) -> dict[str, Any]:
    """The setting for partitions that are given as in a spec: by a file, or by columns' names."""
    if isinstance(partitions, str | os.PathLike):
        return {"partitions": anchored(os.fspath(partitions), Path())}
    are_texts = isinstance(partitions, list) and all(isinstance(each, str) for each in partitions)
    # Texts that all differ would be no partition, so they are names.
    return {"partitions": partitions} if are_texts and len({*partitions}) == len(partitions) else {}


def _imported(partitions: Any, X: Any, spec: Spec, data: Dataset) -> ImportedPartitions:
    if spec.partitions:
        found = read_partitions(spec.partitions, data, spec.dataset)
    else:
        found = from_objects(partitions, X, data)
    if not found.labels:
        raise InputError("There are no partitions to score.")
    warn_of(found.notes)
    return found


def read_input(
    X: Any,
    labels: Any,
    dataset: Mapping[str, Any] | None,
    metric: str,
    preprocess: Any,
    options: Mapping[str, Any] | None,
    **settings: Any,
) -> tuple[Spec, Dataset]:
    """The arguments of a Python call as a checked spec, and the data that it describes."""
    if isinstance(dataset, Mapping) and dataset.get("join"):
        files = [os.path.abspath(os.path.expanduser(str(each))) for each in listed(dataset["join"])]
        dataset = {**dataset, "join": files}
    source = dict(checked(dataset, dict | None, "dataset") or {})
    if isinstance(labels, str):
        source["label"], labels = labels, None
    if is_file := isinstance(X, str | os.PathLike):
        source["path"] = os.path.abspath(X)
        if labels is not None:
            raise InputError("With a file, labels is the name of one of its columns.")
    is_whole = isinstance(preprocess, Mapping) and "transformer" not in preprocess
    steps = preprocess if is_whole else {"steps": preprocess}
    given = {"dataset": source, "metric": metric, "preprocess": steps, "options": options or {}}
    spec = parse_spec(given | settings)
    columns = setting_aside(spec.partitions, spec.dataset)
    or_else = settle_metric(spec)
    read = load if is_file else partial(from_python, X, labels=labels)
    data = read(columns, spec.metric, or_else=or_else)
    spec.metric = data.recipe.metric
    warn_of(data.notes)
    return spec, data
