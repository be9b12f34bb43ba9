"""The spec that reproduces a stored run."""

from typing import Any

from .database import Database
from .reading import load_run
from .records import MAJORITY, PickRecord, RunRecord

SOURCES = ("path", "bundled", "generator")


def run_spec(db: Database, run_id: int) -> tuple[dict[str, Any], list[str]]:
    """The run's settings, and sentences on what they cannot carry.

    The stored spec is only the last one asked for, while a run gathers criteria from every one. So
    the criteria are written out from its picks, which also pins their rules and options.
    """
    with db.reading() as connection:
        run = load_run(connection, run_id)
    spec = {key: run.spec[key] for key in ("study", "dataset", "clusterer")} | run.spec
    spec["recommend"] = spec["recommend"] or run.recommendation is not None
    if batches := _criteria(run):
        external = {curve.measure for curve in run.curves if curve.kind == "external"}
        picked = {pick.curve for pick in run.picks}
        spec["options"] = {name: each for name, each in spec["options"].items() if name in external}
        spec["measures"] = [
            {"measure": curve.measure, "options": curve.options}
            for curve in run.curves
            if curve.key not in picked and curve.kind != "external"
        ]
        del spec["criteria"]
        spec |= {"criteria": batches[0]} if len(batches) == 1 else {"grid": {"criteria": batches}}
    if from_python := not any(spec["dataset"].get(key) for key in SOURCES):
        spec["dataset"] = {"path": "???", **spec["dataset"]}  # so that it is refused until given
    spec["dataset_version"] = run.preparation.dataset.version
    settings = {k: v for k, v in spec.items() if v not in (None, [], {}) or k == "criteria"}
    return settings, _remarks(run, from_python)


def _criteria(run: RunRecord) -> list[list[Any]]:
    """Lists of criteria. There are several if a name has two settings, or a vote left some out."""
    age = {key: place for place, key in enumerate(run.sweep.curves)}
    picks = sorted((p for p in run.picks if p.curve), key=lambda pick: age[pick.curve or ""])
    newest = {pick.criterion: _entry(run, pick) for pick in picks}
    votes = [
        [*(newest[name] for name in pick.options["voters"] if name in newest), MAJORITY]
        for pick in run.picks
        if pick.criterion == MAJORITY
    ]
    batches: list[dict[str, Any]] = []
    for pick in picks:
        if not any(_entry(run, pick) in vote for vote in votes):
            if all(pick.criterion in batch for batch in batches):
                batches.append({})
            batch = next(batch for batch in batches if pick.criterion not in batch)
            batch[pick.criterion] = _entry(run, pick)
    return [list(batch.values()) for batch in batches] + votes


def _entry(run: RunRecord, pick: PickRecord) -> dict[str, Any]:
    measure, rule = run.sweep.curves[pick.curve or ""].measure, pick.rule
    return {
        "name": pick.criterion,
        **({"measure": measure} if measure != pick.criterion else {}),
        "rule": {"name": rule.name, **rule.params} if rule.params else rule.name,
        **({"options": dict(pick.options)} if pick.options else {}),
    }


def _remarks(run: RunRecord, from_python: bool) -> list[str]:
    libraries = ", ".join(f"{name} {version}" for name, version in run.libraries.items())
    remarks = [
        f"Run {run.id}, {run.status}, started {run.started_at:%Y-%m-%d %H:%M} UTC, on version "
        f"{run.preparation.dataset.version} of {run.dataset}.",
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
