"""The axiom checker: known verdicts, broken measures, replay, and a user's own data."""

import json
import math
import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import calinski_harabasz_score

import whichk
from support import ROOT, blobs, reference, reference_data
from whichk.common.base import InputError
from whichk.geometry.space import make_space
from whichk.measures import axioms, registry
from whichk.measures.axioms import geometry, lattice, own_data
from whichk.measures.sweep import Method, Sweep
from whichk.runner.api.axioms import axiom_records, check_axioms, replay

EXPECTED = reference("axioms")["internal"] | reference("axioms")["external"]
EXPECTED["jump"]["richness"] = "no_witness"  # false by a proof, which no search can give
UNBOUNDED = {
    "minkowski",
    "van_dongen",
    "conditional_entropy",
    "mutual_information",
    "variation_of_information",
}
INTERNAL = {"kind": "internal", "better": "higher"}
EXTERNAL = {"kind": "external", "better": "lower"}


@cache
def records(name):
    return by_axiom(axiom_records(name))


def by_axiom(found):
    return {each["axiom"]: each for each in found}


def verdicts(found):
    return {axiom: each["verdict"] for axiom, each in found.items()}


def assert_replays(row, *function, **how):
    stored, again = json.loads(row["counterexample"]), replay(row, *function, **how)
    assert again.violated and (again.left, again.right) == (stored["left"], stored["right"])


@pytest.mark.parametrize("name", EXPECTED)
def test_known_verdicts_and_their_counterexamples(name):
    expected = dict(EXPECTED[name])
    if "symmetry" in expected:
        expected["bounded"] = "fails" if name in UNBOUNDED else "holds"
    assert verdicts(records(name)) == expected
    for row in records(name).values():
        assert row["note"] and (row["instances"] > 0) == (row["verdict"] != "not_applicable")
        assert (row["counterexample"] is not None) == (row["verdict"] == "fails")
        if row["counterexample"]:
            assert_replays(row)


@pytest.mark.parametrize("name", [n for n, m in registry.measures().items() if m.source])
def test_the_docs_show_current_verdicts(name):
    marks = {"holds": "yes", "fails": "**no**", "no_witness": "?", "not_applicable": "–"}
    found = verdicts(records(name))
    lines = [["measure", *found], [name, *map(marks.get, found.values())]]
    page = (ROOT / "docs" / "axioms.md").read_text("utf-8").splitlines()
    is_tabled = set(found.values()) != {"not_applicable"}
    assert ({f"| {' | '.join(line)} |" for line in lines} <= set(page)) == is_tabled


def test_counterexamples_are_the_smallest():
    for name in reference("axioms")["external"]:
        for axiom, row in records(name).items():
            if row["counterexample"] and axiom != "bounded":
                assert len(json.loads(row["counterexample"])["labels"]) <= 4, (name, axiom)
    doubled = replay(records("rand")["n_invariance"])
    assert (doubled.left, doubled.right) == pytest.approx((0, 1 / 3))
    assert str(doubled) == "0, but 0.3333 with 2 copies of each object"


def test_the_checkers_settings_are_stated_and_can_be_overridden():
    assert json.loads(records("additive_margin")["richness"]["options"])["variant"] == "exact"
    assert json.loads(records("gap")["consistency"]["options"])["references"] == 1000
    scaled = by_axiom(axiom_records("jump", {"jump": {"scaled": True}}))
    assert scaled["scale_invariance"]["verdict"] == "holds"


def test_a_normalised_distance_is_checked_as_a_similarity():
    name = "variation_of_information"
    found = verdicts(by_axiom(axiom_records(name, {name: {"normalized": "IV"}})))
    assert (found["bounded"], found["non_decreasing"]) == ("holds", "holds")
    assert found["convex_additivity"] == "fails"


def mean_distances(distances, labels):
    same = np.equal.outer(labels, labels)
    return distances[same].sum() / (same.sum() - len(labels)), distances[~same].mean()


def separation(distances, labels):
    within, between = mean_distances(distances, labels)
    return between / within


def variation(reference, labels):
    def entropy(values):
        shares = np.bincount(values) / len(values)
        return -sum(share * math.log2(share) for share in shares.tolist() if share)

    both = reference * (labels.max() + 1) + labels
    return 2 * entropy(both) - entropy(reference) - entropy(labels)


def test_sound_functions_pass():
    assert set(check_axioms(separation, **INTERNAL).verdict) == {"holds"}
    found = check_axioms(variation, **EXTERNAL)
    assert list(found.axiom[found.verdict != "holds"]) == ["bounded"]


