"""Storing requests and their work, inside the caller's write transaction. Rows are only added."""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, Table, bindparam, insert, select, update

from ..common.base import StorageError, canonical, digest
from ..measures.settings import as_setting, in_order, k_of, name_of
from ..segments.preparation import DatasetRecord, PreparationRecord
from . import schema as s
from .database import Database, Target, add_rows
from .records import (
    DONE,
    FAILED,
    TICK,
    PartitionRecord,
    PickRecord,
    RecommendationRecord,
    RunRecord,
    SweepRecord,
    now,
    width,
)


def add_requests(connection: Connection, runs: Sequence[RunRecord]) -> None:
    """Store what one command asks for, and set the ids of each run and its request.

    A command that repeats the last one on a dataset takes up that one's requests, and adds none.
    """
    command, by_dataset = uuid.uuid4().hex, defaultdict(list)
    for run in runs:
        run.request.id = None  # an earlier try may have been rolled back
        by_dataset[_study_id(connection, run.study), run.dataset].append(run)
    for (study, dataset), group in by_dataset.items():
        given = {"study": study, "dataset": dataset}
        last = connection.execute(_LAST_REQUEST, given).first()
        made = connection.execute(_OF_COMMAND, given | {"command": last and last.command})
        standing = {row.key: row for row in made if row.status != FAILED}
        if all(run.request.key in standing for run in group):
            for run in group:
                run.id, run.request.id = standing[run.request.key][:2]
            continue
        for run in group:
            if last:  # another machine's clock may be ahead of ours
                run.request.requested_at = max(run.request.requested_at, last.requested_at + TICK)
    for run in runs:
        if run.request.id is None:
            _add_request(connection, run, command)


def _add_request(connection: Connection, run: RunRecord, command: str) -> None:
    request, preparation = run.request, run.preparation
    run.id = _find_or_add(
        connection,
        s.runs,
        {"study_id": _study_id(connection, run.study), "key": run.key},
        lambda: {**_fields(run, "question", "dataset"), "started_at": request.requested_at},
    )
    request.id = _find_or_add(
        connection,
        s.requests,
        {"command": command, "run_id": run.id, "key": request.key},
        lambda: {
            **_fields(request, "requested_at", "declares_k", "path", "file_stamp", "libraries"),
            **_fields(request, "spec", "resolved"),
            **_fields(run, "k_min", "k_max"),
            "plugins": [asdict(each) for each in request.plugins],
            "true_k": next(iter(run.accepted_k), None),
            "accepted_k": ";".join(map(str, run.accepted_k)) or None,
            "sweep_id": _sweep_id(connection, run.sweep),
            "preparation_id": _find_or_add(
                connection,
                s.preparations,
                {"key": preparation.key},
                lambda: _preparation_row(connection, preparation),
            ),
        },
    )
    if request.id not in (described := connection.info.setdefault("described", set())):
        described.add(request.id)  # several specs of one command may make the same request
        own = {"request_id": request.id}
        add_rows(connection, s.origins, [own | _fields(request, "author", "git_commit")])
        add_rows(connection, s.factors, [own | _factor_row(*f) for f in request.factors.items()])


def _factor_row(factor: str, value: Any) -> dict[str, Any]:
    return {
        "factor": factor,
        "value": value if isinstance(value, str) else canonical(value),
        "number": value if type(value) in (int, float) else None,
    }


def require_requests(connection: Connection, runs: Iterable[RunRecord]) -> None:
    """A study or a run that was deleted while it ran must not come back in part."""
    asked = {run.request.id or 0: run for run in runs}
    near = s.requests.c.id.between(min(asked, default=0), max(asked, default=0))
    stored = set(connection.scalars(select(s.requests.c.id).where(near)))
    for request, run in asked.items():
        if request not in stored:
            raise StorageError(
                f"The study {run.study!r}, or its run {run.id}, was deleted while it ran, so it "
                "was stopped."
            )


def store_work(
    connection: Connection, sweep: SweepRecord, reusable_only: bool = False
) -> dict[str, int]:
    """Keep partitions and scores, which no view shows until a finished request claims them.

    Returns the ids of the sweep's curves, by key.
    """
    sweep_id = _sweep_id(connection, sweep)
    given = {"sweep": sweep_id}
    stored = {as_setting(*row) for row in connection.execute(_PARTITIONS, given)}
    new = (
        sweep.partitions[each] for each in sorted(sweep.partitions.keys() - stored, key=in_order)
    )
    add_rows(connection, s.partitions, [{"sweep_id": sweep_id, **_partition_row(p)} for p in new])

    curves = [c for c in sweep.curves.values() if c.scores and (c.version or not reusable_only)]
    old_ids: dict[str, int] = dict(connection.execute(_CURVE_IDS, given).all())
    described = [column.name for column in s.curves.c if column.name not in ("id", "sweep_id")]
    fresh = [
        {"sweep_id": sweep_id, **_fields(c, *described)} for c in curves if c.key not in old_ids
    ]
    add_rows(connection, s.curves, fresh)
    ids = dict(connection.execute(_CURVE_IDS, given).all()) if fresh else old_ids

    scored = set(connection.execute(_SCORES, given)) if old_ids else set()
    rows = []
    for curve in curves:
        places = {each: (ids[curve.key], k_of(each), name_of(each) or "") for each in curve.scores}
        missing = [
            {**dict(zip(("curve_id", "k", "setting"), place)), **vars(curve.scores[setting])}
            for setting, place in places.items()
            if place not in scored
        ]
        rows += missing
        if missing and curve.key in old_ids:  # the time is a running total, not a result
            connection.execute(
                update(s.curves).filter_by(id=ids[curve.key]).values(seconds=curve.seconds)
            )
    add_rows(connection, s.scores, rows)
    return ids


