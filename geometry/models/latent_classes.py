"""Latent class models: mixtures within whose classes the variables are independent.

A categorical or ordinal variable has a probability for each of its values, and a numeric one is
Gaussian. A blank leaves its variable out of the row's likelihood.

Both kinds are exponential families. So a row becomes a vector of statistics, a class is the sum
of those over its rows, and each half of an EM step is one matrix product for many starts at once.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...common.base import Array, Floats, Indices, Labels, Points, Undefined
from ..assigning.blurring import blurred
from ..labels import contingency_table
from ..narrow import as_array
from ..sampling import generator, sample_rows
from ..space import DENSE_CELLS, Space
from ..variables import Kind, Variable

STARTS = 40
SEARCH_ROWS = 5_000  # of more rows, a sample decides among the starts
MOST_CODES = 10  # a column of unknown kind with more values than this is taken for numeric
LEAST_VARIANCE = 1e-3  # of a variable's own, so that no class gains without bound by collapsing
# A round's gain in log-likelihood, for each row, at which a start stops; and the winner.
TOLERANCE, FINAL_TOLERANCE = 3e-7, 2e-9
# Successive halving: after so many rounds of three EM steps, this share of the starts goes on,
# or at least one.
HALVING_STAGES = ((3, 1 / 2), (4, 1 / 4), (6, 1 / 6), (30, 0))
FINAL_ROUNDS = 200
FEW_PATTERNS, MOST_PATIENCE = 1_000, 10  # fewer give flat likelihoods and cheap rounds: make more
NEARLY_NONE = 1e-12  # rows, added to every count so that each has a logarithm
BLOCK_CELLS = 1 << 16  # posteriors held at once, so that they stay in the cache

Levelled = list[tuple[Variable, Floats]]  # each with its levels
Numeric = list[tuple[Variable, float, float]]  # each with its least value and its range


class Design:
    """How rows become statistics.

    These are 1, then a flag for each level of each variable that has levels, and for each numeric
    variable whether it is present, its value on a scale from 0 to 1, and the square of that.
    """

    def __init__(self, points: Floats, variables: tuple[Variable, ...]) -> None:
        self.levelled: Levelled = []
        self.numeric: Numeric = []
        floors = []
        for each in variables or _guessed_variables(points):
            values = _values(points, each)
            levels = np.unique(values := values[~np.isnan(values)])
            if len(levels) < 2:
                continue
            if each.kind != "numeric":
                self.levelled.append((each, levels))
                continue
            self.numeric.append((each, levels[0], span := levels[-1] - levels[0]))
            # A narrower Gaussian would give a rounded value a probability above 1.
            rounding = (np.diff(levels).min() / span) ** 2 / (2 * math.pi)
            floors.append(max(LEAST_VARIANCE * np.var(values / span), rounding))
        self.least_variances = np.array(floors)
        counts = [1] + [len(levels) for _, levels in self.levelled]
        self.owners = np.repeat(np.arange(len(counts)), counts)  # of the 1 and the flags
        self.firsts = np.cumsum(counts) - counts

    def parameters(self, k: int) -> int:
        return k - 1 + k * (len(self.owners) - len(self.firsts) + 2 * len(self.numeric))

    def statistics(self, points: Floats) -> Floats:
        """[row, statistic]. A level that the model has not seen counts as a blank."""
        return _statistics(points, self.levelled, self.numeric)

    def coefficients(self, sums: Floats) -> Floats:
        """The M step: from classes' sums of statistics, their log densities' coefficients.

        Both are shaped [start, class, statistic].
        """
        counts, moments = np.split(sums + NEARLY_NONE, [len(self.owners)], axis=2)
        totals = np.add.reduceat(counts, self.firsts, axis=2)
        totals[:, :, 0] = totals[:, :, 0].sum(axis=1, keepdims=True)
        log_shares = np.log(counts / totals[:, :, self.owners])
        if not self.numeric:
            return log_shares
        present, values, squares = np.split(moments, 3, axis=2)
        means = values / present
        variances = np.maximum(squares / present - means**2, self.least_variances)
        constants = -(means**2 / variances + np.log(2 * math.pi * variances)) / 2
        return np.concatenate([log_shares, constants, means / variances, -0.5 / variances], axis=2)


def _statistics(points: Floats, levelled: Levelled, numeric: Numeric) -> Floats:
    flags = [_values(points, each)[:, None] == levels for each, levels in levelled]
    numbers = np.empty((len(points), len(numeric)))
    for j, (each, least, span) in enumerate(numeric):
        numbers[:, j] = (_values(points, each) - least) / span
    present, numbers = ~np.isnan(numbers), np.nan_to_num(numbers)
    return np.hstack([np.ones((len(points), 1)), *flags, present, numbers, numbers**2])


def _guessed_variables(points: Floats) -> list[Variable]:
    def kind(column: Floats) -> Kind:
        return "ordinal" if len(np.unique(column[~np.isnan(column)])) <= MOST_CODES else "numeric"

    return [Variable(str(j), kind(column), j, j + 1) for j, column in enumerate(points.T)]


def _values(points: Floats, variable: Variable) -> Floats:
    """One number for each row: for a category, the position of its level."""
    columns = points[:, variable.columns]
    if variable.kind != "categorical":
        return np.asarray(columns[:, 0], float)
    return np.where(columns.max(axis=1) > 0, columns.argmax(axis=1), np.nan)


class Patterns(NamedTuple):
    """The distinct rows. Surveys of a few items have far fewer of them than respondents."""

    statistics: Floats
    weighted: Floats  # times the number of rows with that pattern, which is thus the first column
    of_rows: Indices

    @property
    def mass(self) -> float:
        """The number of rows, or the sum of their weights."""
        return float(self.weighted[:, 0].sum())


def _patterns(statistics: Floats, weights: Floats) -> Patterns:
    whole_rows = statistics.view(f"V{statistics.strides[0]}").ravel()
    _, firsts, of_rows = np.unique(whole_rows, return_index=True, return_inverse=True)
    counts = np.bincount(of_rows, weights)
    return Patterns(statistics[firsts], statistics[firsts] * counts[:, None], of_rows)


def _expect(coefficients: Floats, statistics: Floats) -> tuple[Floats, Floats]:
    """The E step: posteriors as [start, class, row], and log-likelihoods as [start, row]."""
    starts, k, width = coefficients.shape
    shares = (coefficients.reshape(-1, width) @ statistics.T).reshape(starts, k, -1)
    peaks = shares.max(axis=1, keepdims=True)
    shares -= peaks
    np.exp(np.maximum(shares, -100, out=shares), out=shares)  # underflow is slow
    totals = shares.sum(axis=1, keepdims=True)
    shares *= 1 / totals
    return shares, (peaks + np.log(totals))[:, 0]


@dataclass(frozen=True)
class LatentClasses:
    """A fitted model, with the classes of the rows that it was fitted to."""

    design: Design
    coefficients: Floats  # [class, statistic]
    labels: Labels
    log_likelihood: float  # with each numeric variable on a scale from 0 to 1
    mass: float  # see `Patterns.mass`
    entropy: float  # see `relative_entropy`

    @property
    def parameters(self) -> int:
        return self.design.parameters(len(self.coefficients))

    @property
    def bic(self) -> float:
        """Lower is better."""
        return self.parameters * math.log(self.mass) - 2 * self.log_likelihood

    def posteriors(self, points: Points) -> Floats:
        """[row, class]: the probability of each class, for rows with the space's columns."""
        return _expect(self.coefficients[None], self.design.statistics(as_array(points)))[0][0].T


