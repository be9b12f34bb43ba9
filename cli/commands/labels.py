"""A stored partition, in the input's row order. By default it is the run's answer.

Clusters count from 0, noise is -1, and a row that was left out is blank.

  whichk labels --study atlas --k 4 -o clusters.csv
  whichk labels --study atlas --details
  whichk labels --study atlas --assign new.xlsx dataset.sheet=March
  whichk labels --study atlas --assign new.csv --spec atlas.yaml
  whichk labels --db segments.whichk --assign new.csv      with a file from `whichk save`
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from ...common.base import InputError, require_known
from ...query.answers import Wanted
from ...segments.clustering import Clustering
from ...segments.labelling import labelled, placed
from .. import common
from ..partitions import add_partition, chosen_clustering, wanted_partition
from ..showing.tables import write_columns

LAYOUT = ("sheet", "header", "delimiter", "decimal", "encoding")


def add_arguments(parser: ArgumentParser) -> None:
    add_partition(parser)
    parser.add_argument(
        "--details",
        action="store_true",
        help="add each row's certainty, second cluster and outlier flag",
    )
    parser.add_argument("--levels", action="store_true", help="a column for every level")
    parser.add_argument(
        "--assign", metavar="FILE", help="place this file's rows into the partition"
    )
    parser.add_argument(
        "--spec", metavar="FILE", help="run this spec's code to fit the run's transformer again"
    )
    parser.add_argument(
        "layout", nargs="*", metavar="dataset.KEY=VALUE", help=f"that file's {', '.join(LAYOUT)}"
    )
    common.add_query(parser)


def run(args: Namespace) -> None:
    if args.layout and not args.assign:
        raise InputError(f"Only --assign FILE takes settings such as {args.layout[0]!r}.")
    if common.is_saved_file(args):
        _from_saved_file(args)
        return
    if args.levels and wanted_partition(args) != Wanted():
        raise InputError("--levels gives every level of the recommendation, so name no partition.")
    found, clustering = chosen_clustering(args, bool(args.assign))
    if args.spec and found.run and found.data.transform.lacks_code:
        from ...runner.refitting import refitted

        found.data.use(refitted(found.run, found.data, args.spec))
    levels = {}
    if args.levels:
        found.answer(Wanted(level=1))  # which explains if there is no recommendation
        levels = {f"level_{number}": each for number, each in enumerate(found.levels(), 1)}
    table, notes = labelled(clustering, args.details, levels, args.assign, **_layout(args.layout))
    common.note(*_lost_names(clustering), *notes)
    write_columns(args, table)


def _lost_names(clustering: Clustering) -> list[str]:
    """So that no name goes missing from an export without a word."""
    lineage, names = clustering.lineage, clustering.names.values()
    is_lost = lineage and any(name not in names for name in lineage.lost_names)
    is_short = lineage and any(lineage.earlier_names) and len(names) < clustering.k
    return [clustering.lineage_note] if is_lost or is_short else []


def _from_saved_file(args: Namespace) -> None:
    from ...segments.saving import load

    choices = *vars(Wanted()), "levels", "spec", *common.filters(args)
    if given := [name for name in choices if getattr(args, name)]:
        raise InputError(f"A saved file holds one partition, so leave out --{given[0]}.")
    if not args.assign:
        raise InputError("A saved file has no rows to label. Give new ones with --assign FILE.")
    placer = load(common.database_name(args))
    table, notes = placed(placer, args.details, {}, args.assign, **_layout(args.layout))
    common.note(*notes)
    write_columns(args, table)


def _layout(arguments: list[str]) -> dict[str, Any]:
    import yaml

    keys, layout = {f"dataset.{name}": name for name in LAYOUT}, {}
    for key, _, value in (each.partition("=") for each in arguments):
        require_known("setting of new rows", key, keys)
        is_typed = key == "dataset.header" and value.isalnum()  # true, false or a line number
        layout[keys[key]] = yaml.safe_load(value) if is_typed else value
    return layout
