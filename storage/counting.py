"""How much work is stored."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select

from . import schema as s
from .rows import where_in


def count_values(connection: Connection, sweep_keys: Collection[str]) -> int:
    query = select(func.count()).select_from(s.scores.join(s.curves).join(s.sweeps))
    return sum(count for (count,) in where_in(connection, query, s.sweeps.c.key, sweep_keys))
