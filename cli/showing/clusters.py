"""A partition's clusters, a line each."""

import sys
from collections.abc import Sequence

from ...report import text
from ...segments.clustering import Clustering
from ...segments.profile.columns import shares_of_total

MOST_CLUSTERS = 20  # that follow a run's answer; `whichk profile` lists all


def show_clusters(
    clustering: Clustering, title: str, most: int | None = None, totals: Sequence[str] = ()
) -> None:
    more = total_columns(clustering, totals)
    print(text.clusters(clustering.description, title, most, sys.stdout.isatty(), more))
    if clustering.lineage:
        print(text.paragraph(clustering.lineage_note))


def total_columns(clustering: Clustering, totals: Sequence[str]) -> dict[str, list[str]]:
    found = (shares_of_total(clustering, column) for column in totals)
    return {f"of {name}": [f"{each:.0%}" for each in shares] for name, shares in found}
