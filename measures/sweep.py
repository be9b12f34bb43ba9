"""One run's partitions over k, and the evaluation of measures on them."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

import numpy as np

from ..common.base import NOISE, Labels, Score, Undefined
from ..common.memo import Memo
from ..common.options import resolve_options
from ..common.threads import thread_map
from ..geometry.labels import encode, encode_each
from ..geometry.space import Space
from .external import Contingency, direction
from .partition import Partition
from .registry import Measure, get_measure
from .settings import Setting, Swept, in_order, k_of, name_of

Result = TypeVar("Result")
Classifier = Literal["centroid", "medoid", "neighbour", "dlda", "likeliest"]


@dataclass(frozen=True)
class Method:
    """A clusterer, as measures see it."""

    # fit(space, ks, seed) -> {k: labels from -1 to n}, for ascending ks >= 2; it may skip some.
    # With a ladder it is given the names of settings in place of ks, and answers by name.
    fit: Callable[..., Mapping[Any, Any]]
    classifier: Classifier = "neighbour"  # the one that places new rows as it would
    rotation_invariant: bool = False  # so wide data may be fitted in fewer columns
    resumes: bool = False  # fit takes the partitions already made as a fourth argument
    distance: str | None = None  # its own, if it has one apart from the run's metric
    # For a clusterer with no k: ladder(space, ks, seed) -> the names of the settings to try.
    ladder: Callable[[Space, Sequence[int], int], Sequence[str]] | None = None
    # search(space, ks, seed): the same, whatever settings the user listed.
    search: Callable[[Space, Sequence[int], int], Sequence[str]] | None = None
    # quick(space, ks, seed, starts): as fit, with less effort, for the many fits of resamples.
    quick: Callable[..., Mapping[Any, Any]] | None = None


class Sweep:
    """The partitions of one space by one method, fitted when first asked for.

    ks: the range that criteria choose from.
    labels: partitions that are already known, by setting.
    truth: the classes that external measures compare with. Of several labelings, one in each row,
        they take the best.
    """

    def __init__(
        self,
        space: Space,
        ks: Iterable[int],
        method: Method | None = None,
        seed: int = 0,
        labels: Mapping[Any, Labels] | None = None,
        truth: Labels | None = None,
    ) -> None:
        self.space, self.method, self.seed = space, method, seed
        self.truth = None if truth is None else np.atleast_2d(truth)
        self.ks = sorted(ks)
        self.labels: dict[Setting, Labels] = {1: np.zeros(space.n, np.int32), **(labels or {})}
        # What the measures about to run will ask for, so that shared passes serve them all.
        self.planned: dict[str, set[int]] = {}
        self.current: Sequence[Setting] = self.ks
        self._tried = {each for each in self.labels if isinstance(each, int)}
        self._partitions: dict[Setting, Partition] = {}
        self._by_setting: dict[Hashable, dict[Setting, Any]] = {}
        self._memo = Memo()

    def cached(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        return self._memo.get(key, compute)

    def plan(self, measure: Measure, ks: Iterable[int]) -> set[int]:
        """Announce that `measure` will be evaluated at `ks`. Returns the k that it reads."""
        below, above = measure.reach
        read = {k + step for k in ks for step in range(-below, above + 1)}
        for need in measure.needs:
            self.planned.setdefault(need, set()).update(read)
        return read

    def fit(self, ks: Iterable[int]) -> None:
        missing = sorted(k for k in set(ks) - self._tried if 1 < k <= self.space.n)
        if not missing or self.method is None or self.space.beyond_arithmetic:
            return
        self._tried.update(missing)
        if self.method.ladder:
            self._fit_settings(self.method, self.method.ladder(self.space, missing, self.seed))
        else:
            self._fit_ks(self.method, missing)

    def _fit_ks(self, method: Method, ks: list[int]) -> None:
        # Equal rows belong together, so no more clusters are sought than there are distinct rows.
        distinct = self.space.count_distinct(ks[-1])
        if possible := sorted(k for k in {min(k, distinct) for k in ks} if k not in self.labels):
            known = (self.labels,) if method.resumes else ()
            fits = method.fit(self.space, possible, self.seed, *known)
            self.labels.update({k: encode(fits[k]) for k in possible if k in fits})
        if distinct in self.labels:
            self.labels.update({k: self.labels[distinct] for k in ks if k > distinct})

    def _fit_settings(self, method: Method, names: Sequence[str]) -> None:
        known = set(map(name_of, self.labels))
        if new := [name for name in names if name not in known]:
            for name, fit in method.fit(self.space, new, self.seed).items():
                labels = encode(fit)
                self.labels[Swept(int(labels.max()) + 1, name)] = labels

    def settings(self, ks: Iterable[int]) -> list[Setting]:
        """Every setting that gave one of `ks`, or else that k itself."""
        swept: dict[int, list[Setting]] = {}
        for each in sorted((each for each in self.labels if isinstance(each, Swept)), key=in_order):
            swept.setdefault(each.k, []).append(each)
        found: list[Setting] = []
        for k in sorted(ks):
            if k in self.labels or k not in swept:
                found.append(k)
            found += swept.get(k, [])
        return found

    def partition(self, setting: Setting) -> Partition:
        """The partition of a setting; `Undefined` if there is none.

        A plain k needs exactly k clusters. Of several settings with that k, it means the one with
        the least noise.
        """
        if setting not in self._partitions:
            self._partitions[setting] = self._find(setting)
        if (found := self._partitions[setting].k) != k_of(setting):
            raise Undefined(f"the fit has {found} clusters, not the {setting} asked for")
        return self._partitions[setting]

    def _find(self, setting: Setting) -> Partition:
        if setting not in self.labels:
            self.fit([k_of(setting)])
        if setting in self.labels:
            return Partition(self, self.labels[setting], setting)
        if not (swept := [each for each in self.settings([k_of(setting)]) if each in self.labels]):
            raise Undefined(self._why_missing(k_of(setting)))
        return max(map(self.partition, swept), key=lambda each: each.n)

    def _why_missing(self, k: int) -> str:
        if k > self.space.n:
            return f"there are only {self.space.n} rows"
        if self.method is None:
            return "no such partition was given"
        return "the clusterer gave no partition with that many clusters"

    def partitions(self, settings: Iterable[Setting]) -> list[Partition]:
        """Those of the settings' partitions that exist."""
        settings, found = sorted(settings, key=in_order), []
        self.fit(each for each in settings if isinstance(each, int))
        for setting in settings:
            with suppress(Undefined):
                found.append(self.partition(setting))
        return found

    def refit(
        self, space: Space, settings: Sequence[Setting], seed: int, starts: int | None = None
    ) -> dict[Setting, Labels]:
        """The method's partitions of other data at the same settings, with whatever k they give.

        With `starts`, they are its quick fits, if it has such. A fit that collapses confirms no
        cluster, so it comes back as all noise. Only a k that needs more rows is left out.
        """
        if self.method is None:
            raise Undefined("it refits the clusterer, and only partitions were given")
        wanted: dict[int | str, Setting]
        if self.method.ladder:
            wanted = {s.name: s for s in settings if isinstance(s, Swept) and s.k > 1}
        else:
            wanted = {k: k for k in map(k_of, settings) if 1 < k < space.n}
        if not wanted:
            fits: Mapping[Any, Any] = {}
        elif starts and self.method.quick:
            fits = self.method.quick(space, list(wanted), seed, starts)
        else:
            fits = self.method.fit(space, list(wanted), seed)
        found = dict.fromkeys(wanted.values(), np.full(space.n, NOISE, np.int32))
        if given := [key for key in wanted if key in fits]:
            codes, counts = encode_each([fits[key] for key in given])
            noisy = codes.min() == NOISE
            for key, labels, k in zip(given, codes, counts.tolist()):
                if k > 1 and not (noisy and self._lost_to_noise(wanted[key], labels)):
                    found[wanted[key]] = labels
        return found | {each: np.zeros(space.n, np.int32) for each in settings if k_of(each) == 1}

    def refit_at_k(
        self, space: Space, settings: Sequence[Setting], seed: int
    ) -> dict[Setting, Labels]:
        """The same, but a clusterer with no k takes whichever setting gives the same k there.

        A resolution or a radius means something else on fewer rows, and the one that made a
        partition may lie at the very edge of those that make it.
        """
        if self.method is None or self.method.ladder is None:
            return self.refit(space, settings, seed)
        search, fits, found = self.method.search or self.method.ladder, dict[str, Labels](), {}
        for setting in settings:
            names = [*search(space, [k_of(setting)], seed), str(name_of(setting))]
            if new := [name for name in dict.fromkeys(names) if name not in fits]:
                fits |= {n: encode(fit) for n, fit in self.method.fit(space, new, seed).items()}
            noise = np.mean(self.labels[setting] == NOISE)
            made = [fits[name] for name in names if name in fits]
            # One cluster would match a large one by its size alone.
            parted = [f for f in made if f.max() > 0 and not self._lost_to_noise(setting, f)]
            misfits = [
                (abs(each.max() + 1 - k_of(setting)), abs(np.mean(each == NOISE) - noise))
                for each in parted
            ]
            collapsed = np.full(space.n, NOISE, np.int32)
            found[setting] = parted[misfits.index(min(misfits))] if parted else collapsed
        return found

    def _lost_to_noise(self, setting: Setting, labels: Labels) -> bool:
        """Whether a refit clusters less than half the share of rows that the run's fit does."""
        own = np.mean(self.labels[setting] != NOISE) if setting in self.labels else 1.0
        return bool(np.mean(labels != NOISE) < own / 2)

    def for_every_setting(
        self,
        key: Hashable,
        setting: Setting,
        compute: Callable[[list[Setting]], Mapping[Setting, Result]],
        settings: Iterable[Setting] | None = None,
    ) -> Result:
        """One result of work that is done for many `settings` at once; by default the measure's."""
        results = self._by_setting.setdefault(key, {})
        if setting not in results:
            wanted = {setting, *(self.current if settings is None else settings)}
            missing = sorted(wanted - set(results), key=in_order)
            results.update(dict.fromkeys(missing) | dict(compute(missing)))
        return results[setting]

    def side_by_side(self, key: Hashable, work: Callable[[Partition], object]) -> None:
        """Do `work`, which caches its results, for all the measure's partitions on threads."""

        def attempt(partition: Partition) -> None:
            with suppress(Undefined, ArithmeticError, np.linalg.LinAlgError):  # met again in turn
                work(partition)

        current = self.current
        self.cached((key, *current), lambda: thread_map(attempt, self.partitions(current)[::-1]))


