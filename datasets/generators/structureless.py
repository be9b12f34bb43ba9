"""Data with no clusters, of the kinds that tempt a criterion to find some."""

import numpy as np

from ...common.base import Floats
from . import draws
from .draws import Random, Size, between, count, one_cluster
from .registry import Labelled, register_generator


def _shape(rng: Random, n: int | None, m: int | None) -> tuple[int, int]:
    m = m or (draws.columns(rng, m, 30) if rng.random() < 0.7 else count(rng, 30, 1000))
    return n or count(rng, 30, 2500 if m < 100 else 600), m


def _correlated(rng: Random, n: int, m: int) -> Floats:
    """Gaussian columns: a factor model, a power-law spectrum, a random mixing, or AR(1)."""
    X, kind = rng.normal(size=(n, m)), rng.integers(4)
    if kind == 0:
        factors = count(rng, 1, min(m, 8))
        loadings = rng.normal(rng.choice([0, 1]), 1, (factors, m)) * between(rng, 0.3, 3)
        return X + rng.normal(size=(n, factors)) @ loadings
    if kind == 1:
        return X * np.arange(1, m + 1) ** -rng.uniform(0.3, 1.5) @ draws.rotation(rng, m)
    if kind == 2:
        return X @ rng.normal(size=(m, m))
    autocorrelation = rng.uniform(0.5, 0.97)
    for j in range(1, m):
        X[:, j] = autocorrelation * X[:, j - 1] + np.sqrt(1 - autocorrelation**2) * X[:, j]
    return X


@register_generator(family="even")
def uniform(rng: Random, *, n: Size = None, m: Size = None) -> Labelled:
    """No clusters: uniform in the unit cube."""
    return one_cluster(rng.random(_shape(rng, n, m)))


@register_generator(family="normal")
def gaussian(rng: Random, *, n: Size = None, m: Size = None) -> Labelled:
    """No clusters: one round Gaussian."""
    return one_cluster(rng.normal(size=_shape(rng, n, m)))


@register_generator(family="even")
def slab(rng: Random, *, n: Size = None, m: Size = None) -> Labelled:
    """No clusters: uniform in a stretched box, ball or simplex."""
    n, m = _shape(rng, n, m)
    kind = rng.integers(4)
    X = draws.ball(rng, n, m) if kind == 0 else rng.random((n, m))
    if kind == 1:
        X = rng.dirichlet(np.ones(m + 1), n)[:, :m]
    X = X * between(rng, 1, 12) ** rng.random(m)
    return one_cluster(X @ draws.rotation(rng, m) if rng.random() < 0.5 else X)


@register_generator(family="normal")
def correlated(rng: Random, *, n: Size = None, m: Size = None) -> Labelled:
    """No clusters: one Gaussian with correlated columns."""
    n, m = _shape(rng, n, m)
    units = rng.choice([1, 1, 5, 300]) ** rng.random(m)
    return one_cluster(_correlated(rng, n, m) * units)


@register_generator(family="lopsided")
def skewed(rng: Random, *, n: Size = None, m: Size = None) -> Labelled:
    """No clusters: log-normal, exponential or gamma columns."""
    n, m = _shape(rng, n, m)
    kind = rng.integers(5)
    if kind < 3:
        X = _correlated(rng, n, m) if kind == 0 else rng.normal(size=(n, m))
        X = np.exp(X / (X.std(axis=0) + 1e-9) * rng.uniform(0.3, 1.2))
    else:
        X = rng.gamma(1 if kind == 3 else between(rng, 0.7, 5), size=(n, m))
    return one_cluster(X * rng.choice([1, 1, 30]) ** rng.random(m))


@register_generator(family="tailed")
def one_heavy_tail(rng: Random, *, n: Size = None, m: Size = None) -> Labelled:
    """No clusters: one Student t cloud."""
    n, m = _shape(rng, n, m)
    X = _correlated(rng, n, m) if rng.random() < 0.4 else rng.normal(size=(n, m))
    freedom = between(rng, 2.5, 10)
    return one_cluster(X / np.sqrt(rng.chisquare(freedom, (n, rng.choice([1, m]))) / freedom))


@register_generator(family="tailed")
def one_discrete(rng: Random, *, n: Size = None, m: Size = None) -> Labelled:
    """No clusters: counts, ratings or rounded measurements."""
    n, m = _shape(rng, n, m or max(3, _shape(rng, n, m)[1]))
    kind = rng.integers(4)
    if kind == 0:
        return one_cluster(rng.poisson(between(rng, 1, 20) * rng.lognormal(0, 0.7, m), (n, m)))
    if kind == 1:
        return one_cluster(rng.integers(rng.choice([2, 5, 10]) if m > 5 else 7, size=(n, m)))
    X = _correlated(rng, n, m)
    return one_cluster(np.round(X / (X.std(axis=0) + 1e-9) * between(rng, 1, 4)))
