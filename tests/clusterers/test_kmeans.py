import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from support import blobs
from whichk.clusterers import kmeans as module
from whichk.clusterers.kmeans import CHAINED, LOOK_BACK, SAMPLE_ROWS, kmeans, quick_kmeans
from whichk.common.threads import using_threads
from whichk.geometry.space import make_space


def inertia(X, labels):
    return sum(((X[labels == c] - X[labels == c].mean(axis=0)) ** 2).sum() for c in set(labels))


@pytest.mark.parametrize(
    "X",
    [
        blobs(600, 5, 6, spread=3)[0],
        np.random.default_rng(0).random((500, 8)),
        blobs(40, 900, 4)[0],
    ],
    ids=["blobs", "noise", "wide"],
)
def test_inertia_is_as_good_as_scikit_learns(X):
    fits = kmeans(make_space(X), range(2, 11), 0)
    ratios = [
        inertia(X, fits[k]) / KMeans(k, n_init=10, random_state=0).fit(X).inertia_ for k in fits
    ]
    assert np.mean(ratios) < 1.002 and max(ratios) < 1.015


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(20, 200), st.integers(1, 5))
def test_inertia_never_rises_even_from_one_start(seed, n, m):
    X = np.random.default_rng(seed).standard_cauchy((n, m))
    fits = kmeans(make_space(X), range(2, 16), seed, restarts=1)
    assert [len(set(labels)) for labels in fits.values()] == list(fits)
    assert np.all(np.diff([inertia(X, labels) for labels in fits.values()]) < 0)


def test_a_fit_depends_on_neither_the_range_nor_resumption():
    space = make_space(np.random.default_rng(0).random((300, 3)))
    whole = kmeans(space, range(2, 10), 5)
    assert np.array_equal(kmeans(space, [7], 5)[7], whole[7])
    assert adjusted_rand_score(kmeans(space, [8, 9], 5, {7: 6 - whole[7]})[9], whole[9]) == 1


def test_one_huge_outlier_does_not_blur_the_rest():
    X, labels = blobs(300, 3, 4)
    X[0], labels[0] = 1e11, 4
    assert adjusted_rand_score(labels, kmeans(make_space(X), [5], 0)[5]) == 1


def test_a_tiny_far_cluster_survives_the_sample():
    X, labels = blobs(10 * SAMPLE_ROWS, 2, 3)
    X[:2], labels[:2] = 1e4, 3
    assert adjusted_rand_score(labels, kmeans(make_space(X), [4], 0)[4]) == 1


def test_large_fits_fall_with_k_whatever_the_threads_and_the_range():
    space = make_space(X := np.random.default_rng(0).standard_cauchy((3 * SAMPLE_ROWS, 2)))
    with using_threads(2):
        whole = kmeans(space, range(2, 13), 0)
    assert np.all(np.diff([inertia(X, labels) for labels in whole.values()]) < 0)
    assert np.array_equal(kmeans(space, [12], 0, {7: whole[7]})[12], whole[12])


def test_many_clusters_are_found_from_a_sample_of_the_rows():
    X, labels = blobs(2 * SAMPLE_ROWS, 3, 2 * CHAINED)
    assert adjusted_rand_score(labels, kmeans(make_space(X), [2 * CHAINED], 0)[2 * CHAINED]) == 1


def test_sparse_rows():
    X, labels = blobs(500, 8, 4)
    X[X < 10] = 0
    found = kmeans(make_space(sparse.csr_array(X)), [4], 0)[4]
    assert inertia(X, found) == pytest.approx(KMeans(4, n_init=10, random_state=0).fit(X).inertia_)


def test_many_clusters_are_found_without_fitting_every_k_below(monkeypatch):
    X, labels = blobs(2400, 2, 60)
    searched, improve = [], module.improve

    def watched(rows, ks, seeds, effort, *rest):
        searched.extend(ks if effort.starts.any() else [])
        improve(rows, ks, seeds, effort, *rest)

    monkeypatch.setattr(module, "improve", watched)
    assert adjusted_rand_score(labels, kmeans(make_space(X), [60], 0)[60]) == 1
    assert searched == list(range(60 - LOOK_BACK, 61))


def test_many_clusters_fall_with_k_whatever_the_threads_and_the_range():
    space = make_space(X := np.random.default_rng(0).random((1000, 3)))
    with using_threads(2):
        whole = kmeans(space, range(2, 51), 0)
    assert np.all(np.diff([inertia(X, labels) for labels in whole.values()]) < 0)
    for k in (CHAINED + 1, CHAINED + LOOK_BACK + 1, 40):
        assert np.array_equal(kmeans(space, [k], 0)[k], whole[k])
    assert inertia(X, whole[50]) < KMeans(50, n_init=10, random_state=0).fit(X).inertia_


def test_a_quick_fit_is_nearly_as_good_and_stands_alone():
    space = make_space(X := np.random.default_rng(0).random((800, 6)))
    quick, full = quick_kmeans(space, range(2, 11), 0, 4), kmeans(space, range(2, 11), 0)
    assert np.mean([inertia(X, quick[k]) / inertia(X, full[k]) for k in full]) < 1.01
    assert np.array_equal(quick_kmeans(space, [7], 0, 4)[7], quick[7])


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_wide_rows_end_at_their_nearest_mean(layout):
    rng = np.random.default_rng(0)
    X = rng.poisson(rng.gamma(0.3, size=(5, 300))[np.arange(130) % 5]).astype(float)
    for k, labels in kmeans(make_space(layout(X)), range(2, 9), 0).items():
        means = np.array([X[labels == c].mean(axis=0) for c in range(k)])
        assert np.array_equal(((X[:, None] - means) ** 2).sum(axis=2).argmin(axis=1), labels)


def test_tight_clusters_of_wide_rows_survive_an_outlier():
    X, labels = blobs(80, 200, 4)
    X[0], labels[0] = 1e7, 4
    assert adjusted_rand_score(labels, kmeans(make_space(X), [5], 0)[5]) == 1


@pytest.mark.parametrize("seed", range(20))
def test_swaps_end_on_a_perfect_fit(seed):
    X = np.repeat(np.random.default_rng(seed).normal(size=(5, 2)), 3, axis=0)
    for labels in quick_kmeans(make_space(X), range(5, 9), seed, 4).values():
        assert inertia(X, labels) == pytest.approx(0)
