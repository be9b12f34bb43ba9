"""Copying studies from one database into another. Rows are matched by content, never by id."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sqlalchemy import (
    Connection,
    Table,
    TypeDecorator,
    UniqueConstraint,
    column,
    func,
    insert,
    select,
    table,
    true,
    update,
)

from ..common.base import InputError
from ..common.progress import report_progress
from . import schema as s
from .database import Database, Target, has_table
from .managing import forget_unwanted_ids, study_ids
from .rows import rows
from .views import chosen

Row = dict[str, Any]

# Tables with large arrays are read a few rows at a time.
BATCHES = {
    s.datasets: 20,
    s.preparations: 4,
    s.levels: 20,
    s.beliefs: 20,
    s.descriptions: 20,
    s.partitions: 100,
    s.requests: 200,
}
USUAL_BATCH = 5_000


def _coalesce(one: Any, other: Any) -> Any:
    return one if other is None else other


# Where a row is on both sides, the columns in which they may differ and how to settle them.
ON_CONFLICT: dict[Table, dict[str, Callable[[Any, Any], Any]]] = {
    s.studies: {"created_at": min},
    s.runs: {"started_at": min},
    s.curves: {"seconds": max},
    s.datasets: {"ids": _coalesce, "labels": _coalesce},
}


def merge(target: Database | Target, source: Target, study: Any = None) -> dict[str, int]:
    """Add the source's studies, by default all, in one transaction. Returns what was new."""
    if not source:
        raise InputError("Name the database to copy from.")
    origin = Database(source)
    with origin.reading() as reader:
        wanted = _wanted(study_ids(reader, study)) if chosen(study, "study") else {}
        db = (
            target
            if isinstance(target, Database)
            else Database(target, create=True, inputs=[origin.file])
        )
        files = [each.url.database or "" for each in (db, origin) if each.is_sqlite]
        if db.url == origin.url or (len(files) == 2 and os.path.samefile(*files)):
            raise InputError(f"{db.name} cannot be merged into itself. Give the other as --db.")
        with db.writing() as writer:
            declaring = select(s.requests.c.run_id).where(s.requests.c.declares_k)
            merger = _Merger(reader, writer, wanted, set(writer.scalars(declaring)))
            merger.add_all()
            forget_unwanted_ids(writer)
    return {name: merger.added[name] for name in ("studies", "runs", "picks", "scores", "axioms")}


def _wanted(studies: list[int]) -> dict[Table, Any]:
    """For each table, the rows that these studies need."""
    wanted: dict[Table, Any] = {s.studies: s.studies.c.id.in_(studies)}

    def held(reference: Any) -> Any:
        return select(reference).where(wanted[reference.table])

    for child in (s.tags, s.runs, s.names, s.notes):
        wanted[child] = child.c.study_id.in_(studies)
    for child in (s.requests, s.descriptions):
        wanted[child] = child.c.run_id.in_(held(s.runs.c.id))
    wanted[s.clusters] = s.clusters.c.description_id.in_(held(s.descriptions.c.id))
    of_requests = s.origins, s.factors, s.outcomes, s.answers, s.request_curves, s.picks, s.lineages
    for child in of_requests:
        wanted[child] = child.c.request_id.in_(held(s.requests.c.id))
    wanted[s.recommendations] = s.recommendations.c.id.in_(held(s.answers.c.recommendation_id))
    for child in (s.levels, s.beliefs):
        wanted[child] = child.c.recommendation_id.in_(held(s.recommendations.c.id))
    wanted[s.preparations] = s.preparations.c.id.in_(held(s.requests.c.preparation_id))
    wanted[s.datasets] = s.datasets.c.id.in_(held(s.preparations.c.dataset_id))
    wanted[s.sweeps] = s.sweeps.c.id.in_(held(s.requests.c.sweep_id))
    for child in (s.partitions, s.curves):
        wanted[child] = child.c.sweep_id.in_(held(s.requests.c.sweep_id))
    wanted[s.scores] = s.scores.c.curve_id.in_(held(s.curves.c.id))
    version = s.axioms.c.dataset_version
    wanted[s.axioms] = version.is_(None) | version.in_(held(s.datasets.c.version))
    return wanted


