"""A history that several people can search: filters, factors, differences, authors and notes."""

import subprocess
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import whichk
from support import blobs, customers

JSON = ("--format", "json")
QUICK = ("recommend=false", "criteria=silhouette", "k.max=4")


@pytest.fixture
def sets(cli, db):
    """Runs 1 to 3, on a folder whose index has two factors."""
    Path("sets").mkdir()
    for name, n in {"wholesale": 30, "whole[1]": 45, "retail": 60}.items():
        X, labels = blobs(n, 2, 3, seed=n)
        table = pd.DataFrame(X, columns=["x", "y"]).assign(label=labels)
        table.to_csv(f"sets/{name}.csv", index=False)
    Path("sets/index.csv").write_text(
        "name,true_k,domain,overlap\nretail,3,shops,10\nwhole[1],3,o'hare,2.5\nwholesale,3,shops,\n"
    )
    cli("run", "sets", "dataset.label=label", *QUICK)
    return whichk.Results(db)


def test_every_command_takes_ranges_wildcards_and_factors(cli, sets):
    for arguments, expected in [
        (["--dataset", "whole*"], {"whole[1]", "wholesale"}),
        (["--dataset", "whole[1]"], {"whole[1]"}),
        (["--where", "n_rows<45"], {"wholesale"}),
        (["--where", "n_rows>30", "--where", "n_rows <= 45"], {"whole[1]"}),
        (["--where", "domain=o'*"], {"whole[1]"}),
        (["--where", "domain!=shops"], {"whole[1]"}),
        (["--where", "overlap>3"], {"retail"}),
        (["--where", "overlap=10", "--where", "overlap=null"], {"retail", "wholesale"}),
        (["--where", "date>=2001-01-01", "--where", "k.max=4", "--dataset", "r?tail"], {"retail"}),
    ]:
        for command in (["list", "runs"], ["picks"], ["scores"], ["compare", "--view=datasets"]):
            found = cli(*command, *arguments, *JSON).records
            assert {row["dataset"] for row in found} == expected, (command, arguments)
    assert len(cli("labels", "--where", "overlap>3", *JSON).records) == 60
    assert sets.runs(where="overlap<3")["dataset"].tolist() == ["whole[1]"]
    assert sets.studies(where={"domain": "shops"})["runs"].tolist() == [2]
    assert sets.compare(by="domain")[["domain", "runs"]].values.tolist() == [
        ["o'hare", 1],
        ["shops", 2],
    ]
    assert sets.sql("SELECT sum(number) FROM v_factors WHERE factor = 'overlap'").iloc[0, 0] == 12.5
    for text, complaint in [
        ("n_rows<many", "is a number"),
        ("n_rows<3", "No run matches"),
        ("domian=shops", "Did you mean domain"),
        ("n_rows", "KEY=VALUE"),
        ("date<banana", "Cannot read the date"),
    ]:
        assert complaint in cli("picks", "--where", text, status=2).err


def test_an_exported_study_keeps_its_factors(cli, sets):
    cli("export", "default", "--with-data", "-o", "study.zip")
    cli("reproduce", "study.zip", "--db", "again.db")
    query = "SELECT dataset, factor, value FROM v_factors"
    again, first = (set(e.sql(query).itertuples(False)) for e in (whichk.Results("again.db"), sets))
    assert again == first and len(first) == 5


def test_a_swept_parameter_of_a_transformer_is_a_key(cli):
    Path("spec.yaml").write_text("preprocess: {_target_: sklearn.decomposition.PCA}")
    cli("run", "-m", "spec.yaml", "+preprocess.n_components=2,3", *QUICK)
    assert whichk.Results().runs(where="preprocess.n_components>2")["run_id"].tolist() == [2]


def test_a_generators_parameters_are_factors(cli):
    cli("run", "-m", "dataset=blobs", "dataset.n=40", "dataset.k=2,3", *QUICK)
    assert whichk.Results().compare(by="k")["k"].tolist() == [2, 3]


def test_listings_and_messages_show_how_runs_differ(cli):
    cli("run", "-m", "dataset=iris", "clusterer.restarts=1,2", "metric=euclidean,cosine", *QUICK)
    lines = [line.split()[1:] for line in cli("list", "runs").out.splitlines()[1:]]
    assert len({tuple(line) for line in lines}) == 4
    assert {"cosine", "clusterer.restarts=2"} <= set(lines[-1])
    refusal = cli("labels", "--metric", "cosine", status=2).err
    assert "(clusterer.restarts=1)" in refusal and "(clusterer.restarts=2)" in refusal


