"""The table of labels that users export: of the clustered rows, or of new ones."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..common.base import Labels
from ..common.wording import counted
from .clustering import Clustering, exported
from .details import row_details

if TYPE_CHECKING:
    from .placing import Placer

Columns = dict[str, list[Any]]


def labelled(
    clustering: Clustering,
    details: bool,
    more: Mapping[str, Clustering],
    new: Any = None,
    **layout: Any,
) -> tuple[Columns, list[str]]:
    """The table, with a column for each of `more` clusterings too, and what to say of it.

    With `new`, it is of those rows.
    """
    if new is not None:
        placers = {title: each.placer for title, each in more.items()}
        return placed(clustering.placer.named(clustering.names), details, placers, new, **layout)
    rows = clustering.data.preparation.dataset
    columns = _clusters(clustering, clustering.labels, rows.id_name)
    if found := row_details(clustering) if details else None:
        columns |= found.columns(clustering.ids)
    columns |= {title: each.exported(each.labels) for title, each in more.items()}
    return label_table(rows, columns), found.notes if found else []


def placed(
    placer: Placer, details: bool, more: Mapping[str, Placer], new: Any, **layout: Any
) -> tuple[Columns, list[str]]:
    """The same for new rows. Outliers among them, and drift, are always pointed out."""
    batch = placer.read(new, **layout)
    labels = placer.assign(batch)
    found, columns = placer.details(batch, labels), _clusters(placer, labels, batch.rows.id_name)
    notes = [*batch.rows.notes, *placer.drift(batch, labels), *found.notes]
    if details:
        columns |= found.columns(placer.ids)
    if outliers := int(found.outlier.sum()):
        notes.append(
            f"Outliers, placed in a cluster that they do not fit: {outliers:,} of "
            f"{counted(len(labels), 'new row')}." + ("" if details else " --details flags them.")
        )
    columns |= {title: exported(each.ids, each.assign(batch)) for title, each in more.items()}
    return label_table(batch.rows, columns), notes


def _clusters(clusters: Clustering | Placer, labels: Labels, id_name: str | None) -> Columns:
    """Each row's cluster and, once the user has given names, its name."""
    columns = {"cluster": exported(clusters.ids, labels)}
    if clusters.names:
        names = list(map(clusters.names.get, labels.tolist()))
        columns["cluster_name" if id_name == "name" else "name"] = names
    return columns


def label_table(rows: Any, columns: Mapping[str, list[Any]]) -> Columns:
    """Each input row's name and its entry in `columns`, which is None for a row left out.

    `rows` describes the dataset, and `columns` have an entry for each row that it kept.
    """
    numbers = list(range(1, rows.input_rows + 1))
    name = f"{rows.id_name}_id" if rows.id_name in columns else rows.id_name or "row"
    table: Columns = {name: rows.ids} if rows.ids else {"row": numbers}
    for title, values in columns.items():
        table[title] = [None] * rows.input_rows
        for row, value in zip(rows.kept.tolist(), values):
            table[title][row] = value
    if rows.ids and len(set(rows.ids) - {""}) < len(rows.ids):  # these alone would join wrongly
        table.setdefault("row", numbers)
    return table
