"""What differs between two runs: their specs, data, picks and partitions."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ..common.base import Indices, InputError, Labels
from ..geometry.labels import adjusted_rand_index, contingency_table
from ..measures.settings import in_order, k_of, name_of
from ..segments.identities import places_of
from ..storage.authors import load_authors
from ..storage.database import Database
from ..storage.reading import load_run
from ..storage.records import RunRecord
from .answers import named
from .findings import Findings, findings_of
from .listings import Records
from .settings import as_typed, flattened

FIELDS = ("part", "item", "a", "b", "adjusted_rand")


def diff(db: Database, a: int, b: int) -> tuple[Records, list[str]]:
    """A record for each difference and each pair of partitions, and what to say of them."""
    with db.reading() as connection:
        runs = [load_run(connection, each) for each in (a, b)]
        authors = load_authors(connection, [a, b])
    first, second = map(findings_of, runs)
    sides = [
        {
            "run": {"author": authors.get(run.id or 0), "status": run.status},
            "spec": _settings(run),
            "libraries": run.request.libraries,
            "data": _data(run, other),
            "picks": {v.name: named(v.pick.k, v.pick.setting) for v in found.summary.votes},
        }
        for run, other, found in zip(runs, runs[::-1], (first, second))
    ]
    records = [each for part in sides[0] for each in _changes(part, *(s[part] for s in sides))]
    shared, notes = _shared_rows(*runs)
    for item, *pair in _partitions(first, second):
        [(one, of_one), (other, of_other)] = pair
        agreement = shared and _adjusted_rand(of_one[shared[0]], of_other[shared[1]])
        records.append(dict(zip(FIELDS, ("partitions", item, one, other, agreement))))
    return records, notes


def _changes(part: str, a: Mapping[str, Any], b: Mapping[str, Any]) -> Records:
    def text(value: Any) -> str | None:
        return None if value is None else as_typed(value)

    return [
        dict(zip(FIELDS, (part, item, text(a.get(item)), text(b.get(item)), None)))
        for item in {**a, **b}
        if a.get(item) != b.get(item)
    ]


def _settings(run: RunRecord) -> dict[str, Any]:
    return flattened(run.request.spec) | {"k.min": run.k_min, "k.max": run.k_max}


def _data(run: RunRecord, other: RunRecord) -> dict[str, Any]:
    dataset, others = run.preparation.dataset, set(other.preparation.dataset.columns)
    return {
        "name": run.dataset,
        "version": dataset.version,
        "rows": len(dataset.kept),
        "columns": len(dataset.columns),
        "own columns": [name for name in dataset.columns if name not in others] or None,
    }


def _partitions(a: Findings, b: Findings) -> Iterator[tuple[Any, ...]]:
    """The two answers, and the partitions at each setting that both runs have."""
    with suppress(InputError):  # a run may have no answer
        yield "answer", *((each.answer().name, each.clustering().labels) for each in (a, b))
    assert a.run and b.run
    ours, theirs = a.run.sweep.partitions, b.run.sweep.partitions
    low, high = max(a.run.k_min, b.run.k_min, 2), min(a.run.k_max, b.run.k_max)
    for setting in sorted(ours.keys() & theirs.keys(), key=in_order):
        if low <= k_of(setting) <= high:
            sides = ((_sizes(e[setting].sizes), e[setting].labels) for e in (ours, theirs))
            yield named(k_of(setting), name_of(setting)), *sides


def _sizes(sizes: list[int], most: int = 6) -> str:
    largest = ", ".join(map(str, sorted(sizes, reverse=True)[:most]))
    return f"{largest}, ..." if len(sizes) > most else largest


def _shared_rows(
    first: RunRecord, second: RunRecord
) -> tuple[tuple[Indices, Indices] | None, list[str]]:
    """The places in each run's labels of the rows that both have, and how they were matched."""
    a, b = first.preparation.dataset, second.preparation.dataset
    if a.version == b.version:
        return (np.arange(len(a.kept)),) * 2, []
    if a.ids and b.ids:
        how, (ours, theirs) = "id", (places_of(each.ids, each.kept) for each in (a, b))
    elif first.dataset == second.dataset and a.input_rows == b.input_rows:
        how = "position, which is right only if their order is the same"
        ours, theirs = ({row: at for at, row in enumerate(e.kept.tolist())} for e in (a, b))
    else:
        return None, ["The rows cannot be matched without ids, so the partitions are not compared."]
    if len(both := [each for each in ours if each in theirs]) < 2:
        return None, ["The runs share no rows, so the partitions are not compared."]
    places = np.array([ours[each] for each in both]), np.array([theirs[each] for each in both])
    return places, [f"Partitions are compared on {len(both):,} rows, matched by {how}."]


def _adjusted_rand(first: Labels, second: Labels) -> float:
    """Noise counts as one more cluster."""
    table = contingency_table(first, second, noise=True)
    counts = table, table.sum(axis=1), table.sum(axis=0), table.sum()
    return adjusted_rand_index(*(int(np.sum(each * (each - 1) // 2)) for each in counts))
