"""The stored value of each measure at each k.

whichk scores --study demo --measure silhouette
whichk scores -o values.parquet
"""

from argparse import ArgumentParser, Namespace

from ...query import listings
from ...storage.database import Database
from .. import common
from ..showing.tables import write_records

SHOWN = (
    "run_id",
    "dataset",
    "clusterer",
    "seed",
    "measure",
    "k",
    "value",
    "se",
    "sample_size",
    "reason",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--measure", action="append", help="only this measure")
    parser.add_argument("--k", action="append", type=int, help="only this k")
    parser.add_argument("--details", action="store_true", help="add each value's parts, as JSON")
    common.add_query(parser)


def run(args: Namespace) -> None:
    narrowed = {"measure": args.measure, "k": args.k, **common.filters(args)}
    records = listings.scores(Database(args.db), args.details, **narrowed)
    telling = ["setting"] if any(row["setting"] for row in records) else []
    versions = {(row["measure"], row["measure_version"]) for row in records}
    if len(versions) > len({measure for measure, _ in versions}):
        telling.append("measure_version")
    if args.details:
        telling.append("details")
    write_records(args, records, [*SHOWN, *telling])
