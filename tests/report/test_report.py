"""What the report says, on ordinary and awkward runs."""

import html
import json
import re
import shutil
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import whichk
from whichk.common.base import Score
from whichk.datasets import PreprocessSpec
from whichk.query.findings import findings_of
from whichk.report import notebook
from whichk.report.wording import percent

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def words(path):
    """The page's text, as a reader sees it."""
    body = Path(path).read_text("utf-8").split("<body>")[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def section(path, name):
    text = re.search(f'<section id="{name}".*?</section>', Path(path).read_text("utf-8"), re.S)[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", text)).split())


def test_a_run_is_told_in_order_with_the_answer_first(cli, demo):
    cli("report", "--study", "people", "--title", "Our <people>", "--db", demo)
    text = words("people.html")
    parts = [
        "Our <people> 3 clusters The 60 rows of data are divided here into 3 groups",
        "30 rows · 50%",
        "10 rows · 17%",
        "The evidence k = 3 is picked by",
        "Clustered on age, spend and idle Known classes kind",
        "pac (a variant, after Monti et al. 2003",
        "silhouette (Rousseeuw 1987)",
        "references=4",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places) and places[0] == 0


def test_a_run_in_memory_reads_as_the_stored_one(selection, stored):
    kept = whichk.write_report("stored.html", stored, study="people")
    own = selection.report("memory.html")
    for name in ("answer", "evidence", "data", "methods"):
        assert section(own, name) == section(kept, name)


def test_the_first_screen_has_no_jargon_and_no_advice(nested):
    nested.recommendation.notes = [
        "The clusters only repeat the column plan. To leave it out, use dataset.ignore=plan.",
        "The data favour 30 clusters. Raise k.max to see them.",
    ]
    path = whichk.write_report("a.html", nested)
    first = section(path, "answer")
    assert "The chance that exactly 3 is right is put at 70%." in first
    assert "also be seen as 2 broader groups" in first
    assert "only repeat the column plan. The data favour 30 clusters. The largest" in first
    assert not re.search(r"silhouette|criteri|ward|\bk\b|=", first)
    assert "Raise k.max" in section(path, "evidence")


def test_a_segmentation_of_data_without_clusters_claims_no_confidence(nested):
    nested.recommendation.natural = False
    path = whichk.write_report("a.html", nested)
    assert section(path, "answer").startswith("3 segments")
    assert not re.search("chance that exactly|recommended", words(path).split("The curves")[0])


def test_levels_are_shown_with_how_they_nest(nested):
    text = section(whichk.write_report("a.html", nested), "clusters")
    assert "Level 2: 3 clusters , as in this report" in text
    assert re.search(r"0 \(83%\) splits into: 0 .*; 1 .* 1 \(17%\) splits into: 2 ", text)
    text = words(whichk.write_report("a.html", nested, level=1))
    assert "2 clusters The 60 rows" in text and "k = 2 is level 1 of the recommendation" in text


def test_a_standardized_answer_is_not_said_to_be_on_the_data_as_given(nested):
    assert "of the variance" in " ".join(nested.preparation.notes)
    text = words(whichk.write_report("a.html", nested))
    assert "k = 3 is recommended with confidence 0.70. Nothing crosses." in text
    assert "were rescaled to give every column equal weight" in text
    assert "made by Ward's linkage (Ward 1963)" in text
    assert not re.search("as given|'spend' holds", text + notebook.summary(findings_of(nested)))
    own = words(whichk.write_report("a.html", nested, k=4))  # which k-means made as they were
    assert "were used as given" in own and "'spend' holds" in own


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--k 4", "k = 4 was given."),
        ("--criterion gap", "k = 3 is the pick of gap."),
    ],
)
def test_another_partition_leads_when_it_is_asked_for(cli, demo, arguments, expected):
    cli("report", "--study", "people", *arguments.split(), "--db", demo)
    assert section("people.html", "answer").startswith(f"{expected[4]} clusters")
    assert section("people.html", "evidence").startswith(f"The evidence {expected}")


def test_a_k_that_was_given_is_neither_picked_nor_voted_for(cli):
    cli("run", "-m", "k=5", "seed=0,1", "criteria=[silhouette,davies_bouldin]", "recommend=false")
    for filters in ((), ("--run", 1)):
        cli("report", *filters)
        text = words("report.html")
        assert "That number was given" in text and "davies_bouldin" in text
        assert not re.search(r"(?i)picked|pick:|backing|5 ×", text)