def store_outcome(connection: Connection, run: RunRecord) -> None:
    """Store how a request ended: with its work and its picks, or with an error."""
    ended = connection.scalar(_STATUS, {"request": run.request.id})
    if ended == FAILED and run.status == DONE:  # another process shared the request, and failed
        run.request.requested_at = now()
        _add_request(connection, run, uuid.uuid4().hex)
    elif ended:
        return
    own = {"request_id": run.request.id}
    spanned = {"width": width(run.k_min, run.k_max, run.k_values)}
    outcome = _fields(run, "status", "error", "finished_at", "seconds", "k_min", "k_max")
    outcome |= _fields(run, "values_computed", "values_reused")
    add_rows(connection, s.outcomes, [own | spanned | outcome])
    if run.status != DONE:
        if run.sweep.versions is not None:
            store_work(connection, run.sweep, reusable_only=True)
        return
    ids = store_work(connection, run.sweep)
    links = [
        own | spanned | {"curve_id": ids[key], "k_min": low, "k_max": high}
        for key, (low, high) in run.shown.items()
    ]
    add_rows(connection, s.request_curves, links)
    add_rows(connection, s.picks, [own | _pick_row(pick, ids) for pick in run.picks])


def store_recommendation(connection: Connection, found: RecommendationRecord) -> int:
    if known := connection.scalar(select(s.recommendations.c.id).filter_by(key=found.key)):
        return known
    row = _fields(found, "key", "k_min", "k_max", "note", "seconds")
    row |= {"level": found.answer_index + 1, "summary": found.summary()}
    found_id = _add(connection, s.recommendations, row)
    described = "k", "confidence", "clusterer", "sizes", "adjusted_rand", "labels", "assigner"
    levels = [
        {"recommendation_id": found_id, "level": number, **_fields(level, *described)}
        for number, level in enumerate(found.levels, 1)
    ]
    add_rows(connection, s.levels, levels)
    if found.belief:
        add_rows(connection, s.beliefs, [{"recommendation_id": found_id, "arrays": found.belief}])
    return found_id


def attach_recommendation(connection: Connection, run: RunRecord) -> None:
    """Link a finished request to its recommendation.

    Known rows name its clusters when the study first gets it, so that later names stay.
    """
    assert run.recommendation
    answer = {"recommendation_id": store_recommendation(connection, run.recommendation)}
    if named := [level for level in run.recommendation.levels if level.names]:
        from ..segments.clustering import identity_of
        from .annotations import store_names

        earlier = select(s.answers).filter_by(**answer).join_from(s.answers, s.requests)
        study = _study_id(connection, run.study)
        if not connection.execute(earlier.join(s.runs).filter_by(study_id=study).limit(1)).first():
            for level in named:
                partition = identity_of(run.preparation.dataset.version, level.labels)
                names = {code: name for code, name in enumerate(level.names) if name}
                store_names(connection, run, partition, names)
    _find_or_add(connection, s.answers, {"request_id": run.request.id}, lambda: answer)


def tag_study(connection: Connection, study: str, tags: Iterable[str]) -> None:
    for tag in tags:
        row = {"study_id": _study_id(connection, study), "tag": tag}
        if not connection.execute(select(s.tags).filter_by(**row)).first():
            add_rows(connection, s.tags, [row])


def store_axioms(target: Database | Target, records: Iterable[Mapping[str, Any]]) -> None:
    """Add the verdicts that differ from the latest on their measure, options, axiom and data."""
    subject = "measure", "measure_version", "options", "axiom", "dataset_version"
    names = [*subject, "verdict", "instances", "counterexample", "note"]
    rows = {
        digest(*(record.get(name) for name in subject)): {name: record.get(name) for name in names}
        for record in records
    }
    db = target if isinstance(target, Database) else Database(target, create=True)
    with db.writing() as connection:
        query = select(s.axioms).where(s.axioms.c.key.in_(rows)).order_by(s.axioms.c.checked_at)
        latest = {old.key: _fields(old, *names) for old in connection.execute(query)}
        new = [row | {"key": key} for key, row in rows.items() if row != latest.get(key)]
        add_rows(connection, s.axioms, [row | {"checked_at": now()} for row in new])


