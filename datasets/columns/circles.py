"""Columns whose ends meet: angles, hours, and the longitudes of places."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...common.base import Floats, Indices, InputError, listed
from ...common.wording import listing
from ...geometry.metrics import get_metric
from ..matrix import Matrix
from ..readers.cells import clock_hours
from ..readers.table import Table, factorize, find_names, words_of
from .recipe import Recipe

Circles = dict[str, list[float]]  # by column, the least value that it is shown with, and its period

_LATITUDE, _LONGITUDE = (
    re.compile("(.* )?lat(itude)?( deg.*)?"),
    re.compile("(.* )?(lon|lng|long|longitude)( deg.*)?"),
)
_PERIODS = {"hours?|hr|time of day": 24, "months?": 12, "weekday|day of week|dow": 7}
FEWEST_AT_THE_ENDS = 0.01  # of the rows, at each end of a turn, for a note that it may be one


def longitude_of(matrix: Matrix) -> str | None:
    """If the features are, by their names and values, just a latitude and a longitude."""
    if len(names := matrix.features) == 2 and not matrix.levels:
        for lat, lon in (0, 1), (1, 0):
            is_named = _LATITUDE.fullmatch(words_of(names[lat]))
            if is_named and _LONGITUDE.fullmatch(words_of(names[lon])) and _are_places(matrix, lat):
                return names[lon]
    return None


def _are_places(matrix: Matrix, lat: int) -> bool:
    if not isinstance(matrix.values, np.ndarray):
        return False
    greatest = np.fmax.reduce(np.abs(matrix.values))
    return bool(greatest[lat] <= 90 and greatest[1 - lat] <= 360)


def declared_periods(setting: Any) -> dict[str, Any]:
    """`dataset.circular` by name or pattern, with None for a period that is not given."""
    return dict(setting) if isinstance(setting, Mapping) else dict.fromkeys(listed(setting))


def circles_of(matrix: Matrix, setting: Any, metric: str) -> Circles:
    """From `dataset.circular`, which lists columns or maps them to their periods."""
    traits, names = get_metric(metric), matrix.features
    if traits.on_sphere and not setting:
        if not (name := longitude_of(matrix)) and (len(names) != 2 or not _are_places(matrix, 0)):
            raise InputError(
                f"metric=haversine needs a latitude and a longitude in degrees, in that order, "
                f"and the features are {listing(names)}. Name the two under dataset.features."
            )
        setting = {name or names[1]: 360}
    elif setting and not (traits.in_own_units or traits.mixed_columns):
        raise InputError(f"dataset.circular has no meaning under metric={metric}. Leave it out.")
    circles = {}
    for pattern, period in declared_periods(setting).items():
        if period is not None and not (type(period) in (int, float) and 0 < period < math.inf):
            raise InputError(f"A circular column's period is a positive number, not {period!r}.")
        for name in find_names(pattern, dict.fromkeys([*names, *matrix.roles])):
            if name not in names:
                raise InputError(f"Column {name!r} is not a feature, so it cannot be circular.")
            if name in matrix.levels or not isinstance(matrix.values, np.ndarray):
                raise InputError(f"Column {name!r} is sparse or holds categories, so is no angle.")
            values = matrix.values[:, names.index(name)]
            turn = period or _usual_period(name, values)
            least, greatest = np.fmin.reduce(values), np.fmax.reduce(values)
            if not period and math.inf > greatest - least > 1.5 * turn:
                raise InputError(
                    f"Column {name!r} runs from {least:g} to {greatest:g}, so its period may "
                    f"not be {turn:.4g}. Give it, as in dataset.circular={{{name}:{turn:.4g}}}."
                )
            counts_from_one = least >= 1 and turn <= 12  # as months and weekdays may
            circles[name] = [-turn / 2 if least < 0 else float(counts_from_one), turn]
    return circles


def with_clock_hours(table: Table, wanted: list[str]) -> tuple[Table, list[str]]:
    """Those columns that hold times such as 23:42, as hours; and their names."""
    hours = {}
    for name in find_names(wanted, table.columns):
        codes, texts = factorize(table.columns[name]) if not table.is_numeric(name) else (None, [])
        if texts and None not in (values := list(map(clock_hours, texts))):
            hours[name] = np.array([*values, np.nan])[codes]
    return (replace(table, columns=table.columns | hours) if hours else table), list(hours)


def off_the_globe(values: Floats, recipe: Recipe) -> tuple[Indices, Indices]:
    """The rows and columns of new places' coordinates that cannot be."""
    limits = [360 if name in recipe.circles else 90 for name in recipe.features]
    rows, columns = np.nonzero(np.abs(values) > limits)
    return rows, columns


def _usual_period(name: str, values: Floats) -> float:
    for pattern, period in _PERIODS.items():
        if re.search(rf"\b({pattern})\b", words_of(name)):
            return period
    return 2 * math.pi if np.fmax.reduce(np.abs(values)) <= 2 * math.pi + 0.01 else 360


def circles_notes(matrix: Matrix, circles: Circles, metric: str) -> list[str]:
    """The periods that are in use or, if none is, the columns that seem to want one."""
    if get_metric(metric).on_sphere:
        return []
    if circles:
        return [f"Circular: {listing([f'{n} (period {p:.4g})' for n, (_, p) in circles.items()])}."]
    if longitude_of(matrix):
        return ["These look like places. metric=haversine measures distances on the globe."]
    X = matrix.values
    if not isinstance(X, np.ndarray) or X.shape[1] > 50 or len(X) < 30:
        return []
    X = X[:: 1 + len(X) // 5_000]
    if not (names := [n for n, own in zip(matrix.features, X.T) if _fills_a_turn(n, own)]):
        return []
    return [
        f"In {listing(names)}, values lie at both ends of a full turn. If those ends meet, add "
        f"dataset.circular=[{','.join(names)}]."
    ]


def _fills_a_turn(name: str, values: Floats) -> bool:
    values = values[~np.isnan(values)]
    if not len(values) or (period := _usual_period(name, values)) in (7, 12):
        return False
    turns = values / period + 0.5 * (values.min() < 0)
    at_ends = min(np.mean(turns < 0.05), np.mean(turns > 0.95))
    return bool(turns.min() >= 0 and turns.max() <= 1 and at_ends >= FEWEST_AT_THE_ENDS)


def unwrapped(values: Floats, period: float) -> Floats:
    """The same points of the circle, with the cut in the widest gap between them."""
    ordered = np.sort(values[~np.isnan(values)])
    if len(ordered) < 2:
        return values
    gaps = np.diff(ordered, prepend=ordered[-1] - period)
    return np.where(values < ordered[gaps.argmax()], values + period, values)
