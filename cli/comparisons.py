"""The arguments that say which criteria are compared, on which runs, and by what."""

from argparse import ArgumentParser, Namespace
from typing import Any

from ..query.comparing.success import SUCCESSES
from . import common


def add_success(parser: ArgumentParser) -> None:
    text = "what criteria are judged by; by default true_k"
    parser.add_argument("--success", choices=list(SUCCESSES), help=text)


def add_selection(parser: ArgumentParser) -> None:
    """The arguments that say what is compared."""
    parser.add_argument("--by", action="append", metavar="KEY", help="compare within each group")
    parser.add_argument("--criterion", action="append", help="only this criterion")
    common.add_filters(parser)


def selection(args: Namespace) -> dict[str, Any]:
    """Those arguments as `compare` takes them."""
    by = [key for text in args.by or () for key in text.split(",")]
    return {"by": by, "criterion": args.criterion, **common.filters(args)}
