"""The lists of studies and of runs, and two runs side by side."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from flask import Blueprint, Response, request

from ..common.base import InputError, require_known
from ..query import listings
from ..query.diff import diff
from ..query.filters import sortable
from ..query.paging import page_of_runs
from . import addresses
from .rendering import page
from .site import site

PAGE_ROWS = 50
STUDY_ORDERS = ("study", "runs", "datasets", "tags", "author", "created_at")
pages = Blueprint("listings", __name__)


@dataclass(frozen=True)
class Paging:
    order: str
    descending: bool
    number: int  # from 1

    @classmethod
    def of_request(cls, usual: str) -> "Paging":
        """A minus before the column reverses it."""
        order = request.args.get("sort") or usual
        return cls(order.removeprefix("-"), order[0] == "-", addresses.whole_number("page") or 1)

    @property
    def span(self) -> slice:
        return slice((self.number - 1) * PAGE_ROWS, self.number * PAGE_ROWS)


@pages.get("/")
def studies() -> Response:
    paging, db, message = Paging.of_request("-created_at"), site().db, ""
    require_known("order", paging.order, STUDY_ORDERS)
    try:
        found = listings.studies(db, **addresses.filters())
    except InputError as error:
        found, message = [], str(error)
    found.sort(key=lambda each: sortable(each[paging.order]), reverse=paging.descending)
    shown = found[paging.span]
    return page("studies.html", studies=shown, count=len(found), paging=paging, message=message)


@pages.get("/runs")
def runs() -> Response:
    paging, db, message = Paging.of_request("-run_id"), site().db, ""
    try:
        found, count = page_of_runs(
            db, paging.order, paging.descending, paging.span, **addresses.filters()
        )
    except InputError as error:
        found, count, message = [], 0, str(error)
    varying = {
        name
        for name in ("study", "preprocess", "metric", "seed")
        if len({run[name] for run in found}) > 1
    }
    return page(
        "runs.html",
        runs=found,
        count=count,
        paging=paging,
        message=message,
        varying=varying | {paging.order},
    )


@pages.get("/diff")
def two_runs() -> Response:
    given = addresses.given("run")
    if len(given) != 2 or not all(map(addresses.is_whole, given)):
        raise InputError("Tick exactly two runs to set them side by side.")
    numbers = list(map(int, given))
    records, notes = diff(site().db, *numbers)
    parts: dict[str, Any] = {
        part: list(own) for part, own in groupby(records, lambda each: each["part"])
    }
    return page("diff.html", numbers=numbers, parts=parts, notes=notes)
