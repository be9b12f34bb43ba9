"""What many runs say together: their solutions, and how the criteria compare."""

from functools import partial
from typing import Any

from flask import Blueprint, Response, request

from ..common.base import InputError
from ..query.comparing import compare
from ..query.paging import factor_names
from ..query.solutions import solutions as find_solutions
from ..report.brief import brief_comparison, brief_solutions
from ..report.pages.html import optional
from ..report.plots import comparison
from ..report.plots.solutions import solutions as plot_solutions
from . import addresses
from .rendering import page
from .site import site

MOST_ROWS, MOST_DATASETS = 500, 6  # on a page
USUAL_KEYS = ("clusterer", "preprocess", "metric", "dataset", "study", "true_k", "seed", "author")
PICTURES = {
    "criteria": comparison.hit_rates,
    "ranks": comparison.ranks,
    "datasets": comparison.against_datasets,
    "agreement": comparison.agreement,
}
pages = Blueprint("studies", __name__)


@pages.get("/criteria")
def criteria() -> Response:
    db, view = site().db, request.args.get("view") or "criteria"
    by, names = map(addresses.between_commas, ("by", "criterion"))
    keys = [*factor_names(db, addresses.given("study")), *USUAL_KEYS]
    content: dict[str, Any] = {"view": view, "views": list(PICTURES), "keys": keys}
    try:
        found = compare(db, view, by=by, criterion=names, **addresses.filters())
    except InputError as error:
        return page("criteria.html", message=str(error), **content)
    has_picture = view in PICTURES and (view == "criteria" or not by)
    content["picture"] = optional(partial(PICTURES[view], found)) if has_picture else None
    records = brief_comparison(found) if found.records else []
    return page(
        "criteria.html",
        message="",
        records=records[:MOST_ROWS],
        count=len(records),
        notes=found.notes,
        **content,
    )


@pages.get("/solutions")
def solutions() -> Response:
    db = site().db
    try:
        found, message = find_solutions(db, **addresses.filters()), ""
    except InputError as error:
        found, message = [], str(error)
    sections = [
        {
            "found": each,
            "picture": optional(partial(plot_solutions, each)),
            **{
                view: brief_solutions(each.records(view))[:MOST_ROWS]
                for view in ("solutions", "choices")
            },
        }
        for each in found[:MOST_DATASETS]
    ]
    others = [each.dataset for each in found[MOST_DATASETS:MOST_ROWS]]
    return page("solutions.html", sections=sections, others=others, message=message)
