"""Each row's certainty, second cluster and outlier flag."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..common.base import NOISE, Array, Floats, Labels
from .clustering import Clustering, exported

if TYPE_CHECKING:
    from .membership.model import RowDetails

BLOCK_CELLS = 4_000_000


@dataclass(frozen=True)
class Details:
    certainty: Floats  # NaN where it is not known, and for noise
    second: Labels  # NOISE where there is none
    outlier: Array
    is_known: Array  # false for rows that are not at hand
    notes: list[str]  # why some are not

    @classmethod
    def unknown(cls, n: int) -> Details:
        outlier, is_known = np.zeros((2, n), bool)
        return cls(np.full(n, np.nan), np.full(n, NOISE, np.int32), outlier, is_known, [])

    def fill(self, rows: Any, found: RowDetails) -> None:
        self.certainty[rows], self.second[rows] = found.certainty, found.second
        self.outlier[rows], self.is_known[rows] = found.outlier, True

    def columns(self, ids: list[Any]) -> dict[str, list[Any]]:
        """As they are exported, with None for what is not known."""
        seconds = zip(self.second.tolist(), exported(ids, self.second))
        return {
            "certainty": np.ma.masked_invalid(self.certainty.round(4)).tolist(),
            "second": [None if code == NOISE else name for code, name in seconds],
            "outlier": np.ma.masked_array(self.outlier, ~self.is_known).tolist(),
        }


def row_details(clustering: Clustering) -> Details:
    """For each row that was clustered."""
    data, labels = clustering.data, clustering.labels
    rows = data.matrix_rows if clustering.membership else data.rows[:0]
    found, step = Details.unknown(len(labels)), 1 + int(BLOCK_CELLS / data.row_cells)
    if data.matrix_lack and len(rows) < len(labels):
        some = f"only the {len(rows):,} stored rows have" if len(rows) else "no row has"
        found.notes.append(f"{data.matrix_lack} So {some} details.")
    for start in range(0, len(rows), step):
        block = rows[start : start + step]
        assert clustering.membership
        X = data.matrix(block)
        found.fill(block, clustering.membership.details(X, labels[block], clustering.k))
    found.outlier[labels == NOISE] = found.is_known[labels == NOISE] = True
    return found
