"""Check measures against the axioms of clustering quality, and store the verdicts in v_axioms.

whichk axioms silhouette rand        with no names, every measure
whichk axioms silhouette --run 3     on a stored run's own data and partitions
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from ...common.base import InputError
from .. import common
from ..showing.progress import showing_progress
from ..showing.tables import wants_records, write_records

MOST_IN_FULL = 4  # more measures are shown as a grid of verdicts


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("measures", nargs="*", metavar="MEASURE")
    parser.add_argument("--run", type=int, help="test this run's data and partitions")
    parser.add_argument("--plugin", action="append", default=[], help="a file of your own measures")
    parser.add_argument("--seed", type=int, default=0, help="of the random search")
    common.add_format(parser)
    common.add_database(parser)


def run(args: Namespace) -> None:
    from ...measures.registry import PRESETS, get_measure
    from ...runner.api.axioms import axiom_records
    from ...runner.spec.plugins import load_plugins
    from ...runner.stored import stored_sweep
    from ...storage.database import Database
    from ...storage.writing import store_axioms

    load_plugins(args.plugin)
    names = [n if n in PRESETS else get_measure(n).name for n in args.measures] or None
    db = Database(args.db, create=args.run is None)
    if args.run is not None:
        db.prepare_to_write()
    try:
        with showing_progress("Starting"):
            sweep, version = (None, None) if args.run is None else stored_sweep(db, args.run)
            records = axiom_records(names, seed=args.seed, sweep=sweep, dataset_version=version)
    except Exception as error:
        if not args.plugin or isinstance(error, InputError):
            raise
        raise InputError(f"A measure failed with {type(error).__name__}: {error}") from None
    store_axioms(db, records)
    if wants_records(args) or len({each["measure"] for each in records}) <= MOST_IN_FULL:
        write_records(
            args, records, ["measure", "axiom", "verdict", "instances", "note", "counterexample"]
        )
        return
    for grid in _grids(records):
        write_records(args, grid)
        print()
    common.note("Name a measure to see its counterexamples and reasons, or query v_axioms.")


def _grids(records: list[dict[str, Any]]) -> list[list[dict[str, str]]]:
    """A table of measures by axioms for each set of axioms."""
    lines: dict[str, dict[str, str]] = {}
    for each in records:
        line = lines.setdefault(each["measure"], {"measure": each["measure"]})
        line[each["axiom"]] = each["verdict"]
    grids: dict[tuple[str, ...], list[dict[str, str]]] = {}
    for line in lines.values():
        grids.setdefault(tuple(line), []).append(line)
    return list(grids.values())
