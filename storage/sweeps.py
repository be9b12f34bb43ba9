"""Storing partitions and scores, which no view shows until a finished request claims them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from operator import attrgetter
from typing import Any

from sqlalchemy import Connection, select, update

from ..common.base import Score
from ..measures.settings import Setting, as_setting, in_order, k_of, name_of
from . import schema as s
from .records import PartitionRecord, SweepRecord
from .rows import add_columns, add_rows, fields_of, find_or_add, where_in

CurveIds = dict[str, dict[str, int]]  # by the sweep's key, then the curve's


def sweep_id(connection: Connection, sweep: SweepRecord) -> int:
    described = ("clusterer", "params", "seed", "classifier", "versions", "by_setting")
    return find_or_add(
        connection, s.sweeps, {"key": sweep.key}, lambda: fields_of(sweep, *described)
    )


def reusable_part(sweep: SweepRecord) -> SweepRecord | None:
    """What a later command could take up of an unfinished run: the work of code with a version."""
    curves = {key: curve for key, curve in sweep.curves.items() if curve.version}
    return None if sweep.versions is None else replace(sweep, curves=curves)


def store_work(connection: Connection, sweeps: Sequence[SweepRecord]) -> CurveIds:
    """Add what the database lacks of sweeps that were requested. Several may have one key."""
    keys = {sweep.key for sweep in sweeps}
    ids = dict(where_in(connection, select(*s.sweeps.c["key", "id"]), s.sweeps.c.key, keys))
    if lost := [sweep for sweep in sweeps if sweep.key not in ids]:  # deleted with another run
        ids |= {sweep.key: sweep_id(connection, sweep) for sweep in lost}
    _store_partitions(connection, sweeps, ids)
    old = _curve_ids(connection, ids)
    described = [column.name for column in s.curves.c if column.name not in ("id", "sweep_id")]
    fresh = {
        (sweep.key, key): {"sweep_id": ids[sweep.key], **fields_of(curve, *described)}
        for sweep in sweeps
        for key, curve in sweep.curves.items()
        if curve.scores and key not in old[sweep.key]
    }
    add_rows(connection, s.curves, list(fresh.values()))
    curve_ids = _curve_ids(connection, ids) if fresh else old
    _store_scores(connection, sweeps, curve_ids, old)
    return curve_ids


def _store_partitions(
    connection: Connection, sweeps: Sequence[SweepRecord], ids: dict[str, int]
) -> None:
    stored: dict[int, set[Setting]] = defaultdict(set)
    query = select(*s.partitions.c["sweep_id", "k", "setting"])
    for owner, k, name in where_in(connection, query, s.partitions.c.sweep_id, ids.values()):
        stored[owner].add(as_setting(k, name))
    new = []
    for sweep in sweeps:
        owner = ids[sweep.key]
        for setting in sorted(sweep.partitions.keys() - stored[owner], key=in_order):
            new.append({"sweep_id": owner, **_partition_row(sweep.partitions[setting])})
        stored[owner] |= sweep.partitions.keys()
    add_rows(connection, s.partitions, new)


def _partition_row(partition: PartitionRecord) -> dict[str, Any]:
    return vars(partition) | {
        "setting": partition.setting or "",
        "achieved_k": len(partition.sizes),
        "noise_share": 1 - sum(partition.sizes) / len(partition.labels),
    }


def _curve_ids(connection: Connection, ids: dict[str, int]) -> CurveIds:
    keys = {owner: key for key, owner in ids.items()}
    found: CurveIds = {key: {} for key in ids}
    query = select(*s.curves.c["sweep_id", "key", "id"])
    for owner, key, curve in where_in(connection, query, s.curves.c.sweep_id, keys):
        found[keys[owner]][key] = curve
    return found


def _store_scores(
    connection: Connection, sweeps: Sequence[SweepRecord], curve_ids: CurveIds, old: CurveIds
) -> None:
    stored: dict[int, set[Setting]] = defaultdict(set)
    query = select(*s.scores.c["curve_id", "k", "setting"])
    continued = [curve for curves in old.values() for curve in curves.values()]
    for owner, k, name in where_in(connection, query, s.scores.c.curve_id, continued):
        stored[owner].add(as_setting(k, name))
    owners, settings, scores = list[int](), list[Setting](), list[Score]()
    for sweep in sweeps:
        for key, curve in sweep.curves.items():
            if not curve.scores:
                continue
            owner = curve_ids[sweep.key][key]
            known = stored[owner]
            missing = [setting for setting in curve.scores if setting not in known]
            if missing and known:  # the time is a running total, not a result
                timed = update(s.curves).filter_by(id=owner).values(seconds=curve.seconds)
                connection.execute(timed)
            known.update(missing)
            owners += [owner] * len(missing)
            settings += missing
            scores += map(curve.scores.__getitem__, missing)
    columns: dict[str, Sequence[Any]] = {
        "curve_id": owners,
        "k": list(map(k_of, settings)),
        "setting": [name_of(each) or "" for each in settings],
    }
    columns |= {each.name: list(map(attrgetter(each.name), scores)) for each in fields(Score)}
    add_columns(connection, s.scores, columns)
