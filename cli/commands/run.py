"""Cluster at each k, store every value, and show which k each criterion picks.

  whichk run                                        the iris data
  whichk run customers.csv k.max=12                 a file, or a folder of them
  whichk run cells.csv dataset.label=type study=atlas criteria=[silhouette,gap]
  whichk run my_study.yaml                          a spec; overrides still apply
  whichk run -m dataset=iris,wine clusterer=kmeans,ward seed=0,1

Common keys (`--cfg job` prints them all; `whichk list` has the names):
  dataset=iris           preprocess=standardize     clusterer=ward
  metric=cosine          k.min=1 k.max=10           criteria=default|survey|nbclust|all
  study=NAME seed=0      jobs=2 recommend=false     options.gap.references=50

Work that is already stored is not done again.
"""

from argparse import ArgumentParser, Namespace

from .. import common
from ..showing.progress import showing_progress


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("arguments", nargs="*", metavar="FILE | KEY=VALUE")
    parser.add_argument("-m", "--multirun", action="store_true", help="run each of key=a,b")
    parser.add_argument(
        "--plan", action="store_true", help="show the work and its memory, and stop"
    )
    parser.add_argument("-c", "--cfg", choices=["job"], help="print the composed spec, and stop")
    common.add_format(parser)
    common.add_database(parser)


def run(args: Namespace) -> int:
    from ...common.provenance import git_commit
    from ...runner.spec.grid import files_of
    from ...runner.spec.jobs import read_jobs

    # Taken out before Hydra sees it, because a URL may hold a password.
    for argument in [each for each in args.arguments if each.lstrip("+").startswith("db=")]:
        args.arguments.remove(argument)
        args.db = argument.split("=", 1)[1]
    with showing_progress("Reading the spec"):
        request = read_jobs(args.arguments, args.multirun)
    common.note(*request.notes)
    if args.cfg:
        import yaml

        print(yaml.safe_dump_all(request.configs, sort_keys=False, allow_unicode=True), end="")
        return 0
    from ..running.launching import through_launcher
    from ..running.local import run_here, show_plan

    specs = request.specs
    args.inputs = [request.spec_file, *(path for spec in specs for path in files_of(spec))]
    args.git_commit = request.spec_file and git_commit(request.spec_file)
    if args.plan:
        return show_plan(args, specs)
    if request.launcher:
        return through_launcher(args, request.jobs, request.launcher)
    return run_here(args, specs)
