"""One page of a long listing of runs, with each one's answer."""

from collections import Counter
from typing import Any

from sqlalchemy import select

from ..common.base import require_known
from ..storage.database import Database, may_read
from ..storage.records import DONE
from ..storage.rows import rows
from ..storage.views import v_factors, v_runs, v_scores
from . import listings
from .answers import answer_of
from .filters import filtered, runs_with, sortable
from .listings import Records
from .summary import summaries

ORDERS = (
    *("run_id", "study", "dataset", "preprocess", "metric", "clusterer", "seed", "n_rows"),
    *("status", "started_at", "author"),
)


def page_of_runs(
    db: Database, order: str, descending: bool, span: slice, **filters: Any
) -> tuple[Records, int]:
    """Some of the runs that pass, as `described_runs` gives them, and how many pass.

    Each has its `answer` or, if it is not done, the number of its `values` so far.
    """
    require_known("order", order, ORDERS)
    with db.snapshot() as state, state.reading() as connection:
        keys = ["author"] if order == "author" else []
        query = select(*v_runs.c[tuple({"run_id", order}.difference(keys))])
        every = runs_with(connection, filtered(connection, v_runs, query, **filters), keys)
        every.sort(key=lambda run: (sortable(run[order]), run["run_id"]), reverse=descending)
        ids = [run["run_id"] for run in every[span]]
        return _described(state, ids) if ids else [], len(every)


def _described(db: Database, ids: list[int]) -> Records:
    found = {
        run["run_id"]: run for run in listings.described_runs(db, "recommendation_id", run=ids)
    }
    done = [run for run in found.values() if run["status"] == DONE]
    with db.reading() as connection:
        summed_up = summaries(connection, done, listings.picks(db, run=ids))
        answers, values = {each.id: answer_of(each) for each in summed_up}, Counter[int]()
        if others := found.keys() - answers.keys():
            run_id = v_scores.c.run_id
            values.update(connection.scalars(select(run_id).where(run_id.in_(others))))
    return [found[at] | {"answer": answers.get(at), "values": values[at]} for at in ids]


def factor_names(db: Database, study: list[str] | None = None) -> list[str]:
    with db.reading() as connection:
        if not may_read(connection, v_factors):
            return []
        query = select(v_factors.c.factor).distinct().order_by(v_factors.c.factor)
        found = rows(connection, query.where(v_factors.c.study.in_(study)) if study else query)
    return [row["factor"] for row in found]
