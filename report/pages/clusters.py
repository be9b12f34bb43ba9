"""The part of a report that says what each cluster is like."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice

import numpy as np

from ...common.wording import counted
from ...geometry.labels import contingency_table
from ...query.answers import Answer, Wanted
from ...query.findings import Findings
from ...segments.clustering import Clustering
from ...segments.description import Description, Feature
from ...segments.side_by_side import Alongside, side_by_side
from ..plots import clusters, series, splits
from ..wording import sentences
from .html import Image, optional

FEW = 12  # clusters that each get a card and a column; more get a line and a row
MOST_CLUSTERED, MOST_OTHERS = 12, 10  # features in the profile of few clusters
MOST_ACROSS = 5  # of each kind, in that of many


@dataclass(frozen=True)
class Family:
    """A cluster of one level, with those of the next finer level that lie mostly within it."""

    title: str
    share: float
    parts: list[str]


@dataclass(frozen=True)
class LevelView:
    number: int
    answer: Answer
    is_shown: bool  # whether it is the partition that the report is about
    families: list[Family]  # of the level before


@dataclass(frozen=True)
class ClustersPart:
    description: Description
    is_few: bool
    clustered: list[Feature]
    others: list[Feature]  # those that took no part
    profile_note: str
    shows_examples: bool
    curves: Image | None
    scatter: Image | None
    levels: list[LevelView]
    nesting: Image | None
    clustering: Clustering
    rivals: list[Alongside]  # with itself among them, if there are any

    @property
    def codes(self) -> range:
        return range(len(self.description.clusters))


def clusters_part(
    found: Findings, clustering: Clustering, rivals: Sequence[Wanted]
) -> ClustersPart:
    description, is_few = clustering.description, clustering.k <= FEW
    features = description.features
    clustered = [each for each in features if each.clustered]
    others = [each for each in features if not each.clustered]
    clustered = _first(clustered, MOST_CLUSTERED) if is_few else clustered[:MOST_ACROSS]
    others = others[: MOST_OTHERS if is_few else MOST_ACROSS]
    shown, columns = (len({each.column for each in own}) for own in (clustered + others, features))
    note = f"These are {shown} of {counted(columns, 'column')}" + (
        ": those that differ most between clusters." if clustering.k > 1 else "."
    )
    levels = _levels(found, clustering)
    scatter = optional(lambda: clusters.scatter(clustering, legend=is_few))
    headline = "Each row as a point, by cluster" if clustering.k > 1 else "Each row as a point"
    return ClustersPart(
        description,
        is_few,
        clustered,
        others,
        sentences(note if shown < columns else "", *description.notes),
        # Central rows' ids name people, so they are shown only where nothing else describes.
        not features or any(each.terms for each in description.clusters),
        optional(lambda: series.series(clustering)),
        scatter and replace(scatter, headline=headline),
        levels,
        optional(lambda: splits.levels(found, clustering)) if levels else None,
        clustering,
        side_by_side([*map(found.clustering, rivals), clustering]) if rivals else [],
    )


def _first(features: list[Feature], most: int) -> list[Feature]:
    """A run of one column's levels, such as a question's answers, counts as one."""
    runs = islice(groupby(features, lambda each: each.column), most)
    return [each for _, own in runs for each in own]


def _levels(found: Findings, clustering: Clustering) -> list[LevelView]:
    """Only where the recommendation made the partition, and has other levels."""
    levels = found.levels()
    if not clustering.origin.level or len(levels) < 2:
        return []

    def titles(level: Clustering) -> list[str]:
        if level.k != clustering.k:
            return list(map(level.title, range(level.k)))
        described = clustering.description.clusters
        return [each.name or f"{each.id} ({each.description})" for each in described]

    return [
        LevelView(
            number,
            found.answer(Wanted(level=number)),
            level.k == clustering.k,
            _families(coarser, level, titles(coarser), titles(level))
            if coarser and coarser.k > 1
            else [],
        )
        for number, (coarser, level) in enumerate(zip([None, *levels], levels), 1)
    ]


def _families(
    coarser: Clustering, finer: Clustering, titles: list[str], part_titles: list[str]
) -> list[Family]:
    parents = contingency_table(coarser.labels, finer.labels).argmax(axis=0)
    return [
        Family(
            titles[code],
            share,
            [part_titles[part] for part in np.flatnonzero(parents == code).tolist()],
        )
        for code, share in enumerate(coarser.shares)
    ]
