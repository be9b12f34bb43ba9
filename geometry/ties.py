"""Distances that are equal but for rounding count as tied, so that units decide nothing."""

from typing import Any

import numpy as np
from numba import njit

from ..common.base import Floats, Indices
from .kernels.compiling import INLINED

TIE = 1e-9  # as a share of the distance


def ascending(values: Floats, *, logarithms: bool = False) -> Indices:
    """The order of `values`, with tied ones in the order that they stand in."""
    order = np.argsort(values)
    ordered = values[order]
    rises = np.diff(ordered) > (TIE if logarithms else TIE * np.abs(ordered[:-1]))
    ranks = np.concatenate([[0], rises.cumsum()])
    return np.sort(ranks * len(values) + order) % max(len(values), 1)


def first_least(distances: Floats) -> Indices:
    """For each row, the first column that ties for the least distance."""
    return (distances <= distances.min(axis=1, keepdims=True) * (1 + TIE)).argmax(axis=1)


@njit(**INLINED)
def offer(rows: Indices, kept: Floats, i: int, row: Any, distance: Any) -> None:
    """Put `row` in its place in the list `i`, if it has one: nearest first, ties in row order."""
    one, last = np.uintp(1), np.uintp(kept.shape[1] - 1)  # unsigned: never counted from the end
    low, high = distance * (1 - TIE), distance * (1 + TIE)
    if kept[i, last] < low or (kept[i, last] <= high and rows[i, last] <= row):
        return
    at = last
    while at and kept[i, at - one] > high:
        kept[i, at], rows[i, at] = kept[i, at - one], rows[i, at - one]
        at -= one
    while at and kept[i, at - one] >= low and rows[i, at - one] > row:
        kept[i, at], rows[i, at] = kept[i, at - one], rows[i, at - one]
        at -= one
    kept[i, at], rows[i, at] = distance, row
