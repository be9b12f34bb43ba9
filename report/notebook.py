"""A run's picks as a notebook shows them."""

from ..storage.records import RunRecord
from .answer import answer
from .html import render
from .run_page import describe_run, k_in_words, reasons, vote_rows


def summary(run: RunRecord) -> str:
    k = answer(run)[0]
    words = {"headline": k_in_words(k), "reasons": reasons(run), "about": describe_run(run)}
    return render("notebook.html", k=k, votes=vote_rows(run), notes=run.preparation.notes, **words)
