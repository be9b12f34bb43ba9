"""Records as DataFrames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..common.base import listed
from ..segments.clustering import Clustering
from ..segments.tables import profile_of

if TYPE_CHECKING:
    from sqlalchemy import TableClause

NULLABLE = {
    **dict.fromkeys(
        ("k", "true_k", "sample_size", "partition_id", "achieved_k", "cluster", "second"), "Int64"
    ),
    **dict.fromkeys(
        ("hits", "usual_k", "previous_k", "previous_cluster", "rows_added", "rows_removed"), "Int64"
    ),
    **dict.fromkeys(("hit", "moved", "outlier"), "boolean"),
    **dict.fromkeys(("value", "se", "confidence", "certainty", "stability"), "float64"),
}


def frame(records: Any, view: TableClause | None = None, keys: Sequence[str] = ()) -> pd.DataFrame:
    """Records as a DataFrame whose whole numbers stay whole beside missing ones."""
    columns = view.c.keys() if view is not None and not records else None
    table = pd.DataFrame(records, columns=columns)
    whole = [n for n in table if n in NULLABLE and n not in keys and not _is_text(table[n])]
    return table.astype({name: NULLABLE[name] for name in whole})


def _is_text(column: pd.Series) -> bool:
    """An imported partition's clusters may have names."""
    return pd.api.types.infer_dtype(column) in ("string", "mixed-integer")


def with_notes(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    table.attrs["notes"] = notes
    return table


def profile_frame(clusterings: list[Clustering], view: str, total: Any) -> pd.DataFrame:
    found = profile_of(clusterings, view, listed(total))
    table = frame(found.records)
    if len(clusterings) == 1:
        table.attrs["setting"] = clusterings[0].origin.setting
    if found.sql:
        table.attrs |= {"sql": found.sql, "accuracy": found.accuracy}
    return with_notes(table, found.notes)
