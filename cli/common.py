"""Arguments that several commands share."""

import io
import os
import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from ..common.base import InputError
from ..common.wording import printable

FILTERS = {
    "study": "in this study; in any name, * and ? are wildcards",
    "run": "with this number",
    "dataset": "on this dataset",
    "preprocess": "with this preprocessing",
    "metric": "with this metric",
    "clusterer": "with this clusterer",
    "seed": "with this seed",
    "tag": "in a study with this tag",
    "where": "such as author=ann, 'n_rows<500' or clusterer.restarts!=10",
}


def add_database(parser: ArgumentParser) -> None:
    parser.add_argument("--db", help="a path or URL; by default $WHICHK_DB, else whichk.db")


def database_name(args: Namespace) -> str:
    return args.db or os.environ.get("WHICHK_DB", "")


def is_saved_file(args: Namespace) -> bool:
    """Whether a file from `whichk save` stands in place of the database."""
    return database_name(args).endswith(".whichk")


def only_one(args: Namespace, name: str) -> Any:
    """The value of an option that other commands take several times."""
    if len(values := getattr(args, name) or [None]) > 1:
        raise InputError(f"Give --{name} once. `whichk profile` and `report` take several.")
    return values[0]


def add_filters(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("which runs (each may be repeated; by default all)")
    for name, words in FILTERS.items():
        kind = int if name in ("run", "seed") else str
        group.add_argument(f"--{name}", action="append", type=kind, help=words)
    group.add_argument("--since", metavar="DATE", help="started on or after this day, in UTC")
    group.add_argument("--until", metavar="DATE", help="started on or before this day")


def filters(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in (*FILTERS, "since", "until")}


def add_format(parser: ArgumentParser, *more: str) -> None:
    formats = ["table", "csv", "json", "markdown", "latex", *more]
    parser.add_argument("--format", choices=formats, help="by default a table")
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        type=os.path.expanduser,  # which Windows's shells leave to the program
        help="write a .csv, .json, .parquet, .md or .tex file",
    )


def add_query(parser: ArgumentParser, *more_formats: str) -> None:
    """The arguments of a command that reads some runs and writes a table."""
    add_filters(parser)
    add_format(parser, *more_formats)
    add_database(parser)


def prepare_streams() -> None:
    """Write UTF-8 to pipes and files, as -o does, and escape what a terminal cannot show."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", newline="\n")
            stream.reconfigure(errors="backslashreplace")


def note(*lines: str) -> None:
    """Say something that is not a result."""
    for line in lines:
        print(printable(line), file=sys.stderr)
