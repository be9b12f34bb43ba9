"""Tags, notes, and deleting studies and runs."""

import uuid
from typing import Any

from sqlalchemy import Column, Connection, delete, exists, select, update
from sqlalchemy.exc import DBAPIError

from ..common.base import InputError, listed, require_known
from . import schema as s
from .database import Database
from .records import author, now
from .rows import add_rows, in_batches
from .writing import tag_study


def study_ids(connection: Connection, studies: Any) -> list[int]:
    known = dict(connection.execute(select(s.studies.c.name, s.studies.c.id)).all())
    for name in listed(studies):
        require_known("study", str(name), sorted(known))
    return [known[str(name)] for name in listed(studies)]


def tag(db: Database, study: str, tags: Any, remove: bool = False) -> list[str]:
    """Add or remove tags, and return all that the study then has."""
    given = [str(each) for each in listed(tags)]
    if not all(each.strip() for each in given):
        raise InputError("A tag cannot be blank.")
    with db.writing() if given else db.reading() as connection:
        [study_id] = study_ids(connection, [study])
        own = select(s.tags.c.tag).filter_by(study_id=study_id)
        if not remove:
            tag_study(connection, study, given)
        elif given:
            held = sorted(connection.scalars(own))
            for name in sorted(given):
                require_known(f"tag of {study}", name, held)
            connection.execute(
                delete(s.tags).filter_by(study_id=study_id).where(s.tags.c.tag.in_(given))
            )
        return sorted(connection.scalars(own))


def add_note(db: Database, text: str, study: Any = None, run: Any = None) -> None:
    """On each of some studies, or else of some runs."""
    if not isinstance(text, str) or not text.strip():
        raise InputError("A note needs some text.")
    if bool(listed(study)) == bool(listed(run)):
        raise InputError("A note is on a study or on a run. Name one of them.")
    with db.writing() as connection:
        subjects: list[tuple[int | None, int]] = [*_studies_of(connection, listed(run)).items()]
        subjects += [(None, each) for each in study_ids(connection, study)]
        written = {"note": text, "author": author(), "written_at": now()}
        for run_id, study_id in subjects:
            row = {"key": uuid.uuid4().hex, "study_id": study_id, "run_id": run_id}
            add_rows(connection, s.notes, [row | written])


def _studies_of(connection: Connection, runs: list[int]) -> dict[int, int]:
    known: dict[int, int] = dict(connection.execute(select(*s.runs.c["id", "study_id"])).all())
    for run in runs:
        if run not in known:
            raise InputError(f"There is no run {run}. See `whichk list runs`.")
    return {int(run): known[run] for run in runs}


def doomed_runs(connection: Connection, studies: Any, runs: Any) -> list[int]:
    """Those that deleting the studies, or else the runs, would remove."""
    if bool(listed(studies)) == bool(listed(runs)):
        raise InputError("Name the study to delete, or else the runs. See `whichk list studies`.")
    if listed(runs):
        return list(_studies_of(connection, listed(runs)))
    own = s.runs.c.study_id.in_(study_ids(connection, studies))
    return list(connection.scalars(select(s.runs.c.id).where(own)))


def remove(db: Database, studies: Any = None, runs: Any = None) -> dict[str, int]:
    """Delete studies or runs, with the work and data that no other uses. Returns how much went."""
    with db.writing() as connection:
        if db.is_sqlite:
            connection.exec_driver_sql("PRAGMA secure_delete=ON")
        doomed, ids = doomed_runs(connection, studies, runs), study_ids(connection, studies)
        removed, curves = {"studies": len(set(ids)), "runs": len(doomed)}, list[int]()
        links = select(s.request_curves.c.curve_id).join(s.requests).distinct()
        for batch in in_batches(doomed):
            curves += connection.scalars(links.where(s.requests.c.run_id.in_(batch)))
            connection.execute(delete(s.runs).where(s.runs.c.id.in_(batch)))
        connection.execute(delete(s.studies).where(s.studies.c.id.in_(ids)))
        removed["sweeps"] = _drop_unused(connection, s.requests.c.sweep_id)
        # Only their own curves, since an unfinished run has yet to claim those it computed.
        unused = [
            ~exists().where(table.c.curve_id == s.curves.c.id)
            for table in (s.request_curves, s.picks)
        ]
        for batch in in_batches(curves):
            some = s.curves.c.id.in_(batch)
            connection.execute(delete(s.curves).where(some, *unused))
        _drop_unused(connection, s.answers.c.recommendation_id)
        _drop_unused(connection, s.requests.c.preparation_id)
        # A counterexample found on a user's data may quote it.
        in_use = exists().where(s.preparations.c.dataset_id == s.datasets.c.id)
        versions = select(s.datasets.c.version).where(~in_use)
        connection.execute(delete(s.axioms).where(s.axioms.c.dataset_version.in_(versions)))
        removed["datasets"] = _drop_unused(connection, s.preparations.c.dataset_id)
        forget_unwanted_ids(connection)
    if db.is_sqlite:
        _compact(db)
    return removed


def forget_unwanted_ids(connection: Connection) -> None:
    """Clear the ids and classes of the datasets on which every run has store_rows=false."""
    wanted = exists().where(
        s.preparations.c.dataset_id == s.datasets.c.id, s.preparations.c.stores_rows
    )
    connection.execute(update(s.datasets).where(~wanted).values(ids=None, labels=None))


def _drop_unused(connection: Connection, reference: Column[int]) -> int:
    """Delete the rows that this foreign key no longer points to."""
    [key] = reference.foreign_keys
    unused = ~exists().where(reference == key.column)
    return connection.execute(delete(key.column.table).where(unused)).rowcount


def _compact(db: Database) -> None:
    """Rewrite the file, so that it shrinks and keeps no old copy of a row in a free page."""
    try:
        with db.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")
    except DBAPIError as error:
        raise InputError(
            f"All that was deleted, but {db.name} could not be compacted: {error.orig}. "
            "Run VACUUM on it to finish."
        ) from None
