import math

import pytest

from support import blobs
from whichk import select_k
from whichk.common.base import InputError, Score
from whichk.measures.rules import Curve, apply_rule, majority, make_rule


def pick(rule, values, k_min=1, k_max=None, se=None, sizes=None, advice=None):
    scores = {
        k: Score(v, se, reason=None if v is not None else "why") for k, v in enumerate(values, 1)
    }
    curve = Curve(scores, k_min, k_max or len(values), "higher")
    return apply_rule(make_rule(rule), curve, sizes or {}, 1, advice)


@pytest.mark.parametrize(
    ("rule", "values", "expected"),
    [
        ("max", [None, 3, 5, 5, 1], 3),
        ("max:ties=largest", [None, 3, 5, 5, 1], 4),
        ("max", [1, math.inf, math.inf, 2], 2),
        ("min", [4, -math.inf, 0], 2),
        ("first_below:10", [30, 11, 10, 2], 3),
        ("first_below:10,0", [30, -4, 12, 2], 4),
        ("first_below:10", [30, 20], None),
        ("last_above:0.8", [1, 0.9, 0.5, 0.85, 0.8], 4),
        ("elbow", [100, 60, 20, 18, 17], 3),
        ("knee", [1, 5, 9, 9.5, 9.7], 3),
        ("step", [10, 9, 3, 2], 3),
        ("largest_drop", [1, 1, 0.9, 0.2, 0.1], 3),
        ("before_first_below:1", [None, 2, 1, 0.5], 3),
        ("last_stable", [None, 0.5, 0.2], 1),
        ("last_stable", [None, 1, 0.95, 0.94], 3),
        ("max", [None, None], None),
    ],
)
def test_rule(rule, values, expected):
    assert pick(rule, values).k == expected


@pytest.mark.parametrize(("value", "p", "k"), [(0.05, 0.05, 2), (0.04, 0.01, 1), (0.5, 0.06, 1)])
def test_a_significant_k_needs_both_a_small_p_and_a_large_difference(value, p, k):
    curve = Curve({2: Score(value, details={"p": p})}, 1, 2, "higher")
    assert apply_rule(make_rule("best_significant"), curve, {}, 2).k == k


def test_one_standard_error_reads_past_the_range():
    assert pick("one_se", [0, 1, 1.05, 3], se=0.1).k == 2
    assert pick("one_se", [0, 1, 2, 2], k_max=3, se=0.1).k == 3
    assert "widen" in pick("one_se", [0, 1, 2, 3], k_max=3, se=0.1, advice="widen").note


def test_edges_are_flagged_only_where_the_range_could_be_widened():
    assert pick("max", [1, 2, 3]).at_edge
    assert pick("max", [9, 3, 2, 1], k_min=2).at_edge
    assert not pick("max", [3, 2, 1]).at_edge
    assert not pick("max", [1, 2, 3], sizes={3: [2, 1, 1]}).at_edge


def test_only_a_range_that_the_user_left_open_is_to_be_widened():
    X, criteria = blobs(360, 12, 12)[0], ["calinski_harabasz", "hartigan", "majority"]
    usual = select_k(X, criteria=criteria, recommend=False).notes
    assert all(usual[name].endswith("widen the range with a larger k.max") for name in criteria)
    given = select_k(X, range(4, 12), criteria=criteria, recommend=False).notes
    assert given["calinski_harabasz"] == "at the top of the range"
    assert given["hartigan"] == "no value is 10 or less"
    assert given["majority"] == "1 of 1 votes; at the top of the range"
    assert pick("max", [9, 3, 2, 1], k_min=2).note == "at the bottom of the range"


def test_every_default_criterion_answers_on_many_rows():
    picks = select_k(blobs(1000, 2, 3)[0], recommend=False).picks
    assert len(picks) == 8 and None not in picks.values()


def test_majority_names_a_tie():
    found = majority([3, 2, None, 3, 2, 5], 10)
    assert found.k == 2 and found.note == "2 of 5 votes; tied with k = 3"


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("elbw", "elbow"),
        ("first_below", "threshold"),
        ("max:tis=largest", "ties"),
        ("step:1", "0 param"),
    ],
)
def test_bad_rules(rule, message):
    with pytest.raises(InputError, match=message):
        make_rule(rule)
