"""Runs with chosen picks, stored through the ordinary writer, for figures to be checked by hand."""

from datetime import datetime

import numpy as np

from whichk.common.base import Score, digest
from whichk.measures.rules import Rule
from whichk.segments.preparation import DatasetRecord, PreparationRecord, StoredSample
from whichk.storage import records as r
from whichk.storage.database import Database
from whichk.storage.writing import add_requests, attach_recommendation, store_outcomes, tag_study

ROWS = 12


def store(db, study, dataset, picks, accepted=(), *, tags=(), **settings):
    """Store one run; `picks` maps each criterion to its k."""
    run = made_up_run(study, dataset, picks, accepted, **settings)
    with Database(db, create=True).writing() as connection:
        add_requests(connection, [run])
        store_outcomes(connection, [run])
        tag_study(connection, study, tags)
        if run.recommendation:
            attach_recommendation(connection, run)
    return run.id


def made_up_run(
    study,
    dataset,
    picks,
    accepted,
    version=None,
    clusterer="kmeans",
    seed=0,
    k_max=5,
    options=None,
    agreement=None,  # adjusted Rand by k
    recommended=None,
    status="done",
    started=datetime(2026, 3, 1, 12),
    sweep_key=None,  # as unversioned code has
    range_dependent=False,
):
    version, options, ks = version or dataset, options or {}, range(1, k_max + 1)
    identity = digest(version, clusterer, seed)
    params = {"restarts": 10} if clusterer == "kmeans" else {}
    sweep = r.SweepRecord(sweep_key or identity, clusterer, params, seed, "centroid", {})
    sweep.partitions = {k: r.PartitionRecord(k, *_partition(k)) for k in ks}
    spec = {"dataset": {}, "clusterer": {"name": clusterer, **params}, "k": {}, "partitions": None}
    asked = digest(dataset, sweep.key, picks, k_max, options, recommended, list(accepted), status)
    request = r.RequestRecord(asked, spec, requested_at=started)
    run = r.RunRecord(
        *(study, digest(dataset, identity), digest(dataset, version, seed), dataset),
        *(_preparation(version), sweep, request, 1, k_max, list(accepted)),
        status=status,
        error="it broke" if status == "failed" else None,
        finished_at=started,
    )

    def add_curve(measure, options, kind, values):
        key = digest(measure, options, range_dependent and k_max)
        scores = {k: Score(value) for k, value in values.items()}
        sweep.curves[key] = r.CurveRecord(
            key,
            measure,
            options,
            kind,
            "higher",
            1,
            scores,
            0.25,
            "1",
            basis=digest(measure, options),
        )
        run.shown[key] = 1, k_max
        return key

    for name, k in picks.items():
        curve = add_curve(name, options, "internal", {1: np.inf} | {k: 1 / k for k in ks[1:]})
        verdict = 1, k_max, False, True, None
        run.picks.append(
            r.PickRecord(name, Rule("max"), options, curve, k, *verdict, measure_version="1")
        )
    if agreement:
        add_curve("adjusted_rand", {}, "external", agreement)
    if recommended:
        labels, sizes = _partition(recommended)
        level = r.LevelRecord(recommended, 0.9, "genie", "none", False, sizes, 0.95, labels)
        key = digest(version, seed, recommended)
        run.recommendation = r.RecommendationRecord(
            key, [level], 0, "Made up.", [], 1, 30, None, 2.0
        )
    return run


def _partition(k):
    labels = np.arange(ROWS) % k
    return labels, np.bincount(labels).tolist()


def _preparation(version):
    rows = np.arange(ROWS)
    dataset = DatasetRecord(version, ["x"], ROWS, rows, None, [], "id", [*map(str, rows)])
    values = np.frombuffer((version * 8 * ROWS).encode()[: 8 * ROWS], np.uint8).reshape(ROWS, -1)
    sample = StoredSample(
        rows, values, values
    )  # they spell the version, so a test can search the file
    recipe = {"metric": "euclidean", "width": 8, "id": "id"}
    return PreparationRecord(version, dataset, "none", "euclidean", {}, [], recipe, {}, sample)
