"""The distinct partitions that many runs pick for a dataset, best first.

  whichk solutions --study grid
  whichk solutions --study grid --view choices    which setting decides the partition

`whichk profile --run RUN_ID --k K` describes a solution, and `whichk labels` gives its rows.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection

from ..common.base import StorageError
from ..common.wording import printable
from ..query.solutions import VIEWS, of_pipelines, solutions, table_of
from ..report.brief import brief_solutions
from ..storage.database import Database
from . import common
from .tables import wants_every_field, wants_records, write_records

IN_AN_OPENING = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--view", choices=VIEWS, default="solutions", help="what to show")
    parser.add_argument("--criterion", action="append", help="only this criterion's picks")
    common.add_query(parser)


def run(args: Namespace) -> None:
    found = solutions(Database(args.db), args.criterion, **common.filters(args))
    records, notes = table_of(found, args.view)
    write_records(args, records if wants_every_field(args) else brief_solutions(records))
    common.note(*notes)


def show_opening(args: Namespace, db: Database, run_ids: Collection[int]) -> None:
    """For people, the best solutions of runs that try several pipelines on one dataset."""
    try:
        found = None if wants_records(args) else of_pipelines(db, run_ids)
    except StorageError as error:  # a role with only the views can read picks, but no labels
        if "permission denied" not in str(error):
            raise
        return
    if not found:
        return
    print(*map(printable, found.verdict), sep="\n")
    if len(found.solutions) > 1:
        print()
        write_records(args, brief_solutions(found.records("solutions")[:IN_AN_OPENING]))
        print()
    more = ["`whichk solutions` lists them all."] if found.solutions[IN_AN_OPENING:] else []
    print(*map(printable, [*found.basis, *more]), "", sep="\n")
