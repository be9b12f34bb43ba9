"""Reference data: as many rows as the data, of the same shape, with no clusters."""

import math
from typing import Literal

import numpy as np

from ..common.base import Floats, Points, Undefined
from ..geometry.space import Space

Null = Literal["uniform", "pca", "gaussian", "matched", "permuted"]


def suitable_null(space: Space, for_numbers: Null) -> Null:
    """No box holds categories, flags or blanks, so references for those permute each variable."""
    categories = any(each.kind == "categorical" for each in space.variables)
    return "permuted" if categories or space.traits.is_proportion else for_numbers


def draw(space: Space, null: Null, rng: np.random.Generator, any_axes: bool) -> Space:
    """One reference set. With `any_axes`, it may stay on the principal axes, in the data's rank."""
    if null == "permuted":
        return Space(_permuted(space, rng), space.metric, space.variables)
    if space.traits.is_proportion:
        raise Undefined(f"metric={space.metric} needs references of real values; use null=permuted")
    if null == "gaussian":
        points = rng.standard_normal((space.n, len(space.principal_squares)))
        points *= np.sqrt(_variances(space, null))
    elif null == "matched":
        # A uniform box with exactly the data's covariance: how stable a box's cuts are turns on
        # the ratios of its sides, which the ranges of a sample give only roughly.
        points = rng.random((space.n, len(space.principal_squares)))
        points = np.linalg.qr(points - points.mean(axis=0))[0] * np.sqrt(space.principal_squares)
    else:
        low, high = _box(space, null)
        points = rng.random(space.dense.shape if null == "uniform" else (space.n, len(low)))
        points *= high - low
        points += low
    if null != "uniform" and not (any_axes and space.has_means):
        points = points @ space.principal_axes + space.dense.mean(axis=0)
    return Space(np.ascontiguousarray(points), space.metric)


def log_spread(space: Space, null: Null) -> float:
    """About how much the log of the total sum of squares varies between references."""
    variances = _variances(space, null)
    shares = variances / variances.sum()
    kurtosis = 3.0 if null == "gaussian" else 1.8  # of a normal and of a uniform variable
    return math.sqrt((kurtosis - 1) * float(shares @ shares) / space.n)


def _variances(space: Space, null: Null) -> Floats:
    if null in ("gaussian", "matched"):
        return space.principal_squares / space.n
    low, high = _box(space, null)
    return (high - low) ** 2 / 12  # the variance of a uniform variable


def _box(space: Space, null: Null) -> tuple[Floats, Floats]:
    if null != "pca":
        return space.bounds
    return space.cached("principal box", lambda: (space.principal.min(0), space.principal.max(0)))


def _permuted(space: Space, rng: np.random.Generator) -> Points:
    """Each variable keeps its values and blanks, in an order of its own."""
    firsts = np.arange(space.m)
    for each in space.variables:
        firsts[each.columns] = each.start
    owners = np.unique(firsts, return_inverse=True)[1]
    orders = np.tile(np.arange(space.n, dtype=np.min_scalar_type(space.n)), (owners[-1] + 1, 1))
    rng.permuted(orders, axis=1, out=orders)
    if not space.is_sparse:
        return np.ascontiguousarray(np.take_along_axis(space.points, orders[owners].T, axis=0))
    cells = space.points.tocoo(copy=True)
    cells.row = orders[owners[cells.col], cells.row]
    return cells.tocsr()
