"""The query module's face in Python: every answer is a DataFrame."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from sqlalchemy import TableClause

from . import queries
from .choosing import chosen_labels, label_table, one_run
from .database import Database, Target
from .views import v_axioms, v_picks, v_runs, v_scores

_NULLABLE = {
    **dict.fromkeys(
        ("k", "true_k", "sample_size", "partition_id", "achieved_k", "cluster"), "Int64"
    ),
    "hit": "boolean",
    **dict.fromkeys(("value", "se", "confidence"), "float64"),
}


def frame(records: Any, view: TableClause | None = None) -> pd.DataFrame:
    """Records as a DataFrame whose whole numbers stay whole beside missing ones."""
    columns = view.c.keys() if view is not None and not records else None
    table = pd.DataFrame(records, columns=columns)
    return table.astype({name: kind for name, kind in _NULLABLE.items() if name in table})


class Results:
    """A database of results: a path or a URL, by default `WHICHK_DB` or `whichk.db`.

    Filters are `study`, `run`, `dataset`, `preprocess`, `metric`, `clusterer` and `seed`, each one
    value or a list.
    """

    def __init__(self, db: Target = None) -> None:
        self.db = Database(db)

    def __repr__(self) -> str:
        return f"Results({self.db.name!r})"

    def picks(
        self, study: Any = None, *, rules: Mapping[str, Any] | None = None, **filters: Any
    ) -> pd.DataFrame:
        """Which k each criterion picks. `rules={"gap": "max"}` applies another rule, with no refit."""
        return frame(queries.picks(self.db, rules, study=study, **filters), v_picks)

    def scores(self, study: Any = None, *, details: bool = False, **filters: Any) -> pd.DataFrame:
        """Every stored value; `measure` and `k` are filters too. `details` adds each one's parts."""
        return frame(queries.scores(self.db, details, study=study, **filters), v_scores)

    def runs(self, study: Any = None, **filters: Any) -> pd.DataFrame:
        return frame(queries.runs(self.db, study=study, **filters), v_runs)

    def studies(self) -> pd.DataFrame:
        return frame(queries.studies(self.db))

    def labels(
        self,
        study: Any = None,
        *,
        k: int | None = None,
        criterion: str | None = None,
        **filters: Any,
    ) -> pd.DataFrame:
        """One run's partition in the input's row order; by default the recommended one."""
        run = one_run(self.db, k is None and not criterion, study=study, **filters)
        return frame(label_table(chosen_labels(run, k, criterion), run.preparation.dataset))

    def axioms(self, measure: Any = None) -> pd.DataFrame:
        return frame(queries.axioms(self.db, measure), v_axioms)

    def sql(self, statement: str, *, write: bool = False) -> pd.DataFrame:
        """The result of one statement, which may only read unless `write` is true."""
        names, rows = queries.sql(self.db, statement, write)
        return pd.DataFrame.from_records(rows, columns=names, coerce_float=True)
