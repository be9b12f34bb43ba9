"""Storing requests and their work, inside the caller's write transaction. Rows are only added."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection, bindparam, select, update

from ..common.base import StorageError, canonical, digest
from ..segments.preparation import DatasetRecord, PreparationRecord
from . import schema as s
from .database import Database, Target
from .records import (
    DONE,
    FAILED,
    TICK,
    PickRecord,
    RecommendationRecord,
    RunRecord,
    now,
    width,
)
from .rows import add_row, add_rows, fields_of, find_or_add, where_in
from .sweeps import reusable_part, store_work, sweep_id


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
    run.id = find_or_add(
        connection,
        s.runs,
        {"study_id": _study_id(connection, run.study), "key": run.key},
        lambda: {**fields_of(run, "question", "dataset"), "started_at": request.requested_at},
    )
    request.id = find_or_add(
        connection,
        s.requests,
        {"command": command, "run_id": run.id, "key": request.key},
        lambda: {
            **fields_of(request, "requested_at", "declares_k", "path", "file_stamp", "libraries"),
            **fields_of(request, "spec", "resolved"),
            **fields_of(run, "k_min", "k_max"),
            "plugins": [asdict(each) for each in request.plugins],
            "true_k": next(iter(run.accepted_k), None),
            "accepted_k": ";".join(map(str, run.accepted_k)) or None,
            "sweep_id": sweep_id(connection, run.sweep),
            "preparation_id": find_or_add(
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
        add_rows(connection, s.origins, [own | fields_of(request, "author", "git_commit")])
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


def store_outcomes(connection: Connection, runs: Sequence[RunRecord]) -> None:
    """Store how each request ended: with its work and its picks, or with an error."""
    requests = [run.request.id for run in runs]
    statuses = select(*s.outcomes.c["request_id", "status"])
    ended = dict(where_in(connection, statuses, s.outcomes.c.request_id, requests))
    ending = []
    for run in runs:
        if ended.get(run.request.id) == FAILED and run.status == DONE:
            run.request.requested_at = now()  # another process shared the request, and failed
            _add_request(connection, run, uuid.uuid4().hex)
        if run.request.id not in ended:
            ended[run.request.id] = run.status
            ending.append(run)
    add_rows(connection, s.outcomes, [_outcome_row(run) for run in ending])
    sweeps = [run.sweep if run.status == DONE else reusable_part(run.sweep) for run in ending]
    curve_ids = store_work(connection, [each for each in sweeps if each])
    links, picks = [], []
    for run in (each for each in ending if each.status == DONE):
        own, ids = {"request_id": run.request.id}, curve_ids[run.sweep.key]
        spanned = own | {"width": width(run.k_min, run.k_max, run.k_values)}
        for key, (low, high) in run.shown.items():
            links.append(spanned | {"curve_id": ids[key], "k_min": low, "k_max": high})
        picks += [own | _pick_row(pick, ids) for pick in run.picks]
    add_rows(connection, s.request_curves, links)
    add_rows(connection, s.picks, picks)


def _outcome_row(run: RunRecord) -> dict[str, Any]:
    return {
        "request_id": run.request.id,
        "width": width(run.k_min, run.k_max, run.k_values),
        **fields_of(run, "status", "error", "finished_at", "seconds", "k_min", "k_max"),
        **fields_of(run, "values_computed", "values_reused"),
    }


def store_recommendation(connection: Connection, found: RecommendationRecord) -> int:
    if known := connection.scalar(select(s.recommendations.c.id).filter_by(key=found.key)):
        return known
    row = fields_of(found, "key", "k_min", "k_max", "note", "seconds")
    row |= {"level": found.answer_index + 1, "summary": found.summary()}
    found_id = add_row(connection, s.recommendations, row)
    described = "k", "confidence", "clusterer", "sizes", "adjusted_rand", "labels", "assigner"
    levels = [
        {"recommendation_id": found_id, "level": number, **fields_of(level, *described)}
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
    find_or_add(connection, s.answers, {"request_id": run.request.id}, lambda: answer)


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
        latest = {old.key: fields_of(old, *names) for old in connection.execute(query)}
        new = [row | {"key": key} for key, row in rows.items() if row != latest.get(key)]
        add_rows(connection, s.axioms, [row | {"checked_at": now()} for row in new])


# Built once, since a study of thousands of small runs would otherwise spend its time here.
_of_dataset = (s.runs.c.study_id == bindparam("study")) & (s.runs.c.dataset == bindparam("dataset"))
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


def _study_id(connection: Connection, name: str) -> int:
    return find_or_add(connection, s.studies, {"name": name}, lambda: {"created_at": now()})


def _preparation_row(connection: Connection, preparation: PreparationRecord) -> dict[str, Any]:
    dataset = preparation.dataset
    sample = {name: each for name, each in vars(preparation.sample).items() if each is not None}
    if not preparation.stores_rows:
        sample = {name: values[:0] for name, values in sample.items()}
    elif sample["points"] is sample["values"]:
        del sample["points"]
    identity = {"version": dataset.version}
    dataset_id = find_or_add(connection, s.datasets, identity, lambda: _dataset_row(dataset))
    if preparation.stores_rows:
        personal = fields_of(dataset, "ids", "labels")
        connection.execute(update(s.datasets).filter_by(id=dataset_id).values(personal))
    described = "preprocess", "metric", "notes", "roles", "transform", "stores_rows"
    encoded = {"dataset_id": dataset_id, "recipe": preparation.stored_recipe, "sample": sample}
    return fields_of(preparation, *described) | encoded


def _dataset_row(dataset: DatasetRecord) -> dict[str, Any]:
    """All but the rows' ids and classes, which come only with a run that may store them."""
    import numpy as np

    return fields_of(dataset, "columns", "input_rows", "label_names") | {
        "n_rows": len(dataset.kept),
        "n_columns": len(dataset.columns),
        "kept": np.bincount(dataset.kept, minlength=dataset.input_rows),
    }


def _pick_row(pick: PickRecord, curve_ids: Mapping[str, int]) -> dict[str, Any]:
    copied = "key", "criterion", "k", "k_min", "k_max", "k_values", "at_edge", "says_one", "note"
    return fields_of(pick, *copied) | {
        "rule": pick.rule.name,
        "rule_params": dict(pick.rule.params),
        "options": pick.settings,
        "curve_id": curve_ids.get(pick.curve or ""),
        "setting": pick.setting or "",
        "width": width(pick.k_min, pick.k_max, pick.k_values),
    }
