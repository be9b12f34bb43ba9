"""The specs that reproduce a stored run."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Text, cast, literal, select

from ..storage import schema as s
from ..storage.database import Database
from ..storage.reading import load_requests, load_run
from ..storage.records import RequestRecord, RunRecord
from ..storage.views import current_curves, current_picks

SOURCES = ("path", "bundled", "generator")
_ANSWERS = ("same", "different")
Settings = dict[str, Any]


def standing_requests(
    connection: Connection, runs: Sequence[RunRecord]
) -> list[list[RequestRecord]]:
    """For each of a batch of runs, the requests behind what it shows, from first to latest."""
    made = load_requests(connection, [run.id or 0 for run in runs])
    return [_standing(connection, run, made[run.id or 0]) for run in runs]


def _standing(
    connection: Connection, run: RunRecord, made: list[RequestRecord]
) -> list[RequestRecord]:
    """The latest request, and those behind a current pick, a shown curve or the recommendation."""
    if len(made) == 1:
        return made
    ids = set(connection.scalars(select(current_picks.c.request_id).filter_by(run_id=run.id)))
    links = select(s.request_curves.c.curve_id, s.request_curves.c.request_id).join(s.requests)
    links = links.where(s.requests.c.run_id == run.id).order_by(
        s.request_curves.c.width, s.requests.c.requested_at
    )
    widest = dict(connection.execute(links).all())
    shown = connection.scalars(select(current_curves.c.curve_id).filter_by(run_id=run.id))
    answered = select(s.answers.c.request_id).join(s.requests).where(s.requests.c.run_id == run.id)
    ids |= {widest[curve] for curve in shown} | {run.request.id}
    ids.add(connection.scalar(answered.order_by(s.requests.c.requested_at.desc())))
    return [each for each in made if each.id in ids]


def earlier_hints(db: Database, run: RunRecord) -> Settings:
    """All that the study was given on this dataset since it last forgot them.

    Of two hints on one pair or row, the later stands. Row numbers hold for one version only.
    """
    answers: dict[frozenset[str], tuple[str, list[Any]]] = {}
    known, by = dict[str, Any](), None
    for hints in _given_hints(db, run):
        if not any(hints.get(each) for each in (*_ANSWERS, "known")):
            break
        if hints.get("by") == (by := by or hints.get("by")):
            known = hints.get("known", {}) | known
            for word, pair in ((w, pair) for w in _ANSWERS for pair in hints.get(w, ())):
                answers.setdefault(frozenset(map(str, pair)), (word, pair))
    pairs = {word: [pair for w, pair in answers.values() if w == word] for word in _ANSWERS}
    return {**pairs, "known": known, "by": by}


def _given_hints(db: Database, run: RunRecord) -> list[Settings]:
    """The latest first. The rows of `dataset.known` come with every run, and so are left out."""
    query = select(s.requests.c.spec, s.datasets.c.version).join_from(s.requests, s.runs)
    query = query.join(s.studies).join(s.preparations).join(s.datasets)
    query = query.where(s.studies.c.name == run.study, s.runs.c.dataset == run.dataset)
    query = query.where(cast(s.requests.c.spec, Text).contains(literal('"hints"', Text)))
    found = []
    with db.reading() as connection:
        for spec, version in connection.execute(query.order_by(s.requests.c.requested_at.desc())):
            hints = dict(spec.get("hints") or {})
            if spec["dataset"].get("known"):
                hints.pop("known", None)
            is_own = version == run.preparation.dataset.version
            if hints.keys() - {"by"} and (is_own or hints.get("by") != "row"):
                found.append(hints)
    return found


def written_out(request: RequestRecord) -> list[Settings]:
    """The request's spec with its rules and options pinned, in as many parts as that takes."""
    return [request.spec | part for part in request.resolved or [{}]]


def code_versions(run: RunRecord) -> dict[str, str]:
    """The version of each piece of a user's own code in the run, with the hash of its source."""
    versions = run.sweep.versions or {}
    own = [name.removesuffix(" source") for name in versions if name.endswith(" source")]
    return {name: f"{versions[name]} ({versions[f'{name} source']})" for name in own} | {
        curve.measure: f"{curve.version} ({curve.source_hash})"
        for curve in run.curves
        if curve.source_hash
    }


def run_spec(db: Database, run_id: int) -> tuple[Settings, list[str]]:
    """One spec for all that the run's requests asked, and sentences on what it cannot carry."""
    with db.reading() as connection:
        run = load_run(connection, run_id)
        [requests] = standing_requests(connection, [run])
    parts = [part for each in requests for part in written_out(each)]
    leading = next((part for part in reversed(parts) if _covers(part, run)), parts[-1])
    spec = {key: leading[key] for key in ("study", "dataset", "clusterer")} | leading
    recommending = next((part for part in reversed(parts) if part["recommend"]), {})
    spec |= {"recommend": recommending.get("recommend", False), "hints": recommending.get("hints")}
    for key in ("measures", "plugins"):
        spec[key] = _distinct([each for part in parts for each in part[key]])
    if len(batches := _distinct([part["criteria"] for part in parts])) > 1:
        del spec["criteria"]
        spec["grid"] = {"criteria": batches}
    if from_python := not any(spec["dataset"].get(key) for key in SOURCES):
        spec["dataset"] = {"path": "???", **spec["dataset"]}  # so that it is refused until given
    spec |= {
        "dataset_version": run.preparation.dataset.version,
        "code_versions": code_versions(run),
    }
    settings = {k: v for k, v in spec.items() if v not in (None, [], {}) or k == "criteria"}
    return settings, _remarks(run, from_python)


def _covers(spec: Settings, run: RunRecord) -> bool:
    return (spec["k"].get("min", 1), spec["k"].get("max", 10)) == (run.k_min, run.k_max)


def _distinct(values: list[Any]) -> list[Any]:
    return [each for place, each in enumerate(values) if each not in values[:place]]


def _remarks(run: RunRecord, from_python: bool) -> list[str]:
    libraries = ", ".join(f"{name} {version}" for name, version in run.request.libraries.items())
    remarks = [
        f"Run {run.id}, {run.status}, requested {run.request.requested_at:%Y-%m-%d %H:%M} UTC, on "
        f"version {run.preparation.dataset.version} of {run.dataset}.",
        f"Made with {libraries}.",
    ]
    if from_python:
        remarks.append(
            "Its data were given in Python, so there is no file. Save them, with any labels, and "
            "set dataset.path and dataset.label."
        )
    if run.sweep.versions is None:
        remarks.append("Its clusterer declares no version, so that code may have changed since.")
    if elsewhere := run.other_ranges:
        remarks.append(f"Some picks were made on another range of k: {', '.join(elsewhere)}.")
    return remarks
