"""`whichk.Results`: the stored results in Python, where every answer is a DataFrame."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..common.base import listed, require_known
from ..common.files import AnyPath
from ..segments.clustering import Clustering, Names
from ..segments.labelling import labelled
from ..storage import managing
from ..storage.database import Database, Target
from ..storage.merging import merge
from ..storage.views import v_axioms, v_levels, v_notes, v_pick_history, v_picks, v_runs, v_scores
from . import listings, statements
from .answers import Wanted, each_wanted
from .comparing import compare
from .findings import Findings
from .frames import NULLABLE, frame, profile_frame, with_notes
from .history import VIEWS as HISTORY_VIEWS
from .history import history
from .lookup import one_run
from .solutions import solutions, table_of
from .sources import sources_of
from .specs import run_spec


class Results:
    """A database of results. Every answer is a DataFrame.

    The methods take filters: `study`, `run`, `dataset`, `preprocess`, `metric`, `clusterer` and
    `seed`, each one value or a list, in which ``*`` and ``?`` are wildcards; `tag`, `since` and
    `until`; and `where`, such as ``"n_rows<500"``, a list of such, or ``{"k.max": 10}``.

    Parameters
    ----------
    db : path or URL, optional
        By default ``WHICHK_DB``, or else ``whichk.db``.
    create : bool, default False
        Make an empty database where there is none, to merge into.

    Examples
    --------
    >>> import whichk
    >>> s = whichk.select_k([[0], [1], [10], [11]], criteria="silhouette", db="tiny.db")
    >>> Results("tiny.db").picks()["k"].tolist()
    [2]
    """

    def __init__(self, db: Target = None, *, create: bool = False) -> None:
        self.db = Database(db, create=create)

    def __repr__(self) -> str:
        return f"Results({self.db.name!r})"

    def picks(
        self, study: Any = None, *, rules: Mapping[str, Any] | None = None, **filters: Any
    ) -> pd.DataFrame:
        """Which k each criterion picks.

        Parameters
        ----------
        study, **filters
            The runs; by default all.
        rules : mapping, optional
            Other rules to apply to the stored values, with no refit, such as ``{"gap": "max"}``.

        Returns
        -------
        DataFrame
            Rows of ``v_picks``.
        """
        return frame(
            listings.for_users(listings.picks(self.db, rules, study=study, **filters)), v_picks
        )

    def pick_history(self, study: Any = None, **filters: Any) -> pd.DataFrame:
        """Every pick that was ever made, with its time, in that order.

        Parameters
        ----------
        study, **filters
            The runs; by default all.

        Returns
        -------
        DataFrame
            Rows of ``v_pick_history``.
        """
        return frame(listings.pick_history(self.db, study=study, **filters), v_pick_history)

    def levels(self, study: Any = None, **filters: Any) -> pd.DataFrame:
        """The levels of each run's recommendation, from coarse to fine.

        Parameters
        ----------
        study, **filters
            The runs; by default all.

        Returns
        -------
        DataFrame
            Rows of ``v_levels``.
        """
        return frame(listings.levels(self.db, study=study, **filters), v_levels)

    def scores(self, study: Any = None, *, details: bool = False, **filters: Any) -> pd.DataFrame:
        """Every stored value.

        Parameters
        ----------
        study, **filters
            The runs; by default all. ``measure`` and ``k`` are filters too.
        details : bool, default False
            Add each value's parts, such as its repeats.

        Returns
        -------
        DataFrame
            Rows of ``v_scores``.
        """
        return frame(listings.scores(self.db, details, study=study, **filters), v_scores)

    def runs(self, study: Any = None, **filters: Any) -> pd.DataFrame:
        """The runs, with their settings and status.

        Parameters
        ----------
        study, **filters
            The runs; by default all.

        Returns
        -------
        DataFrame
            Rows of ``v_runs``, with the ``settings`` in which they differ, ``author`` and ``note``.
        """
        return frame(listings.described_runs(self.db, study=study, **filters), v_runs)

    def studies(self, **filters: Any) -> pd.DataFrame:
        """The studies in the database.

        Parameters
        ----------
        **filters
            The runs to count; by default all.

        Returns
        -------
        DataFrame
            A row for each study.
        """
        return frame(listings.studies(self.db, **filters))

    def labels(
        self, study: Any = None, *, details: bool = False, assign: Any = None, **which: Any
    ) -> pd.DataFrame:
        """One run's partition, in the input's row order.

        Parameters
        ----------
        study : str, optional
        details : bool, default False
            Add each row's certainty, second cluster and outlier flag.
        assign : array, DataFrame or path, optional
            New rows to place, instead of the rows that were clustered.
        **which
            The filters, and one of `k`, `criterion`, `setting` and `level`. By default it is the
            run's answer.

        Returns
        -------
        DataFrame
            Each row's id, its cluster and, once they are named, its cluster's name.

        Examples
        --------
        >>> import whichk
        >>> s = whichk.select_k([[0], [1], [10], [11]], [2], criteria=[], db="pairs.db")
        >>> Results("pairs.db").labels(assign=[[9], [2]])["cluster"].tolist()
        [1, 0]
        """
        clustering = self._clustering(study, which, assign is not None)[1]
        table, notes = labelled(clustering, details, {}, assign)
        return with_notes(frame(table), notes)

    def profile(
        self,
        study: Any = None,
        *,
        view: str = "clusters",
        total: Any = None,
        keep: bool = False,
        **which: Any,
    ) -> pd.DataFrame:
        """What each cluster of one partition is like, in the data's own units.

        Parameters
        ----------
        study, **which
            The partition, as for `labels`. A list, such as ``k=[3, 5]``, sets several side by side.
        view : {"clusters", "stability", "columns", "rules"}
            A row for each cluster with all that is known of it, or with only how firm it is; a
            row for each column in each cluster; or one for each rule of a short decision tree.
        total : str or list, optional
            Columns, such as revenue, of whose total to give each cluster's share.
        keep : bool, default False
            Store the description, for ``v_clusters`` and later use.

        Returns
        -------
        DataFrame
            ``attrs["notes"]`` says what was sampled, and what is missing. Rules also have
            ``attrs["accuracy"]`` and ``attrs["sql"]``.

        Examples
        --------
        >>> import whichk
        >>> s = whichk.select_k([[0], [1], [10], [11]], [2], criteria=[], db="pairs.db")
        >>> Results("pairs.db").profile()["size"].tolist()
        [2, 2]
        """
        wanted = each_wanted(**{name: which.pop(name, None) for name in vars(Wanted())})
        found = one_run(self.db, all(each.is_recommended for each in wanted), study=study, **which)
        clusterings = list(map(found.clustering, wanted))
        for clustering in clusterings if keep else ():
            found.keep_description(clustering)
        return profile_frame(clusterings, view, total)

    def save(self, path: AnyPath, study: Any = None, **which: Any) -> list[str]:
        """Write one partition as a file that places new rows; see `whichk.load`.

        Parameters
        ----------
        path : path
            It ends in ``.whichk``.
        study, **which
            The partition, as for `labels`.

        Returns
        -------
        list of str
            What the file gives away of the rows, if anything.
        """
        from ..segments.saving import save

        return save(self._clustering(study, which, True)[1], path, sources_of(self.db))

    def name(self, names: Names, study: Any = None, **which: Any) -> dict[int | str, str]:
        """Name the clusters of one partition, for its labels, profile, plots and report.

        Parameters
        ----------
        names : list or mapping
            A name for each cluster in turn, or for some by their numbers. None takes one away.
        study, **which
            The partition, as for `labels`.

        Returns
        -------
        dict
            All the names that the partition then has.

        Examples
        --------
        >>> import whichk
        >>> s = whichk.select_k([[0], [1], [10], [11]], [2], criteria=[], db="pairs.db")
        >>> Results("pairs.db").name({1: "high"})
        {1: 'high'}
        """
        found, clustering = self._clustering(study, which)
        return found.name(clustering, names)

    def _clustering(
        self, study: Any, which: dict[str, Any], for_new_rows: bool = False
    ) -> tuple[Findings, Clustering]:
        wanted = Wanted(**{name: which.pop(name, None) for name in vars(Wanted())})
        found = one_run(self.db, wanted.is_recommended, for_new_rows, study=study, **which)
        return found, found.clustering(wanted)

    def compare(self, study: Any = None, *, view: str = "criteria", **choices: Any) -> pd.DataFrame:
        """Criteria against each other, on the runs that they share.

        Parameters
        ----------
        study : str or list, optional
        view : {"criteria", "agreement", "ranks", "datasets", "factors"}
            What gets a row.
        **choices
            The filters, ``criterion``, ``tag``, ``since``, ``until``, ``by="clusterer"``,
            ``where={"k.max": 10}``, and ``against="silhouette"`` to test one against its rivals.
            ``success`` is "true_k", "best_partition" or "adjusted_rand".

        Returns
        -------
        DataFrame
            ``attrs["notes"]`` says which runs were compared.
        """
        found = compare(self.db, view, study=study, **choices)
        table = frame(found.records, keys=[key for key in found.by if key != "true_k"])
        figures = table.columns.difference([*found.by, *NULLABLE, "accepted_k"])
        empty = [name for name in figures if table[name].isna().all()]
        return with_notes(table.astype(dict.fromkeys(empty, "float64")), found.notes)

    def solutions(
        self, study: Any = None, *, view: str = "solutions", **choices: Any
    ) -> pd.DataFrame:
        """The distinct partitions that the runs pick for each dataset, best first.

        Parameters
        ----------
        study : str or list, optional
        view : {"solutions", "choices"}
            A row for each solution, or for each varied setting with its ``importance``.
        **choices
            The filters, and ``criterion`` to count only some criteria's picks.

        Returns
        -------
        DataFrame
            ``attrs["notes"]`` says how they were ranked, and what was left out.
        """
        records, notes = table_of(solutions(self.db, study=study, **choices), view)
        return with_notes(frame(records), notes)

    def history(self, dataset: Any = None, *, view: str = "picks", **choices: Any) -> pd.DataFrame:
        """What changed between the versions of a dataset.

        Parameters
        ----------
        dataset : str, optional
            Its name.
        view : {"picks", "versions", "shares", "profiles", "clusters"}
            How the picks moved; the versions themselves; each cluster's share, or its medians, in
            each version; or where each cluster's rows went.
        **choices
            The filters, and the ``k`` or ``criterion`` whose clusters are followed.

        Returns
        -------
        DataFrame
        """
        require_known("view", view, HISTORY_VIEWS)
        found = history(self.db, dataset, [view], **choices)
        return with_notes(frame(getattr(found, view)), found.notes)

    def spec(self, run: int) -> dict[str, Any]:
        """The settings that reproduce a run.

        Parameters
        ----------
        run : int
            Its ``run_id``.

        Returns
        -------
        dict
            As ``whichk show`` prints them.
        """
        return run_spec(self.db, int(run))[0]

    def surrogates(self, study: Any = None, **arguments: Any) -> pd.DataFrame:
        """Which internal measure tracks an external one.

        Parameters
        ----------
        study : str or list, optional
        **arguments
            The filters, and the options of ``whichk surrogates``: ``view``, ``external``,
            ``method``, ``floor``, ``by`` and ``against``.

        Returns
        -------
        DataFrame
        """
        from .surrogates import surrogates

        return frame(surrogates(self.db, study=study, **arguments))

    def tag(self, study: str, *tags: str, remove: bool = False) -> list[str]:
        """Add tags to a study, or remove them.

        Parameters
        ----------
        study : str
        *tags : str
        remove : bool, default False

        Returns
        -------
        list of str
            All the tags that the study then has.
        """
        return managing.tag(self.db, study, [t for each in tags for t in listed(each)], remove)

    def note(self, text: str, study: str | None = None, *, run: int | None = None) -> pd.DataFrame:
        """Write a note on a study or a run.

        Parameters
        ----------
        text : str
        study : str, optional
        run : int, optional
            In place of `study`.

        Returns
        -------
        DataFrame
            All the notes that it then has, as from `notes`.
        """
        managing.add_note(self.db, text, study, run)
        return self.notes(study, run=run)

    def notes(self, study: Any = None, **filters: Any) -> pd.DataFrame:
        """The notes on some runs and on their studies.

        Parameters
        ----------
        study, **filters
            The runs; by default all.

        Returns
        -------
        DataFrame
            Rows of ``v_notes``.
        """
        return frame(listings.notes(self.db, study=study, **filters), v_notes)

    def diff(self, a: int, b: int) -> pd.DataFrame:
        """What differs between two runs: their specs, data, picks and partitions.

        Parameters
        ----------
        a, b : int
            Their ``run_id``.

        Returns
        -------
        DataFrame
            A row for each difference, and for each pair of partitions with its ``adjusted_rand``.
        """
        from .diff import diff

        records, notes = diff(self.db, int(a), int(b))
        return with_notes(frame(records), notes)

    def delete(self, *studies: str, run: Any = None) -> dict[str, int]:
        """Remove studies or runs without asking, with the work and stored data that no other uses.

        Parameters
        ----------
        *studies : str
        run : int or list, optional
            In place of `studies`.

        Returns
        -------
        dict
            How many studies, runs, sweeps and datasets went.
        """
        return managing.remove(self.db, [s for each in studies for s in listed(each)], run)

    def merge(self, source: Target, study: Any = None) -> dict[str, int]:
        """Copy in another database's studies.

        Parameters
        ----------
        source : path or URL
            It is only read.
        study : str or list, optional
            By default all.

        Returns
        -------
        dict
            How many studies, runs, picks, scores and verdicts were new.
        """
        return merge(self.db, source, study)

    def axioms(self, measure: Any = None) -> pd.DataFrame:
        """The stored verdicts of `check_axioms`.

        Parameters
        ----------
        measure : str or list, optional
            By default all.

        Returns
        -------
        DataFrame
            Rows of ``v_axioms``.
        """
        return frame(listings.axioms(self.db, measure), v_axioms)

    def sql(self, statement: str, *, write: bool = False) -> pd.DataFrame:
        """The result of one SQL statement.

        Parameters
        ----------
        statement : str
        write : bool, default False
            Whether it may change the database.

        Returns
        -------
        DataFrame
        """
        names, rows = statements.sql(self.db, statement, write)
        return pd.DataFrame.from_records(rows, columns=names, coerce_float=True)
