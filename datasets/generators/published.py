"""Simulation designs from the literature. The recommendation is never trained on them."""

from typing import Annotated, Literal

import numpy as np

from ...common.base import NOISE, Floats, InputError, derive_seed
from ...common.options import Count, Share, Within
from . import draws
from .draws import Random, Size
from .registry import Labelled, register_generator

published = register_generator(family="published")


@published
def tibshirani_null(rng: Random) -> Labelled:
    """Tibshirani, Walther and Hastie 2001 (a): 200 uniform rows in 10 columns."""
    return draws.one_cluster(rng.random((200, 10)))


@published
def tibshirani_three(rng: Random) -> Labelled:
    """Tibshirani, Walther and Hastie 2001 (b): three clusters in 2 columns."""
    centres, sizes = [(0, 0), (0, 5), (5, -3)], [25, 25, 50]
    return draws.stack([rng.normal(centre, 1, (n, 2)) for centre, n in zip(centres, sizes)])


def _four_apart(rng: Random, m: int, variance: float) -> Labelled:
    """Drawn again until no two rows of different clusters are within 1 of each other."""
    while True:
        centres = rng.normal(0, np.sqrt(variance), (4, m))
        X, labels = draws.stack([rng.normal(c, 1, (rng.choice([25, 50]), m)) for c in centres])
        if np.linalg.norm(X[:, None] - X, axis=2)[labels[:, None] != labels].min() >= 1:
            return X, labels


@published
def tibshirani_four_3d(rng: Random) -> Labelled:
    """Tibshirani, Walther and Hastie 2001 (c): four random clusters in 3 columns."""
    return _four_apart(rng, 3, 5)


@published
def tibshirani_four_10d(rng: Random) -> Labelled:
    """Tibshirani, Walther and Hastie 2001 (d): four random clusters in 10 columns."""
    return _four_apart(rng, 10, 1.9)


@published
def tibshirani_elongated(rng: Random) -> Labelled:
    """Tibshirani, Walther and Hastie 2001 (e): two long clusters on a diagonal in 3 columns."""
    line = np.linspace(-0.5, 0.5, 100)[:, None]
    return draws.stack([line + shift + rng.normal(0, 0.1, (100, 3)) for shift in (0, 10)])


@published
def milligan_cooper(
    rng: Random,
    *,
    n: Size = 50,
    m: Size = None,
    k: Size = None,
    density: Literal["equal", "small", "large"] | None = None,
) -> Labelled:
    """Milligan and Cooper 1985: truncated Gaussians that do not overlap in the first column.

    With the density "small" one cluster has 10% of the rows, and with "large" 60%.
    """
    n = n or 50
    m, k = m or int(rng.choice([4, 6, 8])), k or min(n, int(rng.integers(2, 6)))
    shares = {"equal": 1 / k, "small": 0.1, "large": 0.6}
    share = shares[density or str(rng.choice(list(shares)))]
    own = n if k == 1 else min(max(round(share * n), 1), n - k + 1)
    sizes = [own, *(len(part) for part in np.array_split(range(n - own), max(k - 1, 1)))][:k]
    lengths = rng.uniform(10, 40, (k, m))  # a cluster spans three deviations
    deviations = lengths / 3
    gaps = rng.uniform(0.25, 0.75, k - 1) * (deviations[:-1, 0] + deviations[1:, 0])
    first = np.append(0, np.cumsum(lengths[:-1, 0] + gaps))
    starts = rng.uniform(0, 2 / 3 * (first[-1] + lengths[-1, 0]), (k, m))
    starts[:, 0] = first
    return draws.stack(
        [
            start + deviation * (1.5 + _truncated(rng, size, m))
            for start, deviation, size in zip(starts, deviations, rng.permutation(sizes))
        ]
    )


def _truncated(rng: Random, n: int, m: int) -> Floats:
    """Standard normal values within 1.5 of 0, by rejection sampling."""
    values = rng.normal(size=(n, m))
    while (outside := np.abs(values) > 1.5).any():
        values[outside] = rng.normal(size=outside.sum())
    return values


WINDOW, MARGIN = 50, 3  # the side of the cube that holds the rows, and the centres' way from it


@published
def arbelaitz(
    rng: Random,
    *,
    m: Count = 2,
    k: Count = 4,
    overlap: bool = False,
    density: Annotated[float, Within(1, 1000)] = 1.0,
    noise: Share = 0.0,
    size: Count = 100,
) -> Labelled:
    """After Arbelaitz et al. 2013: round Gaussians that cross overlap, density and noise.

    Each cluster has `size` rows, and the first `density` times as many in the same volume. Each
    centre is 10 deviations from its nearest, or 3 with `overlap`. `noise` adds that share of rows,
    uniform in the window.
    """
    # The cells of a design share their seeds, yet a test counts them as independent datasets.
    cell = f"{m} {k} {overlap} {density} {noise} {size}"
    rng = np.random.default_rng(derive_seed(int(rng.integers(2**31)), cell))
    centres = _chained(rng, k, m, 3 if overlap else 10)
    sizes = [round(size * density)] + [size] * (k - 1)
    X, labels = draws.stack([rng.normal(c, 1, (n, m)) for c, n in zip(centres, sizes)])
    stray = rng.uniform(0, WINDOW, (round(noise * len(X)), m))
    return np.concatenate([X, stray]), np.append(labels, np.full(len(stray), NOISE))


def _chained(rng: Random, k: int, m: int, apart: float) -> Floats:
    """Centres in the window, each `apart` from an earlier one and no nearer to any."""
    centres = rng.uniform(MARGIN, WINDOW - MARGIN, (1, m))
    misses = 0
    while len(centres) < k:
        direction = rng.normal(size=m)
        centre = rng.choice(centres) + apart * direction / np.linalg.norm(direction)
        is_inside = np.abs(centre - WINDOW / 2).max() <= WINDOW / 2 - MARGIN
        if is_inside and np.linalg.norm(centres - centre, axis=1).min() > apart - 1e-9:
            centres, misses = np.vstack([centres, centre]), 0
        elif (misses := misses + 1) > 2_000:
            raise InputError(f"{k} clusters do not fit. Lower dataset.k or raise dataset.m.")
    return centres
