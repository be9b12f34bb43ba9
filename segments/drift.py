"""Whether new rows are unlike those that were clustered.

Everything that is compared is a share: of a column's values within a range, of its blanks, or of
the rows in a cluster. A share has drifted if the change is both large and beyond chance.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..common.base import Array, Floats, Indices, Labels
from ..common.wording import listing
from ..datasets import Dataset, Recipe
from ..geometry.sampling import sample_rows
from .clustering import Clustering
from .rows import cell_text

QUANTILES = (0.5, 0.01, 0.1, 0.25, 0.75, 0.9, 0.99)  # the median comes first
MOST_LEVELS, MOST_COLUMNS = 20, 2_000
COMPARED_ROWS, COMPARED_CELLS = 5_000, 2_000_000
LARGE_EFFECT = 0.35  # as Cohen's (1988) h: from 50% to 33%, from 10% to 23%, or from none to 3%
FALSE_ALARMS = 0.001  # the most, for each kind of share, on batches that are like the original
MOST_NAMED = 5


@dataclass(frozen=True)
class Baseline:
    """What the clustered rows were like. The first four arrays have an entry for each range."""

    columns: Indices
    lows: Floats
    highs: Floats
    shares: Floats  # of the column's values, from `lows` to `highs` inclusive
    counts: Indices  # for each column, the values that those are shares of
    blanks: Floats  # each column's share of blanks; empty if that is not known
    sizes: Indices  # of the noise, and then of the clusters


def baseline_of(clustering: Clustering) -> Baseline:
    data, blanks = clustering.data, clustering.data.blanks
    recipe, sample = data.preparation.recipe, data.preparation.sample
    X = sample.values
    if not len(sample.rows) and data.dataset:
        X, recipe = data.values(data.some(_most_rows(recipe))), data.dataset.recipe
    is_comparable = isinstance(X, np.ndarray) and len(X) and recipe.width <= MOST_COLUMNS
    values = recipe.decode(X) if is_comparable else np.zeros((0, 0))
    ranges = [
        (j, *each)
        for j, (name, column) in enumerate(zip(recipe.features, values.T))
        for each in _ranges(column[~np.isnan(column)], name in recipe.levels)
    ]
    columns, lows, highs = np.array(ranges).reshape(-1, 3).T
    return Baseline(
        *(columns.astype(int), lows, highs),
        *_shares_within(values, columns.astype(int), lows, highs),
        np.zeros(0) if blanks is None else blanks,
        np.bincount(clustering.labels + 1, minlength=clustering.k + 1),
    )


def _most_rows(recipe: Recipe) -> int:
    return min(COMPARED_ROWS, 200 + COMPARED_CELLS // recipe.width)


def _ranges(values: Floats, is_category: bool) -> list[tuple[float, float]]:
    if not len(values):
        return []
    if is_category:
        commonest = np.argsort(-np.bincount(values.astype(int)), kind="stable")[:MOST_LEVELS]
        return [(code, code) for code in commonest.tolist()]
    cuts = np.quantile(values, QUANTILES, method="lower").tolist()
    # The last tells of values below a least one that many rows have, such as 0.
    return [*((-np.inf, cut) for cut in dict.fromkeys(cuts)), (min(cuts), np.inf)]


def _shares_within(
    values: Floats, columns: Indices, lows: Floats, highs: Floats
) -> tuple[Floats, Indices]:
    own, counts = values[:, columns], np.count_nonzero(~np.isnan(values), axis=0)
    return ((lows <= own) & (own <= highs)).sum(axis=0) / counts[columns].clip(1), counts


def drift_notes(old: Baseline, rows: Dataset, labels: Labels, titles: list[str]) -> list[str]:
    """`titles` are the clusters'."""
    n, recipe = int(old.sizes.sum()), rows.recipe
    blank = (
        _largest(_drift_sizes(rows.blanks, rows.input_rows, old.blanks, n))
        if len(old.blanks)
        else []
    )
    found = {
        # Where many blanks were filled in, the values only repeat that.
        "Values unlike the original's": drifted_columns(old, rows, blank if recipe.fills else ()),
        "Blanks unlike the original's": [
            f"{recipe.features[j]} ({_against(rows.blanks[j], old.blanks[j])})" for j in blank
        ],
    }
    if len(labels):
        now, before = np.bincount(labels + 1, minlength=len(old.sizes)) / len(labels), old.sizes / n
        found["The clusters' shares have shifted"] = [
            f"{['noise', *titles][c]} ({_against(now[c], before[c])})"
            for c in _largest(_drift_sizes(now, len(labels), before, n))
        ]
    return [f"{what}: {listing(each, MOST_NAMED)}." for what, each in found.items() if each]


def drifted_columns(old: Baseline, rows: Dataset, but: Collection[int] = ()) -> list[str]:
    """For each column that has drifted, the worst first, its median or its most changed range."""
    recipe, n = rows.recipe, len(rows.kept)
    if not (len(old.columns) and n and isinstance(rows.X, np.ndarray)):
        return []
    values = recipe.decode(rows.X[sample_rows(n, min(n, _most_rows(recipe)), "drift")])
    shares, counts = _shares_within(values, old.columns, old.lows, old.highs)
    changes = _drift_sizes(shares, counts[old.columns], old.shares, old.counts[old.columns])
    said: dict[int, str] = {}
    for at in _largest(changes):
        if (j := int(old.columns[at])) in said or j in but:
            continue
        name, median = recipe.features[j], int(np.searchsorted(old.columns, j))
        low, high, now, before = old.lows[at], old.highs[at], shares[at], old.shares[at]
        if low == high:
            how = f"{cell_text(recipe, name, low)} in {_against(now, before)}"
        elif changes[median] and (middle := np.nanmedian(values[:, j])) != old.highs[median]:
            texts = (cell_text(recipe, name, each) for each in (middle, old.highs[median]))
            how = "median {}, against {}".format(*texts)
        else:
            side, cut = ("below", low) if np.isinf(high) else ("above", high)
            how = f"{side} {cell_text(recipe, name, cut)} in {_against(1 - now, 1 - before)}"
        said[j] = f"{name} ({how})"
    return list(said.values())


def _drift_sizes(now: Floats, n: Array | int, before: Floats, n_before: Array | int) -> Floats:
    """Cohen's h of each share that has drifted, and 0 for the others.

    Chance is judged by the G-test of each two-by-two table, with Bonferroni's correction. Its
    Chernoff bound, exp(-G / 2), also holds for a handful of rows.
    """
    pooled = (now * n + before * n_before) / (n + n_before)
    half_g = n * _bernoulli_divergence(now, pooled) + n_before * _bernoulli_divergence(
        before, pooled
    )
    h = 2 * np.abs(np.arcsin(np.sqrt(now)) - np.arcsin(np.sqrt(before)))
    is_significant = half_g > np.log(2 * len(now) / FALSE_ALARMS)
    return np.where((h >= LARGE_EFFECT) & is_significant, h, 0)


def _bernoulli_divergence(p: Floats, q: Floats) -> Floats:
    """The Kullback-Leibler divergence between Bernoulli distributions with these means."""
    sides, expected = np.array([p, 1 - p]), np.array([q, 1 - q]).clip(0)
    tiny = np.finfo(float).tiny
    return (sides * np.log((sides + tiny) / (expected + tiny))).sum(axis=0)


def _largest(changes: Floats) -> list[int]:
    return np.argsort(-changes, kind="stable")[: np.count_nonzero(changes)].tolist()


def _against(now: float, before: float) -> str:
    return f"{now:.0%}, against {before:.0%}"
