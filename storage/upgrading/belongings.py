"""What users have attached to whichk's tables, which is set aside while those are rebuilt."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Table
from sqlalchemy.exc import DBAPIError

from ..engines import cause_of


@dataclass(frozen=True)
class Belonging:
    title: str  # such as "view mine"
    restoring: Sequence[str]  # the statements that put it back


def execute(connection: Connection, statement: str) -> Any:
    """Exactly as it is written, since a user's SQL may hold any % or :."""
    return connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def failure_of(connection: Connection, statements: Iterable[str]) -> str | None:
    """Run them all or none, and say why if none."""
    try:
        with connection.begin_nested():
            for statement in statements:
                execute(connection, statement).close()
    except DBAPIError as error:
        return cause_of(error.orig)
    return None


def restore(connection: Connection, belongings: Iterable[Belonging]) -> list[str]:
    """Put back those that still fit, and name the others."""
    causes = [(each.title, failure_of(connection, each.restoring)) for each in belongings]
    return [f"{title} ({cause})" for title, cause in causes if cause]


def added_column(
    connection: Connection, table: Table, name: str, definition: str, number: int
) -> Belonging:
    """Copies a user's column to a temporary table, from which its rows are found by their key."""
    column, saved = quoted(name), f"whichk_saved_{table.name}_{number}"
    key = [each.name for each in table.primary_key]
    execute(
        connection,
        f"CREATE TEMPORARY TABLE {saved} AS SELECT {', '.join(key)}, {column} FROM {table.name}",
    )
    same_row = " AND ".join(f"{table.name}.{each} = saved.{each}" for each in key)
    unmatched = f"{saved} saved WHERE NOT EXISTS (SELECT 1 FROM {table.name} WHERE {same_row})"
    return Belonging(
        f"column {table.name}.{name}",
        [
            f"ALTER TABLE {table.name} ADD COLUMN {column} {definition}",
            f"UPDATE {table.name} SET {column} = saved.{column} FROM {saved} saved "
            f"WHERE {same_row}",
            # A value whose row can no longer be found breaks this constraint.
            f"CREATE TEMPORARY TABLE {saved}_check (n INTEGER CONSTRAINT same_keys CHECK (n = 0))",
            f"INSERT INTO {saved}_check SELECT count({column}) FROM {unmatched}",
            f"DROP TABLE {saved}_check",
            f"DROP TABLE {saved}",
        ],
    )
