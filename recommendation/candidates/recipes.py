"""The ways to make a partition of a view, and the settings at which each is tried."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import numpy as np

from ...clusterers.genie import genie
from ...clusterers.kmeans import kmeans
from ...clusterers.linkage import WARD, merge_tree, ward
from ...clusterers.modes import modes
from ...clusterers.spectral import spectral
from ...common.base import Floats, Labels
from ...geometry.labels import encode
from ...geometry.models.latent_classes import fit_latent_classes
from ...geometry.models.leiden import leiden_labels
from ...geometry.models.mixtures import Covariance, Fit, MixtureRows
from ...geometry.neighbours.density import landscape, nearby, usual_density
from ...geometry.neighbours.graphs import affinities
from ...geometry.scatter import lloyd_steps
from ...geometry.space import Space

USUAL_K = 25  # up to here every k is tried; beyond, a ladder and those that the data point to
LADDER_STEP = 1.25  # the ratio of each k on that geometric ladder to the one before
LADDER_ROWS, GAP_ROWS = 8, 4  # the fewest rows in a mean cluster, on the ladder and at a gap
MOST_CROSSING = 0.55  # once this share of near neighbours is parted, nothing finer is tried
MIXTURE_AXES = 10  # the leading principal axes, to which mixtures are fitted
FEW_AXES = 4  # up to here, mixtures are cheap and many components can be told apart
EM_BUDGET = 48  # about a mixture's EM steps times its components, so that every k costs the same
TRIM = 0.2  # the share of the rows, the sparsest, that a trimmed recipe sets aside at first

Fitter = Callable[[Space, Sequence[float], int], Iterator[Labels]]


@dataclass(frozen=True)
class CandidateRecipe:
    """`fit(space, settings, seed)` yields a partition for each setting: a k, or a resolution."""

    clusterer: str
    fit: Fitter
    settings: Callable[[Space], Sequence[float]]
    for_shapes: bool = False  # of use only where the data have few dimensions
    by_resolution: bool = False


def usual_ks(space: Space, most: int = USUAL_K) -> range:
    """From 2, while a mean cluster has three rows or, up to k = 6, two."""
    return range(2, 1 + min(most, max(space.n // 3, min(space.n // 2, 6)), space.n - 1))


def crossing(space: Space, labels: Labels) -> float:
    """The share of the rows' nearest neighbours that lie in another cluster."""
    return float((labels[nearby(space, 4).rows] != labels[:, None]).mean())


def ward_gaps(space: Space) -> Floats:
    """From k = 1: the log of how much more it costs to merge k clusters than it did to get them."""
    costs = merge_tree(space, WARD).lengths[::-1]
    costs = np.log(costs + 1e-9 * costs[0] + 1e-300)
    return -np.diff(costs, prepend=costs[0])


def mode_gaps(space: Space, count: int) -> Floats:
    """From k = 1: the log of how much the k-th peak of density outweighs the next."""
    masses = np.log(np.sort(landscape(space, count).masses.clip(0))[::-1] + 0.2)
    return -np.diff(masses, prepend=masses[0])


