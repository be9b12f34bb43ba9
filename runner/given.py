"""Partitions made elsewhere, read from a table with a column for each."""

from collections.abc import Mapping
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
    first = next(iter(columns))
    names = [str(each).removesuffix(".0") for each in columns[first]]
    # A column with a different value in every row names the rows: no partition of use is like that.
    if first == dataset.id_name or (len(columns) > 1 and len(set(names)) == len(names)):
        del columns[first]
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


def by_k(partitions: Any, dataset: Dataset) -> dict[int, Labels]:
    """A mapping from k to labels, a table or list of labelings, or one labeling, by k."""
    if isinstance(partitions, Mapping) and all(isinstance(k, int | np.integer) for k in partitions):
        return {
            int(k): kept_labels(each, dataset, f"The partition for k = {k}")
            for k, each in partitions.items()
        }
    if isinstance(partitions, Mapping) or hasattr(partitions, "columns"):
        partitions = [partitions[name] for name in partitions]
    elif np.ndim(next(iter(partitions), 0)) == 0:
        partitions = [partitions]
    found: dict[int, Labels] = {}
    for each in partitions:
        labels = kept_labels(each, dataset, "A partition")
        if found.setdefault(k := int(labels.max()) + 1, labels) is not labels:
            raise InputError(f"Two partitions have k = {k}. Score them in separate calls.")
    return found
