"""The kinds of data that people cluster: a population, as one instrument or another sees it."""

import numpy as np

from ...common.base import NOISE, Floats
from ...geometry.projections import pca
from . import draws
from .draws import Random, Size, between, count
from .populations import Habit, long_tailed_sizes, population, with_nuisance
from .registry import Labelled, register_generator


def _classes(rng: Random, n: int | None, k: int | None, most: int, lone: float = 0.12) -> int:
    """`lone` is the chance of a single class."""
    return k or (1 if rng.random() < lone else min(count(rng, 2, most), n or most))


def _twinning(rng: Random) -> float:
    """Now and then, each subject was measured several times."""
    return between(rng, 2, 5) if rng.random() < 0.07 else between(rng, 0.2, 1)


def _mixed(rng: Random, X: Floats, m: int) -> Floats:
    """The traits as `m` columns, with the same total variance on average."""
    span = X.shape[1]
    return X @ (draws.rotation(rng, span, m) if m >= span else draws.rotation(rng, m, span).T)


def _components(X: Floats, m: int) -> Floats:
    scores = pca(X, m, rough=True).scores
    return np.pad(scores, [(0, 0), (0, m - scores.shape[1])])


def _unit(X: Floats) -> Floats:
    return X / (np.linalg.norm(X, axis=1, keepdims=True) + 1e-12)


