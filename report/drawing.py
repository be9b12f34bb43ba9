"""Finding what each kind of picture is drawn from, and drawing it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..common.base import InputError, listed
from ..common.wording import listing
from ..query import listings
from ..query.answers import GIVEN, Answer, Wanted
from ..query.comparing import Comparison, compare
from ..query.findings import Findings
from ..query.history import history
from ..query.replicates import replicates
from ..query.solutions import solutions
from ..query.surrogates import surrogates
from ..storage.records import RunRecord
from .consensus import matrix_at
from .kinds import COLOURED
from .plots import clusters, comparison, consensus, curves, measures, splits, stability
from .plots.dendrogram import dendrogram
from .plots.history import history as plot_history
from .plots.mean_curves import mean_curves
from .plots.series import series
from .plots.solutions import solutions as plot_solutions
from .sources import database_of, findings_in, one_run_of, swept_run
from .style import Picture

MOST_VERSIONS = 100  # the last ones, in a picture of a history
_OF_CRITERIA: dict[str, Callable[[RunRecord, Answer, list[str]], Picture]] = {
    "curves": curves.curves,
    "votes": curves.votes,
    "stability": stability.stability,
}
_OF_EVERY_CONSENSUS = {"cdf": consensus.cdf, "delta_area": consensus.delta_area}
_OF_A_VIEW: dict[str, tuple[str, Callable[[Comparison], Picture]]] = {
    "hits": ("criteria", comparison.hit_rates),
    "ranks": ("ranks", comparison.ranks),
    "datasets": ("datasets", comparison.against_datasets),
    "agreement": ("agreement", comparison.agreement),
}
_OF_MANY_RUNS = (*_OF_A_VIEW, "solutions", "surrogates", "axioms")
# Runs that share a recommendation give these alike, so the filters may leave several.
_WHATEVER_THE_CLUSTERER = ("scatter", "silhouettes", "series", "levels")


def draw(
    kind: str,
    source: Any,
    wanted: Wanted,
    names: list[str],
    projection: str,
    colour: str | None,
    **filters: Any,
) -> Picture:
    """`names` are criteria: those to show or, in a picture of one partition, the one that picks."""
    if projection != "auto" and kind != "scatter":
        raise InputError(f"Only the plot scatter has a projection, so leave it out of {kind}.")
    if colour and kind not in COLOURED:
        raise InputError(f"Only the plots {listing(COLOURED)} take a colour, not {kind}.")
    if kind == "history":
        return _history(source, wanted, names, filters)
    if kind in _OF_MANY_RUNS:
        return _of_many_runs(kind, source, wanted, names, filters)
    may_average = kind == "curves" and not findings_in(source)
    if may_average and (seeds := replicates(database_of(source), **filters)):
        marked = [_marked(each, wanted) for each in seeds]
        return mean_curves(list(map(swept_run, seeds)), marked, names)
    if kind in _OF_CRITERIA:
        found = one_run_of(source, **filters)
        return _OF_CRITERIA[kind](swept_run(found), _marked(found, wanted), names)
    if len(names) > 1:
        raise InputError(f"The plot {kind} shows one partition, so give one criterion.")
    wanted = replace(wanted, criterion=next(iter(names), None))
    found = one_run_of(source, wanted.is_recommended and kind in _WHATEVER_THE_CLUSTERER, **filters)
    if kind in _OF_EVERY_CONSENSUS:
        return _OF_EVERY_CONSENSUS[kind](swept_run(found), _marked(found, wanted))
    if kind == "consensus":
        return consensus.heat_map(*matrix_at(found, wanted))
    if kind == "dendrogram":
        return dendrogram(found, wanted)
    clustering = found.clustering(wanted)
    return {
        "scatter": lambda: clusters.scatter(clustering, projection, colour=colour),
        "splits": lambda: splits.splits(found, clustering, colour),
        "levels": lambda: splits.levels(found, clustering),
        "series": lambda: series(clustering),
        "silhouettes": lambda: clusters.silhouettes(clustering),
    }[kind]()


def _history(source: Any, wanted: Wanted, names: list[str], filters: dict[str, Any]) -> Picture:
    if findings_in(source):
        raise InputError("The plot history is drawn from a database. Give its path or a Results.")
    if wanted.setting or wanted.level or len(names) > 1 or listed(filters.pop("by", None)):
        raise InputError("The plot history follows the answer, one k or one criterion's pick.")
    filters |= {"k": wanted.k, "criterion": next(iter(names), None)}
    views, most = ("shares", "profiles"), (1, MOST_VERSIONS)
    return plot_history(history(database_of(source), views=views, most=most, **filters))


def _marked(found: Findings, wanted: Wanted) -> Answer:
    """What a picture of every k puts a band behind. That needs no stored partition."""
    return found.answer(wanted) if wanted.k is None else Answer(wanted.k, GIVEN)


def _of_many_runs(
    kind: str, source: Any, wanted: Wanted, names: list[str], filters: dict[str, Any]
) -> Picture:
    if findings_in(source):
        raise InputError(f"The plot {kind} is drawn from a database. Give its path or a Results.")
    if given := [name for name, value in vars(wanted).items() if value is not None]:
        raise InputError(f"The plot {kind} is about every k, so leave {given[0]} out.")
    db = database_of(source)
    if kind == "axioms":
        if given := [name for name, value in filters.items() if listed(value)]:
            raise InputError(f"Verdicts belong to no {given[0]}. Choose measures with criterion.")
        return measures.axioms(listings.axioms(db, names or None))
    if kind == "surrogates":
        return measures.surrogates(surrogates(db, "correlations", **filters), names)
    if kind == "solutions":
        if listed(filters.pop("by", None)):
            raise InputError("The plot solutions has no groups, so leave out by.")
        if len(each := solutions(db, names, **filters)) > 1:
            datasets = listing([one.dataset for one in each])
            raise InputError(f"The plot solutions is of one dataset. These runs have {datasets}.")
        return plot_solutions(each[0])
    view, picture = _OF_A_VIEW[kind]
    found = compare(db, view, criterion=names, **filters)
    if found.by and kind != "hits":
        raise InputError(f"The plot {kind} has no groups. Leave out by, or plot hits.")
    return picture(found)
