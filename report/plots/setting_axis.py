"""The horizontal axis of a curve: k, a swept value, or the imported partitions."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, MaxNLocator, NullLocator

from ...measures.settings import Setting, in_order, k_of, name_of
from ...query.answers import Answer
from ...storage.records import RunRecord
from ..style import BAND, ORANGE, literal

MOST_KS = 10  # that each get a tick
TICK_ROOM = 0.21  # the share of the axis that a setting's tick takes up
LOG_RATIO = 10  # values that span this factor get a logarithmic axis


@dataclass(frozen=True)
class SettingAxis:
    title: str
    words: str  # they complete "Each curve is over ..."
    places: dict[Setting, float]  # from left to right
    names: dict[Setting, str] = field(default_factory=dict)  # empty if the settings are values of k
    is_log: bool = False

    @property
    def tick_lines(self) -> int:
        return 2 if self.names else 1

    def marked(self, answer: Answer) -> list[Setting]:
        """The answer's setting or, if it has none, those that give its k."""
        same = [each for each in self.places if k_of(each) == answer.k]
        return [each for each in same if answer.setting in (None, name_of(each))]

    def middles(self, axes: Axes) -> dict[Setting, float]:
        """Where each setting lies once it is drawn, as a share of the picture's width."""
        points = axes.transData.transform([(x, 0) for x in self.places.values()])
        return dict(zip(self.places, (points[:, 0] / axes.figure.bbox.width).tolist()))

    def draw(self, axes: Axes, answer: Answer, picked: Setting | None = None) -> None:
        """The scale, with a band behind the answer."""
        xs = np.array(list(self.places.values()), float)
        xs, back = (np.log(xs), np.exp) if self.is_log else (xs, np.asarray)
        step = np.ptp(xs) / (len(xs) - 1) if len(xs) > 1 and self.names else 1
        edges = np.concatenate([[xs[0] - step / 2], (xs[1:] + xs[:-1]) / 2, [xs[-1] + step / 2]])
        axes.set_xscale("log" if self.is_log else "linear")
        axes.set_xlim(*back([edges[0] - step / 10, edges[-1] + step / 10]))
        for setting in self.marked(answer):
            at = list(self.places).index(setting)
            axes.axvspan(*back(edges[at : at + 2]), color=BAND, linewidth=0, zorder=0)
        if self.names:
            self._name_some(axes, dict(zip(self.places, xs / np.ptp(edges))), picked)
        elif len(xs) <= MOST_KS:
            axes.xaxis.set_major_locator(FixedLocator(xs.tolist()))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))

    def _name_some(self, axes: Axes, shares: dict[Setting, float], picked: Setting | None) -> None:
        """As many ticks as have room, the pick first, each with the k that its setting gives."""
        shown = [picked] if picked in shares else []
        room = TICK_ROOM * max(1, max(map(len, self.names.values())) / 6)
        for setting, share in shares.items():
            if all(abs(share - shares[other]) >= room for other in shown):
                shown.append(setting)
        ticks = [f"{self.names[each]}\nk={k_of(each)}" for each in shown]
        axes.set_xticks([self.places[each] for each in shown], ticks)
        axes.xaxis.set_minor_locator(NullLocator())
        if picked in shares:
            axes.get_xticklabels()[0].set_color(ORANGE)


def axis_of(run: RunRecord, settings: Iterable[Setting]) -> SettingAxis:
    """For these settings of the run. Where some are swept, the plain k = 1 has no place."""
    settings = sorted(settings, key=in_order)
    if not any(map(name_of, settings)):
        return SettingAxis("k", f"k, for {run.sweep.clusterer}", {k: k_of(k) for k in settings})
    settings = list(filter(name_of, settings))
    title, names = short_names(settings)
    if run.is_imported:
        places = {setting: float(place) for place, setting in enumerate(settings)}
        return SettingAxis(title, "the imported partitions, each with its k", places, names)
    values = {each: _swept_value(each) for each in settings}
    if not all(isinstance(each, int | float) for each in values.values()):
        values = {setting: place for place, setting in enumerate(settings)}
    places = dict(sorted(values.items(), key=lambda each: each[1]))
    is_log = max(places.values()) >= LOG_RATIO * min(places.values()) > 0
    words = f"the {title} of {run.sweep.clusterer}, with the k that it gives"
    return SettingAxis(title, words, places, names, is_log)


def _swept_value(setting: Setting) -> Any:
    return json.loads(str(name_of(setting)).partition("=")[2])


def short_names(settings: Sequence[Setting]) -> tuple[str, dict[Setting, str]]:
    """What the settings' names start with, such as `resolution`, and the rest of each."""
    names = {each: name for each in settings if (name := name_of(each))}
    start = os.path.commonprefix(list(names.values()))  # noqa: RUF071
    start = start[: start.index("=") + 1] if "=" in start else start.rstrip("0123456789.")
    if any(name == start for name in names.values()):
        start = ""
    rests = {setting: literal(name.removeprefix(start), 12) for setting, name in names.items()}
    return start.strip("=_-. ") or "partition", rests
