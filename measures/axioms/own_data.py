"""Scale, consistency and permutation, tried on the data and partitions of a sweep."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ...common.base import NOISE, Indices, Labels, Score, Undefined
from ...geometry.labels import encode, members
from ...geometry.sampling import generator
from ...geometry.scatter import scatter
from ...geometry.space import Space
from ..settings import Setting
from ..sweep import Sweep, evaluate
from .geometry import is_consistent, varied_distances
from .internal import rescaled
from .scoring import Scorer, value_in, why_unscorable
from .verdict import (
    Finding,
    Instance,
    Sides,
    either_direction,
    equality,
    improvement,
    not_applicable,
    search,
)

SAMPLE_ROWS = 500
MOST_ROWS = 3_000  # after adding rows to keep every cluster
SHRINKAGES = (1.0, 0.9, 0.5)

# What varies among the instances at each k.
AXIOMS: dict[str, list[Instance]] = {
    "scale_invariance": [{"factor": 4.0}, {"factor": 0.125}],
    "consistency": [{"variant": i} for i in range(len(SHRINKAGES))],
    "permutation_invariance": [{"shuffle": i} for i in range(2)],
}


class Trial:
    """A measure on a sweep's partitions, or on a sample of their rows.

    The partitions stay as they are when the data changes. An instance names a k and a change,
    so a counterexample holds none of the data.
    """

    def __init__(self, sweep: Sweep, scorer: Scorer) -> None:
        if scorer.measure.kind == "external":
            raise Undefined("it compares two labelings and never reads the data")
        if reason := why_unscorable(scorer.measure):
            raise Undefined(reason)
        self.sweep, self.scorer = sweep, scorer
        below, above = scorer.measure.reach
        wanted = {k + step for k in sweep.ks for step in range(-below, above + 1)}
        known = {p.k: p.all_labels for p in sweep.partitions(k for k in wanted if k > 1)}
        self.ks = [k for k in sweep.ks if k in known]
        if not self.ks:
            raise Undefined("there is no partition with two or more clusters")
        rows = _sample(sweep, known)
        self.labels = {k: labels[rows] for k, labels in known.items()}
        self.space = sweep.space.take(rows)
        if not scorer.euclidean:
            self.space = Space(self.space.matrix(), "precomputed")
        elif self.space.has_means:  # unit vectors are no longer so once they are moved
            self.space = Space(self.space.points)
        self._scores: dict[tuple[str, float], dict[Setting, Score]] = {}

    def check(self, axiom: str) -> Finding:
        instances = [{"k": k, "seed": self.sweep.seed, **c} for k in self.ks for c in AXIOMS[axiom]]

        def check(better: str) -> Finding:
            compare = partial(self.compare, axiom, better)
            return search(compare, instances, lambda instance: f"k = {instance['k']}")

        better = self.scorer.measure.better if axiom == "consistency" else "higher"
        found, total = either_direction(better, check), self.sweep.space.n
        if not found.instances:
            return not_applicable(found.note)
        rows = "all" if self.space.n == total else f"a sample of {self.space.n:,} of"
        return replace(found, note=f"{found.note}, on {rows} the {total:,} rows")

    def compare(self, axiom: str, better: str, instance: Instance) -> Sides:
        k = instance["k"]
        if k not in self.ks:
            raise Undefined(f"there is no partition at k = {k}")
        before = self._at_every_k("factor", 1.0)[k]
        value = value_in(before)
        if axiom == "consistency":
            after = self._evaluate(self._variant(k, instance["variant"]), self.labels, [k])[k]
        else:
            change = "factor" if axiom == "scale_invariance" else "shuffle"
            after = self._at_every_k(change, instance[change])[k]
        slack = max(before.se or 0, after.se or 0)  # a simulated value may move by chance
        if axiom == "consistency":
            return improvement(value, value_in(after), better, slack)
        if axiom == "scale_invariance":
            return rescaled(value, value_in(after), instance["factor"], slack)
        return equality(value, value_in(after), "{} becomes {} when the rows are shuffled", slack)

    def _at_every_k(self, change: str, amount: float) -> dict[Setting, Score]:
        if (change, amount) not in self._scores:
            if change == "factor":
                space, labels = Space(self.space.points * amount, self.space.metric), self.labels
            else:
                order = generator(self.sweep.seed, "order", int(amount)).permutation(self.space.n)
                space = self.space.take(order)
                labels = {k: encode(each[order]) for k, each in self.labels.items()}
            self._scores[change, amount] = self._evaluate(space, labels, self.ks)
        return self._scores[change, amount]

    def _evaluate(
        self, space: Space, labels: Mapping[int, Labels], ks: list[int]
    ) -> dict[Setting, Score]:
        method = self.sweep.method if self.scorer.refits else None
        sweep = Sweep(space, self.ks, method, self.sweep.seed, labels)
        return evaluate(sweep, self.scorer.measure, ks, **self.scorer.options)

    def _variant(self, k: int, number: int) -> Space:
        labels, space = self.labels[k], self.space
        if space.has_coordinates:
            return _spread_apart(space, labels, SHRINKAGES[number])
        rng = generator(self.sweep.seed, "variant", k, number)
        return Space(varied_distances(labels.tolist(), space.points, rng), space.metric)


def _sample(sweep: Sweep, partitions: Mapping[int, Labels]) -> Indices:
    """Up to `SAMPLE_ROWS` random rows, and as many more as give every cluster two."""
    order = generator(sweep.seed, "axiom sample").permutation(sweep.space.n)
    clusters = itertools.chain(*(members(labels[order]) for labels in partitions.values()))
    rows = np.unique(np.concatenate([order[:SAMPLE_ROWS], *(order[c[:2]] for c in clusters)]))
    if len(rows) > MOST_ROWS:
        raise Undefined(f"no sample of {MOST_ROWS:,} rows keeps so many clusters")
    return rows


def _spread_apart(space: Space, labels: Labels, shrinkage: float) -> Space:
    """Each cluster shrunk about its mean, and the means pushed apart until no two rows of
    different clusters are nearer than before. Noise stays where it is and is not compared."""
    kept = np.flatnonzero(labels != NOISE)
    points, own = space.dense[kept], labels[kept]
    means = scatter(points, own, int(own.max()) + 1).centroids[own]
    before = space.take(kept).matrix()
    for push in 4.0 ** np.arange(-2, 7):
        moved = space.dense.copy()
        moved[kept] += (shrinkage - 1) * (points - means) + push * (means - points.mean(axis=0))
        variant = Space(moved, space.metric)
        if is_consistent(own.tolist(), before, variant.take(kept).matrix(), 1e-11 * before.max()):
            return variant
    raise Undefined("its clusters' means are too close to be pushed apart")
