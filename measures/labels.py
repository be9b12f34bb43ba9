"""Labels of any type as integer codes."""

from typing import Any

import numpy as np

from .base import NOISE, Indices, InputError, Labels
from .shared.lanes import kernel


def encode(labels: Any, *, noise: bool = True) -> Labels:
    """Codes 0, 1, ... in order of first appearance.

    With `noise`, the label -1 and missing labels become `NOISE`; without, they are labels like
    any other.
    """
    values = np.asarray(labels)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.dtype.kind in "US" and not isinstance(labels, np.ndarray):
        values = np.asarray(labels, object).ravel()  # numpy would make 1 and "1" the same text
    if values.ndim != 1:
        raise InputError(f"Labels must be one value per row, not of shape {values.shape}.")
    if not len(values):
        return np.empty(0, np.int32)
    if values.dtype.kind in "iub":
        low, high = int(values.min()), int(values.max())
        if high - low <= 4 * len(values) + 1024 and high < 2**63:
            table = np.full(high - low + 1, -2, np.int32)
            if noise and low <= NOISE <= high:
                table[NOISE - low] = NOISE
            codes = np.empty(len(values), np.int32)
            _number_by_appearance(np.require(values, np.int64, ["C", "W"]), low, table, codes)
            return codes
    import pandas as pd

    codes, names = pd.factorize(values, use_na_sentinel=noise)
    if not noise:
        return codes.astype(np.int32)
    minus_one = [i for i, name in enumerate(names.tolist()) if name in (NOISE, "-1")]
    return encode(np.where(np.isin(codes, minus_one), NOISE, codes))


@kernel
def _number_by_appearance(values: Indices, low: int, table: Labels, codes: Labels) -> None:
    count = 0
    for i in range(len(values)):
        if table[values[i] - low] == -2:
            table[values[i] - low] = count
            count += 1
        codes[i] = table[values[i] - low]


def cluster_sizes(labels: Labels) -> Indices:
    return np.bincount(labels + 1)[1:]


def members(labels: Labels) -> list[Indices]:
    """The rows of each cluster, in order. Noise is left out."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.cumsum(np.bincount(labels + 1))[:-1])[1:]
