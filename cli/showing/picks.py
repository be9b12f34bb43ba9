"""The picks of some runs, and the solutions that head them."""

import sys
from argparse import Namespace
from collections.abc import Collection

from ...common.base import StorageError
from ...common.wording import printable
from ...query import listings
from ...query.solutions import of_pipelines
from ...query.summary import summaries
from ...report import text
from ...report.brief import brief_solutions
from ...storage.database import Database
from .tables import wants_every_field, wants_records, write_records

IN_A_PAPER = ("dataset", "clusterer", "seed", "criterion", "k", "setting", "hit", "note")
MOST_SOLUTIONS = 5


def show_picks(
    args: Namespace,
    db: Database,
    runs: listings.Records,
    picks: listings.Records,
    most: int | None = None,
    answers: bool = False,
) -> None:
    """Print picks; for people, more than `most` runs get one line each."""
    if wants_records(args):
        shown = listings.PICK_FIELDS if wants_every_field(args) else IN_A_PAPER
        write_records(args, listings.for_users(picks), shown)
        return
    with_picks = {row["run_id"] for row in picks}
    with db.reading() as connection:
        found = summaries(connection, [run for run in runs if run["run_id"] in with_picks], picks)
    if most is not None and len(found) > most:
        write_records(args, text.one_line_each(found))
    elif found:
        print(text.in_full(found, sys.stdout.isatty(), answers))


def show_best_solutions(args: Namespace, db: Database, run_ids: Collection[int]) -> None:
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
        write_records(args, brief_solutions(found.records("solutions")[:MOST_SOLUTIONS]))
        print()
    more = ["`whichk solutions` lists them all."] if found.solutions[MOST_SOLUTIONS:] else []
    print(*map(printable, [*found.basis, *more]), "", sep="\n")
