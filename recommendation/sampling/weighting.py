"""Weighted rows as plain ones: each is drawn as often as its weight says."""

import numpy as np

from ...common.base import Floats, Indices
from ...geometry.sampling import generator

# The weight that is drawn once. A copy adds no evidence, so only the heaviest tenth get any.
DRAWN_ONCE = 0.9


def rows_by_weight(weights: Floats, most: int) -> Indices:
    """By systematic resampling. Counts give just their rows, unless those are too many."""
    are_counts = bool((weights == np.rint(weights)).all())
    unit = max(1 if are_counts else float(np.quantile(weights, DRAWN_ONCE)), weights.sum() / most)
    order = generator("recommendation", "weights").permutation(len(weights))
    copies = np.diff(np.floor(np.cumsum(weights[order] / unit) + 0.5), prepend=0)
    return np.sort(np.repeat(order, copies.astype(int)))
