"""The pictures of consensus clustering: the heat map, the CDFs and the change in their area."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.patches import Patch

from ...common.base import NOISE, Floats, Indices, InputError, Labels
from ...common.wording import counted
from ...measures.settings import k_of, name_of
from ...measures.stability.consensus_details import CDF_GRID
from ...query.answers import Answer, named
from ...segments.clustering import Clustering
from ...segments.preparation import DatasetRecord
from ...storage.records import RunRecord
from .. import style
from ..consensus import Resampled, delta_areas, stored_matrices
from ..style import BLUE, INK, MUTED, SMALL, Picture, literal
from ..wording import percent
from .setting_axis import axis_of

MOST_CDFS = 20
MOST_CLASSES = 20  # that the legend names
TICK_ROOM = 1 / 26  # the share of the rows that a cluster's name takes up


def heat_map(clustering: Clustering, found: Resampled) -> Picture:
    shares, stored_labels, rows = _matrix(found)
    labels = clustering.renumbered(stored_labels)
    dataset, count = clustering.data.preparation.dataset, len(labels)
    figure, axes = style.single(4.8, 3.7)
    image = axes.imshow(shares, cmap=style.BLUES, vmin=0, vmax=1, interpolation="none")
    ticks: dict[float, str] = {}
    for cluster, start, size in zip(*np.unique(labels, return_index=True, return_counts=True)):
        corners = start - 0.5 + size * np.array([[0, 1, 1, 0, 0], [0, 0, 1, 1, 0]])
        axes.plot(*corners, color=INK, linewidth=0.6, clip_on=False, scalex=False, scaley=False)
        middle = start + (size - 1) / 2
        if all(abs(middle - other) > TICK_ROOM * count for other in ticks):
            ticks[middle] = "noise" if cluster == NOISE else literal(clustering.title(cluster), 18)
    axes.set_yticks(list(ticks), list(ticks.values()))
    axes.set(xticks=[], ylabel="Cluster")
    axes.spines["bottom"].set_visible(False)
    style.colour_bar(figure, image, "Subsamples that join the pair")
    strip_note = ""
    if rows is not None and dataset.labels is not None:
        _draw_classes(figure, axes, dataset, dataset.labels[rows])
        strip_note = "The strip above shows each row's known class."
    shown = counted(count, "row" if count == len(clustering.labels) else "random row")
    return style.captioned(
        figure,
        f"Consensus at {named(clustering.k, clustering.origin.setting)}: "
        f"{percent(found.pac)} of pairs are ambiguous",
        f"{shown}, in their clusters by {clustering.origin.clusterer}.",
        "Stable clusters are solid blocks with nothing between them.",
        strip_note,
    )


def _matrix(found: Resampled) -> tuple[Floats, Labels, Indices | None]:
    """The shares, with the cluster of each row and, if it was stored, its place in the data."""
    if found.is_whole:
        whole = found.consensus
        return whole.heat_map, whole.map_labels, whole.map_rows
    percents, labels = (np.array(found.details[f"consensus_{n}"]) for n in ("percent", "labels"))
    return percents / 100, labels, None


def _draw_classes(figure: Picture, axes: Axes, dataset: DatasetRecord, classes: Labels) -> None:
    strip = axes.inset_axes((0, 1.015, 1, 0.045))
    colours = to_rgba_array([style.colour(each) for each in classes.tolist()])
    strip.imshow(colours[None], aspect="auto", interpolation="none")
    strip.set_xticks([])
    strip.set_yticks([0], ["Known"], size=SMALL, color=MUTED)
    strip.tick_params(length=0)
    strip.spines[:].set_visible(False)
    present = np.unique(classes[classes != NOISE]).tolist()
    if 0 < len(present) <= MOST_CLASSES:
        patches = [Patch(color=style.colour(each)) for each in present]
        style.legend(figure, patches, [literal(dataset.label_names[c], 24) for c in present])


def cdf(run: RunRecord, answer: Answer) -> Picture:
    every = list(stored_matrices(run).values())
    nearest = sorted(every, key=lambda each: abs(k_of(each.setting) - (answer.k or 1)))[:MOST_CDFS]
    shown = [each for each in every if any(each is other for other in nearest)]
    figure, axes = style.single(4.8, 3.3)
    lines = []
    for place, each in enumerate(shown):
        lines += axes.step(
            CDF_GRID,
            each.consensus.cdf,
            where="post",
            color=style.colour(place),
            linewidth=2.4 if k_of(each.setting) == answer.k else 1.1,
            linestyle="-" if place < len(style.COLOURS) else "--",
        )
    axes.set(
        xlim=(0, 1.005), ylim=(0, 1.01), xlabel="Consensus", ylabel="Share of pairs at or below it"
    )
    style.value_axis(axes)
    axes.set_yticks([0, 0.25, 0.5, 0.75, 1])
    names = [literal(named(k_of(each.setting), name_of(each.setting))) for each in shown]
    style.legend(figure, lines, names)
    return style.captioned(
        figure,
        f"{run.dataset}: the consensus of pairs at each k",
        "A stable k is flat in the middle: its pairs are either always together or never.",
        f"The thick line is k = {answer.k}."
        if any(k_of(e.setting) == answer.k for e in shown)
        else "",
        f"These are the {len(shown)} of {len(every)} nearest the answer."
        if len(shown) < len(every)
        else "",
    )


def delta_area(run: RunRecord, answer: Answer) -> Picture:
    stored = stored_matrices(run)
    if len([each.consensus for each in stored.values()]) < 2:
        raise InputError("The change in area needs two k or more. Run a wider range of k.")
    gains = dict(zip(stored, delta_areas(list(stored.values()))))
    axis = axis_of(run, stored)
    figure, axes = style.single(4.8, 3)
    axis.draw(axes, answer)
    values = np.array([gains.get(setting) for setting in axis.places], float)
    axes.plot(list(axis.places.values()), values, "o-", color=BLUE, linewidth=1.3, markersize=4)
    axes.set(xlabel=literal(axis.title), ylabel="Relative change in area")
    style.value_axis(axes)
    return style.captioned(
        figure,
        f"{run.dataset}: the gain in area under the consensus CDF",
        "At k = 2 it is the area itself. It falls with k on any data, so it cannot show that there "
        "are clusters; the p-value of pac can.",
    )
