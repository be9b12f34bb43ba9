"""Measures of one partition, from the data alone. Importing a module registers its measures."""

from . import (
    centroid,
    components,
    connectedness,
    determinant,
    gap,
    jump,
    mixture,
    pairwise,
    ranks,
    splits,
    variance,
)

__all__ = [
    "centroid",
    "components",
    "connectedness",
    "determinant",
    "gap",
    "jump",
    "mixture",
    "pairwise",
    "ranks",
    "splits",
    "variance",
]
