"""Retrain the recommendation, on generated data or on labelled data of your own."""

from ..recommendation.training import add_arguments, run

__all__ = ["add_arguments", "run"]
