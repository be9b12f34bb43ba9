"""What a `Selection` and a `Recommendation` both say of their partitions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ...common.base import Array, Floats
from ...common.files import AnyPath
from ...common.notes import warn_of
from ...query.answers import Wanted, each_wanted
from ...query.findings import Findings
from ...segments.clustering import Clustering, Names
from ...segments.details import row_details
from ...segments.labelling import labelled

if TYPE_CHECKING:
    import os
    from pathlib import Path

    import pandas as pd
    from matplotlib.figure import Figure


class Described:
    """The methods take a `k`, a criterion's name in its place, a `setting` or a `level`."""

    findings: Findings

    def profile(
        self, k: Any = None, *, view: str = "clusters", total: Any = None, **which: Any
    ) -> pd.DataFrame:
        """What each cluster is like, in the data's own units.

        Parameters
        ----------
        k : int, str or list of int, optional
            The number of clusters, or the criterion that picks it. By default, the answer. A list
            sets several partitions side by side.
        view : {"clusters", "stability", "columns", "rules"}
            A row for each cluster, with its description, size, stability, terms, markers, medians
            and shares; or only how firm it is; or a row for each column in each cluster; or one
            for each rule of a short decision tree.
        total : str or list, optional
            Columns, such as revenue, of whose total to give each cluster's share.
        **which
            ``setting=`` or ``level=``, in place of `k`.

        Returns
        -------
        DataFrame
            ``attrs["notes"]`` says what was sampled, and ``attrs["setting"]`` is the swept value.
            Rules also have ``attrs["accuracy"]`` and ``attrs["sql"]``.

        Examples
        --------
        >>> import whichk
        >>> X = np.arange(20.0)[:, None] + np.repeat([[0], [100]], 10, axis=0)
        >>> whichk.select_k(X, [2], criteria=[]).profile()["x1 (median)"].tolist()
        [4.5, 114.5]
        """
        from ...query.frames import profile_frame

        clusterings = list(map(self.findings.clustering, each_wanted(**_named(k) | which)))
        table = profile_frame(clusterings, view, total)
        for clustering in clusterings:
            self.findings.keep_description(clustering)
        return table

    def details(
        self, k: int | str | None = None, *, assign: Any = None, **which: Any
    ) -> pd.DataFrame:
        """Each row's cluster, certainty, second cluster and outlier flag, by the row's id.

        Parameters
        ----------
        k, **which
            The partition, as for `profile`.
        assign : array, DataFrame or path, optional
            New rows to place, instead of the rows that were clustered.

        Returns
        -------
        DataFrame
            In the input's order, with a column ``name`` once clusters are named. It is indexed by
            the rows' ids, or else by their numbers from 1.

        Examples
        --------
        >>> import whichk
        >>> X = np.arange(20.0)[:, None] + np.repeat([[0], [100]], 10, axis=0)
        >>> new = whichk.select_k(X, [2], criteria=[]).details(assign=[[3], [9000]])
        >>> new["cluster"].tolist(), new["outlier"].tolist()
        ([0, 1], [False, True])
        """
        from ...query.frames import frame

        table, notes = labelled(self._clustering(k, **which), True, {}, assign)
        warn_of(notes)
        return frame(table).set_index(next(iter(table)))

    def name(self, names: Names, k: int | str | None = None, **which: Any) -> dict[int | str, str]:
        """Name the clusters, for `details`, `profile`, plots and the report.

        Parameters
        ----------
        names : list or mapping
            A name for each cluster in turn, or for some by their numbers. None takes one away.
        k, **which
            The partition, as for `profile`.

        Returns
        -------
        dict
            All the names that the partition then has. A stored run keeps them in its database.

        Examples
        --------
        >>> import whichk
        >>> whichk.select_k([[0], [1], [10], [11]], [2], criteria=[]).name(["low", "high"])
        {0: 'low', 1: 'high'}
        """
        return self.findings.name(self._clustering(k, **which), names)

    def save(self, path: AnyPath, k: int | str | None = None, **which: Any) -> list[str]:
        """Write a small file that places new rows into these clusters; see `whichk.load`.

        Parameters
        ----------
        path : path
            It ends in ``.whichk``.
        k, **which
            The partition, as for `profile`.

        Returns
        -------
        list of str
            What the file gives away of the rows, if anything. That is also logged.
        """
        from ...segments.saving import save

        source = self.findings.spec["dataset"].get("path")
        warn_of(disclosures := save(self._clustering(k, **which), path, [source]))
        return disclosures

    def plot(self, kind: str = "curves", k: int | str | None = None, **options: Any) -> Figure:
        """A picture of this result.

        Parameters
        ----------
        kind : str
            One of those that `whichk.plot` lists.
        k : int or str, optional
            The number of clusters to show or mark, or the criterion that picks it.
        **options
            Those of `whichk.plot`, such as ``level=`` and ``setting=``.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import whichk
        >>> s = whichk.select_k([[0], [1], [10], [11]], [2], criteria=[])
        >>> s.plot("scatter").savefig("clusters.png")
        """
        from ...report.api import plot

        return plot(kind, self, **_named(k) | options)

    def report(self, path: str | os.PathLike[str], **options: Any) -> Path:
        """Write an HTML report, as one file that works offline.

        Parameters
        ----------
        path : path
        **options
            Those of `whichk.write_report`, such as ``title=`` and ``level=``.

        Returns
        -------
        Path

        Examples
        --------
        >>> import whichk
        >>> s = whichk.select_k([[0], [1], [10], [11]], [2], criteria=[])
        >>> s.report("clusters.html").name
        'clusters.html'
        """
        from ...report.api import write_report

        return write_report(path, self, **options)

    def _repr_html_(self) -> str:
        from ...report.notebook import summary

        return summary(self.findings)

    def _clustering(self, k: int | str | None = None, **which: Any) -> Clustering:
        return self.findings.clustering(Wanted(**_named(k) | which))

    def _stability(self, k: int | str | None = None, **which: Any) -> Floats:
        found = self._clustering(k, **which).description
        values = np.array([each.stability for each in found.clusters], float)
        warn_of([found.stability_note] if np.isnan(values).all() else [])
        return values

    def _certainty_and_outliers(
        self, k: int | str | None = None, **which: Any
    ) -> tuple[Floats, Array]:
        found = row_details(self._clustering(k, **which))
        rows = self.findings.data.preparation.dataset
        certainty, outliers = np.full(rows.input_rows, np.nan), np.zeros(rows.input_rows, bool)
        certainty[rows.kept], outliers[rows.kept] = found.certainty, found.outlier
        return certainty, outliers


def _named(k: int | str | None) -> dict[str, Any]:
    return {"criterion" if isinstance(k, str) else "k": k}
