"""Vectors that were saved as text, such as an embedding or a fingerprint in a CSV file."""

import re
from dataclasses import replace

import numpy as np

from ...common.base import Floats, InputError
from .limits import check_shape
from .table import Column, Table, is_blank

_ENTRY = r"-?\d+\.?\d*(?:[eE][+-]?\d+)?"
_VECTOR = re.compile(rf"\s*[\[{{]\s*{_ENTRY}(?:[,\s]+{_ENTRY})+\s*[\]}}]\s*")
_BITS = re.compile(r"\s*[01]{20,}\s*")  # longer than any number that is meant as one


def with_vectors_spread(table: Table) -> Table:
    """The table with a column per entry in place of each column of "[0.1, 0.2]" or the like."""
    columns, vectors = {}, dict(table.vectors)
    for name, cells in table.columns.items():
        if (matrix := _entries(table, name)) is None:
            columns[name] = cells
        else:
            vectors[name] = [f"{name}_{j + 1}" for j in range(matrix.shape[1])]
            columns.update(zip(vectors[name], matrix.T))
    return table if vectors == table.vectors else replace(table, columns=columns, vectors=vectors)


def _entries(table: Table, name: str) -> Floats | None:
    cells: Column = table.columns[name]
    first = [] if isinstance(cells, np.ndarray) else list(filter(None, cells[:20].to_pylist()))
    if not first or not (_VECTOR.fullmatch(first[0]) or all(map(_BITS.fullmatch, first))):
        return None
    import pyarrow.compute as pc

    rows = np.flatnonzero(~is_blank(cells))
    bare = pc.replace_substring(pc.utf8_trim(cells.take(rows), "[]{} \t\r\n"), ",", " ")
    if _BITS.fullmatch(first[0]):
        bare = pc.utf8_rtrim_whitespace(pc.replace_substring_regex(bare, "(.)", r"\1 "))
    entries = pc.utf8_split_whitespace(bare)
    lengths = pc.list_value_length(entries).to_numpy()
    width = int(np.median(lengths))
    odd = rows[lengths != width]
    if 10 * len(odd) > len(rows):  # lists of things, and no vectors
        return None
    if len(odd):
        raise InputError(
            f"Column {name!r} has vectors of {width:,} numbers, but not in row "
            f"{table.row_number(odd[0]):,} of the data. Correct or empty that cell."
        )
    check_shape(table.n, width)
    matrix = np.full((table.n, width), np.nan)
    try:
        matrix[rows] = pc.list_flatten(entries).cast("float64").to_numpy().reshape(-1, width)
    except ValueError as error:
        raise InputError(f"Column {name!r} should hold vectors of numbers. {error}.") from None
    return matrix
