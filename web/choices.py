"""The ways to another of a run's partitions: its k, its levels, and its criteria's curves."""

from dataclasses import dataclass

import numpy as np

from ..measures.settings import Setting, k_of, name_of
from ..query.answers import Answer, Wanted
from ..query.findings import Findings
from ..report.pages.evidence import in_order_of_interest
from ..report.pages.html import Image, image
from ..report.plots.curves import CurvePanel, draw_curve, panels_of
from ..report.style import small

MOST_CURVES = 12  # the report has them all


@dataclass(frozen=True)
class PartitionLink:
    title: str
    wanted: dict[str, int | str]  # the address's arguments
    is_shown: bool = False
    votes: int = 0


@dataclass(frozen=True)
class Zone:
    """The part of a curve's picture that leads to one partition, in shares of its width."""

    choice: PartitionLink
    left: float
    width: float


@dataclass(frozen=True)
class LinkedCurve:
    panel: CurvePanel
    image: Image
    zones: list[Zone]
    pick: PartitionLink | None


def pickers(found: Findings, partition: Answer) -> list[str]:
    """The criteria that pick it."""
    own = partition.k, partition.setting
    return [vote.name for vote in found.summary.voters if (vote.pick.k, vote.pick.setting) == own]


def levels(found: Findings, shown: Answer) -> list[PartitionLink]:
    own = found.summary.recommendation
    return [
        PartitionLink(f"k = {level.k}", {"level": number}, level is shown.level)
        for number, level in enumerate(own.levels if own else (), 1)
    ]


def partitions(found: Findings, shown: Answer) -> list[PartitionLink]:
    """The clusterer's own, within the range that was asked for."""
    summary, choices = found.summary, []
    for each in found.every_answer():
        if each.is_given and not each.level and summary.k_min <= (each.k or 0) <= summary.k_max:
            is_shown = not shown.level and (shown.k, shown.setting) == (each.k, each.setting)
            title = f"{each.k} ({each.setting})" if each.setting else str(each.k)
            choices.append(
                PartitionLink(
                    title,
                    _arguments(each.k or 1, each.setting),
                    is_shown,
                    len(pickers(found, each)),
                )
            )
    return list({each.title: each for each in choices}.values())


def curves(found: Findings) -> list[LinkedCurve]:
    """Each has a band behind the run's answer, whichever partition is shown."""
    panels = in_order_of_interest(panels_of(found.run)) if found.run else []
    drawn = [each for each in panels if each.has_values and len(each.axis.places) > 1]
    return [_curve(each, found) for each in drawn[:MOST_CURVES]]


def _curve(panel: CurvePanel, found: Findings) -> LinkedCurve:
    figure, axes = small(panel.axis.tick_lines)
    draw_curve(axes, panel, found.answer(Wanted()))
    middles = panel.axis.middles(axes)
    edges = _edges_between(list(middles.values()))
    zones = [
        Zone(_link_to(setting), left, right - left)
        for setting, left, right in zip(middles, edges, edges[1:])
        if len(found.summary.sizes.get(setting, ())) == k_of(setting) > 0
    ]
    pick = _link_to(panel.picked) if panel.picked else None
    return LinkedCurve(panel, image(figure, f"{panel.name} over {panel.axis.title}"), zones, pick)


def _edges_between(middles: list[float]) -> list[float]:
    """Halfway between neighbours, and as far again beyond the first and the last."""
    padded = np.pad(middles, 1, "reflect", reflect_type="odd")
    return ((padded[1:] + padded[:-1]) / 2).clip(0, 1).tolist()


def _link_to(setting: Setting) -> PartitionLink:
    return PartitionLink(f"k = {k_of(setting)}", _arguments(k_of(setting), name_of(setting)))


def _arguments(k: int, setting: str | None) -> dict[str, int | str]:
    return {"setting": setting} if setting else {"k": k}
