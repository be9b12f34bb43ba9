"""Stored work as records."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

from sqlalchemy import Connection, select, tuple_

from ..common.base import InputError, Score
from ..measures.rules import Rule
from ..measures.settings import as_setting
from ..segments.preparation import Arrays, DatasetRecord, PreparationRecord, StoredSample
from . import schema as s
from .database import has_table
from .records import (
    CurveRecord,
    PartitionRecord,
    PickRecord,
    PluginRecord,
    RecommendationRecord,
    RequestRecord,
    RunRecord,
    SweepRecord,
    accepted_ks,
)
from .rows import rows
from .views import current_curves, current_picks, current_runs, v_runs

Record = TypeVar("Record")


def as_record(kind: type[Record], row: dict[str, Any], **more: Any) -> Record:
    names = _field_names(kind)  # type: ignore[arg-type]
    return kind(**{name: row[name] for name in names if name in row} | more)


@cache
def _field_names(kind: Any) -> list[str]:
    return [each.name for each in fields(kind)]


def load_sweeps(
    connection: Connection, keys: Collection[str], labels: bool = True, results: bool = True
) -> dict[str, SweepRecord]:
    """The stored sweeps among `keys`. Without `results`, they have no partitions and no scores."""
    found = rows(connection, select(s.sweeps).where(s.sweeps.c.key.in_(keys)))
    sweeps = {row["id"]: as_record(SweepRecord, row) for row in found}
    of_sweeps, curves = s.curves.c.sweep_id.in_(sweeps), {}
    for row in rows(connection, select(s.curves).where(of_sweeps).order_by(s.curves.c.id)):
        curves[row["id"]] = sweeps[row["sweep_id"]].curves[row["key"]] = as_record(CurveRecord, row)
    if results:
        _load_partitions(connection, sweeps, labels)
        scores = connection.execute(select(s.scores).join(s.curves).where(of_sweeps)).all()
        for curve_id, k, setting, value, se, sample_size, reason, details in scores:
            score = Score(value, se, sample_size, reason, details)
            curves[curve_id].scores[as_setting(k, setting)] = score
    return {sweep.key: sweep for sweep in sweeps.values()}


def _load_partitions(connection: Connection, sweeps: dict[int, SweepRecord], labels: bool) -> None:
    columns = s.partitions.c if labels else s.partitions.c["sweep_id", "k", "setting", "sizes"]
    for row in rows(connection, select(*columns).where(s.partitions.c.sweep_id.in_(sweeps))):
        partition = as_record(
            PartitionRecord, {"labels": None, **row}, setting=row["setting"] or None
        )
        sweeps[row["sweep_id"]].partitions[as_setting(row["k"], row["setting"])] = partition


def load_recommendation(connection: Connection, **identity: Any) -> RecommendationRecord | None:
    query = select(*s.recommendations.c["id", "summary"]).filter_by(**identity)
    if not (row := connection.execute(query).first()):
        return None
    found = RecommendationRecord.from_summary(row.summary)
    arrays = select(*s.levels.c["labels", "assigner"]).filter_by(recommendation_id=row.id)
    for level, stored in zip(found.levels, connection.execute(arrays.order_by(s.levels.c.level))):
        level.labels, level.assigner = stored
    return found


def load_belief(connection: Connection, recommendation_id: int) -> Arrays:
    """Empty for a recommendation that was stored without one."""
    query = select(s.beliefs.c.arrays).filter_by(recommendation_id=recommendation_id)
    return (connection.scalar(query) if has_table(connection, s.beliefs.name) else None) or {}


def load_preparation(connection: Connection, preparation_id: int) -> PreparationRecord:
    loaded = connection.info.setdefault("preparations", {})  # the runs of a study share a few
    if preparation_id not in loaded:
        [row] = rows(connection, select(s.preparations).filter_by(id=preparation_id))
        [data] = rows(connection, select(s.datasets).filter_by(id=row["dataset_id"]))
        kept, id_name = data["kept"].nonzero()[0], row["recipe"].get("id")
        dataset = as_record(DatasetRecord, data, kept=kept, id_name=id_name)
        if not row["stores_rows"]:  # another run may have stored them
            dataset.ids = dataset.labels = None
        sample = StoredSample(**{"points": row["sample"]["values"], **row["sample"]})
        loaded[preparation_id] = as_record(
            PreparationRecord, row, dataset=dataset, sample=sample, stored_recipe=row["recipe"]
        )
    return loaded[preparation_id]


def load_requests(
    connection: Connection, run_ids: Collection[int]
) -> dict[int, list[RequestRecord]]:
    """By run, from its first request to its latest."""
    found = defaultdict(list)
    query = select(s.requests).where(s.requests.c.run_id.in_(run_ids))
    for row in rows(connection, query.order_by(*s.requests.c["requested_at", "id"])):
        found[row["run_id"]].append(_request(row))
    return found


def _request(row: dict[str, Any]) -> RequestRecord:
    return as_record(RequestRecord, row, plugins=[PluginRecord(**each) for each in row["plugins"]])


def load_outcomes(connection: Connection, runs: Collection[RunRecord]) -> None:
    """Fill in how each run's request ended, if it has."""
    for run in runs:
        for row in rows(connection, select(s.outcomes).filter_by(request_id=run.request.id)):
            vars(run).update({name: value for name, value in row.items() if name in vars(run)})