BROKEN_INTERNAL = {
    "scale_invariance": lambda d, labels: separation(d + 1 - np.eye(len(d)), labels),
    "consistency": lambda d, labels: separation(d, labels) + 5 * np.sort(d)[:, 1].min() / d.max(),
    "richness": lambda d, labels: math.atan(separation(d, labels)) - 2 * labels.max(),
    "isomorphism_invariance": lambda d, labels: separation(d, labels) + (labels[0] == labels[1]),
}
BROKEN_EXTERNAL = {
    "symmetry": lambda a, b: variation(a, b) + 1e-6 * a.max(),
    "n_invariance": lambda a, b: variation(a, b) * len(a),
    "refinement_additivity": lambda a, b: math.sqrt(variation(a, b)),
    "product_additivity": lambda a, b: min(variation(a, b), 2),
    "convex_additivity": lambda a, b: variation(a, b) / math.log2(len(a)),
    "non_decreasing": lambda a, b: variation(a, b) * (b.max() < 20),
}


@pytest.mark.parametrize("axiom", [*BROKEN_INTERNAL, *BROKEN_EXTERNAL])
def test_a_broken_measure_is_caught(axiom):
    how = INTERNAL if axiom in BROKEN_INTERNAL else EXTERNAL
    function = (BROKEN_INTERNAL | BROKEN_EXTERNAL)[axiom]
    row = by_axiom(axiom_records(function, **how))[axiom]
    assert row["verdict"] == ("no_witness" if axiom == "richness" else "fails")
    if axiom != "richness":
        assert_replays(row, function, **how)
        assert not replay(row, separation if how is INTERNAL else variation, **how).violated


def test_a_fault_beyond_the_exhaustive_sizes_is_found_by_the_seeded_search():
    def lopsided(a, b):
        return float(a.max() if len(a) > 20 else 0)

    first, again, other = (axiom_records(lopsided, seed=s, **EXTERNAL)[0] for s in (0, 0, 1))
    assert len(json.loads(first["counterexample"])["labels"]) == 21
    assert first == again and first["counterexample"] != other["counterexample"]


@pytest.mark.parametrize("euclidean", [True, False])
def test_every_variant_tried_is_consistent(euclidean):
    drawn = geometry.random_variants(5, euclidean, np.random.default_rng(0))
    variants = [next(drawn) for _ in range(200)] + geometry.grid_variants(3, euclidean)
    for labels, *pair in variants + (geometry.AWKWARD_VARIANTS if euclidean else []):
        before, after = (cdist(x, x) if euclidean else x for x in map(geometry.as_rows, pair))
        same = np.equal.outer(labels, labels)
        assert (after[same] <= before[same] + 1e-9).all()
        assert (after[~same] >= before[~same] - 1e-9).all()
        assert not np.array_equal(before, after) and np.count_nonzero(after) == len(
            same
        ) ** 2 - len(same)


def test_every_symmetry_keeps_the_distances():
    mirrored = [(geometry.mirrored_points(n, np.random.default_rng(n)), n) for n in (5, 8)]
    figures = geometry.SYMMETRIC_FIGURES + [(p, [range(n)[::-1]]) for p, n in mirrored]
    for points, symmetries in figures:
        rows = geometry.as_rows(points)
        for order in map(list, symmetries):
            assert np.array_equal(cdist(rows, rows), cdist(rows[order], rows[order]))


def test_enumeration_is_complete_and_finds_the_optimum():
    assert [len(set(lattice.all_partitions(n))) for n in range(1, 8)] == [1, 2, 5, 15, 52, 203, 877]
    points = np.random.default_rng(0).normal(size=(6, 2))
    rivals = [each for each in lattice.all_partitions(6) if max(each) == 2]
    best = max(rivals, key=lambda labels: calinski_harabasz_score(points, labels))
    assert tuple(lattice.optimal_partition(cdist(points, points), 3)) == best


def test_a_registered_measure_is_checked_from_its_least_n(register):
    seen = set()

    @register(min_n=9, better="lower")
    def spread(p):
        seen.add(p.n)
        return p.within

    found = by_axiom(axiom_records(spread))
    assert min(seen) == 9
    assert list(verdicts(found).values()) == ["fails", "holds", "no_witness", "holds"]
    assert json.loads(found["scale_invariance"]["counterexample"])["metric"] == "euclidean"


def test_what_cannot_be_checked_says_why(register):
    register(lambda p: math.nan, name="never")
    register(lambda p: p.finer.k, name="large", min_n=20, reach=(0, 1))
    reasons = {"never": "no value|no number", "large": "at most 8", "lange": "clusterer"}
    for name, reason in reasons.items():
        found = check_axioms(name)
        assert set(found.verdict) == {"not_applicable"} and found.note.str.contains(reason).all()


