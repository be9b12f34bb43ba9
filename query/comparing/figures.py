"""The records of each view, from a panel in which every run has every criterion."""

import math
from collections import defaultdict
from collections.abc import Callable
from operator import itemgetter
from statistics import fmean, multimode
from typing import Any

import numpy as np

from ...common.base import Array, Floats, Indices
from ..listings import Records
from .panel import Panel, codes
from .statistics import (
    Friedman,
    critical_difference,
    effective_count,
    friedman,
    holm,
    signed_rank_p,
    wilson_interval,
    without_rounding_error,
)
from .success import ADJUSTED_RAND

SETTING = itemgetter("dataset_version", "preprocess", "metric", "clusterer", "params")


def by_criterion(panel: Panel) -> Records:
    hit_rate, labelled = _mean(panel.hits), ~np.isnan(panel.hits[:, 0])
    low = high = hit_rate
    if labelled.any():
        low, high = wilson_interval(
            hit_rate, effective_count(np.bincount(panel.datasets[labelled]))
        )
    structureless = np.where(np.isfinite(panel.accepted), panel.accepted, 0).max(1) == 1
    records = _records(
        criterion=panel.criteria,
        runs=len(panel.runs),
        datasets=int(panel.datasets.max()) + 1,
        labelled_runs=int(panel.judged.sum()),
        hits=(panel.hits == 1).sum(0) if labelled.any() else None,
        hit_rate=hit_rate,
        hit_low=low,
        hit_high=high,
        mean_error=_mean(np.abs(panel.errors)),
        bias=_mean(panel.errors),
        adjusted_rand=_mean(panel.adjusted_rand),
        adjusted_rand_lost=_mean(panel.best[:, None] - panel.adjusted_rand),
        null_runs=int(structureless.sum()),
        false_clusters=_mean(panel.k[structureless] > 1),
        no_pick=_mean(np.isnan(panel.k)),
        steadiness=_steadiness(panel),
        seconds=_mean(panel.picks["seconds"]),
    )
    order = panel.success.figure, "adjusted_rand"
    return sorted(records, key=lambda record: [-(record[name] or 0) for name in order])


def by_pair(panel: Panel) -> Records:
    records = []
    for place, criterion in enumerate(panel.criteria[:-1]):
        differences = panel.k[:, [place]] - panel.k[:, place + 1 :]
        records += _records(
            criterion=criterion,
            other=panel.criteria[place + 1 :],
            runs=len(panel.runs),
            agreement=_mean(differences == 0),
            mean_difference=_mean(differences),
        )
    return sorted(records, key=lambda record: -record["agreement"])


def by_rank(panel: Panel) -> Records:
    if not panel.judged.any():
        return []
    test, datasets = rank_test(panel)
    testable = test.statistic is not None
    records = _records(
        criterion=panel.criteria,
        mean_rank=test.mean_ranks,
        datasets=datasets,
        critical_difference=critical_difference(len(panel.criteria), datasets)
        if testable
        else None,
        statistic=test.statistic,
        p_value=test.p_value,
    )
    return sorted(records, key=itemgetter("mean_rank"))


def by_dataset(panel: Panel) -> Records:
    figures = {
        "hit_rate": panel.hits,
        "mean_error": np.abs(panel.errors),
        "bias": panel.errors,
        "adjusted_rand": panel.adjusted_rand,
        "no_pick": np.isnan(panel.k),
    }
    means = {name: _means(values, panel.datasets) for name, values in figures.items()}
    order = np.argsort(panel.datasets, kind="stable")
    records = []
    for code, places in enumerate(np.split(order, np.cumsum(np.bincount(panel.datasets))[:-1])):
        runs = [panel.runs[place] for place in places]
        accepted = dict.fromkeys(run["accepted_k"] for run in runs if run["accepted_k"])
        records += _records(
            dataset=runs[0]["unit"],
            criterion=panel.criteria,
            accepted_k=" or ".join(accepted) or None,
            runs=len(runs),
            usual_k=[usual_k(ks) for ks in panel.k[places].T.tolist()],
            **{name: values[code] for name, values in means.items()},
        )
    return sorted(records, key=itemgetter("dataset"))


