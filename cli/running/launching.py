"""Carrying out the jobs of a multirun through one of Hydra's launchers."""

import json
import os
import zlib
from argparse import Namespace
from collections.abc import Sequence

from hydra.core.utils import env_override

from ...common.base import InputError, StorageError
from ...runner.execution.recorder import Recorder
from ...runner.execution.study import execute, make_plan
from ...runner.execution.workers import exit_with
from ...runner.spec.launcher import Launcher, launch
from ...runner.spec.schema import Spec, parse_spec, settings_of
from ...storage.database import Database
from ..common import note
from ..showing.output import check_output
from .local import check_axioms, planned
from .outcome import show_outcome


def through_launcher(args: Namespace, jobs: Sequence[list[Spec]], launcher: Launcher) -> int:
    """Each job of the multirun stores its own runs, wherever the launcher puts it."""
    specs = [spec for job in jobs for spec in job]
    plan = planned(specs, args.git_commit)
    skipped = {id(spec) for spec, _ in plan.skipped}
    jobs = [left for job in jobs if (left := [spec for spec in job if id(spec) not in skipped])]
    check_output(args)
    db = Database(args.db, create=True, inputs=args.inputs)
    recorder = Recorder(db, keep=False)
    recorder.open(plan.works)  # so that a job which is lost shows as unfinished
    # Every job is sent the function below, and with it all the specs, so they are kept small.
    packed = zlib.compress(json.dumps([list(map(settings_of, job)) for job in jobs]).encode())
    command, parent = plan.command, os.getpid()

    def job(number: int) -> None:
        own = list(map(parse_spec, json.loads(zlib.decompress(packed))[number]))
        if launcher.is_local:
            exit_with(parent)
        if launcher.is_joblib:  # whose workers already fill the cores
            own[0].jobs = own[0].jobs or 1
        execute(make_plan(own, command=command), Recorder(Database(create=True), keep=False))

    # The jobs find the database in their environment, so that no launcher writes its URL to a file.
    target = db.url.database if db.is_sqlite else db.url.render_as_string(hide_password=False)
    lost = False
    try:
        with env_override({"WHICHK_DB": str(target)}):
            launch(launcher, len(jobs), job)
    except (InputError, StorageError):
        raise
    except Exception as error:  # each launcher has its own for a job that dies
        note(f"A job was lost: {(str(error).strip() or repr(error)).splitlines()[0]}")
        lost = True
    check_axioms(specs, db)
    recorder.refresh(plan.works)
    runs = [work.run for work in plan.works]
    return show_outcome(args, db, plan, runs, recorder.values()) or int(lost)
