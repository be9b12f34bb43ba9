"""The steps of preprocessing, each declared once: how it is fitted, applied and described."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ...common.base import Array, Floats, Points
from ...common.combinations import Meaningless
from ...common.options import Within
from ...geometry.narrow import widened

Learnt = dict[str, Array]
Positive = Annotated[float, Within(1e-12)]

FITTED_ROWS = 20_000  # the most from which a power is estimated


@dataclass(frozen=True)
class StepKind:
    """`fit(X, **options)` gives the arrays that `apply(X, **arrays)` needs.

    `fit` may be given large data in float32. `apply` is given float64, and treats each row alone.
    """

    name: str
    title: str  # completes "The data were ...", with the options in braces
    apply: Callable[..., Points]
    fit: Callable[..., Learnt] = lambda X: {}


def moments(X: Points) -> tuple[Floats, Floats]:
    """Each column's mean and variance, without a second copy of the data."""
    n, m = X.shape
    mean = X.mean(axis=0, dtype=np.float64)
    if _is_dense(X):
        blocks = np.array_split(X, min(len(X), 1 + X.size // 2**20))
        squares = sum(((block - mean) ** 2).sum(axis=0) for block in blocks)
    else:
        zeros = n - np.bincount(X.indices, minlength=m)
        squares = np.bincount(X.indices, (X.data - mean[X.indices]) ** 2, m) + zeros * mean**2
    return mean, np.asarray(squares) / n


def _fit_scales(X: Points) -> Learnt:
    mean, variance = moments(X)
    # Exact, where a constant's variance is rounding noise.
    spread = widened(X.max(axis=0)) - X.min(axis=0)
    varies = _dense(spread).ravel() > 0
    scale = np.where(varies & (variance > 0), np.sqrt(variance), 1.0)
    return {"centre": mean if _is_dense(X) else np.zeros_like(mean), "scale": scale}


def _standardize(X: Points, centre: Floats, scale: Floats) -> Points:
    if _is_dense(X) or centre.any():
        centred = _dense(X) - centre
        return np.divide(centred, scale, out=centred)
    return _with_data(X, X.data / scale[X.indices])


def _fit_medians(X: Points) -> Learnt:
    return {"centre": _quantiles(X, [0.5])[0]}


def _subtract(X: Points, centre: Floats) -> Points:
    return _dense(X) - centre if centre.any() else X


def _log(X: Points) -> Points:
    _require_amounts(X, "The log step takes log(1 + x) of amounts", "preprocess=yeo_johnson")
    return _each_value(np.log1p, X)


def _fit_cofactor(X: Points, *, cofactor: Positive = 5.0) -> Learnt:
    return {"cofactor": np.array(cofactor)}


def _arcsinh(X: Points, cofactor: Floats) -> Points:
    return _each_value(lambda values: np.arcsinh(values / cofactor), X)


def _fit_powers(X: Points) -> Learnt:
    from scipy.stats import yeojohnson_normmax

    columns = _dense(X[:: 1 + X.shape[0] // FITTED_ROWS]).T
    with np.errstate(all="ignore"):  # the search tries powers that overflow
        # A column of two values has no shape to mend.
        powers = [yeojohnson_normmax(each) if len(np.unique(each)) > 2 else 1 for each in columns]
    # Far beyond these, as for years of birth, all values would be rounded to one.
    fitted = np.clip(np.array(powers, float), -2, 4)
    return {"powers": fitted, **_fit_scales(_power_transform(X, fitted))}


def _power_transform(X: Points, powers: Floats) -> Floats:
    """Yeo and Johnson (2000): Box-Cox of 1 + |x|, with the power 2 - p for negative values."""
    from scipy.special import boxcox1p

    X = _dense(X)
    return np.sign(X) * boxcox1p(np.abs(X), np.where(X < 0, 2 - powers, powers))


def _yeo_johnson(X: Points, powers: Floats, centre: Floats, scale: Floats) -> Points:
    return _standardize(_power_transform(X, powers), centre, scale)


def _fit_limits(X: Points, *, quantile: Annotated[float, Within(0, 0.5)] = 0.01) -> Learnt:
    """The limits for winsorizing."""
    low, high = _quantiles(X, [quantile, 1 - quantile])
    is_erased = low == high  # a rare flag or gene, which would be left with one value
    return {"low": np.where(is_erased, -np.inf, low), "high": np.where(is_erased, np.inf, high)}


def _clip(X: Points, low: Floats, high: Floats) -> Points:
    if _is_dense(X) or (low > 0).any() or (high < 0).any():
        return np.clip(_dense(X), low, high)
    return _with_data(X, np.clip(X.data, low[X.indices], high[X.indices]))


def _unit(X: Points) -> Points:
    squares = np.einsum("ij,ij->i", X, X) if _is_dense(X) else X.multiply(X).sum(axis=1)
    return _divide_rows(X, np.sqrt(squares))


def _fit_total(X: Points, *, total: Positive | None = None) -> Learnt:
    totals = X.sum(axis=1, dtype=np.float64)
    return {"total": np.array(total or np.median(totals[totals != 0] if totals.any() else 1))}


def _library_size(X: Points, total: Floats) -> Points:
    _require_amounts(X, "The library_size step divides counts by their sum", "preprocess=unit")
    return _divide_rows(X, X.sum(axis=1) / total)


def _fit_ranking(X: Points, *, top: Annotated[int, Within(1)] = 2000) -> Learnt:
    return {"kept": np.sort(np.argsort(-moments(X)[1], kind="stable")[:top])}


def _select(X: Points, kept: Array) -> Points:
    return X.take(kept, axis=1) if _is_dense(X) else X[:, kept]


def _fit_axes(X: Points, *, components: Annotated[int, Within(1)] = 10) -> Learnt:
    from ...geometry.projections import pca

    found = pca(X, max(1, min(components, X.shape[1], X.shape[0] - 1)))
    axes = found.axes.T if len(found.squares) else np.eye(X.shape[1], 1)  # all rows are equal
    # An axis has no sign of its own, so its largest loading is made positive.
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(axes.shape[1])])
    return {"centre": found.centre, "axes": np.ascontiguousarray(axes * signs)}


def _project(X: Points, centre: Floats, axes: Floats) -> Points:
    return (X - centre) @ axes if _is_dense(X) else X @ axes - centre @ axes


def _affine(X: Points, centre: Floats, axes: Floats, offset: Floats) -> Points:
    return _project(X, centre, axes) + offset


STEPS = {
    each.name: each
    for each in (
        StepKind("standardize", "standardized", _standardize, _fit_scales),
        StepKind("median_centre", "centred on each column's median", _subtract, _fit_medians),
        StepKind("log", "transformed by log(1 + x)", _log),
        StepKind("arcsinh", "transformed by arcsinh(x / {cofactor:g})", _arcsinh, _fit_cofactor),
        StepKind(
            "yeo_johnson",
            "power-transformed (Yeo and Johnson 2000) and standardized",
            _yeo_johnson,
            _fit_powers,
        ),
        StepKind("clip", "clipped at the {quantile:g} quantile of each tail", _clip, _fit_limits),
        StepKind("unit", "scaled to rows of length 1", _unit),
        StepKind("library_size", "scaled to rows of equal sum", _library_size, _fit_total),
        StepKind(
            "most_variable",
            "reduced to at most {top:,} columns of greatest variance",
            _select,
            _fit_ranking,
        ),
        StepKind(
            "pca", "reduced to at most {components} principal components", _project, _fit_axes
        ),
    )
}
# By the kind of a fitted step. Only a transformer becomes an affine one.
APPLY = {name: each.apply for name, each in STEPS.items()} | {"affine": _affine}


def _is_dense(X: Points) -> bool:
    return isinstance(X, np.ndarray)


def _dense(X: Points) -> Floats:
    return widened(X) if _is_dense(X) else X.toarray()


def _with_data(X: Points, data: Floats) -> Points:
    return type(X)((data, X.indices, X.indptr), shape=X.shape)


def _each_value(function: Callable[[Floats], Floats], X: Points) -> Points:
    """`function` must leave 0 as it is."""
    return function(X) if _is_dense(X) else _with_data(X, function(X.data))


def _divide_rows(X: Points, sizes: Floats) -> Points:
    sizes = np.where(sizes == 0, 1, sizes)
    if _is_dense(X):
        return X / sizes[:, None]
    return _with_data(X, X.data / np.repeat(sizes, np.diff(X.indptr)))


def _quantiles(X: Points, shares: list[float]) -> Floats:
    """[share, column]. Sparse columns are made dense a few at a time."""
    by_column, step = X if _is_dense(X) else X.tocsc(), 1 + 2**22 // X.shape[0]
    blocks = (_dense(by_column[:, start : start + step]) for start in range(0, X.shape[1], step))
    return np.hstack([np.quantile(block, shares, axis=0) for block in blocks])


def _require_amounts(X: Points, what: str, other: str) -> None:
    if (least := (X if _is_dense(X) else X.data).min(initial=0)) < 0:
        raise Meaningless(
            f"{what}, but the data go down to {least:g}. Use {other}, name the columns under "
            "preprocess.columns, or put this step before those that centre the data."
        )
