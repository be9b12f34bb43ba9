"""Measures of how well a k survives resampling. Importing a module registers its measures."""

from . import consensus, prediction, subsamples

__all__ = ["consensus", "prediction", "subsamples"]
