"""Partitions are named by the setting that made them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score, silhouette_score

import whichk
from support import blobs, customers

JSON = ("--format", "json")
FEATURES = ["age", "income", "visits", "spend"]


def test_every_swept_value_is_kept_and_may_be_picked(cli, db):
    X = blobs(150, 2, 3)[0]
    pd.DataFrame(X).add_prefix("x").to_csv("b.csv", index=False)
    radii = [0.7, 1.0, 3.0, 90.0]
    run = ("run", "b.csv", "clusterer=dbscan", f"clusterer.eps={radii}", "criteria=silhouette")
    [pick] = cli(*run, "recommend=false", *JSON).records
    fits = {f"eps={eps}": DBSCAN(eps).fit_predict(X) for eps in radii}
    expected = {n: silhouette_score(X[f >= 0], f[f >= 0]) for n, f in fits.items() if f.max()}
    assert [each.max() for each in fits.values()].count(2) > 1
    results = whichk.Results(db)
    scores = results.scores().dropna(subset="value").set_index("setting")["value"]
    assert scores.to_dict() == pytest.approx(expected)
    assert (
        pick["setting"] == max(expected, key=expected.get) and pick["setting"] in cli("picks").out
    )
    assert results.picks(rules={"silhouette": "max"}).equals(results.picks())
    assert set(results.sql("SELECT setting FROM v_partitions")["setting"].dropna()) == set(fits)
    assert adjusted_rand_score(results.labels(setting="1.0")["cluster"], fits["eps=1.0"]) == 1
    assert "1 run already stored" in cli(*run, "recommend=false").err


def test_listed_settings_set_the_range_unless_the_user_does():
    X = blobs(280, 2, 14)[0]
    given = {"clusterer": {"name": "dbscan", "eps": [3.0, 14.0]}, "criteria": "silhouette"}
    assert whichk.select_k(X, **given).picks == {"silhouette": 14}
    assert whichk.select_k(X, range(1, 14), **given).picks["silhouette"] != 14


def test_imported_columns_share_a_run_keep_their_ids_and_lead(cli, db):
    table = customers()
    table.to_csv("c.csv", index=False)
    made = table[["customer_id", "segment"]].assign(quarters=70 - 10 * (np.arange(120) // 30))
    made.iloc[::-1].to_csv("made.csv", index=False)
    shown = cli("run", "c.csv", "partitions=made.csv").out
    assert shown.startswith("Run 1") and "k = 4 (segment)" in shown and "no pick" not in shown
    results = whichk.Results(db)
    assert len(results.runs()) == 1
    assert results.labels()["cluster"].tolist() == made["segment"].tolist()
    assert results.labels(setting="quarters")["cluster"].tolist() == made["quarters"].tolist()
    placed = cli("labels", "--assign", "c.csv", *JSON).records
    assert [row["cluster"] for row in placed] == made["segment"].tolist()
    assert "quarters, segment" in cli("labels", "--k", "4", status=2).err


def test_the_default_criteria_suit_the_metric_and_the_clusterer():
    few = {"prediction_strength": {"repeats": 4}}
    for given in ({"metric": "gower"}, {"metric": "manhattan"}, {"clusterer": "hdbscan"}):
        found = whichk.select_k(customers(), range(1, 7), options=few, **given)
        assert len(found.picks) >= 3 and None not in found.picks.values(), found.notes


def test_a_run_of_hours_says_so_before_it_starts(cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("whichk.cli.running.local.execute", interrupt)
    assert "hour" not in cli("run", status=130).err
    long = ("dataset=blobs", "dataset.n=5000", "k.max=200", "options.gap_pc.references=100000")
    assert "hours on 1 core" in cli("run", *long, "jobs=1", status=130).err
    assert cli("run", *long, "--plan", *JSON).records[0]["core_seconds"] > 3600
