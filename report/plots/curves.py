"""Each criterion's curve over k or the swept value, and the votes that the picks add up to."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from ...common.base import InputError, Score, unknown
from ...common.wording import series
from ...measures.settings import Setting, as_setting, k_of
from ...query.answers import Answer, named
from ...query.summary import summary_of
from ...storage.records import CurveRecord, PickRecord, RunRecord
from .. import style
from ..style import BLUE, FAINT, INK, MUTED, NORMAL, ORANGE, SMALL, Picture, literal
from ..wording import number
from .setting_axis import SettingAxis, axis_of

LARGEST = 1e300  # matplotlib overflows beyond this, so it is drawn as infinite
MOST_NAMED = 12  # votes in one bar that still get their names


@dataclass(frozen=True)
class CurvePanel:
    """A curve, with the pick that a criterion made from it, if it had a choice."""

    name: str
    curve: CurveRecord
    axis: SettingAxis
    pick: PickRecord | None = None
    # Where the curve is a mean over seeds: its standard deviations, and how many made the pick.
    spread: dict[Setting, float] = field(default_factory=dict)
    tally: str = ""

    @property
    def scores(self) -> dict[Setting, Score]:
        """In the order of the axis."""
        return {each: self.curve.scores.get(each, Score(None)) for each in self.axis.places}

    @property
    def has_values(self) -> bool:
        return any(score.value is not None for score in self.scores.values())

    @property
    def why_empty(self) -> str:
        reasons = Counter(score.reason for score in reversed(self.scores.values()) if score.reason)
        return max(reasons, key=reasons.__getitem__, default="it was not computed")

    @property
    def reading(self) -> str:
        """How the curve is read."""
        if self.pick:
            return self.pick.rule.reading
        if self.curve.kind == "external":
            return "against the known classes"
        return f"{self.curve.better} is better" if self.curve.better else ""

    @property
    def picked(self) -> Setting | None:
        return as_setting(self.pick.k, self.pick.setting) if self.pick and self.pick.k else None

    @property
    def verdict(self) -> str:
        return f"{named(self.pick.k)}{self.tally}" if self.pick else ""


def panels_of(run: RunRecord, names: Sequence[str] = ()) -> list[CurvePanel]:
    """The criteria, then the measures that have no rule; or only those in `names`."""
    summary, found = summary_of(run), []
    voters = {vote.name for vote in summary.voters}
    for vote in summary.votes:
        curve = run.sweep.curves[vote.pick.curve or ""]
        pick = vote.pick if vote.name in voters else None
        found.append((vote.pick.criterion, CurvePanel(vote.name, curve, _axis(run, curve), pick)))
    read = {vote.pick.curve for vote in summary.votes}
    unread = [curve for curve in run.curves if curve.key not in read]
    found += [(c.measure, CurvePanel(c.measure, c, _axis(run, c))) for c in unread]
    for name in set(names).difference(known := [name for name, _ in found]):
        raise unknown("criterion", name, known)
    return [panel for name, panel in found if not names or name in names]


def _axis(run: RunRecord, curve: CurveRecord) -> SettingAxis:
    low, high = run.span(curve)
    settings = {*curve.scores, *run.sweep.partitions}
    return axis_of(run, [each for each in settings if low <= max(k_of(each), 1) <= high])


def curves(run: RunRecord, answer: Answer, names: Sequence[str] = ()) -> Picture:
    headline = f"{run.dataset}: {answer.headline}"
    return curve_grid(panels_of(run, names), answer, headline, bool(names))


def curve_grid(
    every: Sequence[CurvePanel], answer: Answer, headline: str, were_named: bool, note: str = ""
) -> Picture:
    asked = [each for each in every if were_named or each.curve.kind != "external"] or every
    if not asked:
        raise InputError("This run has no curves. Run it with some criteria.")
    if not (shown := [each for each in asked if each.has_values]):
        raise InputError(f"There is no curve to draw. {asked[0].name}: {asked[0].why_empty}.")
    figure, grid = style.panels(len(shown), 2.45, 2.05 if len(shown) > 2 else 2.7)
    for axes, panel in zip(grid, shown):
        title_panel(axes, panel, panel.reading)
        draw_curve(axes, panel, answer)
    empty = series((each.name for each in asked if not each.has_values), 6)
    return style.captioned(
        figure,
        headline,
        legend_of(shown, answer),
        note,
        empty and f"No values: {empty}.",
    )


def legend_of(panels: Sequence[CurvePanel], answer: Answer) -> str:
    """What the axis and the marks of these curves mean."""
    scores = [(p.curve, *each) for p in panels for each in p.scores.items()]
    missing = any(s.value is None and k_of(setting) >= c.min_k for c, setting, s in scores)
    pick = "commonest pick" if any(each.tally for each in panels) else "pick"
    marks = {
        f"the ring is the criterion's {pick}": any(each.pick for each in panels),
        f"the band is {answer.name}": any(each.axis.marked(answer) for each in panels),
        "bars are ±1 standard error": any(score.se for *_, score in scores),
        "× marks a missing value": missing,
    }
    text = series(words for words, drawn in marks.items() if drawn)
    return f"Each curve is over {panels[0].axis.words}." + (f" Here {text}." if text else "")


def draw_curve(axes: Axes, panel: CurvePanel, answer: Answer) -> None:
    scores, places = panel.scores, panel.axis.places
    xs = np.array(list(places.values()))
    values = np.array([score.value for score in scores.values()], float)
    errors = np.array([score.se for score in scores.values()], float)
    finite = np.abs(values) < LARGEST
    panel.axis.draw(axes, answer, panel.picked)
    style.value_axis(axes)
    axes.yaxis.set_major_formatter(FuncFormatter(_tick))
    axes.margins(y=0.14)
    line = np.where(finite, values, np.nan)
    axes.plot(xs, line, "o-", color=BLUE, linewidth=1.3, markersize=3 if len(xs) <= 30 else 1.5)
    if (barred := finite & (errors > 0) & (errors < LARGEST)).any():
        low, high = line[barred] - errors[barred], line[barred] + errors[barred]
        axes.vlines(xs[barred], low, high, color=BLUE, linewidth=1)
    if panel.spread:
        spread = np.array([panel.spread.get(each, np.nan) for each in places])
        shade: dict[str, Any] = {"color": BLUE, "alpha": 0.2, "linewidth": 0, "gid": "spread"}
        axes.fill_between(xs, line - spread, line + spread, **shade)
    if not finite.any():
        axes.set_yticks([])
    edge = axes.get_xaxis_transform()  # y runs from 0 to 1
    for x, value in zip(xs[~finite], values[~finite]):
        if not np.isnan(value):
            centred: dict[str, Any] = {"ha": "center", "va": "center", "transform": edge}
            axes.text(x, _edge(value), number(value * np.inf), color=BLUE, size=NORMAL, **centred)
    missing = np.isnan(values) & (np.array(list(map(k_of, places))) >= panel.curve.min_k)
    if missing.any():
        axes.plot(xs[missing], [0.05] * missing.sum(), "x", color=FAINT, ms=4, transform=edge)
    params = panel.pick.rule.params if panel.pick else {}
    if (threshold := params.get("threshold", params.get("share"))) is not None:
        draw_threshold(axes, threshold)
    if panel.picked in places:
        at = list(places).index(panel.picked)
        y, transform = (values[at], axes.transData) if finite[at] else (_edge(values[at]), edge)
        ring: dict[str, Any] = {"fillstyle": "none", "mew": 1.6, "ms": 9 if finite[at] else 12}
        axes.plot(
            xs[at], y, "o", transform=transform, color=ORANGE, clip_on=False, gid="pick", **ring
        )


def title_panel(axes: Axes, panel: CurvePanel, subtitle: str) -> None:
    axes.set_xlabel(literal(panel.axis.title, 30), size=SMALL, labelpad=2)
    style.title_panel(axes, literal(panel.name, 22), subtitle, panel.verdict)


def draw_threshold(axes: Axes, level: float) -> None:
    axes.axhline(level, color=MUTED, linewidth=0.7, linestyle=(0, (3, 3)), zorder=1)


def _edge(value: float) -> float:
    return 0.95 if value > 0 else 0.05


def _tick(value: float, _: object) -> str:
    if abs(value) >= 1e5 or 0 < abs(value) < 1e-3:
        digits, power = f"{value:.3e}".split("e")
        return f"{number(float(digits), 4)}e{number(int(power))}"
    return number(value, 5)


def votes(run: RunRecord, answer: Answer, names: Sequence[str] = ()) -> Picture:
    """A bar for each k. Criteria that cannot answer k = 1 are paler, as their votes say less."""
    wanted = {panel.name for panel in panels_of(run, names)}
    groups = {
        k: own
        for k, group in summary_of(run).by_k.items()
        if (own := [vote for vote in group if vote.name in wanted])
    }
    if not groups:
        raise InputError("There are no votes, as no criterion had more than one k to choose from.")
    marked = answer.k
    ks: list[int | None] = [*sorted({each for each in (*groups, marked) if each is not None})]
    if None in groups:
        ks.append(None)
    tallest = max(map(len, groups.values()))
    figure, axes = style.single(6.2, 0.75 + 0.36 * len(ks))
    for row, each in enumerate(ks):
        group = groups.get(each, [])
        able = sum(vote.pick.says_one for vote in group)
        colours = [FAINT, style.RULE] if each is None else [BLUE, style.PALE_BLUE]
        axes.barh(row, [able, len(group) - able], 0.62, [0, able], color=colours)
        listed = ", ".join(vote.name for vote in group)
        text = (
            style.wrapped(listed, 58, 2) if len(group) <= MOST_NAMED else f"{len(group)} criteria"
        )
        axes.annotate(
            text,
            (len(group), row),
            (5, 0),
            textcoords="offset points",
            va="center",
            size=SMALL,
            color=INK,
        ).set_in_layout(False)
        if each is not None and each == marked:
            axes.axhspan(row - 0.5, row + 0.5, color=style.BAND, linewidth=0, zorder=0)
    axes.set_yticks(range(len(ks)), list(map(named, ks)))
    axes.tick_params("y", labelsize=NORMAL, labelcolor=INK)
    axes.set_xticks(range(0, tallest + 1, math.ceil(tallest / 5)))
    axes.set(xlim=(0, tallest * 2.7), ylim=(len(ks) - 0.5, -0.5))
    axes.spines["bottom"].set_bounds(0, tallest)
    axes.set_xlabel("Criteria", loc="left")
    note = "Pale votes are from criteria that cannot answer k = 1, and pick a k on any data."
    return style.captioned(figure, f"{run.dataset}: {answer.headline}", note)
