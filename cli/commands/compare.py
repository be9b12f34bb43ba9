"""Criteria against each other, on the runs that they share.

  whichk compare --study demo --study atlas
  whichk compare --by clusterer --where k.max=10 --tag paper --since 2026-01-01
  whichk compare --view agreement          which criteria agree; this needs no labels
  whichk compare --view ranks              mean ranks, and the Friedman test
  whichk compare --view datasets           each criterion on each dataset
  whichk compare --against gap             paired tests of one criterion against each other
  whichk compare --success best_partition  judge picks by their partitions, not by their k
  whichk compare --view factors --by clusterer,true_k     success at each level of each key

A KEY is study, dataset, clusterer, preprocess, metric, seed, tag, date, true_k, author, a factor,
or a key of the spec such as clusterer.restarts. CSV and JSON have more fields than the table.
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from ...common.wording import rounded
from ...query.comparing import Comparison, compare
from ...query.comparing.figures import VIEWS, best_first
from ...report.brief import brief_comparison
from ...storage.database import Database
from .. import common
from ..comparisons import add_selection, add_success, selection
from ..showing.tables import wants_every_field, write_records


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--view", choices=list(VIEWS), default="criteria", help="what to show")
    parser.add_argument("--against", metavar="CRITERION", help="test it against each rival")
    add_success(parser)
    add_selection(parser)
    common.add_format(parser)
    common.add_database(parser)


def run(args: Namespace) -> None:
    judging = {"against": args.against, "success": args.success}
    found = compare(Database(args.db), args.view, **judging, **selection(args))
    if wants_every_field(args) or (args.output and not found.records):
        write_records(args, found.records)
    elif found.records:
        write_records(args, (_by_level if args.view == "factors" else brief_comparison)(found))
    common.note(*found.notes)


def _by_level(found: Comparison) -> list[dict[str, Any]]:
    """A row for each criterion, best first, and a column for each level of each factor."""
    figure = found.success.figure
    cells = {(r["criterion"], f"{r['factor']}={r['level']}"): r[figure] for r in found.records}
    shown = {cell: rounded(value) for cell, value in cells.items() if value is not None}
    levels = dict.fromkeys(level for _, level in cells)
    return [
        {"criterion": name} | {level: shown.get((name, level)) for level in levels}
        for name in best_first(found.records, "criterion", figure)
    ]
