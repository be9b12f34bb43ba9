"""Partitions made elsewhere, read from a table with a column for each."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..measures.base import InputError, Labels
from ..measures.labels import encode
from ..measures.sweep import Fits
from .data import Dataset, read_table


def read_partitions(path: str, dataset: Dataset) -> list[Fits]:
    """The file's partitions by k. Where several have one k, the later ones go into further sets."""
    table = read_table(path)
    columns = {str(name): table[name].to_numpy() for name in table}
    if (id_column := _id_column(columns, dataset)) is not None:
        names = _as_ids(columns.pop(id_column))
        if dataset.ids:
            order = _positions(names, dataset.ids, path)
            columns = {name: values[order] for name, values in columns.items()}
    if not columns:
        raise InputError(f"{path} has no column of labels.")
    sets: list[Fits] = []
    for name, values in columns.items():
        labels = kept_labels(values, dataset, f"The column {name!r} of {path}")
        k = int(labels.max()) + 1
        if not k:
            raise InputError(
                f"The column {name!r} of {path} has no cluster: every row is blank or -1."
            )
        if all(k in each for each in sets):
            sets.append(Fits())
        fits = next(each for each in sets if k not in each)
        fits[k], fits.settings[k] = labels, name
    return sets


def _id_column(columns: Mapping[str, Any], dataset: Dataset) -> str | None:
    """The column that names the rows, if there is one."""
    if dataset.id_name in columns:
        return dataset.id_name
    # A different value in every row makes no partition of any use.
    unique = [name for name, values in columns.items() if len(set(values.tolist())) == len(values)]
    for name in unique:
        if dataset.ids and not set(dataset.ids).isdisjoint(_as_ids(columns[name])):
            return name
    return unique[0] if unique and len(columns) > 1 else None


def _as_ids(values: Any) -> list[str]:
    return [str(each).removesuffix(".0") for each in values]


def _positions(names: list[str], ids: list[str], path: str) -> Any:
    places = {name: i for i, name in enumerate(names)}
    if names != ids and (missing := [each for each in ids if each not in places]):
        raise InputError(
            f"{path} has no row for {len(missing):,} of the data's ids, such as {missing[0]!r}."
        )
    return np.arange(len(ids)) if names == ids else [places[each] for each in ids]


def kept_labels(values: Any, dataset: Dataset, what: str) -> Labels:
    """One label for each input row, as codes for the rows that are in use."""
    codes = encode(values)
    if len(codes) != dataset.input_rows:
        raise InputError(
            f"{what} has {len(codes):,} labels, but the data has {dataset.input_rows:,} rows."
        )
    return codes if len(dataset.kept) == len(codes) else encode(codes[dataset.kept])


def by_k(partitions: Any, X: Any, dataset: Dataset) -> dict[int, Labels]:
    """A mapping from k to labels, a table or list of labelings, or one labeling, by k."""
    if isinstance(partitions, str) or not isinstance(partitions, Iterable):
        raise InputError("partitions maps each k to its labels, as in {3: table['cluster']}.")
    if isinstance(partitions, Mapping) and all(isinstance(k, int | np.integer) for k in partitions):
        return {
            int(k): kept_labels(in_order_of(X, each), dataset, f"The partition for k = {k}")
            for k, each in partitions.items()
        }
    if isinstance(partitions, Mapping) or hasattr(partitions, "columns"):
        partitions = [partitions[name] for name in partitions]  # type: ignore[index]
    elif np.ndim(next(iter(partitions), 0)) == 0:
        partitions = [partitions]
    found: dict[int, Labels] = {}
    for each in partitions:
        labels = kept_labels(in_order_of(X, each), dataset, "A partition")
        if found.setdefault(k := int(labels.max()) + 1, labels) is not labels:
            raise InputError(f"Two partitions have k = {k}. Score them in separate calls.")
    return found


def in_order_of(rows: Any, labels: Any) -> Any:
    """The labels in the order of `rows`, where both are pandas objects that name their rows."""
    if not (hasattr(rows, "reindex") and hasattr(labels, "reindex")):
        return labels
    own = labels.index
    if own.equals(rows.index):
        return labels
    names = _row_names(rows, own)
    if own.equals(names):
        return labels
    covers, as_many = own.is_unique and names.isin(own).all(), len(own) == len(names)
    # A new Series is numbered whatever its rows are, so its numbers may or may not be their names.
    if covers and not (as_many and _is_numbered(own)):
        return labels.reindex(names)
    if not covers and (_is_numbered(own) or _is_numbered(names)):
        return labels
    fault = "the same index in different orders" if covers else "different indexes"
    raise InputError(
        f"The labels and the rows have {fault}. Pass labels.to_numpy() to match them by "
        "position, or labels[rows.index] by name."
    )


def _row_names(rows: Any, wanted: Any) -> Any:
    """The index of `rows`, or their column of ids if that is what the index `wanted` holds."""
    import pandas as pd

    if hasattr(rows, "columns") and not _is_numbered(wanted):
        unrelated = not rows.index.isin(wanted).any()
        for name, column in rows.items():
            if name == wanted.name or (
                unrelated and column.is_unique and column.isin(wanted).all()
            ):
                return pd.Index(column)
    return rows.index


def _is_numbered(index: Any) -> bool:
    return bool(index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index))))
