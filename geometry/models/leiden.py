"""Communities of a graph by the Leiden algorithm (Traag, Waltman and van Eck 2019).

The paper's refinement draws among the merges that gain and are well connected. This one takes the
merge that gains most.
"""

from typing import NamedTuple

import numpy as np

from ...common.base import NOISE, Floats, Indices, Labels, Points
from ..kernels.compiling import kernel
from ..neighbours.spanning import find_root
from ..sampling import generator

ITERATIONS = 3
RUNS = 2_000  # the most runs of consecutive nodes that are shuffled
LEAST_GAIN = 1e-9  # of a node's degree, so that rounding moves no node back and forth


class Network(NamedTuple):
    """Symmetric sparse weights. A merged node's own loop counts in its degree, and nowhere else."""

    starts: Indices
    others: Indices
    weights: Floats
    degrees: Floats


def modularity_of(graph: Points, labels: Labels, resolution: float = 1.0) -> float:
    """Newman and Girvan's (2004). Each row of noise is a community of its own."""
    labels = np.where(labels == NOISE, labels.max() + 1 + np.arange(len(labels)), labels)
    inside = graph.data @ (np.repeat(labels, np.diff(graph.indptr)) == labels[graph.indices])
    volumes = np.bincount(labels, graph.sum(axis=1))
    return float(inside / volumes.sum() - resolution * (volumes @ volumes) / volumes.sum() ** 2)


def leiden_labels(
    graph: Points, resolution: float, seed: int, iterations: int = ITERATIONS
) -> Labels:
    """Connected communities of high modularity, in a symmetric sparse graph without loops."""
    starts, others = graph.indptr.astype(np.uint32), graph.indices.astype(np.uint32)
    network = Network(starts, others, graph.data, graph.sum(axis=1))
    price, rng = resolution / (network.degrees.sum() or 1), generator(seed, "leiden")
    labels = _singletons(graph.shape[0])
    for _ in range(iterations):
        labels = _improved(network, labels, price, rng)
    pieces = np.arange(len(labels))
    _connect(network, labels, pieces)
    return _renumbered(pieces)[0].astype(np.int32)


def _singletons(n: int) -> Indices:
    return np.arange(n, dtype=np.uint32)  # unsigned, which spares the kernels a test for negatives


