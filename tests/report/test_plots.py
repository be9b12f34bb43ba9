"""Each picture shows the stored figures, from Python and from the command line."""

import re
import sys
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from made_up import store
from matplotlib.artist import Artist
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_samples
from sklearn.neighbors import NearestNeighbors

import whichk
from whichk.query.answers import Wanted
from whichk.query.findings import findings_of
from whichk.report.kinds import KINDS
from whichk.report.sample import embed, widths_by_cluster
from whichk.report.style import rendered

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
OF_MANY = {"solutions", "hits", "ranks", "datasets", "agreement", "surrogates"}


def svg_text(content):
    return [each.text for each in ElementTree.fromstring(content).iterfind(".//{*}text")]


def cells(figure):
    """A grid's texts by the names of their row and column."""
    axes = figure.axes[0]
    rows, columns = (
        [t.get_text() for t in side.get_ticklabels()] for side in (axes.yaxis, axes.xaxis)
    )
    return {
        (rows[t.get_position()[1]], columns[t.get_position()[0]]): t.get_text() for t in axes.texts
    }


def test_curves_show_the_values_errors_and_picks(selection):
    by_name = {axes.get_title("left"): axes for axes in selection.plot().axes}
    assert by_name.keys() == selection.picks.keys()
    for name, axes in by_name.items():
        np.testing.assert_array_equal(axes.lines[0].get_ydata(), selection.curves[name])
        [ring] = [line for line in axes.lines if line.get_gid() == "pick"]
        k = selection.picks[name]
        assert ring.get_xydata().tolist() == [[k, selection.curves[name][k]]]
    bars = np.array(by_name["gap"].collections[0].get_segments())[:, :, 1]
    np.testing.assert_allclose(np.ptp(bars, axis=1), 2 * selection.errors["gap"])


def test_votes_count_the_picks(selection):
    axes = selection.plot("votes").axes[0]
    drawn = {
        t.get_text(): sum(bars.datavalues)
        for t, bars in zip(axes.get_yticklabels(), axes.containers)
    }
    picks = list(selection.picks.values())
    assert drawn == {f"k = {k}": picks.count(k) for k in picks}


def test_the_scatter_is_of_the_principal_components(selection, people):
    drawn = [each.get_offsets() for each in selection.plot("scatter").axes[0].collections]
    assert [len(each) for each in drawn] == [30, 20, 10]
    expected = PCA(2).fit_transform(people.iloc[:, :3])
    np.testing.assert_allclose(np.abs(np.concatenate(drawn)), np.abs(expected), atol=1e-8)


def test_distances_in_a_plane_are_drawn_as_they_are(people):
    distances = pdist(people.iloc[:, :2])
    run = whichk.select_k(
        squareform(distances), 3, metric="precomputed", criteria=["silhouette"]
    ).run
    np.testing.assert_allclose(pdist(embed(findings_of(run).clustering()).places), distances)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_silhouette_widths_are_scikit_learns(people, metric):
    X = people.iloc[:, :3]
    found = whichk.select_k(X, range(2, 5), metric=metric, criteria=["silhouette"])
    expected = silhouette_samples(X, found.labels(4), metric=metric)
    widths = widths_by_cluster(found.findings.clustering(Wanted(4)))
    assert list(widths) == [0, 1, 2, 3]
    for cluster, own in widths.items():
        np.testing.assert_allclose(own, expected[found.labels(4) == cluster], atol=1e-7)


def test_ribbons_carry_every_row_from_each_k_to_the_next(selection):
    steps = [c for c in selection.plot("splits").axes[0].collections if c.get_gid() == "ribbons"]
    thickness = [[p.vertices[-2, 1] - p.vertices[0, 1] for p in step.get_paths()] for step in steps]
    assert [sum(each) for each in thickness] == pytest.approx([1] * 4)
    assert sorted(thickness[1]) == pytest.approx([10 / 60, 20 / 60, 30 / 60])


