"""Keeps a study's finished work, and writes it to the database in short batches."""

from collections.abc import Callable
from time import monotonic

from ..storage.database import Database
from ..storage.reading import load_recommendation, load_sweeps
from ..storage.records import DONE, RecommendationRecord, RunRecord
from ..storage.writing import (
    attach_recommendation,
    begin_run,
    finish_run,
    store_recommendation,
    store_work,
    tag_study,
)
from .plan import Work
from .tasks import Question

FLUSH_SECONDS = 0.5  # the most finished work that a crash can lose, beyond the step under way


def resume(db: Database, works: list[Work]) -> None:
    """Start each run from what is stored."""
    with db.reading() as connection:
        for start in range(0, len(works), 500):
            some = works[start : start + 500]
            stored = load_sweeps(connection, [work.run.sweep.key for work in some])
            for work in some:
                if work.run.sweep.key in stored:
                    work.resume_from(stored[work.run.sweep.key])


class Ledger:
    """With no database, results are only kept in memory.

    progress: called with the number of finished runs and the step under way.
    """

    def __init__(
        self, db: Database | None, progress: Callable[[int, str], None] = lambda done, step: None
    ) -> None:
        self.db, self.progress = db, progress
        self.failures: list[Exception] = []  # those raised in this process
        self.errors: list[str] = []  # of recommendations; a run keeps its own
        self._finished: dict[int, RunRecord] = {}  # by the work's number
        self._questions: dict[int, str] = {}
        self._answers: dict[str, RecommendationRecord] = {}
        self._unwritten: list[RunRecord] = []
        self._unwritten_answers: list[RecommendationRecord] = []
        self._unattached: list[int] = []
        self._under_way: Work | None = None
        self._flushed = monotonic()

    @property
    def runs(self) -> list[RunRecord]:
        return [run for _, run in sorted(self._finished.items())]

    def open(self, works: list[Work]) -> None:
        for number, work in enumerate(works):
            work.number = number
        if self.db:
            with self.db.writing() as connection:
                for work in works:
                    begin_run(connection, work.run)
                    tag_study(connection, work.run.study, work.spec.tags)
            resume(self.db, works)

    def expect(self, work: Work, question: Question) -> None:
        self._questions[work.number] = question.key

    def recall(self, question: Question) -> bool:
        """Whether the question's answer is already known."""
        if self.db and question.key not in self._answers:
            with self.db.reading() as connection:
                if found := load_recommendation(connection, key=question.key):
                    self._answers[question.key] = found
        return question.key in self._answers

    def step(self, work: Work, step: str) -> None:
        self._under_way = work
        self.progress(len(self._finished), f"{work.run.dataset}: {step}")
        self._flush_if_due()

    def finish(self, work: Work, failure: Exception | None) -> None:
        self._under_way = None
        self._finished[work.number] = work.run
        self._unwritten.append(work.run)
        if work.number in self._questions and work.run.status == DONE:
            self._unattached.append(work.number)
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
        ready = [n for n in self._unattached if self._questions[n] in self._answers]
        for number in ready:
            self._finished[number].recommendation = self._answers[self._questions[number]]
        partial = self._under_way.run.sweep if self._under_way else None
        if self.db and (self._unwritten or self._unwritten_answers or ready or partial):
            with self.db.writing() as connection:
                for answer in self._unwritten_answers:
                    store_recommendation(connection, answer)
                for run in self._unwritten:
                    finish_run(connection, run)
                for number in ready:
                    attach_recommendation(connection, self._finished[number])
                if partial and partial.versions is not None:
                    store_work(connection, partial, reusable_only=True)
        self._unattached = [n for n in self._unattached if self._questions[n] not in self._answers]
        self._unwritten, self._unwritten_answers, self._flushed = [], [], monotonic()
