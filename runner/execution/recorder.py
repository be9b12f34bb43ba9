"""Keeps a study's finished work, and writes it to the database in short batches."""

import logging
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from sqlalchemy import Connection

from ...measures.settings import k_of
from ...query.listings import studies_with_rows
from ...storage.counting import count_values
from ...storage.database import Database
from ...storage.reading import load_outcomes, load_recommendation, load_sweeps
from ...storage.records import DONE, RecommendationRecord, RunRecord
from ...storage.rows import in_batches
from ...storage.sweeps import reusable_part, store_work
from ...storage.writing import (
    add_requests,
    attach_recommendation,
    require_requests,
    store_outcomes,
    store_recommendation,
    tag_study,
)
from ..planning.work import Question, Work

FLUSH_SECONDS = 0.5  # the most finished work that a crash can lose, beyond the step under way


@dataclass(frozen=True)
class Values:
    """How many a command computed, and found stored. One that several runs share counts once."""

    computed: int
    reused: int


def resume(db: Database, works: list[Work], labels: bool = False) -> None:
    """Start each run from what is stored."""
    with db.reading() as connection:
        for some in in_batches(works):
            stored = load_sweeps(connection, [work.run.sweep.key for work in some], labels)
            for work in some:
                if work.run.sweep.key in stored:
                    work.resume_from(stored[work.run.sweep.key])


def _count_found(works: list[Work]) -> int:
    """The distinct values that these runs want and already have."""
    found: dict[tuple[str, str], set[Any]] = {}
    for work in works:
        sweep = work.run.sweep
        for key, ks in work.wanted.items():
            if scores := sweep.curves[key].scores:
                wanted = (setting for setting in scores if k_of(setting) in ks)
                found.setdefault((sweep.key, key), set()).update(wanted)
    return sum(map(len, found.values()))


def _point_out_stored_rows(db: Database, private: list[RunRecord]) -> None:
    if private and (studies := studies_with_rows(db, private)):
        logging.getLogger("whichk").warning(
            f"This run stores no rows, but those that earlier runs stored of its data remain in "
            f"{db.name}. To remove them, run `whichk delete {shlex.join(studies)}`, which removes "
            "those studies' results too, and then run this again."
        )


class Recorder:
    """With no database, results are only kept in memory.

    keep: whether written runs keep their labels and scores, which a large study has no room for.
    progress: called with the number of finished runs and the step under way.
    """

    def __init__(
        self,
        db: Database | None,
        keep: bool = True,
        progress: Callable[[int, str], None] = lambda done, step: None,
    ) -> None:
        self.db, self.keep, self.progress = db, keep, progress
        self.failures: list[Exception] = []  # those raised in this process
        self.errors: list[str] = []  # of recommendations; a run keeps its own
        self.answers_reused = 0
        self._finished: dict[int, RunRecord] = {}  # by the work's number
        self._answers: dict[str, RecommendationRecord] = {}
        self._unwritten: list[RunRecord] = []
        self._unwritten_answers: list[RecommendationRecord] = []
        self._unattached: list[tuple[RunRecord, str]] = []  # each with its question
        self._asked: list[RunRecord] = []  # one of each study
        self._under_way: Work | None = None
        self._works: list[Work] = []
        self._stored_before = self._found = 0
        self._flushed = monotonic()

    @property
    def runs(self) -> list[RunRecord]:
        return [run for _, run in sorted(self._finished.items())]

    def open(self, works: list[Work]) -> None:
        for number, work in enumerate(works):
            work.number = number
        self._asked = list({work.run.study: work.run for work in works}.values())

        def store(connection: Connection) -> None:
            add_requests(connection, [work.run for work in works])
            for work in works:
                tag_study(connection, work.run.study, work.spec.tags)

        if self.db:
            self.db.write(store)
            resume(self.db, works, labels=self.keep)
            self._works = works
            self._stored_before, self._found = self._count_stored(), _count_found(works)
            _point_out_stored_rows(self.db, [w.run for w in works if not w.spec.store_rows])

    def values(self) -> Values:
        """Once all is written. What is new in the database tells, wherever the runs took place."""
        at_most = sum(work.run.values_computed for work in self._works)  # others may write too
        return Values(min(self._count_stored() - self._stored_before, at_most), self._found)

    def _count_stored(self) -> int:
        assert self.db
        with self.db.reading() as connection:
            return count_values(connection, {work.run.sweep.key for work in self._works})

    def refresh(self, works: list[Work]) -> None:
        """Learn how requests ended that other processes carried out."""
        assert self.db
        with self.db.reading() as connection:
            load_outcomes(connection, [work.run for work in works])

    def fetch_labels(self, works: list[Work]) -> None:
        """Give runs that are about to be continued their stored partitions."""
        continued = [work for work in works if work.run.sweep.partitions]
        if self.db and continued and not self.keep:
            resume(self.db, continued, labels=True)

    def recall(self, question: Question) -> bool:
        """Whether the question's answer is already known."""
        if self.db and question.key not in self._answers:
            with self.db.reading() as connection:
                if found := load_recommendation(connection, key=question.key):
                    self._answers[question.key] = found
                    self.answers_reused += 1
        return question.key in self._answers

    def step(self, work: Work, step: str) -> None:
        self._under_way = work
        self.progress(len(self._finished), f"{work.run.dataset}: {step}")
        self._flush_if_due()

    def finish(self, work: Work, failure: Exception | None) -> None:
        self._under_way = None
        self._finished[work.number] = work.run
        self._unwritten.append(work.run)
        if work.question and work.run.status == DONE:
            self._unattached.append((work.run, work.question.key))
        self.failures += [failure] if failure else []
        self.progress(len(self._finished), work.run.dataset)
        self._flush_if_due()

    def answer(self, question: Question, failure: Exception | None) -> None:
        if question.answer:
            self._answers[question.key] = question.answer
            self._unwritten_answers.append(question.answer)
        self.errors += [question.error] if question.error else []
        self.failures += [failure] if failure else []
        self._flush_if_due()

    def _flush_if_due(self) -> None:
        if monotonic() - self._flushed > FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        for run, question in self._unattached:
            run.recommendation = self._answers.get(question)
        ready = [run for run, _ in self._unattached if run.recommendation]
        partial = reusable_part(self._under_way.run.sweep) if self._under_way else None

        def store(connection: Connection) -> None:
            require_requests(connection, self._asked)
            for answer in self._unwritten_answers:
                store_recommendation(connection, answer)
            store_outcomes(connection, self._unwritten)
            for run in ready:
                attach_recommendation(connection, run)
            if partial:
                store_work(connection, [partial])

        if self.db and (self._unwritten or self._unwritten_answers or ready or partial):
            self.db.write(store)
        for run in [] if self.keep else self._unwritten:
            _release(run)
        self._unattached = [pair for pair in self._unattached if not pair[0].recommendation]
        self._unwritten, self._unwritten_answers, self._flushed = [], [], monotonic()


def _release(run: RunRecord) -> None:
    """Drop all but what the output needs: the picks and the cluster sizes."""
    nothing: Any = None
    partitions = run.sweep.partitions.items()
    run.sweep.partitions = {
        s: replace(each, labels=nothing, exemplars=None) for s, each in partitions
    }
    run.sweep.curves = {}
