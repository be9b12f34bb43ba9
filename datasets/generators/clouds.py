"""Convex clusters: round, stretched, lopsided, crowded or lost in noise."""

import numpy as np

from ...common.base import Floats, Indices
from . import draws
from .draws import Positive, Random, Size, arrange, between, count
from .registry import Labelled, register_generator


def _sizes_and_columns(
    rng: Random, n: int | None, m: int | None, k: int | None, each: int = 18
) -> tuple[Indices, int]:
    k = draws.clusters(rng, n, k)
    return draws.sizes(rng, draws.rows(rng, n, k, each), k), draws.columns(rng, m)


def gaussians(
    rng: Random, sizes: Indices, m: int, widths: float = 1, ratio: float = 1
) -> list[Floats]:
    """Clouds whose widths differ by up to `widths`, each stretched by up to `ratio`."""
    clouds = [rng.normal(size=(size, m)) * widths ** rng.random() for size in sizes]
    if ratio == 1:
        return clouds
    return [cloud @ draws.stretch(rng, m, ratio ** rng.uniform(0.3, 1)) for cloud in clouds]


@register_generator(family="round")
def blobs(
    rng: Random, *, n: Size = None, m: Size = None, k: Size = None, separation: Positive = None
) -> Labelled:
    """Round Gaussian clusters, well apart."""
    sizes, m = _sizes_and_columns(rng, n, m, k, each=10)
    clouds = gaussians(rng, draws.sizes(rng, sizes.sum(), len(sizes), rng.choice([1, 2])), m)
    return arrange(rng, clouds, separation or between(rng, 2.5, 6 + m / 2))


