"""Ranking the picks for one dataset, and gathering those that are alike."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from ...common.base import Floats, Indices, Labels
from ...common.wording import counted
from ...recommendation.shares import Shares
from .choices import importances, in_common, varied
from .partitions import BLOCK, cross_agreements, read_labels, read_rows, read_shares
from .runs import PickedPartition, SameData
from .summary import ALIKE, Solution, Solutions

MOST_PEERS = 300  # of more picks, a sample gives the likeness and the importances
MOST_SOLUTIONS = 200
BULK, FEW = 0.8, 0.05  # shares of the rows; see `splits_outliers`


def splits_outliers(sizes: Sequence[int]) -> bool:
    """Whether one cluster has the bulk of the n rows, and no other more than 5% or √n of them."""
    if len(sizes) < 2:
        return False
    *_, second, first = sorted(sizes)
    n = sum(sizes)
    return first >= BULK * n and second <= min(FEW * n, n**0.5)


def _has_strays(sizes: Sequence[int]) -> bool:
    """Whether a cluster of a row or two, or of under 1% and √n of them, inflates its k."""
    n = sum(sizes)
    return any(size <= max(2, min(0.01 * n, n**0.5)) for size in sizes)


def gather(connection: Connection, group: SameData, every: list[PickedPartition]) -> Solutions:
    picks = [pick for pick in every if not splits_outliers(pick.sizes)]
    rows, remarks = read_rows(connection, group), []
    beliefs, recommended = read_shares(connection, group, rows)
    if group.replaced:
        remarks.append(f"Left out: {counted(group.replaced, 'run')} on earlier versions of it.")
    if len(rows.common) < max(map(len, rows.kept.values())):
        remarks.append(f"Partitions are compared on the {len(rows.common):,} rows that all kept.")
    counts = len({pick.run_id for pick in every}), len(picks), len(every) - len(picks)
    if not picks:
        return Solutions(group.name, [], [], *counts, recommended, remarks)

    wanted = np.unique(np.concatenate([rows.sample, *(each.rows for each in beliefs)]))
    labels, places = read_labels(connection, group, picks, rows, wanted)
    expected = _expected_agreement(labels, wanted, beliefs)[places]
    labels = labels[:, np.searchsorted(wanted, rows.sample)]
    peers = np.sort(np.random.default_rng(0).permutation(len(picks))[:MOST_PEERS])
    with_peers, likeness = _agreement_with_peers(labels, places, peers)

    # Of equal partitions, the one that most of its run's criteria pick stands for them.
    votes = Counter((pick.run_id, pick.partition_id) for pick in picks)
    support = np.array([votes[pick.run_id, pick.partition_id] for pick in picks])
    order = np.lexsort((-support, -likeness.round(9), -expected.round(9))).tolist()
    leaders = _leaders(labels, list(dict.fromkeys(places[order].tolist())))
    members = defaultdict(list)
    for at in order:
        members[leaders.get(places[at])].append(at)
    if rest := members.pop(None, None):
        remarks.append(f"{counted(len(rest), 'pick')} fit none of the best {MOST_SOLUTIONS}.")
    # The typical pick comes first: the best one, unless another does without its strays.
    gathered = [
        sorted(own, key=lambda at: _has_strays(picks[at].sizes)) for own in members.values()
    ]
    gathered.sort(key=lambda own: order.index(own[0]))
    choices = varied([pick.settings for pick in picks])

    def solution(number: int, own: list[int]) -> Solution:
        best, typical = own[0], picks[own[0]]
        return Solution(
            *(number, typical.k, len(own) / len(picks), len(own)),
            len({picks[at].run_id for at in own}),
            float(expected[best]) if beliefs else None,
            float(likeness[best]),
            *(typical.run_id, typical.setting, typical.criterion),
            in_common([picks[at].settings for at in own], choices),
        )

    found = [solution(*each) for each in enumerate(gathered, 1)]
    ranked = importances([picks[at].settings for at in peers], with_peers[places[peers]], choices)
    return Solutions(group.name, found, ranked, *counts, recommended, remarks)


def _agreement_with_peers(labels: Labels, places: Indices, peers: Indices) -> tuple[Floats, Floats]:
    """The adjusted Rand index by [partition, peer], and each pick's mean with the other peers."""
    distinct, columns = np.unique(places[peers], return_inverse=True)
    table = cross_agreements(labels, labels[distinct])[:, columns]
    is_peer = np.isin(places, distinct)  # no pick is compared with itself
    return table, (table.sum(axis=1)[places] - is_peer) / np.maximum(len(peers) - is_peer, 1)


def _expected_agreement(labels: Labels, rows: Indices, beliefs: list[Shares]) -> Floats:
    """Each recommendation has an equal say."""
    total = np.zeros(len(labels))
    for each in beliefs:
        own = labels[:, np.searchsorted(rows, each.rows)]
        total += cross_agreements(own, each.labels) @ each.shares / len(beliefs)
    return total


def _leaders(labels: Labels, order: list[int]) -> dict[int, int]:
    """Leader clustering: each partition in turn joins the most alike leader, or becomes one."""
    leaders: list[int] = []
    found = {}
    for start in range(0, len(order), BLOCK):
        block = order[start : start + BLOCK]
        rivals = leaders + block if len(leaders) < MOST_SOLUTIONS else [*leaders]
        column = {partition: at for at, partition in enumerate(rivals)}
        for partition, row in zip(block, cross_agreements(labels[block], labels[rivals])):
            agreement = row[[column[each] for each in leaders]]
            if agreement.max(initial=0) >= ALIKE:
                found[partition] = leaders[agreement.argmax()]
            elif len(leaders) < MOST_SOLUTIONS:
                leaders.append(partition)
                found[partition] = partition
    return found
