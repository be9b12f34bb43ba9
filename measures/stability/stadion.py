"""Stadion: a good partition survives noise, and no split inside one of its clusters does.

A path is a stability at each level of uniform noise, from none to enough to drown any cluster.
Stability is the adjusted Rand index between the labels with the noise and without.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from ...common.base import Floats, Indices, Labels, Score, Undefined, derive_seed
from ...common.memo import lazy
from ...common.options import Count, Rows, Within
from ...common.threads import thread_map
from ...geometry.kernels.compiling import kernel
from ...geometry.labels import adjusted_rand_index, members
from ...geometry.sampling import generator
from ...geometry.scatter import scatter
from ...geometry.space import Space
from ..partition import Partition
from ..resampling import Population, population, refit_seconds
from ..settings import Setting, k_of
from ..workload import Workload
from .repeats import Replicates, agreement, method, summary


def _seconds(load: Workload) -> float:
    """Each k's clusters hold all the rows once, and are split once or at every noise."""
    noises = load.options["repeats"] * load.options["levels"]
    again = noises if load.options["variant"] == "refit" or not load.has_centroids else 0
    return refit_seconds(load, (1 + again) * len(load.ks), 1.0)


@method(
    min_k=1,
    needs=["refits", "means", "k"],
    range_dependent=True,
    presets=["all"],
    version=1,
    work=_seconds,
    cost="9 fits, or 1,000 with `refit`",
    source="Mourer et al. 2023",
)
def stadion(
    p: Partition,
    *,
    repeats: Count = 10,
    levels: Annotated[int, Within(2, 1000)] = 10,
    max_split: Annotated[int, Within(2, 100)] = 10,
    variant: Literal["auto", "extended", "refit"] = "auto",
    aggregate: Literal["max", "mean"] = "max",
    sample_size: Rows | None = None,
) -> Score:
    """Over levels of added noise, the most by which the partition is stabler than its inner splits

    Levels count up to the last at which any k in the range beats k = 1, which wins at all beyond.
    """
    data = population(p.sweep, sample_size)
    by_centroids = data.method.classifier == "centroid"
    extended = variant == "extended" or (variant == "auto" and by_centroids)
    design = repeats, levels, max_split, extended
    settings = p.sweep.settings({1, p.k, *p.sweep.ks})
    paths = p.sweep.cached(
        ("stadion", data.key, design, *settings),
        lambda: _StabilityPaths(data, *design).paths(settings),
    )
    if p.setting not in paths:
        raise Undefined("the clusterer did not find that many clusters in the sample")
    differences = {setting: between - within for setting, (between, within) in paths.items()}
    rivals = [differences[each].mean(axis=0) for each in paths if k_of(each) in p.sweep.ks]
    beaten = np.any(np.array(rivals or [-np.inf]) > differences[1].mean(axis=0) + 1e-12, axis=0)
    counted = int(np.flatnonzero(beaten)[-1]) + 1 if np.any(beaten) else levels
    path = differences[p.setting][:, :counted]
    scores = path[:, path.mean(axis=0).argmax()] if aggregate == "max" else path.mean(axis=1)
    between, within = (each.mean(axis=0).tolist() for each in paths[p.setting])
    results = Replicates(scores.tolist(), len(scores))
    return summary(results, data, between=between, within=within, levels_counted=counted)


