"""What a run or a lone recommendation found, as clusterings, with their names and descriptions."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..common.base import InputError, digest
from ..common.wording import listing
from ..measures.settings import as_setting, in_order, k_of, name_of
from ..segments.clustering import Clustering, Names, Origin
from ..segments.data import ClusteredData
from ..segments.description import Description
from ..segments.lineage import Lineage
from ..storage.annotations import (
    load_description,
    load_lineages,
    load_names,
    store_description,
    store_names,
)
from ..storage.database import Database
from ..storage.records import RunRecord
from .answers import ANSWER, GIVEN, Answer, Wanted, answer_of, swept_answer
from .sources import file_stamp, read_unchanged
from .summary import RunSummary, summary_of

if TYPE_CHECKING:
    from ..datasets import Dataset

DESCRIPTION_VERSION = 3  # raised when a description's figures or its model change


@dataclass(eq=False)
class Findings:
    summary: RunSummary
    data: ClusteredData
    spec: dict[str, Any]
    libraries: dict[str, str]
    run: RunRecord | None = None
    db: Database | None = None
    clusterer: Any = None  # as the user gave it, if that is at hand
    stamp: str | None = None  # changes with the columns that are described but not clustered
    _clusterings: dict[tuple[Any, ...], Clustering] = field(default_factory=dict)
    _names: dict[str, dict[int, str]] = field(default_factory=dict)  # by a partition's identity
    _lineages: dict[str, Lineage] = field(default_factory=dict)  # by that of the stored one

    def __getstate__(self) -> dict[str, Any]:
        """A copy goes without the connection, and without the user's code."""
        return vars(self) | {"db": None, "clusterer": None, "_clusterings": {}}

    def answer(self, wanted: Wanted = ANSWER) -> Answer:
        found = answer_of(self.summary, wanted)
        if wanted.k and self.run and self.run.is_imported:
            rivals = [each for s, each in self.run.sweep.partitions.items() if k_of(s) == wanted.k]
            if len({each.labels.tobytes() for each in rivals}) > 1:
                names = listing([each.setting or "" for each in rivals])
                raise InputError(
                    f"Several partitions have k = {wanted.k}. Name one as the setting: {names}."
                )
        return found

    def headline_answers(self) -> list[Answer]:
        """The answer, if there is one, and beside a recommendation the best of swept settings."""
        found = [self.answer()]
        if found[0].level and self.summary.own_settings:
            found.append(swept_answer(self.summary))
        return [each for each in found if each.k]

    def clustering(self, which: Wanted | Answer = ANSWER) -> Clustering:
        answer = self.answer(which) if isinstance(which, Wanted) else which
        if answer.k is None:
            raise InputError(
                "This run has no recommendation and no pick, so give a k or a setting."
            )
        key = answer.k, answer.setting, bool(answer.level)
        if key not in self._clusterings:
            self._clusterings[key] = made = self._continued(self.as_stored(answer))
            made.recall = partial(self._recall, made)
        found = self._clusterings[key]
        if self.db:  # another result may have named its clusters since
            with self.db.reading() as connection:
                self._names[found.identity] = load_names(
                    connection, self.summary.study, found.identity
                )
        known = {
            c: name for c, name in enumerate(answer.level.names if answer.level else ()) if name
        }
        found.names = self._names.setdefault(found.identity, known)
        return found

    def levels(self) -> list[Clustering]:
        """The recommendation's, from coarse to fine."""
        found = self.summary.recommendation
        return [
            self.clustering(Wanted(level=n + 1)) for n in range(len(found.levels) if found else 0)
        ]

    def every_answer(self) -> list[Answer]:
        """The answer if there is one, the recommendation's levels, and the other partitions."""
        summary, levels = self.summary, self.summary.recommendation
        numbers = range(1, len(levels.levels) + 1) if levels else ()
        whole = [each for each, sizes in summary.sizes.items() if 1 < len(sizes) == k_of(each)]
        found = [self.answer(), *(self.answer(Wanted(level=number)) for number in numbers)]
        found += [Answer(k_of(each), GIVEN, name_of(each)) for each in sorted(whole, key=in_order)]
        return [each for each in found if each.k]

    def name(self, clustering: Clustering, names: Names) -> dict[int | str, str]:
        """Give every cluster a name in turn, or some by their ids. Returns all the names, by id."""
        changes, key = clustering.name_changes(names), clustering.identity
        if self.db and self.run:
            with self.db.writing() as connection:
                before = load_names(connection, self.run.study, key)
                changes = {c: name for c, name in changes.items() if name != before.get(c, "")}
                after = _renamed(before, changes)
                store_names(connection, self.run, key, changes)
        else:
            after = _renamed(clustering.names, changes)
        clustering.names = self._names[key] = after
        return {clustering.ids[code]: name for code, name in after.items()}

    def keep_description(self, clustering: Clustering) -> None:
        """Store it, if there is a database and it was made from the whole dataset."""
        if not (self.db and (run := self.run)) or self._current(clustering):
            return
        if self.data.dataset:
            found, key = clustering.description.named({}), self._key(clustering)
            kept = found if run.preparation.stores_rows else found.without_means()
            self.db.write(
                lambda connection: store_description(connection, run, key, clustering, kept)
            )

    def _continued(self, stored: Clustering) -> Clustering:
        if self.db:
            with self.db.reading() as connection:
                self._lineages |= load_lineages(connection, self.summary.study, [stored.identity])
        lineage = self._lineages.get(stored.identity) if self._lineages else None
        return stored.continuing(lineage) if lineage else stored

    def as_stored(self, answer: Answer) -> Clustering:
        """Without names, and not yet numbered after the clusters of an earlier version."""
        ids: list[Any] = list(range(k := answer.k or 1))
        if (level := answer.level) and (found := self.summary.recommendation):
            origin = Origin(
                level.clusterer,
                level=found.number_of(level),
                standardized=level.standardized,
                exemplars=level.assigner,
            )
            return Clustering(self.data, level.labels, ids, origin)
        record = self.run and self.run.sweep.partitions.get(as_setting(k, answer.setting))
        if not (self.run and record):  # one cluster needs no fit, so it may not be stored
            return Clustering(self.data, np.zeros(self.data.n, np.int32), ids, Origin("none"))
        sweep = self.run.sweep
        origin = Origin(
            sweep.clusterer,
            record.setting,
            is_imported=self.run.is_imported,
            classifier=sweep.classifier,
            exemplars=record.exemplars or {},
            config=sweep.config if self.clusterer is None else self.clusterer,
        )
        return Clustering(self.data, record.labels, record.cluster_ids or ids, origin)

    def _key(self, clustering: Clustering) -> str:
        assert self.run
        origin, found = clustering.origin, self.run.recommendation
        work = found.key if found and origin.level else self.run.sweep.key
        made = [work, origin.level, clustering.k, origin.setting]
        if clustering.lineage and clustering.lineage.numbers != list(range(clustering.k)):
            made.append(clustering.identity)
        text = self.spec["dataset"].get("text")
        return digest(self.run.preparation.key, made, self.stamp, text, DESCRIPTION_VERSION)

    def _current(self, clustering: Clustering) -> Description | None:
        return self._stored(key=self._key(clustering))

    def _recall(self, clustering: Clustering) -> Description | None:
        """The stored description if it still holds or, with the data gone, the latest."""
        if not self.run:
            return None
        if (current := self._current(clustering)) and self.run.preparation.stores_rows:
            return current
        origin = clustering.origin
        latest = current or self._stored(
            partition_key=clustering.identity, level=origin.level, setting=origin.setting
        )
        return None if not latest or self.data.dataset else latest

    def _stored(self, **identity: Any) -> Description | None:
        if not (self.db and self.run):
            return None
        with self.db.reading() as connection:
            return load_description(connection, self.run, **identity)


