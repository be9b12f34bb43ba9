"""Any limits that arithmetic allows are met."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from support import blobs
from whichk import InputError
from whichk.recommendation.pipeline import recommend_matrix
from whichk.recommendation.sampling import sample as sampling

SHAPES = {
    "skewed": lambda rng, n, m: rng.lognormal(0, 2, (n, m)),
    "clusters": lambda rng, n, m: rng.normal(size=(n, m)) + 30 * rng.poisson(0.5, (n, 1)),
    "lattice": lambda rng, n, m: np.column_stack(divmod(rng.permutation(n), 7)) * 1.0,
}


@pytest.fixture(scope="module", autouse=True)
def small_samples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "SAMPLE_ROWS", 100)
        patch.setattr(sampling, "LARGE_DATA_ROWS", 100)
        yield


@settings(max_examples=60)
@given(
    k=st.integers(1, 12),
    least=st.integers(1, 40),
    spare=st.just(0) | st.integers(0, 60),
    more_ks=st.integers(0, 4),
    m=st.integers(1, 5),
    shape=st.sampled_from(list(SHAPES)),
    metric=st.sampled_from(["euclidean", "manhattan", "precomputed"]),
)
@example(k=2, least=1, spare=0, more_ks=0, m=1, shape="skewed", metric="euclidean")
@example(k=40, least=1, spare=0, more_ks=0, m=2, shape="skewed", metric="euclidean")
def test_limits_are_met(k, least, spare, more_ks, m, shape, metric):
    X = SHAPES[shape](np.random.default_rng(spare), k * least + spare, m)
    X = cdist(X, X) if metric == "precomputed" else X
    found = recommend_matrix(X, metric, range(k, k + more_ks + 1), min_size=least)
    for level in found.levels:
        sizes = np.bincount(level.labels)
        assert k <= level.k == len(sizes) <= k + more_ks and sizes.min() >= least
        assert np.array_equal(level.assigner.assign(X), level.labels)
    assert found.favoured_k in (None, 1) or f" {found.favoured_k} clusters" in " ".join(found.notes)


@pytest.mark.parametrize("storable", [np.arange(50), np.arange(0)])
def test_equal_segments_give_away_no_row(storable):
    X = SHAPES["skewed"](np.random.default_rng(0), 600, 3)
    found = recommend_matrix(X, ks=[5], min_size=0.2, storable_rows=storable)
    assert np.bincount(found.labels).tolist() == [120] * 5
    assert cdist(found.assigner.placed(X), found.assigner.exemplars).min() > 1e-9
    moved = np.count_nonzero(found.assigner.assign(X) != found.labels)
    assert not moved or (not len(storable) and f"put {moved} of them" in found.notes[-1])


def test_equal_rows_stay_together():
    X = np.repeat(SHAPES["skewed"](np.random.default_rng(0), 150, 2), np.arange(150) % 3 + 1, 0)
    assert np.bincount(recommend_matrix(X, ks=[4], min_size=70).labels).min() >= 70
    with pytest.raises(InputError, match="equal rows"):
        recommend_matrix(np.repeat(blobs(3)[0], [50, 5, 5], axis=0), ks=[2], min_size=20)
