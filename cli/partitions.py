"""The arguments that name a partition of one run, and the clustering that they lead to."""

from argparse import ArgumentParser, Namespace
from functools import partial

from ..query.answers import Wanted, each_wanted
from ..query.findings import Findings
from ..query.lookup import one_run
from ..segments.clustering import Clustering
from ..storage.database import Database
from . import common

BUT_FOR_CRITERION = ("k", "setting", "level")


def add_partition(
    parser: ArgumentParser, title: str = "which partition", by_criterion: bool = True
) -> None:
    """The arguments that name one partition of a run or, where a command allows it, several.

    A command that also compares criteria has its own --criterion, which serves both purposes.
    """
    group = parser.add_argument_group(f"{title} (by default the run's answer)")
    add = partial(group.add_argument, action="append")
    add("--k", type=int, help="the run's partition with this many clusters")
    if by_criterion:
        add("--criterion", help="the partition that this criterion picks")
    add("--setting", help="a swept value such as resolution=0.8, or an imported column")
    add("--level", type=int, metavar="N", help="a level of the recommendation; 1 is the coarsest")


def wanted_partitions(args: Namespace) -> list[Wanted]:
    return each_wanted(**{name: getattr(args, name) for name in vars(Wanted())})


def wanted_partition(args: Namespace) -> Wanted:
    return Wanted(**{name: common.only_one(args, name) for name in vars(Wanted())})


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
