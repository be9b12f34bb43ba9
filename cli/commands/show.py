"""The spec that reproduces a run, as YAML. `whichk list runs` has the numbers.

whichk show 3 > again.yaml
whichk run again.yaml --db other.db
"""

import textwrap
from argparse import ArgumentParser, Namespace

from ...common.wording import printable
from ...query.specs import run_spec
from ...runner.spec.dumping import as_yaml
from ...storage.database import Database
from .. import common


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", type=int, metavar="RUN", help="the run's number")
    common.add_database(parser)


def run(args: Namespace) -> None:
    spec, remarks = run_spec(Database(args.db), args.run)
    for remark in remarks:
        print(textwrap.indent(textwrap.fill(printable(remark), 98), "# "))
    print(as_yaml(spec), end="")
