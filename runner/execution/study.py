"""Planning a whole study as one job and seeing it through, for the command line and Python."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ...clusterers.choice import choose
from ...clusterers.registry import Choice
from ...common.base import InputError, canonical
from ...common.combinations import Meaningless
from ...common.progress import tracked
from ...common.threads import usable_cores
from ...common.wording import counted, listing
from ...datasets import Dataset, load
from ...datasets.imported.partitions import ImportedPartitions, setting_aside
from ...geometry.metrics import get_metric
from ...query.sources import file_stamp, unused_stamp
from ...storage.records import PluginRecord, RunRecord
from ..planning import limits, memory
from ..planning.prepare import Prepared, prepare
from ..planning.work import Question, Work, plan_work
from ..spec.criteria import Criteria, Offer, resolve_criteria
from ..spec.plugins import load_plugins
from ..spec.schema import Spec, settings_of, settle_metric
from .compiling_ahead import compiling_ahead
from .compute import conclude
from .continuity import carry_over
from .data import WorkerData
from .executors import in_processes, on_dask
from .recorder import FLUSH_SECONDS, Recorder
from .tasks import Listener, Task, perform

KEPT_BYTES = 1e9  # data beyond this is read again when its turn comes
WORKER_BYTES = 3e8  # allowed for a worker process itself, beyond its run's estimate
# Tasks go to processes in chunks, which are small and many so that the workers finish together.
MAX_CHUNK_SIZE, MIN_CHUNKS = 12, 48
# Starting processes takes a second or two, which only this many tasks or runs repay.
MIN_TASKS_FOR_PROCESSES, MIN_RUNS_FOR_PROCESSES = 24, 400


@dataclass
class Batch:
    """The runs on one prepared dataset."""

    specs: list[tuple[Spec, Choice, Criteria]]
    read: Callable[[], Dataset]
    works: list[Work] = field(default_factory=list)
    prepared: Prepared | None = None

    def prepare(self) -> Prepared:
        spec = self.specs[0][0]
        # Taken first, so that a change while reading shows.
        stamp = file_stamp(spec.dataset.path, spec.partitions, spec.dataset.join)
        if self.prepared:
            return self.prepared
        dataset = self.read()
        return prepare(dataset, spec, stamp or unused_stamp(dataset))


@dataclass
class Plan:
    batches: list[Batch]
    plugins: list[PluginRecord]
    command: str  # see `Work.command`
    answers_reused: int = 0  # recommendations that were found stored
    skipped: list[tuple[Spec, Meaningless]] = field(default_factory=list)

    @property
    def works(self) -> list[Work]:
        return [work for batch in self.batches for work in batch.works]

    @property
    def skip_notes(self) -> list[str]:
        """One for each reason."""
        reasons: dict[str, list[str]] = {}
        for spec, why in self.skipped:
            reasons.setdefault(str(why), []).append(spec.preprocess.name)

        def note(why: str, names: list[str]) -> str:
            steps = "" if {*names} == {"none"} else f" (preprocess {listing(sorted({*names}))})"
            return f"Skipped {counted(len(names), 'run')}{steps}: {why}"

        return [note(why, names) for why, names in reasons.items()]


class _Reader:
    """Reads a dataset to settle its metric, and keeps it for its batch if there is room."""

    def __init__(self, given: Dataset | None) -> None:
        self.given, self.room = given, KEPT_BYTES
        self.metrics: dict[str, str] = {}
        self.kept: dict[str, Dataset] = {}

    def settle_metric(self, spec: Spec) -> None:
        if not (or_else := settle_metric(spec)):
            return
        if (key := self._key(spec, or_else)) not in self.metrics:
            dataset = self.read(spec, or_else)
            self.metrics[key], self.room = dataset.recipe.metric, self.room - 8 * dataset.X.size
            if self.room > 0 or len(self.metrics) == 1:
                self.kept[self._key(spec, self.metrics[key])] = dataset
        spec.metric = self.metrics[key]

    def read(self, spec: Spec, or_else: Sequence[str] = ()) -> Dataset:
        columns = setting_aside(spec.partitions, spec.dataset)
        try:
            known = self.given or (None if or_else else self.kept.get(self._key(spec, spec.metric)))
            return known or load(columns, spec.metric, or_else)
        except InputError as error:  # among many files, the message must say which
            name = os.path.basename(spec.dataset.path or "")
            raise InputError(str(error) if name in str(error) else f"{name}: {error}") from None

    def _key(self, spec: Spec, metric: Any) -> str:
        columns = setting_aside(spec.partitions, spec.dataset)
        return canonical(
            [settings_of(columns), metric, file_stamp(columns.path, None, columns.join)]
        )


def make_plan(
    specs: Sequence[Spec],
    dataset: Dataset | None = None,
    given: ImportedPartitions | None = None,
    refuse: bool = True,
    command: str | None = None,
) -> Plan:
    """Check every name and read every file, so that a mistake stops the study before any work.

    `dataset` and `given` come from Python. A launcher's jobs pass on their plan's `command`.
    Combinations that have no meaning are skipped, unless that leaves nothing.
    """
    command = command or uuid.uuid4().hex
    plugins = load_plugins(list(dict.fromkeys(each for spec in specs for each in spec.plugins)))
    batches: dict[str, Batch] = {}
    resolved: dict[str, Criteria] = {}
    skipped: list[tuple[Spec, Meaningless]] = []
    reader = _Reader(dataset)
    for spec in tracked(specs, "Checking the runs"):
        if (is_imported := bool(spec.partitions or given)) and spec.clusterer:
            raise InputError("Give a clusterer or partitions, not both.")
        reader.settle_metric(spec)
        weighted = bool(spec.dataset.weight)
        try:
            choice = choose(spec.clusterer, spec.metric, weighted and not is_imported)
        except Meaningless as why:
            skipped.append((spec, why))
            continue
        takes_k = not is_imported and bool(choice.method and not choice.method.ladder)
        offer = Offer(
            get_metric(spec.metric).has_means, not is_imported, takes_k, choice.criteria, weighted
        )
        wanted = canonical([spec.criteria, spec.measures, spec.options, vars(offer)])
        if wanted not in resolved:
            resolved[wanted] = resolve_criteria(spec.criteria, spec.measures, spec.options, offer)
        batch = batches.setdefault(_batch_key(spec), Batch([], partial(reader.read, spec)))
        batch.specs.append((spec, choice, resolved[wanted]))
    kept, free = 0.0, limits.available(specs[0].memory)
    for batch in tracked(batches.values(), "Reading the data"):
        try:
            prepared = batch.prepare()
        except Meaningless as why:
            skipped += [(spec, why) for spec, _, _ in batch.specs]
            continue
        for spec, choice, criteria in batch.specs:
            work = plan_work(spec, prepared, choice, criteria, plugins, command, given)
            work.memory = memory.needed(work, prepared, choice)
            work.seconds = memory.seconds(work, prepared, choice)
            if refuse and (spec.executor == "local" or spec.memory):
                memory.require_room(work, free if spec.memory else free - kept)
            batch.works.append(work)
        size = 8 * prepared.X.size
        # A transformer is fitted once, since a second fit need not give the same.
        if kept + size < KEPT_BYTES or len(batches) == 1 or prepared.transform.identities:
            batch.prepared, kept = prepared, kept + size
    reader.kept.clear()
    if skipped and len(skipped) == len(specs):
        raise skipped[0][1]
    planned = [each for each in batches.values() if each.works]
    return Plan(planned, plugins, command, skipped=skipped)


def _batch_key(spec: Spec) -> str:
    """Runs with the same key can share one prepared dataset."""
    return canonical(
        [
            settings_of(spec.dataset),
            spec.preprocess.name,
            [each.options for each in spec.preprocess.transformers],
            spec.seed if spec.preprocess.is_seeded() else None,
            spec.metric,
            spec.store_rows,
            spec.partitions,
        ]
    )


def execute(plan: Plan, recorder: Recorder) -> list[RunRecord]:
    """Do what the recorder's database lacks, and return every run, done or failed."""
    works = plan.works
    settings = works[0].spec
    jobs = settings.jobs or usable_cores()
    bytes_per_worker = max(sum(work.memory.values()) for work in works) + WORKER_BYTES
    workers = min(jobs, int(limits.available(settings.memory) // bytes_per_worker))
    try:
        recorder.open(works)
        todo = [(batch, _tasks(batch, plan.plugins, recorder)) for batch in plan.batches]
        plan.answers_reused = recorder.answers_reused
        tasks, every_task = _with_data(todo, recorder), [t for _, own in todo for t in own]
        if settings.executor == "dask":
            _collect(on_dask(map(_lightened, tasks), settings.scheduler, jobs), works, recorder)
        elif workers > 1 and _repays_processes(every_task):
            finished = in_processes(map(_lightened, tasks), workers, _chunk_size(every_task))
            _collect(finished, works, recorder)
        else:
            listener = Listener(recorder.step, recorder.finish, recorder.answer)
            with compiling_ahead(jobs - 1 if any(task.question for task in every_task) else 0):
                for task, data in tasks:
                    perform(task, data, jobs, listener)
    finally:
        recorder.flush()
    if recorder.db:
        carry_over(recorder.db, [(w.run, b.prepared) for b in plan.batches for w in b.works])
    return recorder.runs


def _collect(finished: Generator[Task], works: list[Work], recorder: Recorder) -> None:
    """Take in the copies that come back from other processes."""
    with closing(finished):  # which stops the workers, however this ends
        for task in finished:
            if task.question:
                recorder.answer(task.question, None)
            for work in task.works:
                work.run.preparation = works[work.number].run.preparation
                vars(works[work.number]).update(vars(work))
                recorder.finish(work, None)


def _lightened(pair: tuple[Task, WorkerData]) -> tuple[Task, WorkerData]:
    """The task without the dataset's ids and stored sample, which a worker has no use for."""
    task, data = pair
    nothing: Any = None
    works = [replace(work, run=replace(work.run, preparation=nothing)) for work in task.works]
    return replace(task, works=works), data


def _repays_processes(tasks: list[Task]) -> bool:
    """Whether the study is large enough. A small one uses threads instead."""
    has_many_runs = sum(len(task.works) for task in tasks) >= MIN_RUNS_FOR_PROCESSES
    return len(tasks) >= MIN_TASKS_FOR_PROCESSES or (len(tasks) > 1 and has_many_runs)


def _chunk_size(tasks: list[Task]) -> int:
    """How many tasks to send to a worker at once, as sending a small run costs as much as doing it.

    Recommendations and a user's code have no forecast of their time, so they go one by one.
    """
    works = [work for task in tasks for work in task.works]
    if any(t.question or t.plugins for t in tasks) or not all(w.run.sweep.config for w in works):
        return 1
    longest = max(sum(work.seconds for work in task.works) for task in tasks)
    tasks_per_flush = int(FLUSH_SECONDS / (longest or 1))
    return max(min(tasks_per_flush, len(tasks) // MIN_CHUNKS, MAX_CHUNK_SIZE), 1)


def _tasks(batch: Batch, plugins: list[PluginRecord], recorder: Recorder) -> list[Task]:
    """What is left to do. Runs with nothing missing are finished here and now."""
    questions: dict[str, Question] = {}
    groups: dict[tuple[object, ...], Task] = {}
    for work in batch.works:
        if work.question:
            questions.setdefault(work.question.key, work.question)
        if work.is_complete():
            conclude(work)
            recorder.finish(work, None)
        else:
            sweep = work.run.sweep
            key = sweep.seed, sweep.clusterer, str(sweep.params.get("distance"))
            groups.setdefault(key, Task(plugins=plugins)).works.append(work)
    unanswered = [Task(question=each) for each in questions.values() if not recorder.recall(each)]
    return unanswered + list(groups.values())


def _with_data(
    todo: list[tuple[Batch, list[Task]]], recorder: Recorder
) -> Iterator[tuple[Task, WorkerData]]:
    for batch, tasks in todo:
        if tasks:
            prepared = batch.prepare()
            if prepared.content != batch.works[0].content:
                raise InputError(f"{prepared.dataset.name} changed during the study. Run it again.")
            data = WorkerData.of(prepared, prepared.record.stores_rows)
            for task in tasks:
                recorder.fetch_labels(task.works)
                yield task, data