def test_functions_never_take_another_measures_name():
    def rand(a, b):
        return math.nan

    found = check_axioms([rand, lambda a, b: len(a) + a.max(), lambda a, b: b.max()], **EXTERNAL)
    assert found.measure.nunique() == 3 and "rand" not in set(found.measure)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"measures": "silhuette"}, "Did you mean silhouette"),
        ({"measures": separation}, 'kind="internal"'),
        ({"measures": "gap", "options": {"gap": {"refs": 3}}}, "Unknown option of gap"),
        ({"measures": "gap", "options": {"references": 3}}, "Unknown measure in options"),
        ({"X": np.eye(4)}, "both X and partitions"),
        ({"X": blobs(4)[0], "partitions": {2: [0, 1, 1]}}, "3 labels, but the data has 4 rows"),
        ({"X": blobs(4)[0], "partitions": {3: [0, 1, 1, 0]}}, "has 2 clusters"),
    ],
)
def test_mistakes_are_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        check_axioms(**arguments)


def test_stored_verdicts_replay_and_a_rerun_adds_none(tmp_path):
    for _ in range(2):
        check_axioms("mirkin", db=tmp_path / "a.db")
    with closing(sqlite3.connect(tmp_path / "a.db")) as connection:
        connection.row_factory = sqlite3.Row
        stored = by_axiom(rows := connection.execute("SELECT * FROM v_axioms").fetchall())
    assert len(rows) == 7 and verdicts(stored) == verdicts(records("mirkin"))
    assert_replays(stored["convex_additivity"])


def test_only_a_counterexample_replays():
    with pytest.raises(InputError, match="no counterexample"):
        replay(check_axioms("rand").iloc[0])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "precomputed"])
def test_own_data(metric):
    X, partitions = reference_data("wine")
    data = {"X": cdist(X, X) if metric == "precomputed" else X, "partitions": partitions}
    found = check_axioms(["silhouette", "trace_w"], metric=metric, **data)
    on_means = ["not_applicable"] * 3 if metric == "precomputed" else ["fails", "holds", "holds"]
    assert list(found.verdict) == ["holds"] * 3 + on_means
    assert list(found.instances[:3]) == [16, 24, 16] and found.dataset_version.notna().all()
    if metric != "precomputed":
        assert_replays(found.iloc[3], metric=metric, **data)
        with pytest.raises(InputError, match="same data"):
            replay(found.iloc[3])


@pytest.mark.parametrize(
    ("axiom", "function"),
    [
        ("consistency", lambda d, labels: -separation(d, labels)),
        ("permutation_invariance", lambda d, labels: separation(d, labels) + d[0, 1] / d.max()),
    ],
)
def test_own_data_catches_a_broken_measure(axiom, function):
    X, labels = blobs(60)
    how = {"X": X, "partitions": {3: labels}, **INTERNAL}
    records = check_axioms(function, **how).to_dict("records")
    assert_replays(by_axiom(records)[axiom], function, **how)


def test_large_data_is_sampled_without_losing_a_cluster():
    X, labels = blobs(100_000)
    labels[:50], labels[77] = -1, 3
    found = check_axioms(
        ["dunn", "calinski_harabasz"], X=sparse.csr_array(X), partitions={4: labels}
    )
    assert set(found.verdict) == {"holds"} and found.note.str.contains("a sample of 50").all()


def test_clusters_are_spread_until_no_two_come_nearer():
    X, partitions = reference_data("iris")
    labels = (partitions[5] - partitions[5].min()).astype(np.int32)
    moved = own_data._spread_apart(make_space(X), labels, 0.5).points
    before, after, same = cdist(X, X), cdist(moved, moved), np.equal.outer(labels, labels)
    assert np.allclose(after[same], before[same] / 2) and (after[~same] >= before[~same]).all()


def test_gap_is_tested_on_own_data_if_there_is_a_clusterer():
    def slices(space, ks, seed):
        return {k: space.points[:, 0].argsort().argsort() * k // space.n for k in ks}

    sweep = Sweep(make_space(blobs(60)[0]), [2, 3], Method(slices))
    scale, _, permutation = axioms.check_partitions(sweep, "gap", {"references": 5})
    assert (scale.verdict, permutation.verdict) == ("holds", "holds")


def test_many_measures_are_shown_as_a_grid(cli):
    names = ["rand", "jaccard", "mirkin", "minkowski", "van_dongen"]
    heading, *lines = map(str.split, cli("axioms", *names).out.strip().splitlines())
    shown = {name: dict(zip(heading[1:], own)) for name, *own in lines}
    assert shown == {name: verdicts(records(name)) for name in names}


def test_a_spec_asks_for_verdicts(cli):
    cli("run", "axioms=[rand]", "criteria=[]", "k=2", "recommend=false")
    stored = whichk.Results().axioms().set_index("axiom")["verdict"]
    assert stored.to_dict() == verdicts(records("rand"))
