"""The jump statistic of rate-distortion theory."""

import math
from typing import Annotated, Any, Literal

import numpy as np

from ...common.base import Score, Undefined
from ...common.options import Within
from ...geometry.scatter import scatter
from ...geometry.space import Space
from ..partition import Partition
from ..registry import register_measure

Power = Annotated[float, Within(0.001)] | Literal["auto", "half"]


@register_measure(
    needs=["means"],
    min_k=1,
    reach=(1, 0),
    range_dependent=True,
    degree=0,
    cost="nm",
    takes_weights=True,
    presets=["default", "survey", "all"],
    source="after Sugar and James 2003",
)
def jump(
    p: Partition, *, power: Power = "auto", covariance: list[Any] | None = None, scaled: bool = True
) -> Score:
    """d(k)^−p − d(k − 1)^−p, where d = W / nm, scaled so that the largest d^−p is 1

    The power p is half the effective dimension (`auto`), m / 2 (`half`) or a number. With a
    `covariance` matrix, W is made of Mahalanobis distances.
    """
    exponent = _exponent(p.sweep.space, power)

    def height(q: Partition) -> float:  # ln d^-p, since d^-p itself overflows on wide data
        return -exponent * q.cached(
            ("ln d", str(covariance)), lambda: _log_distortion(q, covariance)
        )

    before = height(p.coarser) if p.k > 1 else -math.inf
    top = 0.0
    if scaled:
        heights = map(height, p.sweep.partitions({1, p.setting, *p.sweep.ks}))
        top = max(filter(math.isfinite, heights))
    details: dict[str, Any] = {"power": exponent}
    if math.isfinite(height(p)):
        details["log_distortion"] = -height(p) / exponent
    # Splitting off a row divides W by (n - 1) / (n - 2) or more; if that doubles d^-p, so does all.
    if exponent * math.log((p.n - 1) / (p.n - 2)) >= math.log(2):
        details["no_pick"] = (
            f"a power of {exponent:g} on {p.n} rows gives k_max whatever the data; lower the power"
        )
    return Score(math.exp(height(p) - top) - math.exp(before - top), details=details)


def _exponent(space: Space, power: float | str) -> float:
    if power == "auto":
        return space.cached("effective dimension", lambda: effective_dimension(space)) / 2
    return space.m / 2 if power == "half" else float(power)


def effective_dimension(space: Space) -> float:
    """The participation ratio (Σλ)² / Σλ² of the principal variances, rounded up.

    At the full dimension the jumps of pure noise are about equal, so chance would decide. Those
    beyond the fourth therefore count 0.6 each, and a cap of 1.1 ∛n allows for overfitting.
    """
    step = 1 + space.n // (20_000 if space.m <= 100 else 1_000)
    squares = (space if step == 1 else space.take(np.arange(0, space.n, step))).principal_squares
    shares = squares / squares.sum()
    participation = 1 / float(shares @ shares) if len(shares) else 1
    dimension = math.ceil(participation - 1e-6)
    return min(dimension, 4 + 0.6 * (dimension - 4), 1.1 * space.n ** (1 / 3))


def _log_distortion(p: Partition, covariance: list[Any] | None) -> float:
    within = p.within
    if covariance is not None and within:
        try:
            factor = np.linalg.cholesky(np.array(covariance, float).reshape(p.m, p.m))
        except (ValueError, TypeError, np.linalg.LinAlgError):
            raise Undefined(
                f"covariance must be a positive definite {p.m} × {p.m} matrix"
            ) from None
        whitened = (p.space.dense - p.whole.centroids) @ np.linalg.inv(factor).T
        within = float(scatter(whitened, p.labels, p.k, p.weights).squares.sum())
    return math.log(within / (p.mass * p.m)) if within else -math.inf
