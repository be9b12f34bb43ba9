"""Reading the picks of many runs into a panel, in a few queries."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import Connection, Select, select

from .. import schema as s
from ..naming import dataset_units, distinct_names
from ..queries import Records
from ..records import RECOMMENDED
from .panel import PICK, Panel

MOST_LISTED = 2_000  # more runs than this are fetched as a range of ids, and sifted here


def read_panel(connection: Connection, runs: Records) -> Panel:
    for run, unit in zip(runs, dataset_units(runs)):
        run["unit"] = unit
    row_of = {run["run_id"]: row for row, run in enumerate(runs)}

    def fetched(query: Select[Any]) -> Iterator[Any]:
        run_id = query.selected_columns[0]
        few = len(runs) <= MOST_LISTED
        query = query.where(run_id.in_(row_of) if few else run_id.between(min(row_of), max(row_of)))
        # In parts, since the garbage collector is slow on a hundred thousand living rows.
        return chain.from_iterable(connection.execute(query).partitions(200))

    agreement: dict[int, dict[int, float]] = defaultdict(dict)
    for run_id, k, value in fetched(_ADJUSTED_RAND):
        agreement[run_id][k] = value

    # By criterion, the rows that have it, and their entries one after another.
    found: dict[tuple[str, str | None], tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for run_id, key, measure, span, k, seconds in fetched(_PICKS):
        if run_id in row_of:
            rows, entries = found[key, measure]
            rows.append(row_of[run_id])
            entries += span, k, seconds, agreement[run_id].get(k)
    for run_id, *entry in fetched(_RECOMMENDATIONS):
        if run_id in row_of:
            rows, entries = found[RECOMMENDED, None]
            rows.append(row_of[run_id])
            entries += entry

    picks = np.empty((len(runs), len(found)), PICK)
    picks[...] = 0, np.nan, np.nan, np.nan
    described = []
    for column, (identity, (rows, entries)) in enumerate(found.items()):
        picks[rows, column] = np.array(entries, float).view(PICK)
        described.append(_describe(connection, runs[rows[0]]["run_id"], *identity))
    labels = distinct_names(described)
    order = sorted(range(len(labels)), key=labels.__getitem__)
    names = [described[column][0] for column in order]
    best = np.array([max(agreement[run_id].values(), default=np.nan) for run_id in row_of])
    return Panel(runs, names, sorted(labels), picks[:, order], best)


def _describe(
    connection: Connection, run_id: int, key: str, measure: str | None
) -> tuple[str, dict[str, Any]]:
    if key == RECOMMENDED:
        return key, {}
    query = select(*s.picks.c["criterion", "rule", "options"]).filter_by(run_id=run_id, key=key)
    name, rule, options = connection.execute(query).one()
    return name, {"measure": measure, "rule": rule, **options}


# Each query starts with the run's id.
_pick, _curve, _link, _score = s.picks.c, s.curves.c, s.run_curves.c, s.scores.c
_ADJUSTED_RAND = (
    select(_link.run_id, _score.k, _score.value)
    .select_from(s.run_curves.join(s.curves).join(s.scores))
    .where(_curve.measure == "adjusted_rand", _score.value.is_not(None))
    .where(_score.k.between(_link.k_min, _link.k_max))
)
_PICKS = (
    select(_pick.run_id, _pick.key, _curve.measure, _pick.k_max - _pick.k_min + 1, _pick.k)
    .add_columns(_curve.seconds)
    .outerjoin_from(s.picks, s.curves)
    .where(_pick.criterion != RECOMMENDED)
)
# One run holds a recommendation's pick, but it answers for every run that is linked to it.
_RECOMMENDATIONS = select(
    s.runs.c.id,
    s.recommendations.c.k_max - s.recommendations.c.k_min + 1,
    *s.recommendations.c["k", "seconds", "adjusted_rand"],
).join_from(s.runs, s.recommendations)
