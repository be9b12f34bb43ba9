"""Which earlier runs a run continues: those of its study on earlier versions of its dataset."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select

from ..common.base import canonical
from ..storage import schema as s
from ..storage.records import DONE, IMPORTED
from ..storage.rows import rows
from ..storage.views import v_runs

SERIES = ("preprocess", "metric", "clusterer", "params", "seed")  # what stays as the data change
MOST_EARLIER = 4  # versions that are looked back on for names that have been lost since


@dataclass(frozen=True)
class Forerunners:
    runs: list[int]  # one for each version, the latest first
    are_alike: bool  # whether they had the run's own settings


def as_a_series(run: dict[str, Any]) -> dict[str, Any]:
    """Imported partitions have their content among their parameters, and that changes."""
    if run["clusterer"] != IMPORTED:
        return run
    return run | {"params": canonical({"columns": json.loads(run["params"])["columns"]})}


def forerunners(
    connection: Connection, study: str, runs: Collection[int]
) -> dict[int, Forerunners]:
    """For those of the study's `runs` that have any. Runs that were made together are rivals."""
    if not (datasets := _with_several_versions(connection, study)):
        return {}
    shown = "run_id", "dataset", "dataset_version", "started_at", "spec", *SERIES
    query = select(*v_runs.c[shown]).filter_by(study=study, status=DONE)
    query = query.where(v_runs.c.dataset.in_(datasets)).order_by(v_runs.c.requested_at.desc())
    stored, commands = rows(connection, query), _commands(connection, study)
    by_dataset, by_series = defaultdict(list), defaultdict(list)
    for run in stored:
        reading = json.loads(run["spec"])["dataset"] | {"path": None, "sheet": None, "join": None}
        run["series"] = run["dataset"], canonical(reading), *map(as_a_series(run).get, SERIES)
        by_dataset[run["dataset"]].append(run)
        by_series[run["series"]].append(run)

    def earlier(run: dict[str, Any], among: list[dict[str, Any]]) -> list[int]:
        by_version: dict[str, int] = {}
        for other in among:
            if (
                other["started_at"] < run["started_at"]
                and other["dataset_version"] != run["dataset_version"]
                and commands[other["run_id"]].isdisjoint(commands[run["run_id"]])
            ):
                by_version.setdefault(other["dataset_version"], other["run_id"])
        return list(by_version.values())[:MOST_EARLIER]

    found = {}
    for run in (each for each in stored if each["run_id"] in runs):
        alike = earlier(run, by_series[run["series"]])
        if numbers := alike or earlier(run, by_dataset[run["dataset"]]):
            found[run["run_id"]] = Forerunners(numbers, bool(alike))
    return found


def _with_several_versions(connection: Connection, study: str) -> list[str]:
    query = select(s.runs.c.dataset).join(s.studies).join(s.requests).join(s.preparations)
    versions = func.count(s.preparations.c.dataset_id.distinct())
    query = query.where(s.studies.c.name == study).group_by(s.runs.c.dataset).having(versions > 1)
    return list(connection.scalars(query))


def _commands(connection: Connection, study: str) -> dict[int, set[str]]:
    query = select(*s.requests.c["run_id", "command"]).select_from(
        s.requests.join(s.runs).join(s.studies)
    )
    found = defaultdict(set)
    for run, command in connection.execute(query.where(s.studies.c.name == study)):
        found[run].add(command)
    return found