@register_generator(family="cells")
def cell_types(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Principal components of cells: related types, a few common and many rare."""
    k, m = _classes(rng, n, k, 18), m or int(rng.choice([10, 20, 30, 30, 50]))
    sizes = long_tailed_sizes(rng, draws.rows(rng, n, k, 30, 1600), k, rng.choice([0.1, 0.7, 1.2]))
    habit = Habit(
        span=count(rng, 8, 30),
        separation=between(rng, 1.9, 4.2),
        decay=rng.uniform(0.3, 1),
        lumpiness=between(rng, 0.5, 2),
        twinning=between(rng, 0.2, 1.2),
        curvature=rng.uniform(0, 1.2),
        tails=rng.uniform(0.1, 0.5),
        widths=rng.uniform(0.15, 0.5),
        kinship=rng.uniform(0.3, 0.8),
        fading=rng.uniform(0.05, 0.25),
        blending=between(rng, 0.02, 0.3),
    )
    X, labels = population(rng, sizes, habit)
    noise = rng.lognormal(0, habit.widths, k)[labels] * rng.lognormal(0, 0.25, len(X))
    X = _mixed(rng, X, 60) + rng.normal(size=(len(X), 60)) * noise[:, None] * between(rng, 0.1, 0.7)
    for _ in range(rng.integers(5)):  # a few odd cells take an axis for themselves
        odd = rng.permutation(np.flatnonzero(labels == rng.integers(k)))[: count(rng, 1, 6)]
        X[odd] += rng.exponential(rng.uniform(4, 12), (len(odd), 1)) * draws.directions(rng, 1, 60)
    return _components(X, m), labels


@register_generator(family="cells")
def markers(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Cytometry: each type has some markers on, and the rest near zero."""
    k, m = _classes(rng, n, k, 20), m or count(rng, 6, 40)
    sizes = long_tailed_sizes(rng, draws.rows(rng, n, k, 50, 1800), k, rng.uniform(0.5, 1.4))
    levels = np.where(rng.random((k, m)) < 0.35, rng.uniform(1.5, 5, (k, m)), 0)
    for at in range(1, k):
        if rng.random() < 0.6:  # it differs from an earlier type in a few markers only
            same = rng.permutation(m)[count(rng, 2, 6) :]
            levels[at, same] = levels[rng.integers(at), same]
    habit = Habit(m, separation=0.1, decay=0.35, lumpiness=between(rng, 0.3, 1.2), widths=0.2)
    within, labels = population(rng, sizes, habit)
    signals = np.sinh(levels[labels] + within * rng.uniform(0.4, 0.9))
    X = np.arcsinh(signals + rng.normal(0, 0.4, signals.shape))
    return np.maximum(X, 0) if rng.random() < 0.5 else X, labels


@register_generator(family="tissues")
def tumours(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Few samples of many genes, in classes no stronger than what else varies."""
    k, m = _classes(rng, n, k, rng.choice([3, 7]), 0.04), m or count(rng, 80, 1000)
    sizes = long_tailed_sizes(rng, draws.rows(rng, n, k, 12, 260), k, rng.uniform(0, 0.6))
    habit = Habit(
        span=count(rng, 15, 60),
        separation=between(rng, 2, 5),
        decay=rng.uniform(0.3, 0.9),
        lumpiness=between(rng, 0.5, 2.2),
        twinning=between(rng, 0.3, 1.5),
        tails=rng.uniform(0.1, 0.5),
        likeness=rng.uniform(0.3, 0.9),
        fading=rng.uniform(0.1, 0.35),
        blending=between(rng, 0.05, 0.4),
    )
    X, labels = population(rng, sizes, habit)
    X = _mixed(rng, with_nuisance(rng, X, count(rng, 1, 4), between(rng, 0.1, 0.55)), m)
    X = X / (X.std() + 1e-9) + rng.standard_t(8, X.shape) * rng.uniform(0.4, 1.3)
    if rng.random() < 0.15:  # counts, before anyone took their logarithm
        return rng.poisson(np.exp(X.clip(-5, 5) * 0.6 + rng.normal(1, 1, m))), labels
    return X * rng.lognormal(0, 0.25, m), labels


@register_generator(family="sentences")
def topics(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Embeddings of texts or photographs: topics with subtopics, and some rows on none."""
    k, m = _classes(rng, n, k, rng.choice([8, 20, 100])), m or count(rng, 48, 384)
    n = n or min(draws.rows(rng, None, k, 40, 1200), 3000)
    strays = int(n * rng.uniform(0, 0.15)) if n > 20 * k > 20 and rng.random() < 0.2 else 0
    sizes = long_tailed_sizes(rng, n - strays, k, rng.choice([0.01, 0.01, 0.4, 0.8]))
    habit = Habit(
        span=count(rng, 30, 70),
        separation=between(rng, 2.3, 4.5 + np.log(k)),
        decay=rng.uniform(0.25, 0.7),
        lumpiness=between(rng, 0.6, 2),
        twinning=between(rng, 0.7, 2.5),
        curvature=rng.choice([0, 0.5]),
        tails=rng.uniform(0.1, 0.4),
        widths=rng.uniform(0.03, 0.15),
        kinship=rng.uniform(0, 0.7),
        likeness=rng.uniform(0, 0.4),
        fading=rng.uniform(0.15, 0.4),
        blending=between(rng, 0.05, 0.45),
    )
    X, labels = population(rng, sizes, habit)
    X = np.vstack([X, rng.normal(X.mean(axis=0), X.std() * 0.8, (strays, habit.span))])
    X = _mixed(rng, X / (X.std() + 1e-9), m)
    X += rng.normal(size=X.shape) * X.std() * rng.uniform(0.1, 0.9)
    X = _components(X, m) if m <= 96 else X + X.std() * rng.random() * rng.normal(size=m)
    return _unit(X), np.append(labels, np.full(strays, NOISE))


@register_generator(family="words")
def documents(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Weighted word counts of texts, reduced: each subject has many stories of its own."""
    k, words = _classes(rng, n, k, 10), 900
    sizes = long_tailed_sizes(rng, draws.rows(rng, n, k, 50, 900), k, rng.choice([0.01, 0.5]))
    labels = np.repeat(np.arange(k), sizes)
    stories = count(rng, 6, 50)
    told = labels * stories + rng.choice(stories, len(labels), p=rng.dirichlet(np.ones(stories)))

    def vocabularies(number: int, breadth: float) -> Floats:
        return rng.dirichlet(np.full(words, breadth / words), number)

    subject = rng.beta(2.5, between(rng, 4, 14), (len(labels), 1))
    story = rng.beta(0.9, between(rng, 2, 10) * (3 if k == 1 else 1), (len(labels), 1))
    subjects = vocabularies(k, between(rng, 25, 120))
    rates = subject * subjects[labels] + story * vocabularies(k * stories, 12)[told]
    rates += rng.beta(0.5, 14, story.shape) * subjects[rng.integers(k, size=len(labels))]
    rates += 0.7 * vocabularies(1, 600)
    counts = rng.poisson(rates * rng.lognormal(np.log(between(rng, 50, 300)), 0.5, story.shape))
    inverse_document_frequency = 1 + np.log(len(counts) / (1 + (counts > 0).sum(axis=0)))
    X = _unit(np.log1p(counts) * inverse_document_frequency)
    if m is None and rng.random() < 0.25:
        return X, labels
    X = _components(X, m or count(rng, 30, 100))
    X[:, -1] += rng.uniform(0.1, 0.4)  # what all texts share, which is seldom taken off
    return _unit(X), labels


@register_generator(family="pictures")
def pictures(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Pixels of digits, objects or faces: curved classes, under light and pose that all share."""
    faces = rng.random() < 0.4
    k, m = _classes(rng, n, k, 45 if faces else 14, 0.06), m or count(rng, 40, 300)
    n = n or (max(60, k * count(rng, 9, 30)) if faces else draws.rows(rng, n, k, 70, 1600))
    habit = Habit(
        span=count(rng, 15, 50),
        separation=between(rng, 2.2, 6) if faces else between(rng, 1.6, 3),
        decay=rng.uniform(0.45, 0.9),
        lumpiness=between(rng, 0.5, 1.8),
        twinning=between(rng, 0.3, 1.5),
        curvature=rng.uniform(0.5, 2.2),
        widths=rng.uniform(0.05, 0.25),
        kinship=rng.uniform(0.1, 0.7),
        likeness=rng.uniform(0, 0.7),
        fading=rng.uniform(0.05, 0.25),
        blending=between(rng, 0.02, 0.3),
    )
    X, labels = population(rng, long_tailed_sizes(rng, n, k, rng.choice([0.01, 0.3])), habit)
    X = with_nuisance(rng, X, count(rng, 2, 6), between(rng, *(0.25, 1.3) if faces else (0.1, 0.4)))
    X = _mixed(rng, X, m)
    X += rng.normal(size=X.shape) * X.std() * between(rng, 0.05, 0.4)
    if m <= 70:
        return _components(X, m), labels
    return np.maximum(X, 0) if rng.random() < 0.5 else X, labels


@register_generator(family="signals")
def signals(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Smooth curves, in classes of very different widths that each come in a few variants."""
    k, m = _classes(rng, n, k, rng.choice([4, 12])), m or count(rng, 12, 300)
    sizes = long_tailed_sizes(rng, draws.rows(rng, n, k, 50, 1500), k, rng.uniform(0, 0.8))
    habit = Habit(
        span=count(rng, 4, 20),
        separation=between(rng, 1.4, 3.2),
        decay=rng.uniform(0.6, 1.3),
        lumpiness=between(rng, 0.6, 3.5),
        twinning=_twinning(rng),
        curvature=rng.uniform(0, 1.2),
        tails=rng.uniform(0.1, 0.4),
        widths=rng.uniform(0.1, 0.8),
        likeness=rng.uniform(0.1, 0.9),
        blending=between(rng, 0.01, 0.2),
    )
    X, labels = population(rng, sizes, habit)
    X = with_nuisance(rng, X, count(rng, 1, 3), between(rng, 0.03, 0.7))
    phases = np.outer(np.arange(1, habit.span + 1), np.linspace(0, np.pi, m))
    X = _mixed(rng, X, habit.span) @ np.cos(phases + rng.uniform(0, 6.3, (habit.span, 1)))
    X += rng.normal(size=X.shape) * X.std() * between(rng, 0.02, 0.4)
    return X * np.exp(rng.uniform(0, 0.9) * np.sin(np.linspace(0, rng.uniform(3, 12), m))), labels


@register_generator(family="specimens")
def specimens(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Measurements of kinds that touch, in their own units, and all growing with size."""
    k, m = _classes(rng, n, k, rng.choice([4, 10])), m or count(rng, 3, 45)
    sizes = long_tailed_sizes(rng, draws.rows(rng, n, k, 45, 1500), k, rng.uniform(0, 0.9))
    habit = Habit(
        span=count(rng, 2, min(m, 12)),
        separation=between(rng, 1.55, 3),
        decay=rng.uniform(0.2, 0.9),
        lumpiness=between(rng, 0.3, 1.5),
        twinning=_twinning(rng),
        curvature=rng.choice([0, 0.4]),
        tails=rng.uniform(0.03, 0.3),
        widths=rng.uniform(0.05, 0.45),
        kinship=rng.uniform(0.3, 1),
        likeness=rng.uniform(0.3, 1),
        fading=0.05,
        blending=between(rng, 0.01, 0.15),
    )
    hidden, labels = population(rng, sizes, habit)
    X = _mixed(rng, hidden, m)
    X /= X.std() + 1e-9
    X += rng.normal(size=X.shape) * between(rng, 0.015, 0.6) * rng.lognormal(0, 0.5, m)
    size = rng.normal(size=(len(X), 1)) + rng.random() * hidden[:, :1] / (hidden.std() + 1e-9)
    X += size * rng.normal(1, 0.3, m) * rng.choice([0, between(rng, 0.2, 1.5)])
    X = (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9)
    bend = rng.uniform(0.01, rng.choice([0.15, 0.5, 1]), m)
    X = np.expm1(X * bend) / bend
    if rng.random() < 0.3:
        X = np.round(X * rng.uniform(1, 15, m))
    return X * rng.choice([1.5, 10, 1000]) ** rng.random(m), labels