@dataclass(eq=False)
class _StabilityPaths:
    """Paths, shaped (draw, level). Each draw of the noise serves every level and every cluster."""

    data: Population
    draws: int
    levels: int
    max_split: int
    extended: bool  # noisy rows go to their nearest centroid, and are not clustered again

    @lazy
    def points(self) -> Floats:
        space = self.data.space
        # Only the noise along the lines between centroids moves a row from one to another.
        rotated = self.extended and self.data.method.rotation_invariant and space.m > space.n
        points = space.principal if rotated else space.dense
        return points - points.mean(axis=0)

    @lazy
    def amplitudes(self) -> Floats:
        """Up to the root of the total variance: √m for standardized columns, as published."""
        return np.linspace(0, math.sqrt(np.sum(self.points**2) / self.data.n), self.levels)

    @lazy
    def noise(self) -> Floats:
        rng = generator(self.data.sweep.seed, "stadion")
        return 2 * rng.random((self.draws, *self.points.shape), np.float32) - 1

    def paths(self, settings: list[Setting]) -> dict[Setting, tuple[Floats, Floats]]:
        """For each setting, the stability of its partition, and that within its clusters."""
        fits = {s: labels for s, labels in self.data.labels(settings).items() if labels.max() >= 0}
        split = {setting: labels for setting, labels in fits.items() if k_of(setting) > 1}
        between = dict(zip(split, self._stabilities(np.arange(self.data.n), split)))
        clusters = {setting: members(labels) for setting, labels in fits.items()}
        # Neighbouring k share many of their clusters.
        distinct = {rows.tobytes(): rows for each in clusters.values() for rows in each}
        inner = dict(zip(distinct, thread_map(self._within, distinct.values())))
        return {
            setting: (
                between.get(setting, np.ones((self.draws, self.levels))),
                np.average([inner[rows.tobytes()] for rows in each], 0, list(map(len, each))),
            )
            for setting, each in clusters.items()
        }

    def _within(self, rows: Indices) -> Floats:
        """The mean stability of a cluster's splits. One that is too small to split counts as 1."""
        if not (ks := list(range(2, min(self.max_split + 1, len(rows))))):
            return np.ones((self.draws, self.levels))
        fits = self._refit(self.points[rows], ks, int(rows[0]), len(rows))
        sound = {k: labels for k, labels in fits.items() if labels.max() > 0}
        return self._stabilities(rows, sound).sum(axis=0) / len(ks)

    def _refit(self, points: Floats, ks: Sequence[Setting], *name: int) -> dict[Setting, Labels]:
        sweep = self.data.sweep
        seed = derive_seed(sweep.seed, "stadion", *name)
        return sweep.refit(Space(points, sweep.space.metric), ks, seed)

    def _stabilities(self, rows: Indices, fits: Mapping[Setting, Labels]) -> Floats:
        """A path for each of the partitions `fits` of `rows`."""
        points, paths = self.points[rows], np.zeros((len(fits), self.draws, self.levels))
        if not fits:
            return paths
        if self.extended:
            means = [scatter(points, each, each.max() + 1).centroids for each in fits.values()]
            centres, ks = np.concatenate(means), np.array([len(each) for each in means])
            costs = np.sum(centres**2, axis=1, keepdims=True) / 2 - centres @ points.T
            unit = np.abs(centres).max() or 1.0  # brings any data within single precision
            directions = (centres / unit).astype(np.float32)
            together, kept = np.zeros((2, self.draws, len(fits), self.levels))
            for draw, noise in enumerate(self.noise):
                slopes = directions @ noise[rows].T
                _count_pairs(costs, slopes, ks, unit * self.amplitudes, together[draw], kept[draw])
            found = adjusted_rand_index(kept, together[..., :1], together, math.comb(len(rows), 2))
            return np.ascontiguousarray(found.swapaxes(0, 1))
        for draw, level in np.ndindex(self.draws, self.levels):
            noisy = points + self.amplitudes[level] * self.noise[draw, rows]
            again = self._refit(noisy, list(fits), int(rows[0]), len(rows), draw, level)
            paths[:, draw, level] = [agreement("adjusted_rand", fits[s], again[s]) for s in fits]
        return paths


@kernel
def _count_pairs(
    costs: Floats, slopes: Floats, ks: Indices, amplitudes: Floats, together: Floats, kept: Floats
) -> None:
    """[partition, level]: the pairs that are `together`, and those of them `kept` from level 0.

    A row goes to the centre with the least `costs − amplitude × slopes`. Level 0 is no noise.
    """
    n, first = costs.shape[1], 0
    least, labels = np.empty(n), np.empty((2, n), np.uint64)
    for p, k in enumerate(ks):
        table = np.empty((k, k), np.int64)
        for level, amplitude in enumerate(amplitudes):
            nearest = labels[min(level, 1)]
            for c in range(k):
                cost, slope = costs[first + c], slopes[first + c]
                for i in range(n):
                    noisy = cost[i] - amplitude * slope[i]
                    nearer = (c == 0) | (noisy < least[i])
                    nearest[i] = np.uint64(c) if nearer else nearest[i]
                    least[i] = noisy if nearer else least[i]
                for d in range(k):
                    table[c, d] = 0
            for i in range(n):
                table[labels[0, i], nearest[i]] += 1
            for c in range(k):
                size = 0
                for d in range(k):
                    kept[p, level] += table[d, c] * (table[d, c] - 1) // 2
                    size += table[d, c]
                together[p, level] += size * (size - 1) // 2
        first += k
