"""Surveys as their platforms and statistics packages save them."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.metrics import adjusted_rand_score

import whichk
from whichk.common.base import Score
from whichk.datasets import DatasetSpec, from_python, load, load_like
from whichk.datasets.columns.answers import answer_for, scale_of
from whichk.measures.rules import Curve, apply_rule, make_rule

AGREEMENT = [
    "Strongly disagree",
    "Disagree",
    "Neither agree nor disagree",
    "Agree",
    "Strongly agree",
]
TRUTH = np.arange(150) % 3
QUICK = {"k": [3], "criteria": ["silhouette"]}


def answers():
    usual = np.array([[1, 1, 5, 5, 1, 3], [5, 5, 1, 3, 1, 5], [1, 5, 3, 1, 5, 1]])[TRUTH]
    slips = np.random.default_rng(0).choice([-1, 0, 0, 0, 1], usual.shape)
    return pd.DataFrame((usual + slips).clip(1, 5)).add_prefix("Q")


def in_words():
    ages = np.random.default_rng(1).integers(18, 80, 150)
    return answers().map(lambda code: AGREEMENT[code - 1]).assign(age=ages)


@pytest.mark.parametrize(
    "steps",
    [
        AGREEMENT,
        ["never", "Rarely", "SOMETIMES", "often", "always"],
        ["Very dissatisfied", "Somewhat dissatisfied", "Neutral", "Very satisfied"],
        ["1 Extremely well", "2 Quite well", "3 Not too well"],
    ],
)
def test_the_usual_scales_keep_their_order(steps):
    scale = scale_of([*sorted(steps), "Don't know"])
    assert sorted(scale, key=scale.get) == steps
    assert scale_of([*steps, "Bus"]) is None
    assert scale_of(["1 Married", "2 Never married", "3 Widowed"]) is None


def test_a_number_is_shown_as_its_first_answer():
    scale = {"Rarely": 1.0, "Seldom": 1.0, "Often": 2.0}
    assert [answer_for(each, scale) for each in ("1", "2", "1.5")] == ["Rarely", "Often", "1.5"]


def test_answers_in_words_are_clustered_unasked():
    found = whichk.recommend(in_words())
    assert adjusted_rand_score(TRUTH, found.labels) == 1
    profile = found.profile(view="columns").query("column == 'Q0' and cluster == 0")
    assert profile.level.tolist() == [each for each in AGREEMENT if each in set(in_words().Q0)]
    expected = in_words().Q0[found.labels == 0].value_counts(normalize=True)
    np.testing.assert_allclose(profile.share, expected.reindex(profile.level, fill_value=0))


def test_new_answers_are_read_on_the_same_scale():
    data = from_python(in_words(), DatasetSpec(), "gower")
    np.testing.assert_array_equal(data.recipe.decode(data.X)[:, :6], answers())
    new = load_like(in_words()[:2].assign(Q0=["strongly  agree", "No idea"]), data.recipe)
    np.testing.assert_array_equal(new.recipe.decode(new.X)[:, 0], [5, np.nan])
    assert "No idea" in new.notes[0]
    assert len(from_python(in_words(), DatasetSpec(encode=True), "gower").recipe.levels) == 6
    for encode in (True, "Q*"):
        assert (
            from_python(in_words(), DatasetSpec(encode=encode), or_else=["gower"]).recipe.metric
            == "euclidean"
        )


def test_rules_on_answers_run_as_sql(cli):
    table = in_words().mask(np.random.default_rng(2).random((150, 7)) < 0.03)
    table.to_csv("survey.csv", index=False)
    cli("run", "survey.csv", "recommend=false", "criteria=[silhouette]", "k.max=3")
    rules = cli("profile", "--view", "rules", "--format", "json").records
    with closing(sqlite3.connect(":memory:")) as connection:
        table.to_sql("t", connection)
        sql = cli("profile", "--view", "rules", "--format", "sql").out
        found = [row[0] for row in connection.execute(f"SELECT {sql} FROM t")]
    assert all("gree" in each["rule"] for each in rules)
    assert sorted(found) == [each["cluster"] for each in rules for _ in range(each["rows"])]


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_codebooks_are_kept(write):
    path = "survey.sav" if write is pyreadstat.write_sav else "survey.dta"
    labels = dict.fromkeys(answers(), dict(enumerate(AGREEMENT, 1)))
    labels["travel"] = {1: "Bus", 2: "Car", 3: "Bike"}
    questions = {f"Q{j}": f"Statement {j} is true" for j in range(6)}
    write(
        answers().assign(travel=TRUTH + 1),
        path,
        column_labels=questions,
        variable_value_labels=labels,
    )
    assert load(DatasetSpec(path=path)).columns[6:] == ("travel=1", "travel=2", "travel=3")
    descriptions = whichk.select_k(path, **QUICK).profile(3).description
    assert descriptions[0].startswith("mostly travel = Bus, mostly “Statement")
    assert all("is true” = Strongly" in each for each in descriptions)


def test_statas_labels_stay_with_their_variable():
    """This depends on private attributes of pandas's reader."""
    table = pd.DataFrame({"age": [31, 45, 27, 60], "smokes": [0, 1, 1, 0], "owns": [1, 2, 2, 1]})
    labels = {"owns": {1: "Flat", 2: "House"}, "smokes": {0: "No", 1: "Yes"}}
    pyreadstat.write_dta(table, "survey.dta", variable_value_labels=labels)
    assert load(DatasetSpec(path="survey.dta")).recipe.answers == {
        "smokes": {"No": 0, "Yes": 1},
        "owns": {"Flat": 1, "House": 2},
    }


