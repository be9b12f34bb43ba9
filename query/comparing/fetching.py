"""Reading the picks of many runs into a panel, in a few queries."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import Connection, Select, literal_column, select

from ...storage.records import HINTED, RECOMMENDED
from ...storage.views import v_levels, v_picks, v_runs, v_scores
from ..listings import Records
from ..naming import dataset_units, distinct_names
from .panel import PICK, Panel

MOST_LISTED = 2_000  # more runs than this are fetched as a range of ids, and sifted here
WITH_HINTS = f"{RECOMMENDED} with hints"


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

    agreement: dict[int, dict[tuple[int, str | None], float]] = defaultdict(dict)
    for run_id, k, setting, value in fetched(_ADJUSTED_RAND):
        agreement[run_id][k, setting] = value

    # By criterion, the rows that have it, and their entries one after another.
    found: dict[tuple[Any, ...], tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
    for run_id, span, k, setting, seconds, key, measure in fetched(_PICKS):
        if run_id in row_of:
            rows, entries = found[key, measure]
            rows.append(row_of[run_id])
            entries += span, k, seconds, agreement[run_id].get((k, setting))
    studies = {run["study"] for run in runs if run["recommendation_id"]}
    hinted = set(connection.scalars(_HINTED.where(v_picks.c.study.in_(studies))))
    for run_id, *entry in fetched(_RECOMMENDATIONS):
        if run_id in row_of:
            is_hinted = runs[row_of[run_id]]["recommendation_id"] in hinted
            rows, entries = found[WITH_HINTS if is_hinted else RECOMMENDED, None]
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
    if key in (RECOMMENDED, WITH_HINTS):
        return key, {}
    query = select(*v_picks.c["criterion", "rule", "options", "measure_version"])
    name, rule, options, version = connection.execute(
        query.filter_by(run_id=run_id, pick_key=key)
    ).one()
    return name, {"measure": measure, "rule": rule, **json.loads(options), "version": version}


# Each query starts with the run's id.
_pick, _score, _level = v_picks.c, v_scores.c, v_levels.c
_ADJUSTED_RAND = select(*_score["run_id", "k", "setting", "value"]).where(
    _score.measure == "adjusted_rand", _score.value.is_not(None)
)
_PICKS = select(
    _pick.run_id,
    _pick.k_max - _pick.k_min + literal_column("1"),
    *_pick["k", "setting", "seconds", "pick_key", "measure"],
).where(_pick.criterion != RECOMMENDED)
# One run holds a recommendation's pick, but it answers for every run that asked for it.
_RECOMMENDATIONS = select(
    _level.run_id,
    _level.k_max - _level.k_min + literal_column("1"),
    *_level["k", "seconds", "adjusted_rand"],
).where(_level.is_answer)
# From the views, which are all that some roles may read.
_HINTED = (
    select(v_runs.c.recommendation_id)
    .join_from(v_picks, v_runs, v_picks.c.run_id == v_runs.c.run_id)
    .where(v_picks.c.recommendation.is_not(None), v_picks.c.note.contains(HINTED))
)
