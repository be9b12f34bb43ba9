"""What is said of many runs: the plan, the notes, the counts and the progress."""

import io
import re
import sys

import pandas as pd
import pytest

from support import blobs
from whichk.cli.showing.notes import summarised
from whichk.common.progress import listening
from whichk.runner.execution import study
from whichk.storage.merging import merge

JSON = ("--format", "json")
QUICK = ("recommend=false", "criteria=silhouette", "k.max=4", "jobs=1")


def stored(cli):
    return cli("sql", "SELECT count(*) AS n FROM scores", *JSON).records[0]["n"]


def counts(outcome):
    found = re.search(r"\((\d+) values? computed, (\d+) reused", outcome.err)
    return int(found[1]), int(found[2])


def write_sets(folder, count):
    (folder / "sets").mkdir()
    for seed in range(count):
        X, labels = blobs(20 + seed, 2, 2, seed)
        table = pd.DataFrame(X, columns=["x", "y"]).assign(label=labels)
        table.to_csv(folder / f"sets/set{seed:02}.csv", index=False)


def test_shared_values_count_once(cli, db):
    line = "run", "-m", "study=a,b", "dataset=iris", *QUICK
    first, second = (each["values_to_compute"] for each in cli(*line, "--plan", *JSON).records)
    assert counts(cli(*line)) == (stored(cli), 0) == (first, second)
    assert counts(cli(*line)) == (0, first)
    assert counts(cli(*line, "k.max=6")) == (stored(cli) - first, first)


def test_the_plan_of_many_runs_has_their_totals(cli):
    line = "run", "-m", "dataset=iris,wine", "clusterer=kmeans,ward", "seed=range(6)", *QUICK
    runs = pd.DataFrame(cli(*line, "--plan", *JSON).records)
    outcome = cli(*line, "--plan")
    shown = pd.read_csv(io.StringIO(outcome.out), sep=r"\s+").set_index(["dataset", "clusterer"])
    totals = runs.groupby(["dataset", "clusterer"]).values_to_compute.sum()
    assert len(runs) == 24 and list(shown.runs) == [6] * 4 and set(shown.seed) == {"(6)"}
    assert shown.values_to_compute.to_dict() == totals.to_dict()
    assert f"24 runs with {totals.sum():,} values" in outcome.err


def test_the_plan_counts_runs_that_will_not_fit(cli):
    line = "dataset=blobs", "dataset.n=5000", "clusterer=kmeans,ward", "seed=range(11)"
    outcome = cli("run", "-m", *line, *QUICK, "memory=0.08", "--plan")  # ward needs 4 n² bytes
    assert "11 runs will not fit in memory. The most memory goes to ward" in outcome.err


def test_the_plan_shows_settings_that_tell_runs_apart(cli):
    assert "cosine" in cli("run", "-m", "metric=euclidean,cosine", *QUICK, "--plan").out
    assert "euclidean" not in cli("run", *QUICK, "--plan").out


def test_a_folder_gets_a_note_once(cli, folder):
    write_sets(folder, 22)
    outcome = cli("run", "sets", *QUICK, "--plan")
    assert outcome.err.count("known classes") == 1 and "set02 and 19 more: " in outcome.err
    assert len(outcome.out.splitlines()) == 2 and "20..41" in outcome.out


def test_many_runs_are_not_listed(cli):
    outcome = cli("run", "-m", "seed=range(31)", "clusterer=ward", *QUICK, "k.max=2")
    assert len(outcome.out.splitlines()) < 31 and "picks of all 31 runs" in outcome.err


def test_a_rare_note_is_not_lost_among_many():
    notes = [(f"set{i}", f"Left out {i} rows of 'c{i}'.") for i in range(1, 50)]
    assert summarised([*notes, ("odd", "Nothing varies.")], "See v_runs.") == [
        "set1: Left out 1 rows of 'c1'. (48 more like it)",
        "odd: Nothing varies.",
        "48 notes not shown. See v_runs.",
    ]


def test_one_cause_of_many_failures_is_said_once(cli, register):
    @register(better="higher")
    def broken(p):
        raise RuntimeError("no luck")

    err = cli("run", "-m", "seed=range(12)", *QUICK, "criteria=broken", status=1).err
    assert err.count("no luck") == 1 and "Runs 1, 2, 3 and 9 more (iris, kmeans) failed" in err


@pytest.mark.parametrize(
    ("line", "step"),
    [
        ("run --plan", "Reading the data"),
        ("merge whichk.db --db other.db", "Copying"),
        ("export demo", "Packing the runs"),
        ("reproduce demo.zip", "iris"),
        ("axioms rand", "Checking the measures"),
        ("report --study demo", "Drawing the datasets"),
    ],
)
def test_progress_is_shown_on_a_terminal_only(cli, monkeypatch, line, step):
    cli("run", "-m", "study=demo", "seed=0,1", *QUICK)
    assert "\x1b" not in (err := cli("export", "demo", "-o", "demo.zip").err)
    assert "Packing" not in err
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    with monkeypatch.context() as patch:
        patch.setenv("TERM", "xterm")
        patch.setattr(sys, "stderr", terminal)
        assert "\x1b" not in cli(*line.split()).out
    assert step in terminal.getvalue()


def test_a_merge_counts_the_rows_that_it_copies(cli):
    cli("run", "-m", "seed=0,1", *QUICK)
    heard = []
    with listening(lambda done, total, step: heard.append((step, done, total))):
        merge("other.db", "whichk.db")
    place = [step for step, *_ in heard].index("Copying scores")
    (_, before, total), after = heard[place], [done for _, done, _ in heard[place + 1 :]]
    assert [*after, total][0] - before == stored(cli)


def test_data_that_is_read_again_takes_no_room_from_later_runs(cli, folder, monkeypatch):
    write_sets(folder, 30)
    held = []
    monkeypatch.setattr(study, "KEPT_BYTES", 1_000)  # the first two sets
    monkeypatch.setattr(study.limits, "available", lambda stated: 1e9)
    monkeypatch.setattr(study.memory, "require_room", lambda work, free: held.append(1e9 - free))
    cli("run", "sets", *QUICK)
    assert held == [0, 8 * 40] + [8 * 40 + 8 * 42] * 28
