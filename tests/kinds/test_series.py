"""Rows that are series: time warping, long tables, and curves."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import whichk
from whichk.datasets import DatasetSpec, from_python, load_like
from whichk.geometry.space import make_space


def warped(u, v, radius):
    costs = np.full((len(u) + 1, len(v) + 1), np.inf)
    costs[0, 0] = 0
    for i, j in np.ndindex(len(u), len(v)):
        if abs(i - j) <= radius:
            before = min(costs[i, j], costs[i, j + 1], costs[i + 1, j])
            costs[i + 1, j + 1] = (u[i] - v[j]) ** 2 + before
    return np.sqrt(costs[-1, -1])


def shapes(n=90, seed=0):
    """A bump, a dip or two bumps, which start at different times."""
    rng, steps = np.random.default_rng(seed), np.arange(40)
    truth, starts = np.arange(n) % 3, rng.integers(10, 22, (n, 1))
    first, second = (np.exp(-((steps - starts - lag) ** 2) / 4) for lag in (0, 9))
    X = np.choose(truth[:, None], [first, -first, first + second])
    return pd.DataFrame(X + rng.normal(0, 0.03, X.shape)).add_prefix("t"), truth


def days(n=60):
    """Meters that peak in the morning or in the evening."""
    rng, peaks = np.random.default_rng(0), np.where(np.arange(n) % 2, 7, 19)[:, None]
    X = 1 + np.exp(-((np.arange(24) - peaks) ** 2) / 8) + rng.normal(0, 0.03, (n, 24))
    return pd.DataFrame(X.round(3), index=pd.Index([f"M{i}" for i in range(n)], name="meter_id"))


def in_long_form(wide):
    return wide.reset_index().melt("meter_id", var_name="hour", value_name="kwh")


@settings(max_examples=20)
@given(st.integers(1, 9), st.integers(0, 10), st.sampled_from([3, 70]))
def test_distances_are_those_of_the_recurrence(steps, radius, n):
    X = np.random.default_rng(steps).normal(size=(n, steps))
    found = make_space(X, f"dtw:{radius}").matrix()
    np.testing.assert_allclose(found[-1], [warped(X[-1], each, radius) for each in X], atol=1e-12)
    np.testing.assert_array_equal(found, found.T)


def test_a_band_is_steps_or_a_share():
    X = shapes(9)[0].to_numpy()
    for share, steps in ("dtw", "dtw:4"), ("dtw:0.25", "dtw:10"):
        np.testing.assert_array_equal(make_space(X, share).matrix(), make_space(X, steps).matrix())
    with pytest.raises(whichk.InputError, match="Only dtw takes a band"):
        make_space(X, "dtw:wide")


def test_shifted_shapes_are_found_and_new_ones_placed(cli):
    (table, truth), (later, later_truth) = shapes(), shapes(30, seed=1)
    table.to_csv("shapes.csv", index=False)
    later.to_csv("later.csv", index=False)
    cli("run", "shapes.csv", "metric=dtw:12", "criteria=[silhouette]", "k.max=4")
    cli("save", "-o", "shapes.whichk")
    own, placed = (
        [each["cluster"] for each in cli("labels", *more, "--format", "json").records]
        for more in ((), ("--assign", "later.csv"))
    )
    assert adjusted_rand_score([*truth, *later_truth], own + placed) == 1
    assert whichk.load("shapes.whichk").predict(later).tolist() == placed


def test_curves_are_drawn_and_described():
    table = days().add_prefix("h")
    found = whichk.select_k(
        table.assign(floor=np.arange(60) // 30 / 9), [2], criteria=["silhouette"]
    )
    assert [text.split(",")[0] for text in found.profile(2).description] == [
        "peaks at h19",
        "peaks at h7",
    ]
    panels = found.plot("series", 2).axes
    drawn = [line.get_ydata() for each in panels for line in each.lines if line.get_gid()]
    np.testing.assert_allclose(drawn, table.groupby(found.labels(2)).median())
    assert "the middle half of the rows" in found.report("days.html").read_text("utf-8")


def test_numbered_columns_that_are_no_series_get_no_curves():
    table = days().add_prefix("q")
    table = table.iloc[:, np.random.default_rng(0).permutation(24)]
    with pytest.raises(whichk.InputError, match="not the steps of one series"):
        whichk.select_k(table, [2], criteria=["silhouette"]).plot("series", 2)


def test_a_long_table_is_pointed_out_and_pivoted_in_any_order():
    wide = days()
    long = in_long_form(wide).sample(frac=1, random_state=0, ignore_index=True)
    assert "dataset.pivot=hour dataset.id=meter_id" in " ".join(
        from_python(long, DatasetSpec()).notes
    )
    data = from_python(long, DatasetSpec(pivot="hour"))
    assert data.columns == tuple(f"kwh_{hour}" for hour in range(24))
    np.testing.assert_array_equal(data.X, wide.loc[data.ids])
    long.to_csv("long.csv", index=False)
    for new in ("long.csv", wide.loc[data.ids].add_prefix("kwh_")):
        np.testing.assert_array_equal(load_like(new, data.recipe).X, data.X)


def test_a_step_that_repeats_is_refused(cli):
    long = in_long_form(days())
    pd.concat([long, long[:1]]).to_csv("long.csv", index=False)
    assert (
        "'M0' has 2 rows with hour '0'"
        in cli("run", "long.csv", "dataset.pivot=hour", status=2).err
    )
    assert not Path("whichk.db").exists()


@pytest.mark.parametrize(
    "steps",
    [
        ["0:00", "9:30", "10:00", "23:00"],
        ["January", "April", "May", "December"],
        ["week 2", "week 9", "week 10", "week 21"],
        ["Q3 2023", "Q4 2023", "Q1 2024", "Q2 2024"],
        ["2023-12-31 09:00", "2023-12-31 10:00", "2024-01-01 08:00", "2024-01-02 00:00"],
    ],
)
def test_steps_in_words_are_put_in_order(steps):
    long = in_long_form(days().iloc[:, :4].set_axis(steps, axis=1))
    data = from_python(
        long.sample(frac=1, random_state=1, ignore_index=True),
        DatasetSpec(pivot="hour", missing="impute"),
    )
    assert data.columns == tuple(f"kwh_{step}" for step in steps)
    assert load_like(long[long.hour != steps[0]], data.recipe).X.shape == (60, 4)


def test_a_curves_shape_is_told_in_words():
    steps = np.linspace(-1, 1, 21)
    curves = np.repeat([steps, -steps, 1 - 2 * abs(steps)], 20, axis=0)
    table = pd.DataFrame(curves + np.random.default_rng(0).normal(0, 0.01, curves.shape))
    found = whichk.select_k(table.add_prefix("t"), 3, criteria=[])
    assert found.profile()["description"].tolist() == ["rises", "falls", "peaks at t10"]


def test_a_long_table_keeps_what_is_constant_for_an_object():
    long = pd.DataFrame({"id": list("aabbcc"), "t": [1, 2] * 3, "v": [1.0, 2, 4, 3, 7, 9]})
    long = long.assign(kind=list("xxyyxx"), remark=list("pqrstu"))
    dataset = from_python(long, DatasetSpec(pivot="t", id="id", label="kind"))
    assert dataset.X.tolist() == [[1, 2], [4, 3], [7, 9]] and dataset.labels.tolist() == [0, 1, 0]
    assert any("remark" in note for note in dataset.notes)
