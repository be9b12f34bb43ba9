"""The part of a report that gives the criteria's votes, their curves and the diagnostic charts."""

from collections.abc import Callable
from dataclasses import dataclass

from matplotlib.axes import Axes

from ...common.wording import series
from ...measures.registry import preset
from ...query.answers import Answer, Wanted
from ...query.findings import Findings
from ...segments.clustering import Clustering
from ..consensus import matrix_at
from ..plots import clusters, consensus, curves, dendrogram, splits, stability
from ..plots.curves import CurvePanel
from ..reasons import reasons
from ..sources import swept_run
from ..style import Picture, small
from ..wording import short
from .html import Image, image, optional
from .votes import VoteRow, vote_rows

MOST_SPLIT = 20  # clusters, beyond which ribbons cannot be followed
AGAINST_CLASSES = "adjusted_rand"  # the one external measure that gets a curve
DrawPanel = Callable[[Axes, CurvePanel, Answer], None]


@dataclass(frozen=True)
class Card:
    """A small picture, under a heading that the page sets."""

    panel: CurvePanel
    subtitle: str
    image: Image


@dataclass(frozen=True)
class EvidencePart:
    reasons: list[str]
    votes: list[VoteRow]
    curves: list[Card]
    curves_note: str
    more_curves: int
    values: list[CurvePanel]  # those with only one k
    values_note: str
    undefined: list[str]  # the measures that have no value, by their reason
    repeats: list[Card]
    repeats_note: str
    pictures: list[Image]


def evidence_part(
    found: Findings, answer: Answer, clustering: Clustering | None, most: int
) -> EvidencePart:
    """With at most `most` curves."""
    run, summary = found.run, found.summary
    panels = in_order_of_interest(curves.panels_of(run)) if run else []
    defined = [each for each in panels if each.has_values]
    drawn = [each for each in defined if len(each.axis.places) > 1]
    repeated = stability.resampled(run) if run else []
    resampled = [each for each in repeated if len(each.axis.places) > 1]
    voting = {vote.name for vote in summary.voters}  # their reasons stand beside their votes
    return EvidencePart(
        reasons(summary, answer),
        vote_rows(summary, answer),
        [_card(each, each.reading, curves.draw_curve, answer) for each in drawn[:most]],
        curves.legend_of(drawn[:most], answer) if drawn else "",
        max(len(drawn) - most, 0),
        [each for each in defined if len(each.axis.places) == 1],
        f"These are of the partition by {summary.clusterer}, not of the one in this report."
        if answer.level
        else "",
        _undefined([each for each in panels if not each.has_values and each.name not in voting]),
        [_card(p, stability.subtitle(p), stability.draw_repeats, answer) for p in resampled[:most]],
        stability.NOTE,
        _pictures(found, answer, clustering) if clustering and clustering.k > 1 else [],
    )


def in_order_of_interest(panels: list[CurvePanel]) -> list[CurvePanel]:
    usual = preset("default")  # of many curves, these are the ones in sight
    kept = [p for p in panels if p.curve.kind != "external" or p.curve.measure == AGAINST_CLASSES]
    return sorted(
        kept, key=lambda p: (not p.pick, p.curve.kind == "external", p.curve.measure not in usual)
    )


def _card(panel: CurvePanel, subtitle: str, draw: DrawPanel, answer: Answer) -> Card:
    figure, axes = small(panel.axis.tick_lines)
    draw(axes, panel, answer)
    description = f"{short(panel.name)} over {panel.axis.title}: {subtitle}"
    return Card(panel, subtitle, image(figure, description))


def _undefined(panels: list[CurvePanel]) -> list[str]:
    causes = dict.fromkeys(each.why_empty for each in panels)
    return [f"{series(p.name for p in panels if p.why_empty == why)}: {why}" for why in causes]


def _pictures(found: Findings, answer: Answer, clustering: Clustering) -> list[Image]:
    own = Wanted(setting=answer.setting) if answer.setting else Wanted(answer.k)
    drawings: list[Callable[[], Picture]] = [
        lambda: clusters.silhouettes(clustering),
        *([lambda: splits.splits(found, clustering)] if clustering.k <= MOST_SPLIT else []),
        lambda: dendrogram.dendrogram(found, own),
        lambda: consensus.heat_map(*matrix_at(found, own)),
        lambda: consensus.cdf(swept_run(found), answer),
        lambda: consensus.delta_area(swept_run(found), answer),
    ]
    return [each for each in map(optional, drawings) if each]
