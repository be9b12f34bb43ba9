"""The pairs of `whichk ask`. Each answer is stored as it is given."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from flask import Blueprint, Response, abort, redirect, request
from werkzeug import Response as AnyResponse

from ..common.base import require_known
from ..query.answers import Wanted
from ..recommendation.hints.hints import Hints, Pair
from ..report.pages.html import optional
from ..report.plots.clusters import scatter
from ..runner.inquiry import Inquiry
from ..runner.planning.hints import RowNames
from ..segments.rows import shown_rows
from ..storage.records import RECOMMENDED
from .rendering import page
from .site import site

REPLIES = ("same", "different", "skip", "undo")
pages = Blueprint("questions", __name__, url_prefix="/runs/<int(max=999999999):number>/questions")


@dataclass
class Interview:
    stamp: Hashable  # of the run, as this interview left it
    inquiry: Inquiry
    before: list[Hints] = field(default_factory=list)
    skipped: set[int] = field(default_factory=set)

    @property
    def pair(self) -> Pair | None:
        return next(iter(self.inquiry.search.questions(self.inquiry.hints, 1, self.skipped)), None)

    @property
    def step(self) -> str:
        """What a reply is to, so that one that is sent twice counts once."""
        return f"{self.inquiry.prepared.dataset.version} {self.pair} {len(self.before)}"


def _interview(number: int) -> Interview:
    if site().read_only:
        abort(403, "Answers are stored, and this server was started with --read-only.")
    own = site().run(number)
    if not site().interview or site().interview.stamp != (number, own.stamp):
        assert own.findings.run
        if not own.findings.data.dataset:
            abort(
                409,
                "Questions show rows, so they need the run's data as they were. Its file has "
                "changed or gone, or the run got them in Python.",
            )
        site().interview = Interview((number, own.stamp), Inquiry.open(site().db, own.findings.run))
    return site().interview


@pages.get("")
def question(number: int) -> Response:
    interview, found = _interview(number), site().run(number).findings
    inquiry, pair = interview.inquiry, interview.pair
    dataset = inquiry.prepared.dataset
    # Of imported partitions, the answers change whichk's own and not the run's answer.
    answer = found.answer(Wanted(criterion=RECOMMENDED if found.summary.recommendation else None))
    return page(
        "questions.html",
        summary=found.summary,
        answer=answer,
        picture=optional(lambda: scatter(found.clustering(answer))),
        interview=interview,
        has_names=bool(answer.k and found.clustering(answer).names),
        is_settled=bool(inquiry.hints) and inquiry.search.decide(inquiry.hints).settled,
        titles=[RowNames.of(dataset).title(row) for row in pair or ()],
        columns=shown_rows(dataset, pair) if pair else {},
    )


@pages.post("")
def reply(number: int) -> AnyResponse:
    interview, word = _interview(number), request.form.get("reply", "")
    require_known("reply", word, REPLIES)
    if request.form.get("step") == interview.step:
        site().interview = None  # if the answer cannot be stored, it is forgotten here too
        _apply(interview, word)
        interview.stamp, site().interview = (number, site().stamp(number)), interview
    return redirect(request.path, 303)


def _apply(interview: Interview, word: str) -> None:
    inquiry, pair = interview.inquiry, interview.pair
    if word == "undo" and interview.before:
        inquiry.hints = interview.before.pop()
        inquiry.store()
    elif pair and word == "skip":
        interview.skipped.update(pair)
    elif pair and word != "undo":
        interview.before.append(inquiry.hints)
        inquiry.hints |= Hints({pair: word == "same"})
        inquiry.store()
