"""The survey's measures on values that can be redone by hand, and against R's stochastic ones."""

import math

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

import whichk
from support import blobs, reference, reference_data

LINE = np.array([0, 1, 2, 10, 11, 13, 30, 32.0])
THREE = {3: [0, 0, 0, 1, 1, 1, 2, 2]}


@pytest.mark.parametrize(
    ("measure", "options", "expected"),
    [
        ("trace_w", {}, 8.666667),
        ("calinski_harabasz", {}, 313.040865),
        ("silhouette", {}, 0.853211),
        ("weakest_link", {}, 0.25),
        ("additive_margin", {"variant": "exact"}, 6.416667),
        ("additive_margin", {}, 6.854167),
    ],
)
def test_points_on_a_line(measure, options, expected):
    found = whichk.score(LINE, THREE, [measure], options={measure: options})
    assert found.loc[3, measure] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_weakest_link_against_scipy(metric):
    X, labels = blobs(150, 3, 3, spread=4)
    distances = squareform(pdist(X, metric.replace("manhattan", "cityblock")))
    clusters = [distances[np.ix_(labels == c, labels == c)] for c in range(3)]
    longest = max(minimum_spanning_tree(each + 1 - np.eye(50)).max() - 1 for each in clusters)
    closest = distances[labels[:, None] != labels].min()
    found = whichk.score(X, {3: labels}, ["weakest_link"], metric=metric)
    assert found.iloc[0, 0] == pytest.approx(longest / closest)


def test_jump_is_the_scaled_difference_of_powers():
    X, partitions = reference_data("ruspini")
    options = {"jump": {"power": "half"}}
    found = whichk.score(X, partitions, ["jump", "trace_w"], options=options)
    powers = (found["trace_w"].to_numpy() / X.size) ** -1
    assert found["jump"].to_numpy() == pytest.approx(np.diff(powers, prepend=0) / powers.max())


def test_jump_with_a_covariance_is_jump_on_whitened_data():
    X, partitions = reference_data("ruspini")
    covariance = np.array([[4, 1], [1, 2.0]])
    options = {"jump": {"power": 1, "covariance": covariance}}
    given = whichk.score(X, partitions, ["jump"], options=options)
    whitened = X @ np.linalg.inv(np.linalg.cholesky(covariance)).T
    plain = whichk.score(whitened, partitions, ["jump"], options={"jump": {"power": 1}})
    assert given["jump"].to_numpy() == pytest.approx(plain["jump"].to_numpy())


def test_jump_on_wide_data():
    assert whichk.select_k(blobs(60, 20, 3)[0], criteria="jump").picks == {"jump": 3}
    X = blobs(60, 1000, 3)[0]
    assert whichk.select_k(X, criteria="jump").picks == {"jump": 3}
    forced = whichk.select_k(X, criteria="jump", options={"jump": {"power": "half"}})
    assert forced.picks == {"jump": None} and "whatever the data" in forced.notes["jump"]
    assert np.isfinite(forced.curves["jump"]).all()


@pytest.mark.parametrize("dataset", ["iris", "ruspini"])
def test_gap_and_prediction_strength_against_r(dataset):
    expected = reference("stochastic")[dataset]
    found = whichk.select_k(reference_data(dataset)[0], range(1, 10), criteria=list(expected))
    for curve in found.run.curves:
        for k in range(1, 10):
            score = curve.scores[k]
            ours = {
                "gap": score.value,
                "strength": score.value,
                "s": score.se,
                **(score.details or {}),
            }
            for name, values in expected[curve.measure].items():
                if name != "picks":
                    target = values[str(k)]
                    assert ours[name] == pytest.approx(target["mean"], abs=target["tol"]), (name, k)
    if dataset == "ruspini":
        assert set(found.picks.values()) == {4}


def test_gap_with_a_gaussian_null_is_flat_on_gaussian_data():
    X = np.random.default_rng(0).normal(size=(400, 3)) @ [[3, 1, 0], [0, 1, 1], [0, 0, 0.5]]
    options = {"gap": {"null": "gaussian", "references": 30}}
    found = whichk.select_k(X, range(1, 6), criteria="gap", options=options)
    assert found.picks["gap"] == 1
    assert (found.curves["gap"].abs() < 3 * found.errors["gap"]).all()


def test_perfect_fits_are_infinite_and_the_first_wins():
    X = np.repeat([[0.1, 0.7], [5.3, 1.1], [2.9, 9.2]], 10, axis=0)
    found = whichk.select_k(
        X, range(1, 6), criteria=["calinski_harabasz", "gap", "jump", "hartigan"]
    )
    assert found.curves.loc[3].tolist() == [math.inf, math.inf, math.inf, 0]
    assert set(found.picks.values()) == {3}
