"""Consensus clustering as tables, from what the criterion pac stored."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..common.base import InputError, Score, require_known
from ..common.wording import series
from ..measures.settings import Setting, as_setting, in_order, k_of, name_of
from ..measures.stability.consensus_details import Consensus
from ..query.answers import GIVEN, Answer, Wanted
from ..query.findings import Findings
from ..segments.clustering import Clustering
from ..segments.labelling import label_table
from ..storage.records import RunRecord
from .sources import one_run_of, swept_run

if TYPE_CHECKING:
    import pandas as pd

Table = dict[str, list[Any]]  # by column
VIEWS = ("rows", "clusters", "k")


@dataclass(frozen=True)
class Resampled:
    """One partition's consensus matrix, as it was stored."""

    setting: Setting
    score: Score
    details: dict[str, Any]

    @property
    def pac(self) -> float:
        return self.details["pac"]

    @property
    def is_whole(self) -> bool:
        """Version 0.1.0 kept only PAC and a corner of the matrix."""
        return "cdf" in self.details

    @property
    def consensus(self) -> Consensus:
        if not self.is_whole:
            raise InputError(
                "An older whichk stored too little of this run's consensus matrices. Run it again."
            )
        return Consensus.from_details(self.details)


def stored_matrices(run: RunRecord) -> dict[Setting, Resampled]:
    """By setting, in the order of k. Of several curves that have them, the last stored counts."""
    for curve in reversed(run.curves):
        low, high = run.span(curve)
        found = {
            setting: Resampled(setting, score, score.details)
            for setting in sorted(curve.scores, key=in_order)
            if "pac" in ((score := curve.scores[setting]).details or ())
            and score.details
            and low <= k_of(setting) <= high
        }
        if found:
            return found
    for pick in run.picks:
        if pick.criterion == "pac":
            raise InputError(f"This run has no consensus matrix, as {pick.note}.")
    raise InputError("This run has no consensus matrix. Run it with criteria=[pac].")


def matrix_at(found: Findings, wanted: Wanted) -> tuple[Clustering, Resampled]:
    """The run's own partition that `wanted` names; by default at the answer's k, or pac's pick."""
    stored = stored_matrices(run := swept_run(found))
    ks = dict.fromkeys(map(k_of, stored))
    if wanted.is_recommended:  # the recommended partition itself was not resampled
        answer = found.answer(wanted)
        picks = [pick.k for pick in run.picks if pick.criterion == "pac" and wanted == Wanted()]
        k = next((each for each in (answer.k, *picks) if each in ks), answer.k or 1)
        wanted = Wanted(setting=answer.setting) if answer.setting and k == answer.k else Wanted(k)
    answer = found.answer(wanted) if wanted.k in (None, *ks) else Answer(wanted.k, GIVEN)
    if matrix := stored.get(as_setting(answer.k or 0, answer.setting)):
        return found.clustering(answer), matrix
    raise InputError(
        f"There is no consensus matrix at {answer.name}. Give k = {series(ks, last='or')}."
    )


def delta_areas(matrices: list[Resampled]) -> list[float | None]:
    """At k = 2 the area under the CDF, and then its relative gain on the k before (Monti 2003)."""
    areas = [each.details.get("area") for each in matrices]
    if None in areas:
        return [None] * len(areas)
    first = areas[0] if k_of(matrices[0].setting) == 2 else None
    return [first, *(a / before - 1 if before else None for before, a in zip(areas, areas[1:]))]


def by_row(clustering: Clustering, found: Resampled) -> Table:
    items = np.full(len(clustering.labels), np.nan)
    items[found.consensus.rows] = found.consensus.items
    columns = {"cluster": clustering.exported(clustering.labels), "consensus": _with_blanks(items)}
    return label_table(clustering.data.preparation.dataset, columns)


def by_cluster(clustering: Clustering, found: Resampled) -> Table:
    names = list(map(clustering.names.get, range(clustering.k)))
    order = np.argsort(clustering.renumbered(np.arange(clustering.k)))
    return {
        "cluster": clustering.ids,
        **({"name": names} if any(names) else {}),
        "size": clustering.sizes,
        "consensus": _with_blanks(found.consensus.clusters[order]),
    }


def by_k(run: RunRecord) -> Table:
    matrices = list(stored_matrices(run).values())
    settings = [name_of(each.setting) for each in matrices]
    return {
        "k": [k_of(each.setting) for each in matrices],
        **({"setting": settings} if any(settings) else {}),
        "pac": [each.pac for each in matrices],
        "score": [each.score.value for each in matrices],
        "p": [each.details["p"] for each in matrices],
        "area": [each.details.get("area") for each in matrices],
        "delta_area": delta_areas(matrices),
    }


def _with_blanks(values: Any) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]


def consensus_table(findings: Findings, view: str, wanted: Wanted) -> tuple[Table, list[str]]:
    """The table, and what to know about it."""
    require_known("view", view, VIEWS)
    if view == "k":
        if wanted != Wanted():
            raise InputError("The view k has a row for every k, so name no partition.")
        return by_k(swept_run(findings)), []
    clustering, found = matrix_at(findings, wanted)
    notes = [f"Consensus for {clustering.headline}, where PAC is {found.pac:.3f}."]
    if (used := len(found.consensus.rows)) < len(clustering.labels):
        notes.append(
            f"It was measured on {used:,} of the {len(clustering.labels):,} rows, and is blank for "
            "the others. Raise options.pac.sample_size for more."
        )
    return (by_row if view == "rows" else by_cluster)(clustering, found), notes


def consensus(
    source: Any = None,
    k: int | None = None,
    *,
    view: str = "rows",
    criterion: str | None = None,
    setting: str | None = None,
    **filters: Any,
) -> pd.DataFrame:
    """How firmly each row and cluster holds under resampling, for a run with the criterion `pac`.

    A pair's consensus is the share of the subsamples holding both rows that put them together.

    Parameters
    ----------
    source : str, path, Results or Selection, optional
        A database, by default ``$WHICHK_DB`` or ``whichk.db``, or the result of `select_k`.
    k, criterion, setting : optional
        One of them names the partition. By default it is the one at the run's answer.
    view : {"rows", "clusters", "k"}
        What gets a line of the table.
    **filters
        Those of `Results.picks`, which must leave one run.

    Returns
    -------
    DataFrame
        For ``rows``: the id, `cluster`, and the mean `consensus` with the rest of that cluster.
        For ``clusters``: `cluster`, `size`, and the mean `consensus` of its pairs.
        For ``k``: `pac`, the share of ambiguous pairs; the criterion's `score` and `p`, against
        data with no clusters; the `area` under the CDF, and `delta_area`.

    Examples
    --------
    >>> import whichk
    >>> X = np.random.default_rng(0).normal(size=(40, 2)) + np.repeat([[0], [20]], 20, axis=0)
    >>> found = whichk.select_k(X, range(2, 4), criteria=["pac"])
    >>> consensus(found, 2, view="clusters")
       cluster  size  consensus
    0        0    20        1.0
    1        1    20        1.0
    """
    from ..query.frames import frame

    table, notes = consensus_table(
        one_run_of(source, **filters), view, Wanted(k, criterion, setting)
    )
    result = frame(table)
    result.attrs["notes"] = notes
    return result