def findings_of(
    run: RunRecord,
    db: Database | None = None,
    dataset: Dataset | None = None,
    clusterer: Any = None,
    jobs: int | None = None,
) -> Findings:
    """Without `dataset`, the run's file is read again when it is first needed."""
    request, stamp = run.request, run.request.file_stamp
    if not dataset and request.path:
        join = request.spec["dataset"].get("join")
        stamp = file_stamp(request.path, request.spec["partitions"], join) or stamp
    has_texts = bool(request.spec["dataset"].get("text"))
    source = dataset or partial(read_unchanged, run)
    data = ClusteredData(run.dataset, run.preparation, source, has_texts, jobs)
    return Findings(
        summary_of(run), data, request.spec, request.libraries, run, db, clusterer, stamp
    )


def stored_findings(run: RunRecord, db: Database) -> Findings:
    """From the database alone, if it holds rows: the file of an earlier version is seldom there."""
    found = findings_of(run, db)
    if run.preparation.stores_rows:
        found.data.dataset, found.data.lack = None, "Only the stored rows are used."
    return found


def _renamed(names: dict[int, str], changes: dict[int, str]) -> dict[int, str]:
    after = {code: name for code, name in sorted((names | changes).items()) if name}
    for name, count in Counter(after.values()).items():
        if count > 1 and name in changes.values():
            raise InputError(f"{count} clusters would be called {name!r}. Give each its own name.")
    return after
