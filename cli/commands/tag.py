"""Label a study, so that `whichk compare --tag` finds it. Prints the study's tags.

whichk tag demo paper draft
whichk tag demo draft --remove
"""

from argparse import ArgumentParser, Namespace

from ...common.wording import printable
from ...storage.database import Database
from ...storage.managing import tag
from .. import common


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY")
    parser.add_argument("tags", nargs="*", metavar="TAG")
    parser.add_argument("--remove", action="store_true", help="take these tags off")
    common.add_database(parser)


def run(args: Namespace) -> None:
    for name in tag(Database(args.db), args.study, args.tags, args.remove):
        print(printable(name))
