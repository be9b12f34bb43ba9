"""A box for one query, which only reads."""

from pathlib import Path

from flask import Blueprint, Response, request

from ..common.base import InputError
from ..query import listings
from ..query.statements import QueryLimits, Result, sql
from ..storage import views
from .rendering import csv_download, page
from .site import site

SECONDS, SHOWN_ROWS, DOWNLOADED_ROWS = 10, 500, 100_000
VIEWS = {name: list(view.c.keys()) for name, view in vars(views).items() if name.startswith("v_")}
pages = Blueprint("sql", __name__)


def cookbook() -> dict[str, str]:
    """The manual's queries, by their questions."""
    text = Path(__file__).with_name("cookbook.sql").read_text("utf-8")
    entries = (each.strip().partition("\n") for each in text.split("-- ")[1:])
    return {question: query for question, _, query in entries}


def _answer(most: int) -> Result:
    """With one row more than `most`, if there are more."""
    return sql(site().db, request.args.get("q", ""), limits=QueryLimits(SECONDS, most + 1))


@pages.get("/sql")
def box() -> Response:
    studies, message = listings.studies(site().db), ""
    result: Result = ([], [])
    try:
        result = _answer(SHOWN_ROWS) if request.args.get("q") else result
    except InputError as error:
        message = str(error)
    latest = studies[-1]["study"].replace("'", "''") if studies else "demo"
    examples = {
        title: query.replace("'demo'", f"'{latest}'") for title, query in cookbook().items()
    }
    shown = {
        "names": result[0],
        "rows": result[1][:SHOWN_ROWS],
        "has_more": len(result[1]) > SHOWN_ROWS,
    }
    return page(
        "sql.html",
        400 if message else 200,
        message=message,
        examples=examples,
        views=VIEWS,
        seconds=SECONDS,
        **shown,
    )


@pages.get("/sql.csv")
def as_csv() -> Response:
    names, rows = _answer(DOWNLOADED_ROWS)
    if len(rows) > DOWNLOADED_ROWS:  # a file that was cut short would not say so
        raise InputError(
            f"That is over {DOWNLOADED_ROWS:,} rows. `whichk sql -o FILE` writes them all."
        )
    return csv_download("query.csv", names, rows)
