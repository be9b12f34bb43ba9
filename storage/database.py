"""Opening a database, and its transactions."""

import logging
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from copy import copy
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep

from sqlalchemy import (
    URL,
    Connection,
    TableClause,
    inspect,
    make_url,
    text,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, OperationalError

from ..common.base import InputError, StorageError
from ..common.files import create_empty
from .columns import DamagedValue
from .engines import (
    SHARING,
    cause_of,
    lacks_rights,
    may_pass,
    postgres_engine,
    require_utf8,
    require_writer,
    sqlite_engine,
)
from .schema import MIGRATIONS, REVISION, VERSION_TABLE, metadata

Target = str | os.PathLike[str] | None

DEFAULT_FILE = "whichk.db"
_WRITE_LOCK = 0x77686963686B  # the key of a Postgres advisory lock: "whichk" in ASCII
_LOG = logging.getLogger("whichk")
# How long to wait for:
LOCK_SECONDS = 300  # a SQLite file that another program has locked
OUTAGE_SECONDS = 15  # a server that has answered before, and may be restarting
FIRST_CONTACT_SECONDS = 3  # a server that never has, whose address may be wrong
_SILENT_SECONDS = 2  # a longer wait is announced


class ConnectionLost(StorageError):
    """The server went away in the middle of a transaction."""


class Absent(InputError):
    """There is no database to read."""


def resolve(target: Target) -> URL:
    """`target`, else `WHICHK_DB`, else the default file, as a URL."""
    if not isinstance(target, str | os.PathLike | None):
        raise InputError(f"db must be a path or a URL, not {type(target).__name__}.")
    given = os.fspath(target or os.environ.get("WHICHK_DB") or DEFAULT_FILE)
    if "://" not in given and not re.search(r"\b(host|dbname|password) *=|^postgres(ql)?:", given):
        return URL.create("sqlite", database=os.path.abspath(os.path.expanduser(given)))
    try:
        url = make_url(given)
    except (ArgumentError, ValueError):
        url = None
    # A stray @ or / in a password would move part of it into the host or the database's name.
    if url and url.get_backend_name() in ("postgres", "postgresql"):
        if "@" not in f"{url.host}{url.database}":
            return url.set(drivername="postgresql+psycopg")
    elif url and url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return URL.create("sqlite", database=os.path.abspath(url.database or ""))
    raise InputError(  # without quoting it, since it may hold a password
        "The database must be a file's path or a URL like postgresql://user:password@host/name. "
        "Percent-encode any @, / or : in the password."
    )


class Database:
    """A whichk database. Only `create=True` ever makes one, no more readable than its `inputs`.

    Reading never changes it: an older format is read through a copy, until a write upgrades it.
    """

    def __init__(
        self,
        target: Target = None,
        *,
        create: bool = False,
        inputs: Iterable[Target] = (),
        patience: float = math.inf,  # the most seconds to wait for a lock or an absent server
    ) -> None:
        self.url, self.patience = resolve(target), patience
        self.is_sqlite = self.url.drivername == "sqlite"
        self.file = Path(self.url.database or "")
        self._has_answered = self._is_writable = False
        self._copy: _Copy | None = None
        self._held: Connection | None = None
        if self.is_sqlite:
            self._find_file(create, inputs)
        self.engine = sqlite_engine(self.file) if self.is_sqlite else postgres_engine(self.url)
        try:
            with self.reading_as_stored() as connection:
                self.revision = self._revision(connection)
                if create and not self.is_sqlite:
                    require_writer(connection, self.name)
            self._has_answered = True
            if self.revision is None and not create:
                raise Absent(f"{self.name} holds no whichk results. Make some with `whichk run`.")
            if create:
                self.prepare_to_write()
        except StorageError as error:
            raise InputError(str(error)) from None

    @property
    def name(self) -> str:
        """For messages: with no password."""
        if self.is_sqlite:
            path = self.file
            return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
        url = self.url
        shown = URL.create("postgresql", url.username, None, url.host, url.port, url.database)
        return str(shown)

    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one state of the database, in the current format."""
        if self._held:
            return nullcontext(self._held)
        if self.revision != REVISION:
            with self.reading_as_stored() as connection:
                self.revision = self._revision(connection)  # another process may upgrade it
                # Format 0003 only adds to 0002. A Postgres role may have nothing but the views,
                # which is too little to make a copy from.
                if self.revision != REVISION and (self.is_sqlite or self.revision != "0002"):
                    return self._current_copy(connection).reading()
        return self.reading_as_stored()

    @contextmanager
    def snapshot(self) -> Iterator["Database"]:
        """The database with all its readings in one transaction, which spares their connections."""
        with self.reading() as connection:
            held = copy(self)
            held._held = connection
            yield held

    def reading_as_stored(self) -> AbstractContextManager[Connection]:
        """The same, in whatever format the database has."""
        if self.is_sqlite:  # its first read takes the lock
            return self._transaction("BEGIN", "SELECT count(*) FROM sqlite_master")
        snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
        # The views' subqueries would set off Postgres's compiler, which takes longer than they do.
        return self._transaction(snapshot, "SET LOCAL jit = off")

    def writing(self) -> AbstractContextManager[Connection]:
        """A transaction that excludes other writers, so that it can look first and then insert."""
        self.prepare_to_write()
        return self._transaction(self._lock)

    @property
    def _lock(self) -> str:
        # Exclusive from its start, so that all the waiting is done there, and none at the commit.
        if self.is_sqlite:
            return "BEGIN EXCLUSIVE"
        return f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"

    def write(self, change: Callable[[Connection], None]) -> None:
        """Make a change that is safe to repeat, again if the connection is lost halfway."""
        try:
            with self.writing() as connection:
                change(connection)
        except ConnectionLost:
            with self.writing() as connection:
                change(connection)

    def prepare_to_write(self) -> None:
        """Refuse a read-only database, and upgrade an older one."""
        if not self._is_writable and self._is_read_only():
            raise InputError(f"{self.name} is read-only. Write to a copy, or to another --db.")
        self._is_writable = True
        if self.revision != REVISION:
            self._upgrade()

    def _is_read_only(self) -> bool:
        if self.is_sqlite:
            # A folder's mode says nothing on Windows, which marks Documents as 555.
            marked = not self.file.stat().st_mode & 0o222
            return marked or not all(os.access(p, os.W_OK) for p in (self.file, self.file.parent))
        with self._transaction("SELECT 1") as connection:
            return connection.scalar(text("SHOW transaction_read_only")) == "on"

    @contextmanager
    def _transaction(self, *begin: str) -> Iterator[Connection]:
        begun = False
        try:
            with self._begin(begin) as connection:
                begun = True
                yield connection
                connection.commit()
        except IntegrityError:
            raise
        except DamagedValue as error:
            raise StorageError(
                f"{self.name} is damaged: a stored value cannot be read ({error}). Restore a copy, "
                "or delete the study and run it again."
            ) from None
        except DBAPIError as error:
            kind = ConnectionLost if begun and error.connection_invalidated else StorageError
            raise kind(self._explain(error.orig)) from None

    @property
    def _usual_patience(self) -> float:
        if self.is_sqlite:
            return LOCK_SECONDS
        return OUTAGE_SECONDS if self._has_answered else FIRST_CONTACT_SECONDS

    def _begin(self, statements: Sequence[str]) -> Connection:
        """A connection in its transaction, after waiting out a lock or a server's short absence."""
        started, has_said = monotonic(), False
        while True:
            try:
                with ExitStack() as on_failure:
                    connection = on_failure.enter_context(self.engine.connect())
                    for statement in statements:
                        connection.exec_driver_sql(statement)
                    on_failure.pop_all()
                    return connection
            except OperationalError as error:
                waited = monotonic() - started
                if waited > min(self._usual_patience, self.patience) or not may_pass(error.orig):
                    raise
            if waited > _SILENT_SECONDS and not has_said:
                has_said = True
                why = "which another program has locked" if self.is_sqlite else "which is away"
                _LOG.warning(f"Waiting for {self.name}, {why}.")
            sleep(0.05)

    def _explain(self, error: BaseException | None) -> str:
        cause = cause_of(error)
        if cause == "file is not a database" and self.name.endswith(".whichk"):
            return f"{self.name} holds saved clusters, which only `whichk labels --assign` reads."
        if cause == "file is not a database":
            return (
                f"{self.name} is not a whichk database, so it was left untouched. Check the path."
            )
        if cause.startswith("permission denied for table"):
            cause += "; a role with only the views can use picks, scores, compare, list and sql"
        if lacks_rights(error):
            cause += f". {SHARING}"
        return f"Cannot use the database {self.name}: {cause}."

    def _find_file(self, create: bool, inputs: Iterable[Target]) -> None:
        if self.file.is_dir():
            raise InputError(
                f"{self.name} is a folder. Give the database's file, such as {DEFAULT_FILE}."
            )
        if not create and not self.file.exists():
            raise Absent(
                f"There is no database at {self.name}. Check the path; `whichk run` makes one."
            )
        if not self.file.parent.is_dir():
            raise InputError(
                f"The folder {self.file.parent} does not exist, so no database can be made there."
            )
        if not self.file.exists():
            try:
                create_empty(self.file, inputs)
            except OSError as error:
                raise InputError(f"Cannot make {self.name}: {error.strerror}.") from None

    def _current_copy(self, stored: Connection) -> "Database":
        from .upgrading.copies import write_copy

        written = self.file.stat().st_mtime_ns if self.is_sqlite else None
        if not self._copy or self._copy.written != written:
            folder = TemporaryDirectory(prefix="whichk")  # removed with the copy
            write_copy(stored, str(self.revision), path := Path(folder.name) / DEFAULT_FILE)
            self._copy = _Copy(Database(path), folder, written)
            _say_once(
                f"{self.name} has the older format {self.revision}, so it is read through a "
                "temporary copy. `whichk upgrade` spares that."
            )
        return self._copy.db

    def _revision(self, connection: Connection) -> str | None:
        """The schema's revision; None if there is room for a new one."""
        if not self.is_sqlite:
            require_utf8(connection, self.name)
        tables = set(inspect(connection).get_table_names())
        if VERSION_TABLE not in tables:
            # A Postgres database may be shared with other programs, as long as no name collides.
            if foreign := sorted(tables if self.is_sqlite else tables & set(metadata.tables)):
                raise InputError(
                    f"{self.name} is not a whichk database (it has a table {foreign[0]!r}), "
                    "so it was left untouched. Give another --db."
                )
            return None
        revision = str(connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")))
        if revision not in (path.name[:4] for path in MIGRATIONS.glob("versions/*.py")):
            raise InputError(
                f"{self.name} was written by a newer whichk (format {revision}; this one knows "
                f"{REVISION}), so it was left untouched. Upgrade whichk to use it."
            )
        return revision

    def _upgrade(self) -> None:
        from .upgrading import create
        from .upgrading.sqlite import MIGRATING

        with self._transaction(*(MIGRATING if self.is_sqlite else ()), self._lock) as connection:
            former = self._revision(connection)  # another process may have got there first
            new_owner = create(connection) if former is None else None
            if former not in (None, REVISION):
                self._migrate_whole(connection, str(former))
        self.revision, self._copy = REVISION, None
        if new_owner:
            _LOG.warning(
                f"The new tables of {self.name} belong to {new_owner}, so all its members can "
                "read and write them."
            )
        if former not in (None, REVISION):
            _LOG.warning(
                f"Upgraded {self.name} from format {former} to {REVISION}, which older releases "
                "of whichk cannot read."
            )

    def _migrate_whole(self, connection: Connection, former: str) -> None:
        from .upgrading import upgrade

        try:
            if not (lost := upgrade(connection, former)):
                return
            why = f"it would break {'; '.join(lost)}. Change or remove what is named, and try again"
        except InputError as error:
            why = str(error)
        except DBAPIError as error:
            why = cause_of(error.orig) + (f". {SHARING}" if lacks_rights(error.orig) else "")
        raise InputError(
            f"{self.name} cannot be upgraded from format {former}, so nothing was changed: {why}."
        )


@dataclass
class _Copy:
    db: Database
    folder: TemporaryDirectory[str]
    written: int | None  # when the original's file last was, before it was copied


@cache
def _say_once(message: str) -> None:
    _LOG.warning(message)


def existing(target: Target) -> Database | None:
    """The database, if there is one yet."""
    with suppress(Absent):
        return Database(target)
    return None


def has_table(connection: Connection, name: str) -> bool:
    """Postgres in format 0002 is read as it is, and lacks those that came later."""
    return connection.dialect.name == "sqlite" or inspect(connection).has_table(name)


def may_read(connection: Connection, view: TableClause) -> bool:
    """Whether a view that came with format 0003 is there, and granted to this role."""
    granted = text("SELECT has_table_privilege(to_regclass(:name), 'SELECT')")
    return connection.dialect.name == "sqlite" or connection.scalar(granted, {"name": view.name})
