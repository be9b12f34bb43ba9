"""Several partitions of one dataset, each set against the one before it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..common.wording import series
from .clustering import Clustering
from .description import Description
from .matching import PART, Overlap, changes_in


@dataclass(frozen=True)
class Alongside:
    clustering: Clustering
    description: Description
    sources: list[str]  # for each cluster, those of the partition before that it draws on
    summary: str  # what sets it apart from that partition, as sentences

    @property
    def title(self) -> str:
        origin = self.clustering.origin
        which = f"level {origin.level}" if origin.level else origin.setting or origin.clusterer
        return f"k = {self.clustering.k} ({which})"


def side_by_side(clusterings: Sequence[Clustering]) -> list[Alongside]:
    """From the fewest clusters to the most. Equal partitions are given once."""
    ordered = sorted({each.identity: each for each in clusterings}.values(), key=lambda c: c.k)
    first = Alongside(ordered[0], ordered[0].description, [""] * ordered[0].k, "")
    return [first, *map(_alongside, ordered, ordered[1:])]


def _alongside(before: Clustering, after: Clustering) -> Alongside:
    overlap = Overlap.on_same_rows(before.labels, after.labels, (before.k, after.k))
    sources = [
        ", ".join(
            f"{before.ids[code]} ({shares[code]:.0%})"
            for code in np.argsort(-shares, kind="stable").tolist()
            if shares[code] >= PART
        )
        for shares in overlap.of_later.T
    ]
    changes = changes_in(overlap)
    said = [
        f"Cluster {before.title(each.before[0])} of k = {before.k} splits into "
        f"{series(map(after.title, sorted(each.after)))}."
        for each in changes
        if each.kind == "split"
    ]
    clear = {code for each in changes if each.kind in ("kept", "split") for code in each.after}
    if redrawn := [after.title(code) for code in range(after.k) if code not in clear]:
        subject = "Cluster {} cuts" if len(redrawn) == 1 else "Clusters {} cut"
        said.append(f"{subject.format(series(redrawn))} across those of k = {before.k}.")
    summary = " ".join(said) or f"The clusters are much like those of k = {before.k}."
    return Alongside(after, after.description, sources, summary)
