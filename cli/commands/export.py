"""A study as one zip file: its specs, plugins, versions, data hashes and results.

  whichk export atlas -o atlas.zip
  whichk export atlas --with-data        with the data files, so that it runs anywhere

It holds no absolute path, and no row of your data without --with-data.
`whichk reproduce` runs it again.
"""

import zipfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...common.base import InputError
from ...common.files import replacing
from ...runner.bundles.contents import MANIFEST
from ...runner.bundles.exporting import export
from ...storage.database import Database
from .. import common
from ..showing.notes import abridged, ending
from ..showing.output import inputs_of
from ..showing.progress import showing_progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY")
    parser.add_argument(
        "-o", "--output", metavar="FILE", default="study.zip", help="by default study.zip"
    )
    parser.add_argument("--with-data", action="store_true", help="include the data files")
    common.add_database(parser)


def run(args: Namespace) -> None:
    db, path = Database(args.db), Path(args.output).expanduser()
    if path.is_file() and path.stat().st_size and not _is_a_bundle(path):
        raise InputError(f"Will not replace {path}, which is no exported study. Give another -o.")
    with replacing(path, inputs_of(args)) as file, showing_progress("Finding the runs"):
        notes = export(db, args.study, file, args.with_data)
    common.note(*abridged({text: text for text in notes}, kind=ending))
    common.note(f"Wrote {path}, {'with' if args.with_data else 'without'} the data.")


def _is_a_bundle(path: Path) -> bool:
    try:
        return zipfile.Path(path, MANIFEST).exists()
    except (zipfile.BadZipFile, NotImplementedError, OSError, UnicodeError):
        return False
