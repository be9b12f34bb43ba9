"""Each cluster against its rival: the cluster that most of its outside neighbours are in."""

import numpy as np

from ...common.base import Floats, Indices
from ...geometry.kernels.compiling import kernel, reordering_kernel
from ...geometry.neighbours.spectrum import Graph, cuts
from ...geometry.space import Space
from ...geometry.stacks import Stack
from ...geometry.valleys import BINS, Shapes, Valleys, valleys
from .common import Features, strongest_inside

WITNESSES = 8  # pairs of rows that stand for a pair of clusters
SMALLEST_SIDE = 5  # rows; a split that parts fewer from the rest says nothing
MOST_SPLITS = 2_500


def rivalry(space: Space, leading: Floats, stack: Stack, shape: Shapes, graph: Graph) -> Features:
    """How well each cluster is parted from its rival, and which such borders run inside it.

    `shape` is that of the clusters in the `leading` columns.
    """
    sizes = stack.sizes
    means = stack.cluster_sums(space.points) / sizes[:, None]
    leaving, volumes = cuts(graph, stack)
    rivals, links = np.arange(len(sizes)), np.zeros(len(sizes))
    _find_rivals(stack.clusters, stack.members, stack.firsts, sizes, *graph, volumes, rivals, links)
    _fill_with_nearest(stack, means, rivals)
    line, fisher = (
        _along_centres(space, stack, means, rivals),
        valleys(leading, stack, shape, rivals),
    )
    line_dips, narrow, wide = line.dips(6), fisher.dips(3), fisher.dips(7)
    least_weight, lesser = 0.1 * graph.weights.mean(), np.minimum(volumes, volumes[rivals])
    strengths = {
        "line separation": 2 * np.log(line.separations.clip(0) + 0.1),
        "line dip": 2 * np.log1p(line_dips[0]),
        "line depth": 3 * line_dips[1],
        "line gain": _split_gain(line, sizes),
        "link": -np.log((links + least_weight) / lesser).clip(None, 1),
        "seal": -np.log((leaving + least_weight) / lesser).clip(None, 1),
        "separation": 2 * np.log(fisher.separations + 0.1),
        "narrow dip": 2 * np.log1p(narrow[0]),
        "wide dip": 2 * np.log1p(wide[0]),
        "narrow depth": 3 * narrow[1],
        "wide depth": 3 * wide[1],
        "split gain": _split_gain(fisher, sizes),
    }
    features: Features = {}  # a + has `CandidateTable` compare a feature between candidates
    for name, values in strengths.items():
        features[f"+least {name}"] = stack.least(values)
        compared = "+" if name in ("line separation", "line depth", "link", "separation") else ""
        features[f"{compared}typical {name}"] = stack.mean_by_row(values) * (stack.ks > 1)
    for name in ("line separation", "link"):
        features[f"mean {name}"] = stack.mean(strengths[name]) * (stack.ks > 1)
    features["+mergeable share"] = -np.log(stack.mean_by_row(line.separations < 1.5) + 0.03)
    return features | _unmade(stack, rivals, strengths, leading.shape[1])


def _split_gain(found: Valleys, sizes: Indices) -> Floats:
    """The log-likelihood that two Gaussians gain over one along the line, in standard errors."""
    both = sizes + sizes[found.rivals]
    share = sizes / both
    gain = np.log1p(4 * share * (1 - share) * found.separations.clip(0) ** 2) / 2
    gain += share * np.log(share) + (1 - share) * np.log1p(-share)
    return np.arcsinh(gain * np.sqrt(both))


