"""A stored partition, in the input's row order. By default it is the run's answer.

Clusters count from 0, noise is -1, and a row that was left out is blank.

  whichk labels --study atlas --k 4 -o clusters.csv
  whichk labels --study atlas --details
  whichk labels --study atlas --assign new.xlsx dataset.sheet=March
  whichk labels --study atlas --assign new.csv --spec atlas.yaml
  whichk labels --db segments.whichk --assign new.csv      with a file from `whichk save`
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from typing import Any

from ..common.base import InputError, require_known
from ..query.answers import Wanted, each_wanted
from ..query.findings import Findings
from ..query.lookup import one_run
from ..segments.clustering import Clustering
from ..segments.labelling import labelled, placed
from ..storage.database import Database
from . import common
from .tables import write_rows

LAYOUT = ("sheet", "header", "delimiter", "decimal", "encoding")


def add_partition(parser: ArgumentParser, title: str = "which partition") -> None:
    """The arguments that name one partition of a run or, where a command allows it, several."""
    group = parser.add_argument_group(f"{title} (by default the run's answer)")
    add = partial(group.add_argument, action="append")
    add("--k", type=int, help="the run's partition with this many clusters")
    add("--criterion", help="the partition that this criterion picks")
    add("--setting", help="a swept value such as resolution=0.8, or an imported column")
    add("--level", type=int, metavar="N", help="a level of the recommendation; 1 is the coarsest")


def wanted_partitions(args: Namespace) -> list[Wanted]:
    return each_wanted(**{name: getattr(args, name) for name in vars(Wanted())})


def wanted_partition(args: Namespace) -> Wanted:
    return Wanted(**{name: common.only_one(args, name) for name in vars(Wanted())})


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


def chosen_clustering(args: Namespace, for_new_rows: bool = False) -> tuple[Findings, Clustering]:
    """The run and the partition that the arguments name. A note says which, if they did not."""
    wanted = wanted_partition(args)
    found = one_run(Database(args.db), wanted.is_recommended, for_new_rows, **common.filters(args))
    answer = found.answer(wanted)
    clustering = found.clustering(answer)
    if wanted.setting is None and (answer.level or answer.setting or not answer.is_given):
        other = "--setting" if answer.setting else "--k or --criterion"
        common.note(f"{answer.sentence} {other} gives another partition.")
    elif wanted.k and _differs_from_the_answer(found, clustering):
        common.note(f"These {wanted.k} clusters are not the answer's. Leave out --k for those.")
    return found, clustering


def _differs_from_the_answer(found: Findings, clustering: Clustering) -> bool:
    """Though it has as many clusters."""
    answer = found.answer()
    return answer.k == clustering.k and found.clustering(answer).identity != clustering.identity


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
        from ..runner.refitting import refitted

        found.data.use(refitted(found.run, found.data, args.spec))
    levels = {}
    if args.levels:
        found.answer(Wanted(level=1))  # which explains if there is no recommendation
        levels = {f"level_{number}": each for number, each in enumerate(found.levels(), 1)}
    table, notes = labelled(clustering, args.details, levels, args.assign, **_layout(args.layout))
    common.note(*_lost_names(clustering), *notes)
    write_rows(args, list(table), list(zip(*table.values())))


def _lost_names(clustering: Clustering) -> list[str]:
    """So that no name goes missing from an export without a word."""
    lineage, names = clustering.lineage, clustering.names.values()
    is_lost = lineage and any(name not in names for name in lineage.lost_names)
    is_short = lineage and any(lineage.earlier_names) and len(names) < clustering.k
    return [clustering.lineage_note] if is_lost or is_short else []


def _from_saved_file(args: Namespace) -> None:
    from ..segments.saving import load

    choices = *vars(Wanted()), "levels", "spec", *common.filters(args)
    if given := [name for name in choices if getattr(args, name)]:
        raise InputError(f"A saved file holds one partition, so leave out --{given[0]}.")
    if not args.assign:
        raise InputError("A saved file has no rows to label. Give new ones with --assign FILE.")
    placer = load(common.database_name(args))
    table, notes = placed(placer, args.details, {}, args.assign, **_layout(args.layout))
    common.note(*notes)
    write_rows(args, list(table), list(zip(*table.values())))


def _layout(arguments: list[str]) -> dict[str, Any]:
    import yaml

    keys, layout = {f"dataset.{name}": name for name in LAYOUT}, {}
    for key, _, value in (each.partition("=") for each in arguments):
        require_known("setting of new rows", key, keys)
        is_typed = key == "dataset.header" and value.isalnum()  # true, false or a line number
        layout[keys[key]] = yaml.safe_load(value) if is_typed else value
    return layout
