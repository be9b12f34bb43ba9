"""The rows on which the choice is made: few enough, in a fixed order, and free of artefacts."""

from dataclasses import dataclass, replace

import numpy as np

from ...common.base import Floats, Indices, Points
from ...common.memo import lazy
from ...geometry.assigning.projection import WIDE, Projection, rescaled, standardized
from ...geometry.blanks import mark_blanks
from ...geometry.metrics import MANHATTAN, get_metric
from ...geometry.neighbours.graphs import neighbours
from ...geometry.sampling import generator
from ...geometry.space import Space
from ...geometry.variables import Variable
from .categories import Codes, code_columns
from .columns import canonical_order, or_plain, side_by_side
from .rare_rows import rare_rows
from .rounding import find_rounding
from .scaling import fit_mixed_scaling, fit_scaling
from .views import Axes, View, make_views, principal_axes, scaled_axes
from .weighting import rows_by_weight

SAMPLE_ROWS = 3_000  # data up to this size are used whole
LARGE_DATA_ROWS = 2_000  # the sample of larger data, unless they lie in up to three columns
LEAST_ROWS = 4
SAMPLE_CELLS = 10_000_000  # of wider data, the columns that vary most are kept
SPARSE_CELLS = 2_000_000  # a sparse sample that is larger gets only views that keep it sparse
SCREENED_WORK = 8_000_000  # the cells that are searched for rare rows


@dataclass(frozen=True)
class Data:
    """A finite, preprocessed matrix, and what is known of it."""

    X: Points
    metric: str = "euclidean"
    variables: tuple[Variable, ...] = ()
    graph: Points | None = None
    weights: Floats | None = None

    @property
    def n(self) -> int:
        return self.X.shape[0]

    @lazy
    def ordered(self) -> list[Variable]:
        """The variables that count, in their canonical order."""
        traits = get_metric(self.metric)
        if traits.of_series or traits.on_sphere:  # whose columns each have their place
            return list(or_plain(self.variables, self.X))
        return canonical_order(self.X, self.variables)

    @lazy
    def order(self) -> Indices:
        """The columns of those variables."""
        return side_by_side(self.ordered)[0]

    @property
    def width(self) -> int:
        return len(self.order) if get_metric(self.metric).has_coordinates else self.n

    @lazy
    def ordering(self) -> Projection:
        """The step to those columns. Under Gower's distance they take over the copies' weight."""
        is_gower = get_metric(self.metric).mixed_columns and self.variables
        weight = len(self.variables) / len(self.ordered) if is_gower else 1
        return {"order": self.order, "metric": np.array(self.metric), "weight": np.array(weight)}

    def space_of(self, rows: Indices) -> Space:
        """Some rows, with their columns in that order."""
        if not get_metric(self.metric).has_coordinates:
            return Space(self.X, self.metric).take(rows)
        points = rescaled(self.ordering, self.X[rows])
        if self.variables:  # a blank's share of its row is greater once copies are left out
            points = mark_blanks(points, side_by_side(self.ordered)[1])
        return Space(points, self.metric)

    def from_input(self, projection: Projection) -> Projection:
        """A projection of such rows, made to take them in the user's order of columns."""
        return projection and projection | self.ordering


@dataclass(frozen=True)
class Sample:
    rows: Indices  # of the data; a row may be there more than once
    drawn: int  # how many rows were looked at
    views: list[View]  # none if the rows are all equal, or too few
    codes: Codes | None = None  # if some columns have only a few values


def draw_sample(data: Data, seed: int, size: int | None = None) -> Sample:
    if size is None:
        is_small = data.n <= SAMPLE_ROWS or data.width <= 3
        size = SAMPLE_ROWS if is_small else LARGE_DATA_ROWS
    rows, rng = _draw_rows(data, size), generator(seed, "recommendation", "sample")
    # A weighted draw is never taken for the whole data, even if it has every row.
    drawn = len(rows) if data.weights is None else min(len(np.unique(rows)), data.n - 1)
    space, steps = _narrowed(data.space_of(rows))
    firsts, copies = _distinct(space)
    order = rng.permutation(len(firsts))
    firsts, copies = firsts[order], copies[order]
    distinct = space.take(firsts)
    if len(firsts) == 1 or not (axes := _axes(distinct, steps)).scores.size:
        return Sample(rows[firsts[:1]], drawn, [])

    near = neighbours(Space(axes.scores), 4).distances
    movable = space.has_means or space.traits.formula == MANHATTAN
    rounding = find_rounding(distinct.points, len(rows)) if movable else None
    spacing = float(np.median(near[:, -1]))
    if rounding and not space.has_means:  # from the length on the axes to that in the columns
        columns = np.nan_to_num(distinct.points).var(axis=0).sum()
        spacing *= np.sqrt(columns / axes.scores.var(axis=0).sum())
    coarse = rounding is not None and rounding.is_coarse(spacing)
    counts = _counted(copies, coarse or space.traits.is_proportion)
    if len(firsts) >= 30:  # a row far from all others would take an axis or a cluster for itself
        counts[(near[:, 1] > 4 * np.quantile(near[:, 1], 0.95)) & (counts < 5)] = 0
    chosen = rng.permutation(np.repeat(np.arange(len(firsts)), counts))
    if len(chosen) < LEAST_ROWS:
        return Sample(rows[firsts[chosen]], drawn, [])

    moved = distinct.take(chosen)
    if rounding and (coarse or space.has_means):
        moved = Space(rounding.undone(moved.points, spacing, rng), data.metric)
        axes = _axes(moved, steps)
    else:
        axes = axes.take(chosen)
    sampled = rows[firsts[chosen]]
    has_columns = space.has_coordinates and not (space.traits.of_series or space.traits.on_sphere)
    codes = code_columns(data.X, sampled, data.ordered) if has_columns else None
    standard = _standardized_axes(data, moved, steps) if has_columns else None
    if codes and codes.has_flags:
        measured = _without_flags(data, moved, codes, steps)
    else:  # among many columns, those that vary little are mostly noise, and best left small
        measured = standard if standard and standard.width < WIDE else axes
    views = make_views(axes, standard, None if space.traits.on_sphere else measured)
    views = [replace(view, projection=data.from_input(view.projection)) for view in views]
    if counts.max() > 1 and not coarse:
        views = [_with_copies_parted(view, chosen, seed) for view in views]
    if data.graph is not None and drawn == data.n:
        linked = Space(views[0].space.points, graph=data.graph[sampled][:, sampled])
        views[0] = replace(views[0], space=linked)
    return Sample(sampled, drawn, views, codes)


