"""Estimates of the memory and the time that work needs, made before it starts."""

import math
from collections.abc import Callable
from dataclasses import replace

from ...clusterers.registry import Choice
from ...common.base import InputError
from ...common.threads import usable_cores
from ...geometry.metrics import get_metric
from ...geometry.narrow import is_narrow
from ...geometry.space import KEPT_ROWS
from ...measures.registry import Measure, get_measure
from ...measures.settings import k_of
from ...measures.workload import Estimate, Workload
from .limits import GIGABYTE
from .prepare import Prepared
from .work import Work

COPIES, PARTITIONS = "working copies of the data", "the partitions"
DENSE_CELL_BYTES, SPARSE_CELL_BYTES = 8, 12  # a float64; in CSR, with its int32 column


def needed(work: Work, prepared: Prepared, choice: Choice) -> dict[str, float]:
    """Bytes beyond the data itself, by what takes them."""
    load = _workload(work, prepared, choice)
    keeps_distances = load.metric.of_series and load.n <= KEPT_ROWS
    return {
        **({"the distances between the series": 8.0 * load.n**2} if keeps_distances else {}),
        COPIES: _copies(work, load, is_narrow(prepared.X)),
        f"the clusterer {choice.name}": 0 if work.given else load.fit_bytes(load.n, _width(load)),
        PARTITIONS: 16.0 * load.n * len(load.ks) + 16.0 * load.m * sum(load.ks),
        **_by_measure(work, load, lambda measure: measure.memory),
    }


def _copies(work: Work, load: Workload, narrow: bool) -> float:
    cell_bytes = DENSE_CELL_BYTES if load.cells == load.n * load.m else SPARSE_CELL_BYTES
    if not narrow:
        return cell_bytes * load.cells * (1.0 if load.metric.unit_rows else 0.25)
    if not load.metric.takes_narrow:
        return 3.0 * cell_bytes * load.cells  # widened, centred and scaled
    # k-means and the default measures read blocks of rows. Others may have them all widened.
    measures = (get_measure(work.run.sweep.curves[key].measure) for key in work.missing())
    by_blocks = (load.has_quick_fits and load.has_centroids or work.given) and all(
        "default" in each.presets or each.kind == "external" for each in measures
    )
    return load.cells * (1.0 if by_blocks else cell_bytes)


def seconds(work: Work, prepared: Prepared, choice: Choice) -> float:
    """Roughly how long what is not yet stored takes on one core, without the recommendation."""
    load = _workload(work, prepared, choice)
    stored = set(map(k_of, work.run.sweep.partitions))
    unfitted = [] if work.given else [k for k in load.ks if k > 1 and k not in stored]
    fits = choice.seconds(load.n, _width(load), unfitted) if unfitted else 0.0
    return fits + sum(_by_measure(work, load, lambda measure: measure.work).values())


def _workload(work: Work, prepared: Prepared, choice: Choice) -> Workload:
    (n, m), method = prepared.X.shape, choice.method
    return Workload(
        n,
        m,
        prepared.X.size,
        work.ks,
        get_metric(work.spec.metric),
        work.spec.jobs or usable_cores(),
        lambda rows, columns: choice.seconds(rows, columns, work.ks),
        choice.memory,
        has_quick_fits=bool(method and method.quick),
        has_centroids=bool(method and method.classifier == "centroid"),
    )


def _width(load: Workload) -> int:
    """The columns of dense rows that would cost as much. A sparse value counts as several."""
    return min(load.m, math.ceil(4 * load.cells / load.n))


def _by_measure(
    work: Work, load: Workload, declared: Callable[[Measure], Estimate]
) -> dict[str, float]:
    """Measures that declare the same estimate share that work, and the dearest stands for them."""
    dearest: dict[Estimate, tuple[float, str]] = {}
    for key, ks in work.missing().items():
        curve = work.run.sweep.curves[key]
        measure = get_measure(curve.measure)
        if "means" in measure.needs and not load.metric.has_means:
            continue
        if "refits" in measure.needs and work.given:
            continue
        estimate = declared(measure)
        cost = estimate(replace(load, ks=ks, options=curve.options))
        if cost > dearest.get(estimate, (0.0, ""))[0]:
            dearest[estimate] = cost, f"the measure {measure.name}"
    return {name: cost for cost, name in dearest.values()}


def require_room(work: Work, free: float) -> None:
    parts = work.memory
    if (total := sum(parts.values())) <= free:
        return
    largest = max(parts, key=lambda name: parts[name])
    if largest.startswith("the measure"):
        way = "Lower k.max, drop its exact=true or sample_size, or leave it out"
    elif largest.startswith("the clusterer"):
        way = "Use clusterer=kmeans or kmedoids, whose memory grows only with the rows"
    else:
        way = "Lower k.max" if largest == PARTITIONS else "Use fewer rows or columns"
    raise InputError(
        f"The run on {work.run.dataset} needs about {total / GIGABYTE:,.1f} GB of memory, "
        f"mostly for {largest}, and {free / GIGABYTE:,.1f} GB is free. {way}; "
        "or, if there is more, say so with memory=GB."
    )
