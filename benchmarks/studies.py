"""A study of a thousand small runs, beside a loop on two processes; and writers that share one."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import whichk
from against_peers import on_all_cores
from timing import WHICHK, Row, best_process, process, timed

KS = range(2, 13)
CLUSTERERS = ("kmeans", "ward", "average")
CRITERIA = {
    "silhouette": (metrics.silhouette_score, max),
    "calinski_harabasz": (metrics.calinski_harabasz_score, max),
    "davies_bouldin": (metrics.davies_bouldin_score, min),
}
SETTINGS = [
    *("-m", "dataset.label=label", "k.min=2", "k.max=12", "recommend=false"),
    f"clusterer={','.join(CLUSTERERS)}",
    f"criteria=[{','.join(CRITERIA)}]",
]


def write_sets(folder, seeds):
    folder.mkdir()
    for seed in seeds:
        X, y = make_blobs(300, 6, centers=3 + seed % 6, cluster_std=2, random_state=seed)
        table = pd.DataFrame(X, columns=list("abcdef")).assign(label=y)
        table.to_csv(folder / f"set{seed}.csv", index=False)
    return str(folder)


def loop(file):
    """The picks on one file. Of the twenty external measures, it computes only the ARI."""
    table = pd.read_csv(file)
    truth, X, picks = table.pop("label"), table.to_numpy(), {}
    for clusterer in CLUSTERERS:
        if clusterer == "kmeans":
            fits = {k: KMeans(k, n_init=10, random_state=0).fit_predict(X) for k in KS}
        else:
            tree = linkage(X, clusterer)
            fits = {k: fcluster(tree, k, "maxclust") for k in KS}
        for labels in fits.values():
            metrics.adjusted_rand_score(truth, labels)
        for criterion, (score, best) in CRITERIA.items():
            values = {k: score(X, labels) for k, labels in fits.items()}
            picks[file.stem, clusterer, criterion] = best(values, key=values.get)
    return picks


def thousand_runs():
    with tempfile.TemporaryDirectory() as folder:
        sets = write_sets(Path(folder) / "sets", range(360))
        others = write_sets(Path(folder) / "others", range(360, 390))
        process([*WHICHK, "run", others, *SETTINGS])  # so that the workers' compiling is not timed
        line = [*WHICHK, "run", sets, *SETTINGS]
        first = process(line, folder)[0]
        again = best_process(line, folder, repeats=2)
        export = best_process([*WHICHK, "export", "default"], folder, repeats=2)
        seconds, found = timed(lambda: on_all_cores(loop, Path(sets).iterdir()), most=1)
        ours = whichk.Results(f"{folder}/whichk.db").picks()
    ours = ours.set_index(["dataset", "clusterer", "criterion"])["k"].to_dict()
    same = np.mean([ours[key] == k for picks in found for key, k in picks.items()])
    yield Row("1,080 runs of 300 rows", first, "the loop", seconds, f"{same:.1%} of picks equal")
    yield Row("the same again, with nothing to compute", again, "the loop", seconds)
    yield Row("`whichk export` of them", export, "the loop", seconds)


def writers(postgres=None):
    """540 such runs by one command on one core, and by three at once."""

    def together(name, groups):
        lines = [
            [*WHICHK, "run", write_sets(Path(folder) / f"{name}{i}", seeds), *SETTINGS, "jobs=1"]
            for i, seeds in enumerate(groups)
        ]
        quiet, start = subprocess.DEVNULL, time.perf_counter()
        started = [
            subprocess.Popen([*line, f"study={name}", "--db", postgres], stdout=quiet, stderr=quiet)
            for line in lines
        ]
        assert not any(each.wait() for each in started)
        return time.perf_counter() - start

    if postgres:
        with tempfile.TemporaryDirectory() as folder:
            together("warm", [range(1)])
            one = together("one", [range(1_000, 1_180)])
            three = together("three", [range(2_000 + i, 2_180, 3) for i in range(3)])
        yield Row("540 such runs on Postgres, by three writers", three, "one writer", one)
