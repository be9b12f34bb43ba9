"""How a dataset that was rerun as it changed has moved: its versions, picks and clusters.

  whichk history customers
  whichk history customers --k 4                          follow the clusters at one k
  whichk history customers --view clusters --format csv
  whichk plot history --dataset customers                 the same as a picture

By default the clusters are those of each run's answer.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

from ...common.wording import number_text
from ...query.history import VIEWS, History, column_title, history, most_telling
from ...query.listings import Records
from ...query.versions import SERIES
from ...storage.database import Database
from .. import common
from ..showing.tables import wants_records, write_records

MOST_SERIES, MOST_VERSIONS = 4, 8  # in the tables for a person
MOST_COLUMNS, MOST_PICKS = 3, 60  # lines of them, unless a view is asked for


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="DATASET", help="needed if there are several")
    parser.add_argument(
        "--view", choices=VIEWS, help="one table; by default all, or picks as CSV and JSON"
    )
    parser.add_argument("--k", type=int, help="follow the partitions with this many clusters")
    parser.add_argument("--criterion", help="follow this criterion's picks")
    common.add_query(parser)


def run(args: Namespace) -> None:
    filters = common.filters(args) | ({"dataset": args.name} if args.name else {})
    is_file = wants_records(args)
    views = [args.view or "picks"] if is_file or args.view else VIEWS
    most = None if is_file else (MOST_SERIES, MOST_VERSIONS)
    found = history(
        Database(args.db), views=views, most=most, k=args.k, criterion=args.criterion, **filters
    )
    if is_file:
        write_records(args, getattr(found, views[0]))
    else:
        tables = _for_people(found, is_brief=not args.view)
        for place, records in enumerate(tables[view] for view in views if tables[view]):
            print(end="\n" if place else "")
            write_records(args, records)
    common.note(*found.notes)


def _for_people(found: History, is_brief: bool) -> dict[str, Records]:
    """Each of the last versions gets a column, and a setting is shown only if it varies."""
    versions = [each | {"dataset_version": each["dataset_version"][:8]} for each in found.versions]
    shown = [each["version"] for each in versions[-MOST_VERSIONS:]]
    if len(versions) > MOST_VERSIONS:
        found.notes.append(f"These are the last {MOST_VERSIONS} versions; a file gets them all.")
    picks = _by_version(found.picks, ["criterion"], shown, lambda each: each["k"] or "no pick")
    profiles, flows = found.profiles, found.clusters
    if is_brief:
        profiles = [each for own in most_telling(profiles, MOST_COLUMNS) for each in own]
        is_shared = any(each["change"] in ("stayed", "moved") for each in flows)
        flows = [each for each in flows if is_shared and each["version"] == shown[-1]]
        if len(picks) > MOST_PICKS:
            found.notes.append(f"`--view picks` lists all {len(picks):,} series of picks.")
            picks = []
    profiles = [each | {"column": column_title(each)} for each in profiles]
    tables = {
        "versions": versions[-MOST_VERSIONS:] if is_brief else versions,
        "picks": picks,
        "shares": _by_version(found.shares, ["track"], shown, _share),
        "profiles": _by_version(profiles, ["column", "track"], shown, _middle),
        "clusters": flows,
    }
    return {view: _informative(records) for view, records in tables.items()}


def _by_version(
    records: Records, keys: list[str], versions: list[int], cell: Callable[[dict[str, Any]], Any]
) -> Records:
    """A track is shown as its cluster's latest number and name."""
    lines: dict[tuple[Any, ...], dict[str, Any]] = {}
    for each in (record for record in records if record["version"] in versions):
        named = {name: each[name] for name in (*SERIES, *keys)}
        key = tuple(named.values())
        if named.pop("track", None):
            named["cluster"] = f"{each['cluster']} {each['name'] or ''}".strip()
        line = lines.setdefault(key, named | {f"version {number}": None for number in versions})
        line |= named | {f"version {each['version']}": cell(each)}
    order = {key[:-1]: place for place, key in reversed(list(enumerate(lines)))}
    return [lines[key] for key in sorted(lines, key=lambda key: order[key[:-1]])]


def _share(record: dict[str, Any]) -> str:
    change = record["change"]
    return f"{record['share']:.0%}" + ("" if change in (None, "kept") else f" ({change})")


def _middle(record: dict[str, Any]) -> str:
    if record["median"] is not None:
        return number_text(record["median"], commas_from=1e4)
    return record["median_date"] or f"{record['share']:.0%}"


def _informative(records: Records) -> Records:
    def distinct(*names: str) -> int:
        return len({tuple(record[name] for name in names) for record in records})

    def informs(name: str) -> bool:
        if name == "params":
            return distinct("clusterer", "params") > distinct("clusterer")
        return distinct(name) > 1 if name in SERIES else any(r[name] is not None for r in records)

    names = [name for first in records[:1] for name in first if informs(name)]
    return [{name: record[name] for name in names} for record in records]
