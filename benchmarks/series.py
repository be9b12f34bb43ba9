"""Time warping beside tslearn and dtaidistance, and weighted latent classes beside StepMix."""

from functools import partial

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import silhouette_score

import whichk
from timing import Row, timed
from whichk.common.threads import using_threads
from whichk.geometry.models.latent_classes import fit_latent_classes
from whichk.geometry.space import make_space

KS = range(2, 11)


def shapes(n, steps):
    """Plateaus and ramps that start at different times."""
    rng, time = np.random.default_rng(0), np.linspace(0, 1, steps)
    along = (time - rng.uniform(0.1, 0.3, (n, 1))) / rng.uniform(0.3, 0.6, (n, 1))
    heights = np.choose(rng.integers(3, size=(n, 1)), [along**0, along, 1 - along])
    return 6 * heights * ((along > 0) & (along < 1)) + rng.normal(size=(n, steps))


def by_tslearn(X, radius):
    from tslearn.metrics import cdist_dtw

    return cdist_dtw(X, global_constraint="sakoe_chiba", sakoe_chiba_radius=radius, n_jobs=-1)


def by_dtaidistance(X, radius):
    from dtaidistance.dtw import distance_matrix_fast

    return distance_matrix_fast(X, window=radius + 1)


def warping():
    def ours(X, radius):
        settings = {"clusterer": "average", "criteria": ["silhouette"], "metric": f"dtw:{radius}"}
        return whichk.select_k(X, KS, **settings).curves["silhouette"].loc[KS].to_numpy()

    def loop(matrix, X, radius):
        distances = matrix(X, radius)
        model = partial(AgglomerativeClustering, metric="precomputed", linkage="average")
        fits = (model(k).fit_predict(distances) for k in KS)
        return [silhouette_score(distances, each, metric="precomputed") for each in fits]

    for n, steps in (300, 128), (1_200, 96):
        X, radius = shapes(n, steps), steps // 10
        seconds, values = timed(partial(ours, X, radius))
        own = make_space(X[:100], f"dtw:{radius}").matrix()
        for name, matrix in ("tslearn", by_tslearn), ("dtaidistance", by_dtaidistance):
            apart = np.abs(own - matrix(X[:100], radius)).max()
            their_seconds, theirs = timed(partial(loop, matrix, X, radius), most=3)
            check = f"distances within {apart:.0e}, silhouettes {np.abs(values - theirs).max():.0e}"
            work = f"DTW, average linkage, silhouettes, {n:,} × {steps}"
            yield Row(work, seconds, f"{name} and a loop", their_seconds, check)


def weighted_classes():
    from stepmix.stepmix import StepMix

    rng = np.random.default_rng(0)
    usual = rng.integers(4, size=(4, 12))[rng.integers(4, size=2_000)]
    X = np.where(rng.random(usual.shape) < 0.5, usual, rng.integers(4, size=usual.shape)) * 1.0
    weights = rng.gamma(4, 1 / 4, len(X))
    weights /= weights.mean()

    def ours():
        with using_threads(None):
            space = make_space(X, "gower", weights=weights)
            return [fit_latent_classes(space, k, 0).log_likelihood for k in (2, 3, 4)]

    def theirs():
        model = partial(
            StepMix, measurement="categorical", n_init=8, progress_bar=0, random_state=0
        )
        fits = (model(k).fit(X, sample_weight=weights) for k in (2, 3, 4))
        return [each.score(X, sample_weight=weights) * len(X) for each in fits]

    (seconds, fits), (their_seconds, their_fits) = timed(ours), timed(theirs, most=1)
    check = f"log-likelihoods at least {min(np.subtract(fits, their_fits)):+.3f} from its own"
    work = "weighted latent classes, 2,000 × 12, k = 2..4"
    yield Row(work, seconds, "StepMix, 8 starts", their_seconds, check)
