"""`whichk.plot` and `whichk.write_report`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from ..common.base import InputError, listed, require_known
from ..query.answers import Wanted, each_wanted
from ..query.comparing.selecting import select_runs
from ..query.findings import Findings
from ..query.lookup import one_run
from ..query.sources import sources_of
from ..storage.database import Database
from . import style
from .drawing import draw
from .files import checked_path, write
from .kinds import KINDS, PROJECTIONS
from .pages.html import render
from .pages.run import neighbours, run_page
from .pages.study import study_page
from .pages.study_runs import read_study
from .sources import database_of, findings_in, one_run_of

SMALLEST, LARGEST = 1.5, 60  # inches along a picture's side


def plot(
    kind: str,
    source: Any = None,
    k: int | None = None,
    criterion: str | Sequence[str] | None = None,
    *,
    setting: str | None = None,
    level: int | None = None,
    size: tuple[float, float] | None = None,
    headline: bool = True,
    projection: str = "auto",
    colour: str | None = None,
    **filters: Any,
) -> Figure:
    """Draw one picture of a run, or of many.

    Parameters
    ----------
    kind : str
        Of one partition: ``scatter``, ``silhouettes``, ``series``, ``splits``, ``levels`` or
        ``consensus``. Of one run: ``curves``, ``votes``, ``dendrogram``, ``stability``, ``cdf``
        or ``delta_area``. Of many runs: ``history``, ``solutions``, ``hits``, ``ranks``,
        ``datasets``, ``agreement`` or ``surrogates``. Or ``axioms``.
    source : str, path, Results, Selection or Recommendation, optional
        A database, by default ``$WHICHK_DB`` or ``whichk.db``, or a result that is in hand.
    k, setting, level : optional
        One of them names the partition to show or mark. By default it is the run's answer.
    criterion : str or list of str, optional
        The criteria to show or, for a picture of one partition, the one whose pick it is.
    size : (float, float), optional
        The width and height in inches. Text keeps its size in points.
    headline : bool
        False leaves out the headline and the note under it, as for a paper with its own captions.
    projection : {"auto", "linear", "neighbours"}
        For ``scatter``: the best plane through the rows, or a map that keeps neighbours together.
        ``auto`` takes the map only where it shows the clusters clearly better.
    colour : str, optional
        For ``scatter`` and ``splits``: any column of the data, to colour by in place of clusters.
    **filters
        Those of `Results.picks` and, for their own pictures, the arguments of `Results.compare`
        and `Results.surrogates`.

    Returns
    -------
    matplotlib.figure.Figure
        pyplot does not know of it, so it needs no display and no closing. Its ``get_label()``
        gives the headline and the note, drawn or not.

    Examples
    --------
    >>> import numpy as np, whichk
    >>> X = np.random.default_rng(0).normal(size=(40, 2)) + np.repeat([[0], [9]], 20, axis=0)
    >>> found = whichk.select_k(X, range(2, 5), criteria=["silhouette"])
    >>> figure = plot("curves", found, size=(3.5, 2.5), headline=False)
    >>> figure.get_size_inches().tolist()
    [3.5, 2.5]
    >>> figure.get_label().split(". ")[0]
    'data: k = 2, picked by 1 of 1 criterion'
    """
    require_known("plot", kind, KINDS)
    require_known("projection", projection, PROJECTIONS)
    sides = listed(size)
    fitting = [
        each for each in sides if isinstance(each, Real) and SMALLEST <= float(each) <= LARGEST
    ]
    if size is not None and not len(sides) == len(fitting) == 2:
        raise InputError(
            f"Give a width and a height, each from {SMALLEST} to {LARGEST} inches; not {size!r}."
        )
    wanted = Wanted(k, None, setting, level)
    figure = draw(kind, source, wanted, listed(criterion), projection, colour, **filters)
    return style.framed(figure, (sides[0], sides[1]) if sides else None, headline)


def write_report(
    path: str | os.PathLike[str],
    source: Any = None,
    *,
    title: str | None = None,
    k: int | Sequence[int] | None = None,
    level: int | Sequence[int] | None = None,
    setting: str | Sequence[str] | None = None,
    criterion: str | Sequence[str] | None = None,
    **filters: Any,
) -> Path:
    """Write one HTML file that works offline: the answer, the clusters, the evidence, the methods.

    Parameters
    ----------
    path : str or path
        It ends in ``.html``. A file that is already there is replaced only if it is HTML.
    source : str, path, Results, Selection or Recommendation, optional
        A database, by default ``$WHICHK_DB`` or ``whichk.db``, or a result that is in hand.
    title : str, optional
        By default the name of the dataset or the study.
    k, level, setting : optional
        One of them names the partition of one run to report on. By default it is the run's answer.
        With a list, the report is on the first, and sets them all side by side.
    criterion : str or list of str, optional
        For one run, the criterion whose pick to report on. For many, the criteria to compare.
    **filters
        Those of `Results.picks`, and ``tag``, ``where``, ``since``, ``until`` and ``by`` as in
        `Results.compare`. The report covers all the runs that they leave.

    Returns
    -------
    pathlib.Path
        The file.

    Examples
    --------
    >>> import numpy as np, pathlib, tempfile, whichk
    >>> X = np.random.default_rng(0).normal(size=(40, 2)) + np.repeat([[0], [9]], 20, axis=0)
    >>> found = whichk.select_k(X, range(2, 5), criteria=["silhouette"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = write_report(pathlib.Path(folder, "shop.html"), found, title="Our customers")
    ...     "<h1>2 clusters</h1>" in file.read_text("utf-8")
    True
    """
    target = checked_path(path, ("html", "htm"))
    wanted, names = each_wanted(k=k, setting=setting, level=level), listed(criterion)
    if findings_in(source):
        found = one_run_of(source, **filters)
        page = run_report(found, wanted, names, title)
        return write(target, page, [found.spec["dataset"].get("path")])
    db = database_of(source)
    return write(target, _from_database(db, wanted, names, title, filters), sources_of(db))


def _from_database(
    db: Database, wanted: list[Wanted], names: list[str], title: str | None, filters: dict[str, Any]
) -> bytes:
    by = listed(filters.pop("by", None))
    with db.reading() as connection:
        study = read_study(connection, select_runs(connection, **filters), filters)
    ids = [run.id for run in study.current]
    if wanted != [Wanted()]:
        if by:
            raise InputError("A report on one partition has no groups, so leave out by.")
        return run_report(
            one_run(db, all(each.is_recommended for each in wanted), run=ids), wanted, names, title
        )
    if len(ids) == 1 and len(names) <= 1 and not (by or study.unfinished):
        return run_report(study.load(db, ids[0]), wanted, names, title)
    page = study_page(db, study, {**filters, "criterion": names}, by, title)
    return render("study.html", page=page).encode()


def run_report(found: Findings, wanted: list[Wanted], names: list[str], title: str | None) -> bytes:
    if len(names) > 1:
        raise InputError("A report on one run is about one partition, so give one criterion.")
    first = replace(wanted[0], criterion=next(iter(names), None))
    page = run_page(found, first, title, rivals=wanted[1:] or neighbours(found, first))
    return render("run.html", page=page).encode()