def test_stability_shows_the_stored_repeats(selection):
    scores = {curve.measure: curve.scores for curve in selection.run.curves}
    [axes] = whichk.plot("stability", selection, criterion="prediction_strength").axes
    medians = [np.median(scores["prediction_strength"][k].details["repeats"]) for k in range(2, 6)]
    assert axes.lines[0].get_ydata() == pytest.approx(medians)


@pytest.fixture(scope="module")
def swept(people):
    """DBSCAN, where several values of eps give three clusters."""
    clusterer = {"name": "dbscan", "eps": [2, 3, 5, 8, 22]}
    criteria = ["silhouette", "calinski_harabasz"]
    return whichk.select_k(people.iloc[:, :3], clusterer=clusterer, criteria=criteria)


def test_a_swept_value_is_the_axis_and_every_setting_is_drawn(swept, people):
    [axes] = whichk.plot("curves", swept, criterion="silhouette").axes
    X, line = people.iloc[:, :3], axes.lines[0]
    assert axes.get_xlabel() == "eps" and line.get_xdata().tolist() == [2, 3, 5, 8, 22]
    for eps in (5, 8, 22):
        expected = silhouette_samples(X, swept.labels(setting=eps)).mean()
        assert dict(line.get_xydata())[eps] == pytest.approx(expected)
    ticks = dict(zip(axes.get_xticks(), (each.get_text() for each in axes.get_xticklabels())))
    assert ticks[22].endswith("\nk=2")
    [ring] = [each for each in axes.lines if each.get_gid() == "pick"]
    assert ring.get_xdata()[0] == float(swept.settings["silhouette"].split("=")[1])


def test_a_criterion_without_values_gets_no_chart(people):
    criteria = ["silhouette", "calinski_harabasz"]
    found = whichk.select_k(people, range(2, 5), metric="gower", criteria=criteria)
    figure = found.plot()
    assert [axes.get_title("left") for axes in figure.axes] == ["silhouette"]
    assert "No values: calinski_harabasz." in figure.get_label()


def test_a_k_that_was_given_has_no_ring_and_no_votes(people):
    found = whichk.select_k(people.iloc[:, :3], 5, criteria=["silhouette", "davies_bouldin"])
    figure = found.plot()
    assert figure.get_label().startswith("data: k = 5, as given.")
    assert not re.search("pick|vote", figure.get_label() + found._repr_html_())
    assert not figure.findobj(lambda each: each.get_gid() == "pick")
    with pytest.raises(whichk.InputError, match="no votes"):
        found.plot("votes")


def test_many_clusters_get_a_map_that_separates_them():
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(40), 15)
    X = rng.normal(size=(40, 30))[truth] + 0.5 * rng.normal(size=(600, 30))
    found = whichk.select_k(X, partitions={"truth": truth}, criteria=["davies_bouldin"])

    def purity(projection):
        places = embed(found.findings.clustering(), projection).places
        nearest = NearestNeighbors(n_neighbors=5).fit(places).kneighbors()[1]
        return np.mean(truth[nearest] == truth[:, None])

    assert purity("linear") < 0.6 and purity("auto") > 0.95
    figure = found.plot("scatter")
    assert "nearest neighbours" in figure.get_label()
    assert sorted(int(each.get_text()) for each in figure.axes[0].texts) == list(range(40))


def test_the_map_does_not_invent_separation():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(300, 10)), rng.integers(5, size=300)
    found = whichk.select_k(X, partitions={"random": labels}, criteria=["davies_bouldin"])
    assert embed(found.findings.clustering()).method == "Principal components"
    places = embed(found.findings.clustering(), "neighbours").places
    assert abs(silhouette_samples(places, labels).mean()) < 0.1


def test_levels_show_how_they_nest(nested):
    axes = whichk.plot("levels", nested).axes[0]
    assert [each.get_text() for each in axes.get_xticklabels()] == [
        "Level 1\nk = 2",
        "Level 2\nk = 3",
    ]
    [ribbons] = [each for each in axes.collections if each.get_gid() == "ribbons"]
    thickness = [path.vertices[-2, 1] - path.vertices[0, 1] for path in ribbons.get_paths()]
    assert sorted(thickness) == pytest.approx([10 / 60, 20 / 60, 30 / 60])
    assert "2 clusters by ward" in whichk.plot("scatter", nested, level=1).get_label()


