"""Whole processes: start-up, large data, a large database, and more workers."""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import whichk
from large_database import fill
from timing import KINDS, WHICHK, Row, best_process, data, process

IMPORT = [sys.executable, "-c", "import sklearn.cluster"]


def startup():
    baseline = best_process(IMPORT)
    with tempfile.TemporaryDirectory() as folder:
        process([*WHICHK, "run"], folder)
        for arguments, place in ((["run"], None), (["picks"], folder), (["--help"], None)):
            seconds = best_process(WHICHK + arguments, place)
            share = f"{seconds / baseline:.2f} of the import"
            yield Row(
                f"`whichk {arguments[0]}`", seconds, "`import sklearn.cluster`", baseline, share
            )
        seconds = process([*WHICHK, "run"], NUMBA_CACHE_DIR=f"{folder}/empty")[0]
        share = f"{seconds / baseline:.1f} times the import"
        work = "the first `whichk run`, compilation included"
        yield Row(work, seconds, "`import sklearn.cluster`", baseline, share)


def scale():
    sizes = ((100_000, 32, "euclidean"), (1_000_000, 32, "euclidean"), (100_000, 384, "cosine"))
    for kind in KINDS:
        for n, m, metric in sizes:
            with tempfile.TemporaryDirectory() as folder:
                for name, rows in (("warm", 60_000 if metric == "euclidean" else 6_000), ("X", n)):
                    np.save(f"{folder}/{name}.npy", data(kind, rows, m).astype(np.float32))
                    seconds, memory = process(
                        [*WHICHK, "run", f"{name}.npy", f"metric={metric}"], folder
                    )
            yield Row(
                f"default run, {n:,} × {m}, {metric}, {kind}", seconds, check=f"{memory:.2f} GB"
            )


def components(genes=None):
    """On the given gene matrix, or on blobs of the St. Jude set's shape."""
    with tempfile.TemporaryDirectory() as folder:
        source = [os.path.abspath(genes), "dataset.label=label"] if genes else []
        source = source or ["dataset=blobs", "dataset.n=248", "dataset.m=985", "dataset.k=6"]
        line = [*WHICHK, "run", *source, "experiment=surrogates"]
        process(line, folder)
    name = Path(genes).name.split(".")[0] if genes else "248 × 985 blobs"
    yield Row(f"the 432 component algorithms on {name}, stored", best_process(line, repeats=2))


def queries(postgres=None):
    with tempfile.TemporaryDirectory() as folder:
        for name, target in {"SQLite": f"{folder}/large.db", "Postgres": postgres}.items():
            if target:
                fill(target)
                study = whichk.Results(target).studies()["study"][0]
                for arguments in (["picks", "--study", study], ["compare"]):
                    seconds = best_process([*WHICHK, *arguments, "--db", target], repeats=3)
                    yield Row(f"`whichk {arguments[0]}`, 1,000,000 values, {name}", seconds)


def searches(postgres=None):
    """On 10,000 runs in 50 studies."""
    lines = (
        "list studies",
        "list runs",
        "list runs --where n_rows<500 --where noise>2",
        "list runs --dataset set1* --where author=author3",
        "list runs --where clusterer.name=ward",
        "picks --study study7 --where noise=1",
        "diff 17 9041",
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, target in {"SQLite": f"{folder}/large.db", "Postgres": postgres}.items():
            if target:
                fill(target, 900_000)
                for line in lines:
                    seconds = best_process([*WHICHK, *line.split(), "--db", target], repeats=3)
                    yield Row(f"`whichk {line}`, 10,000 runs, {name}", seconds)


def nights():
    """One spec on a file that is written again each night, on two ranges of k in turn."""
    X, done = data("blobs", 60, 4), 0
    with tempfile.TemporaryDirectory() as folder:
        for count in (1, 1_000):
            for night in range(done, count):
                np.save(f"{folder}/X.npy", X)
                ks = range(1, 6 + night % 2)
                whichk.select_k(f"{folder}/X.npy", ks, recommend=True, db=f"{folder}/whichk.db")
            done = count
            for line in (["picks"], ["labels"], ["run", "X.npy", "k.max=5"]):
                seconds = best_process([*WHICHK, *line], folder, repeats=3)
                yield Row(f"`whichk {line[0]}`, on night {count:,} of one run", seconds)


def bundles():
    for n in (1_000, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            process([*WHICHK, "run", "dataset=blobs", f"dataset.n={n}", "dataset.m=10"], folder)
            for line in (["export", "default"], ["reproduce", "study.zip"]):
                seconds = process([*WHICHK, *line], folder)[0]
                yield Row(f"`whichk {line[0]}`, a default run on {n:,} × 10", seconds)


def axioms():
    process([*WHICHK, "axioms", "dunn", "gap", "gamma", "dbcv", "rand"])
    yield Row("`whichk axioms`, every measure", process([*WHICHK, "axioms"])[0])


def workers():
    study = ["run", "-m", "dataset=blobs", "dataset.n=3000", "dataset.m=10", "seed=range(24)"]
    line = [*WHICHK, *study, "executor=dask"]
    one, two = (process([*line, f"jobs={count}"])[0] for count in (1, 2))
    yield Row("24 default runs on two one-thread Dask workers", two, "one such worker", one)
