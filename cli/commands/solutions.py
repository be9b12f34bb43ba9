"""The distinct partitions that many runs pick for a dataset, best first.

  whichk solutions --study grid
  whichk solutions --study grid --view choices    which setting decides the partition

`whichk profile --run RUN_ID --k K` describes a solution, and `whichk labels` gives its rows.
"""

from argparse import ArgumentParser, Namespace

from ...query.solutions import VIEWS, solutions, table_of
from ...report.brief import brief_solutions
from ...storage.database import Database
from .. import common
from ..showing.tables import wants_every_field, write_records


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--view", choices=VIEWS, default="solutions", help="what to show")
    parser.add_argument("--criterion", action="append", help="only this criterion's picks")
    common.add_query(parser)


def run(args: Namespace) -> None:
    found = solutions(Database(args.db), args.criterion, **common.filters(args))
    records, notes = table_of(found, args.view)
    write_records(args, records if wants_every_field(args) else brief_solutions(records))
    common.note(*notes)