def evaluate(
    sweep: Sweep, measure: Measure | str, ks: Iterable[int] | None = None, **options: Any
) -> dict[Setting, Score]:
    """The measure's score for each setting with one of `ks`, by default the sweep's range."""
    measure = get_measure(measure)
    options = resolve_options(measure.function, options, measure.name)
    ks = sweep.ks if ks is None else sorted(ks)
    sweep.fit(sweep.plan(measure, ks))
    settings = sweep.settings(ks)
    in_domain = range(measure.min_k, sweep.space.n)
    sweep.current = [each for each in settings if k_of(each) in in_domain and each in sweep.labels]
    with np.errstate(all="ignore"):
        return {each: _score(sweep, measure, each, options) for each in settings}


def _score(sweep: Sweep, measure: Measure, setting: Setting, options: Mapping[str, Any]) -> Score:
    if measure.kind != "external" or sweep.truth is None or len(sweep.truth) == 1:
        return _attempt(sweep, measure, setting, options)
    references = range(len(sweep.truth))
    scores = [_attempt(sweep, measure, setting, options, each) for each in references]
    sign = -1 if direction(measure, options) == "lower" else 1
    defined = (each for each in scores if each.value is not None)
    return max(defined, key=lambda each: sign * (each.value or 0), default=scores[0])


