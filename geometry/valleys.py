"""Each cluster against its closest rival, seen along the line that parts the two best."""

from dataclasses import dataclass

import numpy as np

from ..common.base import Floats, Indices
from .kernels.compiling import kernel
from .stacks import Stack

BINS = 20  # between two centres; half as many again lie beyond each


@dataclass(frozen=True)
class Shapes:
    """The clusters of a stack as Gaussians."""

    means: Floats
    squares: Floats  # [cluster, column, column]: sums of products about the mean
    covariances: Floats  # drawn towards the partition's pooled one, so that none is singular


def shapes(points: Floats, stack: Stack) -> Shapes:
    """For centred `points` in a few columns."""
    m = points.shape[1]
    a, b = np.triu_indices(m)
    sums = stack.cluster_sums(np.hstack([points, points[:, a] * points[:, b]]))
    means = sums[:, :m] / stack.sizes[:, None]
    place = np.zeros((m, m), int)
    place[a, b] = place[b, a] = m + np.arange(len(a))
    squares = sums.take(place, axis=1)
    squares -= np.einsum("ca,cb->cab", sums[:, :m], means)
    pooled = stack.total(squares) / stack.n
    spread = 0.02 * np.trace(pooled, axis1=1, axis2=2) / m + 1e-11 * np.mean(points**2)
    prior = (m + 1) * (pooled + spread[:, None, None] * np.eye(m))
    covariances = prior.repeat(stack.ks, axis=0)
    covariances += squares
    covariances /= (stack.sizes + m + 1)[:, None, None]
    return Shapes(means, squares, covariances)


@dataclass(frozen=True)
class Valleys:
    """One entry for each cluster. A cluster that is alone is its own rival."""

    rivals: Indices
    separations: Floats  # the distance of the two over the sum of their deviations, along a line
    counts: Floats  # [cluster, bin]: the rows of both along that line

    def dips(self, width: int) -> tuple[Floats, Floats]:
        """The deepest dip in windows of `width` bins: in standard errors, and from 0 to 1."""
        running = np.pad(self.counts.T, ((1, 0), (0, 0))).cumsum(axis=0)
        windows = running[width:] - running[:-width]
        left, right = np.maximum.accumulate(windows), np.maximum.accumulate(windows[::-1])[::-1]
        middle = slice(BINS // 2 - width // 2, 3 * BINS // 2 - width // 2)
        peaks, floors = np.minimum(left, right)[middle], windows[middle]
        # Anscombe's (1948) transform, scaled so that a difference of counts has variance 1.
        errors = np.sqrt(2 * peaks + 0.75) - np.sqrt(2 * floors + 0.75)
        return errors.max(axis=0), ((peaks - floors) / (peaks + floors + 3)).max(axis=0)


def valleys(points: Floats, stack: Stack, shape: Shapes, rivals: Indices | None = None) -> Valleys:
    """Along Fisher's linear discriminant. By default, a rival is the least separated cluster."""
    rivals = _closest_rivals(stack, shape) if rivals is None else rivals
    lines = shape.means[rivals] - shape.means
    own, other = shape.covariances, shape.covariances[rivals]
    directions = np.linalg.solve(own + other, lines[:, :, None])[:, :, 0]
    lengths = np.maximum((directions * lines).sum(axis=1), 1e-100)
    variances = ((own @ directions[:, :, None])[:, :, 0] * directions).sum(axis=1).clip(0, lengths)
    separations = lengths / (np.sqrt(variances) + np.sqrt(lengths - variances))
    directions *= BINS / lengths[:, None]
    offsets = BINS / 2 - (directions * shape.means).sum(axis=1)
    counts = np.zeros((len(rivals), 2 * BINS))
    _count(points, stack.members, stack.firsts, stack.sizes, rivals, directions, offsets, counts)
    return Valleys(rivals, separations, counts)


def _closest_rivals(stack: Stack, shape: Shapes) -> Indices:
    rivals = np.arange(len(stack.sizes))
    for k in set(stack.ks.tolist()) - {1}:
        starts = stack.starts[stack.ks == k, None]
        clusters = starts + np.arange(k)
        means = shape.means[clusters]
        lines = means[:, None] - means[:, :, None]  # [partition, from, to, column]
        spreads = np.einsum("pabj,pabj->pab", lines @ shape.covariances[clusters], lines)
        spreads = np.sqrt(spreads.clip(1e-200))
        apart = np.einsum("pabj,pabj->pab", lines, lines) / (spreads + spreads.swapaxes(1, 2))
        apart[:, np.arange(k), np.arange(k)] = np.inf
        rivals[clusters] = starts + apart.argmin(axis=2)
    return rivals


@kernel
def _count(
    points: Floats,
    members: Indices,
    firsts: Indices,
    sizes: Indices,
    rivals: Indices,
    directions: Floats,
    offsets: Floats,
    counts: Floats,
) -> None:
    for c in range(len(rivals)):
        for side in (c, rivals[c]):
            for at in range(firsts[side], firsts[side] + sizes[side]):
                i, position = members[at], offsets[c]
                for j in range(points.shape[1]):
                    position += points[i, j] * directions[c, j]
                if 0 <= position < 2 * BINS:
                    counts[c, int(position)] += 1
