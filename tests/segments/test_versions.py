"""Clusters keep their numbers and names from one version of a dataset to the next."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import whichk
from whichk.query.versions import forerunners
from whichk.storage.database import Database

PLACES = {"a": (0, 0), "b": (30, 0), "c": (0, 30), "d": (60, 60), "e": (-60, 60)}
PLACES |= {"c1": (-5, 30), "c2": (5, 30)}
JSON = "--format", "json"


def month(kinds, seed, n=50, first_id=None):
    """Other people each month, in an order that numbers their clusters as `kinds` are listed."""
    rng, kinds = np.random.default_rng(seed), kinds.split() * n
    table = pd.DataFrame([PLACES[k] for k in kinds] + rng.normal(size=(len(kinds), 2)))
    ids = (1000 * seed if first_id is None else first_id) + np.arange(len(kinds))
    return table.set_axis(["x", "y"], axis=1).assign(person_id=ids, kind=kinds)


@pytest.fixture
def run(cli):
    def run(table, *more, k=None):
        table.drop(columns="kind").to_csv("people.csv", index=False)
        settings = f"k={k or table.kind.nunique()}", "recommend=false", "criteria=[]"
        return " ".join(cli("run", "people.csv", *(more or settings)).out.split())

    return run


def exported(table, **which):
    """By kind, the cluster and its name."""
    labels = whichk.Results().labels(**which).reindex(columns=["cluster", "name"]).fillna("")
    found = set(zip(table.kind, labels.cluster, labels.name))
    assert len(found) == table.kind.nunique()
    return {kind: (cluster, name) for kind, cluster, name in found}


def test_numbers_and_names_last_with_no_id_in_common(cli, db, run):
    default = "k.max=4", "criteria=[silhouette,pac]", "options.pac.references=19"
    run(month("a b c", 1), *default)
    cli("name", "A", "B", "C")
    for seed, kinds in enumerate(["c a b", "b c a"], 2):
        assert "All 3 clusters continue" in run(table := month(kinds, seed), *default)
        assert (
            exported(table) == exported(table, k=3) == {"a": (0, "A"), "b": (1, "B"), "c": (2, "C")}
        )
    stored = cli("sql", "SELECT cluster, name, description FROM v_clusters WHERE run_id = 3", *JSON)
    assert [each["name"] for each in stored.records if "high x" in each["description"]] == ["B"]
    new = month("a b c", 9, 1)
    assert list(whichk.Results().labels(assign=new).name) == ["A", "B", "C"]
    rows = whichk.consensus(k=3).cluster
    assert list(rows) == list(whichk.Results().labels().cluster)
    cli("merge", db, "--db", "copy.db")
    assert list(whichk.Results("copy.db").labels().name[:3]) == ["B", "C", "A"]


@pytest.mark.parametrize("order", list(permutations(["a b c", "c b a", "b c a"]))[::2])
@pytest.mark.parametrize("setting", ["store_rows=false", "clusterer=ward", "metric=gower"])
def test_the_order_of_the_months_does_not_matter(cli, run, order, setting):
    settings = setting, "k=3", "recommend=false", "criteria=[]"
    run(first := month(order[0], 1), *settings)
    cli("name", *order[0].upper().split())
    expected = exported(first)
    for seed, kinds in enumerate(order[1:], 2):
        run(table := month(kinds, seed), *settings)
        assert exported(table) == expected


@pytest.mark.parametrize(
    ("before", "after", "said", "names"),
    [
        ("a b c", "d c b a", "Cluster 3 is new.", "A B C"),
        ("a b c", "c a", "The former 1 (B) is gone.", "A C"),
        ("a b c", "c1 c2 b a", "The former 2 (C) has split into 2 and 3.", "A B"),
        ("a b e", "d b a", "Cluster 2 is new. The former 2 (E) is gone.", "A B"),
    ],
)
def test_the_output_says_just_what_changed(cli, run, before, after, said, names):
    run(month(before, 1))
    cli("name", *before.upper().split())
    shown = run(table := month(after, 2))
    assert said in shown
    for word in "new", "gone", "split", "merged", "doubtful":
        assert (f" {word}" in shown) == (word in said)
    found = exported(table)
    assert {kind: name for kind, (_, name) in found.items() if name} == {
        name.lower(): name for name in names.split()
    }
    assert found["a"][0] == 0 and said in cli("labels").err and said in cli("history").err


def test_a_merger_takes_no_name(cli, run):
    run(month("c1 c2 a", 1))
    cli("name", "West", "East", "A")
    shown = run(month("a c1 c2", 2), k=2)
    assert "have merged into 0" in shown and "2 (A) is now 1" in shown
    assert set(whichk.Results().labels().name.dropna()) == {"A"}


def test_a_doubtful_match_takes_no_name(cli, run):
    X = np.random.default_rng(0).uniform(-1, 1, (2, 1000, 2))
    for side, stretch in zip(X, ([1.5, 1], [1, 1.5])):  # cut across, and then along
        shown = run(pd.DataFrame(side * stretch, columns=["x", "y"]).assign(kind=0), k=2)
        names = cli("labels", *JSON).records[0].get("name")
        cli("name", "Left", "Right")
    assert "only a doubtful match" in shown and names is None


def test_shared_ids_bridge_a_change_of_units(cli, run):
    run(table := month("a b c", 1))
    cli("name", "A", "B", "C")
    run(scaled := table.assign(x=table.x / 1000, y=table.y / 1000)[::-1])
    assert exported(scaled)["c"] == (2, "C")


def test_names_outlast_a_faulty_file_and_later_ones_stay(cli, run):
    run(month("a b c", 1))
    cli("name", "A", "B", "C")
    assert "no cluster is called" in run(month("a b c", 2).assign(x=lambda t: t.x + 1e4))
    run(table := month("c b a", 3))
    cli("name", "0=Alpha", "1=")
    run(table, "k.min=3", "k.max=5", "recommend=false", "criteria=[silhouette]")
    assert exported(table) == {"a": (0, "Alpha"), "b": (1, ""), "c": (2, "C")}


def test_an_earlier_version_is_never_renumbered(cli, run):
    run(first := month("a b c", 1))
    run(month("c b a", 2))
    assert "continue" not in run(first) and exported(first)["a"][0] == 0


def test_unrelated_arrays_are_not_versions():
    for seed, kinds in enumerate(["a b", "b a"]):
        X = month(kinds, seed)[["x", "y"]].to_numpy()
        assert whichk.select_k(X, [2], criteria=[], db="whichk.db").labels()[0] == 0


def test_history_has_each_clusters_share_and_profile(cli, run):
    run(month("a b c", 1))
    cli("name", "A", "B", "C")
    run(second := month("d c b a a", 2))
    shares = whichk.Results().history(view="shares").query("version == 2")
    assert list(zip(shares.name.fillna(""), shares.track, shares.share, shares.change)) == [
        ("A", 1, 0.4, "kept"),
        ("B", 2, 0.2, "kept"),
        ("C", 3, 0.2, "kept"),
        ("", 4, 0.2, "new"),
    ]
    profiles = whichk.Results().history(view="profiles").query("version == 2 and column == 'x'")
    assert list(profiles["median"]) == pytest.approx(list(second.groupby("kind").x.median()))
    assert "0 A 33% 40%" in " ".join(cli("history").out.split())
    lines = whichk.plot("history").axes[0].lines
    assert [list(each.get_ydata()) for each in lines[::3]] == [[1 / 3, 0.4], [0.2]]


def test_history_and_the_run_tell_one_story_after_a_faulty_file(cli, run):
    run(month("a b c", 1))
    cli("name", "A", "B", "C")
    assert "that version's: x (median" in run(month("a b c", 2).assign(x=lambda t: t.x + 1e4))
    settings = "preprocess=median_centre", "k=3", "recommend=false", "criteria=[]"
    assert "2 versions back" in run(month("c b a", 3), *settings)
    shares = whichk.Results().history(view="shares").query("version == 3")
    assert list(zip(shares.track, shares.name)) == [(1, "A"), (2, "B"), (3, "C")]


def test_runs_of_one_command_are_rivals_and_not_versions(cli):
    month("a b c", 1).drop(columns="kind").to_csv("people.csv", index=False)
    settings = "dataset.features=[x,y],[x]", "k=2", "recommend=false", "criteria=[]"
    cli("run", "-m", "people.csv", *settings)
    with Database().reading() as connection:
        assert forerunners(connection, "default", [1, 2]) == {}
