"""Finding the one run that a user means, and never one that their data have left behind."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, select

from ..common.base import InputError, listed
from ..common.wording import listing
from ..storage import schema as s
from ..storage.database import Database
from ..storage.reading import load_run
from ..storage.records import DONE, IMPORTED, RunRecord
from ..storage.rows import rows
from ..storage.views import v_runs
from .filters import filtered
from .findings import Findings, findings_of
from .listings import Records
from .settings import differing_settings
from .sources import require_unchanged_file

_DISTINGUISHING = ("study", "dataset", "preprocess", "metric", "seed", "clusterer", "params")


def one_run(
    db: Database, any_clusterer: bool = False, for_new_rows: bool = False, **filters: Any
) -> Findings:
    """The finished run that `filters` leave; of several versions of a file, the last one run.

    any_clusterer: runs that differ only in that will do, if they share a recommendation.
    for_new_rows: the run's own file may have changed since.
    """
    with db.reading() as connection:
        found = requested_runs(connection, **filters)
        if not (done := [row for row in found if row["status"] == DONE]):
            raise InputError("No finished run matches. See `whichk list runs`.")
        latest = load_run(connection, done[-1]["run_id"])
    shared = any_clusterer and latest.recommendation and not latest.is_imported
    if latest.is_imported:  # a file of partitions has versions too
        done = _without_older_partitions(done)
    for name in _DISTINGUISHING:
        values = list(map(str, sorted({row[name] for row in done})))
        if len(values) > 1 and not (shared and name in ("clusterer", "params")):
            way = "" if name == "params" else f"--{name} ({listing(values)}) or "
            raise InputError(f"{len(done)} runs match. Choose with {way}{_choices(done)}.")
    if not listed(filters.get("run")):
        require_latest_finished(found)
        _require_one_source(done, latest)
        if not for_new_rows:
            require_unchanged_file(latest)
    elif len({row["dataset_version"] for row in done}) > 1:
        raise InputError(f"These runs are on different data. Give one: {_choices(done)}.")
    return findings_of(latest, db)


def _without_older_partitions(done: Records) -> Records:
    def source(run: dict[str, Any]) -> tuple[Any, ...]:
        named = tuple(run[name] for name in _DISTINGUISHING if name != "params")
        return *named, str(run["spec"]["partitions"] or run["params"])

    last = {source(run): run["command"] for run in done}
    return [
        run for run in done if run["clusterer"] != IMPORTED or run["command"] == last[source(run)]
    ]


def requested_runs(connection: Connection, **filters: Any) -> Records:
    """The runs that `filters` leave, each with its latest request, in the order of those."""
    described = v_runs.c[("run_id", "status", "dataset_version", *_DISTINGUISHING)]
    query = select(*described, *s.requests.c["command", "path", "spec"]).where(
        s.requests.c.run_id == v_runs.c.run_id, s.requests.c.requested_at == v_runs.c.requested_at
    )
    query = query.order_by(*s.requests.c["requested_at", "id"])
    found = rows(connection, filtered(connection, v_runs, query, **filters))
    return list({row["run_id"]: row for row in found}.values())


def require_latest_finished(runs: Records) -> None:
    """Refuse where a dataset's latest version has no finished run, but an older one has."""
    by_dataset = defaultdict(list)
    for run in runs:
        by_dataset[run["study"], run["dataset"]].append(run)
    for own in by_dataset.values():
        last, done = own[-1], [run for run in own if run["status"] == DONE]
        earlier = [run for run in done if run["command"] != last["command"]]
        if earlier and all(run["dataset_version"] != last["dataset_version"] for run in done):
            raise InputError(
                f"{last['dataset']} has changed, and run {last['run_id']} on it is "
                f"{last['status']}. Run it again, or choose the older result with "
                f"{_choices(earlier)}."
            )


def _require_one_source(done: Records, latest: RunRecord) -> None:
    """Data of one name are versions of a file, unless one command made both or the files differ."""
    last, named = done[-1], latest.request.spec["dataset"].get("name")
    rivals = [
        run
        for run in done
        if run["dataset_version"] != last["dataset_version"]
        and (run["command"] == last["command"] or (run["path"] != last["path"] and not named))
    ]
    if rivals:
        raise InputError(
            f"Different data go by the name {last['dataset']}. "
            f"Choose with {_choices([*rivals, last])}."
        )


def _choices(runs: Sequence[dict[str, Any]]) -> str:
    shown = [name for name in _DISTINGUISHING if name != "params"]
    telling = [name for name in ("path", *shown) if len({run[name] for run in runs}) > 1]
    described = []
    for run, settings in zip(runs, differing_settings(runs)):
        words = [str(run[name]) for name in telling] or [settings or run["dataset_version"]]
        described.append(f"{run['run_id']} ({', '.join(words)})")
    return f"--run {listing(described)}"
