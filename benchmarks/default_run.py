"""The default run beside the loop that people write, on every shape of data, and how it grows.

Real sets come from folders with an index.csv (name, and perhaps metric) and a NAME.csv.gz for each.
"""

import json
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import normalize

import whichk
from against_peers import kmeans_sweep, silhouette_rows
from timing import WHICHK, Row, best_process, process, timed

TEXTBOOK = {"gap_pc": {"references": 100}, "prediction_strength": {"repeats": 50}}


def touching(n, m, k=8, rank=24, seed=0):
    """Clusters about five standard deviations apart, near a subspace of `rank` dimensions."""
    rng, rank = np.random.default_rng(seed), min(rank, m)
    centres = rng.normal(size=(k, rank)) * 4.8 / np.sqrt(2 * rank)
    points = centres[rng.integers(k, size=n)] + rng.normal(size=(n, rank))
    if m == rank:
        return points
    axes = np.linalg.qr(rng.normal(size=(m, rank)))[0].T
    rows = points @ axes
    for block in np.array_split(rows, 1 + rows.size // 2**22):
        block += rng.normal(size=block.shape) * np.sqrt(0.25 * rank / m)
    return rows


def documents(n, m, k=8, seed=0):
    """Counts of 60 words each, from topics that share their commonest words."""
    rng = np.random.default_rng(seed)
    topics = np.exp(rng.normal(size=(k, m))) / np.arange(1, m + 1) ** 0.8
    topics /= topics.sum(axis=1, keepdims=True)
    return sparse.csr_matrix(rng.multinomial(60, topics[rng.integers(k, size=n)]), dtype=float)


def labelled_sets(folders):
    for folder in map(Path, folders):
        for entry in pd.read_csv(folder / "index.csv").to_dict("records"):
            table = pd.read_csv(folder / f"{entry['name']}.csv.gz")
            yield entry["name"], table.filter(regex="^(?!label)"), entry.get("metric", "euclidean")


def saved(X, folder):
    file = Path(folder) / ("X.npz" if sparse.issparse(X) else "X.npy")
    (sparse.save_npz if sparse.issparse(X) else np.save)(file, X)
    return str(file)


def whole_run(X, metric, k_max):
    whichk.select_k(X, range(1, k_max + 1), metric=metric)
    found = whichk.recommend(X, metric=metric)
    found.profile()
    return found


def loop(X, metric, k_max):
    X = normalize(X) if metric == "cosine" else X
    fits = {k: KMeans(k, n_init=10, random_state=0).fit_predict(X) for k in range(2, k_max + 1)}
    return max(fits, key=lambda k: silhouette_score(X, fits[k], metric=metric))


def shapes():
    cases = {
        "4,500 × 420, cosine": (touching(4_500, 420), "cosine", 10, 3),
        "600 × 2,000": (touching(600, 2_000), "euclidean", 10, 2),
        "4,200 × 28, 37 clusters, k to 55": (touching(4_200, 28, k=37), "euclidean", 55, 3),
        "9,500 × 15": (touching(9_500, 15), "euclidean", 10, 6),
        "sparse 1,100 × 5,500, cosine": (documents(1_100, 5_500), "cosine", 10, 0.5),
    }
    for name, (*case, goal) in cases.items():
        ours, found = timed(partial(whole_run, *case), most=2)
        theirs, k = timed(partial(loop, *case), most=1)
        with tempfile.TemporaryDirectory() as folder:
            X, metric, k_max = case
            line = [*WHICHK, "run", saved(X, folder), f"metric={metric}", f"k.max={k_max}"]
            typed = best_process(line, repeats=2)
        check = f"k = {found.k}; the loop {k}; goal {goal}; {typed:.2g} s as a command"
        yield Row(f"default run, {name}", ours, "the loop", theirs, check)


def embeddings():
    """The whole command on a float32 file of 1.5 GB. This takes a few minutes."""
    with tempfile.TemporaryDirectory() as folder:
        file = saved(touching(1_000_000, 384).astype(np.float32), folder)
        for metric in ("euclidean", "cosine"):
            line = [*WHICHK, "run", file, f"metric={metric}"]
            planned = planned_gigabytes(line, folder)
            seconds, peak = process(line, folder)
            check = (
                f"{peak:.1f} GB with the file; planned {planned:.1f} beside it; goal 180 s, 4 GB"
            )
            yield Row(f"whichk run, 1,000,000 × 384 in float32, {metric}", seconds, check=check)


def planned_gigabytes(line, folder):
    plan = subprocess.check_output([*line, "--plan", "--format", "json"], cwd=folder)
    return json.loads(plan)[0]["memory_gb"]


def real(folders=()):
    """The five largest sets that k-means can take."""
    sets = [each for each in labelled_sets(folders) if each[2] != "gower"]
    for name, table, metric in sorted(sets, key=lambda each: -each[1].size)[:5]:
        X = table.to_numpy(float)
        ours, found = timed(partial(whole_run, X, metric, 10), most=2)
        theirs, k = timed(partial(loop, X, metric, 10), most=1)
        work = f"default run, {name}, {len(X):,} × {X.shape[1]:,}"
        yield Row(work, ours, "the loop", theirs, f"k = {found.k}; the loop {k}")


def agreement(folders=(), other_seed=False):
    """How often `auto` picks as the textbook computation does. This takes a few minutes."""
    sets = list(labelled_sets(folders))

    def picks(options, seed):
        run = partial(whichk.select_k, criteria=list(TEXTBOOK), options=options, seed=seed)
        return [run(table, metric=metric).picks for _, table, metric in sets]

    if not sets:
        return
    theirs, textbook = timed(partial(picks, TEXTBOOK, 0), most=1)
    rivals = {"`auto`": partial(picks, {}, 0)}
    if other_seed:
        rivals["the textbook with another seed"] = partial(picks, TEXTBOOK, 1)
    for name, rival in rivals.items():
        ours, found = timed(rival, most=1)
        same = {c: sum(a[c] == b[c] for a, b in zip(found, textbook)) for c in TEXTBOOK}
        check = "the same pick: " + ", ".join(f"{c} {count}" for c, count in same.items())
        yield Row(f"{name} on {len(sets)} sets", ours, "the textbook", theirs, check)


def growth():
    X = touching(4_000, 30)
    seconds = {
        name: timed(partial(whichk.select_k, X, ks), most=2)[0]
        for name, ks in {"to 10": range(1, 11), "to 100": range(1, 101), "40 alone": [40]}.items()
    }
    for name, own in seconds.items():
        share = f"{own / seconds['to 10']:.1f} times k to 10"
        yield Row(f"default criteria, 4,000 × 30, k {name}", own, check=share)


def silhouettes():
    X = touching(18_500, 19)
    work = "silhouettes, 18,500 × 19, k = 2..{}, touching"
    yield from silhouette_rows(work.format(20), X)
    partitions = kmeans_sweep(X, range(2, 101))
    ours, _ = timed(lambda: whichk.score(X, partitions, ["silhouette"]), most=2)
    tenth = {k: partitions[k] for k in range(6, 101, 10)}
    row = next(silhouette_rows(work.format(100), X, tenth))
    yield Row(row.work, ours, "scikit-learn, from every tenth k", row.theirs * 9.9, row.check)


def memory():
    """Peak memory beyond that of a run on a few rows, beside the plan's."""
    cases = {
        "default run, 1,000 × 1,000": (touching(1_000, 1_000), []),
        "default run, sparse 1,000 × 5,000": (documents(1_000, 5_000), ["metric=cosine"]),
        "silhouettes, 50,000 × 8, k to 300": (
            touching(50_000, 8),
            ["criteria=[silhouette]", "k.max=300"],
        ),
    }
    idle = min(process([*WHICHK, "run", "recommend=false"])[1] for _ in range(2))
    for name, (X, settings) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            line = [*WHICHK, "run", saved(X, folder), "recommend=false", *settings]
            planned = planned_gigabytes(line, folder)
            seconds, peak = process(line, folder)
        check = f"{peak:.2f} GB, {peak - idle:.2f} over a small run; planned {planned:.2f}"
        yield Row(name, seconds, check=check)
