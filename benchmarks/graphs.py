"""The neighbour graph, Leiden, HDBSCAN and latent classes, beside the libraries made for each.

The peers are igraph, pynndescent, fast_hdbscan and stepmix. Each is imported where it is used.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from timing import Row, data, timed
from whichk.clusterers.density import hdbscan
from whichk.clusterers.leiden import leiden
from whichk.common.threads import using_threads
from whichk.geometry.models.latent_classes import fit_latent_classes
from whichk.geometry.models.leiden import leiden_labels, modularity_of
from whichk.geometry.neighbours.graphs import affinities, fuzzy_union, neighbours
from whichk.geometry.neighbours.searching import Neighbours
from whichk.geometry.space import make_space

RESOLUTIONS = [0.1, 0.2, 0.4, 0.6, 0.8, 1.0, 1.5, 2.0]
OTHERS = 14  # neighbours, not counting the row itself


def noisy_subspace(n, m, k=20, rank=24):
    """Clusters that touch, on `rank` orthonormal axes, with faint noise in every column."""
    rng = np.random.default_rng(0)
    scores = 0.9 * rng.normal(size=(k, rank))[rng.integers(k, size=n)] + rng.normal(size=(n, rank))
    return scores @ np.linalg.qr(rng.normal(size=(m, rank)))[0].T + 0.1 * rng.normal(size=(n, m))


def recall(X, found):
    rows = np.arange(0, len(X), 1 + len(X) // 1_000)
    true = NearestNeighbors().fit(X).kneighbors(X[rows], found.shape[1] + 1)[1][:, 1:]
    return (found[rows, :, None] == true[:, None]).any(axis=2).mean()


def by_igraph(graph, resolutions):
    import igraph

    edges = sparse.triu(graph).tocoo()
    network = igraph.Graph(graph.shape[0], np.column_stack([edges.row, edges.col]))
    communities = partial(network.community_leiden, "modularity", edges.data.tolist())
    return {each: np.array(communities(each).membership) for each in resolutions}


def by_pynndescent(X):
    from pynndescent import NNDescent

    rows, distances = NNDescent(X, n_neighbors=OTHERS + 1).neighbor_graph
    return Neighbours(rows[:, 1:], distances[:, 1:].astype(float))


def worst_ratio(graph, ours, theirs):
    return min(modularity_of(graph, ours[r], r) / modularity_of(graph, theirs[r], r) for r in ours)


def leiden_at_scale(n=70_000):
    X = noisy_subspace(n, 45)

    def ours(X):
        with using_threads(None):
            return (space := make_space(X)), leiden(space, RESOLUTIONS, 0)

    def theirs(X):
        return (near := by_pynndescent(X)), by_igraph(fuzzy_union(near), RESOLUTIONS)

    theirs(X[:5_000])  # so that its compiling is not timed
    seconds, (space, fits) = timed(partial(ours, X), most=2)
    their_seconds, (near, their_fits) = timed(partial(theirs, X), most=1)
    check = (
        f"recall {recall(X, neighbours(space, OTHERS).rows):.3f} against "
        f"{recall(X, near.rows):.3f}; modularity at least "
        f"{worst_ratio(affinities(space), fits, their_fits):.4f} of igraph's"
    )
    work = f"graph and 8 Leiden resolutions, {n:,} × 45"
    yield Row(work, seconds, "pynndescent, igraph", their_seconds, check)


def leiden_on_real_graphs(folder):
    """`folder` has tables named *.csv.gz, with a column `label`. Small ones are skipped."""
    ours, theirs, ratios = 0.0, 0.0, []
    leiden_labels(affinities(make_space(noisy_subspace(100, 45))), 1.0, 0)
    for path in sorted(Path(folder).glob("*.csv.gz")) if folder else []:
        table = pd.read_csv(path).drop(columns="label").select_dtypes("number").dropna()
        if len(table) >= 500 and table.shape[1]:
            graph = affinities(space := make_space(table.to_numpy(float)))
            seconds, fits = timed(partial(leiden, space, RESOLUTIONS, 0), most=1)
            their_seconds, their_fits = timed(partial(by_igraph, graph, RESOLUTIONS), most=1)
            ours, theirs = ours + seconds, theirs + their_seconds
            ratios += [worst_ratio(graph, {r: fits[r]}, their_fits) for r in RESOLUTIONS]
    if ratios:
        check = f"modularity {np.mean(ratios):.4f} of igraph's, and {min(ratios):.4f} at worst"
        work = f"8 Leiden resolutions on {len(ratios) // len(RESOLUTIONS)} real graphs"
        yield Row(work, ours, "igraph", theirs, check)


def graph_recall(n=50_000):
    def ours(X):
        with using_threads(None):
            return neighbours(make_space(X), OTHERS).rows

    by_pynndescent(noisy_subspace(5_000, 45))
    for name, X in {
        "touching clusters": noisy_subspace(n, 45),
        "noise": data("noise", n, 45),
        "a plane": data("noise", n, 2),
    }.items():
        seconds, rows = timed(partial(ours, X), most=1)
        their_seconds, near = timed(partial(by_pynndescent, X), most=1)
        check = f"recall {recall(X, rows):.3f} against {recall(X, near.rows):.3f}"
        work = f"neighbour graph, {name}, {n:,} × {X.shape[1]}"
        yield Row(work, seconds, "pynndescent", their_seconds, check)


def by_hdbscan(X):
    with using_threads(None):
        return hdbscan(make_space(X), [100], 0, min_samples=5)[100]


def hdbscan_at_scale(n=60_000):
    from fast_hdbscan import HDBSCAN

    # Its min_samples leaves out the row itself, where ours and scikit-learn's count it.
    theirs = HDBSCAN(min_cluster_size=100, min_samples=4).fit_predict
    for name, X in (
        ("blobs", data("blobs", n, 50)),
        ("touching clusters", noisy_subspace(n, 50)),
        ("blobs", data("blobs", n, 2)),
    ):
        by_hdbscan(X[:9_000]), theirs(X[:5_000])
        seconds, labels = timed(partial(by_hdbscan, X), most=1)
        their_seconds, their_labels = timed(partial(theirs, X), most=1)
        check = f"ARI {adjusted_rand_score(labels, their_labels):.4f}"
        work = f"HDBSCAN, {name}, {n:,} × {X.shape[1]}"
        yield Row(work, seconds, "fast_hdbscan", their_seconds, check)


def latent_classes(folder):
    """`folder` has carcinoma.csv, gss82.csv and election.csv, the items of poLCA's examples."""
    from stepmix.stepmix import StepMix

    def ours(X):
        with using_threads(None):
            space = make_space(X, "gower")
            return [fit_latent_classes(space, k, 0).log_likelihood for k in (2, 3, 4)]

    def theirs(X):
        model = partial(StepMix, measurement="categorical_nan", n_init=8, progress_bar=0)
        return [model(k, random_state=0).fit(X).score(X) * len(X) for k in (2, 3, 4)]

    for name in ("carcinoma", "gss82", "election") if folder else ():
        codes = pd.read_csv(Path(folder) / f"{name}.csv").apply(lambda each: each.factorize()[0])
        X = codes.where(codes >= 0).to_numpy(float)
        seconds, fits = timed(partial(ours, X), most=2)
        their_seconds, their_fits = timed(partial(theirs, X), most=1)
        check = f"log-likelihoods at least {min(np.subtract(fits, their_fits)):+.3f} from its own"
        work = f"latent classes, {name}, k = 2..4"
        yield Row(work, seconds, "StepMix, 8 starts", their_seconds, check)
