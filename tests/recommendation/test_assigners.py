"""What is kept of a level, to place new rows and to fit it again."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from support import blobs
from whichk.recommendation.pipeline import recommend_matrix

NONE = np.zeros(0, int)
MOONS = make_moons(300, noise=0.06, random_state=0)


def rows_held(assigner, X):
    return np.flatnonzero(cdist(assigner.placed(X), assigner.exemplars).min(axis=1) < 1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("storable", [NONE, np.arange(100)])
def test_rows_that_may_not_be_stored_are_not_and_are_still_placed(metric, storable):
    X, truth = MOONS
    found = recommend_matrix(X, metric, storable_rows=storable)
    assert adjusted_rand_score(truth, found.labels) == 1
    for level in found.levels:
        assert set(rows_held(level.assigner, X)) <= set(storable)
        # Blurred means may miss a tip of a moon, which the note then counts.
        moved = np.count_nonzero(level.assigner.assign(X) != level.labels)
        assert moved <= (0 if len(storable) else 0.01 * len(X))
        assert not moved or level.k != found.k or f"put {moved} of them" in found.notes[-1]


def test_large_data_are_stood_for_by_means():
    X, truth = make_moons(3500, noise=0.06, random_state=0)
    found = recommend_matrix(X)
    assert adjusted_rand_score(truth, found.labels) == 1 and not len(rows_held(found.assigner, X))
    assert len(found.assigner.exemplars) <= found.sample_size / 5
    assert np.array_equal(found.assigner.assign(X), found.labels)


def test_a_cluster_too_small_for_a_mean_keeps_its_rows_and_a_note_says_so():
    X, truth = blobs(9, 2, 3, spread=0.3)
    found = recommend_matrix(X, storable_rows=NONE)
    assert adjusted_rand_score(truth, found.labels) == 1
    assert not len(found.assigner.exemplars) and "may not be stored" in found.notes[0]


@pytest.mark.parametrize("metric", ["hamming", "jaccard", "braycurtis"])
@pytest.mark.parametrize("storable", [None, NONE])
def test_flags_are_placed_under_their_own_metrics(metric, storable):
    rng, truth = np.random.default_rng(0), np.arange(120) % 3
    X = 1.0 * ((np.arange(30) % 3 == truth[:, None]) ^ (rng.random((120, 30)) < 0.07))
    found = recommend_matrix(X, metric, storable_rows=storable)
    assert adjusted_rand_score(truth, found.labels) == 1
    assert np.array_equal(found.assigner.assign(X), found.labels)


def test_wide_sparse_rows_are_placed():
    rng, truth = np.random.default_rng(0), np.arange(300) % 3
    words = (rng.zipf(1.3, (300, 60)) + 50 * truth[:, None]) % 8000
    X = sparse.csr_array(
        (np.ones(18000), (np.repeat(np.arange(300), 60), words.ravel())), (300, 8000)
    )
    found = recommend_matrix(X, "cosine")
    assert adjusted_rand_score(truth, found.labels) == 1
    assert np.array_equal(found.assigner.assign(X), found.labels)
