"""Each cluster's medians and shares, in the user's own units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...common.base import Array, Floats, Indices, Labels, Points
from ...datasets.columns.attributes import Attribute
from ...geometry.assigning.exemplars import FEWEST_IN_A_MEAN
from ...geometry.scatter import scatter
from ..description import Cell, Feature, Kind

MOST_LEVELS = 20  # of one category; the commonest are kept
MOST_TRAITS = 3
NOTABLE = 0.4  # an effect worth a word
MARKERS = 10


@dataclass(frozen=True)
class Rows:
    """The rows that are profiled."""

    labels: Labels
    weights: Floats
    fewest: Indices  # by cluster, how many values a cell needs

    @classmethod
    def of(cls, labels: Labels, fewest: Indices, weights: Floats | None = None) -> "Rows":
        return cls(labels, np.ones(len(labels)) if weights is None else weights, fewest)

    @property
    def k(self) -> int:
        return len(self.fewest)

    def where(self, mask: Array) -> "Rows":
        return self if mask.all() else Rows(self.labels[mask], self.weights[mask], self.fewest)

    @cached_property
    def masses(self) -> Floats:
        """The weight of the noise, and then of each cluster."""
        return np.bincount(self.labels + 1, self.weights, self.k + 1)

    @cached_property
    def are_enough(self) -> Array:
        return np.bincount(self.labels + 1, minlength=self.k + 1)[1:] >= self.fewest

    def mean(self, values: Floats) -> float:
        return float(self.weights @ values / self.masses.sum())

    def means(self, values: Floats) -> Floats:
        """By cluster."""
        sums = np.bincount(self.labels + 1, self.weights * values, self.k + 1)
        return (sums / np.where(self.masses > 0, self.masses, 1))[1:]

    def quartiles(self, values: Floats, order: Indices | None = None) -> Floats:
        """[cluster, (median, lower, upper)]. `order` sorts the values."""
        order = np.argsort(values) if order is None else order
        order = order[np.argsort(self.labels[order], kind="stable")]
        counts = np.bincount(self.labels + 1, minlength=self.k + 1)
        return _quartiles(values[order], self.weights[order], counts)[1:]


def features_of(attributes: Sequence[Attribute], rows: Rows, clustered: bool) -> list[Feature]:
    """Those that vary, the most telling first. A question's answers stay together, in order."""
    groups: list[list[Feature]] = []
    for each in attributes:
        own = [
            replace(f, clustered=clustered, question=each.question) for f in _features(each, rows)
        ]
        groups += [own] if each.are_answers and own else [[feature] for feature in own]
    groups.sort(key=lambda own: -max(feature.explained for feature in own))
    return [feature for own in groups for feature in own]


def _features(column: Attribute, rows: Rows) -> Iterator[Feature]:
    values = column.values
    if column.kind == "category":
        values, rows = values[values >= 0], rows.where(values >= 0)
        counts = np.bincount(values, minlength=1)
        commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS].tolist()
        for code in sorted(commonest) if column.are_answers else commonest:
            if rows.fewest.max() <= counts[code] < len(values):
                yield _share(column.name, column.levels[code], (values == code) * 1.0, rows)
        return
    present = np.isfinite(values)
    numbers, rows = values[present].astype(float), rows.where(present)
    if len(numbers) < FEWEST_IN_A_MEAN or numbers.min() == numbers.max():
        return
    if column.circle:
        yield _angle(column.name, numbers, rows, *column.circle)
    elif column.kind == "number" and np.isin(numbers, (0, 1)).all():
        yield _share(column.name, None, numbers, rows)
    else:
        yield _number(column.name, column.kind, numbers, rows)


def _share(column: str, level: str | None, marks: Floats, rows: Rows) -> Feature:
    cells = [Cell(each) for each in (rows.mean(marks), *rows.means(marks).tolist())]
    return _feature(column, level, "share", cells, _effects(rows, marks), rows)


def _number(column: str, kind: Kind, values: Floats, rows: Rows) -> Feature:
    order = np.argsort(values)
    ordered, weights, ranks = values[order], rows.weights[order], np.empty(len(values))
    below = np.concatenate([[0], np.cumsum(weights)])
    # Twice the weighted midranks. Effects on ranks are not swayed by a long tail.
    ranks[order] = sum(below[np.searchsorted(ordered, ordered, side)] for side in ("left", "right"))
    overall = _quartiles(ordered, weights, np.array([len(values)]))
    figures = np.vstack([overall, rows.quartiles(values, order)]).T.tolist()
    cells = list(map(Cell, *figures, [rows.mean(values), *rows.means(values).tolist()]))
    return _feature(column, None, kind, cells, _effects(rows, ranks), rows)


