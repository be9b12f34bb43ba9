"""`whichk surrogates` against the same sums done with pandas and scipy."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import whichk
from support import ROOT, blobs
from whichk.cli import main
from whichk.cli.commands.surrogates import __doc__ as command_help
from whichk.clusterers.registry import clusterers
from whichk.datasets.generators import generate
from whichk.measures.registry import get_measure
from whichk.query.comparing.statistics import holm, signed_rank_p
from whichk.query.surrogates import ranked, surrogates
from whichk.storage.database import Database

AMI = "adjusted_mutual_information"
PARTS = ["init", "distance", "update", "evaluate"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The database of the 432 on a small file."""
    folder = tmp_path_factory.mktemp("study")
    made = generate("simulated6")
    table = pd.DataFrame(made.X[:, ::12]).add_prefix("g").assign(label=made.labels)
    table.to_csv(folder / "genes.csv", index=False)
    arguments = ["experiment=surrogates", "dataset.label=label", "study=genes"]
    assert main(["run", str(folder / "genes.csv"), *arguments, "--db", str(folder / "a.db")]) == 0
    return str(folder / "a.db")


@pytest.fixture(scope="module")
def values(study):
    """A row for each algorithm, and a column for each measure and distance."""
    scores = whichk.Results(study).scores()
    parts = pd.DataFrame(map(json.loads, scores.params))[PARTS]
    under = [json.loads(each).get("distance", "") for each in scores.options]
    long = pd.concat([parts, scores[["measure", "value"]].assign(under=under)], axis=1)
    return long.pivot(index=PARTS, columns=["measure", "under"], values="value")


def test_the_experiment_runs_432_algorithms_at_the_known_k(study):
    runs = whichk.Results(study).runs()
    assert runs.params.nunique() == len(runs) == 432
    assert set(zip(runs.k_min, runs.k_max, runs.preprocess)) == {(6, 6, "standardize")}


def test_without_a_file_it_plans_the_generated_sets(cli):
    planned = pd.DataFrame(
        cli("run", "experiment=surrogates", "--plan", "--format", "json").records
    )
    assert planned.groupby("k").size().to_dict() == {f"{k}..{k}": 432 for k in (3, 4, 5, 6)}


@pytest.mark.parametrize(("method", "floor"), [("pearson", None), ("spearman", 0.4)])
def test_correlations_are_signed_and_side_by_side(cli, study, values, method, floor):
    above = ["--floor", floor] if floor else []
    records = cli(
        "surrogates", "--db", study, "--method", method, *above, "--format", "json"
    ).records
    kept = values[values[AMI] > floor] if floor else values
    assert len(records) == 12 and 20 < len(kept) < (432 if floor else 433)
    for row in records:
        under = {"own": "own", "common": "euclidean"}[row["distance"]]
        column = kept[f"component_{row['measure']}", "" if "ic" in row["measure"] else under]
        expected = column.corr(kept[AMI], method) * (1 if row["measure"] == "silhou" else -1)
        assert (row["correlation"], row["n"]) == (pytest.approx(expected), len(kept))


def exact_p(differences):
    """By counting, in whole numbers, the signings that give each sum of ranks."""
    ranks, ways = stats.rankdata(abs(differences)), Counter([0])
    for rank in ranks:
        ways = sum((Counter({s + d: n for s, n in ways.items()}) for d in (-rank, rank)), Counter())
    observed = abs(np.sign(differences) @ ranks)
    return sum(n for s, n in ways.items() if abs(s) >= observed) / 2 ** len(ranks)


def test_groups_and_tests(study, values):
    db, ami = Database(study), values[AMI]
    groups = {row["group"]: row["mean"] for row in surrogates(db, "groups", by="init")}
    assert groups == pytest.approx(ami.groupby("init").mean().to_dict())
    tests, paired = surrogates(db, "tests"), ami.unstack("evaluate")
    assert [row["group"] for row in tests] == ["compact", "xb", "conn", "silhou", "bic"]
    for row in tests[:-1]:
        differences = (paired.aic - paired[row["group"]]).round(12)
        assert row["p"] == pytest.approx(exact_p(differences[differences != 0]))
        assert (row["pairs"], row["mean_difference"]) == (72, pytest.approx(differences.mean()))
    assert (tests[-1]["p"], tests[-1]["mean_difference"]) == (1, 0)
    assert [row["p_holm"] for row in tests] == holm([row["p"] for row in tests])


