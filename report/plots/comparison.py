"""Criteria against each other, from the records of `compare`."""

from bisect import bisect_left
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import offset_copy

from ...common.base import InputError
from ...common.wording import counted, series
from ...query.comparing import Comparison
from ...query.comparing.figures import best_first
from ...query.comparing.success import ADJUSTED_RAND, TRUE_K
from .. import style
from ..style import BLUE, INK, MUTED, ORANGE, POINTS, SMALL, Picture, literal
from ..wording import percent
from .grids import MOST_NAMED, grid


def hit_rates(found: Comparison) -> Picture:
    records, success = found.records, found.success
    if all(each[success.figure] is None for each in records):
        raise InputError(
            "No run has a known k, so there are no hits. Set dataset.label or dataset.true_k, "
            "or plot agreement."
        )
    if found.by:
        return _hits_in_groups(found)
    rate, low, high = (
        [each[name] for each in records] for name in (success.figure, "hit_low", "hit_high")
    )
    figure, axes = style.single(5.2, 0.6 + 0.22 * len(records))
    rows = range(len(records))
    axes.plot(rate, rows, "o", color=BLUE, markersize=5, clip_on=False)
    for row in rows:
        axes.text(
            1.12, row, _text(found, rate[row]), size=SMALL, color=INK, ha="right", va="center"
        )
    axes.set_yticks(rows, [literal(each["criterion"], 30) for each in records], color=INK)
    axes.set(xlim=(min([0, *filter(None, rate)]), 1), ylim=(len(records) - 0.4, -0.6))
    axes.tick_params("y", pad=8)
    style.value_axis(axes, "x")
    runs = counted(records[0]["labelled_runs"], "shared run")
    note = f"On the {runs} with {success.needs}. {success.no_pick}"
    if success is ADJUSTED_RAND:
        axes.set_xlabel(success.scale)
    else:
        axes.hlines(rows, low, high, color=style.PALE_BLUE, linewidth=2.5, zorder=1.9)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        note += " Bars are 95% intervals that count datasets, not runs."
    return style.captioned(figure, success.headline, f"{note} {found.left_out}")


def _text(found: Comparison, value: float | None) -> str:
    is_index = found.success is ADJUSTED_RAND and value is not None
    return f"{value:.2f}" if is_index else percent(value)


def _hits_in_groups(found: Comparison) -> Picture:
    def group(record: dict[str, Any]) -> str:
        name = ", ".join(str(record[key]) for key in found.by)
        return f"{name} ({counted(record['labelled_runs'], 'run')})"

    success, field = found.success, found.success.figure
    cells = {(r["criterion"], group(r)): (r[field], _text(found, r[field])) for r in found.records}
    groups = list(dict.fromkeys(map(group, found.records)))
    figure, _, image = grid(cells, best_first(found.records, "criterion", field), groups)
    style.colour_bar(figure, image, found.success.scale, found.success is not ADJUSTED_RAND)
    note = f"Within each group, on the runs that its criteria share. {success.no_pick}"
    headline = f"{success.called[0].upper()}{success.called[1:]} by {series(found.by)}"
    return style.captioned(figure, headline, f"{note} {found.left_out}")


