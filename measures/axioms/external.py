"""Meilă's six axioms for external measures, and whether a measure is bounded."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from ...common.base import Undefined
from ...geometry.sampling import generator
from ..external import Contingency, direction, value_of
from ..registry import Measure
from .lattice import (
    Clustering,
    all_partitions,
    nontrivial_partitions,
    notation,
    numbered,
    one_cluster,
    product,
    random_partition,
    singletons,
)
from .verdict import Finding, Instance, Sides, equality, exceeds, not_applicable, search

EXHAUSTIVE_N = 5  # every pair of partitions of up to this many objects is tried
RANDOM_N, RANDOM_PAIRS = 40, 10  # then this many pairs for each n up to here
UNIFORM_N = 60
GROWING_N = (16, 64, 256, 1024)

# Labelings of any n between which a measure is likely to be extreme, as the label of object i.
EXTREMES: dict[str, Callable[[int, int], int]] = {
    "one cluster": lambda i, n: 0,
    "singletons": lambda i, n: i,
    "one pair": lambda i, n: max(i, 1),
    "halves": lambda i, n: 2 * i // n,
    "rows of a grid": lambda i, n: i // math.isqrt(n),
    "columns of a grid": lambda i, n: i % math.isqrt(n),
}


@dataclass(eq=False)
class Comparer:
    """A registered external measure as a function of two partitions."""

    measure: Measure
    options: Mapping[str, Any]
    _values: dict[tuple[Clustering, Clustering], float] = field(default_factory=dict)

    def value(self, reference: Sequence[int], labels: Sequence[int]) -> float:
        pair = tuple(reference), tuple(labels)
        if pair not in self._values:
            if len(labels) < self.measure.min_n:
                raise Undefined(f"it needs at least {self.measure.min_n} rows")
            try:
                self._values[pair] = value_of(self.measure, _table(*pair), self.options)
            except ArithmeticError as error:
                raise Undefined(f"its arithmetic fails here ({error})") from None
        return self._values[pair]

    def distance(self, reference: Sequence[int], labels: Sequence[int]) -> float:
        """The value of a distance, or how far a similarity falls short of its maximum."""
        if tuple(reference) == tuple(labels):
            return 0.0
        value = self.value(reference, labels)
        return value if self.maximum is None else self.maximum - value

    @cached_property
    def maximum(self) -> float | None:
        """What a similarity gives all identical partitions; None for a distance."""
        if direction(self.measure, self.options) == "lower":
            return None
        values, least = [], max(4, self.measure.min_n)
        for n, k in itertools.product((least, least + 3), (2, 3)):
            with suppress(Undefined):
                labels = [i % k for i in range(n)]
                values.append(self.value(labels, labels))
        return values[0] if values and not exceeds(max(values), min(values)) else math.nan


@lru_cache(maxsize=1 << 14)
def _table(reference: Clustering, labels: Clustering) -> Contingency:
    """Shared by all measures, which meet the same instances."""
    return Contingency(np.array(reference, np.int32), np.array(labels, np.int32))


def _symmetry(x: Comparer, reference: Clustering, labels: Clustering) -> Sides:
    return equality(x.value(reference, labels), x.value(labels, reference), "{}, but {} if swapped")


def _n_invariance(x: Comparer, reference: Clustering, labels: Clustering, times: int) -> Sides:
    repeated = x.value(reference * times, labels * times)
    wording = f"{{}}, but {{}} with {times} copies of each object"
    return equality(x.value(reference, labels), repeated, wording)


def _refinement(x: Comparer, labels: Clustering) -> Sides:
    finest, coarsest = singletons(len(labels)), one_cluster(len(labels))
    path = x.distance(finest, labels) + x.distance(labels, coarsest)
    wording = "from singletons to one cluster is {} by way of it, {} directly"
    return equality(path, x.distance(finest, coarsest), wording)


def _product(x: Comparer, reference: Clustering, labels: Clustering) -> Sides:
    both = product(reference, labels)
    path = x.distance(reference, both) + x.distance(labels, both)
    wording = "their distance is {} directly, {} by way of their product"
    return equality(x.distance(reference, labels), path, wording)


def _convexity(x: Comparer, reference: Clustering, labels: Clustering) -> Sides:
    splits = [
        numbered(label for label, own in zip(labels, reference) if own == c) for c in set(reference)
    ]
    mean = sum(len(s) * x.distance(one_cluster(len(s)), s) for s in splits) / len(labels)
    wording = "their distance is {}, its weighted mean over the split clusters {}"
    return equality(x.distance(reference, labels), mean, wording)


def _non_decreasing(x: Comparer, n: int, k: int, next_k: int) -> Sides:
    fewer, more = (x.distance(one_cluster(n), [i * c // n for i in range(n)]) for c in (k, next_k))
    wording = f"from one cluster it is {{}} to {k} equal clusters, {{}} to {next_k}"
    return Sides(fewer, more, exceeds(fewer, more), wording)


def _bounded(x: Comparer, reference: str, labels: str, sizes: Sequence[int]) -> Sides:
    """No finite search proves a measure unbounded. The sign taken is growth as fast as log n."""
    values = [x.value(_extreme(reference, n), _extreme(labels, n)) for n in sizes]
    rises = np.diff(np.abs(values))
    grows = bool(exceeds(rises[0], 0) and (rises[1:] >= 0.9 * rises[:-1]).all())
    wording = f"{{}} at n = {sizes[0]} and {{}} at n = {sizes[-1]:,}"
    return Sides(
        values[0], values[-1], grows, f"{wording}, not levelling off" if grows else wording
    )


@cache
def _extreme(name: str, n: int) -> Clustering:
    return numbered(EXTREMES[name](i, n) for i in range(n))


@cache
def _pairs(seed: int) -> list[Instance]:
    """Different partitions of the same objects: all for small n, then random ones."""
    pairs = [
        pair
        for n in range(2, EXHAUSTIVE_N + 1)
        for pair in itertools.permutations(all_partitions(n), 2)
    ]
    rng = generator(seed, "pairs")
    for n, _ in itertools.product(range(EXHAUSTIVE_N + 1, RANDOM_N + 1), range(RANDOM_PAIRS)):
        pairs.append((random_partition(n, rng), random_partition(n, rng)))
    return [{"reference": a, "labels": b} for a, b in pairs if a != b]


def _copies(seed: int) -> Iterator[Instance]:
    return (pair | {"times": times} for pair in _pairs(seed) for times in (2, 3))


def _single_partitions(seed: int) -> Iterator[Instance]:
    small = [each for n in range(3, EXHAUSTIVE_N + 2) for each in nontrivial_partitions(n)]
    large = [each["labels"] for each in _pairs(seed) if len(each["labels"]) > EXHAUSTIVE_N + 1]
    return ({"labels": labels} for labels in small + large)


@cache
def _refinements(seed: int) -> list[Instance]:
    pairs = ((each["reference"], product(*each.values())) for each in _pairs(seed))
    return [{"reference": a, "labels": b} for a, b in dict.fromkeys(pairs) if a != b]


def _divisors(seed: int) -> Iterator[Instance]:
    for n in range(2, UNIFORM_N + 1):
        for k, next_k in itertools.pairwise(k for k in range(1, n + 1) if n % k == 0):
            yield {"n": n, "k": k, "next_k": next_k}


def _extremes(seed: int) -> Iterator[Instance]:
    for reference, labels in itertools.product(EXTREMES, repeat=2):
        yield {"reference": reference, "labels": labels, "sizes": GROWING_N}


class Axiom(NamedTuple):
    compare: Callable[..., Sides]  # its two sides on one instance
    instances: Callable[[int], Iterable[Instance]]  # from a seed
    needs_distance: bool


AXIOMS = {
    "symmetry": Axiom(_symmetry, _pairs, needs_distance=False),
    "n_invariance": Axiom(_n_invariance, _copies, needs_distance=False),
    "refinement_additivity": Axiom(_refinement, _single_partitions, needs_distance=True),
    "product_additivity": Axiom(_product, _pairs, needs_distance=True),
    "convex_additivity": Axiom(_convexity, _refinements, needs_distance=True),
    "non_decreasing": Axiom(_non_decreasing, _divisors, needs_distance=True),
    "bounded": Axiom(_bounded, _extremes, needs_distance=False),
}


def check_external(comparer: Comparer, axiom: str, seed: int) -> Finding:
    if AXIOMS[axiom].needs_distance and math.isnan(comparer.maximum or 0):
        return not_applicable("it is a similarity with no fixed maximum, so it gives no distance")
    instances = AXIOMS[axiom].instances(seed)
    return search(partial(compare_external, comparer, axiom), instances, _describe)


def compare_external(comparer: Comparer, axiom: str, instance: Instance) -> Sides:
    return AXIOMS[axiom].compare(comparer, **instance)


def _describe(instance: Instance) -> str:
    sides = [instance[side] for side in ("reference", "labels") if side in instance]
    names = [side if isinstance(side, str) else notation(side) for side in sides]
    return " against ".join(names) or f"{instance['n']} objects"
