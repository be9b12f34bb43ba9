"""What differs between two runs: their specs, data, picks and partitions.

  whichk diff 3 7

Partitions are compared by the adjusted Rand index: 1 if they are equal, and about 0 by chance.
"""

from argparse import ArgumentParser, Namespace

from ...query.diff import FIELDS, diff
from ...storage.database import Database
from .. import common
from ..showing.tables import write_records


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("a", type=int, metavar="A", help="a run's number, from `whichk list runs`")
    parser.add_argument("b", type=int, metavar="B", help="another's")
    common.add_format(parser)
    common.add_database(parser)


def run(args: Namespace) -> None:
    records, notes = diff(Database(args.db), args.a, args.b)
    write_records(args, records, FIELDS)
    common.note(*notes)
