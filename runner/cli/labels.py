"""A stored partition, in the input's row order. By default it is the recommended one.

Clusters count from 0, noise is -1, and a row that was left out is blank.

  whichk labels --study atlas --k 4 -o clusters.csv
  whichk labels --study atlas --assign new.csv
"""

from argparse import ArgumentParser, Namespace

from ...storage.choosing import chosen_labels, label_table, one_run
from ...storage.database import Database
from . import common
from .tables import write_rows


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--k", type=int, help="the run's partition with this many clusters")
    parser.add_argument("--criterion", help="the partition that this criterion picks")
    parser.add_argument(
        "--assign", metavar="FILE", help="place this file's rows into the partition"
    )
    common.add_filters(parser)
    common.add_format(parser)
    common.add_database(parser)


def run(args: Namespace) -> None:
    recommended = args.k is None and args.criterion in (None, "recommended")
    found = one_run(Database(args.db), recommended, **common.filters(args))
    if args.assign:
        from ..assigning import assign

        labels, rows = assign(found, args.assign, args.k, args.criterion)
        for text in rows.notes:
            common.note(text)
        table = label_table(labels, rows)
    else:
        table = label_table(chosen_labels(found, args.k, args.criterion), found.preparation.dataset)
    write_rows(args, list(table), list(zip(*table.values())))
