"""k-means over a range of k, built for thousands of small fits."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..common.base import Floats, Indices, Labels
from ..common.memo import Memo
from ..common.options import Count
from ..common.threads import thread_count, thread_map
from ..geometry.metrics import METRICS_WITH_MEANS
from ..geometry.sampling import sample_rows
from ..geometry.space import Space
from ..measures.workload import STEP
from .kmeans_rows import layouts, uses_products, weighted
from .lloyd import FINAL_TOLERANCE, LARGE_TOLERANCE, Effort, improve
from .registry import register_clusterer

SAMPLE_ROWS = 20_000  # above this, restarts run on a sample and the winner is refined on all rows
CHAINED = 20  # up to this k, each fit competes with a split of the one before
LOOK_BACK = 4  # above it, that chain begins only so far below k
SWAPS = 3  # and a search ends after so many failed swaps
THREADED_WORK = 20_000  # cells times starts, below which threads cost more than they save

_NO_LABELS = np.empty((0, 0), np.int32)
_FINISHING = Effort(np.zeros(1, int), tolerance=LARGE_TOLERANCE)


class _Packed(NamedTuple):
    rows: Any
    sample: Any  # the rows that starts are tried on: all of them, unless there are very many
    seed: int

    def seeds(self, ks: Indices) -> Any:
        return np.uint64(self.seed) + ks.astype(np.uint64) * np.uint64(0xD1B54A32D192ED03)

    def centres(self, count: int, k: int) -> Floats:
        return np.zeros((count, k, self.rows.m + 1), self.rows.ceiling.dtype)

    def improve(
        self,
        ks: Indices,
        effort: Effort,
        inertias: Floats,
        *,
        on_sample: bool = False,
        coarser: Labels | None = None,
        centres: Floats | None = None,
        labels: Labels | None = None,
    ) -> None:
        """`lloyd.improve`, with None for the parts to leave out."""
        improve(
            self.sample if on_sample else self.rows,
            ks,
            self.seeds(ks),
            effort,
            _NO_LABELS if coarser is None else coarser,
            self.centres(0, 0) if centres is None else centres,
            inertias,
            _NO_LABELS if labels is None else labels,
        )

    def split(self, coarser: Labels, k: int) -> tuple[float, Floats]:
        """The inertia and the centres of `coarser`'s means with a k-th centre among them."""
        centres, inertia = self.centres(1, k), np.full(1, np.inf)
        self.improve(np.array([k]), _FINISHING, inertia, coarser=coarser[None], centres=centres)
        return inertia[0], centres[0]

    def finish(self, centres: Floats, k: int, labels: Labels) -> float:
        """Iterate from `centres`, fill in `labels`, and return the inertia."""
        inertia = np.zeros(1)
        self.improve(np.array([k]), _FINISHING, inertia, centres=centres[None], labels=labels[None])
        return inertia[0]


# fit(packed, ks, fits so far) -> the labels for each k, and their inertias
_Fit = Callable[[_Packed, Indices, Mapping[int, Labels]], tuple[Sequence[Labels] | Labels, Floats]]


