"""One series of partitions through the versions of its dataset, as records.

shares: version, track, cluster, name, rows, share, change, previous_clusters
profiles: version, track, cluster, name, column, level, median, median_date, share
clusters: previous_version, version, previous_cluster, cluster, rows, change

A track is a cluster for as long as it is kept, whatever its number.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from ..common.base import NOISE, InputError
from ..common.wording import counted
from ..segments.clustering import Clustering
from ..segments.identities import places_of
from ..segments.lineage import Lineage
from ..storage.database import Database
from ..storage.reading import load_run
from .answers import Wanted
from .findings import stored_findings
from .listings import Records


@dataclass(frozen=True)
class _Step:
    version: int
    clustering: Clustering


def follow(
    db: Database, runs: Mapping[int, int], wanted: Wanted, views: Collection[str]
) -> tuple[dict[str, Records], list[str]]:
    """`runs` has a run's number for each version's. Returns the views' records, and notes."""
    tables: dict[str, Records] = {view: [] for view in views}
    notes: list[str] = []
    before: _Step | None = None
    tracks_of: dict[str, list[int]] = {}  # by a partition's identity
    unused = count(1)
    for step in _steps(db, runs, wanted, notes):
        if before and "clusters" in views:
            tables["clusters"] += _flows(before, step, notes)
        if {"shares", "profiles"} & set(views):
            lineage = step.clustering.lineage
            if not (lineage and lineage.earlier in tracks_of):
                lineage = _matched_now(before, step, notes) if before else None
            earlier = {}
            if lineage:
                kept = (each for each in lineage.changes if each.kind == "kept")
                earlier = {c.after[0]: tracks_of[lineage.earlier][c.before[0]] for c in kept}
            tracks = [earlier.get(code) or next(unused) for code in range(step.clustering.k)]
            tracks_of[step.clustering.identity] = tracks
            if "shares" in views:
                tables["shares"] += _shares(step, tracks, lineage)
            if "profiles" in views:
                tables["profiles"] += _profiles(step, tracks)
            if lineage and (said := lineage.changes_in_words(step.clustering.ids)):
                notes.append(f"Version {step.version}: {' '.join(said)}")
        before = step
    return tables, notes


def _steps(
    db: Database, runs: Mapping[int, int], wanted: Wanted, notes: list[str]
) -> Iterator[_Step]:
    for version, run_id in runs.items():
        with db.reading() as connection:
            run = load_run(connection, run_id)
        with suppress(InputError):
            yield _Step(version, stored_findings(run, db).clustering(wanted))
            continue
        notes.append(f"Version {version} has no such partition, so it is passed over.")


def _matched_now(before: _Step, after: _Step, notes: list[str]) -> Lineage | None:
    """For partitions that no run matched with each other. They keep their numbers."""
    from ..segments.matching import lineage_of

    if not (lineage := lineage_of(before.clustering, after.clustering, renumber=False)):
        notes.append(f"Versions {before.version} and {after.version} share no columns or ids.")
    return lineage


def _head(step: _Step, tracks: list[int], code: int) -> dict[str, Any]:
    named = {"cluster": step.clustering.ids[code], "name": step.clustering.names.get(code)}
    return {"version": step.version, "track": tracks[code]} | named


def _shares(step: _Step, tracks: list[int], lineage: Lineage | None) -> Iterator[dict[str, Any]]:
    for code, size in enumerate(step.clustering.sizes):
        change = lineage and lineage.change_of(code)
        sources = (
            [lineage.earlier_ids[each] for each in change.before] if lineage and change else []
        )
        yield _head(step, tracks, code) | {
            "rows": size,
            "share": step.clustering.shares[code],
            "change": change and change.kind,
            "previous_clusters": ", ".join(map(str, sources)) or None,
        }


def _profiles(step: _Step, tracks: list[int]) -> Iterator[dict[str, Any]]:
    for feature in step.clustering.features:
        for code, cell in enumerate(feature.cells):
            if cell:
                yield _head(step, tracks, code) | {
                    "column": feature.column,
                    "level": feature.level,
                    "median": cell.value if feature.kind == "number" else None,
                    "median_date": feature.text(cell.value) if feature.kind == "date" else None,
                    "share": cell.value if feature.kind == "share" else None,
                }


def _flows(before: _Step, after: _Step, notes: list[str]) -> Records:
    """How many rows went from each earlier cluster to each later one."""
    if not all(each.clustering.data.preparation.dataset.ids for each in (before, after)):
        notes.append(
            "Rows are followed by their ids, which a version lacks. "
            "Set dataset.id, and leave store_rows on."
        )
        return []
    was, now = (_clusters_by_id(each, notes) for each in (before, after))
    flows = Counter((was.get(each), now.get(each)) for each in was | now)
    successors = _successors(flows)

    def change(source: int | None, target: int | None) -> str:
        if source is None or target is None:
            return "added" if source is None else "removed"
        return "stayed" if successors.get(source) == target else "moved"

    def exported(code: int | None, step: _Step) -> Any:
        return code if code is None or code == NOISE else step.clustering.ids[code]

    return [
        {"previous_version": before.version, "version": after.version}
        | {"previous_cluster": exported(pair[0], before), "cluster": exported(pair[1], after)}
        | {"rows": rows, "change": change(*pair)}
        for pair, rows in sorted(
            flows.items(), key=lambda flow: (flow[0][0] is None, flow[0][0] or 0, -flow[1])
        )
    ]


def _clusters_by_id(step: _Step, notes: list[str]) -> dict[str, int]:
    dataset = step.clustering.data.preparation.dataset
    places = places_of(dataset.ids, dataset.kept)
    if repeated := len(dataset.kept) - len(places):
        notes.append(
            f"Version {step.version} has {counted(repeated, 'row')} with a repeated id, which "
            "cannot be followed."
        )
    return dict(zip(places, step.clustering.labels[list(places.values())].tolist()))


def _successors(flows: Counter[tuple[int | None, int | None]]) -> dict[int, int]:
    """Linear assignment of earlier clusters to later ones, so that the most rows stay."""
    from scipy.optimize import linear_sum_assignment

    size = 1 + max(label or 0 for pair in flows for label in pair)
    table = np.zeros((size, size))
    for (source, target), rows in flows.items():
        if source is not None and target is not None and NOISE not in (source, target):
            table[source, target] = rows
    return dict(zip(*linear_sum_assignment(table, maximize=True))) | {NOISE: NOISE}
