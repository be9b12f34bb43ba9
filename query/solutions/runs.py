"""Which runs are on the same rows, how their pipelines are set, and what they pick."""

import json
from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select

from ...common.base import canonical
from ...storage import schema as s
from ...storage.records import IMPORTED, MAJORITY, RECOMMENDED
from ...storage.rows import rows
from ...storage.views import RUN_COLUMNS, v_picks, v_runs
from ..listings import Records
from ..naming import dataset_units, distinct_names

Settings = dict[str, str]

_INERT = ("path", "name", "true_k", "noise_label", "factors")  # they change no partition


@dataclass(frozen=True)
class SameData:
    """Runs on one table. They may have coded it differently, and kept different rows."""

    name: str
    runs: Records
    replaced: int  # the runs on earlier versions of its file

    @property
    def has_several_pipelines(self) -> bool:
        return len({canonical(pipeline_settings(run) | {"seed": ""}) for run in self.runs}) > 1


@dataclass(frozen=True)
class PickedPartition:
    run_id: int
    criterion: str | None  # None for a partition that was given
    k: int
    setting: str | None
    partition_id: int | None  # None for the single cluster, which needs no fit
    sizes: list[int]
    settings: Settings


def same_data(connection: Connection, run_ids: Collection[int]) -> list[SameData]:
    """Of a file that has changed, only the version that was last asked for."""
    own = v_runs.c[(*RUN_COLUMNS.split(), "sweep_id", "recommendation_id", "k_min", "k_max")]
    query = (
        select(*own, *s.requests.c["path", "file_stamp", "spec"], s.datasets.c.input_rows)
        .where(v_runs.c.run_id.between(min(run_ids), max(run_ids)))
        .where(s.requests.c.run_id == v_runs.c.run_id)
        .where(s.requests.c.requested_at == v_runs.c.requested_at)
        .where(s.datasets.c.version == v_runs.c.dataset_version)
        .order_by(v_runs.c.requested_at, v_runs.c.run_id)
    )
    wanted = set(run_ids)
    runs = list({r["run_id"]: r for r in rows(connection, query) if r["run_id"] in wanted}.values())
    for run, unit in zip(runs, dataset_units(runs)):
        run["dataset"] = unit
    files: dict[Hashable, list[Records]] = defaultdict(list)
    for table in _tables(runs):
        last = table[-1]
        files[last["dataset"], last["path"] or last["dataset_version"]].append(table)
    latest = [versions[-1] for versions in files.values()]
    names = distinct_names(
        [(each[-1]["dataset"], {"version": each[-1]["dataset_version"][:6]}) for each in latest]
    )
    return [
        SameData(name, sorted(last, key=lambda run: run["run_id"]), sum(map(len, earlier)))
        for name, (*earlier, last) in zip(names, files.values())
    ]


def _tables(runs: Records) -> list[Records]:
    """Connected components, by union-find, of the runs with equal content or one source.

    They come in the order of their last runs.
    """
    links: dict[Hashable, Hashable] = {}

    def root(key: Hashable) -> Hashable:
        while key in links:
            key = links[key]
        return key

    for run in runs:
        if (source := root(_source(run))) != (version := root(run["dataset_version"])):
            links[source] = version
    tables = defaultdict(list)
    for run in reversed(runs):
        tables[root(run["dataset_version"])].append(run)
    return [table[::-1] for table in reversed(tables.values())]


def _source(run: dict[str, Any]) -> Hashable:
    given = run["spec"].get("dataset", {})
    if run["path"] and run["file_stamp"]:
        return run["dataset"], run["path"], run["file_stamp"], run["input_rows"]
    if given.get("bundled") or given.get("generator"):
        return run["dataset"], canonical(given), run["seed"], run["input_rows"]
    return str(run["dataset_version"])


def pipeline_settings(run: dict[str, Any]) -> Settings:
    """All that may change a run's partitions. A dot marks an option of what comes before it."""
    spec = run["spec"]
    found = {name: run[name] for name in ("preprocess", "metric", "clusterer", "seed")}
    found["k"] = spec.get("k")
    data = {key: value for key, value in spec.get("dataset", {}).items() if key not in _INERT}
    parts = {"clusterer": json.loads(run["params"]), "preprocess": spec.get("preprocess")}
    for part, options in (parts | {"dataset": data}).items():
        found |= {f"{part}.{key}": value for key, value in (options or {}).items()}
    return {key: each if isinstance(each, str) else canonical(each) for key, each in found.items()}


def read_picks(connection: Connection, groups: list[SameData]) -> list[list[PickedPartition]]:
    """For each group. Work that several studies share is counted once."""
    runs = [run for group in groups for run in group.runs]
    ids, sweeps = ([run[name] for run in runs] for name in ("run_id", "sweep_id"))
    query = select(*v_picks.c["run_id", "pick_key", "criterion", "k", "setting"]).where(
        v_picks.c.run_id.between(min(ids), max(ids)),
        v_picks.c.criterion.not_in([RECOMMENDED, MAJORITY]),
        v_picks.c.k.is_not(None),
    )
    picked = defaultdict(list)
    for run_id, *pick in connection.execute(query.order_by(*v_picks.c["criterion", "pick_key"])):
        picked[run_id].append(pick)
    stored: dict[int, dict[tuple[int, str | None], Any]] = defaultdict(dict)
    query = select(*s.partitions.c["sweep_id", "k", "setting", "id", "sizes"])
    for sweep, k, setting, *partition in connection.execute(
        query.where(s.partitions.c.sweep_id.between(min(sweeps), max(sweeps)))
    ):
        stored[sweep][k, setting or None] = partition

    def of_group(group: SameData) -> list[PickedPartition]:
        found: dict[Hashable, PickedPartition] = {}
        for run in group.runs:
            partitions, settings = stored[run["sweep_id"]], pipeline_settings(run)
            given = [("", None, *each) for each in partitions if _is_given(run, each[0])]
            for key, criterion, k, setting in picked[run["run_id"]] or given:
                if k == 1 or (k, setting) in partitions:
                    number, sizes = (None, []) if k == 1 else partitions[k, setting]
                    made = settings | ({"criterion": criterion} if criterion else {})
                    pick = PickedPartition(
                        run["run_id"], criterion, k, setting, number, sizes, made
                    )
                    found.setdefault((run["sweep_id"], key, k, setting), pick)
        return list(found.values())

    return list(map(of_group, groups))


def _is_given(run: dict[str, Any], k: int) -> bool:
    return k > 1 if run["clusterer"] == IMPORTED else run["k_min"] == k == run["k_max"]
