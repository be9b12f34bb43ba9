import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from support import blobs, customers
from whichk import AutoCluster, InputError, recommend
from whichk.recommendation.pipeline import recommend_matrix


@pytest.mark.parametrize(
    "X, truth",
    [
        blobs(200, 4, 3),
        blobs(600, 10, 17),
        blobs(60, 800, 4),
        blobs(100, 1, 2),
        blobs(9, 2, 3, spread=0.3),
        make_moons(300, noise=0.06, random_state=0),
        make_circles(400, noise=0.04, factor=0.5, random_state=0),
    ],
)
def test_plain_clusters_are_found(X, truth):
    found = recommend(X)
    assert found.k == truth.max() + 1 and adjusted_rand_score(truth, found.labels) > 0.98
    assert found.confidence > 0.6 and found.sample_size is None
    assert found.confidence + sum(each["confidence"] for each in found.alternatives) <= 1.005
    assert json.loads(json.dumps(found.alternatives)) == found.alternatives
    assert np.array_equal(pickle.loads(pickle.dumps(found)).assigner.assign(X), found.labels)


@pytest.mark.parametrize("kind", ["random", "standard_normal", "standard_exponential"])
@pytest.mark.parametrize("shape", [(300, 2), (200, 10), (80, 1000)])
def test_noise_has_no_clusters(kind, shape):
    found = recommend(getattr(np.random.default_rng(0), kind)(shape))
    assert found.k == 1 and not found.labels.any() and found.clusterer == "none"


def test_rounded_values_and_repeated_rows_are_not_clusters():
    rng = np.random.default_rng(0)
    assert recommend(rng.integers(7, size=(400, 2))).k == 1
    assert recommend(np.repeat(rng.normal(size=(100, 2)), 8, axis=0)).k == 1


def test_units_origin_order_and_threads_do_not_matter():
    X = blobs(250, 5, 4, spread=5)[0]
    usual, order = recommend(X, jobs=1), np.random.default_rng(0).permutation(250)
    for changed in (X * 1e-7, X * 3e250, X + 1e5):
        found = recommend(changed)
        assert np.array_equal(found.labels, usual.labels)
        assert found.confidence == pytest.approx(usual.confidence, abs=0.02)
    assert adjusted_rand_score(recommend(X[order]).labels, usual.labels[order]) == 1
    threaded = recommend(X, jobs=3)
    assert np.array_equal(threaded.labels, usual.labels) and threaded.confidence == usual.confidence


def test_the_metric_decides():
    rng = np.random.default_rng(0)
    direction, length = np.arange(240) % 3, np.arange(240) % 2
    X = (np.eye(3)[direction] + rng.normal(0, 0.04, (240, 3))) * np.where(length, 3, 1)[:, None]
    assert recommend(X).k == 6
    assert adjusted_rand_score(direction, recommend(X, metric="cosine").labels) == 1


def test_every_form_of_input_gives_the_partition():
    X, truth = blobs(150)
    for data, metric in (
        (sparse.csr_array(X), "euclidean"),
        (X, "manhattan"),
        (cdist(X, X), "precomputed"),
    ):
        assert adjusted_rand_score(truth, recommend(data, metric=metric).labels) == 1


def test_a_table_loses_its_id_and_keeps_its_rows():
    table = customers().drop(columns=["segment", "region"])
    table.loc[5, "age"] = np.nan
    found = recommend(table)
    assert found.k == 4 and len(found.labels) == 120 and list(found.labels).index(-1) == 5


def test_a_range_is_obeyed():
    X = blobs(150)[0]
    found = recommend(X, k=[5, 6])
    assert found.k in (5, 6) and found.confidence < 0.5 and (found.k_min, found.k_max) == (5, 6)
    with pytest.raises(InputError, match="too few"):
        recommend(X[:5], k=9)


def test_large_data_keep_a_rare_cluster():
    X, truth = blobs(60_000, 6, 3)
    X[:40], truth[:40] = np.random.default_rng(0).normal(-30, 1, (40, 6)), 3
    found = recommend(X)
    assert found.sample_size <= 3000 and adjusted_rand_score(truth, found.labels) == 1


