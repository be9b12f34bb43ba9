"""The recommendation's accuracy on a folder of labelled sets, its steadiness, and its time.

As a script: `python benchmarks/recommendation.py FOLDER`. The folder has an `index.csv` with `name`
and `true_k`, and perhaps `metric` and `domain`; each set has a column `label`. With `--columns`,
it checks instead that neither the order of the columns nor copies of them change any answer.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import whichk
from timing import HEADER, Row, data, timed
from whichk.datasets import DatasetSpec, load
from whichk.geometry.blanks import mark_blanks
from whichk.recommendation.pipeline import recommend_matrix
from whichk.recommendation.sampling.columns import or_plain, side_by_side

SEEDS = range(5)


def planted(n, m, k, gap, seed=0):
    """Clusters near a subspace of 24 dimensions, and their labels."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(k, size=n)
    hidden = gap * rng.normal(size=(k, 24))[labels] + rng.normal(size=(n, 24))
    return hidden @ rng.normal(size=(24, m)) + rng.normal(size=(n, m)), labels


def timings():
    words = sparse.random(1_000, 5_000, density=0.01, format="csr", random_state=0)
    cases = {
        "1,000 × 10, 8 blobs": lambda: (data("blobs", 1_000, 10), "euclidean"),
        "1,000 × 10, noise": lambda: (data("noise", 1_000, 10), "euclidean"),
        "9,000 × 17, 8 touching clusters": lambda: (planted(9_000, 17, 8, 1.2)[0], "euclidean"),
        "600 × 2,000, 8 touching clusters": lambda: (planted(600, 2_000, 8, 1)[0], "euclidean"),
        "5,000 × 384, 8 touching clusters": lambda: (planted(5_000, 384, 8, 1)[0], "cosine"),
        "sparse 1,000 × 5,000, noise": lambda: (words, "cosine"),
        "100,000 × 384, 150 clusters": lambda: (planted(100_000, 384, 150, 1.5)[0], "cosine"),
        "1,000,000 × 32, 8 blobs": lambda: (data("blobs", 1_000_000, 32), "euclidean"),
    }
    for name, make in cases.items():
        X, metric = make()
        seconds, found = timed(partial(whichk.recommend, X, metric=metric), budget=1.5, most=3)
        yield Row(f"`recommend`, {name}", seconds, check=f"k = {found.k}")


def labelled_files(folder):
    for entry in pd.read_csv(Path(folder, "index.csv"), dtype=str).to_dict("records"):
        path = next(Path(folder).glob(f"{entry['name']}.*"))
        yield entry, entry.get("metric", "euclidean"), path


def labelled_sets(folder, noise_label):
    for entry, metric, path in labelled_files(folder):
        spec = DatasetSpec(path=str(path), label="label", noise_label=noise_label)
        yield entry, metric, load(spec, metric)


def answer_on(variables, dataset, metric):
    """All that is recommended for some variables of a dataset, in a form that can be compared."""
    columns, moved = side_by_side(variables)
    X = dataset.X[:, columns]
    if metric == "gower":  # each variable has an equal share of the distance
        X = mark_blanks(X * (len(dataset.variables) / len(moved)), moved)
    found = recommend_matrix(X, metric, variables=moved)
    return found.k, [(level.confidence, level.labels.tolist()) for level in found.levels]


def column_checks(folder, noise_label=None):
    """For each set: whether k, the levels, their labels and their confidences stay the same."""
    for entry, metric, dataset in labelled_sets(folder, noise_label):
        given = or_plain(dataset.variables, dataset.X)
        shuffled = [given[at] for at in np.random.default_rng(0).permutation(len(given))]
        forms = {"reversed": given[::-1], "shuffled": shuffled, "twice": given * 2}
        usual = answer_on(given, dataset, metric)
        same = {name: answer_on(form, dataset, metric) == usual for name, form in forms.items()}
        yield {"name": entry["name"], **same}


def outcomes(folder, noise_label=None):
    """For each set and seed: the answer, its best level, and its agreement with the next seed."""
    for entry, metric, dataset in labelled_sets(folder, noise_label):
        known, given = dataset.labels >= 0, {"variables": dataset.variables}
        answers = [recommend_matrix(dataset.X, metric, seed=seed, **given) for seed in SEEDS]
        for found, following in zip(answers, [*answers[1:], answers[0]]):
            truth = dataset.labels[known]
            levels = [adjusted_rand_score(truth, each.labels[known]) for each in found.levels]
            yield {
                "name": entry["name"],
                "domain": entry.get("domain", entry.get("kind", "")),
                "hit": str(found.k) in entry["true_k"].split(";"),
                "confidence": found.confidence,
                "ari": levels[found.answer_index],
                "best level": max(levels),
                "levels": len(levels),
                "seeds agree": adjusted_rand_score(found.labels, following.labels) >= 0.9,
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="without one, the timings")
    parser.add_argument("--noise-label", help="the label of rows that are in no class")
    parser.add_argument("--columns", action="store_true", help="reorder and copy the columns")
    args = parser.parse_args()
    if not args.folder:
        print(HEADER, *timings(), sep="\n")
        return
    if args.columns:
        same = pd.DataFrame(column_checks(args.folder, args.noise_label)).set_index("name")
        print(f"Of {len(same)} sets, the answer is the same on:", same.sum().to_string(), sep="\n")
        if len(changed := same[~same.all(axis=1)]):
            raise SystemExit(changed.to_string())
        return
    table = pd.DataFrame(outcomes(args.folder, args.noise_label)).set_index("name")
    scores = table.drop(columns="domain").astype(float)
    means = scores.groupby(table.domain).mean()
    means.loc["all"] = scores.mean()
    print(
        scores.groupby("name").mean().round(2).to_string(), means.round(3).to_string(), sep="\n\n"
    )


if __name__ == "__main__":
    main()