def test_the_critical_difference_diagram_joins_what_nemenyis_test_cannot_separate(db):
    hits = {"best": 12, "good": 10, "poor": 4, "worst": 0}  # of 12 datasets
    for i in range(12):
        store(db, "s", f"d{i}", {name: 3 if i < own else 2 for name, own in hits.items()}, [3])
    table = np.array([[i < own for own in hits.values()] for i in range(12)])
    ranks = dict(zip(hits, rankdata(~table, axis=1).mean(axis=0)))
    axes = whichk.plot("ranks", db).axes[0]
    difference = 2.569 * np.sqrt(4 * 5 / (6 * 12))  # Demšar 2006, table 5
    names = {f"{name} ({rank:.2f})" for name, rank in ranks.items()}
    assert {each.get_text() for each in axes.texts} == {*names, f"CD = {difference:.2f}"}
    bars = [line.get_xdata() for line in axes.lines if line.get_gid() == "group"]
    for a, b in combinations(ranks.values(), 2):
        joined = any(low - 1e-9 <= a <= b <= high + 1e-9 for low, high in bars)
        assert joined == (b - a < difference)


def test_a_size_is_kept_and_the_headline_can_go(cli, demo):
    for extra, has_headline in (((), True), (("--no-headline",), False)):
        cli(
            "plot",
            "--study",
            "people",
            "--size",
            "12.7x15.24cm",
            *extra,
            "-o",
            "a.svg",
            "--db",
            demo,
        )
        content = Path("a.svg").read_bytes()
        assert ElementTree.fromstring(content).get("viewBox") == "0 0 360 432"
        assert any("picked by" in text for text in svg_text(content)) == has_headline


def test_narrow_panels_keep_their_verdicts_and_lose_their_subtitles(selection):
    for axes in selection.plot("curves", size=(4, 4)).axes:
        visible = {each.get_gid(): each.get_text() for each in axes.texts if each.get_visible()}
        assert visible == {"verdict": f"k = {selection.picks[axes.get_title('left')]}"}


def test_pictures_of_many_runs_show_the_stored_picks(demo):
    picks = whichk.Results(demo).picks("demo")
    axes = whichk.plot("hits", demo, study="demo").axes[0]
    drawn = dict(zip((t.get_text() for t in axes.get_yticklabels()), axes.lines[0].get_xdata()))
    assert drawn == picks.groupby("criterion").hit.mean().to_dict()
    ward = picks[picks.clusterer == "ward"]
    assert cells(whichk.plot("datasets", demo, study="demo", clusterer="ward")) == {
        (row.criterion, f"{row.dataset} (3)"): str(row.k) for row in ward.itertuples()
    }
    grouped = cells(whichk.plot("hits", demo, study="demo", by="clusterer"))
    rates = picks.groupby(["criterion", "clusterer"]).hit.mean()
    assert grouped == {(a, f"{b} (2 runs)"): f"{rate:.0%}" for (a, b), rate in rates.items()}
    ks = picks.pivot(index="run_id", columns="criterion", values="k")
    same = cells(whichk.plot("agreement", whichk.Results(demo), study="demo"))
    assert same == {
        (a, b): f"{100 * (ks[a] == ks[b]).mean():.0f}" for a in ks for b in ks if a != b
    }


def test_pictures_of_measures_show_what_is_stored(demo):
    results = whichk.Results(demo)
    scores = results.scores("demo", dataset="iris")
    scores = scores.pivot(index=["run_id", "k"], columns="measure", values="value")
    expected = scores.silhouette.corr(scores.adjusted_mutual_information)
    drawn = cells(whichk.plot("surrogates", demo, study="demo"))["silhouette", "iris"]
    assert float(drawn.replace("−", "-")) == pytest.approx(expected, abs=0.005)
    verdicts = cells(whichk.plot("axioms", demo))
    assert (verdicts["rand", "symmetry"], verdicts["rand", "n_invariance"]) == ("✓", "✗")


