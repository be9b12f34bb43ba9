"""Whatever was done to a database, every output names the same partition for a run."""

import html
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import whichk
from support import blobs

QUICK = "criteria=[silhouette,calinski_harabasz,davies_bouldin]"
FEATURES = "dataset.features=[age,income,spend]"
SPECS = [
    [QUICK],
    [QUICK, "clusterer=ward", "k.min=5", "k.max=7"],
    [QUICK, "recommend=false", "k.max=6"],
    ["criteria=[silhouette]", "recommend=false", "clusterer=dbscan"],
    ["criteria=[]", "k=2"],
    ["criteria=[silhouette,dunn]", "partitions=[mine,theirs]"],
]


def write_people(version):
    """Clusters of unequal size, and two partitions that every criterion scores alike."""
    X, labels = blobs(60 + 4 * version, 3, 3 + version % 2, version)
    kept = np.arange(len(X)) >= 9 * labels
    table = pd.DataFrame(X[kept].round(3), columns=["age", "income", "spend"])
    table.insert(0, "person_id", 1001 + np.flatnonzero(kept))
    table["mine"] = np.array(list("abcd"))[labels[kept]]
    table["theirs"] = np.array(list("zyxw"))[labels[kept]]
    table.to_csv("people.csv", index=False)


def sizes_in(records):
    return {str(each["cluster"]): each["size"] for each in records}


def agreed_partition(cli, db, run):
    """The run's answer as `labels` exports it, once every other output is seen to agree."""
    results, which = whichk.Results(db), ("--db", db, "--run", run, "--format", "json")
    exported = cli("labels", *which).records
    labels = {str(row["person_id"]): str(row["cluster"]) for row in exported}
    sizes = Counter(cluster for cluster in labels.values() if cluster != "-1")
    names = {str(row["cluster"]): row["name"] for row in exported if row.get("name")}
    k = len(sizes)

    assert results.labels(run=run)["cluster"].astype(str).tolist() == list(labels.values())
    for profile in cli("profile", *which).records, results.profile(run=run).to_dict("records"):
        assert sizes_in(profile) == sizes
        assert {str(r["cluster"]): r["name"] for r in profile if type(r["name"]) is str} == names

    said = re.search(r"(?:Recommended for .*|answer):\s+k = (\d+)", cli("picks", *which[:4]).out)
    if said:
        assert int(said[1]) == k
    in_view = results.sql(
        f"SELECT sizes FROM v_picks WHERE run_id = {run} AND criterion = 'recommended'"
    )
    if len(in_view) and "a" not in sizes and "z" not in sizes:
        stored, shown = json.loads(in_view["sizes"].item()), [sizes[str(c)] for c in range(k)]
        is_renumbered = results.runs()["dataset_version"].nunique() > 1 or run > 1
        assert sorted(stored) == sorted(shown) if is_renumbered else stored == shown
    return labels, names


def agrees_in_pictures(cli, db, run):
    labels, names = agreed_partition(cli, db, run)
    sizes = Counter(cluster for cluster in labels.values() if cluster != "-1")
    cli("report", "--run", run, "-o", "report.html")
    page = html.unescape(Path("report.html").read_text())
    assert re.search(r"<h1>(\d+) ", page)[1] == str(len(sizes))
    assert all(name in page for name in names.values())
    drawn = whichk.plot("scatter", whichk.Results(db), run=run).axes[0].collections
    assert Counter(sizes.values()) <= Counter(len(each.get_offsets()) for each in drawn)
    return labels


def grouping(labels):
    """The same for the same clusters, whatever they are called."""
    return tuple(zip(labels, pd.factorize(pd.Series(labels))[0].tolist()))


class Analyst:
    """Takes steps, and remembers what each run answered and what its clusters were called."""

    def __init__(self, cli, db, draw):
        self.cli, self.db, self.draw = cli, db, draw
        self.version, self.answers, self.names = 0, {}, {}
        write_people(self.version)
        self.run()

    def any_of(self, choices):
        return self.draw(st.sampled_from(choices))

    def runs(self):
        return whichk.Results(self.db).runs().set_index("run_id")["study"].to_dict()

    def launch(self, study, spec, *more):
        return self.cli("run", "people.csv", f"study={study}", FEATURES, *spec, *more)

    def run(self, study=None):
        self.last = study or self.any_of("ab"), self.any_of(SPECS)
        self.rerun()

    def rerun(self):
        shown = self.launch(*self.last).out
        run = whichk.Results(self.db).runs().set_index("run_id")["requested_at"].idxmax()
        self.answers.pop(run, None)  # another range or other criteria may change it
        labels, _ = agreed_partition(self.cli, self.db, run)
        described = re.findall(r"^  (\S+)(?: .*?)? +(\d+) +\d+% ", shown, re.MULTILINE)
        assert described and Counter(labels.values()) >= Counter({c: int(n) for c, n in described})

    def edit(self):
        self.version += 1
        write_people(self.version)

    def name(self):
        if not self.runs():
            self.run()
        run, study = self.any_of(sorted(self.runs().items()))
        labels, _ = agreed_partition(self.cli, self.db, run)
        person = next(each for each, cluster in labels.items() if cluster != "-1")
        name = f"Group {run} & co"
        self.cli("name", f"{labels[person]}={name}", "--run", run)
        self.names[study, grouping(labels)] = person, name
        agrees_in_pictures(self.cli, self.db, run)

    def merge(self):
        Path("theirs.db").unlink(missing_ok=True)
        self.launch("c", self.any_of(SPECS), "--db", "theirs.db")
        theirs, _ = agreed_partition(self.cli, "theirs.db", 1)
        self.cli("merge", "theirs.db")
        merged = [run for run, study in self.runs().items() if study == "c"]
        assert theirs in [agreed_partition(self.cli, self.db, run)[0] for run in merged]

    def delete(self):
        study = self.any_of(sorted(set(self.runs().values())))
        self.cli("delete", study, "--yes")
        left = self.runs()
        self.answers = {run: kept for run, kept in self.answers.items() if run in left}
        self.names = {key: kept for key, kept in self.names.items() if key[0] != study}

    def export_and_reproduce(self):
        self.run("paper")
        Path("again.db").unlink(missing_ok=True)
        self.cli("export", "paper", "--with-data", "-o", "paper.zip")
        self.cli("reproduce", "paper.zip", "--db", "again.db")
        ours = self.cli("labels", "--study", "paper", "--format", "json").records
        assert self.cli("labels", "--db", "again.db", "--format", "json").records == ours

    def check(self):
        """The outputs agree, and no step has changed another run's answer or names."""
        for run, study in self.runs().items():
            labels, names = agreed_partition(self.cli, self.db, run)
            assert self.answers.setdefault(run, labels) == labels
            person, name = self.names.get((study, grouping(labels)), (None, None))
            assert names == ({labels[person]: name} if name else {})


