"""Gaussian mixtures, fitted by EM from a partition."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...common.base import Floats, Labels
from ..distances import aligned, tile
from ..kernels.column_sums import add_products
from ..kernels.compiling import kernel
from ..kernels.lanes import (
    WIDTH,
    add_square,
    filled,
    greater,
    lane_sum,
    load,
    small_exp,
    store,
    where_less,
)

Covariance = Literal["auto", "full", "tied", "diag", "spherical"]

RIDGE = 1e-9  # of a column's variance, so that no covariance is singular
FULL_COLUMNS, ROWS_PER_COLUMN = 30, 10  # beyond these, "auto" means diagonal covariances
FULL_COLUMN_LIMIT = 500  # for full and tied covariances that are asked for by name
NEGLIGIBLE = -12.0  # a component with less than e to this of the best one's density gets no share
LEAST_SHARE = 1e-4  # and a row with less than this in a component does not count towards it


@dataclass(frozen=True)
class Mixture:
    weights: Floats
    means: Floats
    whiteners: Floats  # inverse Cholesky factors; [component, column, 1] if they are diagonal
    parameters: int


@dataclass(frozen=True)
class Fit:
    """A mixture, and how it accounts for some rows."""

    mixture: Mixture
    labels: Labels  # each row's likeliest component
    log_likelihood: float
    doubt: float  # minus the sum of the log probabilities of those labels
    mass: float  # the number of rows, or the sum of their weights

    @property
    def bic(self) -> float:
        """Lower is better."""
        return self.mixture.parameters * math.log(self.mass) - 2 * self.log_likelihood

    @property
    def icl(self) -> float:
        """The integrated completed likelihood (Biernacki, Celeux and Govaert 2000), as `bic`."""
        return self.bic + 2 * self.doubt


class MixtureRows:
    """Rows made ready for EM. Constant columns carry no information, and are left out."""

    def __init__(
        self, points: Floats, covariance: Covariance = "auto", weights: Floats | None = None
    ) -> None:
        self.weights = np.ones(len(points)) if weights is None else weights
        self.mass = float(self.weights.sum())
        self.varying = points.min(axis=0) < points.max(axis=0)
        self.points = np.ascontiguousarray(points[:, self.varying])
        self.n, self.m = self.points.shape
        if covariance == "auto":
            roomy = self.m <= min(FULL_COLUMNS, self.mass / ROWS_PER_COLUMN)
            covariance = "full" if roomy else "diag"
        self.covariance = covariance
        self.diagonal = covariance in ("diag", "spherical")
        self.tiles = tile(self.points)
        self.ridge = RIDGE * self.points.var(axis=0)

    def fit(
        self, labels: Labels, shrinkage: float = 1, iterations: int = 100, tolerance: float = 1e-4
    ) -> Fit:
        """EM from `labels`, until a step gains less than `tolerance` a row.

        Each covariance is drawn towards the pooled one as if by `shrinkage` rows, so that no
        component gains an unbounded likelihood by collapsing on a few rows.
        """
        k = int(labels.max()) + 1
        shares = np.zeros((len(self.tiles), k, WIDTH))
        tiles, lanes = np.divmod(np.arange(self.n), WIDTH)
        shares[tiles, labels, lanes] = self.weights
        origins = np.zeros((k, self.m))
        origins[labels] = self.points
        previous = -math.inf
        for _ in range(iterations + 1):
            mixture = self._maximise(shares, origins, shrinkage)
            fit = _expect(mixture, self.tiles, self.weights, shares)
            if fit.log_likelihood - previous < tolerance * self.mass:
                break
            previous, origins = fit.log_likelihood, mixture.means
        return fit

    def predict(self, mixture: Mixture, points: Floats) -> Labels:
        labels = []
        for block in np.array_split(points, 1 + len(points) // 16_384):
            tiles = tile(np.ascontiguousarray(block[:, self.varying]))
            shares = aligned((len(tiles), len(mixture.weights), WIDTH))
            labels.append(_expect(mixture, tiles, np.ones(len(block)), shares).labels)
        return np.concatenate(labels)

    def _maximise(self, shares: Floats, origins: Floats, shrinkage: float) -> Mixture:
        """The M step. `shares` are the responsibilities, and `origins` lie near the means."""
        k, m = origins.shape
        sizes, shifts = np.full(k, 1e-10), np.zeros((k, m))
        squares = np.zeros((k, m, 1 if self.diagonal else m))
        members = aligned((m + 1, WIDTH))
        members.fill(0)
        _add_moments(self.points, shares, origins, sizes, shifts, squares, members)
        counts = sizes[:, None, None]
        steps = shifts[:, :, None] / counts
        squares -= steps * (shifts[:, :, None] if self.diagonal else shifts[:, None, :])
        pooled = squares.sum(axis=0) / self.mass
        if self.covariance == "tied":
            covariances = pooled[None]
        else:
            covariances = (squares + shrinkage * pooled) / (counts + shrinkage)
        if self.diagonal:
            variances = np.maximum(covariances, 0) + self.ridge[:, None]
            if self.covariance == "spherical":
                variances[:] = variances.mean(axis=1, keepdims=True)
            whiteners = variances**-0.5
        else:
            whiteners = np.zeros(covariances.shape)
            _whiten(covariances, self.ridge, whiteners)
        triangle = m * (m + 1) // 2
        shapes = {"full": k * triangle, "tied": triangle, "diag": k * m, "spherical": k}
        return Mixture(
            sizes / self.mass,
            origins + steps[:, :, 0],
            np.repeat(whiteners, k // len(whiteners), axis=0),
            k - 1 + k * m + shapes[self.covariance],
        )


def _expect(mixture: Mixture, tiles: Floats, weights: Floats, shares: Floats) -> Fit:
    """The E step. It fills `shares[tile, component, lane]` with the weighted responsibilities."""
    whiteners = mixture.whiteners
    scales = whiteners[:, :, 0] if whiteners.shape[2] == 1 else whiteners.diagonal(0, 1, 2)
    constants = np.log(mixture.weights) + np.log(scales / math.sqrt(2 * math.pi)).sum(axis=1)
    labels = np.empty(len(weights), np.int32)
    _log_densities(
        tiles, mixture.means, whiteners, constants, aligned((1, *tiles.shape[1:])), shares
    )
    log_likelihood, doubt = _normalise(shares, weights, labels, np.zeros((3, WIDTH)))
    return Fit(mixture, labels, log_likelihood, doubt, float(weights.sum()))


@kernel
def _whiten(covariances: Floats, ridge: Floats, whiteners: Floats) -> None:
    """Inverse Cholesky factors, a row at a time; LAPACK's overhead would outweigh the work."""
    k, m, _ = covariances.shape
    for c in range(k):
        for a in range(m):
            whiteners[c, a, a], rest = 1, covariances[c, a, a]
            for b in range(a):
                shared = 0.0
                for j in range(b + 1):
                    shared += whiteners[c, b, j] * covariances[c, a, j]
                rest -= shared * shared
                for j in range(b + 1):
                    whiteners[c, a, j] -= shared * whiteners[c, b, j]
            scale = 1 / math.sqrt(max(rest, 0.0) + ridge[a])
            for j in range(a + 1):
                whiteners[c, a, j] *= scale


