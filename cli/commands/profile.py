"""What each cluster is like: its size, stability, medians and shares, terms and markers.

Columns that were not clustered on are included, and marked. A file gets one table.

  whichk profile --study atlas
  whichk profile --k 4 -o segments.csv
  whichk profile --k 3 --k 4 --k 5 --total revenue    candidates side by side
  whichk profile --view rules --format sql            a short decision tree, as one CASE
"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...common.base import InputError
from ...common.files import replacing
from ...query.findings import Findings
from ...query.lookup import one_run
from ...report import text
from ...segments.clustering import Clustering
from ...segments.description import Description, Feature
from ...segments.tables import VIEWS, profile_of
from ...storage.database import Database
from .. import common
from ..partitions import add_partition, chosen_clustering, wanted_partitions
from ..showing.clusters import show_clusters, total_columns
from ..showing.output import check_output, inputs_of
from ..showing.tables import wants_records, write_records, write_rows

MOST_SIDE_BY_SIDE = 12  # clusters
MOST_FEATURES = 30  # of each kind


def add_arguments(parser: ArgumentParser) -> None:
    add_partition(parser, "which partitions; several are set side by side")
    add = parser.add_argument
    add(
        "--view",
        choices=VIEWS,
        help="one table: the clusters, their stability alone, each column's quartiles, or rules",
    )
    add("--total", action="append", metavar="COLUMN", help="add each cluster's share of its total")
    add("--keep", action="store_true", help="store the description, for v_clusters and later use")
    common.add_query(parser, "sql")


def run(args: Namespace) -> None:
    is_sql = args.format == "sql" or Path(args.output or "").suffix.lower() == ".sql"
    if is_sql and args.view not in (None, "rules"):
        raise InputError("Only --view rules can be written as SQL.")
    view = "rules" if is_sql else args.view
    findings, clusterings = _chosen(args)
    for clustering in clusterings if args.keep else ():
        findings.keep_description(clustering)
    if not (view or wants_records(args)):
        _show(args, clusterings)
        return
    found = profile_of(clusterings, view or "clusters", args.total or ())
    if is_sql:
        _write_sql(args, f"{found.sql}\n")
    elif view == "rules" and not wants_records(args):
        print(text.rules(found.records, sys.stdout.isatty()))
    else:
        write_records(args, found.records)
    common.note(*found.notes)


def _chosen(args: Namespace) -> tuple[Findings, list[Clustering]]:
    if len(wanted := wanted_partitions(args)) == 1:
        found, clustering = chosen_clustering(args)
        return found, [clustering]
    any_clusterer = all(each.is_recommended for each in wanted)
    found = one_run(Database(args.db), any_clusterer, **common.filters(args))
    return found, list(map(found.clustering, wanted))


def _write_sql(args: Namespace, sql: str) -> None:
    if not args.output:
        print(sql, end="")
        return
    args.format = "sql"
    if check_output(args) != "sql":
        raise InputError(f"SQL does not belong in {args.output}. End its name in .sql.")
    with replacing(args.output, inputs_of(args)) as file:
        file.write(sql.encode())


def _show(args: Namespace, clusterings: list[Clustering]) -> None:
    """For a person: the clusters of each partition or, of a single one, their columns too."""
    found = clusterings[0].description
    if len(clusterings) == 1:
        show_clusters(clusterings[0], "", totals=args.total or ())
        print(text.words_and_examples(found), end="")
        common.note(*_show_columns(args, found), *found.notes)
        return
    from ...segments.side_by_side import side_by_side

    for each in side_by_side(clusterings):
        more = total_columns(each.clustering, args.total or ())
        more |= {"from": each.sources} if each.summary else {}
        styled = sys.stdout.isatty()
        print(text.clusters(each.description, each.title, None, styled, more, each.summary))
        print()
    common.note(found.stability_note, *found.notes)


def _show_columns(args: Namespace, found: Description) -> list[str]:
    """The medians and shares side by side. Returns what to say of any that are left out."""
    if found.features and len(found.clusters) > MOST_SIDE_BY_SIDE:
        return ["For the medians and shares of so many clusters, add -o FILE or --view columns."]
    heads, notes = [each.name or str(each.id) for each in found.clusters], []
    for title, clustered in (("median or share", True), ("not clustered on", False)):
        if features := [each for each in found.features if each.clustered == clustered]:
            print()
            write_rows(args, [title, "all", *heads], list(map(_row, features[:MOST_FEATURES])))
        if len(features) > MOST_FEATURES:
            notes = [f"These are the {MOST_FEATURES} that differ most; -o FILE writes them all."]
    return notes


def _row(feature: Feature) -> list[str | None]:
    cells = feature.overall, *feature.cells
    return [feature.wording, *(feature.text(cell.value) if cell else None for cell in cells)]
