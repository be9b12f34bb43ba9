"""Forms of the data in a few columns, in each of which clusters are sought."""

from dataclasses import dataclass, replace

import numpy as np

from ...common.base import Floats, Indices
from ...geometry.assigning.projection import Projection, unit_rows
from ...geometry.neighbours.graphs import neighbours
from ...geometry.projections import classical_scaling, pca
from ...geometry.space import Space

GIVEN, STANDARDIZED, DIRECTIONS, LOCAL = "as given", "standardized", "directions", "locally scaled"
RESCALED = (STANDARDIZED, LOCAL)  # in these, the columns' units do not count

ALL_AXES = 12  # up to here, no axis is dropped
MOST_AXES = 48
LOCAL_AXES = 32  # the most from which the locally scaled view is made
DIRECTION_AXES = 8  # in fewer, a row's distance from the centre is seldom a nuisance


@dataclass(frozen=True)
class View:
    name: str
    projection: Projection  # for `project`; empty if the points came from distances alone
    space: Space
    explained: float  # the share of the variance that it keeps
    spikes: Floats  # each principal axis's variance, kept or not, over what noise could give it


@dataclass(frozen=True, eq=False)
class Axes:
    """Some rows on their leading principal axes."""

    scores: Floats
    projection: Projection
    total: float  # the sum of squares, on these axes and all others
    width: int  # the number of all axes

    def take(self, rows: Indices) -> "Axes":
        """Some of the rows, on axes of their own."""
        scores = self.scores[rows]
        found = pca(scores)
        rest = max(self.total - np.vdot(self.scores, self.scores), 0) * len(rows) / len(self.scores)
        projection = _turned(self.projection, found.centre, found.axes.T)
        return Axes(found.scores, projection, found.total + float(rest), self.width)


def principal_axes(X: Floats, steps: Projection) -> Axes:
    """Of rows `X`, which `steps` made from the data's."""
    found = pca(X, MOST_AXES + 8, rough=True)  # the last few are the least accurate
    projection = steps | {"origin": found.centre, "axes": found.axes.T}
    return Axes(found.scores, projection, found.total, X.shape[1])


def scaled_axes(space: Space) -> Axes:
    """Coordinates whose Euclidean distances best match the space's."""
    found = classical_scaling(space.matrix() / (space.diameter_bound or 1), MOST_AXES, rough=True)
    real = max(1, int(np.count_nonzero(found.squares > found.distortion)))
    return Axes(found.points[:, :real], {}, float(found.squares[:real].sum()), real)


def make_views(given: Axes, rescaled: Axes | None, measured: Axes | None) -> list[View]:
    """The data as given, then up to two other forms. The last is made from `measured`."""
    views = [_principal_view(GIVEN, given)]
    if rescaled:
        views.append(_principal_view(STANDARDIZED, rescaled))
    elif views[0].space.m >= DIRECTION_AXES:
        views.append(_directions(replace(views[0], name=DIRECTIONS)))
    if measured and (view := _local_view(measured, measured in (given, rescaled))):
        views.append(view)
    return views


def _principal_view(name: str, axes: Axes) -> View:
    (n, rank), spikes = axes.scores.shape, _spikes(axes)
    above_noise = int(np.flatnonzero(spikes > 1.1).max(initial=-1)) + 1
    wanted = rank if rank <= ALL_AXES else max(above_noise + 1, min(8, n // 15), 3)
    return _view(name, axes, np.eye(rank)[:, : min(wanted, MOST_AXES, max(4, n // 4))])


def _spikes(axes: Axes) -> Floats:
    """Each axis against the longest that the rest could make by chance (Marchenko-Pastur)."""
    n, m = len(axes.scores), axes.width
    squares = (axes.scores**2).sum(axis=0)[:-1][: n // 3]
    taken = np.arange(1, len(squares) + 1)
    noise = (axes.total - squares.cumsum()) / ((n - 1 - taken) * (m - taken))
    return squares / (noise.clip(1e-15 * axes.total / (n * m)) * (n**0.5 + m**0.5) ** 2)


def _local_view(axes: Axes, has_view: bool) -> View | None:
    """Scaled so that neighbours differ equally in all directions. None if another view's do.

    Neighbours are mostly of one cluster. So this shrinks what varies within the clusters, such as
    the light in portraits or the length of parallel bands, and stretches what parts them.
    """
    scores = axes.scores[:, : min(LOCAL_AXES, len(axes.scores) // 6)]
    if scores.shape[1] < 2:
        return None
    deviations = scores.std(axis=0) / scores[:, 0].std()
    # Of many axes the last are noise, so the start goes only halfway to equal variances.
    turn = np.diag((deviations + 1e-3) ** (-1 if scores.shape[1] <= 3 else -0.5))
    for _ in range(2):
        turn = turn @ _neighbour_whitening(scores @ turn)
    stretches = np.linalg.svd(turn, compute_uv=False)
    if has_view and stretches[0] < 1.5 * stretches[-1] and len(turn) < DIRECTION_AXES:
        return None
    view = _view(LOCAL, axes, np.eye(axes.scores.shape[1], len(turn)) @ turn)
    return _directions(view) if len(turn) >= DIRECTION_AXES + 2 else view


def _neighbour_whitening(points: Floats, count: int = 6, probes: int = 600) -> Floats:
    """Whitens the differences between neighbours, which stand for the within-cluster covariance."""
    rows = np.arange(min(len(points), probes))  # they are in random order
    near = neighbours(Space(points), count, rows).rows
    steps = (points[rows, None] - points[near]).reshape(-1, points.shape[1])
    squares, vectors = np.linalg.eigh(steps.T @ steps)
    whitening = vectors / np.sqrt(squares / (squares.mean() + 1e-300) + 0.02)
    squares, vectors = np.linalg.eigh(np.cov(points @ whitening, rowvar=False))
    # An axis along which all rows differ no more than neighbours do holds no clusters.
    worth = np.sqrt(1 - 0.8 * squares[0] / squares)
    return (whitening @ vectors * worth)[:, ::-1]


def _view(name: str, axes: Axes, turn: Floats) -> View:
    """With a mean squared length of 1."""
    points = axes.scores @ turn
    # An axis has no sign of its own, and rounding could choose either.
    factors = np.where(points[0] < 0, -1.0, 1.0) * np.sqrt(len(points) / np.vdot(points, points))
    kept = axes.scores[:, : turn.shape[1]]
    projection = _turned(axes.projection, np.zeros(len(turn)), turn * factors)
    explained = float(np.vdot(kept, kept)) / axes.total
    return View(name, projection, Space(points * factors), explained, _spikes(axes))


def _turned(projection: Projection, centre: Floats, turn: Floats) -> Projection:
    """`projection`, which is onto orthogonal unit axes, followed by a shift and a linear map."""
    if not projection:
        return {}
    axes = projection["axes"]
    return projection | {"origin": projection["origin"] + axes @ centre, "axes": axes @ turn}


def _directions(view: View) -> View:
    """Rows by their direction from the centre: cells or texts show their kind more or less."""
    projection = view.projection and view.projection | {"unit": np.array(True)}
    return replace(view, projection=projection, space=Space(unit_rows(view.space.points)))
