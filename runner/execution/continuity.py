"""Passing the numbers and names of clusters on to a run on a new version of their dataset."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection, select

from ...common.progress import tracked
from ...query.answers import Answer
from ...query.findings import Findings, findings_of, stored_findings
from ...query.naming import UNNAMED
from ...query.versions import MOST_EARLIER, Forerunners, forerunners
from ...segments.clustering import Clustering
from ...segments.lineage import Lineage
from ...storage import schema as s
from ...storage.annotations import load_lineages, load_names, store_lineages, store_names
from ...storage.database import Database
from ...storage.reading import load_run
from ...storage.records import DONE, RunRecord
from ..planning.prepare import Prepared


class _Match(NamedTuple):
    stored: Clustering
    lineage: Lineage
    is_seen: bool  # it was described before, and so perhaps named and exported


def carry_over(db: Database, runs: Sequence[tuple[RunRecord, Prepared | None]]) -> None:
    """Store the lineage of every partition of these runs. Each may come with its data."""

    @lru_cache(MOST_EARLIER)
    def earlier_findings(run_id: int) -> Findings:
        with db.reading() as connection:
            return stored_findings(load_run(connection, run_id), db)

    done = [(run, prepared) for run, prepared in runs if run.status == DONE]
    with db.reading() as connection:
        earlier: dict[int, Forerunners] = {}
        for study in {run.study for run, _ in done}:
            earlier |= forerunners(connection, study, {run.id or 0 for run, _ in done})
        settled = set(connection.scalars(select(s.lineages.c.request_id))) if earlier else set()
    todo = [each for each in done if each[0].id in earlier and each[0].request.id not in settled]
    if not todo:
        return
    for asked, prepared in tracked(todo, "Matching the last version's clusters"):
        with db.reading() as connection:
            run = load_run(connection, asked.id or 0)
        found = findings_of(run, db, prepared.dataset if prepared else None)
        if prepared:
            found.data.use(prepared.transform)
        matched = _matched(found, earlier[asked.id or 0], earlier_findings)
        with db.writing() as connection:
            _store(connection, run, asked.request.id or 0, matched)


def _matched(
    found: Findings, earlier: Forerunners, findings: Callable[[int], Findings]
) -> list[_Match]:
    """After a change of settings, only the answer and its levels have counterparts."""
    assert found.db and found.run
    answers = found.every_answer()
    answers = [each for each in answers if earlier.are_alike or each.level or each is answers[0]]
    alike: dict[str, tuple[Clustering, list[Answer]]] = {}
    for answer in answers:
        clustering = found.as_stored(answer)
        alike.setdefault(clustering.identity, (clustering, []))[1].append(answer)
    with found.db.reading() as connection:
        known = load_lineages(connection, found.run.study, alike)
        seen = select(s.descriptions.c.partition_key).filter_by(run_id=found.run.id)
        described = set(connection.scalars(seen))
    matched = []
    for key, (clustering, roles) in alike.items():
        olds = (_counterpart(found, roles, findings(run)) for run in earlier.runs)
        if lineage := known.get(key) or _best_lineage(olds, clustering, key not in described):
            matched.append(_Match(clustering, lineage, key in described))
    return matched


def _counterpart(found: Findings, roles: list[Answer], earlier: Findings) -> Clustering | None:
    """The earlier partition in one of these roles: the answer, a level, or at a setting.

    Of several, one that has names comes first.
    """
    recipes = found.data.preparation.recipe, earlier.data.preparation.recipe
    if found.data.name == UNNAMED and not (
        recipes[0].names and recipes[0].names == recipes[1].names
    ):
        return None  # any two arrays go by that name
    olds = earlier.every_answer()
    places = {(bool(each.level), each.setting or each.k) for each in roles}
    alike = [each for each in olds if (bool(each.level), each.setting or each.k) in places]
    is_answer = found.answer() in roles
    options = [earlier.clustering(each) for each in (olds[:1] + alike if is_answer else alike)]
    return max(options, key=lambda each: bool(each.names), default=None)


def _best_lineage(
    olds: Iterator[Clustering | None], clustering: Clustering, renumber: bool
) -> Lineage | None:
    """From the last version or, if that lost names, as a faulty file does, from one before it."""
    from ...segments.matching import lineage_of

    lineages: list[Lineage | None] = []
    for old in filter(None, olds):
        lineage = lineage_of(old, clustering, renumber)
        lineages.append(lineage and replace(lineage, passed_over=len(lineages)))
        if not (old.lineage and old.lineage.lost_names):
            break
    return max(filter(None, lineages), key=lambda each: len(each.names), default=None)


def _store(connection: Connection, run: RunRecord, request: int, matched: list[_Match]) -> None:
    """Names pass on once, so that later ones stay. They come before those of known rows."""
    lineages = {each.stored.identity: each.lineage for each in matched}
    known = load_lineages(connection, run.study, lineages)  # another writer may have been first
    store_lineages(connection, request, lineages | known)
    for stored, lineage, is_seen in (each for each in matched if each.stored.identity not in known):
        given = load_names(connection, run.study, stored.identity)
        own = {lineage.numbers[code]: name for code, name in given.items()}
        first, second = (own, lineage.names) if is_seen else (lineage.names, own)
        names = {code: name for code, name in second.items() if name not in first.values()} | first
        if names:
            withdrawn = dict.fromkeys(own, "")
            store_names(connection, run, stored.continuing(lineage).identity, withdrawn | names)
