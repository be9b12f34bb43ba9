"""What lasts between requests: the database, and the runs that were last looked at."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from http import HTTPStatus
from threading import Lock

from flask import abort, current_app
from sqlalchemy import select

from ..common.base import InputError
from ..common.memo import Memo
from ..query.findings import Findings
from ..query.lookup import one_run
from ..runner.inquiry import Inquiry
from ..storage.database import Absent, Database, Target, resolve
from ..storage.records import DONE
from ..storage.rows import rows
from ..storage.views import v_runs

PATIENCE = 3  # seconds, after which a locked database is called busy
KEPT_RUNS = 4  # each may hold its whole dataset
_STAMP = ("study", "dataset_version", "requested_at", "finished_at", "recommendation_id")


class Unavailable(Exception):
    def __init__(self, cause: Exception) -> None:
        super().__init__(str(cause))
        is_empty = isinstance(cause, Absent)
        self.headline = "No results yet" if is_empty else self.because(cause)
        self.status = HTTPStatus.OK if is_empty else HTTPStatus.SERVICE_UNAVAILABLE

    @staticmethod
    def because(cause: Exception) -> str:
        is_busy = "is locked" in str(cause)
        return "The database is busy" if is_busy else "The database cannot be reached"


@dataclass
class OpenRun:
    stamp: Hashable  # it changes when the run is asked for again
    findings: Findings
    memo: Memo = field(default_factory=Memo)  # pictures that no name changes


@dataclass
class Interview:
    stamp: Hashable  # the run's number and its stamp, as this interview left it
    inquiry: Inquiry


class Site:
    def __init__(self, target: Target, read_only: bool) -> None:
        resolve(target)  # a malformed URL is refused at once
        self.target, self.read_only, self.turn = target, read_only, Lock()
        self.interview: Interview | None = None  # the one that is under way
        self.reset()

    def reset(self) -> None:
        self._db: Database | None = None
        self._runs: dict[int, OpenRun] = {}

    @property
    def name(self) -> str:
        return self._db.name if self._db else ""

    @property
    def db(self) -> Database:
        """It is looked for until it is there, so the first run may come after the server."""
        try:
            self._db = self._db or Database(self.target, patience=PATIENCE)
        except InputError as error:
            raise Unavailable(error) from None
        return self._db

    def stamp(self, number: int) -> Hashable:
        """Of a finished run."""
        query = select(*v_runs.c[("status", "error", *_STAMP)]).where(v_runs.c.run_id == number)
        with self.db.reading() as connection:
            found = rows(connection, query)
        if not found:
            abort(404, f"There is no run {number}. It may have been deleted.")
        if (status := found[0]["status"]) != DONE:
            abort(
                409, f"Run {number} has no results yet: it is {status}. {found[0]['error'] or ''}"
            )
        return tuple(found[0][name] for name in _STAMP)

    def run(self, number: int) -> OpenRun:
        stamp, kept = self.stamp(number), self._runs.pop(number, None)
        if not kept or kept.stamp != stamp:
            kept = OpenRun(stamp, one_run(self.db, run=number))
        self._runs = dict([*self._runs.items(), (number, kept)][-KEPT_RUNS:])
        return kept


def site() -> Site:
    return current_app.extensions["site"]
