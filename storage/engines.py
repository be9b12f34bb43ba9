"""What differs between SQLite and Postgres in making a connection."""

import sqlite3
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event, text

from ..common.base import InputError

# SQLite waits for a lock in C, where Ctrl-C is not heard, so it may wait only this long at a time.
BUSY_SECONDS = 0.25
# An engine holds no connection, but it does hold the statements that it has compiled.
KEPT_ENGINES = 8
SHARING = "To share a database, follow docs/sharing.md"
_INSUFFICIENT_PRIVILEGE = "42501"  # Postgres's SQLSTATE
_TRANSIENT_WORDS = (
    "locked",
    "refused",
    "starting up",
    "shutting down",
    "recovery",
    "closed",
    "terminating",
)


def sqlite_address(path: PurePath) -> str:
    """A URI with no host part, which SQLite refuses: a Windows share stays within the path."""
    posix = path.as_posix()
    return f"file://{'' if posix.startswith('/') else '/'}{quote(posix, '/:')}?mode=rw"


@lru_cache(KEPT_ENGINES)
def sqlite_engine(path: Path) -> Engine:
    # The rollback journal is kept, not WAL: the database stays one file, which can be copied,
    # read from a read-only place, and used on a network drive.
    def connect() -> sqlite3.Connection:
        address = sqlite_address(path)
        connection = sqlite3.connect(address, BUSY_SECONDS, isolation_level=None, uri=True)
        connection.execute("PRAGMA foreign_keys=ON")
        return connection

    return create_engine("sqlite://", creator=connect, poolclass=NullPool)


@lru_cache(KEPT_ENGINES)
def postgres_engine(url: URL) -> Engine:
    # A connection for each transaction, so that a long run outlives a restart of the server.
    # Nothing is prepared: behind a pooler, the next transaction may get another session.
    settings: dict[str, Any] = {"connect_timeout": 15, "client_encoding": "utf8", **url.query}
    settings["prepare_threshold"] = None
    try:
        engine = create_engine(url, poolclass=NullPool, connect_args=settings)
    except ImportError:
        raise InputError(
            "Postgres needs the extra: pip install '.[postgres]' in whichk's folder."
        ) from None
    event.listen(engine, "do_executemany", _copy_rows)
    return engine


def _copy_rows(cursor: Any, statement: str, rows: Any, _: Any) -> bool | None:
    """Send the rows of a COPY statement, from within SQLAlchemy, which then wraps its errors."""
    if not statement.startswith("COPY "):
        return None
    with cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)
    return True


def cause_of(error: BaseException | None) -> str:
    """The first line of a driver's error."""
    return " ".join(str(error).split("\n")[0].split()).rstrip(".")


def may_pass(error: BaseException | None) -> bool:
    """Whether the error is a lock or an absent server, and not a wrong name or password."""
    return any(word in str(error).lower() for word in _TRANSIENT_WORDS)


def lacks_rights(error: BaseException | None) -> bool:
    """Whether Postgres refused the role. A refused connection comes with no SQLSTATE."""
    is_barred = "permission denied for database" in str(error)
    return is_barred or getattr(error, "sqlstate", None) == _INSUFFICIENT_PRIVILEGE


def require_writer(connection: Connection, name: str) -> None:
    """Refuse a role that could not store its work, before it does any."""
    query = """SELECT current_user, relowner::regrole::text FROM pg_class
        WHERE oid = to_regclass('studies') AND NOT EXISTS (
            SELECT FROM pg_class t WHERE t.relname IN ('requests', 'axioms')
                AND pg_table_is_visible(t.oid) AND has_table_privilege(t.oid, 'INSERT'))"""
    for role, owner in connection.execute(text(query)):
        raise InputError(
            f"The role {role} may not write to {name}, whose tables belong to {owner}. {SHARING}."
        )


def require_utf8(connection: Connection, name: str) -> None:
    """SQL_ASCII passes bytes through, so it too keeps any text."""
    if (encoding := connection.scalar(text("SHOW server_encoding"))) not in ("UTF8", "SQL_ASCII"):
        raise InputError(
            f"{name} keeps its text as {encoding}, which cannot hold every name. Make a database "
            "with: CREATE DATABASE results ENCODING 'UTF8' TEMPLATE template0."
        )