def test_diff_compares_spec_data_picks_and_partitions_by_id(cli, db):
    table = customers()
    table.to_csv("c.csv", index=False)
    cli("run", "c.csv", *QUICK)
    table.drop(columns="spend").iloc[:20:-1].to_csv("c.csv", index=False)
    cli("run", "c.csv", *QUICK, "clusterer=ward", "k.max=3")
    found = whichk.Results(db).diff(1, 2).set_index(["part", "item"])
    assert found.loc[("spec", "clusterer.name"), ["a", "b"]].tolist() == ["kmeans", "ward"]
    assert found.loc[("data", "rows"), ["a", "b"]].tolist() == ["120", "99"]
    assert found.loc[("data", "own columns"), "a"] == "[spend]"
    assert found.loc[("picks", "silhouette"), ["a", "b"]].tolist() == ["k = 4", "k = 3"]
    for item, k in (("answer", None), ("k = 2", 2)):
        both = pd.merge(*(whichk.Results(db).labels(run=r, k=k) for r in (1, 2)), on="customer_id")
        expected = adjusted_rand_score(both["cluster_x"], both["cluster_y"])
        assert found.loc[("partitions", item), "adjusted_rand"] == pytest.approx(expected)
    same = cli("diff", 1, 1, *JSON).records
    assert {(row["part"], row["adjusted_rand"]) for row in same} == {("partitions", 1)}
    assert "no run 9" in cli("diff", 1, 9, status=2).err


def test_authors_and_notes_are_kept_merged_and_deleted_with_their_run(cli, db, monkeypatch):
    for author, dataset in (("ann", "iris"), ("bo", "wine")):
        monkeypatch.setenv("WHICHK_AUTHOR", author)
        cli("run", f"dataset={dataset}", *QUICK)
    cli("note", "--study", "default", "for 'figure' 2")
    cli("note", "--run", 2, "=odd; 100%")
    for _ in range(2):
        cli("merge", db, "--db", "copy.db")
    copy = whichk.Results("copy.db")
    assert copy.notes()["note"].tolist() == ["for 'figure' 2", "=odd; 100%"]
    assert copy.runs(where="author=bo")[["dataset", "note"]].values.tolist() == [
        ["wine", "=odd; 100%"]
    ]
    assert copy.studies()[["author", "note"]].values.tolist() == [["ann, bo", "for 'figure' 2"]]
    assert "1 run by bo" in cli("delete", "--run", 2, "--yes").err
    left = whichk.Results(db)
    assert left.runs()["author"].tolist() == ["ann"] and len(left.notes()) == 1
    assert left.sql("SELECT count(*) FROM datasets").iloc[0, 0] == 1
    assert len(left.labels()) == 150
    assert "no run 2" in cli("delete", "--run", 1, "--run", 2, "--yes", status=2).err
    assert "Name one" in cli("note", "on what?", status=2).err


def test_a_request_records_the_commit_of_its_spec(cli):
    def git(*arguments):
        line = ["git", "-c", "user.name=A", "-c", "user.email=a@example.org", *arguments]
        return subprocess.check_output(line, text=True).strip()

    def commit_of(study):
        cli("run", "spec.yaml", f"study={study}", *QUICK)
        query = f"SELECT git_commit FROM v_requests WHERE study = '{study}'"
        return whichk.Results().sql(query).iloc[0, 0]

    Path("spec.yaml").write_text("dataset: iris\n")
    git("init", "-q")
    assert commit_of("untracked") is None
    git("add", "spec.yaml")
    git("commit", "-qm", "A spec")
    assert commit_of("clean") == git("rev-parse", "HEAD")
    Path("spec.yaml").write_text("dataset: wine\n")
    assert commit_of("edited") == git("rev-parse", "HEAD") + "-dirty"


def test_a_comma_does_not_split_an_authors_name(cli, monkeypatch):
    monkeypatch.setenv("WHICHK_AUTHOR", "Smith, Ann")
    cli("run", "recommend=false", "criteria=silhouette", "k.max=3")
    assert whichk.Results().studies()["author"].tolist() == ["Smith, Ann"]
