"""How a dataset's columns became its matrix, so that new rows can go the same way, and back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np

from ...common.base import Floats, Indices, Points
from ...geometry.metrics import EARTH_RADIUS, get_metric
from ...geometry.narrow import as_array
from ..readers.limits import check_shape
from ..readers.table import default_names
from .answers import answer_for

DIGITS = 10  # of an angle, so that 23 does not come back as 22.999999999999996
# These are stored only if they are set, since a recipe is part of a stored key.
_IF_SET = ("graph", "circles", "answers", "scales", "questions", "weight", "pivot")


@dataclass(frozen=True)
class Scales:
    """For each feature, what brings it to its share of Gower's distance."""

    offsets: list[float]
    weights: list[float]


@dataclass(frozen=True)
class GraphOrigin:
    """What is known of a neighbour graph that came with the data."""

    was_chosen: bool  # if not, preprocessing sets it aside
    neighbours: int | None


@dataclass(frozen=True)
class Recipe:
    metric: str
    width: int  # the number of features
    names: list[str] | None = None  # None if they are known only by position
    levels: dict[str, list[str]] = field(default_factory=dict)  # of the categories
    one_hot: bool = True  # otherwise a category stays one column of codes
    fills: list[float] | None = None  # what is imputed
    keeps_blanks: bool = False
    missing_values: dict[str, list[str]] = field(default_factory=dict)  # by name or pattern
    gower: Scales | None = None
    units: dict[str, str] = field(default_factory=dict)
    date_formats: dict[str, str] = field(default_factory=dict)  # of the features that are days
    circles: dict[str, list[float]] = field(default_factory=dict)  # the least value, and the period
    answers: dict[str, dict[str, float]] = field(default_factory=dict)  # each one's number
    scales: list[str] = field(default_factory=list)  # the features whose answers came in words
    questions: dict[str, str] = field(default_factory=dict)

    # Where the features were.
    inputs: list[str] = field(default_factory=list)
    id: str | None = None
    transpose: bool | None = None
    decimal: str | None = None
    obsm: str | None = None
    layer: str | None = None
    graph: GraphOrigin | None = None
    weight: str | None = None
    pivot: str | None = None

    def to_json(self) -> dict[str, Any]:
        plain = {each.name: getattr(self, each.name) for each in fields(self)}
        plain |= {name: plain[name] and asdict(plain[name]) for name in ("graph", "gower")}
        return {name: value for name, value in plain.items() if value or name not in _IF_SET}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Recipe:
        gower = Scales(**stored["gower"]) if stored.get("gower") else None
        graph = GraphOrigin(**stored["graph"]) if stored.get("graph") else None
        return cls(**{**stored, "gower": gower, "graph": graph})

    def in_words(self, name: str, value: str) -> str:
        """The answer that a feature's number stands for, or else that number."""
        return answer_for(value, self.answers.get(name, {}))

    def graph_in_use(self, preprocess: str) -> GraphOrigin | None:
        """One that was merely found in the file does not describe transformed rows."""
        is_valid = self.graph and (self.graph.was_chosen or preprocess == "none")
        return self.graph if is_valid else None

    @property
    def features(self) -> list[str]:
        return self.names or default_names(self.width)

    @property
    def columns(self) -> list[str]:
        """The names of the matrix's columns."""
        spread = self._spread
        parts = ([f"{n}={v}" for v in spread[n]] if n in spread else [n] for n in self.features)
        return [name for part in parts for name in part] if spread else self.features

    @property
    def bounds(self) -> Indices:
        """Feature j fills the matrix's columns from `bounds[j]` up to `bounds[j + 1]`."""
        spread = self._spread
        return np.cumsum([0, *(len(spread.get(name, [name])) for name in self.features)])

    @property
    def _spread(self) -> dict[str, list[str]]:
        """The features that take several columns, with a title for each."""
        return (self.levels if self.one_hot else {}) | dict.fromkeys(self.circles, ["cos", "sin"])

    def encode(self, values: Points) -> Points:
        """One-hot encoding of categories, angles as points on a circle, then Gower's scales."""
        if not (self._spread or self.gower):
            return values
        bounds, X = self.bounds, values
        sources = np.repeat(np.arange(self.width), np.diff(bounds))
        if self._spread:
            check_shape(len(values), len(sources))
            X = values.take(sources, axis=1)
            for j, name in enumerate(self.features):
                if name in self.levels:
                    marks = values[:, [j]] == np.arange(len(self.levels[name]))
                    X[:, bounds[j] : bounds[j + 1]] = marks
                elif name in self.circles:
                    X[:, bounds[j] : bounds[j + 1]] = _on_circle(
                        values[:, j], self.circles[name][1]
                    )
            if get_metric(self.metric).on_sphere:
                z = bounds[self._latitude]
                latitudes = np.radians(X[:, z])
                X *= np.radians(EARTH_RADIUS) * np.cos(latitudes)[:, None]
                X[:, z] = EARTH_RADIUS * np.sin(latitudes)
            X[np.isnan(values)[:, sources]] = np.nan
        if not self.gower:
            return X
        offsets, weights = (
            np.take(self.gower.offsets, sources),
            np.take(self.gower.weights, sources),
        )
        if not isinstance(X, np.ndarray) and not offsets.any():
            X = X.multiply(weights).tocsr()
            X.eliminate_zeros()
            return X
        return (as_array(X) - offsets) * weights

    def decode(self, X: Points) -> Points:
        """Rows of the matrix in the user's units: a column per feature, a category as its code."""
        if not (self._spread or self.gower):
            return X
        bounds = self.bounds
        values = X[:, bounds[:-1]]
        if self.gower:
            weights = np.array(self.gower.weights)
            factors = 1 / np.where(weights > 0, weights, 1)
            if not isinstance(X, np.ndarray):
                return values.multiply(factors).tocsr()
            values = values * factors + self.gower.offsets
            whole = np.rint(values)  # so that 3 does not come back as 2.9999999999999996
            values = np.where(np.abs(values - whole) < 1e-12 * factors, whole, values)
        for j, name in enumerate(self.features):
            if name in self.circles:
                values[:, j] = _angles(X[:, bounds[j] : bounds[j + 1]], *self.circles[name])
            elif name in self._spread:
                marks = X[:, bounds[j] : bounds[j + 1]]
                values[:, j] = np.where((marks > 0).any(axis=1), marks.argmax(axis=1), np.nan)
        if get_metric(self.metric).on_sphere:
            z = bounds[self._latitude]
            latitudes = np.arctan2(X[:, z], np.hypot(*np.delete(X, z, axis=1).T))
            values[:, self._latitude] = np.degrees(latitudes).round(DIGITS)
        return values

    @property
    def _latitude(self) -> int:
        """Its position among a place's two features, of which the longitude is the circle."""
        return int(self.features[0] in self.circles)


def _on_circle(values: Floats, period: float) -> Floats:
    """Its circumference is the period, so that near values keep their difference."""
    angles = values * (2 * np.pi / period)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * (period / (2 * np.pi))


def _angles(points: Floats, least: float, period: float) -> Floats:
    turns = np.arctan2(points[:, 1], points[:, 0]) / (2 * np.pi)
    return (least + (turns * period - least).round(DIGITS) % period).round(DIGITS)
