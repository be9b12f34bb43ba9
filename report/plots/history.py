"""Each cluster's share and its most telling columns, from one version of a dataset to the next."""

from collections import defaultdict

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...common.base import InputError
from ...query.history import History, column_title, most_telling
from ...query.listings import Records
from .. import style
from ..style import Picture, literal
from ..wording import number

MOST_COLUMNS, MOST_NAMED = 5, 20


def history(found: History) -> Picture:
    if len({each["version"] for each in found.shares}) < 2:
        raise InputError(" ".join(["There are no clusters to follow.", *found.notes]))
    columns = most_telling([r for r in found.profiles if not r["median_date"]], MOST_COLUMNS)
    figure, panels = style.panels(1 + len(columns), 2.6, 2.0)
    _draw(panels[0], found.shares, "Share of the rows", "")
    for axes, records in zip(panels[1:], columns):
        statistic = "share" if records[0]["median"] is None else "median"
        _draw(axes, records, literal(column_title(records[0]), 28), statistic)
    latest = {each["track"]: each for each in found.shares}
    if len(latest) <= MOST_NAMED:
        marks = [Line2D([], [], color=style.colour(track - 1), lw=2) for track in latest]
        names = [each["name"] or f"cluster {each['cluster']}" for each in latest.values()]
        style.legend(figure, marks, [literal(name, 30) for name in names])
    return style.captioned(
        figure,
        f"{found.dataset}: the clusters across versions",
        "A line is one cluster. It ends where that splits, merges or vanishes.",
    )


def _draw(axes: Axes, records: Records, title: str, subtitle: str) -> None:
    is_share = records[0].get("median") is None
    tracks: dict[int, dict[int, float]] = defaultdict(dict)
    for each in records:
        value = each["share"] if is_share else each["median"]
        tracks[each["track"]][each["version"]] = value
    for track, values in tracks.items():
        look = {"color": style.colour(track - 1), "markersize": 3.5, "clip_on": False}
        axes.plot(list(values), list(values.values()), "o-", **look)  # type: ignore[arg-type]
    style.title_panel(axes, title, subtitle, "")
    style.value_axis(axes)
    axes.yaxis.set_major_formatter(PercentFormatter(1) if is_share else lambda y, _: number(y, 4))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set_xlabel("Version")
    if is_share:
        axes.set_ylim(bottom=0)
