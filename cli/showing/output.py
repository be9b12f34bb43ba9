"""Whether the file that -o names may be written."""

import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from ...common.base import InputError
from ...common.files import AnyPath
from ..common import database_name, is_saved_file

SQLITE_START = b"SQLite format 3\0"
FORMATS = {"csv": "csv", "json": "json", "parquet": "parquet", "md": "markdown", "tex": "latex"}


def format_of(args: Namespace) -> str:
    """The format that the ending of -o names, or else --format."""
    if not args.output:
        return args.format or "table"
    if kind := FORMATS.get(Path(args.output).suffix[1:].lower(), args.format):
        return kind
    endings = ", ".join(f".{each}" for each in FORMATS)
    raise InputError(f"Cannot tell the format of {args.output}. End it in one of {endings}.")


def check_output(args: Namespace) -> str:
    """The format to write in, once it is clear that the file asked for can take it."""
    kind = format_of(args)
    if not args.output:
        return kind
    path = Path(args.output)
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.is_file():  # also /dev/stdout, if the shell has sent it to one
        with suppress(OSError), path.open("rb") as file:
            if file.read(len(SQLITE_START)) == SQLITE_START:
                raise InputError(
                    f"{path} is a database, so it was not overwritten. Give another -o."
                )
        if any(each and os.path.exists(each) and path.samefile(each) for each in inputs_of(args)):
            raise InputError(
                f"{path} is one of your inputs, so it was not overwritten. Give another -o."
            )
    return kind


def inputs_of(args: Namespace) -> list[AnyPath | None]:
    """The files that a command's output is made from."""
    from ...query.sources import sources_of
    from ...storage.database import existing

    own = [getattr(args, "assign", None), *getattr(args, "inputs", ())]
    if "db" in args and is_saved_file(args):
        return [*own, database_name(args)]
    db = existing(args.db) if "db" in args else None
    return [*own, *(sources_of(db) if db else ())]
