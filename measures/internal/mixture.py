"""Information criteria of the Gaussian mixture that EM reaches from a partition."""

from functools import partial

import numpy as np

from ...common.base import Indices, Score, Undefined
from ...common.options import Rows
from ...geometry.models.mixtures import FULL_COLUMN_LIMIT, Covariance, Fit, MixtureRows
from ...geometry.sampling import sample_rows
from ..partition import Partition
from ..registry import register_measure

criterion = partial(
    register_measure,
    needs=["means", "model"],
    better="lower",
    min_k=1,
    spare_rows=2,
    min_n=4,
    degree=None,
    cost="nm²k",
    takes_weights=True,
)


@criterion(source="Schwarz 1978; after Fraley and Raftery 1998")
def mixture_bic(p: Partition, *, covariance: Covariance = "auto", sample: Rows = 20_000) -> Score:
    """p ln n − 2 ln L of a Gaussian mixture with p parameters, fitted by EM from the partition"""
    fit = _fit(p, covariance, sample)
    return Score(fit.bic, sample_size=sample if p.n > sample else None)


@criterion(source="after Biernacki, Celeux and Govaert 2000")
def mixture_icl(p: Partition, *, covariance: Covariance = "auto", sample: Rows = 20_000) -> Score:
    """mixture_bic − 2 Σ ln(the probability of a row's likeliest component)"""
    fit = _fit(p, covariance, sample)
    return Score(fit.icl, sample_size=sample if p.n > sample else None)


def _fit(p: Partition, covariance: Covariance, sample: int) -> Fit:
    fit = partial(_fit_one, covariance=covariance, sample=sample)
    p.sweep.side_by_side(("mixtures", covariance, sample), fit)
    return fit(p)


def _fit_one(p: Partition, covariance: Covariance, sample: int) -> Fit:
    """Above `sample` rows, every k is fitted to the same random rows, and judged on those."""
    if p.has_noise:
        raise Undefined("it compares likelihoods over k, and this partition leaves rows out")
    if covariance in ("full", "tied") and p.m > FULL_COLUMN_LIMIT:
        raise Undefined(f"covariance={covariance} is limited to {FULL_COLUMN_LIMIT} columns")

    def prepare() -> tuple[Indices, MixtureRows]:
        if p.n <= sample:
            return np.arange(p.n), MixtureRows(p.space.dense, covariance, p.weights)
        chosen = sample_rows(p.n, sample, p.sweep.seed, "mixture")
        part = p.space.take(chosen)
        return chosen, MixtureRows(part.dense, covariance, part.weights)

    chosen, rows = p.sweep.cached(("mixture rows", covariance, sample), prepare)
    labels = p.labels[chosen]
    if len(np.unique(labels)) < p.k or not rows.m:
        raise Undefined(f"a sample of {sample:,} rows misses a cluster; raise its option sample")
    return p.cached(("mixture", covariance, sample), lambda: rows.fit(labels))
