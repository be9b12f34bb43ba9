"""What the Python functions make of their arguments."""

import numpy as np
import pandas as pd
import pytest

import whichk
from support import customers

TABLE = customers()


def test_series_are_matched_by_their_index():
    shuffled = TABLE["segment"].sample(frac=1, random_state=0)
    expected = whichk.score(TABLE, TABLE["segment"].to_numpy(), "silhouette")
    assert whichk.score(TABLE, shuffled, "silhouette").equals(expected)
    assert whichk.agreement(TABLE["segment"], shuffled)["rand"] == 1
    found = whichk.select_k(TABLE, 4, criteria=[], labels=shuffled)
    assert found.curves.loc[4, "adjusted_rand"] == 1


def test_a_new_series_beside_shuffled_rows_is_ambiguous():
    shuffled = TABLE.sample(frac=1, random_state=0)
    with pytest.raises(whichk.InputError, match="by position"):
        whichk.score(shuffled, pd.Series(shuffled["segment"].to_numpy()))


def test_what_was_left_out_is_logged_and_keeps_its_place(caplog):
    found = whichk.select_k(
        TABLE.assign(age=TABLE["age"].mask(TABLE.index == 5)), criteria="silhouette"
    )
    assert "region" in caplog.text and "age" in caplog.text
    assert np.flatnonzero(found.labels("silhouette") == -1).tolist() == [5]


def test_k_with_gaps():
    found = whichk.select_k(TABLE, range(2, 9, 2), criteria=["silhouette", "trace_w"])
    assert found.curves.index.tolist() == [2, 4, 6, 8] and found.picks["silhouette"] == 4


@pytest.mark.parametrize(
    "arguments",
    [
        {"k": 2.5},
        {"k": []},
        {"k": range(10**9)},
        {"dataset": "x"},
        {"db": 3},
        {"clusterer": 3},
        {"seed": None},
    ],
    ids=str,
)
def test_bad_arguments(arguments):
    with pytest.raises(whichk.InputError):
        whichk.select_k(TABLE, **arguments)


@pytest.mark.parametrize("partitions", [None, "segment", {}, {2: [0, 1]}])
def test_bad_partitions(partitions):
    with pytest.raises(whichk.InputError):
        whichk.score(TABLE, partitions)
