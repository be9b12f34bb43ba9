"""Finding and adding rows, many at once where a study has many."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from operator import itemgetter
from typing import Any, TypeVar

from sqlalchemy import Connection, Table, bindparam, func, select

Item = TypeVar("Item")

BATCH = 500  # values in one IN list, well within what every database allows
BULK_ROWS = 50  # from here, the driver's own bulk insert repays its setting up


def in_batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    while batch := list(islice(rest, BATCH)):
        yield batch


def rows(connection: Connection, statement: Any) -> list[dict[str, Any]]:
    result = connection.execute(statement)
    names = list(result.keys())
    return [dict(zip(names, row)) for row in result.all()]


def where_in(connection: Connection, query: Any, column: Any, values: Iterable[Any]) -> list[Any]:
    """The query's rows in which `column` has one of any number of values."""
    found = (connection.execute(query.where(column.in_(each))).all() for each in in_batches(values))
    return [row for batch in found for row in batch]


def add_rows(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """Rows that all have the same keys."""
    if rows:
        add_columns(
            connection, table, {name: list(map(itemgetter(name), rows)) for name in rows[0]}
        )


def add_columns(connection: Connection, table: Table, columns: dict[str, Sequence[Any]]) -> None:
    """The same, from the values of each column. SQLAlchemy would spend most of a study on this."""
    dialect, count = connection.dialect, len(next(iter(columns.values())))
    is_postgres = dialect.name == "postgresql"
    # Postgres refuses COPY into a table with a row security policy.
    if count < BULK_ROWS or (is_postgres and _has_policy(connection, table)):
        if count:
            values = zip(*columns.values())
            connection.execute(table.insert(), [dict(zip(columns, each)) for each in values])
        return
    # A column of NULLs is left out, since sqlite3 binds None far more slowly than a value.
    columns = {name: own for name, own in columns.items() if any(v is not None for v in own)}
    encoded = []
    for name, own in columns.items():
        encode = table.c[name].type.dialect_impl(dialect).bind_processor(dialect)
        encoded.append([each if each is None else encode(each) for each in own] if encode else own)
    quote = dialect.identifier_preparer.quote
    target = f"{quote(table.name)} ({', '.join(map(quote, columns))})"
    insert = f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})"
    statement = f"COPY {target} FROM STDIN" if is_postgres else insert  # see `postgres_engine`
    connection.exec_driver_sql(statement, list(zip(*encoded)))


def _has_policy(connection: Connection, table: Table) -> bool:
    return bool(connection.scalar(select(func.row_security_active(table.name))))


def add_row(connection: Connection, table: Table, row: dict[str, Any]) -> int:
    """Returns its id."""
    added = connection.execute(table.insert(), row).inserted_primary_key
    assert added
    return added[0]


def find_or_add(
    connection: Connection,
    table: Table,
    identity: dict[str, Any],
    rest: Callable[[], dict[str, Any]],
) -> int:
    """The id of the row with that identity. A new one gets its other values from `rest`."""
    known = connection.info.setdefault("ids", {})  # a connection lasts for one transaction
    key = (table.name, *identity.values())
    if key not in known:
        found = connection.scalar(_finding(table, tuple(identity)), identity)
        known[key] = found or add_row(connection, table, rest() | identity)
    return known[key]


@cache  # building a statement takes longer than running it
def _finding(table: Table, names: tuple[str, ...]) -> Any:
    return select(*table.primary_key).where(*(table.c[name] == bindparam(name) for name in names))


def fields_of(record: Any, *names: str) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
