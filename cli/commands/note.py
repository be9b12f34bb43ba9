"""Write a note on a study or a run. `whichk list notes` shows them all.

whichk note --study atlas 'For figure 2'
whichk note --run 7 'The split follows the batch'
"""

from argparse import ArgumentParser, Namespace

from ...storage.database import Database
from ...storage.managing import add_note
from .. import common


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT")
    parser.add_argument("--study", action="append", help="the study that it is about")
    parser.add_argument("--run", type=int, action="append", help="or the run; it may be repeated")
    common.add_database(parser)


def run(args: Namespace) -> None:
    add_note(Database(args.db), args.text, args.study, args.run)
