"""The random choices that generators share: how many, how large, and where."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import numpy as np

from ...common.base import NOISE, Floats, Indices
from ...common.options import Within
from .registry import Labelled

Random: TypeAlias = np.random.Generator
Size: TypeAlias = Annotated[int, Within(1)] | None
Plane: TypeAlias = Annotated[int, Within(2)] | None  # a number of columns, for shapes
Positive: TypeAlias = Annotated[float, Within(0)] | None


def between(rng: Random, low: float, high: float) -> float:
    """A log-uniform number."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def count(rng: Random, low: int, high: int) -> int:
    """A whole number from `low` to `high`, small ones more often."""
    return int(between(rng, low, max(low, high) + 1))


def clusters(rng: Random, n: int | None, k: int | None, most: int = 25) -> int:
    return k or min(count(rng, 2, most if rng.random() < 0.6 else min(most, 8)), n or most)


def columns(rng: Random, m: int | None, most: int = 64) -> int:
    if m:
        return m
    return int(rng.choice([1, 2, 3, count(rng, 4, most)], p=[0.03, 0.42, 0.1, 0.45]))


def rows(rng: Random, n: int | None, k: int, each: int = 18, most: int = 2000) -> int:
    """Enough rows for about `each` in a cluster, or more."""
    least = max(each * k, 40)
    return n or count(rng, least, max(most, least * 3 // 2))


def sizes(rng: Random, n: int, k: int, imbalance: float | None = None) -> Indices:
    """`k` sizes that sum to `n`. The largest is up to about `imbalance` times the smallest."""
    imbalance = imbalance or float(rng.choice([1, 2, 5]))
    return apportion(n, imbalance ** rng.random(k))


def apportion(n: int, weights: Floats, least: int = 8) -> Indices:
    least = min(least, n // len(weights))
    ends = np.round(np.cumsum(weights) / weights.sum() * (n - least * len(weights))).astype(int)
    return least + np.diff(ends, prepend=0)


def directions(rng: Random, n: int, m: int) -> Floats:
    points = rng.normal(size=(n, m))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def ball(rng: Random, n: int, m: int) -> Floats:
    return directions(rng, n, m) * rng.random((n, 1)) ** (1 / m)


def rotation(rng: Random, m: int, into: int | None = None) -> Floats:
    """`m` orthogonal unit rows of length `into`."""
    return np.linalg.qr(rng.normal(size=(into or m, m)))[0].T


def stretch(rng: Random, m: int, ratio: float) -> Floats:
    """A linear map whose longest axis is `ratio` times its shortest."""
    powers = rng.random(m) ** rng.choice([1, 3])
    powers[0], powers[-1] = 1, 0
    return (ratio ** (powers - powers.mean()))[:, None] * rotation(rng, m)


def lumps(rng: Random, n: int, m: int) -> Floats:
    """A centred cloud of a few Gaussians, each a short step from an earlier one."""
    parts = count(rng, 2, 7)
    centres, step = np.zeros((parts, m)), rng.uniform(1.5, 2.8) * (1 + np.log10(m) / 3)
    for at in range(1, parts):
        centres[at] = centres[rng.integers(at)] + step * directions(rng, 1, m)[0]
    owners = rng.choice(parts, n, p=rng.dirichlet(np.full(parts, 4)))
    X = rng.normal(size=(n, m))
    for at in range(parts):
        X[owners == at] @= stretch(rng, m, between(rng, 1, 2.5)) * between(rng, 0.8, 1.3)
    X += centres[owners]
    return X - X.mean(axis=0)


def stack(parts: Sequence[Floats]) -> Labelled:
    return np.concatenate(parts), np.repeat(np.arange(len(parts)), [len(each) for each in parts])


def one_cluster(X: Floats) -> Labelled:
    return X, np.zeros(len(X), int)


def arrange(rng: Random, clouds: Sequence[Floats], separation: float) -> Labelled:
    """The clouds, moved until the nearest two are `separation` apart.

    That is the distance between their centres over the sum of their deviations along that line:
    at 1 two equal Gaussians merge into one mode, and at 3 they barely touch.
    """
    k, m = len(clouds), clouds[0].shape[1]
    probes = [each[:300] - each[:300].mean(axis=0) for each in clouds]
    probes = [each if len(each) > 3 else rng.normal(size=(30, m)) for each in probes]
    centres = _scattered(rng, k, m) if rng.random() < 0.6 else _grown(rng, probes)
    if k > 1:
        lines = centres[:, None] - centres
        squares = (lines**2).sum(axis=2)
        spreads = np.array([(probe @ line.T).std(axis=0) for probe, line in zip(probes, lines)])
        pairs = np.triu_indices(k, 1)
        centres *= separation * ((spreads + spreads.T)[pairs] / squares[pairs]).max()
    return stack([cloud + centre for cloud, centre in zip(clouds, centres)])


def _scattered(rng: Random, k: int, m: int) -> Floats:
    """Best-candidate sampling (Mitchell 1991) in a box: each the most isolated of a few tries."""
    tries = count(rng, 3 if m < 4 else 1, 40)
    span = m if rng.random() < 0.7 else count(rng, min(2, m), m)
    centres = rng.random((1, span))
    for _ in range(k - 1):
        options = rng.random((tries if span > 3 else max(tries, 3), span))
        room = np.linalg.norm(options[:, None] - centres, axis=2).min(axis=1)
        centres = np.vstack([centres, options[room.argmax()]])
    return centres if span == m else centres @ rotation(rng, span, m)


def _grown(rng: Random, probes: Sequence[Floats]) -> Floats:
    """Centres each beside an earlier one, so that many clusters have a close neighbour."""
    radii = np.array([np.sqrt(probe.var(axis=0).mean()) for probe in probes])
    centres, slack = np.zeros((1, probes[0].shape[1])), rng.choice([0.02, 0.25, 0.6])
    for radius in radii[1:]:
        reach = radius + radii[: len(centres)]
        beside = rng.integers(len(centres), size=60)
        steps = reach[beside] * (1 + rng.exponential(slack))
        options = centres[beside] + steps[:, None] * directions(rng, 60, centres.shape[1])
        room = (np.linalg.norm(options[:, None] - centres, axis=2) / reach).min(axis=1)
        centres = np.vstack([centres, options[np.minimum(room, 0.999).argmax()]])
    return centres


def with_background(rng: Random, data: Labelled, extra: int, margin: float = 0.1) -> Labelled:
    """With `extra` rows of noise, uniform over the data's box and a margin around it."""
    X, labels = data
    low, high = X.min(axis=0), X.max(axis=0)
    pad = margin * (high - low)
    noise = rng.uniform(low - pad, high + pad, (extra, X.shape[1]))
    return np.vstack([X, noise]), np.concatenate([labels, np.full(extra, NOISE)])


def embedded(rng: Random, data: Labelled, m: int | None, blur: float) -> Labelled:
    """A flat figure, turned at random in `m` columns and given the thickness `blur`."""
    X, labels = data
    own = X.shape[1]
    m = m or (own if rng.random() < 0.85 else count(rng, 3, 12))
    if m <= own:
        return (X @ rotation(rng, own) if rng.random() < 0.5 else X)[:, :m], labels
    depth = rng.normal(size=(len(X), m - own)) * blur / np.sqrt(m - own)
    return np.hstack([X, depth]) @ rotation(rng, m), labels
