"""What `whichk run` says once its runs are over."""

import shlex
from argparse import Namespace
from collections.abc import Collection
from statistics import fmean

from ...common.wording import counted, listing
from ...query import listings
from ...query.findings import findings_of
from ...query.specs import earlier_hints
from ...runner.execution.recorder import Values
from ...runner.execution.study import Plan
from ...storage.database import Database
from ...storage.reading import load_run
from ...storage.records import DONE, RunRecord
from ..common import note
from ..showing.clusters import MOST_CLUSTERS, show_clusters
from ..showing.notes import MOST_LINES, MOST_NAMED, abridged
from ..showing.picks import show_best_solutions, show_picks
from ..showing.tables import wants_records

RUNS_IN_FULL, RUNS_IN_BRIEF = 4, 30


def show_outcome(
    args: Namespace, db: Database, plan: Plan, runs: list[RunRecord], values: Values
) -> int:
    """Print the picks and the failures, and return the exit status."""
    requests = [run.request.id for run in runs if run.status == DONE and run.request.id]
    # Several specs may ask for one run. If any of them failed, that is what is said of it.
    runs = list({run.id: run for run in sorted(runs, key=lambda run: run.status != DONE)}.values())
    done = {run.id: run for run in runs if run.status == DONE}
    studies = list(dict.fromkeys(run.study for run in runs))
    show_best_solutions(args, db, [run_id for run_id in done if run_id])
    if wants_records(args) or len(done) <= RUNS_IN_BRIEF:
        stored = listings.runs(db, "recommendation_id", study=studies)
        asked = [
            row | {"k_min": run.k_min, "k_max": run.k_max}
            for row in stored
            if (run := done.get(row["run_id"]))
        ]
        show_picks(args, db, asked, listings.requested_picks(db, requests), RUNS_IN_FULL)
        if len(done) <= RUNS_IN_FULL and not wants_records(args):
            _show_answers(db, plan, done)
        if any(row not in stored for row in asked):
            note(
                "Picks from a wider range of k stay the study's. `whichk picks --history` has both."
            )
    else:
        note(f"`whichk picks` lists the picks of all {len(done):,} runs.")
    _show_failures([run for run in runs if run.status != DONE])
    _show_accuracy(list(done.values()))
    where = f"--study {shlex.quote(studies[0])}" + (" --db ..." if args.db else "")
    advice = f" Next: whichk {_next_commands(plan)} {where}" if done else ""
    note("")
    note(f"{_tally(runs)} in {db.name}{_reuse(plan, values)}.{advice}")
    return int(len(done) < len(runs))


def _show_failures(runs: list[RunRecord]) -> None:
    """A line for each run or, if they are many, for each cause."""
    if len(runs) <= MOST_LINES:
        note(*(_failure([run]) for run in runs))
        return
    causes: dict[str, list[RunRecord]] = {}
    for run in runs:
        causes.setdefault(run.error or "", []).append(run)
    lines = {error: _failure(alike) for error, alike in causes.items()}
    note(*abridged(lines, "Each run's is stored with it, as `error` in v_runs."))


def _failure(runs: list[RunRecord]) -> str:
    """Of runs with one cause, with the settings that they have in common."""
    settings = [(run.dataset, run.sweep.clusterer, f"seed {run.sweep.seed}") for run in runs]
    shared = ", ".join(each[0] for each in zip(*settings) if len(set(each)) == 1)
    numbers = listing([str(run.id) for run in runs], MOST_NAMED)
    what = f"{'Run' if len(runs) == 1 else 'Runs'} {numbers}" + (f" ({shared})" if shared else "")
    return f"{what} failed: {runs[0].error}" if runs[0].error else f"{what} did not finish."


def _show_answers(db: Database, plan: Plan, done: Collection[int | None]) -> None:
    """The clusters of each run's answer, described while its data are at hand."""
    shown, unanswered = set(), set()
    for batch in plan.batches:
        dataset = batch.prepared.dataset if batch.prepared else None
        for work in (each for each in batch.works if each.run.id in done):
            with db.reading() as connection:
                run = load_run(connection, work.run.id or 0)
            found = findings_of(run, db, dataset, work.spec.clusterer, work.spec.jobs)
            if work.question and not work.question.hints.answers and _had_answers(db, run):
                unanswered.add(run.dataset)
            if batch.prepared:
                found.data.use(batch.prepared.transform)
            for place, answer in enumerate(found.headline_answers()):
                found.keep_description(clustering := found.clustering(answer))
                maker, title = run.sweep.key, f"The clusters of run {run.id} at {answer.headline}"
                if answer.level and run.recommendation:
                    maker = run.recommendation.key
                    title = f"The recommended clusters of {run.dataset}"
                    if not work.question:
                        title += ", which an earlier command made, are still the run's answer"
                elif place:
                    title = f"Beside the answer, with --setting: {answer.headline}"
                if maker not in shown and (clustering.k > 1 or clustering.lineage):
                    shown.add(maker)
                    print()
                    show_clusters(clustering, title, MOST_CLUSTERS)
    if unanswered:
        note(
            f"This spec lacks the earlier answers on {listing(sorted(unanswered))}. "
            "`whichk ask --questions 0` applies them again."
        )


def _had_answers(db: Database, run: RunRecord) -> bool:
    hints = earlier_hints(db, run)
    return bool(hints["same"] or hints["different"])


def _show_accuracy(runs: list[RunRecord]) -> None:
    """How near the recommendations of a battery come to the known classes."""
    made = {found.key: found for run in runs if (found := run.recommendation)}.values()
    judged = [found for found in made if found.answer.adjusted_rand is not None]
    if len(judged) > RUNS_IN_FULL:
        answers = fmean(found.answer.adjusted_rand or 0 for found in judged)
        best = fmean(max(level.adjusted_rand or 0 for level in found.levels) for found in judged)
        note(
            f"Against the known classes, the {len(judged)} recommendations have a mean adjusted "
            f"Rand of {answers:.2f}, and their best levels {best:.2f}. See `whichk list levels`."
        )


def _next_commands(plan: Plan) -> str:
    works = plan.works
    labelled = all(work.run.accepted_k for work in works)
    if not any(work.criteria or work.spec.recommend for work in works):
        return "surrogates|scores" if labelled else "scores|labels"
    return (
        "compare|picks|report"
        if labelled and len(plan.batches) > 1
        else "profile|name|labels|report"
    )


def _tally(runs: list[RunRecord]) -> str:
    done = [run for run in runs if run.status == DONE]
    fresh = sum(bool(run.seconds) for run in done)
    counts = {
        "computed": fresh,
        "already stored": len(done) - fresh,
        "failed": len(runs) - len(done),
    }
    return ", ".join(f"{counted(n, 'run')} {what}" for what, n in counts.items() if n)


def _reuse(plan: Plan, values: Values) -> str:
    """How much was computed and how much was found stored."""
    works = plan.works
    parts = [f"{counted(values.computed, 'value')} computed, {values.reused:,} reused"]
    if any(work.question for work in works):
        answered = {found.key for work in works if (found := work.run.recommendation)}
        made = max(len(answered) - plan.answers_reused, 0)
        parts.append(f"{counted(made, 'recommendation')} made, {plan.answers_reused:,} reused")
    return f" ({'; '.join(parts)})"
