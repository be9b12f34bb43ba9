"""A row with a whole weight counts as that many rows, and nothing ignores weights in silence."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import whichk
from support import blobs
from whichk.clusterers.registry import clusterers
from whichk.datasets import DatasetSpec, from_python
from whichk.geometry.models.latent_classes import fit_latent_classes
from whichk.geometry.space import make_space
from whichk.measures.registry import measures
from whichk.recommendation.sampling.weighting import rows_by_weight
from whichk.segments.profile.features import Rows

WEIGHTED = {"weight": "w"}
QUICK = ("recommend=false", "k.max=4")
EXACT = [
    name
    for name, each in measures().items()
    if each.takes_weights and not name.startswith(("gap", "latent_class"))
]


@pytest.fixture
def table():
    X, truth = blobs(90, 3, spread=2.5)
    counts = np.random.default_rng(0).integers(1, 4, 90) * np.where(truth == 0, 3, 1)
    return pd.DataFrame(X, columns=list("abc")).assign(w=counts)


def repeated(table):
    return table.loc[table.index.repeat(table.w)].drop(columns="w").reset_index(drop=True)


def test_measures_equal_those_of_repeated_rows(table):
    partitions = {k: pd.qcut(table.a + table.b, k, labels=False).to_numpy() for k in (2, 3, 4)}
    ours = whichk.score(table, list(partitions.values()), EXACT, dataset=WEIGHTED)
    long = [each.repeat(table.w) for each in partitions.values()]
    theirs = whichk.score(repeated(table), long, EXACT)
    assert len(EXACT) > 10 and ours.notna().any().all()
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-4)


@pytest.mark.parametrize("clusterer", ["kmeans", "gmm"])
def test_fits_and_profiles_equal_those_of_repeated_rows(table, clusterer):
    settings = {"clusterer": clusterer, "criteria": ["calinski_harabasz", "gap"]}
    ours = whichk.select_k(table, range(1, 5), dataset=WEIGHTED, **settings)
    theirs = whichk.select_k(repeated(table), range(1, 5), **settings)
    assert ours.picks == theirs.picks
    assert adjusted_rand_score(ours.labels(3).repeat(table.w), theirs.labels(3)) == 1
    shown = ["share", "a (median)", "b (median)", "c (median)"]
    first, second = (each.profile(3)[shown].sort_values("a (median)") for each in (ours, theirs))
    np.testing.assert_allclose(first, second)
    assert first.share.max() > 0.5


def test_weights_move_the_border_of_k_means():
    table = pd.DataFrame({"x": [0.0, 4, 6.2, 10, 10.1], "w": [1, 1, 1, 9, 9]})
    table = pd.concat([table] * 3, ignore_index=True)
    found = whichk.select_k(table, [2], criteria=["calinski_harabasz"], dataset=WEIGHTED)
    plain = whichk.select_k(table[["x"]], [2], criteria=["calinski_harabasz"])
    assert found.labels(2)[2] == found.labels(2)[0] and plain.labels(2)[2] == plain.labels(2)[3]


def test_latent_classes_reach_the_likelihood_of_repeated_rows():
    rng = np.random.default_rng(0)
    usual = np.array([[0, 0, 1, 2, 0], [2, 1, 0, 0, 2]])[rng.integers(2, size=150)]
    X = np.where(rng.random(usual.shape) < 0.7, usual, rng.integers(3, size=usual.shape)) * 1.0
    counts = rng.integers(1, 5, 150)
    ours = fit_latent_classes(make_space(X, "gower", weights=counts * 1.0), 2, 0)
    theirs = fit_latent_classes(make_space(X.repeat(counts, axis=0), "gower"), 2, 0)
    assert (ours.bic, ours.entropy) == pytest.approx((theirs.bic, theirs.entropy), rel=1e-4)


@given(st.lists(st.tuples(st.integers(-9, 9), st.integers(1, 4), st.integers(0, 1)), min_size=1))
def test_quartiles_are_numpys_of_repeated_values(rows):
    values, counts, labels = np.array(rows).T
    found = Rows.of(labels, np.ones(2, int), counts * 1.0).quartiles(values * 1.0)
    for cluster in set(labels):
        own = values[labels == cluster].repeat(counts[labels == cluster])
        np.testing.assert_allclose(found[cluster], np.quantile(own, [0.5, 0.25, 0.75]))


def test_the_recommendation_follows_the_weights():
    X, truth = blobs(600, 2, k=3)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(w=np.where(truth == 2, 1e-4, 1.5))
    assert whichk.recommend(table[["a", "b"]]).k == 3
    assert whichk.recommend(table, dataset=WEIGHTED).k == 2


def test_what_cannot_take_weights_says_so(cli, table):
    table.to_csv("t.csv", index=False)
    for name, each in clusterers().items():
        if not each.takes_weights and "euclidean" in each.metrics:
            said = cli("run", "t.csv", "dataset.weight=w", f"clusterer={name}", status=2).err
            assert f"{name} cannot take weights" in said
    done = cli("run", "t.csv", "dataset.weight=w", "criteria=[dunn,silhouette]", *QUICK)
    assert "cannot take weights" in done.out


def test_shares_stay_weighted_without_the_file(cli, db, table):
    table.to_csv("t.csv", index=False)
    cli("run", "t.csv", "dataset.weight=w", "criteria=[silhouette]", *QUICK)
    labels = pd.DataFrame(cli("labels", "--k", 2, "--format", "json").records).cluster
    Path("t.csv").unlink()
    shares = [each["share"] for each in cli("profile", "--k", 2, "--format", "json").records]
    np.testing.assert_allclose(shares, table.w.groupby(labels).sum() / table.w.sum())


def test_other_weights_are_another_version(table):
    versions = {
        from_python(each, DatasetSpec(**settings)).version
        for each in (table, table.assign(w=table.w + 1))
        for settings in (WEIGHTED, {"ignore": "w"})
    }
    assert len(versions) == 3


def test_rows_without_weight_are_left_out_and_bad_weights_refused(table):
    table["w"] = table.w.mask(table.index == 3).mask(table.index == 5, 0)
    data = from_python(table, DatasetSpec(**WEIGHTED))
    assert set(range(90)) - set(data.kept) == {3, 5} and "2 rows whose w is blank" in data.notes[0]
    with pytest.raises(whichk.InputError, match="row 8 of the data is negative"):
        from_python(table.assign(w=table.w.mask(table.index == 7, -1)), DatasetSpec(**WEIGHTED))


def test_only_what_looks_like_sampling_weights_is_pointed_out(table):
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.integers(1, 6, (200, 4)), columns=["q1", "q2", "q3", "q4"])
    survey = from_python(answers.assign(weight=rng.gamma(8, 1 / 8, 200)), DatasetSpec())
    assert "weight" not in survey.columns and "dataset.weight" in survey.notes[0]
    people = from_python(answers.assign(weight=rng.normal(70, 9, 200)), DatasetSpec())
    assert "weight" in people.columns and not people.notes


def test_a_private_run_is_reported_and_saved_without_its_file(cli, table, folder):
    table.to_csv("t.csv", index=False)
    cli("run", "t.csv", "dataset.weight=w", "store_rows=false", "criteria=[silhouette]", "k.max=4")
    Path("t.csv").unlink()
    cli("report", "-o", "report.html")
    cli("save", "-o", "t.whichk")
    assert "of the weighted total" in Path("report.html").read_text("utf-8")
    with zipfile.ZipFile("t.whichk") as saved:
        assert folder.name not in saved.read("segments.json").decode()


def test_large_counts_are_sampled_in_proportion():
    drawn = rows_by_weight(np.array([5e6, 3e6, 2e6]), most=100)
    assert np.bincount(drawn).tolist() == [50, 30, 20]
