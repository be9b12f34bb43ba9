"""Each kind of data, and each job that follows a run: at two sizes, in Python and as a command."""

import tempfile
from functools import partial

import numpy as np
import pandas as pd

import whichk
from default_run import touching
from series import shapes
from timing import WHICHK, Row, process, timed


def _table(n, seed=0):
    return pd.DataFrame(touching(n, 10, k=5, seed=seed) * 1.5).add_prefix("x")


def _weighted(n):
    return _table(n).assign(wt=np.random.default_rng(0).gamma(4, 1 / 4, n))


def _places(n):
    return pd.DataFrame(touching(n, 2, k=5) * 4 + [45, 10], columns=["latitude", "longitude"])


def _answers(n):
    words = np.array(["never", "rarely", "sometimes", "often", "always"])
    return _table(n).apply(lambda column: words[pd.qcut(column, 5, labels=False)])


def _series(n):
    return pd.DataFrame(shapes(n, 96)).add_prefix("t")


KINDS = {  # how to make it, its sizes, its metric and its settings
    "weighted rows": (_weighted, (2_000, 200_000), "auto", {"weight": "wt"}),
    "places": (_places, (2_000, 50_000), "auto", {}),
    "answers in words": (_answers, (2_000, 50_000), "auto", {}),
    "series under DTW": (_series, (500, 8_000), "dtw", {}),
}


def kinds():
    for kind, (make, sizes, metric, dataset) in KINDS.items():
        for n in sizes:
            table = make(n)
            run = partial(whichk.select_k, table, metric=metric, dataset=dataset, recommend=True)
            seconds = timed(run, most=2 if n == sizes[0] else 1)[0]
            with tempfile.TemporaryDirectory() as folder:
                table.to_parquet(f"{folder}/table.parquet")
                settings = [f"metric={metric}", *(f"dataset.{k}={v}" for k, v in dataset.items())]
                typed = process([*WHICHK, "run", "table.parquet", *settings], folder)[0]
            yield Row(f"default run, {n:,} {kind}", seconds, check=f"{typed:.2g} s as a command")


def jobs():
    for n in (2_000, 200_000):
        with tempfile.TemporaryDirectory() as folder:
            yield from _jobs(n, folder)


def _jobs(n, folder):
    table, file = _table(n), f"{folder}/table.parquet"
    table.to_parquet(file)
    grid = [
        "-m",
        "clusterer=kmeans,gmm",
        "preprocess=none,standardize",
        "criteria=[davies_bouldin]",
    ]
    process([*WHICHK, "run", file, *grid, "recommend=false", "study=grid"], folder)
    process([*WHICHK, "run", file], folder)
    found, results = whichk.recommend(table), whichk.Results(f"{folder}/whichk.db")
    found.save(saved := f"{folder}/saved.whichk")
    both_ways = {
        "a question, and the answer's effect": (
            lambda: found.refine(same=[found.question() or (0, 1)]),
            "ask --study default --questions 1 -o questions.csv",
        ),
        "rules": (partial(found.profile, view="rules"), "profile --study default --view rules"),
        "saving": (partial(found.save, saved), "save --study default -o typed.whichk"),
        "placing rows by a saved file": (
            lambda: whichk.load(saved).details(table),
            "labels --db saved.whichk --assign table.parquet --details -o placed.csv",
        ),
        "solutions of four runs": (partial(results.solutions, "grid"), "solutions --study grid"),
    }
    for job, (call, line) in both_ways.items():
        seconds, typed = timed(call, most=1)[0], process([*WHICHK, *line.split()], folder)[0]
        yield Row(f"{job}, {n:,} × 10", seconds, check=f"{typed:.2g} s as a command")
    table.iloc[n // 10 :].to_parquet(file)
    typed = process([*WHICHK, "run", file], folder)[0]
    table.iloc[n // 5 :].to_parquet(file)
    seconds = timed(
        partial(whichk.select_k, file, recommend=True, db=f"{folder}/whichk.db"), most=1
    )[0]
    work = f"default run on a new version, with matching, {n:,} × 10"
    yield Row(work, seconds, check=f"{typed:.2g} s as a command")