def test_imported_partitions_lead_under_their_own_ids(cli, people):
    people.assign(two=np.where(people.age < 30, "a", "b")).to_csv("p.csv", index=False)
    cli("run", "p.csv", "partitions=[kind,two]", "criteria=[silhouette]", "recommend=false")
    cli("report")
    assert "came already divided into 3 groups" in section("report.html", "answer")
    badges = re.findall('class="badge"[^>]*>(.*?)<', Path("report.html").read_text("utf-8"))
    assert set(badges) == {"young", "old", "rich"}
    assert "2 partitions were made elsewhere and imported (two and kind; k = 2 to 3)" in words(
        "report.html"
    )
    cli("report", "--setting", "two")
    assert "2 groups of similar rows, called clusters, as two." in words("report.html")


def test_the_methods_name_the_swept_values_and_each_step(people):
    steps = {"steps": ["standardize", "pca"], "components": 2}
    clusterer = {"name": "dbscan", "eps": [0.4, 1]}
    X = people[["age", "spend"]]
    found = whichk.select_k(X, clusterer=clusterer, preprocess=steps, criteria=["silhouette"])
    text = section(found.report("a.html"), "methods")
    assert ", then ".join(PreprocessSpec(**steps).titles()) in text
    assert re.search(
        r"DBSCAN \(Ester et al. 1996.*\) at eps = 0.4 and 1(.0)?, which gave k = 3", text
    )


def test_names_reach_the_report_and_the_plots(cli, people):
    people.to_csv("p.csv", index=False)
    cli("run", "p.csv", "k=3", "criteria=[silhouette]", "recommend=false")
    cli("name", "0=Students", "2=High rollers")
    cli("report")
    assert "0 Students 30 rows" in words("report.html")
    figure = whichk.plot("scatter")
    assert [each.get_text() for each in figure.legends[0].texts] == [
        "0: Students",
        "2: High rollers",
    ]
    ticks = whichk.plot("silhouettes").axes[0].get_yticklabels()
    assert [each.get_text() for each in ticks] == ["Students", "1", "High rollers"]


def test_the_profile_has_medians_and_marks_what_was_not_clustered_on(cli, people):
    people.to_csv("p.csv", index=False)
    settings = ["dataset.ignore=[idle]", "preprocess=standardize", "criteria=[silhouette]"]
    cli("run", "p.csv", "k=3", "recommend=false", *settings)
    cli("report")
    clustered, others = section("report.html", "clusters").split("Not used to make the clusters")
    for median in people.groupby("kind").age.median():
        assert f" {median:.3g} " in clustered
    assert "idle" in others


def test_a_run_that_stored_no_rows_still_has_its_report(cli, people):
    people.to_csv("p.csv", index=False)
    cli("run", "p.csv", "k.max=4", "store_rows=false", "criteria=[silhouette]", "recommend=false")
    Path("p.csv").unlink()
    cli("report")
    assert "30 rows · 50%" in words("report.html")
    assert "store_rows=false" in cli("plot", "scatter", status=2).err


def test_the_text_of_skipped_lines_stays_out(cli, people):
    table = people.drop(columns="kind").round(2).rename_axis("id")
    Path("p.csv").write_text(
        f"For Ann Smith\n\n{table.to_csv()}Checked by Ann Smith on Monday,,,\n"
    )
    cli("run", "p.csv", "k=3", "criteria=[silhouette]", "recommend=false")
    cli("report")
    assert "Left out row 61" in words("report.html") and "Smith" not in words("report.html")


def test_notes_that_an_older_version_stored_are_put_right(nested):
    nested.preparation.notes = ["Left out rows that are totals or notes: 'Ann Smith'."]
    nested.recommendation.evidence = "Nothing crosses; the silhouette also points to 2."
    text = words(whichk.write_report("a.html", nested))
    assert "totals or notes." in text and not re.search("Smith|also points", text)


