"""Many columns: expression profiles, counts, embeddings and images."""

import numpy as np

from ...common.base import Floats, Labels
from . import draws
from .draws import Random, Size, between, count
from .registry import Labelled, register_generator


def _classes(rng: Random, n: int | None, k: int, each: int, most: int) -> Labels:
    weights = rng.choice([1, 3, 8]) ** rng.random(k)
    return np.repeat(np.arange(k), draws.apportion(draws.rows(rng, n, k, each, most), weights, 4))


def _blended(rng: Random, X: Floats, labels: Labels) -> Floats:
    """Real classes shade into each other, so some rows move up to halfway to a row of another."""
    n, k = len(X), labels.max() + 1
    share = rng.choice([0, rng.uniform(0.05, 0.6), rng.uniform(0.05, 0.6)])
    kin = rng.integers(k, size=(k, 3))[labels, rng.integers(3, size=n) * rng.integers(2, size=n)]
    sizes = np.bincount(labels)
    partners = (np.cumsum(sizes) - sizes)[kin] + rng.integers(sizes[kin])
    steps = (rng.random(n) < share) * rng.random(n) ** 1.3 * 0.55
    return X + steps[:, None] * (X[partners] - X)


@register_generator(family="expression")
def genes(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Few samples of many genes: markers for each class, over shared programmes and noise."""
    k, m = draws.clusters(rng, n, k, 14), m or count(rng, 200, 2000)
    labels = _classes(rng, n, k, 10, 300)
    n, share = len(labels), between(rng, 0.03, 0.25)
    markers = (rng.random((k, m)) < share) * rng.normal(rng.choice([0, 1.5]), 1, (k, m))
    markers /= np.linalg.norm(markers, axis=1, keepdims=True) + 1e-9
    # Below the fourth root of m / size, a class is lost in the noise of the other columns.
    strength = between(rng, 2.2, 8) * max(1.5, (m / np.bincount(labels).min()) ** 0.25)
    markers *= strength * rng.uniform(0.8, 1.5, (k, 1))
    if k > 2 and rng.random() < 0.4:  # subtypes share most of a lineage's markers
        lineages = markers[rng.integers(k, size=2)]
        markers += lineages[rng.integers(2, size=k)] * rng.choice([-1, 1], m)
    purity = rng.normal(1, rng.uniform(0, 0.25), (n, 1))
    programmes = count(rng, 1, 12)
    activity = rng.normal(size=(n, programmes)) * rng.random(programmes) * rng.uniform(0, 0.35)
    X = markers[labels] * purity + strength * activity @ draws.directions(rng, programmes, m)
    variety = rng.choice([0, 0.25, 0.45])
    for group in range(k):  # a class also varies in ways of its own
        rows, ways = labels == group, count(rng, 2, 8)
        states = draws.lumps(rng, rows.sum(), ways) * np.arange(1, ways + 1) ** -0.5
        X[rows] += (
            variety * rng.uniform(0.3, 1) * strength / 1.5 * states @ draws.directions(rng, ways, m)
        )
    X = _blended(rng, X, labels)
    X += rng.standard_t(between(rng, 4, 40), (n, m)) * rng.lognormal(0, rng.uniform(0, 0.2), (n, 1))
    if rng.random() < 0.35:  # intensities, before anyone took their logarithm
        return np.exp(np.clip(X * rng.uniform(0.2, 0.6), -6, 6) + rng.normal(0, 0.6, m)), labels
    return X * rng.lognormal(0, rng.uniform(0, 0.4), m), labels


@register_generator(family="expression")
def counts(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Overdispersed counts, as of genes in cells or words in texts."""
    k, m = draws.clusters(rng, n, k, 14), m or count(rng, 40, 800)
    labels = _classes(rng, n, k, 30, 1200)
    changes = (rng.random((k, m)) < max(12 / m, between(rng, 0.05, 0.3))) * rng.normal(size=(k, m))
    rates = np.exp(rng.normal(0, 0.8, m) + changes * rng.uniform(0.9, 1.8))
    rates *= between(rng, 1, 15) / rates.mean(axis=1, keepdims=True)
    depth, shape = rng.lognormal(0, rng.uniform(0.02, 0.35), (len(labels), 1)), between(rng, 3, 40)
    X = rng.poisson(rates[labels] * depth * rng.gamma(shape, 1 / shape, (len(labels), m)))
    return np.log1p(X) if rng.random() < 0.5 else X, labels


@register_generator(family="learnt")
def embeddings(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Unit vectors around topics, each topic with directions of its own."""
    k, m = draws.clusters(rng, n, k), m or count(rng, 32, 512)
    labels = _classes(rng, n, k, 25, 1500)
    topics = draws.directions(rng, k, m) * rng.uniform(0.8, 1.2, (k, 1))
    if k > 3 and rng.random() < 0.4:
        themes = draws.directions(rng, k // 2, m)  # that several topics share
        topics += themes[rng.integers(k // 2, size=k)] * rng.uniform(0.5, 1.2)
    X = _blended(rng, topics[labels], labels)
    X += rng.normal(size=(len(labels), m)) * between(rng, 0.03, 0.24)
    spread, own = rng.uniform(0, 0.3), count(rng, 2, 12)
    for topic in range(k):
        rows = labels == topic
        axes = draws.directions(rng, own, m) * np.arange(1, own + 1)[:, None] ** -0.5
        X[rows] += spread * 0.8 * draws.lumps(rng, rows.sum(), own) @ axes
    X = (
        X * np.arange(1, m + 1) ** -rng.uniform(0, 0.35)
        + draws.directions(rng, 1, m) * rng.random()
    )
    return X / np.linalg.norm(X, axis=1, keepdims=True), labels


@register_generator(family="learnt")
def manifolds(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Curved sheets in many columns, like images of one object in many poses."""
    k, m = draws.clusters(rng, n, k, 15), m or count(rng, 10, 200)
    labels = _classes(rng, n, k, 60, 2000)
    span, reach = min(m, count(rng, 8, 30)), between(rng, 0.7, 2.3)
    X = draws.directions(rng, k, span)[labels]
    for sheet in range(k):
        rows = labels == sheet
        poses = draws.lumps(rng, rows.sum(), count(rng, 2, 8))
        poses /= poses.std() + 1e-9
        waves = draws.directions(rng, 12, poses.shape[1]).T * rng.uniform(0.4, 1.1)
        bent = np.sin(poses @ waves + rng.uniform(0, 6.3, 12)) @ draws.directions(rng, 12, span)
        X[rows] += (bent - bent.mean(axis=0)) * reach / 2.2
    X = _blended(rng, X, labels) @ draws.rotation(rng, span, m)
    X += rng.normal(size=(len(X), m)) * between(rng, 0.03, 0.14)
    return np.maximum(X, 0) if m > 30 and rng.random() < 0.4 else X, labels


@register_generator(family="diluted")
def wide_blobs(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Round Gaussian clusters in tens or hundreds of columns."""
    k, m = draws.clusters(rng, n, k), m or count(rng, 16, 1000)
    labels = _classes(rng, n, k, 15, 1200)
    reach = between(rng, 2.2, 12) * max(1.3, (m / np.bincount(labels).min()) ** 0.25)
    widths = rng.choice([1, 1, 1.6]) ** -rng.random((k, 1))
    noise = rng.normal(size=(len(labels), m)) * widths[labels]
    return reach * draws.directions(rng, k, m)[labels] + noise, labels