def _attempt(
    sweep: Sweep, measure: Measure, setting: Setting, options: Mapping[str, Any], reference: int = 0
) -> Score:
    try:
        result = measure.apply(_subject(sweep, measure, setting, reference), options)
        if isinstance(result, float) and not math.isnan(result):
            return Score(float(result) + 0.0)  # adding 0 turns -0 into 0
        score = result if isinstance(result, Score) else Score(result)
        if result is None:
            raise Undefined("its function returned None")
        if score.value is None or math.isnan(score.value):
            raise Undefined(score.reason or "its formula gives no number here")
    except Undefined as why:
        return Score(None, reason=str(why))
    except (ArithmeticError, np.linalg.LinAlgError) as error:
        return Score(None, reason=f"its arithmetic fails here ({error})")
    se = None if score.se is None or math.isnan(score.se) else float(score.se)
    return replace(score, value=float(score.value) + 0.0, se=se)


def _subject(sweep: Sweep, measure: Measure, setting: Setting, reference: int) -> Any:
    """What the measure is called with, once its domain has been checked."""
    if sweep.space.beyond_arithmetic:
        raise Undefined("the data's spread is too large or too small to square; rescale it")
    if sweep.space.weights is not None and not measure.takes_weights:
        raise Undefined("it cannot take weights")
    if measure.kind == "external":
        return _against_truth(sweep.partition(setting), reference)
    if "means" in measure.needs and not sweep.space.has_means:
        raise Undefined(f"it needs cluster means, which metric={sweep.space.metric} lacks")
    if "coordinates" in measure.needs and not sweep.space.has_coordinates:
        raise Undefined("it needs coordinates, and only distances were given")
    if "k" in measure.needs and sweep.method and sweep.method.ladder:
        raise Undefined("it refits at the same k, and this clusterer is not given a k")
    if (k := k_of(setting)) < measure.min_k:
        raise Undefined(f"it needs at least {measure.min_k} clusters")
    if sweep.space.extent == 0:
        raise Undefined("all rows are equal")
    partition = sweep.partition(setting)
    if partition.n < max(k + measure.spare_rows, measure.min_n):
        raise Undefined(f"{partition.n} rows are too few for it at k = {k}")
    return partition


def _against_truth(partition: Partition, reference: int) -> Contingency:
    """The partition against one of its sweep's labelings. Its noise counts as one more cluster."""
    truth, labels = partition.sweep.truth, partition.all_labels
    if truth is None:
        raise Undefined("the dataset has no labels to compare with")
    return partition.cached(
        ("contingency", reference),
        lambda: Contingency(truth[reference], np.where(labels == NOISE, partition.k, labels)),
    )