RNG = np.random.default_rng(1)
PAIR = RNG.normal(size=(40, 3)) + np.repeat([[0], [12]], 20, axis=0)
AWKWARD = {
    "one column": (PAIR[:, :1], {}, "2 clusters"),
    "wide": (np.tile(PAIR, 500), {}, "Highest here"),
    "sparse": (
        sparse.csr_array(np.kron(np.eye(2), RNG.random((20, 30)))),
        {"metric": "cosine"},
        "20 rows · 50%",
    ),
    "distances": (squareform(pdist(PAIR)), {"metric": "precomputed"}, "Classical scaling"),
    "noise": (
        np.vstack([PAIR, [[90, -90, 0]]]),
        {"clusterer": "hdbscan"},
        "1 row is in no cluster",
    ),
    "no clusters": (RNG.random((80, 3)), {"criteria": ["gap"]}, "No clusters"),
    "equal rows": (np.ones((12, 3)), {}, "No answer"),
    "perfect fit": (
        np.repeat(np.eye(3), 5, axis=0),
        {"criteria": ["calinski_harabasz"]},
        "3 clusters",
    ),
    "too large to square": (PAIR * 1e200, {}, "No answer"),
    "huge, at a given k": (PAIR * 1e120, {"k": 2, "criteria": []}, "Principal components"),
    "only k = 1": (PAIR, {"k": [1]}, "as one group, as was asked"),
    "blanks": (np.where(np.eye(40, 3), np.nan, PAIR), {"metric": "gower"}, "Classical scaling"),
    "sampled": (
        np.tile(PAIR, (130, 1)),
        {"criteria": ["davies_bouldin"]},
        "5,000 of the 5,200 rows",
    ),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_data(name):
    X, settings, expected = AWKWARD[name]
    found = whichk.select_k(X, **{"k": range(1, 4), "criteria": ["silhouette"], **settings})
    text = words(found.report("a.html"))
    assert expected in text and not re.search(r"\b(nan|inf|None)\b", text)


def test_infinite_and_undefined_values_are_marked(selection):
    run = deepcopy(selection.run)
    [curve] = [each for each in run.curves if each.measure == "silhouette"]
    curve.scores |= {2: Score(-np.inf), 3: Score(np.inf, np.inf), 4: Score(None, reason="why")}
    [axes] = whichk.plot("curves", run, criterion="silhouette").axes
    assert {"∞", "−∞"} <= {text.get_text() for text in axes.texts}
    assert [line.get_xdata()[0] for line in axes.lines if line.get_marker() == "x"] == [4]
    curve.scores = dict.fromkeys(curve.scores, Score(None, reason="too few rows"))
    with pytest.raises(whichk.InputError, match="silhouette: too few rows"):
        whichk.plot("curves", run, criterion="silhouette")


def test_sixty_criteria_fold_away(selection):
    run = deepcopy(selection.run)
    [pick] = [each for each in run.picks if each.criterion == "silhouette"]
    run.picks += [replace(pick, criterion=f"copy_{i}") for i in range(56)]
    path = whichk.write_report("a.html", run)
    assert "49 more curves" in words(path) and "60 criteria" in words(path)
    assert path.stat().st_size < 2e6


def test_a_comparison_leads_with_the_best_criterion(cli, demo):
    cli("report", "--study", "demo", "--by", "clusterer", "-o", "a.html", "--db", demo)
    text = words("a.html")
    rates = whichk.Results(demo).picks("demo").groupby("criterion").hit.mean()
    assert (
        f"{rates.idxmax()} finds the known k most often It does so in {rates.max():.0%} of 4"
        in text
    )
    assert "Friedman test" in text and "Ward 1963" in text
    assert "Hit rates by clusterer" in text and "Criteria ranked by their hits" in text
    cli("report", "--study", "demo", "--criterion", "silhouette", "-o", "a.html", "--db", demo)
    assert "calinski_harabasz" not in section("a.html", "evidence")


def test_one_shared_dataset_makes_no_best_criterion(cli):
    for dataset, criteria in (("iris", "[silhouette,jump]"), ("wine", "[silhouette]")):
        cli("run", f"dataset={dataset}", f"criteria={criteria}", "k.max=4", "recommend=false")
    cli("report")
    assert "The number of clusters in each dataset" in words("report.html")


def test_one_dataset_in_several_runs_and_a_failed_one(cli, db):
    grid = ["dataset=iris", "clusterer=kmeans,ward,average", "criteria=[silhouette]", "k.max=3"]
    cli("run", "-m", "study=../up", *grid, "recommend=false")
    failed = "UPDATE outcomes SET status = 'failed', error = 'out of <luck>' WHERE request_id = 3"
    whichk.Results(db).sql(failed, write=True)
    cli("report", "--study", "../up")
    text = words("report.html")
    assert "2 clusters There is one solution among 2 picks in 2 runs" in text
    assert "Run 3 (iris, average): failed. out of <luck>" in text


def test_two_unnamed_arrays_are_two_datasets(people):
    for X in (people[["age"]], people[["age", "spend"]]):
        whichk.select_k(X, range(2, 5), criteria=["silhouette"], db="a.db")
    text = words(whichk.write_report("a.html", "a.db"))
    assert "2 datasets" in text and "2 ×1 1 60 × 1" in text and "3 ×1 1 60 × 2" in text


def test_different_data_of_one_name_are_kept_apart(cli, people, folder):
    settings = ["criteria=[silhouette]", "k.max=4", "recommend=false", "study=s"]
    for place, columns in (("a", ["age"]), ("b", ["age", "spend"])):
        Path(place).mkdir()
        people[columns].to_csv(f"{place}/shop.csv", index=False)
        cli("run", f"{place}/shop.csv", *settings)
    cli("run", "-m", "dataset=blobs", "dataset.name=made", "dataset.k=2,3", *settings)
    cli("report")
    text = words("report.html")
    assert "4 datasets" in text and str(folder) not in text
    assert "shop (path=a/shop.csv) 2 " in text and "shop (path=b/shop.csv) 3 " in text
    assert len(set(re.findall(r"made\W+k=(\d)", text))) == 2


def test_of_a_file_that_changed_the_latest_version_answers(cli, people):
    for columns in (["age"], ["age", "spend"]):
        people[columns].to_csv("shop.csv", index=False)
        cli("run", "shop.csv", "criteria=[silhouette]", "k.max=4", "recommend=false")
    cli("report")
    assert section("report.html", "answer").startswith("3 clusters")
    people[["spend"]].to_csv("shop.csv", index=False)
    assert "has changed" in cli("report", status=2).err


def test_namesakes_of_one_command_are_no_versions_of_each_other(cli, people):
    people.to_csv("shop.csv", index=False)
    quick = "criteria=[silhouette]", "k.max=4", "recommend=false"
    cli("run", "-m", "shop.csv", "dataset.features=[age],[age,spend]", *quick)
    cli("report")
    assert "2 datasets" in words("report.html")


def test_a_partition_that_is_asked_for_is_set_against_whichks_own(nested):
    assert "own choice is also k = 3" in words(whichk.write_report("a.html", nested, k=3))
    assert "own choice is k = 3" in words(whichk.write_report("a.html", nested, k=4))


def test_only_none_and_all_are_shown_as_0_and_100_percent():
    shown = map(percent, [0, 0.001, 0.5, 0.999, 1])
    assert list(shown) == ["0%", "<1%", "50%", ">99%", "100%"]


def test_a_preprocessing_that_changes_the_answer_is_the_headline(people):
    X = people[["age", "spend"]] * [100, 1]
    for step in ("none", "standardize"):
        whichk.select_k(X, range(2, 5), criteria=["silhouette"], preprocess=step, db="a.db")
    text = words(whichk.write_report("a.html", "a.db"))
    assert "There are 2 solutions" in text and "It ties with the second, which has k = 3" in text
    assert "The choice that matters most is preprocess" in text


def test_recommendations_that_differ_by_preparation_are_all_told(people):
    X = people[["age", "spend"]]
    for step in ("none", "standardize"):
        whichk.select_k(X, criteria=[], recommend=True, preprocess=step, db="a.db")
    first = section(whichk.write_report("a.html", "a.db"), "answer")
    assert first.startswith("3 clusters The data were prepared in 2 ways, and none gives another")


def test_an_undecided_answer_says_so_first(nested):
    nested.recommendation.undecided = True
    path = whichk.write_report("a.html", nested)
    assert section(path, "answer").startswith("Too few rows to tell; perhaps 3 clusters")
    assert "with k = 3 as the likeliest split" in section(path, "methods")


def test_four_hundred_runs_stay_small(cli):
    spec = {
        "dataset": {"generator": "blobs", "n": 24},
        "grid": {"seed": list(range(200)), "clusterer": ["ward", "average"]},
        "criteria": ["calinski_harabasz"],
    }
    Path("many.yaml").write_text(json.dumps(spec))
    cli("run", "many.yaml", "k.max=4", "recommend=false", "jobs=1")
    cli("report")
    assert "400 runs" in words("report.html")
    assert Path("report.html").stat().st_size < 1e6


@pytest.mark.parametrize("name", ["results.db", "data.csv", "database.html", "database.svg"])
def test_a_file_of_another_kind_is_never_replaced(cli, demo, name):
    shutil.copy(demo, name)
    for command in ("report", "plot"):
        assert "Will not" in cli(command, "--run", 1, "--db", demo, "-o", name, status=2).err
    assert Path(name).read_bytes() == demo.read_bytes()
