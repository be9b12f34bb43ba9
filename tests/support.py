"""Data and helpers shared by the tests."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[1]
# The data's path. Each folder uses only those before it.
LAYERS = (
    "common",
    "geometry",
    "measures",
    "clusterers",
    "datasets",
    "recommendation",
    "segments",
    "storage",
    "query",
    "report",
    "runner",
    "web",
    "cli",
)
REFERENCE = ROOT / "tests" / "reference"


def reference(name):
    return json.loads((REFERENCE / f"{name}.json").read_text())


def reference_data(name):
    """A reference dataset and its partitions by k."""
    X = pd.read_csv(REFERENCE / "data" / f"{name}.csv").to_numpy(float)
    table = pd.read_csv(REFERENCE / "data" / f"{name}.partitions.csv")
    return X, {k: table[f"k{k}"].to_numpy() for k in range(1, 10)}


def blobs(n=200, m=4, k=3, seed=0, spread=1.0):
    """Gaussian blobs, each at least 12 from the others, and their labels."""
    rng = np.random.default_rng(seed)
    centres = np.empty((0, m))
    while len(centres) < k:
        centre = rng.uniform(0, 24 * k ** (1 / m), m)
        if np.all(np.linalg.norm(centres - centre, axis=1) >= 12):
            centres = np.vstack([centres, centre])
    labels = np.arange(n) % k
    return centres[labels] + spread * rng.normal(size=(n, m)), labels


def customers(n=120, seed=0):
    """A table as people keep them, with four segments."""
    X, labels = blobs(n, 4, 4, seed)
    table = pd.DataFrame(X.round(2) + 20, columns=["age", "income", "visits", "spend"]).round(2)
    table.insert(0, "customer_id", 1001 + np.arange(n))
    table["region"] = np.random.default_rng(seed).choice(["north", "south", "west"], n)
    table["segment"] = np.array(["new", "loyal", "lapsed", "rare"])[labels]
    return table
