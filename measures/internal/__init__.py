"""Measures of one partition, from the data alone. Importing a module registers its measures."""

from . import centroid, determinant, gap, jump, pairwise, ranks, splits, variance

__all__ = ["centroid", "determinant", "gap", "jump", "pairwise", "ranks", "splits", "variance"]
