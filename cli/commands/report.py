"""One HTML file that works offline: on a run, a study, or a comparison of several.

  whichk report --run 3 --title 'Our customers'
  whichk report --run 3 --k 5               or --level, --setting or --criterion
  whichk report --study demo -o demo.html
  whichk report --study demo --study atlas

The answer comes first, then the clusters, the evidence, the data and the methods. Where the
filters leave several runs, --criterion chooses the criteria to compare.
"""

import re
from argparse import ArgumentParser, Namespace

from .. import common
from ..comparisons import add_selection, selection
from ..partitions import BUT_FOR_CRITERION, add_partition
from ..showing.progress import showing_progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="by default STUDY.html or report.html"
    )
    parser.add_argument("--title", help="by default the name of the dataset or the study")
    add_selection(parser)
    add_partition(parser, "which partition of one run", by_criterion=False)
    common.add_database(parser)


def run(args: Namespace) -> None:
    from ...report.api import write_report

    # A study's name may be any text, and must not choose the folder.
    plain = len(args.study or ()) == 1 and re.fullmatch(r"\w[\w.-]{0,80}", args.study[0])
    name = args.output or f"{args.study[0] if plain else 'report'}.html"
    chosen = {name: getattr(args, name) for name in BUT_FOR_CRITERION}
    with showing_progress("Making the report"):
        path = write_report(name, args.db, title=args.title, **chosen, **selection(args))
    common.note(f"Wrote {path}.")
