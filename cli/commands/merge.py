"""Copy studies from another database into this one, which is made if need be.

  whichk merge colleague.db
  whichk merge whichk.db --study atlas --db postgresql://me@server/results

The source is only read. It is all or nothing, and doing it twice adds nothing.
"""

from argparse import ArgumentParser, Namespace

from ...common.wording import counted
from ...storage.database import Database
from ...storage.merging import merge
from .. import common
from ..showing.progress import showing_progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="a path or URL")
    parser.add_argument("--study", action="append", help="only this study")
    common.add_database(parser)


def run(args: Namespace) -> None:
    with showing_progress("Opening the databases"):
        added = merge(args.db, args.source, args.study)
    counts = [
        counted(added["studies"], "study", "studies"),
        counted(added["runs"], "run"),
        counted(added["picks"], "pick"),
        counted(added["scores"], "value"),
    ]
    common.note(f"Added to {Database(args.db).name}: {', '.join(counts)}.")
