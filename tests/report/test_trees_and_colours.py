"""The dendrogram, and pictures that are coloured by a column."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage

import whichk
from support import blobs


def table():
    X, truth = blobs(45, 2)
    kinds = np.array(["x", "y"])[np.arange(45) % 2]
    return pd.DataFrame(X, columns=["a", "b"]).assign(kind=kinds, segment=truth)


@pytest.mark.parametrize("method", ["ward", "single", "complete", "average"])
def test_the_dendrogram_has_scipys_heights_and_cuts_at_the_pick(method):
    found = whichk.select_k(table(), range(2, 6), clusterer=method, criteria=["silhouette"])
    axes = found.plot("dendrogram").axes[0]
    heights = linkage(table()[["a", "b"]], method)[:, 2]
    np.testing.assert_allclose([each[1, 1] for each in axes.collections[0].get_segments()], heights)
    [cut] = axes.lines
    assert heights[-3] < cut.get_ydata()[0] < heights[-2]
    assert axes.texts[0].get_text() == "k = 3: silhouette"


def test_any_column_colours_the_scatter_and_the_splits(cli):
    found = whichk.select_k(table(), range(2, 5), criteria=["silhouette"])
    points = found.plot("scatter", colour="kind").axes[0].collections
    colours = {
        tuple(at): tuple(c) for p in points for at, c in zip(p.get_offsets(), p.get_facecolors())
    }
    by_row = pd.Series([colours[tuple(each)] for each in table()[["a", "b"]].to_numpy()])
    assert by_row.nunique() == 2 and (by_row.groupby(table().kind).nunique() == 1).all()
    ribbons = [c for c in found.plot("splits", colour="kind").axes[0].collections if c.get_gid()]
    assert len({tuple(c[:3]) for each in ribbons for c in each.get_facecolors()}) == 2
    table().to_csv("t.csv", index=False)
    cli("run", "t.csv", "recommend=false", "criteria=[silhouette]", "k.max=4")
    for kind in ("scatter", "splits"):
        cli("plot", kind, "--colour", "A", "-o", "a.svg")
    assert "Unknown column 'c'" in cli("plot", "scatter", "--colour", "c", status=2).err
    assert "take a colour" in cli("plot", "curves", "--colour", "a", status=2).err
    assert "needs a run by a linkage" in cli("plot", "dendrogram", status=2).err