def test_latent_classes_show_each_answers_share_and_their_entropy(cli):
    answers().to_csv("survey.csv", index=False)
    cli("run", "survey.csv", "clusterer=latent_class", "recommend=false", "k.max=3")
    shown = cli("profile", "--k", 3)
    assert "Q0 = 5" in shown.out and "entropy is 1.00" in shown.err


@pytest.mark.parametrize(
    ("values", "note"),
    [([90, 60, 32, 30, 29, 28], "level off at k = 3"), ([90, 80, 70, 60, 50, 41], None)],
)
def test_a_criterion_that_falls_throughout_says_where_it_levels_off(values, note):
    curve = Curve({k: Score(value) for k, value in enumerate(values, 1)}, 1, 6, "lower")
    pick = apply_rule(make_rule("min"), curve, {}, 1)
    assert pick.k == 6 and (note in pick.note if note else "level off" not in pick.note)


@pytest.mark.parametrize("extra_rows", [0, 1, 2])
def test_a_platforms_export_gives_its_answers_alone(extra_rows):
    rng = np.random.default_rng(0)
    own = {
        "RecordedDate": "2024-03-01 08:07:00",
        "Progress": 100,
        "Duration (in seconds)": rng.integers(60, 900, 150),
        "ResponseId": [f"R_{i}" for i in range(150)],
        "LocationLatitude": rng.normal(40, 3, 150),
    }
    table = pd.DataFrame(own).join(answers())
    header, *lines = table.to_csv(index=False).splitlines()
    wording = (
        [f"How about {name}?" for name in table],
        [f'"{{""ImportId"":""{n}""}}"' for n in table],
    )
    Path("export.csv").write_text("\n".join([header, *map(",".join, wording[:extra_rows]), *lines]))
    data = load(DatasetSpec(path="export.csv"))
    np.testing.assert_array_equal(data.X, answers())
    assert data.recipe.questions.get("Q2") == ("How about Q2?" if extra_rows else None)


@pytest.mark.parametrize(("delimiter", "mark"), [(",", ","), (";", ","), ("\t", ","), (",", ";")])
def test_ticked_boxes_are_no_decimals(delimiter, mark):
    ticks = [each.replace(",", mark) for each in ("1", "3,4", "2", "1,3", "4", "2,4")] * 25
    answers().assign(uses=ticks).to_csv("t.csv", sep=delimiter, index=False)
    data = load(DatasetSpec(path="t.csv"))
    assert "uses" not in data.columns and "ticked" in data.notes[0]


def test_half_marks_are_decimals():
    answers().assign(mark=[1, 1.5, 2, 2.5, 3.5, 4] * 25).to_csv("t.csv", sep=";", decimal=",")
    assert load(DatasetSpec(path="t.csv")).X[1, -1] == 1.5


def test_a_labelled_dont_know_is_blank():
    table = answers().assign(Q0=lambda t: t.Q0.mask(t.index < 5, 9))
    labels = {"Q0": dict(enumerate(AGREEMENT, 1)) | {9: "Don't know"}}
    pyreadstat.write_sav(table, "survey.sav", variable_value_labels=labels)
    data = load(DatasetSpec(path="survey.sav"))
    assert data.kept.tolist() == load_like(table, data.recipe).kept.tolist() == list(range(5, 150))


def test_codes_that_share_a_label_for_no_answer_are_all_blank():
    table = answers()
    table.loc[:2, "Q0"] = [-1, 8, 9]
    labels = {"Q0": dict(enumerate(AGREEMENT, 1)) | dict.fromkeys([-1, 8, 9], "Refused")}
    pyreadstat.write_sav(table, "survey.sav", variable_value_labels=labels)
    assert load(DatasetSpec(path="survey.sav")).kept.tolist() == list(range(3, 150))
