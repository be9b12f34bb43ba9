"""Stability as agreement between clusterings of overlapping subsamples."""

from typing import Annotated

import numpy as np

from ...common.base import NOISE, Indices, Labels, Score
from ...common.options import Count, Rows, Share, Within
from ...geometry.neighbours.graphs import ranked_neighbours
from ...geometry.space import Space
from ..partition import Partition
from ..resampling import population
from ..settings import Setting
from .repeats import (
    Repeats,
    Replicates,
    Schedule,
    Similarity,
    agreements,
    method,
    refits,
    repeated,
    summary,
)

Fraction = Annotated[float, Within(0.05, 0.99)]

NEIGHBOUR_SCHEDULE = Schedule((10, 20, 40, 70, 100), surprise=0.02, precision=0.002)
EXPLORER_SCHEDULE = Schedule((10, 20, 40, 64, 100), surprise=1.0, threshold=0.95)


@method(
    # Merging distant clusters cuts no neighbours apart, so every k up to the true one scores 1.
    rule="max:tolerance=0.005,ties=largest",
    cost="10 to 100 fits",
    work=refits(50, 2 / 3),
    source="Levine and Domany 2001",
)
def levine_domany(
    p: Partition,
    *,
    repeats: Repeats = "auto",
    fraction: Fraction = 2 / 3,
    neighbours: Count = 10,
    sample_size: Rows | None = None,
) -> Score:
    """The share of mutual neighbours that a subsample's clustering treats as the full one does"""
    data = population(p.sweep, sample_size)
    a, b = data.space.cached(("mutual", neighbours), lambda: _mutual_pairs(data.space, neighbours))
    whole = data.labels([p.setting, *p.sweep.current])

    def repeat(replicate: int, settings: list[Setting]) -> dict[Setting, float]:
        part = data.subsample(replicate, fraction, settings)
        places = part.places(data.n)
        kept = (places[a] >= 0) & (places[b] >= 0)
        full, sampled = (a[kept], b[kept]), (places[a[kept]], places[b[kept]])

        def share_alike(labels: Labels, original: Labels) -> float:
            if min(labels.max(), original.max()) == NOISE:  # a fit that collapsed confirms nothing
                return 0.0
            return float(np.mean(_together(labels, *sampled) == _together(original, *full)))

        return {
            setting: share_alike(labels, whole[setting])
            for setting, labels in part.fits.items()
            if setting in whole and kept.any()
        }

    key = ("levine-domany", fraction, neighbours, data.key)
    return summary(repeated(p, key, NEIGHBOUR_SCHEDULE.given(repeats), repeat), data)


def _mutual_pairs(space: Space, count: int) -> tuple[Indices, Indices]:
    nearest = ranked_neighbours(space, count)
    a, b = np.repeat(np.arange(space.n), nearest.shape[1]), nearest.ravel()
    mutual = (a < b) & (nearest[b] == a[:, None]).any(axis=1)
    return a[mutual], b[mutual]


def _together(labels: Labels, a: Indices, b: Indices) -> Indices:
    return (labels[a] == labels[b]) & (labels[a] != NOISE)


@method(
    rule="last_stable",
    cost="20 to 200 fits",
    work=refits(40, 0.8, each=2),
    source="Ben-Hur, Elisseeff and Guyon 2002",
)
def model_explorer(
    p: Partition,
    *,
    repeats: Repeats = "auto",
    fraction: Fraction = 0.8,
    similarity: Similarity = "fowlkes_mallows",
    eta: Share = 0.9,
    sample_size: Rows | None = None,
) -> Score:
    """The share of pairs of subsamples whose clusterings are more similar than `eta`"""
    data = population(p.sweep, sample_size)

    def repeat(replicate: int, settings: list[Setting]) -> dict[Setting, float]:
        parts = [data.subsample(2 * replicate + i, fraction, settings) for i in range(2)]
        places = np.array([part.places(data.n) for part in parts])
        shared = places[:, (places >= 0).all(axis=0)]
        a, b = (
            {setting: each[at] for setting, each in part.fits.items()}
            for part, at in zip(parts, shared)
        )
        return agreements(similarity, a, b)

    def similar(scores: list[float]) -> list[float]:
        return [float(score > eta) for score in scores]

    key = ("model explorer", fraction, similarity, eta, data.key)
    found = repeated(p, key, EXPLORER_SCHEDULE.given(repeats), repeat, similar)
    return summary(Replicates(similar(found.values), found.made), data, repeats=found.values)
