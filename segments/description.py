"""The description of one partition, as plain objects."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from datetime import date, timedelta
from typing import Any, Literal

from ..common.base import Array
from ..common.wording import number_text
from ..measures.stability_scale import DOUBTFUL, STABLE

LONGEST_QUESTION = 60

Kind = Literal["number", "date", "share"]
Verdict = Literal["stable", "fair", "weak", "no gap"]


@dataclass(frozen=True)
class Cell:
    """One column within one cluster. Dates are days since 1970, and a share has no quartiles."""

    value: float  # the median, or the share of the rows that have the level
    low: float | None = None  # the quartiles
    high: float | None = None
    mean: float | None = None
    effect: float = 0.0  # from the overall mean, in standard deviations; of ranks, for numbers


@dataclass(frozen=True)
class Feature:
    """A column, or one level of a category, across the clusters."""

    column: str
    level: str | None
    kind: Kind
    clustered: bool  # false for a column that took no part in the clustering
    explained: float  # the share of its variance that lies between the clusters
    overall: Cell
    cells: list[Cell | None]  # by cluster; None where too few rows have a value
    question: str | None = None  # the column's wording in a survey
    is_circular: bool = False  # if so, its effects have no sign

    @property
    def title(self) -> str:
        return self.column if self.level is None else f"{self.column} = {self.level}"

    @property
    def wording(self) -> str:
        """Its title for a reader. A question's end often tells it from its fellows."""
        if not (text := self.question):
            return self.title
        if len(text) > LONGEST_QUESTION:
            text = f"{text[: LONGEST_QUESTION // 3].rstrip()}…{text[-LONGEST_QUESTION * 2 // 3 :]}"
        return f"“{text}”" if self.level is None else f"“{text}” = {self.level}"

    def text(self, value: float) -> str:
        """One of its values as people write it."""
        if self.kind == "share":
            return f"{value:.0%}"
        if self.kind == "date":
            return str(date(1970, 1, 1) + timedelta(round(value)))
        return number_text(value, commas_from=1e4)


@dataclass(frozen=True)
class SeriesProfile:
    """Columns that are the steps of one series."""

    steps: list[str]
    curves: list[list[list[float]] | None]  # by cluster: the medians, lower and upper quartiles
    shapes: list[str]  # by cluster, in words


@dataclass(frozen=True)
class Cluster:
    id: int | str  # as `whichk labels` exports it
    size: int
    share: float  # of all the rows that were clustered, noise included; by their weights
    description: str  # a few words on what sets it apart
    name: str | None = None  # the user's
    stability: float | None = None  # its mean Jaccard index with its best match in a refit
    stability_error: float | None = None
    has_gap: bool | None = None  # whether the rows thin out between it and its nearest neighbour
    certainty: float | None = None  # the mean over its rows
    outlier_share: float | None = None
    terms: list[str] = field(default_factory=list)  # of `dataset.text`, most distinctive first
    examples: list[str] = field(default_factory=list)  # central texts, or else central rows' ids
    markers: list[str] = field(default_factory=list)  # of wide data, the columns highest here
    known_class: str | None = None  # the commonest label, with its share

    @property
    def title(self) -> str:
        """What to call it in a legend."""
        return self.name or self.description

    @property
    def verdict(self) -> Verdict | None:
        """Its stability in a word. A cut through even data may recur, but has no gap."""
        shown = None if self.stability is None else round(self.stability, 2)
        if shown is not None and shown < DOUBTFUL:
            return "weak"
        if self.has_gap is False:
            return "no gap"
        if shown is None:
            return None
        return "stable" if shown >= STABLE else "fair"


@dataclass(frozen=True)
class Description:
    clusters: list[Cluster]  # by their code in the partition's labels
    features: list[Feature]  # the clustered ones first; each group by `explained`, descending
    noise: int  # rows in no cluster
    notes: list[str]  # whole sentences: what was sampled, and what is missing
    stability_note: str  # how stability was measured, or why it was not
    model: dict[str, Array] = field(default_factory=dict, repr=False, compare=False)  # of its rows
    series: SeriesProfile | None = None

    def named(self, names: dict[int, str]) -> Description:
        clusters = [replace(each, name=names.get(c)) for c, each in enumerate(self.clusters)]
        return replace(self, clusters=clusters)

    def without_means(self) -> Description:
        """For a database that may hold no row, which the difference of two means can give."""

        def quartiles(cell: Cell) -> Cell:
            return replace(cell, mean=None, effect=round(cell.effect, 1))

        features = [
            replace(
                each,
                explained=round(each.explained, 2),
                overall=quartiles(each.overall),
                cells=[cell and quartiles(cell) for cell in each.cells],
            )
            for each in self.features
            if each.kind != "share"
        ]
        note = "With store_rows=false, means, shares and each row's details need the data's file."
        return replace(self, features=features, model={}, notes=[note, *self.notes])

    def summary(self) -> dict[str, Any]:
        """All but the arrays, as it is stored."""
        return asdict(replace(self, model={}))

    @classmethod
    def from_summary(cls, summary: dict[str, Any], model: dict[str, Array]) -> Description:
        def feature(stored: dict[str, Any]) -> Feature:
            cells = [each and Cell(**each) for each in stored["cells"]]
            return replace(Feature(**stored), overall=Cell(**stored["overall"]), cells=cells)

        clusters = [Cluster(**each) for each in summary["clusters"]]
        features = list(map(feature, summary["features"]))
        series = SeriesProfile(**summary["series"]) if summary.get("series") else None
        whole = replace(cls(**summary), clusters=clusters, features=features)
        return replace(whole, model=model, series=series)
