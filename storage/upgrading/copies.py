"""A copy of an older database in the current format, through which it is read unchanged."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, inspect, select

from ..engines import sqlite_engine
from ..schema import VERSION_TABLE, metadata
from . import migrate, own_tables, upgrade
from .belongings import execute
from .sqlite import MIGRATING

BATCH = 1_000  # rows


def write_copy(source: Connection, revision: str, path: Path) -> None:
    """Users' objects that do not fit the current format are left out of the copy."""
    is_sqlite, own = source.dialect.name == "sqlite", own_tables(revision)
    with closing(sqlite3.connect(path)) as file:
        if is_sqlite:
            driver: Any = source.connection.driver_connection
            driver.backup(file)
    with sqlite_engine(path).connect() as copy:
        for statement in (*MIGRATING, "PRAGMA synchronous=OFF", "BEGIN"):
            execute(copy, statement)
        if not is_sqlite:
            migrate(copy, revision)
            for name in set(inspect(copy).get_table_names()) - {VERSION_TABLE}:
                query = select(own.tables[name]).execution_options(yield_per=BATCH)
                for batch in source.execute(query).mappings().partitions():
                    copy.execute(own.tables[name].insert(), list(map(dict, batch)))
        for name in metadata.tables.keys() - own.tables.keys():  # a user's table of a later name
            execute(copy, f"DROP TABLE IF EXISTS {name}")
        upgrade(copy, revision)
        copy.commit()
