"""Indices made of the scatter matrices W, B and T, taken in the data's own rank."""

import math
from functools import partial

import numpy as np

from ...common.base import Floats, Undefined
from ...geometry.scatter import scatter
from ...geometry.space import Space
from ..partition import NEGLIGIBLE, Partition
from ..registry import register_measure

LARGEST_LOG = 700  # exp overflows a float at about 709

index = partial(
    register_measure, needs=["means"], min_k=1, cost="nm²", degree=0, presets=["nbclust", "all"]
)


@index(rule="step", source="Scott and Symons 1971")
def scott(p: Partition) -> float:
    """n ln(det T / det W)"""
    return -p.n * float(np.log(_within_shares(p)).sum())


@index(better="lower", splits_noise=True, degree=None, source="Marriott 1971")
def marriot(p: Partition) -> float:
    """k² det W"""
    log_value = 2 * math.log(p.k) + float(np.log(_within_shares(p)).sum()) + _whitened(p.space)[1]
    if abs(log_value) > LARGEST_LOG:
        raise Undefined(f"det W is about 1e{log_value / math.log(10):.0f}, beyond floating point")
    return math.exp(log_value)


@index(rule="step", source="Friedman and Rubin 1967")
def friedman(p: Partition) -> float:
    """trace(W⁻¹ B)"""
    return float((1 / _within_shares(p) - 1).sum())


@index(rule="knee", source="Friedman and Rubin 1967")
def rubin(p: Partition) -> float:
    """det T / det W"""
    return math.exp(scott(p) / p.n)


def _within_shares(p: Partition) -> Floats:
    """The eigenvalues of T⁻¹W, but for some that are exactly 1."""
    if p.k == 1:
        return np.ones(1)
    if p.m >= p.n:  # the plain rank of wide data nearly always settles it, and costs far less
        _require_room(p, len(p.space.principal_squares))
    rows = _whitened(p.space)[0]
    _require_room(p, rows.shape[1])
    means = scatter(rows, p.labels, p.k).centroids
    axes = np.linalg.svd(means * np.sqrt(p.sizes)[:, None], full_matrices=False)[2]
    # Taken from the residuals, since 1 - B/T would cancel for tight clusters.
    shares = scatter(rows @ axes.T, p.labels, p.k).squares.sum(axis=0)
    if shares.min() <= NEGLIGIBLE:
        raise Undefined("W is singular: in some direction no cluster has any spread")
    return shares


def _require_room(p: Partition, rank: int) -> None:
    if rank > p.n - p.k:
        raise Undefined(f"W is singular: the data's rank, {rank}, exceeds its {p.n} rows minus k")


def _whitened(space: Space) -> tuple[Floats, float]:
    """The rows in coordinates where T is the identity, and ln det T."""

    def compute() -> tuple[Floats, float]:
        # Columns are scaled first, so that the rank does not depend on their units.
        centred = space.dense - space.dense.mean(axis=0)
        varying = space.bounds[0] < space.bounds[1]
        lengths = np.linalg.norm(centred[:, varying], axis=0)
        scaled = Space(np.ascontiguousarray(centred[:, varying] / lengths))
        squares = scaled.principal_squares
        if len(squares) < len(lengths):  # the scaling is undone within the data's own subspace
            lengths = np.linalg.svd(scaled.principal_axes * lengths, compute_uv=False)
        log_stretch = np.log(lengths).sum()
        return scaled.principal / np.sqrt(squares), float(np.log(squares).sum() + 2 * log_stretch)

    return space.cached("whitened", compute)
