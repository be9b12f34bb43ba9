"""A run, one partition at a time: its picture, profile and names, and what can be downloaded."""

from dataclasses import replace

from flask import Blueprint, Response, redirect, request
from werkzeug import Response as AnyResponse

from ..common.base import InputError
from ..common.wording import series
from ..query.answers import Answer
from ..query.findings import Findings
from ..report.api import run_report
from ..report.pages.clusters import clusters_part
from ..report.pages.opening import opening
from ..report.pages.votes import vote_rows
from ..segments.labelling import labelled
from . import addresses, choices
from .rendering import csv_download, download, page
from .site import site

pages = Blueprint("partitions", __name__, url_prefix="/runs/<int(max=999999999):number>")


@pages.get("")
def run(number: int) -> Response:
    own = site().run(number)
    found = own.findings
    shown, answer = found.answer(addresses.wanted()), found.answer()
    part, sentences = None, []
    if shown.k:
        clustering = found.clustering(shown)
        part = clusters_part(found, clustering, ())
        pickers = _pickers(found, shown)
        # The heading already says what the first sentence would.
        _, *sentences = opening(found.summary, shown, part.description, clustering.whole, pickers)
    return page(
        "partition.html",
        summary=found.summary,
        answer=answer,
        shown=shown,
        sentences=sentences,
        scatter=part and part.scatter,
        part=part and replace(part, scatter=None),
        levels=choices.levels(found, shown),
        partitions=choices.partitions(found, shown),
        curves=own.memo.get("curves", lambda: choices.curves(found)),
        votes=vote_rows(found.summary, shown),
    )


def _pickers(found: Findings, shown: Answer) -> str:
    if names := choices.pickers(found, shown):
        return f"It is the pick of {series(names, 5)}."
    return "No criterion picks it." if found.summary.voters else ""


@pages.post("/names")
def name(number: int) -> AnyResponse:
    found = site().run(number).findings
    clustering = found.clustering(addresses.wanted())
    if request.form.get("partition") != clustering.identity:
        raise InputError("The run has other clusters than that page showed. Reload it.")
    # Only what the user changed, so that a colleague's new names stay.
    typed, before = request.form.getlist("name"), request.form.getlist("before")
    changes = {each: new for each, new, old in zip(clustering.ids, typed, before) if new != old}
    if changes:
        found.name(clustering, changes)
    return redirect(addresses.here(f"/runs/{number}"), 303)


@pages.get("/labels.csv")
def labels(number: int) -> Response:
    table, _ = labelled(site().run(number).findings.clustering(addresses.wanted()), False, {})
    return csv_download(f"labels_{number}.csv", list(table), list(zip(*table.values())))


@pages.get("/report.html")
def report(number: int) -> Response:
    wanted = addresses.wanted()
    names = [wanted.criterion] if wanted.criterion else []
    content = run_report(site().run(number).findings, [wanted], names, None)
    return download(f"report_{number}.html", content)