def _draw_rows(data: Data, size: int) -> Indices:
    """The same for every seed, so that a seed alone does not change what the answer rests on."""
    X, n = data.X, data.n
    if data.weights is not None:
        return rows_by_weight(data.weights, size)
    if n <= size:
        return np.arange(n)
    order = generator("recommendation", "rows").permutation(n)
    rare = np.empty(0, int)
    if n > 2 * size and get_metric(data.metric).has_coordinates:
        width = data.width if isinstance(X, np.ndarray) else 8 * (1 + X[:, data.order].nnz // n)
        screened = order[: max(SCREENED_WORK // max(width, 16), size)]
        rare = screened[rare_rows(data.space_of(screened))]
    return np.union1d(order[: size - len(rare)], rare)


def _narrowed(space: Space) -> tuple[Space, Projection]:
    """Without the columns that vary least, if there are too many, and the step that says so."""
    points, most = space.points, SAMPLE_CELLS // min(space.n, SAMPLE_ROWS)
    steps = {}
    if space.has_coordinates and space.m > most and not space.traits.of_series:
        if space.is_sparse:
            spread = (points * points).mean(axis=0) - points.mean(axis=0) ** 2
        else:
            spread = points.var(axis=0)
        steps["columns"] = np.sort(np.argsort(-spread, kind="stable")[:most])
        points = points[:, steps["columns"]]
    if space.is_sparse and not (space.has_means and space.n * points.shape[1] > SPARSE_CELLS):
        points = points.toarray()
    return Space(points, space.metric), steps


def _distinct(space: Space) -> tuple[Indices, Indices]:
    """One of each distinct row, in an order that does not depend on theirs, and its copies."""
    points = space.points
    if not space.has_coordinates:
        firsts, copies = np.unique((points == 0).argmax(axis=1), return_counts=True)
        order = np.argsort(points[firsts].sum(axis=1), kind="stable")
        return firsts[order], copies[order]
    if space.is_sparse:  # a few random sums tell rows apart as well as all their columns
        points = points @ generator("distinct").random((space.m, 3))
    if space.traits.unit_rows:
        points = points.round(11)  # multiples of one row differ by rounding
    # As big-endian bytes, numbers that are not negative sort by value.
    keys = np.ascontiguousarray(points - np.fmin.reduce(points) + 0.0, ">f8")
    whole_rows = keys.view(f"V{keys.strides[0]}").ravel()
    return np.unique(whole_rows, return_index=True, return_counts=True)[1:]


def _counted(copies: Indices, discrete: bool) -> Indices:
    """How often each distinct row counts. A table that was entered several times counts once."""
    typical = np.median(copies)
    if typical > max(3, len(copies)):  # a few values, each met again and again
        return copies
    return np.ceil(copies / (np.gcd.reduce(copies) if discrete else typical)).astype(int)


def _axes(space: Space, steps: Projection) -> Axes:
    return principal_axes(space.points, steps) if space.has_means else scaled_axes(space)


def _standardized_axes(data: Data, space: Space, steps: Projection) -> Axes | None:
    scaling = None
    if space.traits.mixed_columns:
        scaling = fit_mixed_scaling(space.points, () if steps else side_by_side(data.ordered)[1])
    elif (
        space.has_means and not space.is_sparse and not (space.traits.unit_rows and space.m >= WIDE)
    ):
        scaling = fit_scaling(space.points)
    if not scaling:
        return None
    axes = principal_axes(standardized(scaling, space.points), steps | scaling)
    return axes if axes.scores.size else None


def _without_flags(data: Data, space: Space, codes: Codes, steps: Projection) -> Axes | None:
    """Neighbours never differ in a flag, so scaling by their differences would see nothing else."""
    if steps or not (space.has_means or space.traits.mixed_columns):
        return None
    measured = [each.start for each, flag in zip(codes.variables, codes.unordered) if not flag]
    columns = np.flatnonzero(np.isin(data.order, measured))
    if len(columns) < 2:
        return None
    points = space.points[:, columns]
    scaling = fit_mixed_scaling(points, ())
    return principal_axes(standardized(scaling, points), scaling | {"columns": columns})


def _with_copies_parted(view: View, chosen: Indices, seed: int) -> View:
    """Equal rows would be a peak of infinite density, so they are jittered."""
    points = view.space.points
    _, firsts, which, copies = np.unique(
        chosen, return_index=True, return_inverse=True, return_counts=True
    )
    rank = 2 if len(firsts) > np.median(copies) else 1
    room = neighbours(Space(points[firsts]), rank).distances[:, -1]
    widths = np.where(copies > 1, np.minimum(room, np.median(room)), 0)[which, None]
    noise = generator(seed, "recommendation", "copies").normal(size=points.shape)
    return replace(view, space=Space(points + noise * widths * 0.4 / np.sqrt(points.shape[1])))
