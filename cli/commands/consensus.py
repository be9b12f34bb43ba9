"""How firmly each row and cluster holds under resampling, for a run with criteria=[pac].

  whichk consensus --k 3                    each row's id, cluster and consensus
  whichk consensus --k 3 --view clusters    each cluster's
  whichk consensus --view k                 PAC, its p-value and the delta area at every k

A pair's consensus is the share of the subsamples holding both rows that put them together. A
row's is its mean with the rest of its cluster, and a cluster's is the mean of its pairs.
`whichk plot` draws consensus (the heat map), cdf and delta_area.
"""

from argparse import ArgumentParser, Namespace

from ...query.lookup import one_run
from ...report.consensus import VIEWS, consensus_table
from ...storage.database import Database
from .. import common
from ..partitions import add_partition, wanted_partition
from ..showing.tables import write_columns


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--view", choices=VIEWS, default="rows", help="what gets a line")
    add_partition(parser)
    common.add_query(parser)


def run(args: Namespace) -> None:
    found = one_run(Database(args.db), **common.filters(args))
    table, notes = consensus_table(found, args.view, wanted_partition(args))
    common.note(*notes)
    write_columns(args, table)
