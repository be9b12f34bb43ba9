"""A partition as a small file that places new rows, with no database and no data.

It holds the reading, the preprocessing, the assigner, the model of certainty and the names.

  whichk save --study shop -o segments.whichk
  whichk labels --db segments.whichk --assign new.csv --details
"""

from argparse import ArgumentParser, Namespace

from ...segments.saving import save
from .. import common
from ..partitions import add_partition, chosen_clustering
from ..showing.output import inputs_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", default="segments.whichk", help="by default %(default)s"
    )
    add_partition(parser)
    common.add_filters(parser)
    common.add_database(parser)


def run(args: Namespace) -> None:
    clustering = chosen_clustering(args, for_new_rows=True)[1]
    disclosures = save(clustering, args.output, inputs_of(args))
    said = disclosures or ["It holds no row of the data."]
    common.note(" ".join([f"Wrote {args.output}, with {clustering.headline}.", *said]))