def _angle(column: str, values: Floats, rows: Rows, least: float, period: float) -> Feature:
    """Each group's quartiles are taken around its circular mean."""

    def cells(groups: Rows) -> list[Cell]:
        centres = np.arctan2(groups.means(sines), groups.means(cosines)) * period / (2 * np.pi)
        turns = np.rint((values - centres[groups.labels]) / period)
        figures = least + (groups.quartiles(values - turns * period) - least) % period
        return [Cell(*each) for each in figures.round(10).tolist()]

    sines, cosines = np.sin(values * 2 * np.pi / period), np.cos(values * 2 * np.pi / period)
    whole = Rows(np.zeros_like(rows.labels), rows.weights, rows.fewest[:1])
    effects = _effects(rows, sines, cosines)
    found = _feature(column, None, "number", cells(whole) + cells(rows), effects, rows)
    return replace(found, is_circular=True)


def _effects(rows: Rows, *scores: Floats) -> Floats:
    """Standardized mean differences, of each cluster from all rows; signed on a single axis."""
    centred = [each - rows.mean(each) for each in scores]
    deviation = np.sqrt(sum(rows.mean(each**2) for each in centred))
    offsets = np.array([rows.means(each) for each in centred]) / deviation
    return offsets[0] if len(scores) == 1 else np.linalg.norm(offsets, axis=0)


def _feature(
    column: str, level: str | None, kind: Kind, cells: list[Cell], effects: Floats, rows: Rows
) -> Feature:
    """The first cell is of all the rows."""
    shown = [
        replace(cell, effect=effect) if is_enough else None
        for cell, effect, is_enough in zip(cells[1:], effects.tolist(), rows.are_enough)
    ]
    explained = float(rows.masses[1:] @ effects**2 / rows.masses.sum())
    return Feature(column, level, kind, True, explained, cells[0], shown)


def _quartiles(ordered: Floats, weights: Floats, counts: Indices) -> Floats:
    """The median, lower and upper quartile of each run of sorted values, all at once.

    They are numpy's, of values that are each repeated as often as their weights say.
    """
    below, ends = np.concatenate([[0], np.cumsum(weights)]), np.cumsum(counts)[:, None]
    starts = ends - counts[:, None]
    masses = below[ends] - below[starts]
    places = np.maximum(masses - 1, 0) * np.array([0.5, 0.25, 0.75])

    def value_at(place: Floats) -> Floats:
        rows = np.searchsorted(below, below[starts] + np.minimum(place + 0.5, masses - 1e-9)) - 1
        return ordered[np.clip(rows, starts, ends - 1)]

    low, high = value_at(np.floor(places)), value_at(np.ceil(places))
    return low + (high - low) * (places % 1)


def marker_columns(values: Points, labels: Labels, k: int) -> list[Indices]:
    """For each cluster, the columns that are highest in it against the other rows."""
    values = np.nan_to_num(values) if isinstance(values, np.ndarray) else values
    parts = scatter(values, (labels + 1).astype(np.int32), k + 1)
    counts = np.bincount(labels + 1, minlength=k + 1)[:, None]
    mean = (counts * parts.centroids).sum(axis=0) / len(labels)
    squares = (parts.squares + counts * (parts.centroids - mean) ** 2).sum(axis=0)
    effects: Array = ((parts.centroids - mean) / np.sqrt(squares / len(labels) + 1e-300))[1:]
    highest = np.argsort(-effects, axis=1, kind="stable")[:, :MARKERS]
    return [top[own[top] > 0] for top, own in zip(highest, effects)]


def traits(features: Sequence[Feature], cluster: int) -> str:
    """A few words on the columns in which a cluster differs most from all rows."""
    cells = [(each, cell) for each in features if (cell := each.cells[cluster])]
    words: dict[str, str] = {}
    for feature, cell in sorted(cells, key=lambda pair: -abs(pair[1].effect)):
        # That a cluster lacks a level says little beside the one that it has.
        if abs(cell.effect) >= NOTABLE and (cell.effect > 0 or feature.level is None):
            words.setdefault(feature.column, _trait(feature, cell))
    return ", ".join(list(words.values())[:MOST_TRAITS])


def _trait(feature: Feature, cell: Cell) -> str:
    if feature.is_circular:
        return f"{feature.wording} near {feature.text(cell.value)}"
    return f"{_word(feature, cell)} {feature.wording}"


def _word(feature: Feature, cell: Cell) -> str:
    if feature.kind == "share":
        return "seldom" if cell.effect < 0 else "mostly" if cell.value > 0.5 else "more often"
    below, above = ("early", "late") if feature.kind == "date" else ("low", "high")
    return above if cell.effect > 0 else below


def told_apart(descriptions: list[str], features: Sequence[Feature]) -> list[str]:
    """Where clusters have one description, each gets the column in which it differs most."""

    def difference(cluster: int, twin: int) -> str:
        signed = (each for each in features if not each.is_circular)
        cells = ((each.wording, each.cells[cluster], each.cells[twin]) for each in signed)
        gaps = [(own.effect - other.effect, title) for title, own, other in cells if own and other]
        gap, title = max(gaps, key=lambda each: abs(each[0]), default=(0, ""))
        direction = "higher" if gap > 0 else "lower"
        return f"; {direction} {title} than its twin" if abs(gap) >= NOTABLE else ""

    twins = [
        next((other for other, same in enumerate(descriptions) if same == text and other != c), c)
        for c, text in enumerate(descriptions)
    ]
    return [text + difference(c, twins[c]) for c, text in enumerate(descriptions)]
