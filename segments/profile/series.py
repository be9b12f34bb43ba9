"""Columns that are the steps of one series: each cluster's curve, and its shape in words."""

import re
from collections import Counter
from operator import itemgetter

import numpy as np

from ...common.base import Floats, Indices
from ...datasets import Recipe
from ...geometry.metrics import get_metric
from ..description import SeriesProfile
from .features import Rows

FEWEST_STEPS, MOST_STEPS = 6, 5_000
LEAST_SHARE = 0.75  # of the features; a few others may stand beside a series
SMOOTH = 0.5  # the most that neighbouring steps may differ, against steps in a random order
NOTABLE = 0.5  # of a cluster's level, in standard deviations of the rows' levels
TREND = 0.5  # the share of a curve's range by which its ends must differ


def series_columns(values: Floats, recipe: Recipe) -> Indices | None:
    """Most of the columns, if they are numbered alike and each is much like the next."""
    if not FEWEST_STEPS <= recipe.width <= MOST_STEPS:
        return None
    if get_metric(recipe.metric).of_series:
        return np.arange(recipe.width)
    special = recipe.levels.keys() | recipe.answers.keys() | recipe.circles.keys()
    stems = {
        j: re.sub(r"[\d\W_]+", "", name)
        for j, name in enumerate(recipe.features)
        if name not in special
    }
    commonest = max(Counter(stems.values()).items(), key=itemgetter(1), default=("", 0))[0]
    columns = np.array([j for j, stem in stems.items() if stem == commonest], int)
    if len(columns) < max(FEWEST_STEPS, LEAST_SHARE * recipe.width):
        return None
    some = np.nan_to_num(values[:: 1 + len(values) // 500, columns])
    offsets = some - some.mean(axis=1, keepdims=True)
    # The von Neumann ratio of these two is 2 for steps in a random order.
    successive, variance = np.mean(np.diff(some) ** 2), np.mean(offsets**2)
    return columns if successive < SMOOTH * 2 * variance else None


def series_of(values: Floats, names: list[str], rows: Rows) -> SeriesProfile:
    """A cluster with too few rows gets no curve."""
    filled = np.where(np.isnan(values), np.nanmedian(values, axis=0), values)
    steps = np.array([rows.quartiles(each) for each in filled.T])
    curves = [steps[:, c].T.tolist() if rows.are_enough[c] else None for c in range(rows.k)]
    levels = filled.mean(axis=1)
    offsets = rows.quartiles(levels)[:, 0] - np.median(levels)
    # Rows that were each centred have no level to speak of.
    scale = levels.std() if levels.std() > 0.1 * filled.std() else np.inf
    shapes = [
        _shape(np.array(curve[0]), names, offset / scale) if curve else ""
        for curve, offset in zip(curves, offsets)
    ]
    return SeriesProfile(names, curves, shapes)


def _shape(curve: Floats, names: list[str], level: float) -> str:
    words = [f"{'high' if level > 0 else 'low'} overall"] if abs(level) >= NOTABLE else []
    width = max(len(curve) // 16, 1)
    smooth = np.convolve(np.pad(curve, width, "edge"), np.bartlett(2 * width + 1), "valid")
    if not (span := np.ptp(smooth)) > 0.02 * np.abs(smooth).max():
        return ", ".join([*words, "flat"])
    top, bottom, rise = int(smooth.argmax()), int(smooth.argmin()), smooth[-1] - smooth[0]
    inner = range(width, len(curve) - width)
    if abs(rise) >= TREND * span:
        words.append("rises" if rise > 0 else "falls")
    if top in inner:
        words.append(f"peaks at {names[top]}")
    if bottom in inner:
        words.append(f"lowest at {names[bottom]}")
    steps = np.diff(smooth)
    if steps.max() > 2 * -steps.min() > 0:
        words.append(f"steepest rise at {names[int(steps.argmax())]}")
    elif -steps.min() > 2 * steps.max() > 0:
        words.append(f"steepest fall at {names[int(steps.argmin())]}")
    return ", ".join(words) or "uneven"