# Built once, since a study of thousands of small runs would otherwise spend its time here.
_of_sweep: Any = bindparam("sweep")
_of_dataset = (s.runs.c.study_id == bindparam("study")) & (s.runs.c.dataset == bindparam("dataset"))
_PARTITIONS = select(*s.partitions.c["k", "setting"]).where(s.partitions.c.sweep_id == _of_sweep)
_CURVE_IDS = select(s.curves.c.key, s.curves.c.id).where(s.curves.c.sweep_id == _of_sweep)
_SCORES = (
    select(*s.scores.c["curve_id", "k", "setting"])
    .join(s.curves)
    .where(s.curves.c.sweep_id == _of_sweep)
)
_STATUS = select(s.outcomes.c.status).where(s.outcomes.c.request_id == bindparam("request"))
_LAST_REQUEST = (
    select(*s.requests.c["command", "requested_at"])
    .join(s.runs)
    .where(_of_dataset)
    .order_by(s.requests.c.requested_at.desc(), s.requests.c.id.desc())
    .limit(1)
)
_OF_COMMAND = (
    select(*s.requests.c["run_id", "id", "key"], s.outcomes.c.status)
    .select_from(s.requests.join(s.runs).outerjoin(s.outcomes))
    .where(_of_dataset, s.requests.c.command == bindparam("command"))
)


def _fields(record: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def _add(connection: Connection, table: Table, row: dict[str, Any]) -> int:
    added = connection.execute(insert(table), row).inserted_primary_key
    assert added
    return added[0]


def _find_or_add(
    connection: Connection,
    table: Table,
    identity: dict[str, Any],
    rest: Callable[[], dict[str, Any]],
) -> int:
    known = connection.info.setdefault("ids", {})  # a connection lasts for one transaction
    key = (table.name, *identity.values())
    if key not in known:
        found = connection.scalar(select(*table.primary_key).filter_by(**identity))
        known[key] = found or _add(connection, table, rest() | identity)
    return known[key]


def _study_id(connection: Connection, name: str) -> int:
    return _find_or_add(connection, s.studies, {"name": name}, lambda: {"created_at": now()})


def _sweep_id(connection: Connection, sweep: SweepRecord) -> int:
    described = ("clusterer", "params", "seed", "classifier", "versions", "by_setting")
    return _find_or_add(
        connection, s.sweeps, {"key": sweep.key}, lambda: _fields(sweep, *described)
    )


def _preparation_row(connection: Connection, preparation: PreparationRecord) -> dict[str, Any]:
    dataset = preparation.dataset
    sample = {name: each for name, each in vars(preparation.sample).items() if each is not None}
    if not preparation.stores_rows:
        sample = {name: values[:0] for name, values in sample.items()}
    elif sample["points"] is sample["values"]:
        del sample["points"]
    identity = {"version": dataset.version}
    dataset_id = _find_or_add(connection, s.datasets, identity, lambda: _dataset_row(dataset))
    if preparation.stores_rows:
        personal = _fields(dataset, "ids", "labels")
        connection.execute(update(s.datasets).filter_by(id=dataset_id).values(personal))
    described = "preprocess", "metric", "notes", "roles", "transform", "stores_rows"
    encoded = {"dataset_id": dataset_id, "recipe": preparation.stored_recipe, "sample": sample}
    return _fields(preparation, *described) | encoded


def _dataset_row(dataset: DatasetRecord) -> dict[str, Any]:
    """All but the rows' ids and classes, which come only with a run that may store them."""
    import numpy as np

    return _fields(dataset, "columns", "input_rows", "label_names") | {
        "n_rows": len(dataset.kept),
        "n_columns": len(dataset.columns),
        "kept": np.bincount(dataset.kept, minlength=dataset.input_rows),
    }


def _partition_row(partition: PartitionRecord) -> dict[str, Any]:
    return vars(partition) | {
        "setting": partition.setting or "",
        "achieved_k": len(partition.sizes),
        "noise_share": 1 - sum(partition.sizes) / len(partition.labels),
    }


def _pick_row(pick: PickRecord, curve_ids: Mapping[str, int]) -> dict[str, Any]:
    copied = "key", "criterion", "k", "k_min", "k_max", "k_values", "at_edge", "says_one", "note"
    return _fields(pick, *copied) | {
        "rule": pick.rule.name,
        "rule_params": dict(pick.rule.params),
        "options": pick.settings,
        "curve_id": curve_ids.get(pick.curve or ""),
        "setting": pick.setting or "",
        "width": width(pick.k_min, pick.k_max, pick.k_values),
    }
