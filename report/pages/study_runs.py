"""The runs of a study as its report reads them, and which of them are on the same data."""

import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, select

from ...common.base import canonical, listed
from ...datasets.columns.recipe import Recipe
from ...query.answers import Answer, answer_of
from ...query.comparing.selecting import SelectedRuns
from ...query.filters import FILTERS
from ...query.findings import Findings
from ...query.lookup import one_run, requested_runs, require_latest_finished
from ...query.naming import dataset_units, distinct_names
from ...query.sources import require_unchanged_file
from ...query.summary import RunSummary, summaries
from ...storage import schema
from ...storage.database import Database
from ...storage.records import DONE
from ...storage.rows import rows
from ...storage.views import current_runs, v_picks, v_runs
from .data import step_titles


@dataclass(frozen=True)
class StudyRun:
    id: int
    summary: RunSummary
    dataset: str  # a name that tells its data from the study's other data
    source: dict[str, Any]  # the spec's `dataset`, but for the seed
    steps: list[str]  # of the preprocessing, in words
    measures: dict[str, str]  # by criterion
    command: str  # equal for the runs that were asked for together
    sweep_id: int
    has_graph: bool  # one that came with the data

    @property
    def answer(self) -> Answer:
        return answer_of(self.summary)

    def replaces(self, earlier: "StudyRun") -> bool:
        """Whether its data are a later version of the other's, rather than their namesake."""
        if self.summary.dataset_version == earlier.summary.dataset_version:
            return False
        path = self.source.get("path")
        same_file = path and (path == earlier.source.get("path") or self.source.get("name"))
        return self.command != earlier.command and bool(same_file or self.source == earlier.source)


@dataclass(frozen=True)
class Unfinished:
    run_id: int
    dataset: str
    clusterer: str
    status: str
    error: str | None


@dataclass(frozen=True)
class Study:
    runs: list[StudyRun]  # the finished ones, in the order in which they were last asked for
    current: list[StudyRun]  # those whose data no later version has replaced
    unfinished: list[Unfinished]
    by_number: bool  # the user chose the runs by number, so old results are meant

    def load(self, db: Database, run_id: int) -> Findings:
        found = one_run(db, run=run_id)
        if found.run and not self.by_number:
            require_unchanged_file(found.run)
        return found


def read_study(
    connection: Connection, selection: SelectedRuns, filters: Mapping[str, Any]
) -> Study:
    plain = {name: value for name, value in filters.items() if name in FILTERS and listed(value)}
    requested = requested_runs(connection, **plain)
    if not (by_number := "run" in plain):
        require_latest_finished(requested)
    runs = _read_runs(connection, selection, {row["run_id"]: row["command"] for row in requested})
    current = _told_apart(runs if by_number else _without_replaced(runs))
    renamed = {each.id: each for each in current}
    others = select(*v_runs.c["run_id", "dataset", "clusterer", "status", "error"])
    studies = {each.summary.study for each in runs}
    others = others.where(v_runs.c.study.in_(studies), v_runs.c.status != DONE).order_by("run_id")
    unfinished = (
        [Unfinished(**row) for row in rows(connection, others)] if selection.not_done else []
    )
    return Study([renamed.get(each.id, each) for each in runs], current, unfinished, by_number)


def _read_runs(
    connection: Connection, selection: SelectedRuns, commands: Mapping[int, str]
) -> list[StudyRun]:
    ids = [row["run_id"] for row in selection.runs]
    # A recommendation is shown with the first run of its study that has it, chosen or not.
    of_studies = v_picks.c.study.in_({row["study"] for row in selection.runs})
    is_needed = v_picks.c.run_id.between(min(ids), max(ids)) | v_picks.c.recommendation.is_not(None)
    picks = rows(connection, select(v_picks).where(of_studies, is_needed))
    measures: dict[int, dict[str, str]] = defaultdict(dict)
    for pick in picks:
        measures[pick["run_id"]][pick["criterion"]] = pick["measure"]
    of_runs = v_runs.c.run_id.between(min(ids), max(ids))
    with_specs = rows(connection, select(*v_runs.c["run_id", "spec"]).where(of_runs))
    specs = {row["run_id"]: row["spec"] for row in with_specs}
    with_graphs = _runs_with_graphs(connection, min(ids), max(ids))

    def study_run(row: dict[str, Any], summary: RunSummary, name: str) -> StudyRun:
        spec = json.loads(specs[row["run_id"]])
        return StudyRun(
            row["run_id"],
            summary,
            name,
            {key: value for key, value in spec["dataset"].items() if key != "seed"},
            step_titles(row["preprocess"], spec["preprocess"]),
            measures[row["run_id"]],
            commands[row["run_id"]],
            row["sweep_id"],
            row["run_id"] in with_graphs,
        )

    summed_up = summaries(connection, selection.runs, picks)
    return list(map(study_run, selection.runs, summed_up, dataset_units(selection.runs)))


def _runs_with_graphs(connection: Connection, first: int, last: int) -> set[int]:
    query = select(*current_runs.c["id", "preparation_id"])
    used: dict[int, int] = dict(
        connection.execute(query.where(current_runs.c.id.between(first, last))).all()
    )
    stored = schema.preparations.c
    recipes = select(*stored["id", "recipe", "preprocess"]).where(stored.id.in_({*used.values()}))
    with_graphs = {
        number
        for number, recipe, preprocess in connection.execute(recipes)
        if Recipe.from_json(recipe).graph_in_use(preprocess)
    }
    return {run for run, preparation in used.items() if preparation in with_graphs}


def _namesakes(runs: Sequence[StudyRun]) -> list[list[StudyRun]]:
    """The runs that should be on equal data. Generated data differ by seed, and codes by metric."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.dataset, run.summary.seed, run.summary.metric].append(run)
    return list(groups.values())


def _without_replaced(runs: list[StudyRun]) -> list[StudyRun]:
    replaced = set()
    for group in _namesakes(runs):
        last = {run.summary.dataset_version: run for run in group}
        order = {run.id: place for place, run in enumerate(group)}
        for run in group:
            own = last[run.summary.dataset_version]
            if any(order[each.id] > order[own.id] and each.replaces(own) for each in last.values()):
                replaced.add(run.id)
    return [run for run in runs if run.id not in replaced]


def _told_apart(runs: list[StudyRun]) -> list[StudyRun]:
    """Different data of one name get, after it, the settings in which their sources differ."""
    renamed = {}
    for name in {g[0].dataset for g in _namesakes(runs) if _differ(g)}:
        own = [run for run in runs if run.dataset == name]
        # The common start of the paths is the user's own business.
        paths = [run.source["path"] for run in own if run.source.get("path")]
        folder = os.path.dirname(os.path.commonprefix(paths)) if paths else ""  # noqa: RUF071
        is_one_source = len({canonical(run.source) for run in own}) == 1
        described = [
            {"version": run.summary.dataset_version[:6]}
            if is_one_source
            else run.source | {"path": (run.source.get("path") or "")[len(folder) :].lstrip("/\\")}
            for run in own
        ]
        for run, title in zip(own, distinct_names([(name, each) for each in described])):
            renamed[run.id] = replace(run, dataset=title)
    return [renamed.get(run.id, run) for run in runs]


def _differ(runs: Sequence[StudyRun]) -> bool:
    return len({run.summary.dataset_version for run in runs}) > 1
