"""Asking about a stored run's rows, and storing the answer that the hints lead to.

None of the run's own code is loaded: the sweep stays as it is, and only the recommendation is new.
"""

from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

from ..common.base import InputError, digest
from ..datasets import Dataset, DatasetSpec
from ..datasets.folders import factors_of
from ..query import listings
from ..query.sources import file_stamp
from ..query.specs import earlier_hints, standing_requests
from ..recommendation.hints.hints import Hints, Pair
from ..recommendation.pipeline import Search
from ..recommendation.result import Decision
from ..storage.database import Database
from ..storage.reading import load_run
from ..storage.records import DONE, RequestRecord, RunRecord, author, now
from ..storage.writing import add_requests, attach_recommendation, store_outcomes
from .execution.continuity import carry_over
from .execution.data import WorkerData
from .execution.recommending import as_record, search_for
from .planning.hints import RowNames, read_hints, written_hints
from .planning.prepare import Prepared
from .planning.work import make_question
from .spec.schema import HintsSpec, Spec, parse_spec, settings_of
from .stored import reread

GOVERNING = ("k", "seed", "model", "min_size", "store_rows")  # the settings of a recommendation


@dataclass
class Inquiry:
    db: Database
    run: RunRecord
    spec: Spec
    prepared: Prepared
    search: Search
    hints: Hints  # to begin with, those that were last given on this dataset in this study
    notes: list[str]
    undoable: list[Hints] = field(default_factory=list)  # as they were before each new answer
    skipped: set[int] = field(default_factory=set)  # rows that the user cannot judge

    @classmethod
    def open(cls, db: Database, run: RunRecord, dataset: Dataset | None = None) -> "Inquiry":
        """`dataset` is the run's, if it has been read again already."""
        stated, prepared = _recommending_request(db, run).spec, reread(run, dataset)
        settings = {key: stated[key] for key in GOVERNING if key in stated}
        spec = parse_spec(settings | {"recommend": stated["recommend"] or True})
        try:
            hints, notes = read_hints(HintsSpec(**earlier_hints(db, run)), prepared.dataset)
        except InputError as error:
            hints, notes = read_hints(HintsSpec(), prepared.dataset)[0], [str(error)]
        question = make_question(spec, prepared, [run.k_min], hints)
        search = search_for(question, WorkerData.of(prepared, spec.store_rows))
        return cls(db, run, spec, prepared, search, hints, notes)

    @property
    def names(self) -> RowNames:
        """As they may be stored."""
        return RowNames.of(self.prepared.dataset, self.spec.store_rows)

    def next_pair(self) -> Pair | None:
        """The one most worth asking about, if any is in doubt."""
        return next(iter(self.search.questions(self.hints, 1, self.skipped)), None)

    def answer(self, pair: Pair, same: bool) -> None:
        self.undoable.append(self.hints)
        self.hints |= Hints({pair: same})

    def undo(self) -> None:
        if self.undoable:
            self.hints = self.undoable.pop()

    def recommend(self) -> Decision:
        return self.search.recommend(self.hints, self.names.title)

    def forget(self) -> None:
        """A request without answers marks where the earlier ones end."""
        self.hints = Hints(known=self.prepared.dataset.known)
        self.store(even_unchanged=True)

    def store(self, even_unchanged: bool = False) -> None:
        """As a new request of the run, and of those that share its recommendation."""
        key = make_question(self.spec, self.prepared, [self.run.k_min], self.hints).key
        if self.run.recommendation and self.run.recommendation.key == key and not even_unchanged:
            return
        started, truth = perf_counter(), self.prepared.dataset.references
        found = as_record(self.recommend(), key, truth, perf_counter() - started)
        runs = [replace(self._asked_again(run, key), recommendation=found) for run in self._runs()]
        with self.db.writing() as connection:
            add_requests(connection, runs)
            for run in runs:
                store_outcomes(connection, [run])
                attach_recommendation(connection, run)
        carry_over(self.db, [(run, self.prepared) for run in runs])
        self.run = replace(self.run, recommendation=found)

    def _runs(self) -> list[RunRecord]:
        rows = listings.runs(self.db, "recommendation_id", study=self.run.study)
        own = next(row for row in rows if row["run_id"] == self.run.id)
        sharing = [
            row["run_id"]
            for row in rows
            if row["status"] == DONE
            and own["recommendation_id"]
            and all(row[name] == own[name] for name in ("dataset", "recommendation_id"))
        ]
        with self.db.reading() as connection:
            return [load_run(connection, number) for number in sharing or [own["run_id"]]]

    def _asked_again(self, run: RunRecord, question: str) -> RunRecord:
        before = _recommending_request(self.db, run)
        written = settings_of(written_hints(self.hints, self.names), changed_only=True)
        hints: dict[str, Any] = written if self.hints.answers else {**written, "same": []}
        spec: dict[str, Any] = before.spec | {"recommend": self.spec.recommend, "hints": hints}
        request = replace(
            before,
            key=digest(run.key, question, spec),
            spec=spec,
            file_stamp=file_stamp(before.path, spec["partitions"], spec["dataset"].get("join")),
            factors=factors_of(DatasetSpec(**spec["dataset"])),
            requested_at=now(),
            author=author(),
        )
        ended = {"finished_at": now(), "seconds": 0.0, "values_computed": 0, "values_reused": 0}
        return replace(run, request=request, shown={}, picks=[], **ended)  # type: ignore[arg-type]


def _recommending_request(db: Database, run: RunRecord) -> RequestRecord:
    with db.reading() as connection:
        [requests] = standing_requests(connection, [run])
    return next((each for each in reversed(requests) if each.spec["recommend"]), requests[-1])