@kernel
def _log_densities(
    tiles: Floats, means: Floats, whiteners: Floats, constants: Floats, offsets: Floats, out: Floats
) -> None:
    k, m, width = whiteners.shape
    zero = filled(tiles, 0)
    for t in range(len(tiles)):
        for c in range(k):
            total, whitener = zero, whiteners[c]
            for a in range(m):
                offset = load(tiles, (t, a)) - filled(tiles, means[c, a])
                if width < m:
                    total = add_square(total, offset * filled(tiles, whitener[a, 0]))
                else:
                    store(offsets, (0, a), offset)
            # Two rows of the triangle at once; with an odd number, the first goes alone.
            if width == m and m % 2:
                total = add_square(total, load(offsets, (0, 0)) * filled(tiles, whitener[0, 0]))
            for a in range(m % 2, m if width == m else 0, 2):
                first, second = add_products((zero, zero), offsets, 0, whitener, a, 0, a + 2)
                total = add_square(add_square(total, first), second)
            store(out, (t, c), filled(tiles, constants[c]) - total * filled(tiles, 0.5))


@kernel
def _normalise(
    shares: Floats, weights: Floats, labels: Labels, scratch: Floats
) -> tuple[float, float]:
    """Turn log densities into probabilities; return the log likelihood and the doubt."""
    peaks, doubt, k = 0.0, 0.0, shares.shape[1]
    zero, one, least = filled(shares, 0), filled(shares, 1), filled(shares, NEGLIGIBLE)
    for t in range(len(shares)):
        best, peak, total = zero, filled(shares, -np.inf), zero
        for c in range(k):
            best = where_less(peak, load(shares, (t, c)), filled(shares, c), best)
            peak = greater(load(shares, (t, c)), peak)
        for c in range(k):
            excess = load(shares, (t, c)) - peak
            share = where_less(least, excess, small_exp(greater(excess, least)), zero)
            store(shares, (t, c), share)
            total = total + share
        store(scratch, (0,), best)
        store(scratch, (1,), peak)
        store(scratch, (2,), greater(total, one))
        for lane in range(min(WIDTH, len(labels) - t * WIDTH)):
            weight, whole = weights[t * WIDTH + lane], scratch[2, lane]
            labels[t * WIDTH + lane] = scratch[0, lane]
            peaks += weight * scratch[1, lane]
            doubt += weight * math.log(whole) if whole > 1 else 0.0
            scratch[2, lane] = weight / whole
        for c in range(k):
            store(shares, (t, c), load(shares, (t, c)) * load(scratch, (2,)))
    return peaks + doubt, doubt


@kernel
def _add_moments(
    points: Floats,
    shares: Floats,
    origins: Floats,
    sizes: Floats,
    shifts: Floats,
    squares: Floats,
    members: Floats,
) -> None:
    """Moments about `origins`, which lie near the means, so that tight clusters stay accurate.

    Few rows have a share in any one component. Those are gathered into `members`, a tile whose
    last column has their shares.
    """
    (n, m), (k, _, width) = points.shape, squares.shape
    for c in range(k):
        i = 0
        while i < n:
            count = 0
            store(members, (m,), filled(members, 0))
            while i < n and count < WIDTH:
                row, lane = np.uintp(i), np.uintp(count)
                share = shares[np.uintp(i // WIDTH), c, np.uintp(i % WIDTH)]
                if share > LEAST_SHARE:
                    members[m, lane] = share
                    for a in range(m):
                        members[a, lane] = points[row, a] - origins[c, a]
                    count += 1
                i += 1
            sizes[c] += lane_sum(load(members, (m,)))
            for a in range(m):
                weighted = load(members, (m,)) * load(members, (a,))
                shifts[c, a] += lane_sum(weighted)
                for b in range(a + 1) if width == m else range(a, a + 1):  # the lower triangle
                    squares[c, a, min(b, width - 1)] += lane_sum(weighted * load(members, (b,)))
