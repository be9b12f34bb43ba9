"""The ways in which `whichk run` carries out its specs, and what it says afterwards."""

import os
import shlex
from argparse import Namespace
from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from omegaconf import DictConfig

from ...measures.base import InputError, StorageError, canonical
from ...measures.registry import get_measure
from ...measures.rules import Pick
from ...measures.wording import counted
from ...storage import queries
from ...storage.database import Database, existing
from ...storage.records import DONE, MAJORITY, RECOMMENDED, RunRecord
from .. import memory
from ..arguments import Invocation
from ..composing import launch, to_plain
from ..grid import run_specs
from ..ledger import Ledger, resume
from ..plan import Work
from ..spec import Spec
from ..study import Plan, execute, make_plan
from . import picks
from .common import note
from .progress import progress_bar
from .tables import check_output, wants_records, write_records

RUNS_IN_FULL, RUNS_IN_BRIEF = 4, 60


def here(args: Namespace, specs: Sequence[Spec]) -> int:
    plan = _planned(specs)
    check_output(args)
    db = Database(args.db, create=True)
    with progress_bar(plan.works) as progress:
        ledger = Ledger(db, keep=False, progress=progress)
        runs = execute(plan, ledger)
        _check_axioms(specs, db)
    for error in ledger.errors:
        note(f"The recommendation failed: {error}")
    return _report(args, db, plan, runs) or int(bool(ledger.errors))


def through_launcher(args: Namespace, specs: Sequence[Spec], call: Invocation) -> int:
    """Each job of the multirun stores its own runs, wherever the launcher puts it."""
    from unittest.mock import patch

    plan = _planned(specs)
    check_output(args)
    db = Database(args.db, create=True)
    ledger = Ledger(db, keep=False)
    ledger.open(plan.works)  # so that a job which is lost shows as unfinished
    folder, keys, threads = call.folder, call.keys, 1 if "joblib" in str(call.launcher) else None

    names: dict[Any, str | None] = {
        each.dataset.path: each.dataset.name for each in specs if each.dataset.path
    }

    def job(config: DictConfig) -> None:
        own = run_specs(to_plain(config), folder, keys)
        for spec in own:
            spec.dataset.name = names.get(spec.dataset.path, spec.dataset.name)
        own[0].jobs = own[0].jobs or threads
        execute(make_plan(own), Ledger(Database(create=True), keep=False))

    # The jobs find the database in their environment, so that no launcher writes its URL to a file.
    target = db.url.database if db.is_sqlite else db.url.render_as_string(hide_password=False)
    lost = False
    with patch.dict(os.environ, WHICHK_DB=target):
        try:
            launch(call, job)
        except (InputError, StorageError):
            raise
        except Exception as error:  # each launcher has its own for a job that dies
            note(f"A job was lost: {str(error).strip().splitlines()[0]}")
            lost = True
    _check_axioms(specs, db)
    stored = {row["run_id"]: row for row in queries.runs(db)}
    for work in plan.works:
        row = stored[work.run.id]
        work.run.status, work.run.error, work.run.seconds = (
            row["status"],
            row["error"],
            row["seconds"],
        )
    return _report(args, db, plan, [work.run for work in plan.works]) or int(lost)


def show_plan(args: Namespace, specs: Sequence[Spec]) -> int:
    plan = _planned(specs, refuse=False)
    if db := existing(args.db):
        resume(db, plan.works)
    free, records = memory.available(specs[0].memory), []
    for work in plan.works:
        run, values = work.run, sum(map(len, work.wanted.values()))
        missing, need = sum(map(len, work.missing().values())), sum(work.memory.values())
        records.append(
            {
                "dataset": run.dataset,
                "rows": len(run.preparation.dataset.kept),
                "columns": len(run.preparation.dataset.columns),
                "preprocess": run.preparation.preprocess,
                "clusterer": run.sweep.clusterer,
                "seed": run.sweep.seed,
                "k": f"{run.k_min}..{run.k_max}",
                "measures": len(work.wanted),
                "fits_stored": len(set(work.ks) & set(run.sweep.partitions)),
                "values_stored": values - missing,
                "values_to_compute": missing,
                "memory_gb": round(need / memory.GIGABYTE, 3),
                "fits_in_memory": need <= free,
            }
        )
    write_records(args, records)
    note(f"Memory is beside the data; {free / memory.GIGABYTE:.1f} GB is free. Nothing was run.")
    return 0


