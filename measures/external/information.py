"""Measures made of entropies in bits: H of the reference, H′ of the result, and their MI."""

import math
from collections.abc import Callable
from typing import Literal

from .contingency import Contingency, external_measure
from .matching import TypeIV, below_bound

Normalizer = Literal["max", "min", "geometric", "arithmetic"]

MEANS: dict[str, Callable[[float, float], float]] = {
    "max": max,
    "min": min,
    "geometric": lambda h, other: math.sqrt(h * other),
    "arithmetic": lambda h, other: (h + other) / 2,
}


@external_measure(better="lower", source="Steinbach, Karypis and Kumar 2000")
def conditional_entropy(c: Contingency, *, normalized: TypeIV = False) -> float:
    """H − MI: the entropy of the reference once the result is known"""
    value = c.conditional_entropies[0]
    return below_bound(c, value, math.log2(c.k)) if normalized else value


@external_measure(source="Strehl and Ghosh 2002")
def mutual_information(c: Contingency, *, normalized: bool | Literal["I", "III"] = False) -> float:
    """Σ (n_ij / n) log₂(n n_ij / (a_i b_j))

    Its usual normalised form is type I. Both give 1 to any refinement or coarsening.
    """
    if normalized == "III":
        return normalized_mutual_information(c, normalizer="min")
    return adjusted_mutual_information(c, normalizer="min") if normalized else c.information


@external_measure(better="lower", source="Meilă 2007")
def variation_of_information(
    c: Contingency,
    *,
    normalized: bool | Literal["II", "IV"] = False,
    bound: Literal["entropies", "counts"] = "entropies",
) -> float:
    """H + H′ − 2 MI

    Its usual normalised form is type II. Type IV takes as its maximum H + H′ or, with
    `bound="counts"`, min(log n, 2 log max(k, l)).
    """
    value = sum(c.conditional_entropies)
    if normalized == "IV":
        by_counts = math.log2(min(c.n, max(c.k, c.l) ** 2))
        return below_bound(c, value, by_counts if bound == "counts" else sum(c.entropies))
    return adjusted_mutual_information(c, normalizer="arithmetic") if normalized else value


@external_measure(cost="n + kl√n", source="Vinh, Epps and Bailey 2010")
def adjusted_mutual_information(c: Contingency, *, normalizer: Normalizer = "max") -> float:
    """(MI − EMI) / (U − EMI), where EMI is the MI expected by chance and U is max(H, H′)"""
    chance = c.expected_information
    return c.ratio(c.information - chance, MEANS[normalizer](*c.entropies) - chance)


@external_measure(source="Strehl and Ghosh 2002")
def normalized_mutual_information(c: Contingency, *, normalizer: Normalizer = "geometric") -> float:
    """MI / U, where U is √(H H′)"""
    return c.ratio(c.information, MEANS[normalizer](*c.entropies))
