"""One partition seen through the stored rows: in a plane, and by silhouette widths."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from ...common.base import NOISE, Floats, Labels
from ...common.wording import counted
from ...geometry.sampling import generator
from ...segments.clustering import Clustering
from .. import style
from ..sample import Embedding, embed, is_rescaled, sample_note, widths_by_cluster
from ..style import INK, MUTED, SMALL, Picture, literal
from ..wording import fixed, number
from .colouring import Colouring

MANY = 20  # clusters, beyond which the scatter is larger and their tags are smaller
MOST_DRAWN = 400  # more points than this become an image inside an SVG or PDF
SPREADING_STEPS = 40
NAME_ROOM = 1 / 28  # the share of the silhouettes' height that a cluster's name takes up


def scatter(
    clustering: Clustering, projection: str = "auto", legend: bool = True, colour: str | None = None
) -> Picture:
    embedding = embed(clustering, projection)
    labels = clustering.labels[embedding.rows]
    places, one_axis = embedding.places, len(embedding.axes) == 1
    size = (4.8, 2.6) if one_axis else (7.2, 6.2) if clustering.k > MANY else (4.8, 3.7)
    figure, axes = style.single(*size)
    if one_axis:
        places = np.column_stack([places, generator("jitter").random(len(labels))])
        axes.set(yticks=[], xlabel=literal(embedding.axes[0], 56))
    elif embedding.axes:
        axes.set(xlabel=literal(embedding.axes[0], 56), ylabel=literal(embedding.axes[1], 44))
        axes.spines["left"].set(visible=True, color=style.FAINT)
        axes.locator_params(nbins=5)
    else:
        axes.set_axis_off()
    _wrap_axes(axes, embedding)
    colouring = Colouring.of(clustering.data, colour, embedding.rows) if colour else None
    _draw_points(axes, places, labels, colouring)
    if clustering.k > 1:
        _draw_tags(axes, clustering, places, labels)
    if legend and not colouring and (named := sorted(clustering.names)):
        marks = [
            Line2D([], [], color=style.colour(c), marker=_marker(c), ms=5, lw=0) for c in named
        ]
        style.legend(
            figure,
            marks,
            [literal(f"{clustering.ids[c]}: {clustering.names[c]}", 34) for c in named],
        )
    return style.captioned(
        figure,
        f"{clustering.data.name}: {clustering.headline}",
        f"{embedding.method}, spread upwards at random." if one_axis else f"{embedding.method}.",
        f"{colouring.explain(figure)} Shapes and tags show the clusters." if colouring else "",
        f"{'Crosses' if colouring else 'Grey crosses'} are noise."
        if (labels == NOISE).any()
        else "",
        sample_note(clustering.data.preparation, len(labels)),
    )


def _marker(cluster: int) -> str:
    return "x" if cluster == NOISE else style.MARKERS[cluster % len(style.MARKERS)]


def _wrap_axes(axes: Axes, embedding: Embedding) -> None:
    """Angles are drawn without a cut, and labelled as the data have them."""
    for axis, circle in zip((axes.xaxis, axes.yaxis), embedding.circles):
        if circle:
            axis.set_major_formatter(partial(_on_circle, circle[0], circle[1]))
    if embedding.aspect:
        axes.set_aspect(embedding.aspect, "datalim")


def _on_circle(least: float, period: float, value: float, position: int) -> str:
    return number(value if value == least + period else least + (value - least) % period, 4)


def _draw_points(axes: Axes, places: Floats, labels: Labels, colouring: Colouring | None) -> None:
    size = float(np.clip(7000 / len(labels), 4, 22))
    clusters, codes = np.unique(labels, return_inverse=True)
    colours = to_rgba_array([style.colour(each) for each in clusters], 0.75)[codes]
    colours = colouring.colours if colouring else colours
    markers = np.array([_marker(each) for each in clusters])
    for marker in dict.fromkeys(markers.tolist()):
        own = markers[codes] == marker
        points = axes.scatter(places[own, 0], places[own, 1], size, colours[own], marker=marker)
        points.set(linewidth=0.6 * (marker == "x"), rasterized=len(labels) > MOST_DRAWN)


def _draw_tags(axes: Axes, clustering: Clustering, places: Floats, labels: Labels) -> None:
    """Each on one of its cluster's rows, as the middle of a ring or a crescent is not in it."""
    low, extent = places.min(axis=0), np.maximum(np.ptp(places, axis=0), 1e-300)
    shares, clusters = (places - low) / extent, np.unique(labels[labels != NOISE]).tolist()
    owns = [shares[labels == cluster] for cluster in clusters]
    spots = np.array([own[np.abs(own - np.median(own, axis=0)).sum(1).argmin()] for own in owns])
    points = SMALL if clustering.k <= MANY else 6.0
    texts = [literal(str(clustering.ids[cluster]), 14) for cluster in clusters]
    tag_ems = np.array([0.6 * max(map(len, texts), default=0) + 1, 1.8])
    axes_inches = 0.85 * np.array(axes.figure.bbox.size) / axes.figure.dpi  # before the layout
    room = tag_ems * points / 72 / axes_inches
    spots = spots.reshape(-1, 2)
    hidden = [bool((own.std(axis=0) < room / 2).all()) for own in owns]
    spots[hidden, 1] += 0.9 * room[1]  # above a cluster that its tag would cover
    spots = _spread(spots, room)
    for cluster, text, (x, y) in zip(clusters, texts, low + spots * extent):
        shape = "round,pad=0.25,rounding_size=0.55"
        box = {"boxstyle": shape, "fc": "#ffffffd0", "ec": style.colour(cluster), "lw": points / 7}
        look: dict[str, Any] = {"weight": "bold", "ha": "center", "va": "center", "bbox": box}
        axes.text(x, y, text, size=points, color=INK, **look).set_in_layout(False)


