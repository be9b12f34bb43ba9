"""The gap statistic: ln W against its expectation on data with no clusters."""

import math
from functools import partial
from typing import Literal

import numpy as np

from ...common.base import Score, Undefined
from ...common.options import Count, Rows
from ...common.threads import thread_map
from ...geometry.scatter import scatter
from ..nulls import Null, log_spread
from ..partition import NEGLIGIBLE, Partition
from ..registry import register_measure
from ..resampling import Population, population, refit_memory, refit_seconds, resampled_rows
from ..settings import Setting, k_of
from ..workload import STEP, Workload

LEAST_REFERENCES, MOST_REFERENCES = 10, 100
PRECISION = 0.001  # `auto` draws enough references for this standard error in their mean ln W
STARTS = 4  # data with no clusters has many fits of nearly the same W, so it needs few


def _seconds(load: Workload) -> float:
    rows, references = resampled_rows(load), load.options["references"]
    rank = min(rows, load.m)
    usual = 0.8 / (rows * min(rank, 40) * PRECISION**2)  # as if in up to 40 equal columns
    count = _within_limits(usual) if references == "auto" else references
    draws = count * STEP * rows * rank * (5 + len(load.ks))
    axes = 0.2 * STEP * rank**3
    return refit_seconds(load, count, 1.0, quick=references == "auto") + draws + axes


statistic = partial(
    register_measure,
    rule="one_se",
    needs=["means", "refits", "k"],
    min_k=1,
    degree=0,
    version=2,
    takes_weights=True,
    memory=refit_memory,
    work=_seconds,
    cost="10 to 100 fits",
    source="Tibshirani, Walther and Hastie 2001",
)


@statistic(presets=["survey", "all"])
def gap(
    p: Partition,
    *,
    references: Count | Literal["auto"] = "auto",
    null: Null = "uniform",
    sample_size: Rows | None = None,
) -> Score:
    """The mean ln W of B reference sets, uniform in each column's range, minus the data's ln W"""
    if p.has_noise:
        raise Undefined("it compares W on equally many rows, and this partition has noise")
    data = population(p.sweep, sample_size, STARTS if references == "auto" else None)
    count = _enough_references(data, null) if references == "auto" else references

    def compute(settings: list[Setting]) -> dict[Setting, tuple[float | None, list[float]]]:
        observed = _log_withins(data, settings)
        nulls = thread_map(lambda b: _log_withins(data.reference(null, b), settings), range(count))
        return {k: (observed.get(k), [each[k] for each in nulls if k in each]) for k in settings}

    observed, nulls = p.sweep.for_every_setting(("gap", null, count, data.key), p.setting, compute)
    if observed is None or not nulls:
        raise Undefined("the clusterer did not find that many clusters in the resampled data")
    expected = float(np.mean(nulls))
    error = float(np.std(nulls)) * math.sqrt(1 + 1 / len(nulls))
    logs = {"log_w": observed, "expected_log_w": expected}
    details = {name: value for name, value in logs.items() if math.isfinite(value)}
    spent = {"reference_count": len(nulls), "starts": data.starts}
    return Score(expected - observed, error, data.sample_size, None, details | spent)


@statistic(presets=["default", "survey", "all"])
def gap_pc(
    p: Partition, *, references: Count | Literal["auto"] = "auto", sample_size: Rows | None = None
) -> Score:
    """As gap, with references uniform in the box of the data's principal axes"""
    return gap(p, references=references, null="pca", sample_size=sample_size)


def _enough_references(data: Population, null: Null) -> int:
    """The same number for every k, so that the gaps of neighbouring k share their noise."""
    return _within_limits((log_spread(data.space, null) / PRECISION) ** 2)


def _within_limits(references: float) -> int:
    return min(max(math.ceil(references), LEAST_REFERENCES), MOST_REFERENCES)


def _log_withins(rows: Population, settings: list[Setting]) -> dict[Setting, float]:
    points, weights = rows.space.points, rows.space.weights
    weights = None if weights is None else weights / weights.mean()  # as many as a reference has
    fits = {
        k: labels
        for k, labels in rows.labels(sorted({1, *settings}, key=k_of)).items()
        if labels.min() == 0 and labels.max() + 1 == k
    }
    withins = {
        k: float(scatter(points, labels, k_of(k), weights).squares.sum())
        for k, labels in fits.items()
    }
    return {
        k: math.log(w) if w > NEGLIGIBLE * withins[1] else -math.inf for k, w in withins.items()
    }
