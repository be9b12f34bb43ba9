"""Tables of categories and ratings. A category is given as its level's number, from 0."""

import numpy as np

from ...common.base import Floats, Indices
from . import draws
from .draws import Random, Size, between, count, one_cluster
from .populations import Habit, long_tailed_sizes, population
from .registry import Labelled, register_generator


def _chosen(rng: Random, chances: Floats) -> Indices:
    """A level for each row of chances, by inverse transform sampling."""
    return (chances.cumsum(axis=1)[:, :-1] < rng.random((len(chances), 1))).sum(axis=1)


def _unrelated(rng: Random, n: int, most_levels: int) -> Indices:
    levels = count(rng, 2, most_levels)
    return rng.choice(levels, n, p=rng.dirichlet(np.full(levels, rng.choice([1.5, 5, 500]))))


@register_generator(family="categories")
def latent_types(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Types that each favour some levels of each category, with variants inside a type."""
    k = draws.clusters(rng, n, k, 10)
    m = m or count(rng, 3 + k, 60)
    sizes = long_tailed_sizes(rng, draws.rows(rng, n, k, 35, 1500), k, rng.uniform(0, 0.7))
    labels = np.repeat(np.arange(k), sizes)
    variants = count(rng, 2, 8)
    kinds = labels * variants + rng.integers(variants, size=len(labels))
    firmness, most_levels = between(rng, 0.15, 1) * min(1, m / 15), rng.choice([2, 4, 7])
    idle, varying = rng.uniform(0, 0.6) * min(1, m / 25), rng.choice([0, rng.uniform(0, 0.45)])
    columns = []
    for draw in rng.random(m):
        owners = kinds if rng.random() < varying else labels
        levels = count(rng, 2, most_levels)
        chances = rng.dirichlet(firmness * levels * rng.dirichlet(np.full(levels, 3)), k * variants)
        related = _chosen(rng, (0.97 * chances + 0.03 / levels)[owners])
        columns.append(_unrelated(rng, len(labels), most_levels) if draw < idle else related)
    return np.column_stack(columns), labels


@register_generator(family="records")
def records(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Measurements beside categories, of which only some have to do with the classes."""
    k, m = draws.clusters(rng, n, k, 7), m or count(rng, 4, 20)
    sizes = long_tailed_sizes(rng, draws.rows(rng, n, k, 50, 1200), k, rng.uniform(0, 0.6))
    habit = Habit(count(rng, 2, 6), between(rng, 1.5, 3.5), lumpiness=0.4, blending=0.03)
    hidden, labels = population(rng, sizes, habit)
    X = hidden @ rng.normal(size=(habit.span, m))
    X = X / (X.std(axis=0) + 1e-9) + rng.normal(size=X.shape) * between(rng, 0.15, 0.6)
    for j in range(int(np.ceil(m * rng.uniform(0.1, 0.6)))):
        levels = count(rng, 2, 6)
        related = _chosen(rng, rng.dirichlet(np.full(levels, between(rng, 0.1, 1)), k)[labels])
        cut = np.digitize(X[:, j], np.sort(rng.normal(0, 0.7, levels - 1)))
        X[:, j] = (related, cut, _unrelated(rng, len(X), 6))[rng.integers(3)]
    return X, labels


@register_generator(family="ratings")
def survey(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Ratings by camps that shade into each other, and by people who like the scale's ends."""
    k, m = draws.clusters(rng, n, k, 5), m or count(rng, 6, 40)
    sizes = long_tailed_sizes(rng, draws.rows(rng, n, k, 80, 1800), k, rng.uniform(0, 0.5))
    habit = Habit(count(rng, 1 + k // 2, 5), between(rng, 1.3, 3), lumpiness=0.3, likeness=0.9)
    hidden, labels = population(rng, sizes, habit)
    X = hidden @ rng.normal(size=(habit.span, m))
    X = (X - X.mean(axis=0)) / (X.std() + 1e-9) + rng.normal(size=X.shape) * rng.uniform(0.4, 1)
    top = rng.choice([3, 4, 4, 6])
    X *= rng.lognormal(0, rng.uniform(0, 0.3), (len(X), 1)) * top / 4.5
    return np.round(X + rng.normal(top / 2, top / 10, m)).clip(0, top), labels


@register_generator(family="unrelated")
def unrelated(rng: Random, *, n: Size = None, m: Size = None) -> Labelled:
    """No clusters: coin flips or categories that have nothing to do with each other."""
    n, m = n or count(rng, 40, 2000), m or count(rng, 1, rng.choice([6, 40]))
    most_levels = rng.choice([2, 4, 8])
    return one_cluster(np.column_stack([_unrelated(rng, n, most_levels) for _ in range(m)]))


@register_generator(family="unrelated")
def unrelated_records(rng: Random, *, n: Size = None, m: Size = None) -> Labelled:
    """No clusters: such categories beside correlated or skewed measurements."""
    n, m = n or count(rng, 60, 1500), m or count(rng, 2, 16)
    noise, factors = rng.normal(size=(n, m)), rng.normal(size=(n, 2))
    X = noise + factors @ rng.normal(0, rng.choice([0, 1]), (2, m))
    X = np.where(rng.random(m) < rng.choice([0, 0.6]), np.exp(X * 0.5), X)
    for j in range(int(np.ceil((m - 1) * rng.uniform(0.1, 0.9)))):
        X[:, j] = _unrelated(rng, n, 6)
    return one_cluster(X)
