"""Each cluster's stability, profile and name, in Python and through the command."""

import os
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import whichk
from support import blobs, customers
from whichk.segments.profile.terms import distinctive_terms

JSON = ("--format", "json")
RUN = ("run", "c.csv", "criteria=silhouette", "k.max=5", "recommend=false", "dataset.ignore=age")
NAMES = ["New", "Loyal", "Lapsed", "Rare"]


def clustered(X, k, **settings):
    return whichk.select_k(X, [k], criteria=[], jobs=1, **settings)


def reviews(n=90):
    X, topics = blobs(n, 20, 3)
    words = np.array(["refund money", "parcel late", "password login"])[topics]
    texts = [f"hello, my {each} isn't fine, case {i}" for i, each in enumerate(words)]
    return pd.DataFrame(X).add_prefix("emb_").assign(review=texts)


def test_a_forced_split_is_weak_beside_a_true_cluster():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(450, 6)) + np.repeat([[30], [0], [0]], 150, axis=0)
    true, *halves = clustered(X, 3).profile(view="stability").itertuples()
    assert (true.stability, true.verdict) == (1, "stable")
    assert all(each.stability < 0.75 and each.verdict in ("weak", "no gap") for each in halves)


def test_a_cut_that_recurs_in_even_data_has_no_gap():
    found = clustered(np.random.default_rng(0).random((600, 2)) * [2, 1], 2).profile()
    assert found.stability.min() > 0.9 and set(found.verdict) == {"no gap"}


def test_imported_clusters_keep_their_ids_and_say_why_they_have_no_stability(cli):
    customers().to_csv("c.csv", index=False)
    cli("run", "c.csv", "partitions=segment", "criteria=silhouette", "recommend=false")
    cli("name", "loyal=Regulars")
    shown = cli("profile", *JSON)
    assert {row["cluster"]: row["name"] for row in shown.records}["loyal"] == "Regulars"
    assert {row["stability"] for row in shown.records} == {None} and "elsewhere" in shown.err
    assert {row["second"] for row in cli("labels", "--details", *JSON).records} <= {
        *customers().segment
    }


