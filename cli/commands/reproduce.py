"""Run an exported study again from nothing, and list what differs. Exits with 1 if anything does.

  whichk reproduce atlas.zip
  whichk reproduce atlas.zip --data ~/data --yes --db again.db

A study may bring its own Python code. That is shown first, and runs only if you agree.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, fields
from pathlib import Path
from tempfile import TemporaryDirectory

from ...common.wording import counted
from ...runner.bundles.reproducing import Difference, reproduce
from ...runner.bundles.unpacking import Bundle, unpack
from ...storage.database import DEFAULT_FILE, Database
from ...storage.merging import merge
from ...storage.records import RunRecord
from .. import common
from ..confirming import agrees
from ..showing.output import check_output
from ..showing.progress import progress_bar, showing_progress
from ..showing.tables import wants_records, write_records


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("bundle", metavar="FILE", help="written by `whichk export`")
    add("--data", action="append", default=[], metavar="FOLDER", help="where its data files are")
    add("-y", "--yes", action="store_true", help="run its code without asking")
    add("--db", dest="keep", help="keep the new runs in this database")
    common.add_format(parser)


def run(args: Namespace) -> int:
    args.inputs = [args.bundle]
    check_output(args)
    with TemporaryDirectory(prefix="whichk") as name:
        with showing_progress("Unpacking"):
            bundle = unpack(args.bundle, Path(name))
        if not args.yes and not _may_run(bundle):
            common.note("Nothing was run.")
            return 2
        db = Database(Path(name) / DEFAULT_FILE, create=True)
        folders = [
            *(Path(each).expanduser() for each in args.data),
            Path(),
            Path(args.bundle).parent,
        ]
        with progress_bar(bundle.manifest.runs) as progress:
            differences, runs = reproduce(bundle, db, folders, progress)
        if args.keep:
            with showing_progress("Keeping the runs"):
                merge(Database(args.keep, create=True, inputs=args.inputs), db.file)
    if differences or wants_records(args):
        write_records(args, list(map(asdict, differences)), [f.name for f in fields(Difference)])
    if changed := _changed_libraries(bundle, runs):
        common.note(f"Other versions are installed here: {', '.join(changed)}.")
    verdict = counted(len(differences), "difference") if differences else "all equal"
    common.note(f"{counted(len(runs), 'run')} of {bundle.manifest.study} run again: {verdict}.")
    return int(bool(differences))


def _may_run(bundle: Bundle) -> bool:
    for name, source in bundle.code.items():
        common.note(f"--- {name}", *source.expandtabs().split("\n"))
    for name in bundle.imports:
        common.note(f"--- imports {name}")
    return not (bundle.code or bundle.imports) or agrees("run this code")


def _changed_libraries(bundle: Bundle, runs: list[RunRecord]) -> list[str]:
    here = {name: version for run in runs for name, version in run.request.libraries.items()}
    there = {pair for run in bundle.manifest.runs for pair in run.libraries.items()}
    return sorted(f"{n} {here[n]} (exported with {v})" for n, v in there if here.get(n, v) != v)
