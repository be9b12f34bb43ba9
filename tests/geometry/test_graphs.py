import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import whichk
from support import blobs
from whichk.clusterers.choice import choose
from whichk.common.threads import using_threads
from whichk.geometry.neighbours import graphs, searching
from whichk.geometry.space import make_space
from whichk.measures.internal import dbcv
from whichk.measures.sweep import Sweep


@pytest.fixture
def cells(monkeypatch):
    """Data of a few hundred rows take the ways of large data, but for approximating."""
    for module in (searching, graphs):
        monkeypatch.setattr(module, "CELL_SEARCH_ROWS", 100)
    monkeypatch.setattr(graphs, "MATRIX_ROWS", 100)
    monkeypatch.setattr(searching, "ROWS_PER_CELL", 40)


@pytest.fixture
def approximate(cells, monkeypatch):
    monkeypatch.setattr(graphs, "EXACT_ROWS", 100)


def nearest(X, count, metric="euclidean"):
    distances = cdist(X, X, metric.replace("manhattan", "cityblock"))
    np.fill_diagonal(distances, np.inf)
    return np.argsort(distances, axis=1, kind="stable")[:, :count]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "braycurtis"])
@pytest.mark.parametrize("m", [3, 12])
def test_cells_give_the_exact_neighbours_and_tree(cells, metric, m):
    X = blobs(700, m, 5)[0] + 9
    space = make_space(X, metric)
    assert np.array_equal(graphs.neighbours(space, 30).rows, nearest(X, 30, metric))
    for core in (np.zeros(700), graphs.neighbours(space, 4).distances[:, -1]):
        reach = np.maximum(space.matrix(), np.maximum.outer(core, core))
        np.fill_diagonal(reach, 0)
        a, b, lengths = graphs.spanning_tree(space, core)
        assert lengths == pytest.approx(np.sort(minimum_spanning_tree(reach * 1e9).data) / 1e9)
        assert lengths == pytest.approx(reach[a, b])
        assert connected_components(sparse.coo_array((a * 0 + 1, (a, b)), (700, 700)))[0] == 1


def test_many_equal_rows_still_make_a_tree(cells):
    X = np.repeat([[0.0, 0], [3, 4], [3, 5]], 100, axis=0)
    assert graphs.spanning_tree(make_space(X)).lengths.tolist() == [0] * 297 + [1, 5]


@pytest.mark.parametrize("m", [2, 20])
def test_the_approximate_graph_has_its_recall_on_any_threads(approximate, m):
    X = np.random.default_rng(0).normal(size=(2_500, m))
    found = graphs.neighbours(space := make_space(X), 30).rows
    recall = (found[:, :, None] == nearest(X, 30)[:, None]).any(axis=2).mean()
    assert 0.95 < recall < 1
    with using_threads(3):
        assert np.array_equal(graphs.neighbours(make_space(X), 30).rows, found)
    assert np.array_equal(graphs.ranked_neighbours(space, 30, exact=True), nearest(X, 30))


def test_the_approximate_tree_and_dbcv_are_near_the_exact(approximate, monkeypatch):
    monkeypatch.setattr(dbcv, "EXACT_ROWS", 100)
    monkeypatch.setattr(dbcv, "FAR_ROWS", 100)
    X, labels = blobs(2_400, 4, 4)
    rough, exact = (graphs.spanning_tree(f(make_space(X))) for f in (lambda s: s, graphs.exactly))
    assert rough.lengths == pytest.approx(exact.lengths, rel=0.05)
    rough, exact = (
        whichk.score(X, [labels], "dbcv", options={"dbcv": {"exact": each}}).iloc[0, 0]
        for each in (False, True)
    )
    assert rough != exact and rough == pytest.approx(exact, abs=0.03)


@pytest.mark.parametrize("size", [200, 330])
def test_a_subsample_inherits_its_true_neighbours(size):
    X, rows = blobs(400)[0], np.random.default_rng(0).permutation(400)[:size]
    found = graphs.neighbours(make_space(X).take(rows), 14).rows
    assert np.array_equal(found, nearest(X[rows], 14))


def test_weights_are_umaps():
    from scipy.optimize import brentq

    X, outward = blobs(60)[0], np.zeros((60, 60))
    for i, rows in enumerate(nearest(X, 7)):
        excess = (gaps := cdist(X[[i]], X[rows])[0]) - gaps[0]
        width = brentq(lambda width, d=excess: np.exp(-d / width).sum() - 3, 1e-3, 1e3)
        outward[i, rows] = np.exp(-excess / width)
    expected = 1 - (1 - outward) * (1 - outward.T)
    assert np.allclose(graphs.affinities(make_space(X), 8).toarray(), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["leiden", "spectral"])
def test_the_users_graph_decides_and_a_subsample_keeps_its_own_edges(name):
    rng, truth = np.random.default_rng(0), np.arange(120) % 3
    edges = rng.random((120, 120)) < np.where(truth[:, None] == truth, 0.3, 0.005)
    space = make_space(rng.normal(size=(120, 2)), graph=sparse.csr_array(edges))
    for rows in (np.arange(120), rng.permutation(120)[:90]):
        sweep = Sweep(space.take(rows), [3], choose(name, "euclidean").method)
        assert adjusted_rand_score(truth[rows], sweep.partition(3).labels) == 1
    assert (truth[graphs.ranked_neighbours(space, 5)] == truth[:, None]).mean() > 0.9


@pytest.mark.parametrize("graph, why", [(np.ones((3, 4)), "3 × 4"), (-np.ones((3, 3)), "negative")])
def test_a_bad_graph_is_refused(graph, why):
    with pytest.raises(whichk.InputError, match=why):
        make_space(np.eye(3), graph=graph)


def whole_numbers():
    return np.random.default_rng(1).integers(1, 8, (300, 3)) + np.arange(300)[:, None] % 2 * 3.0


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_measures_on_neighbours_ignore_the_unit(metric):
    X, names = whole_numbers(), ["connectivity", "conductance", "modularity", "dbcv", "eigengap"]
    partitions = {2: np.arange(300) % 2, 3: X[:, 0].astype(int) // 4}
    whole, tenths = (whichk.score(each, partitions, names, metric=metric) for each in (X, X / 10))
    assert tenths.to_numpy() == pytest.approx(whole.to_numpy(), rel=1e-6)


@pytest.mark.parametrize("name", ["single", "genie", "modes", "spectral", "hdbscan", "leiden"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("large", [False, True])
def test_clusterers_on_neighbours_ignore_the_unit(request, name, metric, large):
    if large:
        request.getfixturevalue("cells")

    def fits(X):
        sweep = Sweep(make_space(X, metric), range(2, 7), choose(name, metric).method)
        sweep.fit(sweep.ks)
        return {setting: labels.tolist() for setting, labels in sweep.labels.items()}

    assert fits(whole_numbers()) == fits(whole_numbers() / 10)
