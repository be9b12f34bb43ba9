"""What reading and preprocessing learnt, for a database that may hold no row of the data."""

from dataclasses import replace

import numpy as np

from ...common.base import Points
from ...geometry.assigning.blurring import EXTREME_ROWS, blurred, blurred_factors
from ..columns.recipe import Recipe, Scales
from .steps import moments
from .transform import Step, Transform

# Stands for a column's range, which one outlier would make far too coarse a step.
RANGE_IN_DEVIATIONS = 2


def blurred_transform(transform: Transform, X: Points) -> Transform:
    """`transform` was fitted on `X`."""
    steps = []
    for step in transform.steps:
        own = X if step.columns is None else X[:, step.columns]
        steps.append(step.unlearnt() if step.identity else _blurred_step(step, own))
        X = step.apply(X) if step.output is None else step.output
    return Transform(tuple(steps))


def _blurred_step(step: Step, X: Points) -> Step:
    learnt, n = dict(step.learnt), X.shape[0]
    deviations = learnt["scale"] if "scale" in learnt else np.sqrt(moments(X)[1])
    for name in learnt.keys() & {"centre", "low", "high"}:
        learnt[name] = blurred(learnt[name], RANGE_IN_DEVIATIONS * deviations, n)
    for name in learnt.keys() & {"scale", "axes", "powers"}:
        learnt[name] = blurred_factors(learnt[name], n)
    return replace(step, learnt=learnt)


def blurred_recipe(recipe: Recipe) -> Recipe:
    """Gower's scales are each column's least and greatest value, which one outlier may all have."""
    if not recipe.gower:
        return recipe
    is_number = np.array([name not in recipe.levels | recipe.circles for name in recipe.features])
    weights = np.array(recipe.gower.weights)
    ranges = np.divide(1 / recipe.width, weights, out=np.zeros_like(weights), where=weights > 0)
    offsets = blurred(recipe.gower.offsets, ranges, EXTREME_ROWS)
    weights = np.where(is_number, blurred_factors(weights, EXTREME_ROWS), weights)
    return replace(recipe, gower=Scales(offsets.tolist(), weights.tolist()))
