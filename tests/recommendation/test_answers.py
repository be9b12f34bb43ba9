"""Many clusters, levels, categories, repeated columns and limits."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from support import blobs
from whichk import InputError
from whichk.datasets import DatasetSpec, from_python
from whichk.datasets.generators import generate
from whichk.geometry.variables import Variable
from whichk.recommendation.decision import ranking
from whichk.recommendation.decision.evidence import explain
from whichk.recommendation.decision.model import load_model
from whichk.recommendation.pipeline import recommend_matrix
from whichk.recommendation.result import Alternative
from whichk.recommendation.sampling.sample import Data, draw_sample
from whichk.runner.execution.recommending import _nesting


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def of_table(table, metric="euclidean", **options):
    data = from_python(table, DatasetSpec(id=False, label=False), metric)
    return recommend_matrix(data.X, metric, variables=data.variables, **options)


@pytest.mark.parametrize("n, m, k", [(600, 2, 40), (840, 10, 70), (1600, 3, 200)])
def test_there_is_no_ceiling_on_k(n, m, k):
    X, truth = blobs(n, m, k)
    found = recommend_matrix(X)
    assert found.k == k and adjusted_rand_score(truth, found.labels) == 1


def test_the_sample_grows_with_the_number_of_clusters(monkeypatch):
    monkeypatch.setattr(ranking, "LARGE_SAMPLE", 900)
    data = Data(blobs(5000, 6, 30)[0])
    found = ranking.rank(data, draw_sample(data, 0, 300), load_model(), 0, ())
    assert found.sample.drawn == 900 and found.favourite.k == 30


@pytest.mark.parametrize("m", [2, 6])
def test_three_groups_of_four_give_two_levels(rng, m):
    centres = 8 * blobs(3, m, 3, spread=0)[0][:, None] + 0.6 * blobs(4, m, 4, 1, spread=0)[0]
    fine = np.arange(360) % 12
    X = centres.reshape(12, m)[fine] + rng.normal(size=(360, m))
    found = recommend_matrix(X)
    assert [each.k for each in found.levels] == [3, 12]
    assert 0.7 < sum(each.confidence for each in found.levels) <= 1  # only one k can be right
    for limited in (recommend_matrix(X, ks=range(1, 9)), recommend_matrix(X, min_size=0.1)):
        assert [each.k for each in limited.levels] == [3]
        assert limited.confidence == found.levels[0].confidence
    assert adjusted_rand_score(fine // 4, found.levels[0].labels) == 1
    assert adjusted_rand_score(fine, found.levels[1].labels) == 1
    assert found.levels[found.answer_index].labels is found.labels


def test_plain_data_get_one_level(rng):
    for X in (blobs(200, 4, 3)[0], blobs(300, 2, 5)[0], rng.normal(size=(300, 5))):
        found = recommend_matrix(X)
        assert len(found.levels) == 1 and found.natural and not found.notes


def test_a_split_hidden_by_a_wider_gap_is_made(rng):
    X, truth = blobs(240, 2, 3)
    found = recommend_matrix(np.vstack([X, rng.normal(900, 4, (100, 2))]))
    assert adjusted_rand_score(np.append(truth, [3] * 100), found.labels) == 1


@pytest.mark.parametrize("degrees", [0, 20, 45, 110])
def test_parallel_bands_are_found_at_any_angle(rng, degrees):
    truth, (cos, sin) = np.arange(300) % 3, (f(np.radians(degrees)) for f in (np.cos, np.sin))
    X = np.column_stack([rng.normal(0, 30, 300), rng.normal(6.5 * truth)])
    found = recommend_matrix(X @ [[cos, sin], [-sin, cos]])
    assert found.k == 3 and adjusted_rand_score(truth, found.labels) > 0.9 and found.standardized


@pytest.mark.parametrize("m, metric", [(1, "euclidean"), (3, "euclidean"), (4, "hamming")])
def test_coin_flips_have_no_clusters(rng, m, metric):
    found = recommend_matrix(rng.integers(2, size=(400, m)) * 1.0, metric)
    assert found.k == 1 and "chance" in found.evidence


def test_categories_are_clusters_only_if_they_are_related(rng):
    unrelated = pd.DataFrame(rng.choice(list("abc"), (300, 6))).add_prefix("q")
    assert of_table(unrelated.iloc[:, :3], "gower").k == 1
    types = np.arange(300) % 3
    related = unrelated.mask(
        rng.random((300, 6)) < 0.85, np.array(list("abc"))[np.tile(types, (6, 1)).T]
    )
    found = of_table(related.mask(rng.random((300, 6)) < 0.05), "gower")
    assert found.k == 3 and adjusted_rand_score(types, found.labels) > 0.9 and not found.repeats


@pytest.mark.parametrize("X", [blobs(18, 3, 1)[0], blobs(8, 3, 1)[0], blobs(20, 3, 2)[0].round()])
def test_a_table_entered_twice_gets_the_same_answer(X):
    once, twice = recommend_matrix(X), recommend_matrix(np.tile(X, (2, 1)))
    assert twice.k == once.k <= 2 and twice.labels.tolist() == 2 * once.labels.tolist()


def test_a_flag_among_noise_is_named(rng):
    table = pd.DataFrame(rng.normal(size=(300, 3))).add_prefix("x")
    found = of_table(table.assign(member=2.0 * rng.integers(2, size=300) - 1) * [1, 1, 1, 2])
    assert found.repeats == ("member",) and found.without.k == 1
    assert "only repeat" in found.notes[0] and "dataset.ignore=member" in found.notes[0]


def test_the_answer_without_a_code_is_given(rng):
    X, truth = blobs(300, 3, 3)
    table = pd.DataFrame(X).add_prefix("x").assign(shop=500.0 * rng.integers(2, size=300))
    found = of_table(table)
    assert found.k == 6 and found.repeats == ("shop",)  # three clusters in each of two shops
    assert "partly repeat the column shop. Without it there are 3 clusters" in found.notes[0]
    assert adjusted_rand_score(truth, found.without.labels) == 1


def test_a_forgotten_class_is_named_even_if_the_other_columns_agree():
    X, truth = blobs(150)
    found = of_table(pd.DataFrame(X).add_prefix("x").assign(kind=truth))
    assert found.k == found.without.k == 3 and "match the column kind" in found.notes[0]


def test_a_category_is_named_once_when_its_levels_are_standardized(rng):
    X = np.column_stack([rng.normal(size=(300, 2)), np.eye(3)[rng.integers(3, size=300)]])
    names = ["age", "income", "home", "home", "home"]
    variables = tuple(Variable(name, "numeric", j, j + 1) for j, name in enumerate(names))
    found = recommend_matrix(X / X.std(axis=0), variables=variables)
    assert found.repeats == ("home",) and "the column home" in found.notes[0]


def test_clusters_that_are_not_clear_cut_claim_no_consensus_and_name_the_favourite(monkeypatch):
    monkeypatch.setattr("whichk.recommendation.decision.belief.VAGUE", 2)
    X = blobs(200, 4, 5)[0]
    evidence = recommend_matrix(X).evidence
    assert "not clear-cut" in evidence and "methods" not in evidence
    found = recommend_matrix(X, ks=[2, 3])
    assert not found.natural and found.favoured_k == 5 and "slightly favour 5" in found.notes[1]


@pytest.mark.parametrize("n, k", [(200, 1), (400, 20)])
def test_a_likelier_k_is_not_said_to_fit_no_better(n, k):
    data = Data(blobs(n, 4, k)[0])
    found = ranking.rank(data, draw_sample(data, 0), load_model(), 0, ())
    rival = Alternative(k=10, clusterer="kmeans", view="as given", confidence=0.5)
    text = explain(found, found.favourite, 0.3, [rival])
    assert "k = 10 is likelier" in text and "stands out" not in text and "as well" not in text


def test_a_level_says_how_it_lies_in_the_coarser_one():
    coarse, splits = np.repeat([0, 1], 5), "it splits the 2 coarser clusters"
    assert _nesting(coarse, np.repeat([0, 1, 2], [2, 3, 5])) == splits
    crossing = np.repeat([0, 1, 2], [2, 4, 4])
    assert _nesting(coarse, crossing) == f"{splits}, and moves 10% of the rows between them"
    assert _nesting(coarse, np.arange(10) % 3) == "it cuts across the 2 coarser clusters"


def test_a_range_governs_and_the_favourite_outside_it_is_named():
    X = blobs(480, 6, 32)[0]
    found = recommend_matrix(X, ks=range(1, 9))
    assert 1 < found.k <= 8 and found.favoured_k == 32 and "favour 32" in found.notes[0]
    assert all(each.k <= 8 for each in found.levels) and found.confidence < 0.1
    assert all(each["k"] <= 8 for each in found.alternatives)
    inside = recommend_matrix(X, ks=range(30, 41))
    assert inside.k == 32 and inside.favoured_k is None and not inside.notes
    assert recommend_matrix(X, ks=[57]).k == 57 and recommend_matrix(X, ks=[1]).k == 1


@pytest.mark.parametrize("n, min_size, least", [(500, 0.1, 50), (500, 80, 80), (4000, 0.05, 200)])
def test_a_continuum_gets_a_segmentation_that_says_so(rng, n, min_size, least):
    found = recommend_matrix(rng.lognormal(size=(n, 4)), ks=range(3, 9), min_size=min_size)
    assert 3 <= found.k <= 8 and np.bincount(found.labels).min() >= least
    assert not found.natural and found.favoured_k == 1 and "no natural" in found.notes[0]


def test_clusters_below_the_least_size_join_others(rng):
    X, truth = blobs(300)
    X = np.vstack([X, rng.normal(X[truth == 0].mean(axis=0) - 9, 1, (12, 4))])
    assert recommend_matrix(X).k == 4
    found = recommend_matrix(X, min_size=0.05)
    assert found.k == 3 and adjusted_rand_score(truth, found.labels[:300]) == 1
    assert found.natural and "min_size" in found.notes[0]


@pytest.mark.parametrize(
    "limits, message",
    [
        ({"ks": [5], "min_size": 0.3}, "Lower min_size"),
        ({"min_size": -1}, "share"),
        ({"ks": [0]}, "1 or more"),
    ],
)
def test_limits_that_cannot_be_met_are_explained(limits, message):
    with pytest.raises(InputError, match=message):
        recommend_matrix(blobs(60)[0], **limits)


@pytest.mark.parametrize(
    "name, reason",
    [
        ("blobs", r"Nearly all of a row's nearest .* own cluster\. (\d+) of \1 clustering methods"),
        ("moons", r"Nearly all of a row's nearest .* The data may also have no clusters"),
        ("uniform", r"Of \d+ ways to split the rows, none stands out"),
    ],
    ids=["blobs", "moons", "uniform"],
)
def test_the_evidence_gives_the_reason_and_names_no_criterion(name, reason):
    evidence = recommend_matrix(generate(name, 0, n=150, m=2).X).evidence
    assert re.match(reason, evidence)
    assert not re.search("silhouette|bic|ties|view|point", evidence.lower())