VIEWS: dict[str, Callable[[Panel], Records]] = {
    "criteria": by_criterion,
    "agreement": by_pair,
    "ranks": by_rank,
    "datasets": by_dataset,
    "factors": by_criterion,  # within each level of each key in turn
}


def by_rival(panel: Panel, against: str) -> Records:
    """`against` and each other criterion, paired by dataset."""
    rates, place = _by_dataset(panel), panel.criteria.index(against)
    if not len(rates) or len(panel.criteria) < 2:
        return []
    own, rivals = rates[:, place], np.delete(rates, place, axis=1)
    differences = without_rounding_error(own[:, None] - rivals)
    ps = [signed_rank_p(each) for each in differences.T] if len(rates) > 1 else None
    figure = panel.success.figure
    records = _records(
        against=against,
        criterion=[name for name in panel.criteria if name != against],
        datasets=len(rates),
        **{f"against_{figure}": float(own.mean()), figure: rivals.mean(0)},
        mean_difference=differences.mean(0),
        wins=(differences > 0).sum(0),
        ties=(differences == 0).sum(0),
        losses=(differences < 0).sum(0),
        p=ps,
        p_holm=ps and holm(ps),
    )
    return sorted(records, key=itemgetter("mean_difference"))


def rank_test(panel: Panel) -> tuple[Friedman, int]:
    """The test on each dataset's mean success, and the number of datasets that have any."""
    rates = _by_dataset(panel)
    return friedman(rates), len(rates)


def _by_dataset(panel: Panel) -> Floats:
    """Mean success, with a row for each dataset that can tell and a column for each criterion."""
    # Equal scores summed in another order must still tie. A pick with no value scores as chance.
    scores = np.where(panel.judged[:, None], np.nan_to_num(panel.scores), np.nan)
    rates = _means(scores, panel.datasets)
    rates = rates.round(12) if panel.success is ADJUSTED_RAND else rates
    return rates[~np.isnan(rates[:, 0])]


def best_first(records: Records, side: str, figure: str) -> list[str]:
    """The names in the field `side`, by their mean of `figure`."""
    values = defaultdict(list)
    for record in records:
        values[record[side]].append(record[figure] or 0)
    return sorted(values, key=lambda name: (-fmean(values[name]), name))


def usual_k(ks: list[float]) -> int | None:
    """The most frequent pick; of several, the smallest."""
    return min(multimode(int(k) for k in ks if not math.isnan(k)), default=None)


def _steadiness(panel: Panel) -> Floats:
    """The share of pairs of seeds with the same pick, averaged over the settings."""
    settings = codes(map(SETTING, panel.runs))
    seeds, width = np.bincount(settings), len(panel.criteria)
    # A cell is a setting and a criterion. One number for a cell and a k lets `unique` count them.
    cells, size = settings[:, None] * width + np.arange(width), len(seeds) * width
    answers, counts = np.unique((panel.k * size + cells)[~np.isnan(panel.k)], return_counts=True)
    equal_pairs = np.bincount(answers.astype(int) % size, counts * (counts - 1), size)
    pairs, has_pairs = seeds * (seeds - 1), seeds > 1
    return _mean(equal_pairs.reshape(-1, width)[has_pairs] / pairs[has_pairs, None])


def _mean(values: Array) -> Floats:
    """Of each column's known values, and NaN where it has none."""
    known = ~np.isnan(values)
    return _share(values.sum(0, where=known), known.sum(0))


def _means(values: Array, groups: Indices) -> Floats:
    """The same within each group of rows."""
    sums = np.column_stack([np.bincount(groups, each) for each in np.nan_to_num(values).T])
    return _share(sums, np.column_stack([np.bincount(groups, ~np.isnan(v)) for v in values.T]))


def _share(sums: Array, counts: Array) -> Floats:
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def _records(**fields: Any) -> Records:
    """A record for each entry of the lists and arrays, with None for NaN. Other fields repeat."""
    lists = {name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in fields.items()}
    count = max(len(each) for each in lists.values() if isinstance(each, list))
    columns = [each if isinstance(each, list) else [each] * count for each in lists.values()]
    return [{n: v if v == v else None for n, v in zip(fields, row)} for row in zip(*columns)]
