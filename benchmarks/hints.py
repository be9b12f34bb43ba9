"""What a few hints gain on a folder of labelled sets, with the answers taken from the labels.

As a script: `python benchmarks/hints.py FOLDER`, with a folder as for `recommendation.py`.
"""

import argparse
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

import whichk
from recommendation import labelled_files, planted

QUESTIONS, WRONG, KNOWN_ROWS = 20, 2, 20


def answered(found, truth, wrong=()):
    """The recommendation after each answer. Those at the turns in `wrong` are turned round."""
    for turn in range(QUESTIONS):
        if pair := found.question():
            is_same = (truth[pair[0]] == truth[pair[1]]) != (turn in wrong)
            found = found.refine(**{"same" if is_same else "different": [pair]})
        yield found


def outcomes(path, entry, metric, seed, noise_label):
    roles = {"label": "label", "noise_label": noise_label}
    unaided = whichk.recommend(path, metric=metric, dataset=roles, seed=seed)
    dataset = unaided.inputs.dataset
    truth = np.full(dataset.input_rows, -1)
    truth[dataset.kept] = dataset.labels
    rng, rows = np.random.default_rng([seed, len(truth)]), np.flatnonzero(truth >= 0)
    steps = list(answered(unaided, truth))
    *_, misled = answered(unaided, truth, rng.choice(QUESTIONS, WRONG, replace=False))
    known = rng.choice(rows, min(KNOWN_ROWS, len(rows) // 2), replace=False)
    named = unaided.refine(known={row: f"kind {truth[row]}" for row in known})
    cases = {
        "none": (unaided, rows),
        **{f"{count} answers": (steps[count - 1], rows) for count in (5, 10, 20)},
        "20 answers, 2 of them wrong": (misled, rows),
        "20 known rows, scored on the others": (named, np.setdiff1d(rows, known)),
    }
    for hints, (found, scored) in cases.items():
        yield {
            "hints": hints,
            "seed": seed,
            "ari": adjusted_rand_score(truth[scored], found.labels[scored]),
            "hit": str(found.k) in entry["true_k"].split(";"),
            "confidence": found.confidence,
        }


def step_seconds():
    """Of a question and the new recommendation, on 3,000 rows."""
    X, truth = planted(3_000, 20, 8, 0.6)
    steps, ends = answered(whichk.recommend(X), truth), [perf_counter()]
    ends += [perf_counter() for _ in steps]
    return np.diff(ends)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--noise-label", help="the label of rows that are in no class")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    args = parser.parse_args()
    table = pd.DataFrame(
        outcome
        for entry, metric, path in labelled_files(args.folder)
        for seed in args.seeds
        for outcome in outcomes(path, entry, metric, seed, args.noise_label)
    )
    means = table.drop(columns="seed").groupby("hints", sort=False).mean()
    by_seed = table.pivot_table("ari", "hints", "seed").add_prefix("seed ")
    print(means.join(by_seed).round(3).to_string())
    seconds = step_seconds()
    print(f"A step on 3,000 rows: median {np.median(seconds):.3f} s, longest {seconds.max():.3f} s")


if __name__ == "__main__":
    main()
