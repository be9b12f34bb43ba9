"""Which k each criterion picks.

whichk picks --study demo
whichk picks --rule gap=max --rule hartigan=first_below:20    other rules, with no refit
"""

from argparse import ArgumentParser, Namespace

from ...common.base import InputError
from ...query import listings
from ...storage.database import Database
from ...storage.records import DONE
from .. import common
from ..showing.picks import show_best_solutions, show_picks
from ..showing.tables import write_records

IN_HISTORY = (
    "made_at",
    "run_id",
    "dataset",
    "criterion",
    "measure_version",
    "k_min",
    "k_max",
    "k",
    "setting",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rule",
        action="append",
        default=[],
        metavar="CRITERION=RULE",
        help="apply another rule to the stored values; see `whichk list rules`",
    )
    parser.add_argument("--criterion", action="append", help="only this criterion")
    parser.add_argument(
        "--history", action="store_true", help="every pick ever made, with its time"
    )
    common.add_query(parser)


def run(args: Namespace) -> None:
    for rule in args.rule:
        if "=" not in rule:
            raise InputError(f"--rule takes CRITERION=RULE, as in gap=max, not {rule!r}.")
    db, rules = Database(args.db), dict(rule.split("=", 1) for rule in args.rule)
    if args.history:
        if rules:
            raise InputError("--history shows the picks as they were made, so it takes no --rule.")
        made = listings.pick_history(db, criterion=args.criterion, **common.filters(args))
        write_records(args, made, IN_HISTORY)
        return
    picks = listings.picks(db, rules, criterion=args.criterion, **common.filters(args))
    runs = listings.runs(db, "recommendation_id", **{**common.filters(args), "clusterer": None})
    if undone := [str(each["run_id"]) for each in runs if each["status"] != DONE]:
        common.note(f"Not done: runs {', '.join(undone[:20])}. See `whichk list runs`.")
    if not picks:
        common.note("These runs have no picks. `whichk scores` shows any values that they stored.")
    is_whole = not (rules or args.criterion or args.clusterer)  # else these are not all the votes
    if is_whole:
        show_best_solutions(args, db, [each["run_id"] for each in runs if each["status"] == DONE])
    show_picks(args, db, runs, picks, answers=is_whole)
