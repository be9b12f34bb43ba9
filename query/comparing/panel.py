"""Stored picks as matrices with a row for each run and a column for each criterion."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from ...common.base import Array, Floats, Indices, InputError, require_known
from ...storage.records import accepted_ks
from ..listings import Records
from .success import ADJUSTED_RAND, BEST_PARTITION, TRUE_K, Success

# What `Panel.picks` holds about each pick. `span` is how many k it chose among, and 0 where the
# criterion was not run; a figure that is missing, such as the k of a no-pick, is NaN.
PICK = np.dtype([(name, float) for name in ("span", "k", "seconds", "adjusted_rand")])
_COMMON_SETS = 40  # how many of the runs' sets of criteria are searched for the largest block
_TIED = 1e-12  # adjusted Rand indices this close differ only by rounding


@dataclass(frozen=True)
class Panel:
    runs: Records
    names: list[str]
    criteria: list[str]  # the names, made distinct
    picks: Array
    best: Floats  # each run's highest adjusted Rand
    success: Success = TRUE_K

    @property
    def k(self) -> Floats:
        return self.picks["k"]

    @cached_property
    def present(self) -> Array:
        return self.picks["span"] > 0

    @cached_property
    def datasets(self) -> Indices:
        return codes(run["unit"] for run in self.runs)

    @cached_property
    def accepted(self) -> Floats:
        """Each run's accepted k, padded with infinity."""
        texts = [run["accepted_k"] for run in self.runs]
        lists = list(map(accepted_ks, dict.fromkeys(texts)))
        width = max(1, *map(len, lists))
        return np.array([ks + [np.inf] * (width - len(ks)) for ks in lists])[codes(texts)]

    @cached_property
    def labelled(self) -> Array:
        return np.isfinite(self.accepted[:, 0])

    @cached_property
    def errors(self) -> Floats:
        """Each pick less the nearest accepted k; of two equally near, the one listed first."""
        errors = self.k - self.accepted[:, :1]
        for accepted in self.accepted.T[1:]:
            other = self.k - accepted[:, None]
            errors = np.where(np.abs(other) < np.abs(errors), other, errors)
        return np.where(self.labelled[:, None], errors, np.nan)

    @cached_property
    def hits(self) -> Floats:
        """1 or 0, and NaN where the run cannot tell."""
        if self.success is BEST_PARTITION:
            # Where nothing beats chance, as when the true k = 1 was not tried, all would tie.
            least = np.maximum(self.best - _TIED, _TIED)
            is_best = self.picks["adjusted_rand"] >= least[:, None]
            return np.where(self.judged[:, None], is_best, np.nan)
        return np.where(self.labelled[:, None], self.errors == 0, np.nan)

    @cached_property
    def judged(self) -> Array:
        """The runs that have what their success is told by."""
        return self.labelled if self.success is TRUE_K else ~np.isnan(self.best)

    @property
    def scores(self) -> Floats:
        """Each pick's success, which ranks and tests go by."""
        return self.adjusted_rand if self.success is ADJUSTED_RAND else self.hits

    @cached_property
    def adjusted_rand(self) -> Floats:
        """That of the picked partition. A no-pick scores 0, as chance would."""
        scored = np.where(np.isnan(self.k), 0, self.picks["adjusted_rand"])
        return np.where(np.isnan(self.best)[:, None], np.nan, scored)

    def rows(self, places: Iterable[int]) -> Panel:
        places = list(places)
        runs = [self.runs[place] for place in places]
        return replace(self, runs=runs, picks=self.picks[places], best=self.best[places])

    def columns(self, kept: Array) -> Panel:
        places = np.flatnonzero(kept)
        names, criteria = ([each[p] for p in places] for each in (self.names, self.criteria))
        return replace(self, names=names, criteria=criteria, picks=self.picks[:, places])

    def choices(self, wanted: Sequence[str] = ()) -> Panel:
        """The picks of the `wanted` criteria, by default all, that had more than one k to go by."""
        for name in wanted:
            require_known("criterion", name, self.names + self.criteria)
        kept = [not wanted or bool({*pair} & {*wanted}) for pair in zip(self.names, self.criteria)]
        panel = self.columns(np.array(kept))
        panel.picks["span"][panel.picks["span"] == 1] = 0
        if not panel.present.any():
            raise InputError("These runs hold no choice of k. Run criteria over a range of k.")
        return panel

    def counted_once(self, places: Sequence[int]) -> Panel:
        """A row for each sweep. Of a criterion's picks the widest range stands, then the last."""
        sweeps = np.array([self.runs[place]["sweep_id"] for place in places])
        order = np.asarray(places)[np.argsort(sweeps, kind="stable")]
        starts = np.flatnonzero(np.diff(np.sort(sweeps), prepend=-1))

        def winners(merit: Array) -> Indices:
            """For each sweep and column, the place of the greatest merit; of equals, the last."""
            ranked = merit[order].astype(int) * len(self.runs) + order[:, None]
            return np.maximum.reduceat(ranked, starts) % len(self.runs)

        picks = np.take_along_axis(self.picks, winners(self.picks["span"]), 0)
        runs = [self.runs[place] for place in winners(self.labelled[:, None])[:, 0]]
        best = np.fmax.reduceat(self.best[order], starts)
        panel = replace(self, runs=runs, picks=picks, best=best)
        return panel.columns(panel.present.sum(0) > 0)

    def shared(self, may_leave_out: bool) -> Panel:
        """The runs that have every criterion; failing any, the largest block if criteria may go."""
        complete = self.present.all(1) & self.present.any(1)
        if complete.any() or not may_leave_out or not self.criteria:
            return self.rows(np.flatnonzero(complete))
        return self.columns(self.largest_block()).shared(False)

    def largest_block(self) -> Array:
        """The criteria with the most picks on the runs that they share; if possible, several."""
        counted = Counter(row.tobytes() for row in self.present)
        sets = np.array([np.frombuffer(each, bool) for each, _ in counted.most_common()])
        counts = np.array([count for _, count in counted.most_common()])
        common = sets[:_COMMON_SETS]
        everywhere = np.logical_and.reduce(sets[sets.any(1)])
        candidates = [*common, everywhere, *(a & b for a, b in combinations(common, 2))]
        return max(
            candidates,
            key=lambda kept: (kept.sum() > 1, kept.sum() * counts[sets[:, kept].all(1)].sum()),
        )


def codes(values: Iterable[Hashable]) -> Indices:
    """Whole numbers from 0, in order of first appearance."""
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], dtype=int)