def test_the_tables_for_people(cli, study):
    best = surrogates(Database(study), "best")[0]
    shown = cli("surrogates", "--db", study).out
    assert f"Best surrogate: {best['measure']}" in shown
    assert next(line for line in shown.splitlines() if line.startswith("genes")).count("/") == 4
    assert "kmeans++" in cli("surrogates", "--db", study, "--by", "init").out
    assert "evaluate=xb minus" in cli("surrogates", "--db", study, "--against", "xb").out


def test_statistics_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    assert signed_rank_p([0, 1, 2, 3, 4, 5]) == 2 / 2**5


def test_a_measure_that_is_seldom_defined_does_not_win():
    same = {"distance": "own", "dataset_version": "", "preprocess": "", "metric": ""}
    cells = [("a", "rare", 1.0), ("b", "rare", None), ("a", "steady", 0.8), ("b", "steady", 0.6)]
    rows = [{"dataset": d, "measure": m, "correlation": r, **same} for d, m, r in cells]
    assert [(r["measure"], r["correlation"]) for r in ranked(rows)] == [
        ("steady", 0.7),
        ("rare", 0.5),
    ]


def test_any_labelled_study_serves_and_a_shared_run_counts_once(db):
    X, labels = blobs(90, spread=6)
    for name in ("first", "second"):
        criteria = ["silhouette", "davies_bouldin"]
        curves = whichk.select_k(X, labels=labels, criteria=criteria, db=db, study=name).curves
    found = surrogates(Database(db), external="variation_of_information")
    distance = whichk.Results(db).scores("first", measure="variation_of_information")
    expected = curves[criteria].corrwith(distance.set_index("k").value) * [-1, 1]
    assert {row["n"] for row in found} == {9}
    assert {row["measure"]: row["correlation"] for row in found} == pytest.approx(
        expected.to_dict()
    )


def test_clusterers_are_paired_by_k(cli):
    settings = ["study=a", "k.max=6", "criteria=[silhouette]", "recommend=false"]
    cli("run", "-m", "clusterer=kmeans,single", *settings)
    [row] = cli("surrogates", "--view", "tests", "--format", "json").records
    assert (row["by"], row["against"], row["group"], row["pairs"]) == (
        "clusterer",
        "kmeans",
        "single",
        6,
    )


def test_forms_of_one_measure_are_told_apart():
    X, labels = blobs(60, spread=6)
    for count, normalizer in ((3, "min"), (9, "max")):
        options = {"connectivity": {"neighbours": count}, AMI: {"normalizer": normalizer}}
        whichk.select_k(X, labels=labels, criteria="connectivity", options=options, db="a.db")
    found = surrogates(Database("a.db"))
    assert {row["measure"] for row in found} == {f"connectivity (neighbours={n})" for n in (3, 9)}
    assert {row["external"] for row in found} == {f"{AMI} (normalizer=max)"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--external", "adjusted_rnd"], "Did you mean adjusted_rand"),
        (["--by", "updat"], "Did you mean update"),
        (["--floor", "1"], "another floor"),
        (["--view", "tests", "--by", "seed"], "the same seed"),
        (["--against", "aix"], "Did you mean aic"),
    ],
)
def test_mistakes_are_explained(cli, study, arguments, message):
    assert message in cli("surrogates", "--db", study, *arguments, status=2).err


def test_runs_without_classes_are_explained(cli):
    whichk.select_k(blobs(30)[0], criteria="silhouette", db="whichk.db")
    assert "dataset.label" in cli("surrogates", status=2).err


def test_the_best_is_judged_on_the_datasets_that_have_every_measure(cli):
    cli("run", "dataset=iris", "criteria=[silhouette,calinski_harabasz]", "recommend=false")
    cli("run", "dataset=wine", "criteria=silhouette", "recommend=false")
    results = whichk.Results()
    assert results.surrogates(view="best").equals(results.surrogates(view="best", dataset="iris"))


def test_the_study_is_credited():
    texts = [command_help, get_measure("component_aic").source, clusterers()["components"].source]
    files = "docs/surrogates.md", "conf/experiment/surrogates.yaml"
    texts += [(ROOT / name).read_text("utf-8") for name in files]
    assert all("Vukićević" in text and "2011" in text for text in texts)
