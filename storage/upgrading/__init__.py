"""Bringing a database to the current format, with all that its users have added to it."""

from functools import cache
from threading import Lock

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, MetaData, create_engine

from ..schema import MIGRATIONS, VERSION_TABLE
from . import postgres, sqlite

_ALEMBIC = Lock()  # it keeps the migration under way in a global


def migrate(connection: Connection, revision: str = "head") -> None:
    """Alembic's upgrade alone, which is enough where a database holds nothing but whichk's."""
    config = _config()
    config.attributes.update(connection=connection, version_table=VERSION_TABLE)
    with _ALEMBIC:
        command.upgrade(config, revision)


def create(connection: Connection) -> str | None:
    """Make the tables. Returns the Postgres role to which they were given, if not their maker."""
    if connection.dialect.name == "sqlite":
        migrate(connection)
        return None
    others = postgres.names_here(connection)
    migrate(connection)
    return postgres.hand_over(connection, postgres.names_here(connection) - others)


def upgrade(connection: Connection, revision: str) -> list[str]:
    """Migrate from `revision`. Returns users' objects that did not survive, each with the cause.

    The caller rolls back if there are any. A migration lists as `REBUILT` the tables that it
    makes anew, from which users' objects must be carried over.
    """
    dialect = sqlite if connection.dialect.name == "sqlite" else postgres
    steps = ScriptDirectory.from_config(_config()).iterate_revisions("head", revision)
    lost = []
    for step in reversed(list(steps)):
        rebuilt = getattr(step.module, "REBUILT", ())
        own = own_tables(str(step.down_revision)).tables if rebuilt else {}
        with dialect.preserving(connection, [own[name] for name in rebuilt]) as failures:
            migrate(connection, step.revision)
        lost += failures
    return lost


@cache
def own_tables(revision: str) -> MetaData:
    """The tables and views as that format has them, with nothing of a user's."""
    with create_engine("sqlite://").begin() as connection:
        migrate(connection, revision)
        (tables := MetaData()).reflect(connection, views=True)
    return tables


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config
