"""What whichk knows, and what a database holds.

whichk list measures
whichk list runs --study demo
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from ...common.base import require_known
from .. import common
from ..showing.tables import write_records

SHOWN = {
    "measures": ("name", "kind", "better", "rule", "says_one", "presets", "options"),
    "rules": None,
    "clusterers": None,
    "datasets": None,
    "experiments": None,
    "studies": ("study", "runs", "done", "datasets", "tags", "created_at", "author", "note"),
    "levels": ("run_id", "dataset", "level", "is_answer", "k", "confidence", "adjusted_rand"),
    "notes": ("study", "run_id", "author", "written_at", "note"),
    "runs": (
        *("run_id", "study", "dataset", "dataset_version", "preprocess", "metric", "clusterer"),
        *("seed", "k_min", "k_max", "settings", "status", "author", "error", "note"),
    ),
}
STORED = {"studies": "studies", "runs": "described_runs", "levels": "levels", "notes": "notes"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("what", help=", ".join(SHOWN))
    parser.add_argument("--plugin", action="append", default=[], help="a file of your own measures")
    common.add_query(parser)


def run(args: Namespace) -> None:
    require_known("list", args.what, SHOWN)
    shown: Any = SHOWN[args.what]
    if args.what in STORED:
        from ...query import listings
        from ...storage.database import Database

        records = getattr(listings, STORED[args.what])(Database(args.db), **common.filters(args))
        shown = [name for name in shown if _tells_something(name, records)]
    else:
        from ...runner import catalogue
        from ...runner.spec.plugins import load_plugins

        load_plugins(args.plugin)
        records = getattr(catalogue, args.what)()
    write_records(args, records, shown)


def _tells_something(column: str, records: list[dict[str, Any]]) -> bool:
    if column == "dataset_version":
        pairs = {(each["dataset"], each[column]) for each in records}
        return len(pairs) > len(dict(pairs))
    if column in ("metric", "author"):
        return len({each[column] for each in records}) > 1
    return column not in ("settings", "note") or any(each[column] for each in records)
