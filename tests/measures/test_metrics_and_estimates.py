"""Distances under each metric, sparse rows, and the estimates that large data gets."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from scipy.stats import pearsonr
from sklearn.metrics import silhouette_score

import whichk
from support import blobs
from whichk.measures import estimates, pairs
from whichk.measures.internal import pairwise, ranks

BY_DISTANCE = [
    "silhouette",
    "dunn",
    "c_index",
    "gamma",
    "connectivity",
    "point_biserial",
    "weakest_link",
]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "correlation"])
def test_each_metric_against_scikit_learn_and_its_own_matrix(metric):
    X, _ = blobs(700, 6, 3, spread=8)
    rng = np.random.default_rng(0)
    partitions = {k: rng.integers(k, size=700) for k in (2, 3, 7)}
    distances = pdist(X, metric.replace("manhattan", "cityblock"))
    found = whichk.score(X, partitions, BY_DISTANCE, metric=metric)
    given = whichk.score(squareform(distances), partitions, BY_DISTANCE, metric="precomputed")
    assert found.to_numpy() == pytest.approx(given.to_numpy(), rel=1e-7)
    for k, labels in partitions.items():
        assert found.loc[k, "silhouette"] == pytest.approx(
            silhouette_score(X, labels, metric=metric)
        )
        apart = pdist(labels[:, None]) > 0
        assert found.loc[k, "point_biserial"] == pytest.approx(pearsonr(distances, apart)[0])


def test_measures_that_need_means_are_undefined_without_them():
    criteria = ["silhouette", "calinski_harabasz"]
    found = whichk.select_k(blobs(90)[0], range(1, 6), metric="manhattan", criteria=criteria)
    assert found.run.sweep.clusterer == "kmedoids" and found.picks["silhouette"] == 3
    assert found.picks["calinski_harabasz"] is None
    assert "metric=manhattan" in found.notes["calinski_harabasz"]
    with pytest.raises(whichk.InputError, match="kmedoids"):
        whichk.select_k(blobs(90)[0], metric="manhattan", clusterer="kmeans")


def test_cosine_ignores_the_length_of_rows():
    X = blobs(90)[0]
    stretched = X * 2.0 ** np.random.default_rng(0).integers(9, size=(90, 1))
    plain, other = (whichk.select_k(each, range(1, 5), metric="cosine") for each in (X, stretched))
    assert other.curves.equals(plain.curves)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_sparse_rows_give_the_dense_values(metric):
    X = sparse.random_array((120, 30), density=0.3, random_state=0, format="csr")
    partitions = {k: np.arange(120) % k for k in (2, 3, 4)}
    found, dense = (
        whichk.score(each, partitions, "nbclust", metric=metric) for each in (X, X.toarray())
    )
    assert found.to_numpy() == pytest.approx(dense.to_numpy(), rel=1e-6, nan_ok=True)


def test_sparse_data_too_large_to_expand():
    rng = np.random.default_rng(0)
    topics = np.arange(600) % 3
    columns = (topics[:, None] * 100_000 + rng.integers(60, size=(600, 20))).ravel()
    X = sparse.csr_array(
        (np.ones(12_000), (np.repeat(np.arange(600), 20), columns)), (600, 300_000)
    )
    options = {"gap_pc": {"references": 5}, "prediction_strength": {"repeats": 2}}
    found = whichk.select_k(X, range(1, 5), metric="cosine", options=options)
    assert found.picks["silhouette"] == found.picks["prediction_strength"] == 3
    assert found.curves.loc[2:].notna().all(axis=None)


@pytest.fixture
def low_limits(monkeypatch):
    for module in (pairs, estimates, pairwise):
        monkeypatch.setattr(module, "EXACT_PAIR_ROWS", 1_000)
    monkeypatch.setattr(pairs, "ESTIMATE_ROWS", 600)
    monkeypatch.setattr(ranks, "SORTED_ROWS", 1_000)
    monkeypatch.setattr(ranks, "ESTIMATE_ROWS", 500)


def test_estimates_cover_the_exact_value_and_keep_small_clusters(low_limits):
    X, labels = blobs(3_000, 3, 3, spread=6)
    X[:4], labels[:4] = X[:4] + 300, 3
    names = ["silhouette", "mcclain_rao", "point_biserial", "hubert_gamma", "connectivity"]
    names += ["c_index", "gamma", "g_plus", "tau"]
    exact = whichk.score(X, {4: labels}, names, options={name: {"exact": True} for name in names})
    found = whichk.score(X, {4: labels}, names)
    assert not exact.attrs["errors"]
    for name in names:
        error = found.attrs["errors"][name][4]
        assert (
            0 < abs(found.loc[4, name] - exact.loc[4, name]) < 4 * error < abs(exact.loc[4, name])
        )


def test_a_measure_with_no_sound_estimate_says_so(low_limits):
    X, labels = blobs(1_500)
    assert "no sound estimate" in whichk.score(X, {3: labels}, ["dunn"]).attrs["reasons"]["dunn"][3]
    assert whichk.score(X, {3: labels}, ["dunn"], options={"dunn": {"exact": True}}).iloc[0, 0] > 0


def test_resampling_methods_record_their_sample():
    options = {"gap_pc": {"sample_size": 300, "references": 10}}
    found = whichk.select_k(blobs(2_000)[0], range(1, 6), criteria="gap_pc", options=options)
    assert found.picks["gap_pc"] == 3 and found.run.curves[0].scores[3].sample_size == 300


def test_a_sample_with_no_crossing_still_has_an_error():
    labels = np.arange(51_000) % 2
    X = np.random.default_rng(0).normal(size=(len(labels), 2)) + 50 * labels[:, None]
    found = whichk.score(X, [labels], "connectivity")
    assert found.iloc[0, 0] == 0 and found.attrs["errors"]["connectivity"][2] > len(labels) / 2_000
