"""`whichk.recommend`, and what it returns."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ...common.base import Array, Floats, Points
from ...common.provenance import installed
from ...common.threads import using_threads
from ...datasets import Dataset, Transform
from ...query.findings import Findings
from ...query.summary import RunSummary, described
from ...recommendation import result
from ...recommendation.hints.hints import Hints
from ...recommendation.pipeline import Search
from ...segments.data import ClusteredData
from ...storage.records import in_input_order
from ..execution.recommending import as_record
from ..planning.prepare import prepare, preprocessed
from ..planning.work import LIBRARIES
from ..spec.schema import Spec, settings_of
from .described import Described
from .functions import read_input
from .hints import by_position, from_positions, withdrawn_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Preprocess = Any  # a step's name, a transformer, a list of those, or a spec's mapping


@dataclass(frozen=True)
class Inputs:
    """What a recommendation was made from."""

    spec: Spec
    dataset: Dataset
    transform: Transform
    search: Search
    points: Points | None = None  # what transformers made, so that they are fitted only once


@dataclass(frozen=True, eq=False)
class Recommendation(result.Decision, Described):
    """What `recommend` found: the answer, other levels beside it, and what the clusters are like.

    The clusters are described when first asked for, from the data as they are then. The methods
    take ``level=`` for another of the `levels`, counted from 1.

    Attributes
    ----------
    k : int
        The number of clusters. 1 means that there are none.
    labels : ndarray of shape (rows,)
        Each input row's cluster, from 0, or -1 for a row that was left out.
    confidence : float
        The estimated probability that k is right.
    evidence : str
        The reasons, in a sentence or two.
    notes : tuple of str
        What to know before using the answer.
    levels : tuple of Level
        Up to three materially different partitions, from coarse to fine. One is the answer.
    natural : bool
        False if the data have no clusters, and the answer only segments them.
    alternatives : list of dict
        The runners-up, each with k, clusterer, view and confidence.
    favoured_k : int or None
        The k that the data favour, if the range of k or `min_size` ruled it out.
    repeats : tuple of str
        The columns whose values the clusters only repeat, if they do.
    without : Level or None
        The answer without those columns. Its assigner takes rows without them.
    sample_size : int or None
        The number of rows that the choice was made on, if not all.
    k_min, k_max : int
        The range that was asked for, or else the one that was searched.
    undecided : bool
        True if the rows are too few to tell whether there are clusters, so that the answer is only
        the likeliest split.
    names : dict
        By cluster, the names that known rows give.
    hints, contradicted : dict
        All the hints, and those that the answer goes against, as the arguments of `refine`.
    settled : bool
        Whether more hints would change little.
    certainty : ndarray of shape (rows,)
        The probability that each row is in its cluster; NaN for a row that was left out.
    outliers : ndarray of bool, of shape (rows,)
        The rows that fit no cluster. They keep a label.
    stability : ndarray of shape (k,)
        Each cluster's mean Jaccard index with its best match when resamples are clustered again.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(90, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 30, axis=0)
    >>> r = recommend(X)
    >>> r.k, bool(r.certainty.min() > 0.9), bool(r.stability.min() > 0.9)
    (3, True, True)
    """

    inputs: Inputs = field(repr=False, kw_only=True)

    @cached_property
    def findings(self) -> Findings:  # type: ignore[override]
        spec, dataset = self.inputs.spec, self.inputs.dataset
        kept = result.with_levels(
            self, lambda level: replace(level, labels=level.labels[dataset.kept])
        )
        points, transform = self.inputs.points, self.inputs.transform
        done = None if points is None else (points, transform)
        preparation = prepare(dataset, spec, done=done).record
        summary = RunSummary(
            dataset=dataset.name,
            **described(preparation),
            seed=spec.seed,
            k_min=self.k_min,
            k_max=self.k_max,
            accepted_k=list(dataset.true_k),
            recommendation=as_record(kept, "", dataset.references, 0.0),
        )
        data = ClusteredData(dataset.name, preparation, dataset, bool(spec.dataset.text), spec.jobs)
        data.use(transform)
        libraries = {name: installed(name) for name in LIBRARIES}
        return Findings(summary, data, settings_of(spec), libraries)

    @property
    def certainty(self) -> Floats:
        return self._by_row[0]

    @property
    def outliers(self) -> Array:
        return self._by_row[1]

    @property
    def stability(self) -> Floats:
        return self._stability()

    @cached_property
    def _by_row(self) -> tuple[Floats, Array]:
        return self._certainty_and_outliers()

    @property
    def hints(self) -> dict[str, Any]:
        return by_position(self._hints, self.inputs.dataset)

    @property
    def contradicted(self) -> dict[str, Any]:
        dataset = self.inputs.dataset
        return by_position(self._hints.contradicted_by(self.labels[dataset.kept]), dataset)

    def question(self, skip: Iterable[int] = ()) -> tuple[int, int] | None:
        """The two rows of which it would help most to know whether they are of one kind.

        Parameters
        ----------
        skip : iterable of int, optional
            The positions of rows that you cannot judge.

        Returns
        -------
        tuple of int, or None
            Two positions in the input, from 0. None if no answer is in doubt.

        Examples
        --------
        >>> X = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([0, 3, 6], 30)[:, None]
        >>> len(recommend(X).question())
        2
        """
        kept = self.inputs.dataset.kept
        skipped = np.flatnonzero(np.isin(kept, list(skip))).tolist()
        with using_threads(self.inputs.spec.jobs):
            pairs = self.inputs.search.questions(self._hints, 1, skipped)
        return (int(kept[pairs[0][0]]), int(kept[pairs[0][1]])) if pairs else None

    def refine(
        self,
        same: Iterable[tuple[int, int]] = (),
        different: Iterable[tuple[int, int]] = (),
        known: Any = None,
    ) -> Recommendation:
        """The recommendation with more hints. They are evidence, so some may be wrong.

        Parameters
        ----------
        same, different : iterable of pairs, optional
            Positions in the input, from 0, of two rows that are of one kind, or of two kinds.
        known : mapping or array, optional
            By position, the name of a row's kind, or None to withdraw it; or one for each row,
            with None, NaN or -1 where it is not known. A Series goes by its index. Other kinds may
            exist. Clusters take these names.

        Returns
        -------
        Recommendation
            A new one. It keeps the earlier hints, but for those on the same pairs and rows.

        Examples
        --------
        >>> rng = np.random.default_rng(0)
        >>> X = rng.normal(size=(90, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 30, axis=0)
        >>> recommend(X).refine(known={0: "near", 1: "near", 30: "east", 60: "north"}).names
        {0: 'near', 1: 'east', 2: 'north'}
        """
        more = from_positions(same, different, known, self.inputs.dataset)
        withdrawn = withdrawn_rows(known, self.inputs.dataset)
        kinds = {row: kind for row, kind in self._hints.known.items() if row not in withdrawn}
        return _recommended(self.inputs, replace(self._hints, known=kinds) | more)

    def plot(self, kind: str = "scatter", k: int | str | None = None, **options: Any) -> Figure:
        return super().plot(kind, k, **options)

    plot.__doc__ = Described.plot.__doc__


def recommend(
    X: Any,
    k: Iterable[int] | int | None = None,
    *,
    metric: str = "auto",
    preprocess: Preprocess = "none",
    dataset: Mapping[str, Any] | None = None,
    min_size: float | None = None,
    seed: int = 0,
    model: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
) -> Recommendation:
    """One number of clusters for `X`, with its partition and a confidence.

    Parameters
    ----------
    X : array, DataFrame, sparse matrix, AnnData or path
        The rows, or their distances under ``metric="precomputed"``.
    k : int or iterable of int, optional
        The numbers of clusters to choose from. By default the search is free.
    metric : str, default "auto"
        Euclidean distance, unless the columns are places or answers in words.
    preprocess : str, transformer, list or mapping, default "none"
        Steps such as ``"standardize"``, as in a spec, or scikit-learn-style transformers.
    dataset : mapping, optional
        Column roles and the other ``dataset`` settings of a spec, such as ``{"text": "review"}``.
    min_size : float, optional
        The fewest rows in a cluster or, if below 1, the least share of the rows.
    seed : int, default 0
    model : path, optional
        A file made by ``whichk train``, in place of the model that comes with whichk.
    jobs : int, optional
        The number of threads; by default one for each core.

    Returns
    -------
    Recommendation
        Its labels are in the order of the input's rows, with -1 for rows that were left out.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(90, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 30, axis=0)
    >>> recommend(X).k
    3
    """
    ks: Any = {} if k is None else k if isinstance(k, int | np.integer | range) else list(k)
    settings = {"recommend": True, "k": ks, "seed": seed, "jobs": jobs, "min_size": min_size}
    spec, data = read_input(X, None, dataset, metric, preprocess, None, criteria=[], **settings)
    with using_threads(spec.jobs):
        points, transform = preprocessed(data, spec)
        search = Search.of(
            *(points, spec.metric, spec.k.allowed(), spec.seed, model),
            variables=transform.variables(data.variables),
            graph=data.graph_after(transform),
            weights=data.weights,
            min_size=spec.min_size,
        )
    inputs = Inputs(spec, data, transform, search, points if transform.identities else None)
    return _recommended(inputs, Hints(known=data.known))


def _recommended(inputs: Inputs, hints: Hints) -> Recommendation:
    data = inputs.dataset
    with using_threads(inputs.spec.jobs):
        found = inputs.search.recommend(hints, lambda row: f"position {data.kept[row]}")
    ordered = result.with_levels(
        found, lambda each: replace(each, labels=in_input_order(each.labels, data))
    )
    return Recommendation(**vars(ordered), inputs=inputs)
