"""Hints as Python gives them: by the rows' positions in the input, from 0."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ...common.base import InputError
from ...common.notes import warn_of
from ...common.wording import listing
from ...datasets import Dataset
from ...datasets.columns.attributes import known_kinds
from ...datasets.readers.sources import read_labels
from ...recommendation.hints.hints import Hints, Pair


def from_positions(same: Any, different: Any, known: Any, dataset: Dataset) -> Hints:
    n = dataset.input_rows
    hints = Hints.of(_pairs(same, n), _pairs(different, n), _kinds(known, dataset))
    places = np.searchsorted(dataset.kept, hints.rows).clip(max=len(dataset.kept) - 1).tolist()
    numbers = {row: at for row, at in zip(hints.rows, places) if dataset.kept[at] == row}
    if absent := [str(row) for row in hints.rows if row not in numbers]:
        warn_of([f"Hints on rows that were left out are not used: positions {listing(absent)}."])
    return hints.renumbered(numbers)


def by_position(hints: Hints, dataset: Dataset) -> dict[str, Any]:
    given = hints.renumbered({row: int(dataset.kept[row]) for row in hints.rows})
    return {"same": given.pairs(True), "different": given.pairs(False), "known": dict(given.known)}


def _pairs(given: Iterable[Any] | None, n: int) -> list[Pair]:
    try:
        pairs = [(first, second) for first, second in (() if given is None else given)]
    except (TypeError, ValueError):
        raise InputError("same and different take lists of pairs, as in [(3, 8)].") from None
    return [(_position(first, n), _position(second, n)) for first, second in pairs]


def _kinds(given: Any, dataset: Dataset) -> dict[int, str]:
    n = dataset.input_rows
    if given is None:
        return {}
    if hasattr(given, "reindex") and list(given.index) != list(range(n)):
        given = dict(zip(_positions_of(list(given.index), dataset), given))
    if isinstance(given, Mapping):
        rows = [_position(row, n) for row in given]
        kinds = known_kinds(np.array(list(given.values()), object))
        return {rows[at]: kind for at, kind in kinds.items()}
    if len(column := read_labels(given)) != n:
        raise InputError(
            f"known has {len(column):,} entries for {n:,} rows. Give one for each, or a dict from "
            "positions to kinds."
        )
    return known_kinds(column)


def _positions_of(index: list[Any], dataset: Dataset) -> list[Any]:
    """A Series names its rows by their ids or, if they have none, by their positions."""
    places = {name: place for place, name in enumerate(dataset.ids or ())}
    if dataset.ids and len(places) == len(dataset.ids) and all(str(i) in places for i in index):
        return [places[str(each)] for each in index]
    if dataset.ids and dataset.id_name not in dataset.roles:  # the rows had an index of their own
        raise InputError("The index of known is not that of the rows. Give known.to_numpy().")
    return index


def _position(given: Any, n: int) -> int:
    if not hasattr(given, "__index__") or not 0 <= operator.index(given) < n:
        raise InputError(f"A row is given by its position, from 0 to {n - 1:,}, not {given!r}.")
    return operator.index(given)


def withdrawn_rows(known: Any, dataset: Dataset) -> set[int]:
    """Those of a mapping whose kind is given as None."""
    places = [row for row, kind in known.items() if kind is None] if isinstance(known, dict) else []
    return set(np.flatnonzero(np.isin(dataset.kept, places)).tolist())