def _shuffled(n: int, rng: np.random.Generator) -> Indices:
    """The nodes in random order. Many come in short runs, whose edges lie together in memory."""
    run = 1 + n // RUNS
    order = (rng.permutation(-(-n // run))[:, None] * run + np.arange(run)).ravel()
    return order[order < n].astype(np.uint32)


def _renumbered(labels: Indices) -> tuple[Indices, int]:
    codes = np.cumsum(np.bincount(labels) > 0)
    return (codes - 1).astype(np.uint32)[labels], int(codes[-1])


def _improved(network: Network, labels: Indices, price: float, rng: np.random.Generator) -> Indices:
    """One iteration: local moving, refinement and aggregation, until no nodes merge.

    Two nodes in one community gain the weight between them, less `price` times their degrees.
    """
    nodes = _singletons(len(labels))  # the node that each row has become
    while True:
        n = len(labels)
        order = _shuffled(n, rng)
        _move_nodes(network, labels, price, order.copy())
        labels, count = _renumbered(labels)
        if count == n:
            return labels[nodes]
        parts = _singletons(n)
        _refine(network, labels, price, order, parts)
        parts, size = _renumbered(parts)
        if size == n:
            parts, size = labels, count
        network, nodes = _aggregated(network, parts, size), parts[nodes]
        labels, finer = np.empty(size, np.uint32), labels
        labels[parts] = finer


def _aggregated(network: Network, parts: Indices, size: int) -> Network:
    starts, degrees = np.zeros(size + 1, np.uint32), np.bincount(parts, network.degrees)
    merged = Network(starts, np.empty_like(network.others), np.empty_like(network.weights), degrees)
    _aggregate_edges(network, parts, merged)
    return merged._replace(others=merged.others[: starts[-1]], weights=merged.weights[: starts[-1]])


@kernel
def _move_nodes(network: Network, labels: Indices, price: float, queue: Indices) -> None:
    """Fast local moving: each node goes where it gains most, and those left behind queue again."""
    starts, others, weights, degrees = network
    n = len(labels)
    volumes, sizes, links = np.zeros(n), np.zeros(n, np.int32), np.zeros(n)
    for node in range(n):
        volumes[labels[node]] += degrees[node]
        sizes[labels[node]] += 1
    vacant, vacancies = np.empty(n + 1, np.uint32), 0
    for label in range(n):
        vacant[vacancies] = label
        vacancies += sizes[label] == 0
    linked, queued = np.empty(n + 1, np.uint32), np.ones(n, np.bool_)
    head, tail, waiting = 0, 0, n
    while waiting:
        node, head, waiting = queue[head], head + 1 if head + 1 < n else 0, waiting - 1
        queued[node], own, count = False, labels[node], 0
        for edge in range(starts[node], starts[node + 1]):
            linked[count] = label = labels[others[edge]]
            count += links[label] == 0
            links[label] += weights[edge]
        volumes[own] -= degrees[node]
        cost = price * degrees[node]
        best, most = own, links[own] - cost * volumes[own] + LEAST_GAIN * degrees[node]
        for at in range(count):
            label = linked[at]
            gain, links[label] = links[label] - cost * volumes[label], 0
            if gain > most:
                best, most = label, gain
        if most < 0 and sizes[own] > 1:  # it is better off alone
            vacancies -= 1
            best = vacant[vacancies]
        volumes[best] += degrees[node]
        if best != own:
            labels[node], vacant[vacancies] = best, own
            sizes[best] += 1
            sizes[own] -= 1
            vacancies += sizes[own] == 0
            for edge in range(starts[node], starts[node + 1]):
                other = others[edge]
                if not queued[other] and labels[other] != best:
                    queue[tail], queued[other] = other, True
                    tail, waiting = tail + 1 if tail + 1 < n else 0, waiting + 1


@kernel
def _refine(
    network: Network, labels: Indices, price: float, order: Indices, parts: Indices
) -> None:
    """Each node that is still alone joins the part of its own community where it gains most."""
    starts, others, weights, degrees = network
    n = len(labels)
    volumes, alone = degrees.copy(), np.ones(n, np.bool_)
    links, linked = np.zeros(n), np.empty(n + 1, np.uint32)
    for node in order:
        if not alone[node]:
            continue
        count = 0
        for edge in range(starts[node], starts[node + 1]):
            if labels[others[edge]] == labels[node]:
                linked[count] = part = parts[others[edge]]
                count += links[part] == 0
                links[part] += weights[edge]
        best, most = node, 0.0
        for at in range(count):
            part = linked[at]
            gain, links[part] = links[part] - price * degrees[node] * volumes[part], 0
            if gain > most:
                best, most = part, gain
        if best != node:
            parts[node], alone[best] = best, False
            volumes[best] += degrees[node]


@kernel
def _aggregate_edges(network: Network, parts: Indices, merged: Network) -> None:
    starts, others, weights, _ = network
    size = len(merged.degrees)
    first, following = np.full(size, -1), np.empty(len(parts), np.int64)  # each part's nodes
    for node in range(len(parts)):
        following[node], first[parts[node]] = first[parts[node]], node
    links, linked, filled = np.zeros(size), np.empty(size + 1, np.uint32), 0
    for part in range(size):
        node, count = first[part], 0
        while node >= 0:
            for edge in range(starts[node], starts[node + 1]):
                linked[count] = other = parts[others[edge]]
                count += links[other] == 0
                links[other] += weights[edge]
            node = following[node]
        for at in range(count):
            other = linked[at]
            if other != part:
                merged.others[filled], merged.weights[filled] = other, links[other]
                filled += 1
            links[other] = 0
        merged.starts[part + 1] = filled


@kernel
def _connect(network: Network, labels: Indices, pieces: Indices) -> None:
    """Name each node by the first that it can reach within its community."""
    starts, others, _, _ = network
    for node in range(len(labels)):
        for edge in range(starts[node], starts[node + 1]):
            other = np.int64(others[edge])
            if other < node and labels[other] == labels[node]:
                first, second = find_root(pieces, node), find_root(pieces, other)
                pieces[max(first, second)] = min(first, second)
    for node in range(len(labels)):
        pieces[node] = pieces[pieces[node]]
