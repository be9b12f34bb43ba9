"""Finding the arrays that do what a fitted transformer does, if it is an affine map."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np

from ...common.base import Floats, InputError, Points
from ...geometry.narrow import as_array, widened
from .steps import APPLY, Learnt, moments

CHECKED_ROWS, BLOCK_CELLS, MOST_CELLS = 200, 2**22, 2_000_000
TOLERANCE = 1e-8  # of an output column's range
FAR = 100  # in standard deviations, where any clipping or bending shows

Map = Callable[[Floats], Floats]


def affine_form(
    transform: Callable[[Points], Points], X: Points, made: Points
) -> tuple[str, Learnt] | None:
    """The kind and arrays of a step that agrees with `transform`, on `X` and far from it."""

    def mapped(rows: Floats) -> Floats:
        return as_array(transform(rows if is_dense else type(X)(rows)))

    is_dense, (mean, variance) = isinstance(X, np.ndarray), moments(X)
    # Sparse rows stay sparse only if nothing is subtracted from them.
    centre, steps = mean * is_dense, np.where(variance > 0, np.sqrt(variance), 1.0)
    some = slice(None, None, 1 + X.shape[0] // CHECKED_ROWS)
    far = centre + FAR * steps * np.random.default_rng(0).normal(size=(16, len(steps)))
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # these rows are nothing like the data
        try:
            far_images = mapped(far)
            known = [(widened(X[some]), as_array(made[some])), (far, far_images)]
            # An affine map keeps midpoints, which is cheaper to check than its slopes are to find.
            if not _agree(mapped(_midpoints(far)), _midpoints(far_images)):
                return None
            for kind, learnt in _candidates(mapped, centre, steps):
                if all(_agree(as_array(APPLY[kind](x, **learnt)), y) for x, y in known):
                    return kind, learnt
        except InputError:  # an affine map takes any row
            pass
    return None


def _midpoints(rows: Floats) -> Floats:
    first, second = np.split(rows, 2)
    return (first + second) / 2


def _candidates(mapped: Map, centre: Floats, steps: Floats) -> Iterator[tuple[str, Learnt]]:
    """By finite differences: a scale for each column, and then the whole Jacobian."""
    (offset, moved), m = mapped(np.array([centre, centre + steps])), len(centre)
    if len(offset) == m and (moved != offset).all():
        scale = steps / (moved - offset)
        yield "standardize", {"centre": centre - offset * scale, "scale": scale}
    if m * len(offset) <= MOST_CELLS:
        size = max(1, BLOCK_CELLS // m)
        units = (np.eye(min(size, m - start), m, start) for start in range(0, m, size))
        slopes = np.vstack([mapped(centre + steps * each) - offset for each in units])
        yield "affine", {"centre": centre, "axes": slopes / steps[:, None], "offset": offset}


def _agree(found: Floats, wanted: Floats) -> bool:
    slack = TOLERANCE * np.ptp(wanted, axis=0) + 1e-12 * np.abs(wanted).max()
    return bool((np.abs(found - wanted) <= slack).all())