def _unmade(stack: Stack, rivals: Indices, strengths: Features, m: int) -> Features:
    """The borders, drawn by other partitions, that run inside a partition's clusters."""
    sides = np.minimum(stack.sizes, stack.sizes[rivals]) * (stack.ks[stack.owners] > 1)
    of_any = ("line separation", "line dip", "line gain", "seal")
    # Fisher's direction parts any few rows, so it is believed only of larger clusters.
    of_large = ("separation", "wide dip", "wide depth", "split gain")
    few = max(3, stack.n // 20)
    table = np.column_stack(
        [np.where(sides >= min(SMALLEST_SIDE, few), strengths[name], -1) for name in of_any]
        + [np.where(sides >= min(2 * m + 4, few), strengths[name], -1) for name in of_large]
    ).clip(-1)
    # Many partitions share a split.
    splits = np.unique(-table.sum(axis=1).round(4), return_index=True)[1][:MOST_SPLITS]
    picks = (np.arange(WITNESSES) + 0.5) / WITNESSES
    a, b = (
        stack.members[stack.firsts[side, None] + (picks * stack.sizes[side, None]).astype(int)]
        for side in (splits, rivals[splits])
    )
    inside = strongest_inside(stack, a, b, table[splits])
    features: Features = {}
    for name, values in zip(of_any + of_large, inside.T):
        features[f"unmade {name}"] = stack.most(values)
        features[f"typical unmade {name}"] = stack.mean_by_row(values)
    for name in ("line separation", "seal"):
        margins = strengths[name] - inside[:, of_any.index(name)]
        features[f"+{name} margin"] = stack.mean_by_row(margins)
        features[f"least {name} margin"] = stack.least(margins) * (stack.ks > 1)
    return features


@kernel
def _find_rivals(
    clusters: Indices,
    members: Indices,
    firsts: Indices,
    sizes: Indices,
    rows: Indices,
    weights: Floats,
    volumes: Floats,
    rivals: Indices,
    links: Floats,
) -> None:
    """Each cluster's rival, if any edge leaves it, and twice the weight of its edges to that."""
    sums = np.zeros(len(sizes))
    for c in range(len(sizes)):
        own = clusters[firsts[c] // clusters.shape[1]]
        low = high = c
        for at in range(firsts[c], firsts[c] + sizes[c]):
            for rank in range(rows.shape[1]):
                other = own[rows[members[at], rank]]
                if other != c:
                    sums[other] += weights[members[at], rank]
                    low, high = min(low, other), max(high, other)
        most = 0.0
        for other in range(low, high + 1):
            pull = sums[other] / min(volumes[c], volumes[other]) ** 0.5
            if pull > most:
                most, rivals[c], links[c] = pull, other, 2 * sums[other]
            sums[other] = 0


def _fill_with_nearest(stack: Stack, means: Floats, rivals: Indices) -> None:
    """A cluster that no edge leaves has the one with the nearest centre for its rival."""
    alone = (rivals == np.arange(len(rivals))) & (stack.ks[stack.owners] > 1)
    for p in np.unique(stack.owners[alone]):
        own = slice(stack.starts[p], stack.starts[p] + stack.ks[p])
        apart = (means[own] ** 2).sum(axis=1) - 2 * means[own] @ means[own].T
        np.fill_diagonal(apart, np.inf)
        rivals[own] = np.where(alone[own], own.start + apart.argmin(axis=1), rivals[own])


def _along_centres(space: Space, stack: Stack, means: Floats, rivals: Indices) -> Valleys:
    """Along the line between the two centres, in all columns."""
    counts, sums = np.zeros((len(rivals), 2 * BINS)), np.zeros((len(rivals), 2, 2))
    _project_on_lines(
        space.points, stack.members, stack.firsts, stack.sizes, rivals, means, counts, sums
    )
    moments = sums / np.column_stack([stack.sizes, stack.sizes[rivals]])[:, :, None]
    deviations = np.sqrt((moments[:, :, 1] - moments[:, :, 0] ** 2).clip(0)).sum(axis=1)
    return Valleys(rivals, (1 - moments[:, :, 0].sum(axis=1)) / (deviations + 0.02), counts)


@reordering_kernel
def _project_on_lines(
    points: Floats,
    members: Indices,
    firsts: Indices,
    sizes: Indices,
    rivals: Indices,
    means: Floats,
    counts: Floats,
    sums: Floats,
) -> None:
    """How far each row lies from its own centre towards the other, as a share of the way.

    A row is left out of its own centre, which in many columns it would pull towards itself.
    """
    for c in range(len(rivals)):
        for side in range(2):
            own, other = (c, rivals[c]) if side == 0 else (rivals[c], c)
            pull, length = 1 / max(sizes[own] - 1, 1), 1e-100
            for j in range(points.shape[1]):
                length += (means[other, j] - means[own, j]) ** 2
            for at in range(firsts[own], firsts[own] + sizes[own] * (own != other)):
                row, along, square = points[members[at]], 0.0, 0.0
                for j in range(len(row)):
                    offset = row[j] - means[own, j]
                    along += offset * (means[other, j] - means[own, j])
                    square += offset * offset
                way = (1 + pull) * (along + pull * square)
                way /= max(length + pull * (2 * along + pull * square), 1e-100)
                way = min(max(way, -9.0), 9.0)
                sums[c, side, 0] += way
                sums[c, side, 1] += way * way
                position = BINS * (0.5 + (way if side == 0 else 1 - way))
                if 0 <= position < 2 * BINS:
                    counts[c, int(position)] += 1
