"""Columns whose ends meet: longitudes, angles and hours."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import haversine_distances

import whichk
from whichk.datasets import DatasetSpec, from_python, load_like
from whichk.geometry.space import make_space

TRUTH = np.arange(120) % 3


def around(centres, spread, period, least):
    values = np.take(centres, TRUTH) + np.random.default_rng(period).normal(0, spread, 120)
    return ((values - least) % period + least).round(3)


def places():
    latitudes = np.take([-17, -25, -10], TRUTH) + np.random.default_rng(1).normal(0, 0.5, 120)
    return pd.DataFrame(
        {"lat": latitudes.round(3), "lon": around([180, 170, -172], 0.6, 360, -180)}
    )


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(-89, 89), st.integers(-180, 179)), min_size=3, max_size=8))
def test_distances_are_scikit_learns_and_places_come_back(rows):
    table = pd.DataFrame(np.array(rows) + 0.25, columns=["latitude", "longitude"])
    for own in (table, table.iloc[:, ::-1]):
        data = from_python(own, DatasetSpec(), "haversine")
        expected = 6371 * haversine_distances(np.radians(table))
        np.testing.assert_allclose(make_space(data.X, "haversine").matrix(), expected, atol=1e-3)
        np.testing.assert_allclose(data.recipe.decode(data.X), own, atol=1e-9)


def test_places_get_their_metric_unless_the_user_chooses(cli):
    places().to_csv("places.csv", index=False)
    quick = ("criteria=[silhouette]", "recommend=false", "k.max=5")
    for more in ((), ("metric=euclidean",), ("preprocess=standardize",)):
        cli("run", "places.csv", *quick, *more)
    runs = sorted(cli("picks", "--format", "json").records, key=lambda run: run["run_id"])
    assert [run["metric"] for run in runs] == ["haversine", "euclidean", "euclidean"]
    refused = cli("run", "places.csv", "metric=haversine", "preprocess=standardize", status=2)
    assert "leave the globe" in refused.err


def test_the_date_line_cuts_neither_a_cluster_nor_its_picture():
    table = places()
    found = whichk.recommend(table)
    assert adjusted_rand_score(TRUTH, found.labels) == 1
    new = pd.DataFrame({"lon": [179.9, -179.9, 180.1], "lat": -17.0})
    found.save("places.whichk")
    assert whichk.load("places.whichk").predict(new).tolist() == [found.labels[0]] * 3
    assert abs(found.profile()["lon (median)"].iloc[found.labels[0]]) > 179
    axes = found.plot("scatter").axes[0]
    drawn = np.vstack([each.get_offsets() for each in axes.collections])
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("lon", "lat") and np.ptp(drawn[:, 0]) < 25
    assert axes.xaxis.get_major_formatter()(185, 0).replace("−", "-") == "-175"


def test_other_columns_are_no_places():
    with pytest.raises(whichk.InputError, match="a latitude and a longitude"):
        from_python(places().assign(lat=lambda t: 10 * t.lat), DatasetSpec(), "haversine")


@pytest.mark.parametrize(
    ("name", "period", "least", "setting"),
    [("psi", 360, -180, "psi"), ("hour", 24, 0, ["hour"]), ("phase", 100, 0, {"phase": 100})],
)
def test_circular_columns_join_their_ends(name, period, least, setting):
    centres = least + np.array([0, 1, 2]) * period / 3
    table = pd.DataFrame({name: around(centres, period / 60, period, least)})
    asked = {"k": range(2, 6), "criteria": ["silhouette"]}
    for metric in ("auto", "gower"):
        found = whichk.select_k(table, metric=metric, dataset={"circular": setting}, **asked)
        assert adjusted_rand_score(TRUTH, found.labels()) == 1
        assert all(f"{name} near" in text for text in found.profile().description)
    assert whichk.select_k(table, **asked).picks == {"silhouette": 4}
    if period != 100:
        assert f"dataset.circular=[{name}]" in from_python(table, DatasetSpec()).notes[0]


@pytest.mark.parametrize("months", [[1, 6, 12], [0, 6, 11]])
def test_months_come_back_as_they_were_counted(months):
    data = from_python(pd.DataFrame({"month": months}), DatasetSpec(circular="month"))
    assert data.recipe.decode(data.X).ravel().tolist() == months


def test_a_blank_angle_is_filled_where_the_others_lie():
    table = pd.DataFrame({"hour": [22, 23, 23.5, 0.5, 1, 2, np.nan]})
    data = from_python(table, DatasetSpec(circular="hour", missing="impute"))
    assert data.recipe.decode(data.X)[-1, 0] == 0


def test_times_of_day_are_hours_and_a_doubtful_period_is_asked_for():
    data = from_python(
        pd.DataFrame({"start": ["23:30", "1:15", "1:15"]}), DatasetSpec(circular="start")
    )
    new = load_like(pd.DataFrame({"start": ["1:30 PM"]}), data.recipe)
    assert data.recipe.decode(np.vstack([data.X, new.X])).ravel().tolist() == [
        23.5,
        1.25,
        1.25,
        13.5,
    ]
    with pytest.raises(whichk.InputError, match="its period may not be 24"):
        from_python(pd.DataFrame({"hour": [30, 2330, 1200]}), DatasetSpec(circular="hour"))


def test_a_new_place_off_the_globe_is_left_out():
    recipe = from_python(places(), DatasetSpec(), "haversine").recipe
    new = load_like(pd.DataFrame({"lat": [-17, 179, -18], "lon": [179, -17, 178]}), recipe)
    assert new.kept.tolist() == [0, 2] and "lat is 179" in new.notes[0]
