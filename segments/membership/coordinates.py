"""Euclidean coordinates for rows under any metric, learnt from some rows and good for new ones."""

from collections.abc import Mapping

import numpy as np

from ...common.base import Array, Indices, Points
from ...geometry.assigning.assigners import VIEW
from ...geometry.assigning.projection import Projection, rescaled, with_width
from ...geometry.metrics import get_metric
from ...geometry.projections import classical_scaling
from ...geometry.space import make_space

Chart = dict[str, Array]

LANDMARKS, LANDMARK_AXES = 300, 24
MOST_CODES = 2_000  # levels in all, up to which codes are one-hot encoded


def fit_chart(X: Points, metric: str, rows: Indices, view: Projection) -> Chart:
    """From some rows `X` of the data, which are its `rows`. Columns weigh as in the `view`."""
    traits, chart = get_metric(metric), {"metric": np.array(metric)}
    if not traits.has_coordinates:  # landmark scaling (de Silva and Tenenbaum 2004)
        some = slice(None, None, 1 + len(rows) // LANDMARKS)
        distances = X[some][:, rows[some]]
        chart["unit"] = np.array(distances.max() or 1.0)
        found = classical_scaling(distances / chart["unit"], LANDMARK_AXES)
        axes = found.points / found.squares / -2 if len(found.squares) else distances[:, :1]
        return chart | {"landmarks": rows[some], "axes": axes}
    if "scales" in view:
        chart |= {VIEW + name: view[name] for name in view.keys() - {"axes", "origin"}}
    points = on_chart(chart, X)
    if traits.compares_codes and isinstance(points, np.ndarray):
        codes = [(j, code) for j, column in enumerate(points.T) for code in np.unique(column)]
        if len(codes) <= MOST_CODES:
            return chart | dict(zip(("coded", "codes"), map(np.array, zip(*codes))))
    if traits.mixed_columns and isinstance(points, np.ndarray):
        chart["fills"] = np.ma.masked_invalid(points).mean(axis=0).filled(0.0)
    # A power of two, so that very large or small numbers can be squared and lose no digit.
    largest = np.nanmax(np.abs(points)) if isinstance(points, np.ndarray) else abs(points).max()
    return chart | {"unit": np.array(2.0 ** np.clip(np.frexp(largest)[1], -1000, 1000))}


def on_chart(chart: Mapping[str, Array], X: Points) -> Points:
    """Preprocessed rows as coordinates. Sparse ones stay sparse unless their columns are scaled."""
    if "landmarks" in chart:
        return (X[:, chart["landmarks"]] / chart["unit"]) ** 2 @ chart["axes"]
    points = with_width(make_space(X, str(chart["metric"])).points, X.shape[1])
    points = rescaled({key.removeprefix(VIEW): each for key, each in chart.items()}, points)
    if "codes" in chart:
        return (points[:, chart["coded"]] == chart["codes"]).astype(float)
    if "fills" in chart:
        points = np.where(np.isnan(points), chart["fills"], points)
    return points / float(chart.get("unit", 1))
