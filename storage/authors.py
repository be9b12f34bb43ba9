"""Who asked for each run."""

from collections import defaultdict

from sqlalchemy import Connection, select

from .database import may_read
from .views import v_requests


def load_author_lists(
    connection: Connection, runs: list[int] | None = None
) -> dict[int, list[str]]:
    """By run, those who asked for it, in turn. Formats before 0003 did not record them."""
    if not may_read(connection, v_requests):
        return {}
    c, found = v_requests.c, defaultdict[int, dict[str, None]](dict)
    query = select(c.run_id, c.author).where(c.author.is_not(None)).order_by(c.requested_at)
    for run, name in connection.execute(query.where(c.run_id.in_(runs)) if runs else query):
        found[run][name] = None
    return {run: list(names) for run, names in found.items()}


def load_authors(connection: Connection, runs: list[int] | None = None) -> dict[int, str]:
    """Each run's authors as one text to show. A name may hold a comma, so never split it."""
    return {run: ", ".join(names) for run, names in load_author_lists(connection, runs).items()}