def _planned(specs: Sequence[Spec], refuse: bool = True) -> Plan:
    plan = make_plan(specs, refuse=refuse)
    for spec in specs:
        for name in spec.axioms:
            if name != "all":
                get_measure(name)
    runs = [batch.works[0].run for batch in plan.batches]
    for dataset, text in dict.fromkeys((r.dataset, t) for r in runs for t in r.preparation.notes):
        note(f"{dataset}: {text}")
    for batch in plan.batches:
        run, expected = batch.works[0].run, batch.works[0].spec.dataset_version
        if expected not in (None, found := run.preparation.dataset.version):
            note(f"{run.dataset} has changed from version {expected} in the spec to {found}.")
    for name in dict.fromkeys(name for b in plan.batches for _, _, c in b.specs for name in c.idle):
        note(f"options.{name} has no effect, since {name} is not among the criteria.")
    return plan


def _check_axioms(specs: Sequence[Spec], db: Database) -> None:
    if names := list(dict.fromkeys(name for spec in specs for name in spec.axioms)):
        from ...storage.writing import store_axioms
        from ..axioms import axiom_records

        store_axioms(db, axiom_records(None if "all" in names else names))
        note("The verdicts on the axioms are in the view v_axioms.")


def _report(args: Namespace, db: Database, plan: Plan, runs: list[RunRecord]) -> int:
    runs = list({run.id: run for run in runs}.values())  # several specs may ask for one run
    done = {run.id: run for run in runs if run.status == DONE}
    studies = list(dict.fromkeys(run.study for run in runs))
    if wants_records(args) or len(done) <= RUNS_IN_BRIEF:
        stored = queries.runs(db, study=studies)
        rows = _asked_for(
            [work for work in plan.works if work.run.id in done],
            stored,
            queries.picks(db, study=studies),
        )
        _as_asked(done, stored, rows)
        picks.show(args, db, stored, rows, RUNS_IN_FULL)
    for run in runs:
        if run.status != DONE:
            what = f"Run {run.id} ({run.dataset}, {run.sweep.clusterer}, seed {run.sweep.seed})"
            note(f"{what} failed: {run.error}" if run.error else f"{what} did not finish.")
    fresh = sum(bool(run.seconds) for run in done.values())
    counts = [
        (fresh, "computed"),
        (len(done) - fresh, "already stored"),
        (len(runs) - len(done), "failed"),
    ]
    tally = ", ".join(f"{counted(n, 'run')} {what}" for n, what in counts if n)
    where = f"--study {shlex.quote(studies[0])}" + (" --db ..." if args.db else "")
    note("")
    note(f"{tally} in {db.name}. Next: whichk {_next_commands(plan)} {where}")
    return int(len(done) < len(runs))


def _next_commands(plan: Plan) -> str:
    works = plan.works
    labelled = all(work.run.accepted_k for work in works)
    if not any(work.criteria or work.spec.recommend for work in works):
        return "surrogates|scores" if labelled else "scores|labels"
    return "compare|picks|report" if labelled and len(plan.batches) > 1 else "picks|labels|report"


def _asked_for(works: list[Work], runs: queries.Records, rows: queries.Records) -> queries.Records:
    """Among a study's picks, those that these runs asked for."""
    asked: set[tuple[Any, ...]] = {(work.run.id, MAJORITY) for work in works if work.voters}
    for work in works:
        for each, _ in work.criteria:
            assert each.rule
            options = canonical(each.rule.with_options(each.options))
            asked.add((work.run.id, each.name, each.rule.name, options))
    question = itemgetter("study", "dataset", "dataset_version", "preprocess", "metric", "seed")
    asking = {work.run.id for work in works if work.spec.recommend}
    # A recommendation's pick may be held by an earlier run that asked the same question.
    askers = {question(run): run["run_id"] for run in reversed(runs) if run["run_id"] in asking}
    found = []
    for row in rows:
        key = row["run_id"], row["criterion"], row["rule"], row["options"]
        if row["criterion"] == RECOMMENDED and question(row) in askers:
            found.append(row | {"run_id": askers[question(row)]})
        elif key in asked or key[:2] in asked:
            found.append(row)
    return found


def _as_asked(done: dict[Any, RunRecord], runs: queries.Records, rows: queries.Records) -> None:
    """Where the study keeps the picks of a wider range, show those of the range just asked for."""
    narrower = False
    for row in rows:
        for pick in (run := done[row["run_id"]]).picks:
            options = canonical(pick.rule.with_options(pick.options))
            subject = pick.criterion, pick.rule.name, options
            same_range = (pick.k_min, pick.k_max) == (row["k_min"], row["k_max"])
            if not same_range and subject == (row["criterion"], row["rule"], row["options"]):
                sizes = {k: partition.sizes for k, partition in run.sweep.partitions.items()}
                queries.replace_pick(row, Pick(pick.k, pick.at_edge, pick.note), sizes)
                row.update(k_min=pick.k_min, k_max=pick.k_max)
                narrower = True
    for row in (each for each in runs if each["run_id"] in done):
        row.update(k_min=done[row["run_id"]].k_min, k_max=done[row["run_id"]].k_max)
    if narrower:
        note(
            "The study keeps its picks from a wider range of k. To store these, give another study."
        )
