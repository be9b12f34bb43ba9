"""Name a partition's clusters. The names reach labels, --assign, profiles, plots and the report.

Give a name for each cluster in turn, or CLUSTER=NAME for some. With none, it shows the clusters.

  whichk name Families "Big spenders" Lapsed
  whichk name --k 4 2="Deal seekers"
  whichk name 2=                               takes a name away
"""

from argparse import ArgumentParser, Namespace

from ...common.base import InputError
from .. import common
from ..partitions import add_partition, chosen_clustering
from ..showing.clusters import show_clusters


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="[CLUSTER=]NAME")
    add_partition(parser)
    common.add_filters(parser)
    common.add_database(parser)


def run(args: Namespace) -> None:
    pairs = [each.split("=", 1) for each in args.names if "=" in each]
    if len(dict(pairs)) not in (0, len(args.names)):
        raise InputError("Give a name for each cluster in turn, or CLUSTER=NAME once for each.")
    found, clustering = chosen_clustering(args)
    if args.names:
        found.name(clustering, dict(pairs) or args.names)
        found.keep_description(clustering)
    show_clusters(clustering, "")
