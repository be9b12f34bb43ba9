"""Stored partitions laid on the same rows of the input, and their agreement."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection, select

from ...common.base import Array, Floats, Indices, InputError, Labels
from ...geometry.labels import encode_each
from ...geometry.stacks import Stack, agreements
from ...recommendation.shares import Shares
from ...storage import schema as s
from ...storage.reading import load_belief, load_recommendation
from .runs import PickedPartition, SameData

MOST_ROWS = 2_000  # on which two partitions are compared
MOST_RECOMMENDATIONS, MOST_CANDIDATES = 6, 150  # the candidates are divided among them
BLOCK = 256  # partitions that are read or compared at once


@dataclass(frozen=True)
class KeptRows:
    """Places in the input."""

    kept: dict[str, Indices]  # by each version of the data
    common: Indices  # to all of them

    @property
    def sample(self) -> Indices:
        return np.sort(np.random.default_rng(0).permutation(self.common)[:MOST_ROWS])


def read_rows(connection: Connection, group: SameData) -> KeptRows:
    versions = s.datasets.c.version.in_({run["dataset_version"] for run in group.runs})
    flags = connection.execute(select(*s.datasets.c["version", "kept"]).where(versions)).all()
    common = np.flatnonzero(np.all([kept for _, kept in flags], axis=0))
    if len(common) < 2:
        raise InputError(f"These runs on {group.name} share no rows. Choose runs that do.")
    return KeptRows({version: np.flatnonzero(kept) for version, kept in flags}, common)


def read_shares(
    connection: Connection, group: SameData, rows: KeptRows
) -> tuple[list[Shares], list[int]]:
    """Of the runs' recommendations, on common rows of the input; and the k that they answer."""
    # Each form of the data comes before a second seed of any.
    owners = {run["recommendation_id"]: run for run in group.runs if run["recommendation_id"]}
    numbers = sorted(owners, key=lambda number: owners[number]["seed"])[:MOST_RECOMMENDATIONS]
    found, ks = [], set()
    for number in numbers:
        made = load_recommendation(connection, id=number)
        assert made
        ks.add(made.answer.k)
        kept = rows.kept[owners[number]["dataset_version"]]
        if arrays := load_belief(connection, number):
            own = Shares.from_arrays(arrays)
        else:  # an older one has only its levels
            places = np.searchsorted(kept, rows.sample)
            levels = np.array([np.asarray(level.labels)[places] + 1 for level in made.levels])
            own = Shares(places, levels, np.array([each.confidence + 1e-3 for each in made.levels]))
        usable = np.flatnonzero(np.isin(kept[own.rows], rows.common))
        top = np.argsort(-own.shares, kind="stable")[: MOST_CANDIDATES // len(numbers)]
        if len(usable) > 1:
            shares = own.shares[top] / own.shares[top].sum()
            found.append(Shares(kept[own.rows[usable]], own.labels[top][:, usable], shares))
    return found, sorted(ks)


def read_labels(
    connection: Connection,
    group: SameData,
    picks: Sequence[PickedPartition],
    rows: KeptRows,
    wanted: Indices,
) -> tuple[Labels, Indices]:
    """The distinct partitions on the `wanted` rows, and each pick's place among them.

    Noise counts as one more cluster.
    """
    places = {version: np.searchsorted(kept, wanted) for version, kept in rows.kept.items()}
    of_run = {run["run_id"]: places[run["dataset_version"]] for run in group.runs}
    of_partition = {pick.partition_id: of_run[pick.run_id] for pick in picks if pick.partition_id}
    distinct: dict[bytes, int] = {}

    def place_of(labels: Array) -> int:
        return distinct.setdefault(encode_each([labels + 1])[0].tobytes(), len(distinct))

    found: dict[int | None, int] = {None: place_of(np.zeros(len(wanted), int))}
    ids = sorted(of_partition)
    for start in range(0, len(ids), BLOCK):
        some = s.partitions.c.id.in_(ids[start : start + BLOCK])
        query = select(*s.partitions.c["id", "labels"]).where(some).order_by(s.partitions.c.id)
        for number, labels in connection.execute(query):
            found[number] = place_of(labels[of_partition[number]])
    matrix = np.array([np.frombuffer(each, np.int32) for each in distinct])
    return matrix, np.array([found[pick.partition_id] for pick in picks])


def cross_agreements(many: Labels, few: Labels) -> Floats:
    """The adjusted Rand index of each of `many` partitions with each of `few`."""
    parts = []
    for start in range(0, len(many), BLOCK):
        block = many[start : start + BLOCK]
        wanted = np.zeros((len(block) + len(few),) * 2, bool)
        wanted[len(block) :, : len(block)] = True
        parts.append(agreements(Stack([*block, *few]), wanted)[len(block) :, : len(block)].T)
    return np.concatenate(parts)