def load_run(connection: Connection, run_id: int) -> RunRecord:
    """What is current of a run. Its picks include the recommendation's, if it has one."""
    if not (found := load_runs(connection, [run_id]) if 0 < run_id <= s.MAX_ID else []):
        raise InputError(f"There is no run {run_id}. See `whichk list runs`.")
    return found[0]


def load_runs(
    connection: Connection, ids: Collection[int], results: bool = True
) -> list[RunRecord]:
    """One batch of runs, by id. Without `results`, they say only what was asked of them."""

    def of_runs(query: Any, run_id: Any) -> dict[int, dict[str, Any]]:
        return {row[run_id.name]: row for row in rows(connection, query.where(run_id.in_(ids)))}

    listed = of_runs(select(v_runs), v_runs.c.run_id)
    query = select(current_runs, s.runs.c.key, s.sweeps.c.key.label("sweep"))
    query = query.where(s.runs.c.id == current_runs.c.id, s.sweeps.c.id == current_runs.c.sweep_id)
    current = of_runs(query, current_runs.c.id)
    standing = s.requests.c.id.in_([row["request_id"] for row in current.values()])
    requests = of_runs(select(s.requests).where(standing), s.requests.c.run_id)
    sweeps = load_sweeps(connection, {row["sweep"] for row in current.values()}, results=results)
    shown: dict[int, dict[str, tuple[int, int]]] = defaultdict(dict)
    key = select(s.curves.c.key).where(s.curves.c.id == current_curves.c.curve_id).scalar_subquery()
    spans = select(*current_curves.c["run_id", "k_min", "k_max"], key.label("key"))
    spans = spans.where(current_curves.c.run_id.in_(ids)).order_by(current_curves.c.curve_id)
    for span in connection.execute(spans).all():
        shown[span.run_id][span.key] = span.k_min, span.k_max
    runs = [
        as_record(
            RunRecord,
            row,
            id=run_id,
            key=current[run_id]["key"],
            question=current[run_id]["question"],
            request=_request(requests[run_id]),
            preparation=load_preparation(connection, current[run_id]["preparation_id"]),
            sweep=sweeps[current[run_id]["sweep"]],
            shown=shown[run_id],
            accepted_k=accepted_ks(row["accepted_k"]),
        )
        for run_id, row in sorted(listed.items())
    ]
    for run in runs if results else ():
        answer = listed[run.id or 0]["recommendation_id"]
        run.recommendation = load_recommendation(connection, id=answer)
        run.picks = _load_picks(connection, run)
    return runs


def _load_picks(connection: Connection, run: RunRecord) -> list[PickRecord]:
    # As a subquery, since a join might rank the run's history again for each of its picks.
    standing = select(*current_picks.c["request_id", "key"]).filter_by(run_id=run.id)
    query = select(s.picks, s.curves.c.key.label("curve")).outerjoin_from(s.picks, s.curves)
    picks = []
    for row in rows(connection, query.where(tuple_(*s.picks.primary_key).in_(standing))):
        pick = as_record(PickRecord, row, rule=Rule(row["rule"], row["rule_params"]))
        pick.setting = pick.setting or None
        if curve := run.sweep.curves.get(row["curve"]):
            pick.options, pick.measure_version = curve.options, curve.version
        picks.append(pick)
    age = {key: place for place, key in enumerate(run.sweep.curves)}
    picks.sort(key=lambda p: (p.criterion, p.rule.name, str(p.options), age.get(p.curve or "", 0)))
    return [run.recommendation.as_pick(), *picks] if run.recommendation else picks
