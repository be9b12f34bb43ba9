"""`whichk.load`, and what it returns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...common.base import NOISE, Array, Floats, Labels
from ...common.files import AnyPath
from ...common.notes import warn_of
from ...segments import saving
from ...segments.clustering import exported
from ...segments.labelling import placed
from ...segments.placing import NewRows, Placer

if TYPE_CHECKING:
    import pandas as pd


class SavedClustering:
    """Clusters from a file, which place new rows as ``whichk labels --assign`` does.

    Rows may come as a DataFrame, an array, a mapping with one row's values, or a file's path.
    Rows that are left out, and drift from the original rows, are logged as warnings.

    Attributes
    ----------
    k : int
    clusters : list
        Their ids, in the order of the columns of `predict_proba`.
    names : dict
        By id, those that they were given.
    features : list of str
        The columns that new rows need.

    Examples
    --------
    >>> select_k([[0], [1], [10], [11]], [2], criteria=[]).save("pairs.whichk")
    []
    >>> load("pairs.whichk").k
    2
    """

    def __init__(self, placer: Placer) -> None:
        self._placer = placer
        self.k, self.clusters, self.features = len(placer.ids), placer.ids, placer.recipe.features
        self.names = {placer.ids[code]: name for code, name in placer.names.items()}

    def __repr__(self) -> str:
        return f"SavedClustering(k={self.k}, names={self.names})"

    def predict(self, X: Any) -> Array:
        """The cluster of each row.

        Parameters
        ----------
        X : DataFrame, array, mapping or path

        Returns
        -------
        ndarray of shape (rows,)
            -1 for noise, and for a row that was left out.
        """
        batch, labels = self._placed(X)
        codes = np.full(batch.rows.input_rows, NOISE)
        codes[batch.rows.kept] = labels
        has_texts = any(isinstance(each, str) for each in self.clusters)
        return np.array(exported(self.clusters, codes), object if has_texts else int)

    def predict_proba(self, X: Any) -> Floats:
        """The probability that each row belongs to each cluster.

        Parameters
        ----------
        X : DataFrame, array, mapping or path

        Returns
        -------
        ndarray of shape (rows, k)
            NaN for a row that was left out.
        """
        batch, labels = self._placed(X)
        found = np.full((batch.rows.input_rows, self.k), np.nan)
        found[batch.rows.kept] = self._placer.probabilities(batch, labels)
        return found

    def details(self, X: Any) -> pd.DataFrame:
        """Each row's cluster, name, certainty, second cluster and outlier flag.

        Parameters
        ----------
        X : DataFrame, array, mapping or path

        Returns
        -------
        DataFrame
            Indexed by the rows' ids, or else by their numbers from 1. ``attrs["notes"]`` has what
            is logged, for a program to act on.
        """
        from ...query.frames import frame, with_notes

        table, notes = placed(self._placer, True, {}, X)
        warn_of(notes)
        return with_notes(frame(table).set_index(next(iter(table))), notes)

    def _placed(self, X: Any) -> tuple[NewRows, Labels]:
        labels = self._placer.assign(batch := self._placer.read(X))
        warn_of([*batch.rows.notes, *self._placer.drift(batch, labels)])
        return batch, labels


def load(path: AnyPath) -> SavedClustering:
    """Read a file that ``whichk save`` or a result's ``save`` wrote. It never runs code.

    Parameters
    ----------
    path : path

    Returns
    -------
    SavedClustering

    Examples
    --------
    >>> select_k([[0], [1], [10], [11]], [2], criteria=[]).save("pairs.whichk")
    []
    >>> load("pairs.whichk").predict([[9], [2]]).tolist()
    [1, 0]
    """
    return SavedClustering(saving.load(path))
