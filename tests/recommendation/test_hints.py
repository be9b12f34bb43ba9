"""Hints in Python: they settle what the data leave open, and may be wrong."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from support import blobs
from whichk import AutoCluster, InputError, recommend
from whichk.recommendation import pipeline
from whichk.recommendation.hints.hints import Hints
from whichk.recommendation.hints.likelihood import _disagreement


@pytest.fixture(scope="module")
def plain():
    """Three clusters far apart. Row i is in cluster i % 3."""
    return recommend(blobs(150, 4, 3)[0])


def nested(n=360):
    """Three groups of four clusters, and each row's cluster."""
    centres = 8 * blobs(3, 2, 3, spread=0)[0][:, None] + 0.6 * blobs(4, 2, 4, 1, spread=0)[0]
    fine = np.arange(n) % 12
    return centres.reshape(12, 2)[fine] + np.random.default_rng(0).normal(size=(n, 2)), fine


def answered(found, truth, count):
    for _ in range(count):
        if pair := found.question():
            found = found.refine(
                **{"same" if len(set(truth[[*pair]])) == 1 else "different": [pair]}
            )
    return found


def test_a_few_answers_choose_the_level_that_is_meant():
    X, fine = nested()
    unaided = recommend(X)
    for truth in (fine, fine // 4):
        found = answered(unaided, truth, 8)
        assert adjusted_rand_score(truth, found.labels) == 1
        assert not any(found.contradicted.values())
    assert found.confidence > unaided.levels[0].confidence and not unaided.hints["same"]


def test_one_wrong_answer_is_outvoted_and_named(plain):
    found = plain.refine(same=[(0, 1), (2, 5)])
    assert np.array_equal(found.labels, plain.labels)
    assert found.contradicted == {"same": [(0, 1)], "different": [], "known": {}}
    assert "contradict 1 answer: position 0 and position 1 (same)" in found.notes[-1]
    assert found.confidence < plain.confidence


def test_an_answer_that_agrees_keeps_the_confidence(plain):
    found = plain.refine(same=[(0, 3)])
    assert found.confidence == pytest.approx(plain.confidence, abs=0.03) and found.settled


def test_answers_merge_clusters_that_no_clusterer_would():
    y = np.arange(200) % 4
    X = np.random.default_rng(0).normal(size=(200, 2)) + np.column_stack([20 * y, 0 * y])
    found = recommend(X).refine(same=[(0, 3), (4, 7), (8, 11)])
    assert adjusted_rand_score(y % 3, found.labels) == 1 and "merged or split" in found.evidence
    assert np.array_equal(found.details(assign=X + 0.01)["cluster"], found.labels)


def test_known_rows_split_one_cluster_and_name_all():
    X, y = blobs(300, 2, 3)
    X[y == 0, 0] += np.random.default_rng(0).uniform(-3, 3, 100)
    X[y == 0] -= 60
    side = X[:, 0] - X[y == 0, 0].mean()
    truth = np.where((y == 0) & (side > 0), 3, y)
    rows = [*np.flatnonzero((y == 0) & (abs(side) > 1.5))[:12], 1, 4]
    unaided = recommend(X)
    found = unaided.refine(known={row: "abcd"[truth[row]] for row in rows})
    assert (unaided.k, found.k) == (3, 4) and adjusted_rand_score(truth, found.labels) > 0.9
    names = found.details()["name"]
    assert list(names.iloc[rows]) == ["abcd"[truth[row]] for row in rows]
    assert names[y == 2].isna().all()  # a kind that no known row mentions


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_hints_on_rows_outside_the_sample_count(metric, monkeypatch):
    draw = pipeline.draw_sample
    monkeypatch.setattr(pipeline, "draw_sample", lambda data, seed: draw(data, seed, 300))
    X, y = blobs(1500, 4, 4)
    unaided = recommend(X, metric=metric)
    outside = np.setdiff1d(np.arange(1500), unaided.inputs.search.sample.rows)
    pairs = list(zip(outside[y[outside] == 0], outside[y[outside] == 3]))[:4]
    assert adjusted_rand_score(y % 3, unaided.refine(same=pairs).labels) == 1


@settings(max_examples=5)
@given(st.lists(st.tuples(st.integers(0, 74), st.integers(75, 149), st.booleans()), max_size=6))
def test_the_order_of_the_hints_does_not_matter(plain, answers):
    answers = {(i, j): same for i, j, same in answers}
    stepwise = plain
    for (i, j), same in reversed(answers.items()):
        stepwise = stepwise.refine(**{"same" if same else "different": [(j, i)]})
    at_once = plain.refine(**stepwise.hints)
    assert len(stepwise.hints["same"]) == sum(answers.values())
    assert np.array_equal(at_once.labels, stepwise.labels)
    assert at_once.confidence == stepwise.confidence


def test_positions_are_those_of_the_input(caplog):
    X, y = blobs(120, 3, 3)
    X[:30, 0] = np.nan
    found = recommend(pd.DataFrame(X).add_prefix("v"), dataset={"missing": "drop"})
    assert min(first := found.question()) >= 30
    assert not {*first} & {*found.question(skip=first)}
    found = found.refine(known={0: "gone", 31: "b", 119: "c"})
    assert "positions 0" in caplog.text and found.hints["known"] == {31: "b", 119: "c"}
    assert [found.names[found.labels[row]] for row in (31, 119)] == ["b", "c"]


def test_the_limits_hold_whatever_the_hints():
    X, fine = nested()
    assert answered(recommend(X, k=range(2, 7)), fine, 6).k <= 6


def test_the_questions_end_and_are_never_repeated(plain):
    found = answered(plain, np.arange(150) % 3, 40)
    assert found.question() is None and found.settled
    assert recommend(np.ones((9, 2))).refine(same=[(0, 1)]).question() is None


@pytest.mark.parametrize(
    "hints, words",
    [
        ({"same": [(0, 150)]}, "from 0 to 149"),
        ({"same": [(-1, 3)]}, "from 0 to 149"),
        ({"same": (0, 1)}, "lists of pairs"),
        ({"different": [(4, 4)]}, "two different rows"),
        ({"same": [(0, 1)], "different": [(1, 0)]}, "both"),
        ({"known": ["a", "b"]}, "2 entries for 150 rows"),
    ],
)
def test_bad_hints_are_refused(plain, hints, words):
    with pytest.raises(InputError, match=words):
        plain.refine(**hints)


def test_the_estimator_takes_known_rows_and_never_reads_y():
    X, y = blobs(200, 3, 4)
    coarse = y % 3
    model = make_pipeline(StandardScaler(), AutoCluster())
    assert model.fit(X, coarse)[-1].n_clusters_ == 4
    model.fit(X, autocluster__known=np.where(np.arange(200) < 16, coarse, -1))
    assert adjusted_rand_score(coarse, model.predict(X)) == 1
    assert sorted(model[-1].recommendation_.names.values()) == ["0", "1", "2"]


def test_a_pickled_recommendation_can_still_be_refined(plain):
    assert len(packed := pickle.dumps(plain)) < 1_500_000
    assert pickle.loads(packed).question() == plain.question()


def test_clusters_are_named_by_their_known_rows():
    hints = Hints(known=dict(enumerate("aaabbbaaccccd")))
    labels = np.array([0] * 6 + [1] * 2 + [2] * 2 + [3] * 3)
    assert hints.cluster_names(labels) == {0: "a + b", 1: "a", 2: "c", 3: "c (2)"}
    assert sorted(hints.contradicted_by(labels).known) == [3, 4, 5, 6, 7, 10, 11]


def test_the_disagreement_is_the_adjusted_rand_index_when_all_rows_are_known():
    kinds, labels = np.random.default_rng(0).integers(4, size=(2, 40))
    labels[:25] = kinds[:25]
    assert 1 - _disagreement(labels, kinds, labels) == pytest.approx(
        adjusted_rand_score(kinds, labels)
    )


def test_no_clusters_must_be_earned():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    answers = [recommend(rng.normal(size=(40, 3)) + np.outer(y, [3.6, 0, 0])) for _ in range(25)]
    assert all(each.confidence >= 0.65 for each in answers if each.k == 1)
    undecided = [each for each in answers if each.undecided]
    assert undecided and all(
        each.k > 1 and "too few to tell" in each.evidence for each in undecided
    )


def test_one_cluster_is_no_level_of_plainly_separate_ones():
    for seed in range(6):
        X = np.random.default_rng(seed).normal(size=(16, 10))
        X[::2, 0] += 13
        assert min(level.k for level in recommend(X).levels) == 2
