"""Settle the recommendation with a few answers to "are these two rows of one kind?"

Answers are evidence, so a wrong one does little harm. Earlier answers are kept.

  whichk ask --study atlas                      in the terminal
  whichk ask --questions 20 -o questions.csv    for a colleague or a program to fill in
  whichk ask --answers questions.csv
"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ...common.base import InputError
from ...common.wording import counted, printable
from ...query.findings import findings_of
from ...query.lookup import one_run
from ...recommendation.hints.hints import Hints, Pair
from ...report import text
from ...runner.inquiry import Inquiry
from ...runner.planning.hints import RowNames
from ...runner.questionnaire import MEANINGS, questionnaire, read_answers
from ...segments.rows import shown_rows
from ...storage.database import Database
from ...storage.reading import load_run
from .. import common
from ..showing.clusters import MOST_CLUSTERS, show_clusters
from ..showing.output import check_output
from ..showing.progress import showing_progress
from ..showing.tables import wants_records, write_columns

USUAL_QUESTIONS, MOST_QUESTIONS = 20, 500
PROMPT = "Of one kind? [s]ame, [d]ifferent, s[k]ip, [u]ndo, [q]uit: "
UNDO, QUIT = ("u", "undo"), ("q", "quit")
NO_QUESTION = "No question is left whose answer is in doubt."


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--questions", type=int, metavar="N", help=f"ask no more; in a file, {USUAL_QUESTIONS}")
    add("--answers", metavar="FILE", help="take the answers in this file of questions")
    add("--forget", action="store_true", help="withdraw the earlier answers for good")
    common.add_query(parser)


def run(args: Namespace) -> None:
    if args.questions is not None and not 0 <= args.questions <= MOST_QUESTIONS:
        raise InputError(f"--questions is from 0 to {MOST_QUESTIONS}, not {args.questions}.")
    args.inputs = [args.answers]
    check_output(args)
    db = Database(args.db)
    stored = one_run(db, True, **common.filters(args)).run
    assert stored
    with showing_progress("Making the candidates"):
        inquiry = Inquiry.open(db, stored)
        dataset = inquiry.prepared.dataset
        new = read_answers(Path(args.answers).expanduser(), dataset) if args.answers else Hints()
        if args.forget:
            inquiry.notes.append(f"Withdrew {counted(len(inquiry.hints.answers), 'answer')}.")
            inquiry.forget()
        earlier = inquiry.hints
        if turned := sum(earlier.answers.get(p, same) != same for p, same in new.answers.items()):
            inquiry.notes.append(f"The file reverses {counted(turned, 'earlier answer')}.")
        inquiry.hints |= new
        inquiry.search.questions(inquiry.hints, 0)  # so that the wait is here
    common.note(*inquiry.notes, *([f"Going on from {earlier.in_words}."] if earlier else ()))
    if args.answers:
        inquiry.store()
    if wants_records(args):
        _write_questions(args, inquiry)
        return
    if not (args.answers or args.forget) or args.questions:
        try:
            _interview(inquiry, MOST_QUESTIONS if args.questions is None else args.questions)
        finally:  # also after Ctrl-C
            inquiry.store()
    _show_answer(inquiry)


def _write_questions(args: Namespace, inquiry: Inquiry) -> None:
    wanted = USUAL_QUESTIONS if args.questions is None else args.questions
    if args.output and _holds_new_answers(Path(args.output), inquiry):
        raise InputError(
            f"{args.output} holds answers that are not stored, so it was not overwritten. Give it "
            "to --answers, or give another -o."
        )
    pairs = inquiry.search.questions(inquiry.hints, wanted)
    table = questionnaire(inquiry.prepared.dataset, pairs)
    write_columns(args, table)
    if len(pairs) < wanted:
        few = f"Only {counted(len(pairs), 'question is', 'questions are')} worth asking."
        common.note(few if pairs else NO_QUESTION)
    if pairs:
        common.note("Write same or different under `answer`, then give the file to --answers.")


def _holds_new_answers(path: Path, inquiry: Inquiry) -> bool:
    try:
        return inquiry.hints | read_answers(path, inquiry.prepared.dataset) != inquiry.hints
    except InputError:
        return False


def _interview(inquiry: Inquiry, most: int) -> None:
    while len(inquiry.undoable) < most:
        if not (pair := inquiry.next_pair()):
            print(NO_QUESTION)
            return
        _show_pair(inquiry, pair, len(inquiry.hints.answers) + 1)
        if (word := _read_word()) in QUIT:
            return
        if word in UNDO:
            inquiry.undo()
        elif (same := MEANINGS[word]) is None:
            inquiry.skipped.update(pair)
            continue
        else:
            inquiry.answer(pair, same)
        found = inquiry.search.decide(inquiry.hints)
        settled = " More answers would change little." if found.settled else ""
        print(f"Now k = {found.k}, confidence {found.confidence:.2f}.{settled}")


def _show_pair(inquiry: Inquiry, pair: Pair, number: int) -> None:
    dataset = inquiry.prepared.dataset
    titles = [printable(RowNames.of(dataset).title(row)) for row in pair]
    print(f"\n{text.two_rows(f'Question {number}', titles, shown_rows(dataset, pair))}")


def _read_word() -> str:
    while True:
        print(PROMPT, end="" if sys.stdin and sys.stdin.isatty() else "\n", flush=True)
        if not (line := sys.stdin.readline() if sys.stdin else ""):
            return QUIT[0]
        if (word := line.strip().lower()) in (*MEANINGS, *UNDO, *QUIT):
            return word


def _show_answer(inquiry: Inquiry) -> None:
    with inquiry.db.reading() as connection:
        stored = load_run(connection, inquiry.run.id or 0)
    found = findings_of(stored, inquiry.db, inquiry.prepared.dataset)
    print(f"\n{text.in_full([replace(found.summary, picks=())], sys.stdout.isatty())}")
    if not stored.is_imported and (clustering := found.clustering()).k > 1:
        found.keep_description(clustering)
        print()
        show_clusters(clustering, "", MOST_CLUSTERS)