@pytest.mark.parametrize(
    "kind", [kind for kind in KINDS if kind not in ("levels", "history", "series", "dendrogram")]
)
def test_the_command_draws_every_kind(cli, demo, kind):
    study = [] if kind == "axioms" else ["--study", "demo" if kind in OF_MANY else "people"]
    study += ["--dataset", "iris"] * (kind == "solutions")
    cli("plot", kind, *study, "-o", "picture.svg", "--db", demo)
    assert len(svg_text(Path("picture.svg").read_bytes())) > 5


def test_formats_and_the_default_name(cli, demo):
    cli("plot", "votes", "--study", "people", "--db", demo)
    first = Path("votes.png").read_bytes()
    cli("plot", "votes", "--study", "people", "--db", demo)
    assert first.startswith(b"\x89PNG") and Path("votes.png").read_bytes() == first
    cli("plot", "scatter", "--study", "people", "--criterion", "gap", "-o", "a.pdf", "--db", demo)
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("curvs", "Did you mean curves"),
        ("curves --study demo", "4 runs match"),
        ("curves --study people --criterion gapp", "Did you mean gap"),
        ("scatter --study people --k 9", "no partition with k = 9"),
        ("silhouettes --study people --k 1", "two clusters or more"),
        ("consensus --run 2", "criteria=[pac]"),
        ("stability --run 2", "no stability repeats"),
        ("votes --run 1 --dpi 0", "from 30 to 1200"),
        ("votes --run 1 --size big", "6x4 or 85x60mm"),
        ("votes --run 1 --size 85x60", "from 1.5 to 60 inches"),
        ("curves --run 1 --size 2x1.5", "headline leaves no room"),
        ("curves --run 1 --projection linear", "Only the plot scatter"),
        ("levels --run 1", "no coarser or finer level"),
        ("ranks --dataset iris", "two or more datasets"),
        ("hits --k 3", "leave k out"),
        ("agreement --by seed", "has no groups"),
        ("axioms --study demo", "belong to no study"),
        ("votes --run 1 -o votes.gif", ".png, .svg or .pdf"),
        ("votes --run 1 -o nowhere/votes.png", "Cannot write"),
    ],
)
def test_a_mistake_gets_advice_and_no_file(cli, demo, folder, arguments, advice):
    assert advice in cli("plot", *arguments.split(), "--db", demo, status=2).err
    assert not list(folder.iterdir())


def test_a_figure_shows_in_a_notebook_and_leaves_pyplot_alone(selection, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)  # importing it now fails
    before = list(dict.items(matplotlib.rcParams))  # a plain lookup would choose a backend
    figure = selection.plot("votes")
    assert figure._repr_png_()[0].startswith(b"\x89PNG")
    assert list(dict.items(matplotlib.rcParams)) == before
    assert "3 clusters" in selection._repr_html_()


@pytest.mark.parametrize(
    "name", ["<script>x</script>", r"$x_$ \$ $\oops$", "=1+1", "年齢 आयु", "_a & b"]
)
def test_a_name_stays_text(people, name):
    table = people[["age", "spend"]].rename(columns={"age": name, "spend": "a\x01\nb" + "c" * 300})
    found = whichk.select_k(table, 3, criteria=["silhouette"])
    found.findings.data.name = found.run.dataset = name
    figure = found.plot("scatter")
    texts = svg_text(rendered(figure, "svg"))
    assert name in texts and f"{name}: 3 clusters by kmeans" in texts
    assert max(map(len, texts)) < 60
    figure.savefig("a.png", bbox_inches="tight")
    figure.savefig("a.pdf")


def test_stability_is_drawn_with_matplotlib_3_9s_get_figure(selection, monkeypatch):
    newer = Artist.get_figure

    def get_figure(artist, *arguments, **options):
        caller = sys._getframe(1).f_globals["__name__"]
        assert not ((arguments or options) and caller.startswith("whichk")), "new in 3.10"
        return newer(artist, *arguments, **options)

    monkeypatch.setattr(Artist, "get_figure", get_figure)
    assert whichk.plot("stability", selection).axes
