"""Refits of the clusterer on subsamples and on structureless reference data.

A sample takes its seed from the run's seed, its scheme and its replicate, never from a measure's
name. Measures that draw the same sample therefore share its fits.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..common.base import Indices, Labels, Undefined, derive_seed
from ..geometry.sampling import bridged, generator, sample_rows
from ..geometry.space import Space
from .nulls import Null, draw
from .settings import Setting
from .sweep import Method, Sweep
from .workload import CALL, STEP, Workload

QUICK_FIT_SHARE = 0.35  # about how much of a full fit's time a quick fit takes


def default_sample_size(columns: int) -> int:
    """The most rows that are resampled: 5,000, falling to 1,000 for 1,000 columns."""
    return min(max(1_000_000 // columns, 1_000), 5_000)


def resample(space: Space, rows: Indices) -> Space:
    """Some distinct rows, to be clustered as all of them were."""
    part = space.take(rows)
    return part if space.graph is None else replace(part, graph=bridged(space.graph, rows))


def resampled_rows(load: Workload) -> int:
    return min(load.n, load.options.get("sample_size") or default_sample_size(load.m))


def refit_memory(load: Workload) -> float:
    """Each thread holds some resample, its copies and its fit. The principal axes are shared."""
    rows = resampled_rows(load)
    rank = min(rows, load.m)
    each = 24.0 * rows * rank + 8.0 * min(rows * load.m, load.cells) + load.fit_bytes(rows, rank)
    return load.threads * each + 32.0 * rank**2 + 100.0 * rows * len(load.ks)


def refit_seconds(load: Workload, count: float, share: float, quick: bool = False) -> float:
    """The time of `count` refits, each on a `share` of the resampled rows."""
    rows = math.ceil(share * resampled_rows(load))
    fit = load.fit_seconds(rows, min(load.m, 3 * rows))
    if quick and load.has_quick_fits:
        fit *= QUICK_FIT_SHARE
    values_per_row = min(load.m, load.cells / load.n)
    handling = 4 * STEP * rows * (values_per_row + 10 * len(load.ks))
    return count * (fit + CALL + handling)


@dataclass(frozen=True)
class Subsample:
    rows: Indices
    fits: dict[Setting, Labels]  # each with whatever k came out; all noise if it collapsed

    def places(self, n: int) -> Indices:
        """For each of the population's `n` rows, its position here, or -1."""
        places = np.full(n, -1)
        places[self.rows] = np.arange(len(self.rows))
        return places


@dataclass(eq=False)
class Population:
    """Rows to resample: the data, one uniform sample of large data, or a reference set."""

    sweep: Sweep
    space: Space
    name: str
    starts: int | None = None  # the effort of each refit, if less than the clusterer's own
    rows: Indices | None = None  # where in the data they are, if they are a sample of it
    _fits: dict[tuple[int, int, int], dict[Setting, Labels | None]] = field(default_factory=dict)

    @property
    def method(self) -> Method:
        assert self.sweep.method
        return self.sweep.method

    @property
    def n(self) -> int:
        return self.space.n

    @property
    def sample_size(self) -> int | None:
        return None if self.rows is None else self.n

    @property
    def for_fitting(self) -> Space:
        return self.space.compact if self.method.rotation_invariant else self.space

    @property
    def key(self) -> tuple[int, int | None]:
        """What tells the results on this population from those on the sweep's others."""
        return self.n, self.starts

    def labels(self, settings: Sequence[Setting]) -> dict[Setting, Labels]:
        """Partitions of all these rows. Only a reference's are quick fits."""
        if self.space is self.sweep.space:
            return {p.setting: p.all_labels for p in self.sweep.partitions(settings)}
        return self._fit((-1, 0, self.n), None, settings)

    def own_labels(self, setting: Setting) -> Labels:
        """These rows' labels in the data's own partition."""
        labels = self.sweep.labels[setting]
        return labels if self.rows is None else labels[self.rows]

    def subsample(self, replicate: int, fraction: float, settings: Sequence[Setting]) -> Subsample:
        return self._parts(replicate, [(0, self.count(fraction))], settings)[0]

    def split(
        self, replicate: int, fraction: float, settings: Sequence[Setting]
    ) -> list[Subsample]:
        """A subsample and the rest, each clustered by itself."""
        cut = self.count(fraction)
        return self._parts(replicate, [(0, cut), (cut, self.n)], settings)

    def folds(
        self, replicate: int, count: int, settings: Sequence[Setting]
    ) -> list[list[Subsample]]:
        """For each of `count` equal parts, the other rows and that part."""
        if count == 2:
            halves = self.split(replicate, 0.5, settings)
            return [halves, halves[::-1]]
        cuts = itertools.pairwise(self.count(fold / count) for fold in range(count + 1))
        return [
            self._parts(replicate, [(stop, start), (start, stop)], settings) for start, stop in cuts
        ]

    def reference(self, null: Null, replicate: int, same_columns: bool = False) -> "Population":
        """As many rows with no clusters, rotated if that is quicker and the caller allows it."""
        name = f"{null} reference {replicate}"
        rng = generator(self.sweep.seed, name)
        space = draw(self.space, null, rng, self.method.rotation_invariant and not same_columns)
        return Population(self.sweep, space, name, self.starts)

    def count(self, fraction: float) -> int:
        return math.ceil(fraction * self.n - 1e-9)  # 0.07 × 100 is just over 7 in floats

    def _parts(
        self, replicate: int, spans: list[tuple[int, int]], settings: Sequence[Setting]
    ) -> list[Subsample]:
        """Each span of one shuffle; a span that stops before it starts goes around the end."""
        order = generator(self.sweep.seed, self.name, "shuffle", replicate).permutation(self.n)
        parts = []
        for start, stop in spans:
            rows = order[start:stop] if start <= stop else np.append(order[start:], order[:stop])
            parts.append(Subsample(rows, self._fit((replicate, start, stop), rows, settings)))
        return parts

    def _fit(
        self, key: tuple[int, int, int], rows: Indices | None, settings: Sequence[Setting]
    ) -> dict[Setting, Labels]:
        known = self._fits.setdefault(key, {})
        if missing := [setting for setting in settings if setting not in known]:
            space = self.space if rows is None else resample(self.for_fitting, rows)
            starts = None if rows is None and self.rows is not None else self.starts
            seed = derive_seed(self.sweep.seed, self.name, *key)
            known.update(dict.fromkeys(missing) | self.sweep.refit(space, missing, seed, starts))
        return {setting: labels for setting in settings if (labels := known[setting]) is not None}


def population(
    sweep: Sweep,
    sample_size: int | None = None,
    starts: int | None = None,
    rows: Indices | None = None,
) -> Population:
    """The sweep's rows or, if there are more than `sample_size`, a uniform sample or `rows`."""
    if sweep.method is None:
        raise Undefined("it refits the clusterer, and only partitions were given")
    space, name = sweep.space, "data" if rows is None else "given rows"
    size = min(space.n, sample_size or default_sample_size(space.m)) if rows is None else len(rows)

    def sample() -> tuple[Space, Indices | None]:
        if size == space.n:
            return space, None
        chosen = sample_rows(space.n, size, sweep.seed, "sample") if rows is None else rows
        return resample(space, chosen), chosen

    sampled, chosen = sweep.cached((name, size), sample)
    starts = starts if sweep.method.quick else None
    return sweep.cached(
        (name, size, starts), lambda: Population(sweep, sampled, name, starts, chosen)
    )