@register_generator(family="round")
def scattered(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Round Gaussian clusters at uniformly random centres, so some are unusually near."""
    sizes, m = _sizes_and_columns(rng, n, m, k)
    centres = np.zeros((1, m))
    side, least = between(rng, 5, 14) * len(sizes) ** (1 / m), rng.uniform(3.2, 6)
    while len(centres) < len(sizes):
        centre = rng.uniform(-side / 2, side / 2, m)
        if np.linalg.norm(centres - centre, axis=1).min() > least:
            centres = np.vstack([centres, centre])
        side *= 1.001
    clouds = gaussians(rng, sizes, m, rng.choice([1, 1.5]))
    return draws.stack([0.9 * cloud + centre for cloud, centre in zip(clouds, centres)])


@register_generator(family="crowded")
def overlapping(
    rng: Random, *, n: Size = None, m: Size = None, k: Size = None, separation: Positive = None
) -> Labelled:
    """Gaussian clusters that run into each other."""
    sizes, m = _sizes_and_columns(rng, n, m, k, each=50)
    clouds = gaussians(rng, sizes, m, rng.choice([1, 1.6]), rng.choice([1, 1, 2.5]))
    return arrange(rng, clouds, separation or rng.uniform(1.35, 2.3))


@register_generator(family="crowded")
def lattice(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Gaussian or square clusters in rows and columns, which may touch."""
    k, m = draws.clusters(rng, n, k), m or int(rng.choice([2, 2, 2, 3]))
    sizes = draws.sizes(rng, draws.rows(rng, n, k, 40), k, rng.choice([1, 1, 2]))
    side = k if rng.random() < 0.15 else max(2, int(np.ceil(k ** (1 / m))))
    centres = np.zeros((k, m))
    for j in range(min(m, k.bit_length())):
        centres[:, j] = np.arange(k) // side**j % side
    kind = rng.integers(4)
    if kind == 0:  # squares, apart by a few times the spacing of their rows
        width = max(0.5, 1 - rng.uniform(1.5, 3) / sizes.min() ** (1 / m))
        clouds = [rng.random((size, m)) * width for size in sizes]
    elif kind == 1:  # diamonds or discs that touch
        clouds = [draws.ball(rng, size, m) for size in sizes]
        if m == 2 and rng.random() < 0.5:
            clouds = [rng.uniform(-0.5, 0.5, (size, 2)) @ [[1, 1], [1, -1]] for size in sizes]
        centres *= rng.uniform(2, 2.3)
    else:
        clouds = gaussians(rng, sizes, m)
        centres *= between(rng, 3.3, 9)
    return draws.stack([cloud + centre for cloud, centre in zip(clouds, centres)])


@register_generator(family="uneven")
def unbalanced(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Gaussian clusters of very different sizes."""
    k = draws.clusters(rng, n, k, 12)
    powers = rng.permutation(np.linspace(0, 1, k))
    weights = between(rng, 5, 60) ** (powers.round() if rng.random() < 0.5 else powers)
    sizes = draws.apportion(draws.rows(rng, n, k, 70, 3000), weights)
    clouds = gaussians(rng, sizes, draws.columns(rng, m), rng.choice([1, 2]), rng.choice([1, 2]))
    return arrange(rng, clouds, between(rng, 2.3, 6))


@register_generator(family="uneven")
def varied(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Gaussian clusters of very different widths."""
    sizes, m = _sizes_and_columns(rng, n, m, draws.clusters(rng, n, k, 12), each=35)
    clouds = gaussians(rng, sizes, m, between(rng, 3, 12), rng.choice([1, 1, 2]))
    return arrange(rng, clouds, between(rng, 1.4, 4))


@register_generator(family="uneven")
def nested(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Groups of clusters. The answer is the number of clusters, not of groups."""
    sizes, m = _sizes_and_columns(rng, n, m, k or min(count(rng, 3, 20), n or 20), each=25)
    clouds = gaussians(rng, sizes, m, rng.choice([1, 2]), rng.choice([1, 2]))
    groups = min(count(rng, 2, len(sizes) // 2), len(sizes))
    cuts = [0, *np.sort(rng.permutation(len(sizes) - 1)[: groups - 1] + 1), len(sizes)]
    separation = between(rng, 1.55, 4)
    parts = [arrange(rng, clouds[a:b], separation)[0] for a, b in zip(cuts, cuts[1:])]
    X = arrange(rng, [part - part.mean(axis=0) for part in parts], between(rng, 3, 7))[0]
    return X, np.repeat(np.arange(len(sizes)), sizes)


@register_generator(family="uneven")
def families(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Plain clusters in groups far apart, which may all be laid out alike."""
    k = k or min(count(rng, 2, 5) * count(rng, 2, 5), n or 25)
    sizes = draws.sizes(rng, draws.rows(rng, n, k, 20, 1200), k)
    m, groups = m or count(rng, 2, 50), max(1, round(k**0.5 * rng.uniform(0.7, 1.2)))
    each = -(-k // groups)

    def layout(points: int) -> Floats:
        if m >= points and rng.random() < 0.3:
            return np.eye(points, m) / 2**0.5
        return arrange(rng, [np.zeros((1, m))] * points, 0.5)[0]

    alike, separation = rng.random() < 0.4, between(rng, 4.5, 14)
    layouts = [layout(each)] * groups if alike else [layout(each) for _ in range(groups)]
    reach = max(np.ptp(one, axis=0).max() for one in layouts) * between(rng, 2.5, 25)
    centres = (reach * layout(groups)[:, None] + layouts).reshape(-1, m) * separation
    return draws.stack([cloud + at for cloud, at in zip(gaussians(rng, sizes, m), centres)])


@register_generator(family="stretched")
def elongated(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Long Gaussian clusters that all lie the same way."""
    sizes, m = _sizes_and_columns(rng, n, m or max(2, draws.columns(rng, m, 16)), k, each=35)
    X, labels = arrange(rng, gaussians(rng, sizes, m, rng.choice([1, 1.5])), between(rng, 2, 6))
    return X @ draws.stretch(rng, m, between(rng, 2, 10)), labels


@register_generator(family="stretched")
def mixture(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Gaussian clusters, each with a covariance of its own."""
    sizes, m = _sizes_and_columns(rng, n, m, k, each=30)
    clouds = gaussians(rng, sizes, m, rng.choice([1, 2]), between(rng, 2, 12))
    return arrange(rng, clouds, between(rng, 1.6, 4))


@register_generator(family="tailed")
def heavy_tailed(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Student t clusters, with rows far from any centre."""
    sizes, m = _sizes_and_columns(rng, n, m, k, each=35)
    clouds = gaussians(rng, sizes, m, rng.choice([1, 2]), rng.choice([1, 3]))
    X, labels = arrange(rng, clouds, between(rng, 2.2, 6))
    freedom = between(rng, 2, 7)
    tails = 1 / np.sqrt(rng.chisquare(freedom, (len(X), 1)) / freedom)
    return X + np.concatenate(clouds) * (tails - 1), labels


@register_generator(family="lopsided")
def skewed_clusters(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Clusters with a sharp edge and a long tail."""
    sizes, m = _sizes_and_columns(rng, n, m, k, each=35)
    shape = between(rng, 1, 5)
    clouds = [rng.gamma(shape, size=(size, m)) - shape for size in sizes]
    if rng.random() < 0.6:
        clouds = [cloud @ draws.stretch(rng, m, between(rng, 1, 3)) for cloud in clouds]
    return arrange(rng, clouds, between(rng, 1.8, 4.5))


@register_generator(family="irregular")
def lumpy(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Clusters that are each made of several Gaussians, too close to count apart."""
    sizes, m = _sizes_and_columns(rng, n, m, draws.clusters(rng, n, k, 15), each=45)
    clouds = [draws.lumps(rng, size, m) for size in sizes]
    return arrange(rng, clouds, between(rng, 1.7, 4))


@register_generator(family="irregular")
def warped(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Gaussian clusters, bent and squeezed by a smooth map."""
    sizes, m = _sizes_and_columns(rng, n, m or max(2, draws.columns(rng, m, 20)), k, each=40)
    clouds = gaussians(rng, sizes, m, 1.5, between(rng, 1.2, 4))
    X, labels = arrange(rng, clouds, between(rng, 1.8, 4))
    for _ in range(count(rng, 2, 6)):
        waves = draws.directions(rng, m, m) / between(rng, 2, 5)
        shear = rng.uniform(0.3, 0.7) / np.linalg.norm(waves[0])
        X = X + shear * np.sin(X @ waves.T + rng.uniform(0, 6.3, m)) @ draws.rotation(rng, m)
    return X, labels


@register_generator(family="even")
def solids(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Boxes and balls of even density."""
    sizes, m = _sizes_and_columns(
        rng, n, m or draws.columns(rng, m, 10), draws.clusters(rng, n, k, 12), 40
    )
    clouds, ratio = [], rng.choice([1, 2, 5])
    for size in sizes:
        cloud = draws.ball(rng, size, m) if rng.random() < 0.6 else rng.uniform(-1, 1, (size, m))
        clouds.append(cloud @ draws.stretch(rng, m, ratio ** rng.random()) * size ** (1 / m))
    return arrange(rng, clouds, between(rng, 2, 3.5))


@register_generator(family="noisy")
def noisy_blobs(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Gaussian clusters in uniform background noise."""
    k = draws.clusters(rng, n, k)
    n = draws.rows(rng, n, k, 60, 2500)
    extra = min(int(n * between(rng, 0.03, 0.45)), n - k)
    sizes, m = draws.sizes(rng, n - extra, k), draws.columns(rng, m, 16)
    clouds = gaussians(rng, sizes, m, rng.choice([1, 2]), rng.choice([1, 4]))
    data = arrange(rng, clouds, between(rng, 2.2, 6))
    return draws.with_background(rng, data, extra, rng.uniform(0, 0.3))


@register_generator(family="noisy")
def outliers(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """Gaussian clusters, and a few rows far from them all."""
    sizes, m = _sizes_and_columns(rng, n, m, k or min(count(rng, 1, 10), n or 10), each=40)
    extra = min(count(rng, 1, 15), sizes.max() // 5)
    sizes[sizes.argmax()] -= extra
    data = arrange(rng, gaussians(rng, sizes, m, 1.5, rng.choice([1, 3])), between(rng, 2, 5))
    return draws.with_background(rng, data, extra, between(rng, 0.3, 5))


@register_generator(family="round")
def few_rows(rng: Random, *, n: Size = None, m: Size = None, k: Size = None) -> Labelled:
    """A handful of rows in each of a few clusters, or in none."""
    k = k or min(count(rng, 1, 6), n or 6)
    sizes = draws.apportion(n or max(5, k * count(rng, 2, 20)), 2 ** rng.random(k), 2)
    clouds = gaussians(rng, sizes, draws.columns(rng, m, 20), rng.choice([1, 1.5]))
    return arrange(rng, clouds, between(rng, 3, 15) * max(1, 4 / sizes.mean()))
