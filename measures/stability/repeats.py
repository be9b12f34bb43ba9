"""What the stability methods share: repeats over every k, and their summary."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from ...common.base import NOISE, Labels, Score, Undefined
from ...common.options import Count
from ...common.threads import thread_map
from ..external import similarity
from ..partition import Partition
from ..registry import register_measure
from ..resampling import Population, population, refit_memory, refit_seconds, resampled_rows
from ..settings import Setting, k_of
from ..workload import Estimate, Workload

Result = TypeVar("Result")
Repeat = Callable[[int, list[Setting]], Mapping[Setting, Result]]
Similarity = Literal[
    "fowlkes_mallows",
    "jaccard",
    "rand",
    "adjusted_rand",
    "hubert_1",
    "hubert_2",
    "wallace_1",
    "wallace_2",
    "f_measure",
    "meila_heckerman",
    "adjusted_mutual_information",
    "normalized_mutual_information",
]

Repeats = Count | Literal["auto"]

STARTS = 4  # of a quick fit
ROWS_PER_COLUMN = 10  # the fewest at which quick fits are used
CLEAR_MARGIN = 3  # in standard errors

method = partial(
    register_measure,
    kind="stability",
    needs=["refits"],
    degree=0,
    version=4,
    memory=refit_memory,
    presets=["survey", "all"],
)


@dataclass(frozen=True)
class Schedule:
    """Sequential stopping: a setting is repeated until the first stage that settles its mean.

    It is settled when its standard error is within `precision`, or when it lies clear of
    `threshold`. Both count one more repeat, `surprise` away from the mean, since a short run
    of equal scores does not show that there are no others.
    """

    stages: tuple[int, ...]
    surprise: float = 0.0
    precision: float = 0.0
    threshold: float | None = None

    def given(self, repeats: Repeats) -> "Schedule":
        return self if repeats == "auto" else Schedule((repeats,))

    def settles(self, scores: Sequence[float]) -> bool:
        if (count := len(scores)) < 2:
            return False
        mean = math.fsum(scores) / count
        squares = math.fsum((each - mean) ** 2 for each in scores) + self.surprise**2
        error = math.sqrt(squares / (count * (count - 1)))
        margin = 0.0 if self.threshold is None else abs(mean - self.threshold)
        return error <= max(self.precision, margin / CLEAR_MARGIN)


@dataclass(frozen=True)
class Replicates(Generic[Result]):
    """One setting's repeats, without those whose subsamples had too few rows for it."""

    values: list[Result]
    made: int


def repeat_count(load: Workload, usual: int) -> int:
    return usual if load.options["repeats"] == "auto" else int(load.options["repeats"])


def refits(usual: int, share: float, each: int = 1) -> Estimate:
    """The time of a measure that usually makes so many repeats, of `each` fits on a `share`."""
    return lambda load: refit_seconds(load, each * repeat_count(load, usual), share)


def refits_beside_references(usual: int, on_reference: int, share: float) -> Estimate:
    def seconds(load: Workload) -> float:
        references = load.options["references"] * repeat_count(load, on_reference)
        quick = _suits_quick_fits(load.options["repeats"], resampled_rows(load), load.m)
        return refit_seconds(load, repeat_count(load, usual) + references, share, quick)

    return seconds


def _suits_quick_fits(repeats: Repeats, n: int, m: int) -> bool:
    return repeats == "auto" and n >= ROWS_PER_COLUMN * m


def beside_references(p: Partition, sample_size: int | None, repeats: Repeats) -> Population:
    """The rows to resample for a measure that treats the data and its references alike.

    Quick fits make both less stable, and so `auto` can use them. On wide data they seldom find the
    best partition at all, which would hide what stability there is.
    """
    data = population(p.sweep, sample_size)
    quick = _suits_quick_fits(repeats, data.n, data.space.m)
    return population(p.sweep, sample_size, STARTS) if quick else data


def by_setting(
    repeat: Repeat[Result],
    schedule: Schedule,
    settings: list[Setting],
    scores: Callable[[list[Result]], Sequence[float]] | None = None,
) -> dict[Setting, Replicates[Result]]:
    """Run `repeat(replicate, settings)`. `scores` gives the numbers that results stand for."""
    values: dict[Setting, list[Any]] = {each: [] for each in settings}
    made = dict.fromkeys(settings, 0)
    for start, stop in pairwise((0, *schedule.stages)):
        if start:
            settings = [s for s in settings if not schedule.settles((scores or list)(values[s]))]
        if not settings:
            break
        tasks = [(replicate, settings) for replicate in range(start, stop)]
        for found in thread_map(lambda task: repeat(*task), tasks):
            for setting, result in found.items():
                values[setting].append(result)
        made |= dict.fromkeys(settings, stop)
    return {each: Replicates(values[each], made[each]) for each in values}


def repeated(
    p: Partition,
    key: Hashable,
    schedule: Schedule,
    repeat: Repeat[Result],
    scores: Callable[[list[Result]], Sequence[float]] | None = None,
) -> Replicates[Result]:
    """The results for p of repeats that are run for every setting at once."""

    def compute(settings: list[Setting]) -> dict[Setting, Replicates[Result]]:
        return by_setting(repeat, schedule, [s for s in settings if k_of(s) > 1], scores)

    found = p.sweep.for_every_setting((key, schedule), p.setting, compute)
    if 2 * len(found.values) < found.made:
        raise Undefined("most subsamples are too small for that many clusters")
    return found


def summary(results: Replicates[float], data: Population, /, **details: Any) -> Score:
    """The mean of the repeats with its standard error. Each repeat's score is kept."""
    scores = [float(each) for each in results.values]
    kept = {"repeats": scores, "dropped": results.made - len(scores), "starts": data.starts}
    error = float(np.std(scores, ddof=1)) / math.sqrt(len(scores)) if len(scores) > 1 else None
    return Score(float(np.mean(scores)), error, data.sample_size, None, kept | details)


def agreement(name: str, a: Labels, b: Labels, worst: float = 0.0) -> float:
    """An external measure between two refits' labels of the same rows.

    A row that only one calls noise is alone there, and one that both do is left out. A refit that
    collapsed agrees with nothing, not even with another such.
    """
    if a.min(initial=0) == NOISE or b.min(initial=0) == NOISE:
        if min(a.max(), b.max()) == NOISE:
            return worst
        clustered = (a != NOISE) | (b != NOISE)
        alone = np.arange(clustered.sum())
        a, b = (np.where(x == NOISE, alone + x.max() + 1, x) for x in (a[clustered], b[clustered]))
    try:
        return similarity(name, a, b)
    except Undefined:  # one side is a single cluster or all singletons, and the other is not
        return worst


def agreements(
    name: str, a: Mapping[Setting, Labels], b: Mapping[Setting, Labels], worst: float = 0.0
) -> dict[Setting, float]:
    return {each: agreement(name, a[each], b[each], worst) for each in a if each in b}
