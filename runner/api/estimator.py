"""The recommendation as a scikit-learn estimator."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ...common.base import Floats, InputError, Labels, Points
from ...common.notes import warn_of
from ...common.threads import using_threads
from ...datasets import Dataset, in_order_of, load_like
from ...datasets.matrix import Matrix, as_points
from ...datasets.readers.sources import collected
from ...geometry.metrics import get_metric
from ...recommendation.decision.model import ModelPath
from ...storage.records import in_input_order
from .recommend import Preprocess, recommend

NO_GUESSING = {"features": "*", "id": False, "label": False}


class AutoCluster(ClusterMixin, BaseEstimator):
    """A clusterer that chooses its own method and number of clusters; see `whichk.recommend`.

    A DataFrame is taken as its array: every column is a feature, whatever its name, and must be
    finite. With `dataset` settings, or a metric that takes categories, it is read as a table
    instead, and rows that are left out get the label -1. A file is read as ``whichk run`` reads it.

    Parameters
    ----------
    k, metric, preprocess, dataset, min_size, model
        As for `whichk.recommend`.
    random_state : int or RandomState, default 0
    n_jobs : int, optional
        The number of threads; by default one for each core.

    Attributes
    ----------
    labels_ : ndarray of shape (rows,)
    n_clusters_ : int
    confidence_ : float
        The estimated probability that the number of clusters is right.
    recommendation_ : Recommendation
        All the rest, such as each row's certainty. It holds the training data.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(60, 2)) + np.repeat([[0, 0], [9, 9]], 30, axis=0)
    >>> model = AutoCluster().fit(X)
    >>> model.predict([[8, 8], [1, 0]]).tolist()
    [1, 0]
    >>> model.predict_proba([[8, 8]]).round(2).tolist()
    [[0.0, 1.0]]
    """

    def __init__(
        self,
        k: Iterable[int] | int | None = None,
        *,
        metric: str = "euclidean",
        preprocess: Preprocess = "none",
        dataset: Mapping[str, Any] | None = None,
        min_size: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
        model: ModelPath = None,
        n_jobs: int | None = None,
    ) -> None:
        self.k = k
        self.metric = metric
        self.preprocess = preprocess
        self.dataset = dataset
        self.min_size = min_size
        self.random_state = random_state
        self.model = model
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, *, known: Any = None) -> Self:
        """Choose the number of clusters, and cluster the rows.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or path
        y : None
            Ignored.
        known : mapping or array, optional
            The kinds of a few rows, as for `Recommendation.refine`.

        Returns
        -------
        AutoCluster
            This estimator.
        """
        state = self.random_state
        seed = state.randint(2**31) if isinstance(state, np.random.RandomState) else state or 0
        known = in_order_of(X, known)
        known = known.to_numpy() if hasattr(known, "reindex") else known
        X, roles = self._validated(X, reset=True), dict(self.dataset or {})
        if hasattr(X, "columns"):
            roles = NO_GUESSING | roles
        elif hasattr(self, "feature_names_in_") and isinstance(X, np.ndarray):
            X = Matrix(as_points(X), self.feature_names_in_.tolist())
        given = {
            name: getattr(self, name) for name in ("metric", "preprocess", "min_size", "model")
        }
        found = recommend(X, self.k, dataset=roles, seed=seed, jobs=self.n_jobs, **given)
        if known is not None:
            found = found.refine(known=known)
        self.recommendation_, self.labels_ = found, found.labels
        self.n_clusters_, self.confidence_ = found.k, found.confidence
        return self

    def predict(self, X: Any) -> Labels:
        """The cluster of each new row.

        Parameters
        ----------
        X : array, DataFrame or path
            Rows like those that were fitted or, under ``precomputed``, their distances to them.

        Returns
        -------
        ndarray of shape (rows,)
        """
        data, points = self._new_rows(X)
        with using_threads(None if self.n_jobs == -1 else self.n_jobs):
            labels = self.recommendation_.assigner.assign(points)
        return in_input_order(labels, data) if data else labels

    def predict_proba(self, X: Any) -> Floats:
        """The probability that each new row belongs to each cluster.

        It comes from a mixture fitted to the clusters. The greatest is that of `predict`'s.

        Parameters
        ----------
        X : array, DataFrame or path
            As for `predict`, but not sparse.

        Returns
        -------
        ndarray of shape (rows, clusters)
            NaN for a row that was left out.
        """
        # For sparse rows, scikit-learn's checks would demand a classifier's number of columns.
        if hasattr(X, "tocsr"):
            raise InputError(
                "predict_proba takes no sparse rows. Give X.toarray(), or use "
                "recommendation_.details(assign=X)."
            )
        (data, points), clustering = self._new_rows(X), self.recommendation_.findings.clustering()
        found = np.full((data.input_rows if data else len(points), self.n_clusters_), np.nan)
        if points.shape[0]:
            labels = self.recommendation_.assigner.assign(points)
            found[data.kept if data else slice(None)] = clustering.probabilities(points, labels)
        return found

    def _new_rows(self, X: Any) -> tuple[Dataset | None, Points]:
        """As they were read, unless they are distances, and as they are placed."""
        check_is_fitted(self)
        X, inputs = self._validated(X, reset=False), self.recommendation_.inputs
        if not get_metric(inputs.spec.metric).has_coordinates:
            return None, np.asarray(X, float)
        data = load_like(X, inputs.dataset.recipe)
        warn_of(data.notes)
        return data, inputs.transform.apply(data.X)

    def _validated(self, X: Any, reset: bool) -> Any:
        if isinstance(X, str | os.PathLike):
            return X
        if hasattr(X := collected(X), "columns") and (
            self.dataset or get_metric(self.metric).mixed_columns
        ):
            if reset:  # new rows are matched by their columns' names
                self.n_features_in_ = len(X.columns)
                self.feature_names_in_ = np.array([str(name) for name in X.columns], object)
            return X
        names = list(getattr(X, "columns", ()))
        if len({name for name in names if isinstance(name, str)}) < len(names):
            X = X.to_numpy()  # scikit-learn takes only distinct strings as names
        elif (
            names
            and not reset
            and set(known := getattr(self, "feature_names_in_", [None])) <= set(names)
        ):
            X = X[list(known)]
        try:
            return validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)
        except ValueError as error:
            if not names:
                raise
            raise InputError(
                f"{error}\nAutoCluster takes a DataFrame as its array. Choose the columns first, "
                "give their roles in dataset=, or use whichk.recommend, which sorts them out."
            ) from None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = not get_metric(self.metric).has_coordinates
        return tags