def _widest(gaps: Floats, beyond: int, count: int) -> list[int]:
    """The ks at the widest gaps. Chance gaps shrink as k grows, so they are scaled up."""
    ks = np.arange(beyond + 1, len(gaps) // GAP_ROWS + 1)
    return ks[np.argsort(-gaps[ks - 1] * np.sqrt(ks), kind="stable")[:count]].tolist()


def _ward_ks(space: Space) -> list[int]:
    return [*usual_ks(space, 8), *_widest(ward_gaps(space), 8, 2)]


def _mode_ks(space: Space, count: int | None, most: int) -> list[int]:
    gaps = mode_gaps(space, count or usual_density(space))
    return [*usual_ks(space, most), *_widest(gaps, most, 2)]


def _many_ks(space: Space) -> list[int]:
    """The ladder, as far as its clusters keep neighbours together, and Ward's widest gaps."""
    rungs = (round(16 * LADDER_STEP**step) for step in range(1, 99))
    ladder = ward(space, list(takewhile(lambda k: k * LADDER_ROWS <= space.n, rungs)), 0)
    useful = [k for k, labels in ladder.items() if crossing(space, labels) < MOST_CROSSING]
    gaps = ward_gaps(space)
    smoothed = np.convolve(gaps, np.ones(3), "same")[: len(gaps)]  # touching clusters blur a gap
    return sorted({*useful, *_widest(gaps, 12, 3), *_widest(smoothed, USUAL_K, 2)})


def _by_k(clusterer: Callable[..., dict[int, Labels]], **options: object) -> Fitter:
    def fit(space: Space, settings: Sequence[float], seed: int) -> Iterator[Labels]:
        ks = [int(k) for k in settings]
        key = clusterer.__name__, *options.values(), seed
        known: dict[int, Labels] = space.cached(key, dict)  # mixtures start from these too
        if missing := [k for k in ks if k not in known]:
            known |= clusterer(space, missing, seed, **options)
        return (known.get(k, np.zeros(space.n, np.int32)) for k in ks)

    return fit


_kmeans, _spectral, _ward = _by_k(kmeans, restarts=4), _by_k(spectral), _by_k(ward)


def _kmeans_from_ward(space: Space, settings: Sequence[float], seed: int) -> Iterator[Labels]:
    """With many clusters, random starts leave some without a centre, and Ward's tree does not."""
    points = space.points.astype(np.float32)

    def assign(centroids: Floats) -> Labels:
        centres = centroids.astype(np.float32)
        return encode((points @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1))

    return (lloyd_steps(space.points, each, 3, assign) for each in _ward(space, settings, seed))


def _leiden(count: int, space: Space, settings: Sequence[float], seed: int) -> Iterator[Labels]:
    graph = affinities(space, int(np.clip(space.n // 8, 4, count)))
    for resolution in settings:
        labels = leiden_labels(graph, resolution, seed, iterations=2)
        yield labels
        if labels.max() * LADDER_ROWS > space.n or crossing(space, labels) > MOST_CROSSING:
            return


def mixture_ks(space: Space) -> range:
    return usual_ks(space, USUAL_K if space.m <= FEW_AXES else 11)


def mixture(space: Space, covariance: Covariance, k: int, seed: int) -> Fit:
    def fit() -> Fit:
        rows = space.cached(
            ("mixture rows", covariance),
            lambda: MixtureRows(space.points[:, :MIXTURE_AXES], covariance),
        )
        if k == 1:
            return rows.fit(np.zeros(space.n, np.int32), iterations=0)
        # Few components need more steps, being further from their start, and cost less.
        starts = (_kmeans, _spectral) if k <= 6 and covariance == "full" else (_kmeans,)
        steps = max(1, EM_BUDGET // (k + 1) - 1)
        tries = [rows.fit(next(each(space, [k], seed)), rows.m, steps, 1e-3) for each in starts]
        return min(tries, key=lambda each: each.bic)

    return space.cached(("recommended mixture", covariance, k, seed), fit)


def _gmm(
    covariance: Covariance, space: Space, settings: Sequence[float], seed: int
) -> Iterator[Labels]:
    return (mixture(space, covariance, int(k), seed).labels for k in settings)


def _latent_classes(space: Space, settings: Sequence[float], seed: int) -> Iterator[Labels]:
    """Until two more classes have not improved the fit."""
    bics = []
    for k in settings:
        fit = fit_latent_classes(space, int(k), seed, starts=2)
        bics.append(fit.bic)
        yield fit.labels
        if np.argmin(bics) < len(bics) - 2:
            return


def _up_to(most: int) -> Callable[[Space], range]:
    return partial(usual_ks, most=most)


def _modes(count: int | None, most: int) -> CandidateRecipe:
    settings = partial(_mode_ks, count=count, most=most)
    return CandidateRecipe("modes", _by_k(modes, neighbours=count), settings, count is not None)


def _communities(count: int, resolutions: Sequence[float]) -> CandidateRecipe:
    return CandidateRecipe(
        "leiden", partial(_leiden, count), lambda _: resolutions, by_resolution=True
    )


MANY, LATENT = "kmeans from ward", "latent classes"
RECIPES = {
    "kmeans": CandidateRecipe(
        "kmeans", _kmeans, lambda space: usual_ks(space, 25 if space.m < 9 else 16)
    ),
    "ward": CandidateRecipe("ward", _ward, _ward_ks),
    MANY: CandidateRecipe("kmeans", _kmeans_from_ward, _many_ks),
    "leiden": _communities(16, (0.03, 0.08, 0.17, 0.33, 0.6, 1, 1.7, 3, 5)),
    "fine leiden": _communities(7, (0.05, 0.3, 1.2, 3.5, 9)),
    "spectral": CandidateRecipe("spectral", _spectral, usual_ks),
    "modes": _modes(None, 10),
    "gmm": CandidateRecipe("gmm", partial(_gmm, "full"), mixture_ks),
    "tied gmm": CandidateRecipe("gmm", partial(_gmm, "tied"), mixture_ks),
    "trimmed spectral": CandidateRecipe("spectral", _by_k(spectral, trim=TRIM), _up_to(14), True),
    "fine modes": _modes(4, 10),
    "coarse modes": _modes(30, 10),
    "high modes": CandidateRecipe(
        "modes", _by_k(modes, rank="height", neighbours=6), _up_to(12), True
    ),
    "genie": CandidateRecipe("genie", _by_k(genie, gini=0.2), _up_to(12), True),
    "loose genie": CandidateRecipe("genie", _by_k(genie, gini=0.5), _up_to(12), True),
    "trimmed genie": CandidateRecipe("genie", _by_k(genie, gini=0.3, trim=TRIM), _up_to(12), True),
    LATENT: CandidateRecipe("latent_class", _latent_classes, _up_to(10)),  # of codes, not of a view
}
