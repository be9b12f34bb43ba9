"""The pairs of `whichk ask`. Each answer is stored as it is given."""

from flask import Blueprint, Response, abort, redirect, request
from werkzeug import Response as AnyResponse

from ..common.base import require_known
from ..query.answers import Wanted
from ..report.pages.html import optional
from ..report.plots.clusters import scatter
from ..runner.inquiry import Inquiry
from ..runner.planning.hints import RowNames
from ..segments.rows import shown_rows
from ..storage.records import RECOMMENDED
from .rendering import page
from .site import Interview, site

REPLIES = ("same", "different", "skip", "undo")
pages = Blueprint("questions", __name__, url_prefix="/runs/<int(max=999999999):number>/questions")


def _interview(number: int) -> Interview:
    if site().read_only:
        abort(403, "Answers are stored, and this server was started with --read-only.")
    own, interview = site().run(number), site().interview
    if interview and interview.stamp == (number, own.stamp):
        return interview
    run, dataset = own.findings.run, own.findings.data.dataset
    if not (run and dataset):
        abort(
            409,
            "Questions show rows, so they need the run's data as they were. Its file has "
            "changed or gone, or the run got them in Python.",
        )
    interview = Interview((number, own.stamp), Inquiry.open(site().db, run, dataset))
    site().interview = interview
    return interview


def _step(inquiry: Inquiry) -> str:
    """What a reply is to, so that one that is sent twice counts once."""
    return f"{inquiry.prepared.dataset.version} {inquiry.next_pair()} {len(inquiry.undoable)}"


@pages.get("")
def question(number: int) -> Response:
    inquiry, found = _interview(number).inquiry, site().run(number).findings
    dataset, pair = inquiry.prepared.dataset, inquiry.next_pair()
    # Of imported partitions, the answers change whichk's own and not the run's answer.
    answer = found.answer(Wanted(criterion=RECOMMENDED if found.summary.recommendation else None))
    return page(
        "questions.html",
        summary=found.summary,
        answer=answer,
        picture=optional(lambda: scatter(found.clustering(answer))),
        inquiry=inquiry,
        step=_step(inquiry),
        has_names=bool(answer.k and found.clustering(answer).names),
        is_settled=bool(inquiry.hints) and inquiry.search.decide(inquiry.hints).settled,
        titles=[RowNames.of(dataset).title(row) for row in pair or ()],
        columns=shown_rows(dataset, pair) if pair else {},
    )


@pages.post("")
def reply(number: int) -> AnyResponse:
    interview, word = _interview(number), request.form.get("reply", "")
    require_known("reply", word, REPLIES)
    if request.form.get("step") == _step(interview.inquiry):
        site().interview = None  # if the answer cannot be stored, it is forgotten here too
        _apply(interview.inquiry, word)
        interview.stamp, site().interview = (number, site().stamp(number)), interview
    return redirect(request.path, 303)


def _apply(inquiry: Inquiry, word: str) -> None:
    pair = inquiry.next_pair()
    if word == "undo" and inquiry.undoable:
        inquiry.undo()
        inquiry.store()
    elif pair and word == "skip":
        inquiry.skipped.update(pair)
    elif pair and word != "undo":
        inquiry.answer(pair, word == "same")
        inquiry.store()
