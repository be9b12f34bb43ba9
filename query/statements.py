"""The user's own SQL, one statement at a time."""

import sqlite3
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any

from sqlalchemy import Connection

from ..common.base import InputError
from ..storage.database import Database
from ..storage.engines import cause_of
from ..storage.schema import REVISION

Result = tuple[list[str], list[Any]]
STEPS_BETWEEN_LOOKS = 10_000  # of SQLite's machine, between two looks at the clock
LONGEST_VALUE = 100_000_000  # bytes, in a query with limits


@dataclass(frozen=True)
class QueryLimits:
    seconds: float
    rows: int  # further ones are not fetched


def sql(
    db: Database, statement: str, write: bool = False, limits: QueryLimits | None = None
) -> Result:
    """The column names and rows of one statement, which may only read unless `write`."""
    if not statement.strip():
        raise InputError("The SQL statement is empty.")
    if write:
        return _execute(db.writing(), statement, write, limits)
    if db.revision != REVISION:  # only the database itself has all of a user's own objects
        with suppress(InputError):
            return _execute(db.reading_as_stored(), statement, write, limits)
    return _execute(db.reading(), statement, write, limits)


def _execute(
    transaction: AbstractContextManager[Connection],
    statement: str,
    write: bool,
    limits: QueryLimits | None,
) -> Result:
    with transaction as connection:
        # The driver's own cursor, so that % and : in the text reach the database as they are.
        driver: Any = connection.connection.driver_connection
        is_sqlite = connection.dialect.name == "sqlite"
        if is_sqlite and not write:
            driver.set_authorizer(_allow_reading)
        if limits:
            statement = (_limit_sqlite if is_sqlite else _limit_postgres)(driver, statement, limits)
        try:
            # A pipeline takes single statements only, so none can first leave the transaction.
            with nullcontext() if is_sqlite else driver.pipeline():
                cursor = driver.execute(statement)
            if not (names := [each[0] for each in cursor.description or ()]):
                return ["rows_changed"], [(cursor.rowcount,)]
            return names, cursor.fetchmany(limits.rows) if limits else cursor.fetchall()
        except connection.dialect.loaded_dbapi.Error as error:
            raise InputError(_explained(cause_of(error), limits)) from None
        finally:
            if is_sqlite:
                driver.set_authorizer(None)
                driver.set_progress_handler(None, 0)


def _limit_sqlite(driver: sqlite3.Connection, statement: str, limits: QueryLimits) -> str:
    deadline = monotonic() + limits.seconds
    driver.set_progress_handler(lambda: monotonic() > deadline, STEPS_BETWEEN_LOOKS)
    driver.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
    return statement


def _limit_postgres(driver: Any, statement: str, limits: QueryLimits) -> str:
    """As a subquery, it can only be a query: a read-only transaction would allow COPY."""
    driver.execute(f"SET LOCAL statement_timeout = {round(1000 * limits.seconds)}")
    return f"SELECT * FROM ({statement.rstrip().rstrip(';')}\n) AS answer LIMIT {limits.rows}"


def _explained(cause: str, limits: QueryLimits | None) -> str:
    if limits and (cause == "interrupted" or "statement timeout" in cause):
        return f"The query was stopped after {limits.seconds:g} seconds. `whichk sql` has no limit."
    if "authoriz" in cause or "read-only" in cause:
        cause = "it would change the database, which needs --write (write=True in Python)"
        cause = "only a query can be run here" if limits else cause
    return f"The SQL was not run: {cause}."


def _allow_reading(action: int, subject: str | None, *_: Any) -> int:
    """An authorizer, which SQLite asks about each action of a statement as it compiles it."""
    reads = (
        sqlite3.SQLITE_SELECT,
        sqlite3.SQLITE_READ,
        sqlite3.SQLITE_FUNCTION,
        sqlite3.SQLITE_RECURSIVE,
    )
    checks = ("table_info", "table_list", "index_list", "integrity_check", "foreign_key_check")
    allowed = action in reads or (action == sqlite3.SQLITE_PRAGMA and subject in checks)
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
