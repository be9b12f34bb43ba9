"""Every clusterer, reader and measure, to find whatever is slower than it should be."""

import tempfile
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn import cluster, mixture

import whichk
from against_peers import on_all_cores
from default_run import touching
from timing import Row, data, in_r, r_row, timed
from whichk.clusterers.gmm import PEAK_ROWS
from whichk.datasets import DatasetSpec, load
from whichk.geometry.models.mixtures import MixtureRows

KS = range(2, 11)


def partitions(X, clusterer, **more):
    return whichk.select_k(X, KS, clusterer=clusterer, criteria=[], **more)


def topics(n, m, seed=0):
    """Sparse word counts of documents on five topics."""
    rng = np.random.default_rng(seed)
    words = (rng.zipf(1.3, (n, 80)) + (np.arange(n) % 5)[:, None] * 50) % m
    return sparse.csr_matrix(
        (np.ones(words.size), (np.repeat(np.arange(n), 80), words.ravel())), (n, m)
    )


def clusterers():
    X = data("blobs", 5_000, 12, 5, seed=1)

    def by_scipy(method):
        tree = linkage(X, method)
        return [fcluster(tree, k, "maxclust") for k in KS]

    def each_k(kind, points=X, **params):
        return [kind(k, random_state=0, **params).fit_predict(points) for k in KS]

    peers = {
        name: ("scipy", partial(by_scipy, name))
        for name in ("ward", "single", "complete", "average")
    }
    peers["spectral"] = (
        "scikit-learn",
        lambda: each_k(cluster.SpectralClustering, affinity="nearest_neighbors"),
    )
    peers["hdbscan"] = "scikit-learn, one setting", lambda: cluster.HDBSCAN().fit(X)
    peers["dbscan"] = (
        "scikit-learn, 10 radii",
        lambda: [cluster.DBSCAN(e).fit(X) for e in np.linspace(2, 6, 10)],
    )
    for name, (peer, work) in peers.items():
        ours = timed(partial(partitions, X, name), 1)[0]
        yield Row(f"{name}, 5,000 × 12, k = 2..10", ours, peer, timed(work, 1)[0])
    for name in ("genie", "modes"):
        yield Row(f"{name}, 5,000 × 12, k = 2..10", timed(partial(partitions, X, name), 1)[0])
    ours = timed(partial(partitions, X, "kmedoids"), 1)[0]
    call = """{d <- dist(X)
        sapply(2:10, function(k) pam(d, k, variant = "faster", nstart = 3)$objective[2])}"""
    yield r_row(
        "kmedoids, 5,000 × 12, k = 2..10", ours, "R's pam", in_r("cluster", X, call)[0], str
    )
    counts = topics(20_000, 30_000)
    ours = timed(partial(partitions, counts, "kmeans"), 1)[0]
    theirs = timed(lambda: each_k(cluster.KMeans, counts, n_init=10), 1)[0]
    yield Row("kmeans, sparse 20,000 × 30,000, k = 2..10", ours, "scikit-learn", theirs)


def mixtures():
    """Ours makes two starts on up to 5,000 rows, and stops at a gain of 1e-4 a row."""
    cases = {
        "5,000 × 12, blobs": data("blobs", 5_000, 12, 5, seed=1),
        "12,000 × 20, touching": touching(12_000, 20),
    }
    for name, X in cases.items():
        ours, found = timed(partial(whichk.select_k, X, KS, clusterer="gmm", criteria=[]))
        own = [MixtureRows(X).fit(found.labels(k)).log_likelihood / len(X) for k in KS]
        efforts = {
            "as many starts and as precise": {"n_init": 1 + (len(X) <= PEAK_ROWS), "tol": 1e-4},
            "its defaults": {},
        }
        for effort, settings in efforts.items():

            def fit(k, X=X, settings=settings):
                return mixture.GaussianMixture(k, random_state=0, **settings).fit(X).lower_bound_

            seconds, theirs = timed(partial(on_all_cores, fit, KS))
            gain = np.median(np.subtract(own, theirs))
            check = f"median log-likelihood a row {gain:+.3f} from its own"
            yield Row(f"gmm, {name}, k = 2..10", ours, f"scikit-learn, {effort}", seconds, check)


def readers():
    table = pd.DataFrame(data("blobs", 200_000, 32)).add_prefix("x")
    formats = {
        "csv": (partial(table.round(6).to_csv, index=False), pd.read_csv),
        "parquet": (table.to_parquet, pd.read_parquet),
        "xlsx": (partial(table[:5_000].to_excel, index=False), pd.read_excel),
    }
    with tempfile.TemporaryDirectory() as folder:
        for suffix, (write, read) in formats.items():
            write(path := f"{folder}/table.{suffix}")
            ours, dataset = timed(partial(load, DatasetSpec(path=path), "euclidean"), 1)
            work = f"reading {suffix}, {dataset.X.shape[0]:,} × 32"
            yield Row(work, ours, "pandas, with no checks", timed(partial(read, path), 1)[0])


def measures():
    """`criteria=all` on each shape of data, with the measures that take longest."""
    cases = {
        "300 × 4": (data("blobs", 300, 4, 3, seed=2), "euclidean"),
        "5,000 × 20": (data("blobs", 5_000, 20, 5, seed=2), "euclidean"),
        "200,000 × 10": (data("blobs", 200_000, 10, 5, seed=2), "euclidean"),
        "100 × 8,000": (data("blobs", 100, 8_000, 4, seed=2), "correlation"),
        "1,000 × 10": (data("blobs", 1_000, 10, 4, seed=2), "manhattan"),
        "sparse 500 × 5,000": (topics(500, 5_000), "cosine"),
    }
    whichk.select_k(cases["300 × 4"][0], criteria="all")
    for name, (X, metric) in cases.items():
        seconds, found = timed(partial(whichk.select_k, X, criteria="all", metric=metric), most=1)
        slowest = sorted(found.run.curves, key=lambda curve: -curve.seconds)[:5]
        check = ", ".join(f"{curve.measure} {curve.seconds:.2g} s" for curve in slowest)
        yield Row(f"all {len(found.picks)} criteria, {name}, {metric}", seconds, check=check)
