"""Remove studies or runs for good, with the work and the stored data that nothing else uses.

whichk delete demo
whichk delete --run 7 --run 8
whichk delete demo draft --yes        in a script
"""

from argparse import ArgumentParser, Namespace

from ...common.wording import counted, listing
from ...storage.authors import load_author_lists
from ...storage.database import Database
from ...storage.managing import doomed_runs, remove
from .. import common
from ..confirming import agrees


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("studies", nargs="*", metavar="STUDY")
    parser.add_argument("--study", action="append", default=[], help="the same as STUDY")
    parser.add_argument("--run", action="append", type=int, default=[], help="only this run")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask")
    common.add_database(parser)


def run(args: Namespace) -> int:
    db, studies = Database(args.db), args.studies + args.study
    with db.reading() as connection:
        runs = doomed_runs(connection, studies, args.run)
        authors = load_author_lists(connection)
    names = sorted({name for run in runs for name in authors.get(run, ())})
    whose = counted(len(runs), "run") + (f" by {listing(names)}" if names else "")
    named = listing([f"run {each}" for each in args.run]) or ", ".join(studies)
    if not args.yes and not agrees(f"delete {named} ({whose}) from {db.name}", " for good"):
        common.note("Nothing was deleted.")
        return 1
    gone = remove(db, studies, args.run)
    what = whose if args.run else f"{counted(gone['studies'], 'study', 'studies')} with {whose}"
    common.note(
        f"Deleted {what} from {db.name}, and the stored data of "
        f"{counted(gone['datasets'], 'dataset')}. Work that other runs use is kept."
    )
    return 0
