"""The `whichk` command. It hands its arguments to one of the `commands`."""

import argparse
import errno
import gc
import os
import re
import sys
import traceback
from importlib import import_module

from .. import __version__
from .common import prepare_streams
from .signals import stopping_as_on_ctrl_c

CRASHED = 3  # where Python would exit with 1, by which `reproduce` says that results differ

COMMANDS_BY_JOB = {
    "Choose k": {
        "run": "cluster at each k, store every value, and show the picks",
        "picks": "which k each criterion picks",
        "scores": "the stored values",
        "ask": "settle the recommendation with a few answers about pairs of rows",
        "solutions": "the distinct partitions that many runs pick, and which choice matters",
        "consensus": "how firmly each row and cluster holds under resampling",
    },
    "Use the clusters": {
        "labels": "a partition in the input's row order, or clusters for new rows",
        "profile": "what each cluster is like, and how stable it is",
        "name": "name a partition's clusters",
        "save": "a partition as a small file that places new rows, to deploy",
        "history": "how a dataset's versions moved its picks and clusters",
    },
    "See the results": {
        "ui": "browse the studies, runs and clusters in a browser",
        "report": "a self-contained HTML report",
        "plot": "one picture as PNG, SVG or PDF",
        "list": "measures, rules, clusterers, datasets, studies, runs, levels or notes",
        "show": "the spec that reproduces a run",
        "diff": "what differs between two runs",
        "sql": "query the database",
    },
    "Study the criteria": {
        "compare": "criteria against each other, across studies",
        "surrogates": "which internal measure tracks an external one",
        "axioms": "check measures against the axioms of clustering quality",
        "train": "retrain the recommendation",
    },
    "Keep and share": {
        "export": "a study as one zip file, to hand on",
        "reproduce": "run an exported study again, and list what differs",
        "merge": "copy studies from another database",
        "tag": "label a study",
        "note": "write a note on a study or a run",
        "delete": "remove a study or a run",
        "upgrade": "bring a database to this release's format",
    },
}
COMMANDS = [name for commands in COMMANDS_BY_JOB.values() for name in commands]

OVERVIEW = """\
usage: whichk COMMAND [ARGUMENTS]

Choose the number of clusters, and keep the evidence.

  whichk run                  try it on the iris data
  whichk run customers.csv    then on a file of your own

{commands}

`whichk COMMAND --help` says more. Results are kept in --db, else $WHICHK_DB, else ./whichk.db."""


def main(argv: list[str] | None = None) -> int:
    """Returns 0 for success, 1 if a run or the database failed, and 2 for bad input.

    For `reproduce`, 1 means only that results differ.
    """
    prepare_streams()
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help", "help"):
        print(_overview())
        return 0
    if name == "--version":
        print(f"whichk {__version__}")
        return 0
    from ..common.base import InputError, StorageError, require_known

    failed = CRASHED if name == "reproduce" else 1
    try:
        require_known("command", name, COMMANDS)
        status = _dispatch(name, arguments)
        sys.stdout.flush()
        return status
    except InputError as error:
        return _fail(str(error), 2)
    except StorageError as error:
        advice = " What is stored is intact; run it again to do the rest." if name == "run" else ""
        return _fail(f"{error}{advice}", failed)
    except MemoryError:
        return _fail(
            "Out of memory. Use fewer rows, columns or jobs; `run --plan` shows the need.", failed
        )
    except KeyboardInterrupt:
        return _fail("Interrupted. Finished work is kept; run it again to do the rest.", 130)
    except OSError as error:  # a closed pipe, as in `whichk labels | head`
        closed = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)
        if error.errno not in closed:
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0


def console_script() -> int:
    """`main` as a whole process, which is mostly imports whose objects live until the end."""
    tune_process()
    with stopping_as_on_ctrl_c():
        try:
            status = main()
        except Exception:
            status = _fail(f"Stopped by an unexpected error.\n{traceback.format_exc()}", CRASHED)
    gc.freeze()  # spares a last search for garbage on the way out
    return status


def tune_process() -> None:
    """Settings for a process that is whichk's own. They must come before numpy is imported."""
    gc.set_threshold(100_000)  # allocations between searches for garbage; by default 700
    # OpenBLAS's threads, which whichk leaves idle, would spin for 2^28 cycles before they sleep.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")


def _overview() -> str:
    groups = (
        "\n".join([job, *(f"  {name:<12}{summary}" for name, summary in commands.items())])
        for job, commands in COMMANDS_BY_JOB.items()
    )
    return OVERVIEW.format(commands="\n\n".join(groups))


def _dispatch(name: str, arguments: list[str]) -> int:
    command = import_module(f".commands.{name}", __name__)
    parser = argparse.ArgumentParser(
        f"whichk {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    args, extra = parser.parse_known_intermixed_args(arguments)
    if extra:
        parser.error(_without_passwords(f"unrecognized arguments: {' '.join(extra)}"))
    return command.run(args) or 0


def _fail(message: str, status: int) -> int:
    print(f"whichk: {_without_passwords(message)}", file=sys.stderr)
    return status


def _without_passwords(message: str) -> str:
    """A database's URL that was typed in the wrong place is quoted back, as any mistake is."""
    return re.sub(r"(:/+[^\s:/]*:)(?!password@)\S+@", r"\1***@", message)
