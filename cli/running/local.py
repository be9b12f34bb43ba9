"""Planning the specs of `whichk run`, and carrying them out from this process."""

from argparse import Namespace
from collections.abc import Sequence

from ...common.threads import usable_cores
from ...common.wording import counted, listing
from ...geometry.metrics import get_metric
from ...measures.registry import PRESETS, get_measure
from ...query.specs import code_versions
from ...runner.execution.recorder import Recorder, resume
from ...runner.execution.study import Plan, execute, make_plan
from ...runner.planning import limits
from ...runner.planning.work import Work
from ...runner.spec.schema import Spec
from ...storage.database import Database, existing
from ...storage.records import RunRecord
from ..common import note
from ..showing.notes import abridged, summarised
from ..showing.output import check_output
from ..showing.progress import progress_bar, showing_progress
from .outcome import show_outcome
from .plan_table import show_works

HOUR = 3600
MOST_DESCRIBED = 8  # of more files, the columns' roles are only stored


def run_here(args: Namespace, specs: Sequence[Spec]) -> int:
    plan = planned(specs, args.git_commit)
    check_output(args)
    db = Database(args.db, create=True, inputs=args.inputs)
    _warn_of_hours(plan, db)
    with progress_bar(plan.works) as progress:
        recorder = Recorder(db, keep=False, progress=progress)
        runs = execute(plan, recorder)
        check_axioms(specs, db)
    note(*abridged({error: f"The recommendation failed: {error}" for error in recorder.errors}))
    return show_outcome(args, db, plan, runs, recorder.values()) or int(bool(recorder.errors))


def _warn_of_hours(plan: Plan, db: Database) -> None:
    cores = plan.works[0].spec.jobs or usable_cores()
    if sum(work.seconds for work in plan.works) / cores < HOUR:
        return
    resume(db, plan.works)
    if (hours := sum(work.seconds_left() for work in plan.works) / cores / HOUR) >= 1:
        note(
            f"This will take roughly {counted(round(hours), 'hour')} on {counted(cores, 'core')}. "
            "--plan shows where it goes. If you interrupt it, finished work is kept."
        )


def show_plan(args: Namespace, specs: Sequence[Spec]) -> int:
    plan = planned(specs, refuse=False)
    if db := existing(args.db):
        resume(db, plan.works)
    show_works(args, plan.works, limits.available(specs[0].memory))
    return 0


def planned(specs: Sequence[Spec], git_commit: str | None = None, refuse: bool = True) -> Plan:
    with showing_progress("Reading the data"):
        plan = make_plan(specs, refuse=refuse)
    note(*plan.skip_notes)
    for work in plan.works:
        work.run.request.git_commit = git_commit
    for spec in specs:
        for name in spec.axioms:
            if name not in PRESETS:
                get_measure(name)
    runs = [batch.works[0].run for batch in plan.batches]
    files = [run for run in runs if run.request.path]
    files = [run for run in files if get_metric(run.preparation.metric).has_coordinates]
    roles = dict.fromkeys(map(_roles, files))
    note(*(roles if len(roles) <= MOST_DESCRIBED else ()))
    notes = ((run.dataset, text) for run in runs for text in run.preparation.notes)
    note(*summarised(notes, "Each run's are stored with it, as `notes` in v_runs."))
    changes = {}
    for batch in plan.batches:
        run, expected = batch.works[0].run, batch.works[0].spec.dataset_version
        if expected not in (None, found := run.preparation.dataset.version):
            text = f"{run.dataset} has changed from version {expected} in the spec to {found}."
            changes[text] = text
    note(*abridged(changes, kind=lambda _: "changed"))
    note(*dict.fromkeys(text for work in plan.works for text in _changed_code(work)))
    note(*abridged({t: t for work in plan.works for t in work.notes}))
    for name in dict.fromkeys(name for b in plan.batches for _, _, c in b.specs for name in c.idle):
        note(f"options.{name} has no effect, since {name} is not among the criteria.")
    return plan


def _changed_code(work: Work) -> list[str]:
    found = code_versions(work.run)
    return [
        f"{name} has changed from version {expected} in the spec to {found[name]}."
        for name, expected in work.spec.code_versions.items()
        if found.get(name, expected) != expected
    ]


def _roles(run: RunRecord) -> str:
    roles, parts = run.preparation.roles, []
    for role, title in (("feature", "Features"), ("id", "Id"), ("label", "Label")):
        if names := [name for name in roles if roles[name] == role]:
            parts.append(f"{title}: {listing(names)}.")
    return f"{run.dataset}: {' '.join(parts)}"


def check_axioms(specs: Sequence[Spec], db: Database) -> None:
    if names := list(dict.fromkeys(name for spec in specs for name in spec.axioms)):
        from ...runner.api.axioms import axiom_records
        from ...storage.writing import store_axioms

        store_axioms(db, axiom_records(None if "all" in names else names))
        note("The verdicts on the axioms are in the view v_axioms.")