def quick_kmeans(
    space: Space, ks: Sequence[int], seed: int, starts: int, *, restarts: Count = 10
) -> dict[int, Labels]:
    """Each k by itself, with the effort of about `starts` starts: half of it goes into swaps."""
    effort = min(starts, restarts)
    fit = partial(_fit_apart, -(-effort // 2), effort // 2, LARGE_TOLERANCE)
    return _fit_in_layouts(space, ks, seed, {}, fit)


def _seconds(n: int, m: int, ks: Sequence[int]) -> float:
    """About twelve starts at each k, of which two on all rows, and fewer as swaps take over."""
    fitted = {*ks, *range(2, CHAINED + 1 if min(ks) <= CHAINED < max(ks) else 0)}
    effort = sum(k + 4 if k <= CHAINED else 10 + 0.35 * k for k in fitted)
    rows = min(n, SAMPLE_ROWS) + 0.3 * max(n - SAMPLE_ROWS, 0)
    return 1.7 * STEP * effort * rows * (n / 8 if uses_products(n, m) else m + 10)


def _memory(n: int, m: int) -> float:
    """The rows' products or their copy in single precision, and a few numbers for each."""
    return (4.0 * n * n if uses_products(n, m) else 0) + 4.0 * n * m + 100 * n


@register_clusterer(
    title="k-means",
    source="Lloyd 1982; Arthur and Vassilvitskii 2007",
    classifier="centroid",
    metrics=METRICS_WITH_MEANS,
    resumes=True,
    version=2,
    quick=quick_kmeans,
    memory=_memory,
    work=_seconds,
    takes_weights=True,
)
def kmeans(
    space: Space,
    ks: Sequence[int],
    seed: int,
    known: Mapping[int, Labels] | None = None,
    *,
    restarts: Count = 10,
) -> dict[int, Labels]:
    """Greedy k-means++ and Lloyd's algorithm, with an inertia that falls with k."""
    fits = {1: np.zeros(space.n, np.int32), **(known or {})}
    few = {k for k in ks if k <= CHAINED}
    many = [k for k in ks if k > CHAINED]
    if many and min(many) - LOOK_BACK <= CHAINED:
        few.add(CHAINED)
    if few:
        chain = range(max(k for k in fits if k < max(min(few), 2)) + 1, max(few) + 1)
        fits = _fit_in_layouts(space, chain, seed, fits, partial(_fit_chain, restarts))
    fits = _fit_in_layouts(space, many, seed, fits, partial(_fit_short_chains, restarts))
    return {k: fits[k] for k in ks}


def _fit_in_layouts(
    space: Space, ks: Sequence[int], seed: int, known: Mapping[int, Labels], fit: _Fit
) -> dict[int, Labels]:
    """`known` and the fits for `ks`, each in the fastest layout that can resolve its clusters."""
    fits, todo = dict(known), np.array(ks, int)
    for points, pack, least_spread in layouts(space) if len(todo) else ():
        rows = sample = _with_weights(pack(points), space, slice(None))
        if space.n > SAMPLE_ROWS:
            some = sample_rows(space.n, SAMPLE_ROWS, seed, "starts")
            sample = _with_weights(pack(points[some]), space, some)
        labels, inertias = fit(_Packed(rows, sample, seed), todo, fits)
        fits.update(zip(todo.tolist(), labels))
        if not len(todo := todo[inertias < least_spread * space.n]):
            break
    return fits


def _with_weights(rows: Any, space: Space, some: Indices | slice) -> Any:
    return rows if space.weights is None else weighted(rows, space.weights[some])


def _parts(packed: _Packed, count: int, starts: int) -> list[slice]:
    """The `count` values of k as tasks, the longest first."""
    if thread_count() > 1 and packed.rows.n * packed.rows.m * starts > THREADED_WORK:
        return [slice(i, i + 1) for i in range(count)[::-1]]
    return [slice(None)]


def _fit_apart(
    restarts: int,
    swaps: int,
    tolerance: float,
    packed: _Packed,
    ks: Indices,
    known: Mapping[int, Labels],
) -> tuple[Labels, Floats]:
    """Each k by itself. Starts thin out as k grows and swaps take over, so the cost stays level."""
    rows = packed.rows
    starts = np.minimum(-(-restarts * CHAINED // (2 * ks)), restarts)
    labels, inertias = np.empty((len(ks), rows.n), np.int32), np.full(len(ks), np.inf)

    def on_all_rows(part: slice) -> None:
        effort = Effort(starts[part], swaps, tolerance=tolerance)
        packed.improve(ks[part], effort, inertias[part], labels=labels[part])

    def from_sample(i: int) -> None:
        part, centres = slice(i, i + 1), packed.centres(1, ks[i])
        effort = Effort(starts[part], swaps)
        packed.improve(ks[part], effort, inertias[part], on_sample=True, centres=centres)
        inertias[i] = packed.finish(centres[0], ks[i], labels[i])

    if packed.sample is rows:
        thread_map(on_all_rows, _parts(packed, len(ks), restarts))
    else:
        thread_map(from_sample, range(len(ks))[::-1])
    return labels, inertias


def _fit_short_chains(
    restarts: int, packed: _Packed, ks: Indices, known: Mapping[int, Labels]
) -> tuple[list[Labels], Floats]:
    """Each k's own fit, unless that is worse than a split of the fit before, found likewise.

    A split seldom wins, and then seldom again. So chains that begin at different k soon agree.
    """
    firsts = {k: max(k - LOOK_BACK, CHAINED) for k in ks.tolist()}
    read = sorted({j for k, first in firsts.items() for j in range(first, k + 1)} - {CHAINED})
    found = _fit_apart(restarts, SWAPS, FINAL_TOLERANCE, packed, np.array(read), known)
    own = {k: (labels, inertia, k) for k, labels, inertia in zip(read, *found)}
    steps = Memo()

    def step(k: int, before: Labels, origin: int) -> tuple[Labels, float, int]:
        inertia, centres = packed.split(before, k)
        if own[k][1] <= inertia:
            return own[k]
        labels = np.empty(packed.rows.n, np.int32)
        return labels, packed.finish(centres, k, labels), origin

    def follow(k: int) -> tuple[Labels, float]:
        labels, inertia, origin = own.get(firsts[k]) or (known[CHAINED], 0.0, CHAINED)
        for j in range(firsts[k] + 1, k + 1):
            labels, inertia, origin = steps.get((j, origin), partial(step, j, labels, origin))
        return labels, inertia

    labels, inertias = zip(*thread_map(follow, firsts))
    return list(labels), np.array(inertias)


def _fit_chain(
    restarts: int, packed: _Packed, ks: Indices, known: Mapping[int, Labels]
) -> tuple[Labels, Floats]:
    """Consecutive `ks`, each from the better of its own starts and a split of the fit before."""
    centres, inertias = packed.centres(len(ks), ks[-1]), np.full(len(ks), np.inf)
    labels = np.empty((len(ks) + 1, packed.rows.n), np.int32)
    labels[0] = known[ks[0] - 1]

    def start(part: slice) -> None:
        effort = Effort(np.full(len(ks), restarts)[part])
        packed.improve(ks[part], effort, inertias[part], on_sample=True, centres=centres[part])

    thread_map(start, _parts(packed, len(ks), restarts))
    if packed.sample is packed.rows:
        splitting = Effort(np.zeros_like(ks), iterates_splits=restarts > 1)
        packed.improve(
            ks, splitting, inertias, coarser=labels[:-1], centres=centres, labels=labels[1:]
        )
    else:
        _finish_side_by_side(packed, ks, centres, labels, inertias)
    return labels[1:], inertias


def _finish_side_by_side(
    packed: _Packed, ks: Indices, starts: Floats, labels: Labels, inertias: Floats
) -> None:
    """Finish every start at once, then replace those few that a split of the last fit beats."""

    def finish_from(i: int, centres: Floats) -> None:
        inertias[i] = packed.finish(centres, ks[i], labels[i + 1])

    def rival(i: int) -> tuple[float, Floats]:
        return packed.split(labels[i], ks[i])

    thread_map(lambda i: finish_from(i, starts[i]), range(len(ks))[::-1])
    replaced = False
    for i, foreseen in enumerate(thread_map(rival, range(len(ks)))):
        inertia, centres = rival(i) if replaced else foreseen
        if replaced := inertia < inertias[i]:
            finish_from(i, centres)