def ranks(found: Comparison) -> Picture:
    """The critical-difference diagram of Demšar (2006), with the best criterion on the left."""
    records = found.records
    if not records or not (difference := records[0]["critical_difference"]):
        raise InputError(
            f"Ranks need two criteria or more, on two or more datasets with {found.success.needs}."
        )
    means, count = [each["mean_rank"] for each in records], len(records)
    is_shown = records[0]["p_value"] < 0.05  # on a few datasets, Nemenyi's test alone is too bold
    groups = _inseparable(means, difference) if is_shown else [(means[0], means[-1])]
    half = (count + 1) // 2
    first = 1 + 0.45 * len(groups)  # the height of the first name, in lines below the scale
    figure, axes = style.single(6.4, 0.19 * (first + half + 4))
    axes.set(xlim=(1, count), ylim=(first + half - 0.5, 0), yticks=[])
    axes.spines["bottom"].set_visible(False)
    axes.spines["top"].set(visible=True, color=INK)
    axes.tick_params(labelbottom=False, labeltop=True, bottom=False, top=True, length=3)
    axes.xaxis.set_major_locator(MaxNLocator(min(count, 12), integer=True))
    axes.xaxis.set_label_position("top")
    axes.set_xlabel("Mean rank", labelpad=24)
    for place, (record, mean) in enumerate(zip(records, means)):
        left = place < half
        edge, y = (1, first + place) if left else (count, first + count - 1 - place)
        axes.plot([mean, mean, edge], [0, y, y], color=MUTED, linewidth=0.7, clip_on=False)
        name = f"{literal(record['criterion'], 26)} ({mean:.2f})"
        side: dict[str, Any] = {"ha": "right" if left else "left", "va": "center", "color": INK}
        axes.annotate(name, (edge, y), (-4 if left else 4, 0), "data", POINTS, size=SMALL, **side)
    for line, ends in enumerate(groups):
        bar: dict[str, Any] = {"linewidth": 3, "solid_capstyle": "round", "clip_on": False}
        axes.plot(ends, [0.55 + 0.45 * line] * 2, color=BLUE, gid="group", **bar)
    above = offset_copy(axes.transData, figure, y=21, units="points")
    ruler = [1, min(1 + difference, count)]
    axes.plot(ruler, [0, 0], "|-", color=ORANGE, transform=above, clip_on=False)
    label = f"CD = {difference:.2f}" + (", beyond the scale" if 1 + difference > count else "")
    axes.annotate(label, (1, 0), (0, 27), "data", POINTS, size=SMALL, color=ORANGE)
    merit = "hits" if found.success is TRUE_K else found.success.called
    return style.captioned(
        figure,
        f"Criteria ranked by their {merit} on {counted(records[0]['datasets'], 'dataset')}",
        "Rank 1 is best. A bar joins criteria that differ by less than the critical difference "
        "(CD) of Nemenyi's test at the 5% level, or all if Friedman's test shows no difference.",
        f"Friedman's test: p = {records[0]['p_value']:.2g}.",
        found.left_out,
    )


def _inseparable(means: list[float], difference: float) -> list[tuple[float, float]]:
    """The ends of each longest stretch of the sorted `means` that lies within `difference`."""
    starts: dict[int, int] = {}  # by the last place of a stretch, the first
    for start, mean in enumerate(means):
        if (end := bisect_left(means, mean + difference) - 1) > start:
            starts.setdefault(end, start)
    return [(means[start], means[end]) for end, start in starts.items()]


def against_datasets(found: Comparison) -> Picture:
    def column(record: dict[str, str]) -> str:
        known = f" ({record['accepted_k'].replace(';', ' or ')})" if record["accepted_k"] else ""
        return record["dataset"] + known

    records = [{**record, "column": column(record)} for record in found.records]
    field = found.success.figure
    cells = {(r["criterion"], r["column"]): (r[field], str(r["usual_k"] or "–")) for r in records}
    rows, columns = (best_first(records, side, field) for side in ("criterion", "column"))
    figure, axes, image = grid(cells, rows, columns)
    notes = ["Numbers are each criterion's most frequent pick."] if axes.texts else []
    if any(record[field] is not None for record in records):
        style.colour_bar(figure, image, found.success.scale, found.success is not ADJUSTED_RAND)
        named = len(columns) <= MOST_NAMED
        notes += [
            "The known k is in brackets."
            if named
            else f"A column for each of {len(columns):,} datasets."
        ]
        notes += ["The best criteria and the easiest datasets come first."]
    elif not axes.texts:
        raise InputError(
            "These datasets are too many to list, and have no known k. Plot agreement."
        )
    return style.captioned(figure, "Criteria against datasets", " ".join([*notes, found.left_out]))


def agreement(found: Comparison) -> Picture:
    from scipy.cluster.hierarchy import leaves_list, linkage

    if not found.records:
        raise InputError("Agreement needs two criteria or more.")
    shares = {(r["criterion"], r["other"]): r["agreement"] for r in found.records}
    shares |= {(b, a): share for (a, b), share in shares.items()}
    names = sorted({name for name, _ in shares})
    apart = np.array([1 - shares[a, b] for i, a in enumerate(names) for b in names[i + 1 :]])
    names = [names[i] for i in leaves_list(linkage(apart, "average", optimal_ordering=True))]
    cells = {pair: (share, f"{100 * share:.0f}") for pair, share in shares.items()}
    figure, _, image = grid(cells, names, names)
    style.colour_bar(figure, image, "Runs with the same pick")
    note = (
        f"The percentage of {counted(found.records[0]['runs'], 'shared run')} on which two "
        "criteria pick the same k. Those that agree are placed together."
    )
    return style.captioned(figure, "Which criteria agree", f"{note} {found.left_out}")
