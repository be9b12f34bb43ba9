"""Rules in words and in SQL, partitions side by side, and shares of a total."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import sqlalchemy as sa

import whichk
from support import customers
from whichk.segments.rules import fit_rules
from whichk.storage.database import Database

JSON = "--format", "json"
AWKWARD = 'net "spend"; --'


def mixed(n=400):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            AWKWARD: rng.lognormal(8, 1, n).round(2),
            "plan": rng.choice(["o'clock", "50% off", "x' OR 1=1 --", None], n),
            "member": rng.random(n) < 0.5,
            "score": rng.choice([1.0, 2, 3, 4, 5, 99, np.nan], n),
            "joined": (pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n), "D")).date,
        }
    )
    kind = np.select(
        [table.plan == "o'clock", table[AWKWARD] > 9000, table.score < 3, table.member],
        [0, 1, 2, 3],
        4 + (np.arange(n) > n / 2),
    )
    return table, kind


@pytest.mark.parametrize("settings", [{"metric": "gower"}, {"missing": "impute"}, {}])
def test_the_sql_gives_the_rules_labels(db, settings):
    table, kind = mixed()
    roles = {"encode": "plan", "days": "joined", "missing_values": {"score": [99]}}
    found = whichk.select_k(
        table,
        partitions=[kind],
        criteria=[],
        metric=settings.get("metric", "euclidean"),
        dataset=roles | {"missing": settings.get("missing")},
    )
    names = found.name(["it's", 'a "b"', "back\\slash", "); DROP TABLE t; --", "e", "f"])
    clustering, shown = found.findings.clustering(), found.profile(view="rules")
    dataset, rules = clustering.data.dataset, fit_rules(clustering)
    values = dataset.recipe.decode(dataset.X)
    meets = np.array(
        [np.all([c.met_by(values) for c in r.conditions], axis=0) for r in rules.rules]
    )
    assert (meets.sum(axis=0) == 1).all() and list(meets.sum(axis=1)) == list(shown.rows)
    expected = shown.name.to_numpy()[meets.argmax(axis=0)]
    own = np.array([names[each] for each in kind[dataset.kept]])
    assert shown.attrs["accuracy"] == np.mean(expected == own) > 0.85
    assert all(name.replace('"', '""') in shown.attrs["sql"] for name in table)

    with Database(db, create=True).writing() as connection:
        types = {"joined": sa.Date, "member": sa.Boolean}
        table.to_sql("t", connection, index_label="place", dtype=types)
    given = whichk.Results(db).sql(f"SELECT {shown.attrs['sql']} AS name FROM t ORDER BY place")
    assert list(given.name[dataset.kept]) == list(expected)


def test_rules_are_short_round_and_in_the_users_units(cli):
    rng = np.random.default_rng(0)
    income = np.r_[rng.uniform(2e4, 4.6e4, 100), rng.uniform(5.3e4, 6e4, 100)]
    table = pd.DataFrame({"income": income, "noise": rng.random(200), "kind": income > 5e4})
    table.to_csv("c.csv", index=False)
    cli("run", "c.csv", "partitions=kind", "preprocess=standardize", "recommend=false")
    shown = cli("profile", "--view", "rules", *JSON)
    assert [each["rule"] for each in shown.records] == ["income < 50,000", "income >= 50,000"]
    assert "100% of the 200 rows" in shown.err
    cli("profile", "--view", "rules", "-o", "rules.sql")
    with open("rules.sql") as file:
        assert file.read() == cli("profile", "--view", "rules", "--format", "sql").out
    assert (
        "Only --view rules" in cli("profile", "--view", "columns", "--format", "sql", status=2).err
    )


@pytest.fixture
def table(cli):
    table = customers().assign(revenue=np.arange(120.0))
    table.to_csv("c.csv", index=False)
    cli(
        "run",
        "c.csv",
        "criteria=silhouette",
        "k.max=5",
        "recommend=false",
        "dataset.ignore=revenue",
    )
    return table


def test_partitions_stand_side_by_side(cli, table):
    records = pd.DataFrame(cli("profile", "--k", 4, "--k", 3, *JSON).records)
    assert list(records.k) == [3] * 3 + [4] * 4 and records.stability.notna().all()
    three, four = (whichk.Results().labels(k=k).cluster for k in (3, 4))
    parents = three.groupby(four).first()
    assert list(records.source[3:]) == [f"{each} (100%)" for each in parents]
    first, second = parents[parents.duplicated(keep=False)].index
    split = f"Cluster {parents[first]} of k = 3 splits into {first} and {second}."
    assert split in cli("profile", "--k", 3, "--k", 4).out
    for choice in [], ["--k", 4, "--k", 3]:
        cli("report", *choice)
        with open("report.html", encoding="utf-8") as file:
            assert split in (page := file.read()) and ("<b>k = 5 (kmeans)</b>" in page) != bool(
                choice
            )
    assert "Give --k once" in cli("labels", "--k", 3, "--k", 4, status=2).err


@pytest.mark.parametrize("column", ["revenue", "spend"])
def test_a_cluster_has_its_share_of_a_total(cli, table, column):
    sums = table[column].groupby(whichk.Results().labels().cluster).sum()
    found = whichk.Results().profile(total=column.upper())[f"{column} (share of total)"]
    assert list(found) == pytest.approx(list(sums / sums.sum()))
    assert f"of {column}" in cli("profile", "--total", column).out
    assert "holds no amounts" in cli("profile", "--total", "region", status=2).err


def test_noise_keeps_its_part_of_a_total():
    table = pd.DataFrame({"x": np.r_[np.arange(10) / 10, 50 + np.arange(10) / 10, 200]})
    table["paid"] = [1] * 10 + [3] * 10 + [60]
    settings = {"clusterer": {"name": "dbscan", "eps": 1}, "dataset": {"features": "x"}}
    found = whichk.select_k(table, **settings, criteria="silhouette").profile(total="paid")
    assert found["paid (share of total)"].tolist() == pytest.approx([0.1, 0.3])


def test_a_rule_on_blanks_is_null_in_sql():
    table = pd.DataFrame({"a": np.r_[np.arange(40) / 3, [np.nan] * 40], "b": np.arange(80) % 4})
    blank = table.a.isna().astype(int)
    found = whichk.select_k(table, partitions=[blank], metric="gower", criteria=[])
    rules = found.profile(view="rules")
    assert rules.rule.tolist() == ["a is not blank", "a is blank"]
    with closing(sqlite3.connect(":memory:")) as connection:
        table.to_sql("t", connection)
        given = connection.execute(f"SELECT {rules.attrs['sql']} FROM t").fetchall()
    assert [int(each) for (each,) in given] == blank.tolist()
