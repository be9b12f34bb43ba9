"""Indices made of sums of squares: W within clusters, B between them, T in all."""

import math
from functools import partial

import numpy as np

from ...common.base import Undefined, ratio
from ..partition import NEGLIGIBLE, Partition
from ..registry import register_measure

index = partial(
    register_measure,
    needs=["means"],
    cost="nm",
    degree=0,
    presets=["nbclust", "all"],
    takes_weights=True,
)
EVERY_PRESET = ["default", "survey", "nbclust", "all"]


@index(presets=EVERY_PRESET, source="Caliński and Harabasz 1974")
def calinski_harabasz(p: Partition) -> float:
    """(B / (k − 1)) / (W / (n − k))"""
    return ratio(p.between / (p.k - 1), p.within / (p.mass - p.k))


@index(presets=EVERY_PRESET, reach=(1, 1), source="Krzanowski and Lai 1988")
def krzanowski_lai(p: Partition) -> float:
    """abs(D(k) / D(k + 1)), where D(k) = (k − 1)^(2/m) W(k − 1) − k^(2/m) W(k)"""
    before, here = (q.k ** (2 / p.m) * q.within for q in (p.coarser, p))
    after = (p.k + 1) ** (2 / p.m) * p.finer.within if p.within else 0.0
    return abs(ratio(before - here, here - after))


@index(
    presets=["survey", "nbclust", "all"],
    better=None,
    rule={"name": "first_below", "threshold": 10, "floor": 0},  # a worse fit at k + 1 is no stop
    min_k=1,
    splits_noise=True,  # the value grows with n, and the threshold does not
    spare_rows=2,
    reach=(0, 1),
    source="Hartigan 1975",
)
def hartigan(p: Partition) -> float:
    """(n − k − 1) (W(k) / W(k + 1) − 1)"""
    return (p.mass - p.k - 1) * (ratio(p.within, p.finer.within) - 1) if p.within else 0.0


@index(better="lower", rule="elbow", min_k=1, degree=2, source="Edwards and Cavalli-Sforza 1965")
def trace_w(p: Partition) -> float:
    """W"""
    return p.within


@index(better="lower", rule="step", min_k=1, degree=2, source="after Milligan and Cooper 1985")
def trace_cov_w(p: Partition) -> float:
    """W / (n − k)"""
    return p.within / (p.mass - p.k)


@index(better="lower", rule="step", min_k=1, degree=2, source="Ball and Hall 1965")
def ball_hall(p: Partition) -> float:
    """W / k"""
    return p.within / p.k


@index(source="Ratkowsky and Lance 1978")
def ratkowsky_lance(p: Partition) -> float:
    """The mean over varying columns of √(B / T), divided by √k"""
    totals = p.whole.scatter.squares[0]
    betweens = p.masses @ (p.centroids - p.whole.centroids) ** 2
    varying = (totals > 0) & np.less(*p.space.bounds)  # sparse sums leave a residue
    return float(np.sqrt(betweens[varying] / totals[varying]).mean()) / math.sqrt(p.k)


@index(cost="nm²", takes_weights=False, source="Sarle 1983")
def ccc(p: Partition) -> float:
    """Cubic clustering criterion: R² against its expectation for a uniform box"""
    n, k = p.n, p.k
    squares = p.space.principal_squares
    spreads = np.sqrt(squares[squares > NEGLIGIBLE * squares[0]] / (n - 1))
    # The box is cut into k cubes along its q longest axes.
    counts = np.arange(1, min(k - 1, len(spreads)) + 1)
    edges = np.exp((np.cumsum(np.log(spreads))[: len(counts)] - math.log(k)) / counts)
    q = int(counts[spreads[: len(counts)] >= edges][-1])
    u = spreads / edges[q - 1]
    unexplained = (np.sum(1 / (n + u[:q])) + np.sum(u[q:] ** 2 / (n + u[q:]))) / np.sum(u**2)
    expected = 1 - unexplained * (n - k) ** 2 * (1 + 4 / n) / n
    if expected <= -0.001:
        raise Undefined("the R² expected of a uniform box is negative for so few rows")
    gain = math.log(ratio((1 - expected) * p.total, p.within))
    return gain * math.sqrt(n * q / 2) / (0.001 + expected) ** 1.2