@cache
def _stored(source: Table) -> Any:
    """The table with JSON and arrays left as they are stored, so that they are copied unread."""
    kinds = {c.name: c.type.impl if isinstance(c.type, TypeDecorator) else c.type for c in source.c}
    return table(source.name, *(column(name, kind) for name, kind in kinds.items()))


def _natural_key(source: Table) -> list[str]:
    """The columns that name a row alike in every database."""
    unique = [each for each in source.constraints if isinstance(each, UniqueConstraint)]
    return [each.name for each in (unique[0] if unique else source.primary_key).columns]


@dataclass
class _Merger:
    reader: Connection
    writer: Connection
    wanted: dict[Table, Any]
    declared: set[int]  # the target's runs with a known k from the user, which stays theirs
    ids: dict[tuple[str, int], int] = field(default_factory=dict)  # the target's, by the source's
    added: Counter[str] = field(default_factory=Counter)

    def add_all(self) -> None:
        # Parents come before their children.
        tables = [each for each in s.metadata.sorted_tables if has_table(self.reader, each.name)]
        done, total = 0, sum(map(self.count, tables))
        for each in tables:
            for batch in self.batches(each):
                report_progress(f"Copying {each.name}", done, total)
                self.add_missing(each, batch)
                done += len(batch)

    def count(self, source: Table) -> int:
        query = select(func.count()).select_from(source).where(self.wanted.get(source, true()))
        return self.reader.scalar(query) or 0

    def batches(self, source: Table) -> Iterator[list[Row]]:
        """The source's rows, with references to their parents in the target."""
        stored = [column(c.name, c.type) for c in _stored(source).c]
        condition, size = self.wanted.get(source, true()), BATCHES.get(source, USUAL_BATCH)
        query = select(*stored).select_from(source).where(condition).order_by(*source.primary_key)
        parents = {key.parent.name: key.column.table.name for key in source.foreign_keys}
        with self.reader.execute(query.execution_options(yield_per=size)) as result:
            names = list(result.keys())
            for part in result.partitions():
                batch = [dict(zip(names, values)) for values in part]
                for name, parent in parents.items():
                    for row in batch:
                        if row[name] is not None:
                            row[name] = self.ids[parent, row[name]]
                yield batch

    def existing(self, target: Table, batch: list[Row], *more: str) -> dict[tuple[Any, ...], Row]:
        """By identity, at least those of the target's rows that are in the batch."""
        names = _natural_key(target)
        stored = _stored(target).c
        query = select(*stored[(*names, *more)])
        query = query.where(stored[names[0]].in_({row[names[0]] for row in batch}))
        return {tuple(row[name] for name in names): row for row in rows(self.writer, query)}

    def add_missing(self, target: Table, batch: list[Row]) -> None:
        names, settled = _natural_key(target), ON_CONFLICT.get(target, {})
        more = ["id", *settled] if "id" in target.c else []
        identities = [tuple(row[each] for each in names) for row in batch]
        old = self.existing(target, batch, *more)
        self.add(target, [row for key, row in zip(identities, batch) if key not in old])
        if "id" not in target.c:
            return
        present = self.existing(target, batch, *more)
        for key, row in zip(identities, batch):
            self.ids[target.name, row["id"]] = own = present[key]["id"]
            held = {name: present[key][name] for name in settled}
            agreed = {name: settle(row[name], held[name]) for name, settle in settled.items()}
            if agreed != held:
                stored = _stored(target)
                self.writer.execute(update(stored).where(stored.c.id == own).values(agreed))

    def add(self, target: Table, batch: list[Row]) -> None:
        if target is s.requests:
            for row in batch:
                row["declares_k"] = row["declares_k"] and row["run_id"] not in self.declared
        if batch:
            without_ids = [{name: row[name] for name in row if name != "id"} for row in batch]
            self.writer.execute(insert(_stored(target)), without_ids)
            self.added[target.name] += len(batch)
