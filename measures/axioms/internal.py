"""Ackerman and Ben-David's four axioms for internal measures."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np

from ...common.base import Undefined
from ...geometry.sampling import generator
from . import geometry, lattice
from .lattice import MOST_ENUMERATED, Clustering, nontrivial_partitions, random_partition
from .scoring import Scorer, value_in, why_unscorable
from .verdict import (
    Finding,
    Instance,
    Sides,
    either_direction,
    equality,
    exceeds,
    improvement,
    not_applicable,
    search,
)

AXIOMS = ("scale_invariance", "consistency", "richness", "isomorphism_invariance")

FACTORS = (2.0, 0.25, 1024.0, 1 / 1024)  # powers of two round nothing, and so break no tie
RANDOM_DATASETS, RANDOM_VARIANTS = 20, 200  # for each n
REFIT_COST = 10  # a measure that refits gets this many times fewer of them
MOST_WITH_ALL_RIVALS = 6  # objects; they have 201 non-trivial partitions
SHAPE_RULES = ("step", "elbow", "knee")


def check_internal(scorer: Scorer, axiom: str, seed: int) -> Finding:
    if reason := why_unscorable(scorer.measure):
        return not_applicable(reason)
    if not scorer.sizes:
        return not_applicable(
            f"it needs optimal partitions of {scorer.least_n} rows, "
            f"and they are enumerated for at most {MOST_ENUMERATED}"
        )
    if axiom == "richness":
        return _richness(scorer, seed)

    def check(better: str) -> Finding:
        instances = (
            {"metric": scorer.metric, **each}
            for n in scorer.sizes
            for each in _INSTANCES[axiom](scorer, n, seed)
        )
        return search(partial(compare_internal, scorer, axiom, better), instances, _describe)

    return either_direction(scorer.measure.better if axiom == "consistency" else "higher", check)


def compare_internal(scorer: Scorer, axiom: str, better: str, instance: Instance) -> Sides:
    def value(data: Any, symmetry: Sequence[int] = ()) -> float:
        return value_in(scorer.score(data, instance["metric"], instance["labels"], symmetry))

    data = np.asarray(instance["data"])
    if axiom == "consistency":
        return improvement(value(data), value(instance["variant"]), better)
    if axiom == "scale_invariance":
        return rescaled(value(data), value(data * instance["factor"]), instance["factor"])
    wording = "{} for the partition, {} for its image under a symmetry of the data"
    return equality(value(data), value(data, instance["symmetry"]), wording)


def rescaled(before: float, after: float, factor: float, slack: float = 0.0) -> Sides:
    wording = f"{{}} becomes {{}} when distances are multiplied by {factor:g}"
    return equality(before, after, wording, slack)


def _describe(instance: Instance) -> str:
    return lattice.notation(instance["labels"])


def _share(scorer: Scorer, count: int) -> int:
    return count // REFIT_COST if scorer.refits else count


def _scalings(scorer: Scorer, n: int, seed: int) -> Iterator[Instance]:
    if n <= 4:
        line = scorer.data(geometry.as_rows([0, 1, 3, 7][:n]))
        for labels in nontrivial_partitions(n):
            yield {"labels": labels, "data": line, "factor": FACTORS[0]}
    rng = generator(seed, "scalings", n)
    draw = geometry.random_points if scorer.euclidean else geometry.random_distances
    for _ in range(_share(scorer, RANDOM_DATASETS)):
        labels, data = random_partition(n, rng), draw(n, rng)
        yield from ({"labels": labels, "data": data, "factor": factor} for factor in FACTORS)


def _variants(scorer: Scorer, n: int, seed: int) -> Iterator[Instance]:
    awkward = [
        (labels, scorer.data(geometry.as_rows(before)), scorer.data(geometry.as_rows(after)))
        for labels, before, after in geometry.AWKWARD_VARIANTS
        if len(labels) == n
    ]
    for labels, before, after in awkward + geometry.grid_variants(n, scorer.euclidean):
        yield {"labels": labels, "data": before, "variant": after}
    count = _share(scorer, RANDOM_VARIANTS)
    for labels, before, after in _random_variants(n, scorer.euclidean, seed)[:count]:
        yield {"labels": labels, "data": before, "variant": after}


@cache
def _random_variants(n: int, euclidean: bool, seed: int) -> list[geometry.Variant]:
    """Drawn once for all measures."""
    variants = geometry.random_variants(n, euclidean, generator(seed, "variants", n))
    return list(itertools.islice(variants, RANDOM_VARIANTS))


def _symmetries(scorer: Scorer, n: int, seed: int) -> Iterator[Instance]:
    cases = [
        (labels, geometry.as_rows(points), symmetry)
        for points, symmetries in geometry.SYMMETRIC_FIGURES
        if len(points) == n
        for labels, symmetry in itertools.product(nontrivial_partitions(n), symmetries)
    ]
    rng, reverse = generator(seed, "symmetries", n), tuple(reversed(range(n)))
    for _ in range(_share(scorer, RANDOM_DATASETS)):
        cases.append((random_partition(n, rng), geometry.mirrored_points(n, rng), reverse))
    for labels, points, symmetry in cases:
        if lattice.numbered(labels[i] for i in symmetry) != labels:
            yield {"labels": labels, "data": scorer.data(points), "symmetry": symmetry}


_INSTANCES = {
    "scale_invariance": _scalings,
    "consistency": _variants,
    "isomorphism_invariance": _symmetries,
}


def _richness(scorer: Scorer, seed: int) -> Finding:
    """Richness says that some dataset exists, so a search can fail to show it but not refute it."""
    measure = scorer.measure
    if measure.better is None:
        return not_applicable("it is a test with no better direction, so no partition is its best")
    if measure.rule and measure.rule.name in SHAPE_RULES:
        return not_applicable("it is read by the shape of its curve over k, not by its best value")
    most = MOST_WITH_ALL_RIVALS - scorer.refits
    sizes = [n for n in scorer.sizes if n <= most] or scorer.sizes[:1]
    found = 0
    for n in sizes:
        rng = generator(seed, "witnesses", n)
        for labels in _targets(n, rng):
            with suppress(Undefined):
                if rival := _unbeaten_rival(scorer, labels, rng):
                    target, other = lattice.notation(labels), lattice.notation(rival)
                    note = f"no dataset tried makes {target} the one best; {other} ties or wins"
                    return Finding("no_witness", found + 1, None, note)
                found += 1
    if not found:
        return not_applicable("it has no value on any dataset tried")
    rivals = "all" if sizes[-1] <= MOST_WITH_ALL_RIVALS else "nearby and random"
    note = f"a witness for each of {found} partitions of up to {sizes[-1]} objects"
    return Finding("holds", found, None, f"{note}, against {rivals} rivals")


def _targets(n: int, rng: np.random.Generator) -> list[Clustering]:
    if n <= 4:
        return nontrivial_partitions(n)
    if n <= MOST_WITH_ALL_RIVALS:
        return lattice.one_of_each_shape(nontrivial_partitions(n))
    return lattice.one_of_each_shape(random_partition(n, rng) for _ in range(10))


def _rivals(labels: Clustering, rng: np.random.Generator) -> list[Clustering]:
    """All other partitions or, for many objects, random ones and those a move or merge away."""
    n, clusters = len(labels), range(max(labels) + 2)
    if n <= MOST_WITH_ALL_RIVALS:
        return [each for each in nontrivial_partitions(n) if each != labels]
    moves = [(*labels[:i], c, *labels[i + 1 :]) for i in range(n) for c in clusters]
    merges = [
        tuple(a if c == b else c for c in labels) for a, b in itertools.combinations(clusters, 2)
    ]
    drawn = [random_partition(n, rng) for _ in range(50)]
    rivals = dict.fromkeys(map(lattice.numbered, moves + merges + drawn))
    return [each for each in rivals if each != labels and 0 < max(each) < n - 1]


def _unbeaten_rival(
    scorer: Scorer, labels: Clustering, rng: np.random.Generator
) -> Clustering | None:
    """None if some dataset makes `labels` the one best; else the rival that stopped the first."""
    sign = 1 if scorer.measure.better == "higher" else -1
    rivals = _rivals(labels, rng)
    obstacles: list[Clustering] = []

    def is_beaten(rival: Clustering, data: Any, own: float) -> bool:
        value = scorer.score(data, scorer.metric, rival).value
        return value is None or exceeds(sign * own, sign * value)

    for data in geometry.witnesses(labels, scorer.euclidean, rng):
        own = scorer.score(data, scorer.metric, labels).value
        if own is not None:
            # A rival that stopped one witness is likely to stop the next, so it is tried first.
            rival = next((r for r in obstacles + rivals if not is_beaten(r, data, own)), None)
            if rival is None:
                return None
            obstacles.append(rival)
    if not obstacles:
        raise Undefined("it has no value for this partition")
    return obstacles[0]
