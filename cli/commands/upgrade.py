"""Bring a database to this release's format. Any command that writes to it does the same.

Owners, grants and your own tables, views, columns, indexes and triggers are kept. If one cannot
be, it is named and nothing changes. Older releases cannot read the database afterwards.
"""

from argparse import ArgumentParser, Namespace

from ...storage.database import Database
from ...storage.schema import REVISION
from .. import common


def add_arguments(parser: ArgumentParser) -> None:
    common.add_database(parser)


def run(args: Namespace) -> None:
    db = Database(args.db)
    if db.revision == REVISION:
        common.note(f"{db.name} already has the current format, {REVISION}.")
    else:
        db.prepare_to_write()
