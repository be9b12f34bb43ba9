"""Features that treat clusters as clouds around their means."""

import numpy as np

from ...common.base import Floats
from ...geometry.neighbours.density import nearby
from ...geometry.neighbours.spectrum import spectrum, usual_neighbours
from ...geometry.space import Space
from ...geometry.stacks import Stack
from ...geometry.valleys import Shapes
from ..candidates.recipes import USUAL_K
from .common import Features

SILHOUETTE_ROWS = 128


def compactness(space: Space, stack: Stack) -> Features:
    """Calinski-Harabasz and the silhouette."""
    n, ks = space.n, stack.ks
    centred = space.points - space.points.mean(axis=0)
    between = stack.total((stack.cluster_sums(centred) ** 2).sum(axis=1) / stack.sizes)
    within = (1 - between / np.vdot(centred, centred)).clip(1e-9, 1 - 1e-9)
    widths = silhouettes(space, stack)
    return {
        "+calinski_harabasz": np.log((1 - within) / within * (n - ks + 1) / (ks - 1).clip(1)),
        "+silhouette": 4 * widths.mean(axis=1),
        "low silhouette": 4 * np.partition(widths, len(widths.T) // 10)[:, len(widths.T) // 10],
        "misplaced": np.log((widths < 0).mean(axis=1) + 0.005),
        "+tightness": -np.log(within),
    }


def likelihoods(stack: Stack, shape: Shapes) -> Features:
    """Classification likelihoods with BIC's penalty, under full, tied and spherical covariances."""
    n, m, ks = stack.n, shape.means.shape[1], stack.ks
    volumes = np.linalg.slogdet(shape.covariances)[1] / 2
    round_volumes = m * np.log(np.trace(shape.covariances, axis1=1, axis2=2) / m) / 2
    pooled = np.linalg.slogdet(stack.total(shape.covariances * stack.sizes[:, None, None]) / n)[1]
    log_priors = stack.mean_by_row(np.log(stack.sizes / n))
    penalty = (ks - 1) * np.log(n) / (2 * n)
    scores = {
        "free": log_priors - stack.mean_by_row(volumes) - penalty * (m + 1) * (m + 2) / 2,
        "tied": log_priors - pooled / 2 - penalty * (m + 1),
        "round": log_priors - stack.mean_by_row(round_volumes) - penalty * (m + 2),
    }
    best = max(score.max() for score in scores.values())
    features = {
        "elongation": np.log(stack.mean_by_row(round_volumes - volumes).clip(0) / m + 0.02),
        "width range": np.log1p((stack.most(round_volumes) - stack.least(round_volumes)) / m),
    }
    for name, score in scores.items():
        features[f"+{name} likelihood"] = np.arcsinh(10 * (score - score[0]))
        features[f"{name} shortfall"] = -np.log1p(n * (score.max() - score) / 5)
        features[f"{name} against all"] = -np.log(best - score + 0.01)
    return features


def silhouettes(space: Space, stack: Stack) -> Floats:
    """[partition, row]: the silhouette widths of the first rows, which are in random order."""
    rows = np.arange(min(space.n, SILHOUETTE_ROWS))
    means = stack.cluster_sums(space.distances_to(rows)(np.arange(space.n)))
    own = stack.clusters[:, rows]
    inside = means[own, rows] / np.maximum(stack.sizes[own] - 1, 1)
    means /= stack.sizes[:, None]
    means[own, rows] = 1e30
    outside = np.array([part.min(axis=0) for part in np.split(means, stack.starts[1:])])
    widths = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)
    return np.where((stack.sizes[own] > 1) & (stack.ks[:, None] > 1), widths, 0)


def profiles(space: Space, points: Floats, stack: Stack, shape: Shapes) -> Features:
    """Whether clusters are hollow or long-tailed, differ in density, and follow the spectrum."""
    means, sizes = shape.means, stack.sizes
    norms = (points**2).sum(axis=1, keepdims=True)
    levels = np.log(nearby(space, 12).distances.mean(axis=1, keepdims=True))
    sums = stack.cluster_sums(np.hstack([norms**2, levels - levels.mean(), norms * points]))
    sums /= sizes[:, None]
    covariances = shape.squares / sizes[:, None, None]
    spreads, offsets = np.trace(covariances, axis1=1, axis2=2), (means**2).sum(axis=1)
    # Each cluster's mean of ‖x − mean‖⁴, expanded into sums that one pass has gathered.
    along = np.einsum("ca,cab,cb->c", means, covariances, means)
    fourth = sums[:, 0] - 4 * (sums[:, 2:] * means).sum(axis=1) + 4 * along
    fourth += 2 * offsets * spreads + 3 * offsets**2
    if_gaussian = spreads**2 + 2 * np.einsum("cab,cab->c", covariances, covariances)
    kurtosis = 3 * np.log(((fourth + 1e-13) / (if_gaussian + 1e-13)).clip(0.3, 5))

    vectors = spectrum(space, usual_neighbours(space.n), USUAL_K + 1).vectors
    leading = np.arange(vectors.shape[1]) < stack.ks[stack.owners, None]
    followed = stack.total((stack.cluster_sums(vectors) ** 2 * leading).sum(axis=1) / sizes)
    return {
        "least kurtosis": stack.least(kurtosis),
        "most kurtosis": stack.most(kurtosis),
        "mean kurtosis": stack.mean_by_row(kurtosis),
        "+gaussianity": -stack.mean_by_row(np.abs(kurtosis)),
        "density contrast": 3 * stack.mean_by_row(sums[:, 1] ** 2) / (levels.var() + 1e-3),
        "sparsest cluster": stack.most(sums[:, 1]),
        "+spectral fit": -np.log(1.01 - followed / stack.ks.clip(None, vectors.shape[1])),
    }