class _Fitter:
    """EM for one space. Everything named `sums` is shaped [start, class, statistic]."""

    def __init__(self, space: Space) -> None:
        points = space.dense if space.is_sparse else space.points
        self.design = Design(points, space.variables)
        if space.n * len(self.design.owners) > DENSE_CELLS * 4:
            raise Undefined(f"its {len(self.design.owners):,} levels are too many for these rows")
        statistics = self.design.statistics(points)
        self.weights = np.ones(space.n) if space.weights is None else space.weights
        self.all = self.sample = _patterns(statistics, self.weights)
        if len(self.all.statistics) > SEARCH_ROWS:
            some = sample_rows(space.n, SEARCH_ROWS, "latent classes")
            self.sample = _patterns(statistics[some], self.weights[some])

    def from_random_starts(self, k: int, seed: int, starts: int, rough: bool) -> LatentClasses:
        """Each class starts as the whole sample, leaning towards one random row."""
        rng, (statistics, weighted, of_rows) = generator(seed, "latent classes", k), self.sample
        leaders = statistics[rng.choice(of_rows, (starts, k))]
        leanings = rng.uniform(0.1, 0.6, (starts, k, 1))
        sums = (1 - leanings) * weighted.sum(axis=0) + leanings * leaders * self.sample.mass
        sums /= k
        patience = 1 if rough else min(1 + FEW_PATTERNS // len(statistics), MOST_PATIENCE)
        for rounds, share in HALVING_STAGES:
            sums, fits = self._run_em(sums, self.sample, rounds * patience, TOLERANCE / patience**2)
            sums = sums[np.argsort(-fits, kind="stable")[: math.ceil(starts * share) or 1]]
        return self._finished(sums * self.all.mass / self.sample.mass, 0 if rough else FINAL_ROUNDS)

    def from_partition(self, labels: Labels) -> LatentClasses:
        k, (statistics, weighted, of_rows) = int(labels.max()) + 1, self.all
        counts = np.bincount(labels * len(statistics) + of_rows, self.weights, k * len(statistics))
        # A little of every row is in each class, since EM cannot raise a probability from 0.
        sums = 0.98 * counts.reshape(k, -1) @ statistics + 0.02 / k * weighted.sum(axis=0)
        return self._finished(sums[None], FINAL_ROUNDS)

    def _finished(self, sums: Floats, rounds: int) -> LatentClasses:
        sums = self._run_em(sums, self.all, rounds, FINAL_TOLERANCE)[0]
        coefficients = self.design.coefficients(sums)
        [shares], [logs] = _expect(coefficients, self.all.statistics)
        labels = _likeliest(shares)[self.all.of_rows]
        # The classes are numbered as the rows first meet them, like any partition's clusters.
        firsts = np.full(len(shares), len(labels))
        np.minimum.at(firsts, labels, np.arange(len(labels)))
        order = np.argsort(firsts, kind="stable")
        labels = order.argsort().astype(np.int32)[labels]
        counts = self.all.weighted[:, 0]
        figures = float(logs @ counts), self.all.mass, relative_entropy(shares.T, counts)
        return LatentClasses(self.design, coefficients[0, order], labels, *figures)

    def _step(self, sums: Floats, patterns: Patterns) -> tuple[Floats, Floats]:
        """The sums after one EM step, and each start's log-likelihood before it."""
        coefficients, (starts, k, _) = self.design.coefficients(sums), sums.shape
        after, fits = np.zeros(sums.shape), np.zeros(starts)
        size = max(BLOCK_CELLS // (starts * k), 256)
        for first in range(0, len(patterns.statistics), size):
            weighted = patterns.weighted[first : first + size]
            shares, logs = _expect(coefficients, patterns.statistics[first : first + size])
            after += (shares.reshape(starts * k, -1) @ weighted).reshape(sums.shape)
            fits += logs @ weighted[:, 0]
        return after, fits

    def _run_em(
        self, sums: Floats, patterns: Patterns, rounds: int, tolerance: float
    ) -> tuple[Floats, Floats]:
        """EM with an extrapolation after every two steps (SQUAREM; Varadhan and Roland 2008)."""
        sums, fits = sums.copy(), np.full(len(sums), -np.inf)
        active, longest = np.arange(len(sums)), np.full(len(sums), 2.0)
        for _ in range(rounds):
            start = sums[active]
            first, before = self._step(start, patterns)
            second, plain = self._step(first, patterns)
            change, curvature = first - start, second - 2 * first + start
            ratios = (change**2).sum(axis=(1, 2)) / ((curvature**2).sum(axis=(1, 2)) + 1e-300)
            step_lengths = np.sqrt(ratios).clip(1, longest[active])[:, None, None]
            extrapolated = np.maximum(
                start + 2 * step_lengths * change + step_lengths**2 * curvature, second / 10
            )
            third, accelerated = self._step(extrapolated, patterns)
            better = accelerated >= plain
            sums[active] = np.where(better[:, None, None], third, second)
            longest[active] = np.maximum(step_lengths[:, 0, 0] * np.where(better, 4, 0.5), 2)
            previous = np.minimum(fits[active], before)
            fits[active] = np.maximum(plain, accelerated)
            active = active[fits[active] - previous > tolerance * patterns.mass]
            if not len(active):
                break
        return sums, fits


def relative_entropy(posteriors: Floats, weights: Floats | None = None) -> float:
    """From 0, if the rows [row, class] tell nothing of their classes, to 1 if they leave no doubt.

    It is the entropy that Mplus reports (Ramaswamy et al. 1993).
    """
    if (k := posteriors.shape[1]) == 1:
        return 1.0
    doubts = -(posteriors * np.log(posteriors.clip(1e-300))).sum(axis=1)
    return 1 - float(np.average(doubts, weights=weights)) / math.log(k)


def _likeliest(shares: Floats) -> Indices:
    """Each pattern's likeliest class. A class that is nobody's takes the pattern most like it."""
    labels, k = shares.argmax(axis=0), len(shares)
    for empty in np.setdiff1d(np.arange(k), labels):
        spare = np.bincount(labels, minlength=k)[labels] > 1
        if spare.any():
            labels[np.where(spare, shares[empty], -1).argmax()] = empty
    return labels


def _fitter(space: Space) -> _Fitter:
    return space.cached("latent class rows", lambda: _Fitter(space))


def fit_latent_classes(
    space: Space, k: int, seed: int, starts: int = STARTS, *, rough: bool = False
) -> LatentClasses:
    """The likeliest model with `k` classes that EM reaches from random starts.

    A `rough` fit stops once its classes are good enough, which is before its likelihood is.
    """
    starts = starts if k > 1 else 1
    return space.cached(
        ("latent classes", k, seed, starts, rough),
        lambda: _fitter(space).from_random_starts(k, seed, starts, rough),
    )


def refine_latent_classes(space: Space, labels: Labels) -> LatentClasses:
    """The model that EM reaches from a partition without noise."""
    return _fitter(space).from_partition(labels.astype(int))


def class_costs(space: Space, train: Indices, labels: Labels, test: Indices) -> Floats:
    """[class, test row]: less the log-likelihood in each class that `labels` make of `train`."""
    fitter = _fitter(space)
    statistics, _, of_rows = fitter.all
    members = labels == np.arange(labels.max() + 1)[:, None]
    # With one average row more in each class, no answer is impossible in it.
    sums = members @ (known := statistics[of_rows[train]]) + known.mean(axis=0)
    return -fitter.design.coefficients(sums[None])[0] @ statistics[of_rows[test]].T


@dataclass(frozen=True, eq=False)
class ClassModel:
    """A fitted model that places rows into the partition behind it."""

    coefficients: Floats  # [class, statistic]
    labels: Labels  # each class's cluster
    variables: Indices  # of those with levels: start, stop, whether categorical, number of levels
    levels: Floats  # theirs, one after another
    numbers: Floats  # of the numeric ones: start, least value, range

    def probabilities(self, points: Points, k: int) -> Floats:
        """[row, cluster]."""
        starts, stops, are_categories, counts = self.variables.T
        kinds: list[Kind] = ["categorical" if each else "ordinal" for each in are_categories]
        variables = map(Variable, [""] * len(kinds), kinds, starts, stops)
        levelled = list(zip(variables, np.split(self.levels, np.cumsum(counts))))
        numeric = [
            (Variable("", "numeric", int(start), int(start) + 1), least, span)
            for start, least, span in self.numbers
        ]
        statistics = _statistics(as_array(points), levelled, numeric)
        posteriors = _expect(self.coefficients[None], statistics)[0]
        return posteriors[0].T @ (self.labels[:, None] == np.arange(k))

    def assign(self, points: Points) -> Labels:
        return self.probabilities(points, self.labels.max() + 1).argmax(axis=1).astype(np.int32)

    def to_arrays(self) -> dict[str, Array]:
        return {f"class {name}": values for name, values in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "ClassModel | None":
        own = {key[len("class ") :]: arrays[key] for key in arrays if key.startswith("class ")}
        return cls(**own) if own else None


def class_model(space: Space, labels: Labels, blur: bool) -> ClassModel | None:
    """A Gaussian's variance does not bear blurring, so with `blur` there is none of numbers."""
    fit = refine_latent_classes(space, labels)
    design, coefficients, k = fit.design, fit.coefficients, len(fit.coefficients)
    if blur:
        if design.numeric:
            return None
        sizes = np.exp(coefficients[:, :1]) * space.n
        shares = blurred(np.exp(coefficients[:, 1:]), 1, sizes)
        coefficients = np.hstack([coefficients[:, :1], np.log(np.maximum(shares, 0.5 / sizes))])
    shared = contingency_table(fit.labels, labels, min_shape=(k, k))
    places = [(v.start, v.stop, v.kind == "categorical", len(each)) for v, each in design.levelled]
    return ClassModel(
        coefficients,
        shared.argmax(axis=1).astype(np.int32),
        np.array(places, int).reshape(-1, 4),
        np.concatenate([[], *(levels for _, levels in design.levelled)]),
        np.array([(v.start, *scale) for v, *scale in design.numeric]).reshape(-1, 3),
    )
