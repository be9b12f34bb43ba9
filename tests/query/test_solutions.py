"""The solutions of many pipelines, against planted structures and scikit-learn's index."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

import whichk
from whichk.cli import main
from whichk.query.solutions import gathering
from whichk.query.solutions.choices import explained, varied
from whichk.recommendation.shares import Shares
from whichk.storage.reading import load_belief

GRID = ["-m", "preprocess=none,standardize", "clusterer=kmeans,ward", "criteria=[silhouette]"]
QUICK = ["k.max=4", "jobs=1"]
HALVES, THIRDS = np.arange(120) % 2, np.arange(120) // 40


def two_structures():
    """Two groups in a column of large units, and across them three in thirty small columns."""
    rng = np.random.default_rng(0)
    small = np.tile(np.eye(3), 10)[THIRDS] + rng.normal(0, 0.05, (120, 30))
    table = pd.DataFrame(small, columns=[*"abc", *(f"x{at}" for at in range(27))])
    return table.assign(income=1000 * HALVES + rng.normal(0, 50, 120))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    two_structures().to_csv(folder / "table.csv", index=False)
    db = str(folder / "planted.db")
    assert not main(["run", str(folder / "table.csv"), *GRID, *QUICK, "--db", db])
    return db


def labels_of(results, solution):
    return results.labels(run=solution.run_id, k=solution.k)["cluster"].to_numpy(int)


def test_scaling_decides_between_two_planted_structures(planted):
    results = whichk.Results(planted)
    found = results.solutions().set_index("k", drop=False)
    assert found.share.to_dict() == {2: 0.5, 3: 0.5}
    assert found.in_common.to_dict() == {2: "preprocess=none", 3: "preprocess=standardize"}
    assert adjusted_rand_score(HALVES, labels_of(results, found.loc[2])) == 1
    assert adjusted_rand_score(THIRDS, labels_of(results, found.loc[3])) == 1
    across = adjusted_rand_score(HALVES, THIRDS)
    np.testing.assert_allclose(found.likeness, (1 + 2 * across) / 3)
    choices = results.solutions(view="choices")
    assert choices.choice.tolist() == ["preprocess", "clusterer"]
    np.testing.assert_allclose(choices.importance, [1, 0], atol=1e-9)


def test_the_rank_is_the_expected_agreement_under_the_stored_shares(planted):
    results = whichk.Results(planted)
    with results.db.reading() as connection:
        beliefs = [Shares.from_arrays(load_belief(connection, number)) for number in (1, 2)]
    found = results.solutions()
    for solution in found.itertuples():
        labels = labels_of(results, solution)
        expected = [
            each.shares @ [adjusted_rand_score(labels[each.rows], one) for one in each.labels]
            for each in beliefs
        ]
        assert solution.expected_ari == pytest.approx(np.mean(expected), abs=0.01)
    assert found.expected_ari.is_monotonic_decreasing


def test_a_recommendation_without_shares_ranks_by_its_levels(planted):
    results = whichk.Results(shutil.copy(planted, "older.db"))
    results.sql("DELETE FROM recommendation_beliefs", write=True)
    [solution] = results.solutions(preprocess="none").itertuples()
    levels = results.levels(run=1)
    matches = [
        adjusted_rand_score(HALVES, results.labels(run=1, level=level)["cluster"])
        for level in levels.level
    ]
    expected = np.average(matches, weights=levels.confidence + 0.001)
    assert solution.expected_ari == pytest.approx(expected, abs=0.01)


def test_the_outputs_open_with_the_solutions(cli, planted):
    best = json.loads(cli("solutions", "--format", "json", "--db", planted).out)[0]
    opening = "There are 2 solutions among 4 picks in 4 runs on table."
    assert cli("picks", "--db", planted).out.startswith(opening)
    assert "solution" not in cli("picks", "--run", 1, "--db", planted).out
    assert cli("picks", "--format", "csv", "--db", planted).out.startswith("study,")
    page = whichk.write_report("study.html", planted).read_text("utf-8")
    assert f"<h1>{best['k']} clusters</h1>" in page and opening in page
    shares, choices = whichk.plot("solutions", planted).axes
    assert [bar.get_width() for bar in shares.patches] == [0.5, 0.5]
    assert choices.get_yticklabels()[0].get_text() == "preprocess"
    assert "silhouette" in cli("solutions", "--criterion", "gap", "--db", planted, status=2).err


def test_splits_of_outliers_count_for_nothing(cli, db):
    table = two_structures()[list("abc")]
    table.loc[7] = 4
    table.to_csv("far.csv", index=False)
    sweep = "clusterer=single,kmeans", "k=2", "criteria=[]", "recommend=false", "jobs=1"
    cli("run", "far.csv", "-m", *sweep)
    [solution] = (found := whichk.Results().solutions()).itertuples()
    assert (solution.run_id, solution.share) == (2, 1)
    assert "Left out: 1 pick that only split" in " ".join(found.attrs["notes"])
    assert "only splits off" in cli("solutions", "--run", 1).err


def test_runs_that_kept_other_rows_are_compared_and_old_versions_are_not(cli):
    run = "run", "table.csv", *QUICK, "criteria=[silhouette]", "recommend=false"
    two_structures()[:100].to_csv("table.csv", index=False)
    cli(*run)
    table = two_structures()
    table.loc[[0, 5, 6], "a"] = np.nan
    table.to_csv("table.csv", index=False)
    assert cli(*run, "-m", "dataset.missing=drop,impute").out.startswith("There is one solution")
    found = whichk.Results().solutions()
    assert found[["k", "runs", "likeness"]].to_numpy().tolist() == [[2, 2, 1]]
    notes = " ".join(found.attrs["notes"])
    assert "1 run on earlier versions" in notes and "117 rows" in notes


def test_importance_is_the_adjusted_r_squared_of_a_regression():
    rng = np.random.default_rng(0)
    groups = rng.integers(3, size=30)
    y = groups + rng.normal(size=30)
    residual = np.linalg.lstsq(np.eye(3)[groups], y)[1][0]
    expected = 1 - residual / 27 / y.var(ddof=1)
    assert explained((y[:, None] - y) ** 2, groups.tolist()) == pytest.approx(expected)


def test_an_option_is_a_choice_only_where_it_varies():
    runs = [{"clusterer": "kmeans", "clusterer.restarts": "10"}, {"clusterer": "ward"}]
    assert list(varied(runs)) == ["clusterer"]
    runs.append({"clusterer": "kmeans", "clusterer.restarts": "1"})
    assert varied(runs)["clusterer.restarts"] == ["1", "10"]


@pytest.mark.parametrize(
    "sizes, is_split",
    [([439, 1], True), ([430, 5, 5], True), ([400, 40], False), ([99_000, 1_000], False)],
)
def test_a_rare_cluster_is_more_than_a_few_outliers(sizes, is_split):
    assert gathering.splits_outliers(sizes) is is_split


def test_many_small_clusters_beside_a_large_one_are_no_outliers():
    assert not gathering.splits_outliers([500, *[20] * 25])
