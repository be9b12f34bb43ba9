"""A dataset that was rerun as it changed: its versions, its picks, and where its clusters went."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from sqlalchemy import Connection, select

from ..common.base import InputError, canonical, unknown
from ..segments.identities import places_of
from ..storage import schema as s
from ..storage.database import Database
from ..storage.records import IMPORTED, RECOMMENDED
from .answers import Wanted
from .comparing.fetching import WITH_HINTS, read_panel
from .comparing.figures import usual_k
from .comparing.panel import Panel
from .comparing.selecting import groups, select_runs
from .listings import Records
from .versions import SERIES, as_a_series

OF_CLUSTERS = ("shares", "profiles", "clusters")
VIEWS = ("versions", "picks", *OF_CLUSTERS)
_Followed = tuple[dict[str, Any], dict[int, dict[str, Any]]]  # a series, and its runs by version


@dataclass
class History:
    """Versions count from 1, in the order in which they were first run.

    versions: version, dataset_version, first_run, last_run, rows, rows_added, rows_removed,
        columns, columns_added, columns_removed, studies
    picks: the series, criterion, version, dataset_version, k, previous_k, moved
    shares, profiles, clusters: the series, and the records of `following`
    """

    dataset: str
    versions: Records
    picks: Records = field(default_factory=list)
    shares: Records = field(default_factory=list)
    profiles: Records = field(default_factory=list)
    clusters: Records = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class _Version:
    number: int
    columns: list[str]
    n_rows: int
    places: dict[str, int] | None  # by row id, its place in a partition


def history(
    db: Database,
    dataset: Any = None,
    views: Collection[str] = VIEWS,
    most: tuple[int, int] | None = None,
    *,
    k: int | None = None,
    criterion: str | None = None,
    **filters: Any,
) -> History:
    """The clusters followed are each run's answer, or those at `k` or of `criterion`'s pick.

    `most` limits their views to so many series, and to the last so many versions.
    """
    wanted = Wanted(k, criterion)
    with db.reading() as connection:
        selection = select_runs(connection, dataset=dataset, **filters)
        if len(names := sorted({run["dataset"] for run in selection.runs})) > 1:
            raise InputError(f"Name one of the {len(names)} datasets: {', '.join(names[:15])}.")
        panel = read_panel(connection, selection.runs)
        versions, described = _read_versions(connection, selection.runs)
    if criterion and criterion not in panel.criteria:
        raise unknown("criterion", criterion, panel.criteria)
    found, followed = History(names[0], described), dict[str, _Followed]()
    for series, members in groups(list(map(as_a_series, selection.runs)), SERIES):
        steps = list(_steps(panel, members, versions))
        found.picks += [series | record for record in _picks(steps, criterion)]
        found.notes += [
            f"Versions {before[0].number} and {after[0].number} were run on different ranges of "
            "k, which alone can move a pick."
            for before, after in pairwise(steps)
            if _range_changed(before[1], after[1])
        ]
        runs = {version.number: step.runs[0] for version, step in steps}
        if all(_is_recommended(run, wanted) for run in runs.values()):  # it serves every clusterer
            series = series | {"clusterer": RECOMMENDED, "params": "{}"}
        followed.setdefault(canonical(series), (series, runs))
    if len(versions) == 1:
        found.notes.append(f"{names[0]} has one version so far.")
    elif all(len(runs) == 1 for _, runs in followed.values()):
        found.notes.append("No two versions were run with the same settings.")
    lines = list(followed.values())
    if sum(len(runs) for _, runs in lines) == len(versions):  # one each, so they form a line
        every = dict(sorted(pair for _, runs in lines for pair in runs.items()))
        lines = [(next(series for series, runs in lines if max(every) in runs), every)]
    if own_views := [view for view in OF_CLUSTERS if view in views]:
        _follow(db, found, lines, wanted, own_views, most)
    found.notes[:] = dict.fromkeys(found.notes)
    return found


def _is_recommended(run: dict[str, Any], wanted: Wanted) -> bool:
    is_own = run["clusterer"] == IMPORTED and wanted == Wanted()
    return bool(run["recommendation_id"]) and wanted.is_recommended and not is_own


def _follow(
    db: Database,
    found: History,
    followed: list[_Followed],
    wanted: Wanted,
    views: list[str],
    most: tuple[int, int] | None,
) -> None:
    from .following import follow

    most_series, most_versions = most or (None, None)
    if most_series is not None and len(followed) > most_series:
        found.notes.append(
            f"The clusters were made under {len(followed):,} settings. To follow them, choose "
            "with filters such as --clusterer and --seed, or write a --view to a file."
        )
        return
    for series, runs in followed:
        numbers = list(runs)[-most_versions:] if most_versions else list(runs)
        tables, notes = follow(db, {n: runs[n]["run_id"] for n in numbers}, wanted, views)
        for view, records in tables.items():
            getattr(found, view).extend(series | record for record in records)
        found.notes += notes


def _read_versions(connection: Connection, runs: Records) -> tuple[dict[str, _Version], Records]:
    runs_of = defaultdict(list)
    for run in sorted(runs, key=lambda run: (run["started_at"], run["run_id"])):
        runs_of[run["dataset_version"]].append(run)
    versions, records, before = {}, [], None
    for number, (key, own) in enumerate(runs_of.items(), 1):
        query = select(*s.datasets.c["columns", "kept", "ids"]).filter_by(version=key)
        columns, kept, ids = connection.execute(query).one()
        used = kept.nonzero()[0]
        places = places_of(ids, used) if ids else None
        versions[key] = version = _Version(number, columns, len(used), places)
        records.append(
            {
                "version": number,
                "dataset_version": key,
                "first_run": own[0]["started_at"].replace(microsecond=0),
                "last_run": max(run["requested_at"] for run in own).replace(microsecond=0),
                **_shape(before, version),
                "studies": ", ".join(dict.fromkeys(run["study"] for run in own)),
            }
        )
        before = version
    return versions, records


def _shape(before: _Version | None, after: _Version) -> dict[str, Any]:
    shape = dict.fromkeys(("rows", "rows_added", "rows_removed")) | {"rows": after.n_rows}
    if before and before.places and after.places:
        shape["rows_added"] = len(after.places.keys() - before.places.keys())
        shape["rows_removed"] = len(before.places.keys() - after.places.keys())
    old, new = {*(before or after).columns}, {*after.columns}
    return shape | {
        "columns": len(after.columns),
        "columns_added": ", ".join(sorted(new - old)) or None,
        "columns_removed": ", ".join(sorted(old - new)) or None,
    }


def _steps(
    panel: Panel, members: list[int], versions: dict[str, _Version]
) -> Iterator[tuple[_Version, Panel]]:
    """For each version that the series was run on, a panel of its one last sweep."""
    last = {panel.runs[place]["dataset_version"]: place for place in members}
    for key, version in versions.items():
        if key in last:
            latest = panel.runs[last[key]]
            own = [
                place for place in members if panel.runs[place]["sweep_id"] == latest["sweep_id"]
            ]
            yield version, replace(panel.counted_once(own), runs=[latest])


def _picks(steps: list[tuple[_Version, Panel]], criterion: str | None) -> Records:
    records, previous = [], dict[str, int | None]()
    for version, step in steps:
        for name, value in zip(step.criteria, step.k[0].tolist()):
            k = usual_k([value])
            if criterion in (None, name):
                records.append(
                    {
                        "criterion": name,
                        "version": version.number,
                        "dataset_version": step.runs[0]["dataset_version"],
                        "k": k,
                        "previous_k": previous.get(name),
                        "moved": k != previous[name] if name in previous else None,
                    }
                )
            previous[name] = k
    return sorted(records, key=lambda r: (r["criterion"] != RECOMMENDED, r["criterion"]))


def _range_changed(before: Panel, after: Panel) -> bool:
    """The recommendation's own range grows with the rows, so the run's stands for it."""

    def spans(step: Panel) -> dict[str, Any]:
        asked = step.runs[0]["k_min"], step.runs[0]["k_max"]
        return dict(zip(step.criteria, step.picks["span"][0])) | {
            RECOMMENDED: asked,
            WITH_HINTS: asked,
        }

    old, new = spans(before), spans(after)
    return any(old[name] != new[name] for name in old.keys() & new.keys())


def most_telling(profiles: Records, count: int) -> list[Records]:
    """The records of the columns that differ most between clusters; of a category, one level's."""
    levels: dict[str, str | None] = {}
    for each in profiles:
        levels.setdefault(each["column"], each["level"])
    chosen = list(levels.items())[:count]
    return [[r for r in profiles if (r["column"], r["level"]) == each] for each in chosen]


def column_title(record: dict[str, Any]) -> str:
    return record["column"] + (f" = {record['level']}" if record["level"] else "")
