"""Partitions and their descriptions as the tables that users get."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..common.base import InputError, require_known
from .clustering import Clustering
from .description import Cell, Cluster, Description, Feature

VIEWS = ("clusters", "stability", "columns", "rules")
Records = list[dict[str, Any]]


@dataclass(frozen=True)
class Profile:
    records: Records
    notes: list[str]
    sql: str | None = None  # of the view `rules`
    accuracy: float | None = None


def profile_of(clusterings: Sequence[Clustering], view: str, totals: Sequence[str] = ()) -> Profile:
    """Several partitions come one under another. `totals` are columns to give each's share of."""
    require_known("view", view, VIEWS)
    if totals and view not in ("clusters", "stability"):
        raise InputError(f"A total's shares go with a row for each cluster, not the view {view}.")
    if view == "rules":
        return _of_rules(clusterings)
    if len(clusterings) == 1:
        found = clusterings[0].description
        records = _with_totals(profile_table(found, view), clusterings[0], totals)
        return Profile(records, [found.stability_note, *found.notes])
    from .side_by_side import side_by_side

    records, notes = [], []
    for each in side_by_side(clusterings):
        own = _with_totals(profile_table(each.description, view), each.clustering, totals)
        if view != "columns":
            own = [record | {"source": text or None} for record, text in zip(own, each.sources)]
        origin = each.clustering.origin
        which = {
            "k": each.clustering.k,
            "setting": origin.setting,
            "recommended": bool(origin.level),
        }
        records += [which | record for record in own]
        notes += [each.summary, each.description.stability_note, *each.description.notes]
    names = dict.fromkeys(name for record in records for name in record)
    return Profile([names | each for each in records], list(filter(None, dict.fromkeys(notes))))


def _of_rules(clusterings: Sequence[Clustering]) -> Profile:
    from .rule_wording import rules_notes, rules_sql, rules_table
    from .rules import fit_rules

    if len(clusterings) > 1:
        raise InputError("Rules are of one partition, so name only one.")
    found = fit_rules(clusterings[0]), clusterings[0]
    return Profile(rules_table(*found), rules_notes(*found), rules_sql(*found), found[0].accuracy)


def _with_totals(records: Records, clustering: Clustering, totals: Sequence[str]) -> Records:
    for column in totals:
        from .profile.columns import shares_of_total

        name, shares = shares_of_total(clustering, column)
        records = [r | {f"{name} (share of total)": each} for r, each in zip(records, shares)]
    return records


def profile_table(found: Description, view: str) -> Records:
    """A row for each cluster or, in the view `columns`, for each column in each cluster."""
    if view == "stability":
        shown = "size", "stability", "stability_error", "verdict", "certainty", "outlier_share"
        return [
            _head(each) | {name: getattr(each, name) for name in shown} for each in found.clusters
        ]
    if view == "columns":
        return [
            _head(cluster) | _long_cell(feature, cell)
            for feature in found.features
            for cluster, cell in zip(found.clusters, feature.cells)
            if cell
        ]
    return [_whole(found, code) for code in range(len(found.clusters))]


def _head(cluster: Cluster) -> dict[str, Any]:
    return {"cluster": cluster.id, "name": cluster.name}


def _whole(found: Description, code: int) -> dict[str, Any]:
    cluster, row = found.clusters[code], _head(found.clusters[code])
    figures = "size", "share", "stability", "verdict", "certainty", "outlier_share"
    row |= {name: getattr(cluster, name) for name in ("description", *figures)}
    for name, mark in (("terms", ", "), ("markers", ", "), ("examples", " | ")):
        if any(getattr(each, name) for each in found.clusters):
            row[name] = mark.join(getattr(cluster, name))
    for feature in found.features:
        statistic = "share" if feature.kind == "share" else "median"
        title = f"{feature.title} ({statistic}{'' if feature.clustered else ', not clustered'})"
        row[title] = (cell := feature.cells[code]) and _exported(feature, cell.value)
    return row


def _long_cell(feature: Feature, cell: Cell) -> dict[str, Any]:
    """Dates stand apart, so that each column of the table has one type."""
    is_number, is_date = feature.kind == "number", feature.kind == "date"
    return {
        "column": feature.column,
        "level": feature.level,
        "clustered": feature.clustered,
        "median": cell.value if is_number else None,
        "lower_quartile": cell.low if is_number else None,
        "upper_quartile": cell.high if is_number else None,
        "mean": cell.mean if is_number else None,
        "share": cell.value if feature.kind == "share" else None,
        "overall": None if is_date else feature.overall.value,
        "median_date": feature.text(cell.value) if is_date else None,
        "effect": cell.effect,
    }


def _exported(feature: Feature, value: float) -> float | str:
    return feature.text(value) if feature.kind == "date" else value
