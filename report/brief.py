"""Comparisons and solutions as tables for people."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..common.wording import rounded

if TYPE_CHECKING:  # `whichk picks` must not wait for numpy
    from ..query.comparing import Comparison
    from ..query.listings import Records

# What the notes already say, or another column shows.
NOT_COMPARED = ("datasets", "labelled_runs", "null_runs", "hit_high", "statistic", "p_value")
HEADINGS = {
    "hit_low": "95%",
    "adjusted_rand": "ari",
    "adjusted_rand_lost": "ari_lost",
    "mean_error": "error",
    "false_clusters": "false",
    "steadiness": "steady",
    "against_adjusted_rand": "against_ari",
}
NOT_OF_SOLUTIONS = ("picks", "runs", "criterion")


def brief_comparison(found: Comparison) -> list[dict[str, Any]]:
    """Short headings, rounded figures, and no empty columns."""
    names = [
        name
        for name in found.records[0]
        if name not in NOT_COMPARED and any(record[name] is not None for record in found.records)
    ]

    def cell(record: dict[str, Any], name: str) -> Any:
        value = record[name]
        if not isinstance(value, float) or name in found.by:
            return value
        if name in ("p", "p_holm"):
            return float(f"{value:.2g}")
        if name == "hit_low":
            return f"{value:.2f}-{record['hit_high']:.2f}"
        return rounded(value, 3 if name == "seconds" else 2)

    return [{HEADINGS.get(n, n): cell(record, n) for n in names} for record in found.records]


def brief_solutions(records: Records) -> Records:
    """Rounded figures, and no column that says nothing."""
    names = [
        name
        for name in (records[0] if records else ())
        if name not in NOT_OF_SOLUTIONS and any(each[name] not in (None, "") for each in records)
    ]
    if len({each["dataset"] for each in records}) == 1:
        names.remove("dataset")
    return [
        {n: rounded(each[n]) if isinstance(each[n], float) else each[n] for n in names}
        for each in records
    ]
