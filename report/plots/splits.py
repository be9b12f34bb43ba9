"""Alluvial diagrams: a column of clusters for each partition, joined by the rows they share."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from ...common.base import NOISE, Floats, Indices, InputError, Labels
from ...measures.settings import in_order, k_of
from ...query.findings import Findings
from ...segments.clustering import Clustering
from .. import style
from ..style import FAINT, INK, POINTS, SMALL, Picture, literal
from ..wording import sentences
from .colouring import Colouring, Palette
from .setting_axis import short_names

MOST_COLUMNS = 12
MOST_NAMED = 30  # clusters of a level
THINNEST = 0.001  # the share of the rows below which a ribbon could not be seen
LOWEST_NAMED = 0.1  # inches of a bar that have room for its name
GAPS = 0.22  # the room between a column's clusters, at its greatest


def splits(found: Findings, clustering: Clustering, colour: str | None = None) -> Picture:
    run, partitions = found.summary, found.run.sweep.partitions if found.run else {}
    whole = [s for s, each in partitions.items() if len(each.sizes) == k_of(s)]
    inside = sorted((s for s in whole if run.k_min <= k_of(s) <= run.k_max), key=in_order)
    nearest = sorted(inside, key=lambda s: abs(k_of(s) - clustering.k))[:MOST_COLUMNS]
    if len(settings := sorted(nearest, key=in_order)) < 2:
        raise InputError("Splits need two partitions or more. Run a wider range of k.")
    figure, axes = style.single(4.8, 3.5)
    columns = [partitions[each].labels for each in settings]
    if colour:
        colouring = Colouring.of(clustering.data, colour, clustering.data.rows)
        _draw_alluvial(axes, [each[colouring.rows] for each in columns], *colouring.in_bands())
        key = f"Ribbons are rows. {colouring.explain(figure)}"
    else:
        _draw_alluvial(axes, columns, clustering.labels)
        key = (
            "Ribbons are rows, coloured by their cluster in the "
            f"{'recommended ' if clustering.origin.level else ''}partition with k = {clustering.k}."
        )
    title, names = short_names(settings)
    ticks = [sentences(str(k_of(s)), names.get(s)).replace(" ", "\n", 1) for s in settings]
    axes.set_xticks(range(len(settings)), ticks)
    axes.set_xlabel(literal(f"k, and {title}" if names else "k"))
    maker = "of each imported partition" if run.is_imported else f"by {run.clusterer}"
    return style.captioned(
        figure,
        "How the clusters split as k grows",
        f"Bars are the clusters {maker}. {key} "
        "Ribbons that cross mean that clusters are redrawn, not just split.",
    )


def levels(found: Findings, clustering: Clustering) -> Picture:
    if len(every := found.levels()) < 2:
        raise InputError("This run's recommendation has no coarser or finer level to show.")
    height = float(np.clip(0.11 * every[-1].k, 3.2, 6))
    figure, axes = style.single(4.8, height)
    spans = _draw_alluvial(axes, [each.labels for each in every], clustering.labels)
    for x, (level, own) in enumerate(zip(every, spans)):
        if level.k > MOST_NAMED:
            continue
        side = "left" if x else "right"
        for cluster, (middle, share) in enumerate(own):
            if share * height / (1 + GAPS) >= LOWEST_NAMED or level.k <= 8:
                name, shift = literal(level.title(cluster), 22), (9 if x else -9, 0)
                axes.annotate(
                    name, (x, middle), shift, "data", POINTS, size=SMALL, ha=side, va="center"
                )
    ticks = [f"Level {number}\nk = {each.k}" for number, each in enumerate(every, 1)]
    axes.set_xticks(range(len(every)), ticks, color=INK)
    return style.captioned(
        figure,
        "How the levels nest",
        "Bars are the clusters of each level, from coarse to fine. Ribbons are rows, coloured by "
        f"their cluster at k = {clustering.k}.",
    )


def _draw_alluvial(
    axes: Axes, partitions: Sequence[Labels], colours: Labels, palette: Palette = style.colour
) -> list[list[tuple[float, float]]]:
    """Returns, for each partition's clusters, the middle and the height of its bar."""
    columns = _stacked(partitions)
    gap = GAPS / max(1, *(column.max() for column in columns))
    tops, spans = [_tops(column, gap) for column in columns], []
    for x, (labels, column) in enumerate(zip(partitions, columns)):
        shares, k = np.bincount(column) / len(column), labels.max() + 1
        inks = [INK] * k + [FAINT] * (len(shares) - k)
        axes.vlines(np.full(len(shares), x), tops[x], tops[x] + shares, inks, lw=5, zorder=3)
        if x:
            axes.add_collection(
                _ribbons(x, columns[x - 1 : x + 1], tops[x - 1 : x + 1], colours, palette)
            )
        places = np.empty(k + 1, int)
        places[labels] = column  # noise lands on the last entry
        spans.append([(tops[x][at] + shares[at] / 2, shares[at]) for at in places[:k]])
    axes.set(xlim=(-0.05, len(columns) - 0.95), ylim=(0.52 + GAPS / 2, -0.52 - GAPS / 2), yticks=[])
    axes.spines["bottom"].set_visible(False)
    return spans


def _stacked(partitions: Sequence[Labels]) -> list[Indices]:
    """Clusters renumbered from the top, by the barycentre heuristic. Noise is last.

    Each goes to the mean place of its rows in the column before, so that few ribbons cross.
    """
    columns: list[Indices] = []
    for labels in partitions:
        codes = np.where(labels == NOISE, labels.max() + 1, labels)
        before = columns[-1] if columns else codes
        origins = np.bincount(codes, before) / np.bincount(codes).clip(1)
        origins[labels.max() + 1 :] = np.inf
        columns.append(np.argsort(np.argsort(origins, kind="stable"))[codes])
    return columns


def _tops(column: Indices, gap: float) -> Floats:
    """Of the column's bars, which together are centred on 0."""
    heights = np.bincount(column) / len(column) + gap
    return np.cumsum(heights) - heights - (heights.sum() - gap) / 2


def _ribbons(
    x: int, pair: list[Indices], tops: list[Floats], labels: Labels, palette: Palette = style.colour
) -> PolyCollection:
    """A ribbon for the rows that share a cluster on the left, one on the right, and a colour."""
    parts = (*pair, labels + 1)
    shape = tuple(int(part.max()) + 1 for part in parts)
    cells, counts = np.unique(np.ravel_multi_index(parts, shape), return_counts=True)
    left, right, colours = np.unravel_index(cells, shape)
    shares = counts / len(labels)
    ends = []
    for own, other, top in ((left, right, tops[0]), (right, left, tops[1])):
        order, end = np.lexsort((colours, other, own)), np.empty(len(cells))
        above = np.cumsum(shares[order]) - shares[order]
        end[order] = top[own[order]] + above - above[np.searchsorted(own[order], own[order])]
        ends.append(end)
    along = np.linspace(0, 1, 15)
    xs, smoothstep = x - 1 + along, along**2 * (3 - 2 * along)
    shown = np.flatnonzero(shares >= THINNEST)
    outlines = []
    for i in shown:
        ys = ends[0][i] + (ends[1][i] - ends[0][i]) * smoothstep
        outlines.append(np.column_stack([[*xs, *xs[::-1]], [*ys, *(ys[::-1] + shares[i])]]))
    faces = [palette(int(colours[i]) - 1) for i in shown]
    return PolyCollection(outlines, facecolors=faces, linewidths=0, alpha=0.6, gid="ribbons")
