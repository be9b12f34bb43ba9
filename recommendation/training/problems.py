"""Datasets with a known answer: generated, and then treated as people treat their data."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...common.base import Floats, Labels, derive_seed
from ...datasets import DatasetSpec, from_python
from ...datasets.generators import GENERATORS, draws, generate
from ...datasets.generators.draws import Random
from ...geometry.sampling import generator
from ..candidates.recipes import USUAL_K
from ..sampling.categories import MOST_VALUES
from ..sampling.sample import SAMPLE_ROWS, Data

# How many sets each generator adds to a round. Those not named are kept for testing.
_COPIES = {
    1: """
        answers bands blobs bridged collage counts crossing elongated embeddings enclosed few_rows
        gaussian genes heavy_tailed lattice links lumpy manifolds markers measurements mixed_units
        mixture noise_columns noisy_blobs one_discrete one_figure one_heavy_tail outliers
        rings scattered shells skewed_clusters slab solids survey unbalanced uniform
        unrelated_records varied warped wide_blobs
    """,
    2: """
        correlated documents families figures moons nested noisy_figures overlapping skewed
        spirals
    """,
    3: "latent_types records tumours unrelated",
    4: "cell_types pictures signals",
    5: "specimens topics",
}
CURRICULUM = {name: copies for copies, names in _COPIES.items() for name in names.split()}
# The generators that can also make hundreds of clusters.
CROWDS = ("blobs", "scattered", "overlapping", "lattice", "wide_blobs", "embeddings", "mixture")
CATEGORICAL = ("categories", "records", "unrelated")  # families


@dataclass(frozen=True)
class Problem:
    name: str
    family: str  # problems of one family are left out of training together
    data: Data
    labels: Labels
    true_k: tuple[int, ...]


def lessons(rounds: range) -> Iterator[tuple[str, int]]:
    """The generator and the seed of each training set."""
    for turn in rounds:
        for name, count in CURRICULUM.items():
            for copy in range(count):
                yield name, derive_seed("training", turn, copy)


def generated_problem(name: str, seed: int) -> Problem:
    rng, family = generator(seed, "treatment", name), GENERATORS[name].family
    made = generate(name, seed, **_unusual_sizes(rng, name))
    X, labels, metric, treatment = made.X, made.labels, "euclidean", rng.random()
    if family in CATEGORICAL:
        return Problem(name, family, _as_categories(rng, X), labels, (made.k,))
    if treatment < 0.06:
        X = X / (X.std(axis=0) + 1e-12)
    elif treatment < 0.1:
        X = np.round(X / X.std(axis=0).mean() * rng.uniform(8, 40))
    elif treatment < 0.13:
        metric = "manhattan"
    elif treatment < 0.19 and made.k > 1 and X.shape[1] < 20:
        extra = int(len(X) * draws.between(rng, 0.01, 0.2))
        X, labels = draws.with_background(rng, (X, labels), extra)
    elif np.allclose(np.linalg.norm(X, axis=1), 1):
        metric = "cosine"
    return Problem(name, family, Data(X, metric), labels, (made.k,))


def _unusual_sizes(rng: Random, name: str) -> dict[str, int]:
    """Many clusters, or a full sample, which few generators would reach unasked."""
    if name in CROWDS and rng.random() < 0.3:
        k = draws.count(rng, USUAL_K, rng.choice([80, 330]))
        return {"k": k, "n": min(k * draws.count(rng, 8, 50), SAMPLE_ROWS)}
    if name == "topics" and rng.random() < 0.15:
        k = draws.count(rng, USUAL_K, 160)
        return {"k": k, "n": min(k * draws.count(rng, 20, 60), SAMPLE_ROWS)}
    full = rng.random() < 0.025 and name not in ("genes", "tumours", "few_rows", "documents")
    return {"n": SAMPLE_ROWS} if full else {}


def _as_categories(rng: Random, X: Floats) -> Data:
    """Mostly under Gower's distance, and then sometimes with blanks."""
    import pandas as pd

    coded = np.array([len(np.unique(column)) <= MOST_VALUES for column in X.T])
    if coded.all() and rng.random() < 0.3:
        return Data(X, "euclidean" if X.max() == 1 or rng.random() < 0.3 else "hamming")
    table = pd.DataFrame(X).add_prefix("x")
    table = table.astype(dict.fromkeys(table.columns[coded], str))
    table.loc[:, coded] = "level " + table.loc[:, coded]
    if X.shape[1] > 5 and rng.random() < 0.25:
        blanks = rng.random(X.shape) < rng.uniform(0, 0.3, X.shape[1]) ** 2
        table = table.mask(blanks & (np.arange(X.shape[1]) > 0))
    dataset = from_python(table, DatasetSpec(id=False, label=False), "gower")
    return Data(dataset.X, "gower", dataset.variables)