STEPS = ["run", "name", "edit", "rerun", "run", "merge", "delete", "export_and_reproduce"]


@settings(max_examples=3, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(steps=st.permutations(STEPS), data=st.data())
def test_every_output_names_one_partition_after_any_steps(cli, db, steps, data):
    analyst = Analyst(cli, db, data.draw)
    try:
        for step in steps:
            getattr(analyst, step)()
            analyst.check()
    finally:
        whichk.Results(db).delete(*set(analyst.runs().values()))


@pytest.mark.parametrize("spec", SPECS, ids=" ".join)
def test_history_and_pictures_follow_the_answer(cli, spec):
    for version in (0, 1):
        write_people(version)
        cli("run", "people.csv", FEATURES, *spec)
    after = agrees_in_pictures(cli, "whichk.db", 2)
    before, _ = agreed_partition(cli, "whichk.db", 1)
    expected = Counter(
        (before.get(each, "None"), after.get(each, "None")) for each in before | after
    )
    moves = cli("history", "--view", "clusters", "--format", "json").records
    assert {(str(m["previous_cluster"]), str(m["cluster"])): m["rows"] for m in moves} == expected


def test_a_later_run_leaves_an_earlier_ones_answer_alone(cli):
    write_people(1)
    cli("run", "people.csv", QUICK)
    first = agreed_partition(cli, "whichk.db", 1)
    cli("run", "people.csv", *SPECS[1])
    assert agreed_partition(cli, "whichk.db", 1) == first
    counts = [len(set(agreed_partition(cli, "whichk.db", run)[0].values())) for run in (1, 2)]
    assert counts[0] == 4 and 5 <= counts[1] <= 7


def test_what_is_not_the_answer_says_so(cli):
    write_people(1)
    both = cli("run", "people.csv", FEATURES, "clusterer=leiden", "criteria=silhouette").out
    assert both.index("The recommended clusters") < both.index("Beside the answer")
    cli("run", "people.csv", FEATURES, "k=4", "min_size=0.23", "criteria=[]", "study=even")
    assert "not the answer's" in cli("labels", "--study", "even", "--k", 4).err
    later = cli("run", "people.csv", FEATURES, "k=3", "recommend=false", "study=even").out
    assert "which an earlier command made" in later


def test_one_group_that_the_limits_force_is_not_called_a_finding(cli):
    write_people(1)
    cli("run", "people.csv", FEATURES, "min_size=0.6", "criteria=[]")
    cli("report", "-o", "report.html")
    page = Path("report.html").read_text()
    assert "The data favour 4" in page and "no clear groups" not in page


def test_python_takes_columns_by_name_and_keeps_their_ids():
    write_people(1)
    table = pd.read_csv("people.csv")
    found = whichk.select_k(table, partitions=["mine", "theirs"], criteria="silhouette")
    assert found.labels().tolist() == found.details()["cluster"].tolist() == table["mine"].tolist()


def test_more_rows_are_not_another_range_of_k(cli):
    for version in (1, 21):
        write_people(version)
        cli("run", "people.csv", FEATURES, "criteria=silhouette")
    assert "different ranges" not in cli("history").err


def test_every_level_gets_a_column(cli):
    corners = np.array([[0, 0], [0, 7], [60, 0], [60, 7]]).repeat(30, axis=0)
    np.save("X.npy", corners + np.random.default_rng(0).normal(size=(120, 2)))
    cli("run", "X.npy", "criteria=[]")
    table = pd.DataFrame(cli("labels", "--levels", "--format", "json").records)
    assert table.filter(like="level_").nunique().tolist() == [2, 4]
    for level in (1, 2):
        own = cli("labels", "--level", level, "--format", "json").records
        assert table[f"level_{level}"].tolist() == [each["cluster"] for each in own]