def _spread(spots: Floats, room: Floats) -> Floats:
    """The spots, moved apart until boxes of the size `room` around them no longer overlap."""
    places = (spots / room + generator("tags").normal(0, 1e-6, spots.shape)).T.copy()
    for _ in range(SPREADING_STEPS):
        offsets = places[:, :, None] - places[:, None]
        apart = np.abs(offsets).max(axis=0) + np.eye(len(spots))
        if apart.min(initial=1) > 0.95:
            break
        places += (offsets * (np.maximum(1 - apart, 0) / apart)).sum(axis=2) / 2
    return places.T * room


def silhouettes(clustering: Clustering) -> Picture:
    by_cluster, data = widths_by_cluster(clustering), clustering.data.preparation
    every = np.concatenate(list(by_cluster.values()))
    figure, axes = style.single(4.8, 3.7)
    top, outlines = 0.0, []
    middles: dict[float, int] = {}  # of the clusters that have room for a name
    for cluster, widths in by_cluster.items():
        # An outline of a few steps in place of a bar for each row, which keeps the file small.
        steps = min(len(widths), 120, 4 + 600 * len(widths) // len(every))
        ranks = np.linspace(0, len(widths), steps + 1).round().astype(int)
        xs = np.repeat(np.sort(widths)[::-1][ranks[:-1]], 2)
        outlines.append(np.column_stack([[0, *xs, 0], top + np.repeat(ranks, 2)]))
        if not middles or top + len(widths) / 2 - max(middles) > len(every) * NAME_ROOM:
            middles[top + len(widths) / 2] = cluster
        top += len(widths) + len(every) * 0.12 / len(by_cluster)
    axes.add_collection(
        PolyCollection(outlines, facecolors=list(map(style.colour, by_cluster)), lw=0)
    )
    for middle, cluster in middles.items():
        mean = fixed(by_cluster[cluster].mean())
        axes.text(1.02, middle, mean, size=SMALL, color=MUTED, va="center")
    axes.set_yticks(
        list(middles), [literal(clustering.title(each), 18) for each in middles.values()]
    )
    axes.set(xlim=(min(every.min() - 0.03, 0), 1), ylim=(top, -0.02 * top))
    axes.set(xlabel="Silhouette width", ylabel="Cluster")
    style.value_axis(axes, "x")
    axes.axvline(every.mean(), color=INK, linewidth=0.8, linestyle=(0, (3, 3)))
    return style.captioned(
        figure,
        f"Mean silhouette {fixed(every.mean())} at k = {clustering.k}",
        f"The dashed line is the mean of {counted(len(every), 'row')}; each cluster's is on the "
        "right. A row below 0 is nearer another cluster.",
        "Columns have equal weight." if is_rescaled(clustering) else "",
        sample_note(data, len(data.sample.rows)),
    )
