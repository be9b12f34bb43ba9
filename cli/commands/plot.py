"""One picture as PNG, SVG or PDF.

whichk plot curves --study atlas
whichk plot scatter --run 3 --k 4 -o clusters.pdf
whichk plot scatter --run 3 --colour income
whichk plot silhouettes --run 3 --criterion gap_pc     the partition that it picks
whichk plot hits --study demo --by clusterer --success best_partition
whichk plot ranks --study demo --size 170x60mm --no-headline -o ranks.pdf
"""

import re
from argparse import ArgumentParser, Namespace

from ...common.base import InputError, require_known
from ...common.wording import listing
from ...report.files import checked_path, kind_of, write
from ...report.kinds import FORMATS, KINDS, PROJECTIONS
from .. import common
from ..comparisons import add_selection, add_success, selection
from ..partitions import BUT_FOR_CRITERION, add_partition
from ..showing.output import inputs_of

OF_SURROGATES = ("external", "method", "floor")
OF_SUCCESS = ("hits", "ranks", "datasets")
PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4}


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "kinds:\n" + "\n".join(f"  {kind:<13}{text}" for kind, text in KINDS.items())
    add = parser.add_argument
    add("kind", nargs="?", default="curves", help="by default curves; all are listed below")
    add("-o", "--output", metavar="FILE", help="a .png, .svg or .pdf file; by default KIND.png")
    add("--size", metavar="WxH", help="such as 6x4 (inches), 17x8cm or 85x60mm")
    add("--no-headline", action="store_true", help="leave out the headline and its note")
    add("--projection", choices=PROJECTIONS, default="auto", help="of the scatter")
    add("--colour", "--color", metavar="COLUMN", help="of the scatter or the splits")
    add("--dpi", type=int, default=200, help="dots per inch of a PNG; by default 200")
    add_selection(parser)
    add_partition(parser, "which partition of one run", by_criterion=False)
    add_success(parser)
    group = parser.add_argument_group("for surrogates, as in `whichk surrogates`")
    for name, kind in zip(OF_SURROGATES, (str, str, float)):
        group.add_argument(f"--{name}", type=kind)
    common.add_database(parser)


def run(args: Namespace) -> None:
    require_known("plot", args.kind, KINDS)
    if not 30 <= args.dpi <= 1200:
        raise InputError(f"--dpi must be from 30 to 1200, not {args.dpi}.")
    size = _inches(args.size) if args.size else None
    if args.success and args.kind not in OF_SUCCESS:
        raise InputError(f"--success is for the plots {listing(OF_SUCCESS)}, not for {args.kind}.")
    path = checked_path(args.output or f"{args.kind}.png", FORMATS)
    from ...report.api import plot
    from ...report.style import rendered

    given = selection(args) | {name: getattr(args, name) for name in (*OF_SURROGATES, "success")}
    filters = {name: value for name, value in given.items() if value not in (None, {}, [])}
    look = {"size": size, "headline": not args.no_headline, "projection": args.projection}
    partition = {name: common.only_one(args, name) for name in BUT_FOR_CRITERION}
    figure = plot(args.kind, args.db, **partition, **look, colour=args.colour, **filters)
    common.note(f"Wrote {write(path, rendered(figure, kind_of(path), args.dpi), inputs_of(args))}.")


def _inches(text: str) -> tuple[float, float]:
    if not (parts := re.fullmatch(r"(\d+\.?\d*)[x,×](\d+\.?\d*) ?(in|cm|mm)?", text)):
        raise InputError(f"--size takes a width and a height, as in 6x4 or 85x60mm; not {text!r}.")
    unit = PER_INCH[parts[3] or "in"]
    return float(parts[1]) / unit, float(parts[2]) / unit