def test_a_rare_cluster_as_wide_as_the_others_is_kept_and_a_long_tail_is_none():
    X = np.random.default_rng(0).normal(size=(100_000, 2))
    X[:50_000, 0] += 20
    X[-100:, 1] += 1000
    assert np.bincount(recommend(X).labels).tolist() == [50_000, 49_900, 100]
    assert recommend(np.random.default_rng(0).standard_t(3, (100_000, 2))).k == 1


def test_a_few_rounded_values_are_not_a_cluster_each():
    rng = np.random.default_rng(0)
    answers = rng.normal(np.repeat([[1] * 3, [5] * 3], 100, axis=0), 0.5).round().clip(1, 5)
    assert recommend(answers).labels.tolist() == [0] * 100 + [1] * 100
    assert recommend(rng.poisson(0.1, (500, 4))).k == 1
    for columns in (1, 2):
        assert recommend(rng.poisson(2, (1000, columns)), preprocess="log").k == 1
    # Some of these lie close together, so the answer may group them.
    assert 7 in [each.k for each in recommend(np.repeat(rng.normal(size=(7, 2)), 20, 0)).levels]
    assert recommend(np.repeat(blobs(7, 2, 7)[0], 20, axis=0)).k == 7


def test_equal_rows_and_copies_of_a_few():
    assert recommend(np.ones((30, 2))).k == 1
    assert recommend(np.tile(blobs(3)[0], (20, 1))).labels.tolist() == [0, 1, 2] * 20


@settings(max_examples=40)
@given(
    arrays(
        float,
        array_shapes(min_dims=2, max_dims=2, max_side=14),
        elements=st.integers(-3, 3) | st.floats(-1e6, 1e6, width=32),
    ),
    st.sampled_from(["euclidean", "manhattan", "cosine", "correlation"]),
)
def test_any_small_matrix_gets_an_answer(X, metric):
    found = recommend_matrix(X, metric)
    assert set(found.labels) == set(range(found.k)) and 0 <= found.confidence <= 1
    assert found.evidence.endswith(".") and len(found.labels) == len(X)


def test_small_data_need_no_heavy_library():
    code = (
        "import sys, numpy; from whichk.recommendation.pipeline import recommend_matrix;"
        "recommend_matrix(numpy.random.default_rng(0).random((99, 4)));"
        "print({'sklearn', 'pandas', 'scipy.stats'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_estimator_checks():
    check_estimator(AutoCluster())


def test_new_rows_are_preprocessed_and_placed():
    X, truth = make_moons(600, noise=0.05, random_state=0)
    X *= [1, 1000]
    model = AutoCluster(preprocess="standardize").fit(X[:400])
    placed = np.concatenate([model.labels_, model.predict(X[400:])])
    assert model.n_clusters_ == 2 and adjusted_rand_score(truth, placed) == 1


def test_new_rows_of_a_table_are_matched_by_name():
    table = customers().drop(columns=["customer_id", "segment", "region"])
    model = AutoCluster().fit(table)
    assert np.array_equal(model.predict(table[["spend", "visits", "income", "age"]]), model.labels_)


def test_a_few_strays_are_not_the_segments_that_a_range_asks_for():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(1000, 3)), rng.normal([30, 0, 0], 1, (30, 3))])
    assert recommend_matrix(X).k == 2
    found = recommend_matrix(X, ks=range(3, 6))
    assert not found.natural and np.bincount(found.labels).max() < 700


def test_a_sparse_matrix_too_wide_to_fill_in_gives_its_topics():
    rng, truth = np.random.default_rng(0), np.arange(240) % 3
    words = rng.integers(30, size=(240, 20)) + 30 * truth[:, None]
    words = np.c_[words, rng.integers(50_000, size=(240, 10))]
    X = sparse.csr_array((np.ones(words.size), (np.arange(240).repeat(30), words.ravel())))
    found = recommend(X, metric="cosine")
    assert adjusted_rand_score(truth, found.labels) == 1
