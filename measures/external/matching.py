"""Measures that match classes, of sizes a, with clusters, of sizes b. They share n_ij rows."""

from typing import Literal

import numpy as np

from .assignment import best_match, greedy_match
from .contingency import Contingency, external_measure

TypeIII = bool | Literal["III"]  # (x − min) / (max − min)
TypeIV = bool | Literal["IV"]  # (max − x) / (max − min)


@external_measure(source="Larsen and Aone 1999")
def f_measure(c: Contingency, *, normalized: TypeIII = False) -> float:
    """Σ_i (a_i / n) max_j 2 n_ij / (a_i + b_j)"""
    value = float(c.a @ c.row_maxima(2 * c.counts / (c.a[c.rows] + c.b[c.columns]))) / c.n
    if not normalized:
        return value
    least = least_f_measure(c)
    return c.ratio(value - least, 1 - least)


def least_f_measure(c: Contingency) -> float:
    """F₋: every class scored against the largest cluster, filled from the smallest classes up."""
    sizes, largest = np.sort(c.a), c.b.max()
    taken = np.diff(np.minimum(sizes.cumsum(), largest), prepend=0)
    return 2 * float(taken @ (sizes / (sizes + largest))) / c.n


@external_measure(cost="n log n", source="Meilă and Heckerman 2001")
def meila_heckerman(c: Contingency, *, normalized: TypeIII = False) -> float:
    """The share of rows in a greedy one-to-one matching, largest cell first

    It lies between 0 and 1, and so is its own normalised form.
    """
    return greedy_match(c) / c.n


@external_measure(better="lower", source="Goodman and Kruskal 1954")
def goodman_kruskal(c: Contingency, *, normalized: TypeIV = False) -> float:
    """1 − (Σ_i max_j n_ij) / n"""
    missed = c.n - int(c.row_maxima(c.counts).sum())
    return below_bound(c, missed, c.n - int(c.b.max())) if normalized else missed / c.n


@external_measure(better="lower", source="van Dongen 2000")
def van_dongen(c: Contingency, *, normalized: TypeIV = False) -> float:
    """2n − Σ_i max_j n_ij − Σ_j max_i n_ij"""
    missed = 2 * c.n - int(c.row_maxima(c.counts).sum() + c.column_maxima(c.counts).sum())
    if normalized:
        return below_bound(c, missed, 2 * c.n - int(c.a.max() + c.b.max()))
    return float(missed)


@external_measure(better="lower", cost="n + k³", source="Meilă 2005")
def classification_error(c: Contingency, *, normalized: TypeIV = False) -> float:
    """The share of rows outside the best one-to-one matching"""
    missed, most = c.n - best_match(c), max(c.k, c.l)
    return below_bound(c, missed * most, c.n * (most - 1)) if normalized else missed / c.n


def below_bound(c: Contingency, distance: float, bound: float) -> float:
    """Type IV of a distance that runs from 0 to `bound`."""
    return c.ratio(max(bound - distance, 0), bound)
