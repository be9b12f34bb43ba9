"""Whether a partition of categories tells more than independent columns would."""

import numpy as np

from ...common.base import Floats
from ...geometry.stacks import Stack
from ..sampling.categories import BLANK, Codes
from .common import Features

NAMES = (
    *("discrete share", "unordered share", "discrete columns", "dependence"),
    *("+shared information", "+class evidence", "class shortfall", "best class evidence"),
    *("one column", "discrete information"),
)


def information(stack: Stack, codes: Codes) -> tuple[Floats, Floats]:
    """Each partition's entropy, and [partition, variable]: its mutual information, in nats."""
    starts = np.cumsum(codes.levels) - codes.levels
    rows, columns = np.nonzero(codes.values != BLANK)
    flags = np.zeros((stack.n, codes.levels.sum()))
    flags[rows, starts[columns] + codes.values[rows, columns]] = 1
    counts, totals = stack.cluster_sums(flags), flags.sum(axis=0)

    def entropies(table: Floats) -> Floats:
        sums = np.add.reduceat(table, starts, axis=-1)
        return _x_log_x(sums) - np.add.reduceat(_x_log_x(table), starts, axis=-1)

    shares = stack.sizes / stack.n
    mutual = (entropies(totals) - stack.total(entropies(counts))) / stack.n
    return -stack.total(_x_log_x(shares)), mutual


def _x_log_x(values: Floats) -> Floats:
    return values * np.log(np.maximum(values, 1e-300))


def independence(stack: Stack, codes: Codes | None) -> Features:
    """With independent columns, a partition's mutual informations sum to at most its entropy."""
    if codes is None:
        return dict.fromkeys(NAMES, np.zeros(len(stack.ks)))
    entropy, mutual = information(stack, codes)
    n, parameters = stack.n, (stack.ks - 1) * (1 + (codes.levels - 1).sum())
    shared = mutual.sum(axis=1) - entropy - parameters / (2 * n)  # chance gives half a nat for each
    evidence = n * (mutual.sum(axis=1) - entropy) - parameters * np.log(n) / 2
    discrete = mutual[:, codes.discrete] / (entropy[:, None] + 1e-9)
    values = (
        codes.discrete.mean(),
        codes.unordered.mean(),
        np.log1p(codes.discrete.sum()),
        np.log1p(_dependence(codes)),
        np.arcsinh(5 * shared),
        np.arcsinh(evidence / 10),
        -np.log1p((evidence.max() - evidence) / 10),
        np.arcsinh(5 * shared.max()),
        3 * discrete.max(axis=1),
        2 * np.log1p(discrete.sum(axis=1).clip(0)),
    )
    return {name: np.broadcast_to(each, stack.ks.shape) for name, each in zip(NAMES, values)}


def _dependence(codes: Codes) -> float:
    """By how many standard errors the discrete variables tell more of the others than by chance."""
    discrete = np.flatnonzero(codes.discrete)
    mutual = information(Stack(list(codes.values.T[discrete].clip(0))), codes)[1]
    others = discrete[:, None] != np.arange(len(codes.variables))
    freedom = (np.outer(codes.levels[discrete] - 1, codes.levels - 1) * others).sum()
    statistic = 2 * len(codes.values) * (mutual * others).sum()  # G test; most pairs count twice
    return max(float((statistic - freedom) / (2 * np.sqrt(freedom) + 1)), 0)
