"""Each cluster's median curve, with the middle half of its rows."""

import math

import numpy as np
from matplotlib.axes import Axes

from ...common.base import InputError
from ...segments.clustering import Clustering
from .. import style
from ..style import FAINT, Picture, literal
from ..wording import number, percent

MOST_PANELS = 24
TICK_ROOM = 26  # characters along a panel


def series(clustering: Clustering) -> Picture:
    found = clustering.description
    if not found.series:
        raise InputError("The columns are not the steps of one series, so there are no curves.")
    curves = {c: np.array(each) for c, each in enumerate(found.series.curves) if each}
    shown = sorted(sorted(curves, key=lambda c: -found.clusters[c].size)[:MOST_PANELS])
    if not shown:
        raise InputError("The clusters are too small to draw.")
    figure, panels = style.panels(len(shown), 2.5, 1.9)
    steps = np.arange(len(found.series.steps))
    for axes, code in zip(panels, shown):
        median, low, high = curves[code]
        for other in shown:
            axes.plot(steps, curves[other][0], color=FAINT, linewidth=0.5, alpha=0.7)
        axes.fill_between(steps, low, high, color=style.colour(code), alpha=0.25, linewidth=0)
        axes.plot(steps, median, color=style.colour(code), linewidth=1.6, gid="median")
        cluster = found.clusters[code]
        title = literal(cluster.name or f"Cluster {cluster.id}", 24)
        style.title_panel(axes, title, f"{percent(cluster.share)} of {clustering.whole}", "")
        if axes is not panels[0]:
            axes.sharey(panels[0])
        _label(axes, found.series.steps)
    return style.captioned(
        figure,
        f"{clustering.data.name}: each cluster's curve",
        "The line is the median, and the band holds the middle half of the rows. Grey lines are "
        "the other clusters.",
        f"These are the {MOST_PANELS} largest." if len(curves) > MOST_PANELS else "",
    )


def _label(axes: Axes, steps: list[str]) -> None:
    texts = [literal(name.rpartition("_")[2] or name, 12) for name in steps]
    count = int(np.clip(TICK_ROOM // (max(map(len, texts)) + 1), 2, 4))
    ticks = range(0, len(steps), math.ceil(len(steps) / count))
    axes.set_xticks(ticks, [texts[at] for at in ticks])
    axes.set_xlim(0, len(steps) - 1)
    style.value_axis(axes)
    axes.yaxis.set_major_formatter(lambda value, _: number(value, 4))
