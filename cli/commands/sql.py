"""Run one SQL statement. Start from the views v_runs, v_partitions, v_scores and v_picks.

whichk sql "SELECT criterion, avg(k) FROM v_picks GROUP BY 1"
"""

from argparse import ArgumentParser, Namespace

from ...query.statements import sql
from ...storage.database import Database
from .. import common
from ..showing.tables import write_rows


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("statement")
    parser.add_argument("--write", action="store_true", help="allow it to change the database")
    common.add_format(parser)
    common.add_database(parser)


def run(args: Namespace) -> None:
    write_rows(args, *sql(Database(args.db), args.statement, args.write))