def test_medians_and_shares_are_those_of_pandas_in_the_users_units():
    table = customers().assign(replied=np.arange(120) % 3 == 0)
    table["joined"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(2 * np.arange(120), "D")
    table.loc[:10, "age"] = None
    features = {"features": ["income", "visits", "spend"], "label": False}
    found = clustered(table, 4, preprocess="standardize", dataset=features)
    groups, profile = table.groupby(found.labels()), found.profile()
    expected = {
        "income (median)": groups.income.median(),
        "age (median, not clustered)": groups.age.median(),
        "region = west (share, not clustered)": groups.region.agg(
            lambda each: (each == "west").mean()
        ),
    }
    for title, values in expected.items():
        np.testing.assert_allclose(profile[title], values)
    assert profile["joined (median, not clustered)"].tolist() == [
        str(each.date()) for each in groups.joined.median()
    ]
    spend = found.profile(view="columns").query("column == 'spend'")
    np.testing.assert_allclose(spend.upper_quartile, groups.spend.quantile(0.75))
    assert "high spend" in profile.description[groups.spend.median().argmax()]


def test_gowers_scaling_is_undone():
    table = customers().drop(columns="region")
    found = clustered(table, 4, metric="gower", dataset={"label": False})
    medians = table.groupby(found.labels()).income.median()
    np.testing.assert_allclose(found.profile()["income (median)"], medians)
    assert sorted(found.profile()["segment = loyal (share)"]) == [0, 0, 0, 1]


def test_terms_leave_no_stump_of_a_contraction():
    texts = ["I don't want Ann's parcel", "we won’t want Ann's parcel"] * 2 + ["other words"] * 4
    terms = distinctive_terms(texts, np.repeat([0, 1], 4), np.array([2, 2]))
    assert terms == [["ann", "parcel", "want"], ["words"]]


@pytest.mark.parametrize("store_rows", [True, False])
def test_texts_give_terms_and_examples(cli, store_rows):
    table = reviews()
    table.to_csv("t.csv", index=False)
    settings = "dataset.text=review", "k=[3]", "criteria=[]", "recommend=false"
    assert "money, refund" in cli("run", "t.csv", *settings, f"store_rows={store_rows}").out
    os.remove("t.csv")
    found = cli("profile", *JSON).records
    assert [row["terms"] for row in found] == ["money, refund", "late, parcel", "login, password"]
    assert not any("emb_" in title for title in found[0])
    own = table[1::3].set_index("review")
    central = ((own - own.mean()) ** 2).sum(axis=1).nsmallest(3).index
    assert found[1].get("examples") == (" | ".join(central) if store_rows else None)


def cells():
    rng = np.random.default_rng(0)
    kinds = np.arange(150) % 3
    counts = rng.poisson(0.3 + 6 * (np.arange(120) // 4 == kinds[:, None])).astype(float)
    return counts, kinds, [f"G{j}" for j in range(120)]


def test_wide_data_have_markers():
    counts, _, genes = cells()
    markers = clustered(pd.DataFrame(counts, columns=genes), 3).profile().markers
    assert [set(each.split(", ")[:4]) for each in markers] == [
        {*genes[j : j + 4]} for j in (0, 4, 8)
    ]
    unnamed = clustered(sparse.csr_array(counts), 3).profile().markers
    assert set(unnamed[0].split(", ")[:4]) == {"x1", "x2", "x3", "x4"}


def test_cells_get_a_resolution_stability_markers_and_labels_by_barcode(cli):
    anndata = pytest.importorskip("anndata")
    counts, kinds, genes = cells()
    obs, var = pd.DataFrame(index=[f"AC{i}" for i in range(150)]), pd.DataFrame(index=genes)
    adata = anndata.AnnData(sparse.csr_matrix(counts), obs, var, obsm={"X_pca": blobs(150)[0]})
    adata.write_h5ad("cells.h5ad")
    s = whichk.select_k(adata, clusterer="leiden", criteria="silhouette", dataset={"obsm": "X_pca"})
    adata.obs["cluster"] = s.details()["cluster"].astype("category")
    assert adata.obs.cluster.tolist() == kinds.tolist() and s.stability().min() > 0.9
    settings = "dataset.obsm=X_pca", "clusterer=leiden", "criteria=silhouette", "recommend=false"
    shown = cli("run", "cells.h5ad", *settings).out.split("The clusters of")[1]
    assert s.settings["silhouette"] in shown and shown.count("stable") == 3
    assert cli("profile", *JSON).records[1]["markers"] == s.profile().markers[1]
    assert s.profile().markers[1].split(", ")[0] in genes[4:8]


def test_a_changed_column_that_was_not_clustered_on_is_profiled_anew(cli):
    def ages():
        return [
            row["age (median, not clustered)"] for row in cli("profile", "--k", 4, *JSON).records
        ]

    customers().to_csv("c.csv", index=False)
    cli(*RUN)
    before = ages()
    customers().assign(age=customers().age + 1000).to_csv("c.csv", index=False)
    np.testing.assert_allclose(ages(), np.add(before, 1000))
    assert len(whichk.Results().sql("SELECT * FROM v_clusters")) == 4


def test_a_description_is_stored_only_when_asked(cli, db):
    customers().to_csv("c.csv", index=False)
    cli(*RUN)
    query = "SELECT * FROM v_clusters WHERE k = 3"
    shown = cli("profile", "--k", 3).out
    assert whichk.Results(db).sql(query).empty
    assert cli("profile", "--k", 3, "--keep").out == shown
    assert len(whichk.Results(db).sql(query)) == 3


def test_two_results_keep_each_others_names(cli, db):
    first, second = (clustered(customers(), 4, db=db) for _ in range(2))
    apart = clustered(customers(), 4, db="apart.db")
    first.name({0: "New"})
    assert second.name({1: "Loyal"}) == {0: "New", 1: "Loyal"}
    with pytest.raises(whichk.InputError, match="its own name"):
        first.name({2: "Loyal"})
    apart.name({3: "Rare"})
    cli("merge", "apart.db")
    stored = cli("sql", "SELECT name FROM v_clusters ORDER BY cluster", *JSON).records
    for rows in (stored, cli("profile", *JSON).records):
        assert [row["name"] for row in rows] == ["New", "Loyal", None, "Rare"]


def test_the_same_holds_for_data_from_python():
    for shift in (0, 1000, 0):
        table = customers().assign(age=customers().age + shift)
        own = clustered(table, 4, dataset={"ignore": "age"}, db="p.db").profile()
        pd.testing.assert_frame_equal(whichk.Results("p.db").profile(), own)
        assert (own["age (median, not clustered)"].min() > 1000) == bool(shift)


def test_without_the_file_what_is_stored_is_used_and_the_rest_is_said(cli):
    customers().to_csv("c.csv", index=False)
    cli(*RUN)
    kept, details = cli("profile", "--k", 4).out, cli("labels", "--k", 3, "--details").out
    cli("run", "c.csv", "study=bare", *RUN[2:], "store_rows=false")
    os.remove("c.csv")
    which = "--study", "default", "--k"
    assert cli("profile", *which, 4).out == kept
    assert cli("labels", *which, 3, "--details").out == details
    partial = cli("profile", *which, 2)
    assert "income" in partial.out and "region" not in partial.out and "missing" in partial.err
    bare = cli("labels", "--study", "bare", "--k", 2, "--details", *JSON)
    assert {row["certainty"] for row in bare.records} == {None} and "no row has" in bare.err
    sizes = [row["size"] for row in cli("profile", "--study", "bare", "--k", 4, *JSON).records]
    assert sizes == [30] * 4


def test_a_read_only_database_is_described_but_not_named(cli):
    customers().to_csv("c.csv", index=False)
    cli(*RUN)
    os.chmod("whichk.db", 0o444)
    assert len(cli("profile", "--k", 4, *JSON).records) == 4
    assert "read-only" in cli("name", "--k", 4, *NAMES, status=2).err


def test_names_reach_every_export_and_history_only_grows(cli, db):
    customers().to_csv("c.csv", index=False)
    cli(*RUN)
    cli("name", "--k", 4, *NAMES)
    cli("name", "--criterion", "silhouette", "1=Regulars", "3=")
    expected = ["New", "Regulars", "Lapsed", None]
    for more in ([], ["--assign", "c.csv"]):
        assert [
            row["name"] for row in cli("labels", "--k", 4, *more, *JSON).records[:4]
        ] == expected
    assert "name" not in cli("labels", "--k", 3, *JSON).records[0]
    assert len(whichk.Results(db).sql("SELECT * FROM names")) == 6
    cli("merge", db, "--study", "default", "--db", "copy.db")
    cli("delete", "default", "--yes")
    query = "SELECT name FROM v_clusters WHERE k = 4 ORDER BY cluster"
    assert [row["name"] for row in cli("sql", query, "--db", "copy.db", *JSON).records] == expected
    for table in ("names", "descriptions", "clusters"):
        assert whichk.Results(db).sql(f"SELECT * FROM {table}").empty


@pytest.mark.parametrize(
    "names, complaint",
    [
        (["a", "b"], "2 names for 4 clusters"),
        (["a", "b", "c", "a"], "its own name"),
        (["7=a"], "Unknown cluster"),
        (["0=a", "b"], "in turn"),
        (["0=a", "0=b"], "once"),
        (["0=a\nb"], "one line"),
    ],
)
def test_bad_names_are_refused(cli, names, complaint):
    clustered(blobs(40, 2, 4)[0], 4, db="whichk.db")
    assert complaint in cli("name", *names, status=2).err


def test_a_recommendation_describes_itself():
    table = customers()
    table.loc[5, "age"] = None
    r = whichk.recommend(table, min_size=0.1, jobs=1)
    assert isinstance(r, whichk.Recommendation) and "run" not in vars(r)
    assert r.k == 4 and r.stability.min() > 0.9 and not r.outliers.any()
    assert np.flatnonzero(~(r.certainty > 0.99)).tolist() == [5]
    r.name(NAMES)
    assert r.details().loc["1002", "name"] == "Loyal" and r.profile().name.tolist() == NAMES
    assert pickle.loads(pickle.dumps(r)).profile().equals(r.profile())
    assert all(len(level.labels) == 120 for level in r.levels)


def test_clusters_that_look_alike_are_told_apart():
    centres = np.array([[9, 9, 9, 0], [9, 9, 9, 2]] + [[0, 0, 0, 0], [0, 0, 0, 2]] * 4, float)
    X = np.repeat(centres, 20, axis=0) + np.random.default_rng(0).normal(0, 0.01, (200, 4))
    X[:, :3] = X[:, :3].round()
    first, second = clustered(X, 4).profile().description[:2]
    assert first == "high x1, high x2, high x3; lower x4 than its twin"
    assert second == "high x1, high x2, high x3; higher x4 than its twin"


def test_a_recommendation_is_drawn_and_reported_with_its_names():
    r = whichk.recommend(customers(), jobs=1)
    r.name(["Newcomers", *NAMES[1:]])
    drawn = [each.get_text() for each in r.plot().findobj(lambda each: hasattr(each, "get_text"))]
    assert any("Newcomers" in text for text in drawn)
    assert "Newcomers" in r.report("r.html", title="Our customers").read_text("utf-8")
    assert "4 clusters" in r._repr_html_()


def test_copies_of_two_rows_are_two_stable_clusters():
    found = clustered(np.repeat([[0.0, 0.0], [1.0, 1.0]], 10, axis=0), 2)
    assert found.stability().tolist() == [1, 1] and not found.outliers().any()
