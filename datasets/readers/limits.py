"""Sizes beyond which input is refused, before memory is spent on it."""

import math
from typing import Any

from ...common.base import InputError
from ...geometry.narrow import suits_narrow

LIMITS = {
    "rows": 20_000_000,
    "columns": 5_000_000,
    "table columns": 250_000,
    "values": 250_000_000,  # cells, or a sparse matrix's stored entries
    "sheet cells": 50_000_000,
    "bytes": 4 << 30,  # after decompression
    "bytes in a line": 32 << 20,
    "bytes of text and styles": 512 << 20,  # a workbook, apart from its sheets
}


def check_limit(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise InputError(
            f"The data have at least {count:,} {what}, and the limit is {LIMITS[what]:,}. "
            "Use a sample of the rows, fewer columns, or a sparse matrix if most values are 0."
        )


def check_array(shape: tuple[int, ...], dtype: Any) -> None:
    """One that stays in single precision is limited by its bytes, and not by its values."""
    cells, stays_narrow = math.prod(shape), suits_narrow(shape, dtype)
    if len(shape) == 2:
        check_shape(shape[0], shape[1], 0)
    if stays_narrow:
        check_limit("bytes", 4 * cells)
    else:
        check_limit("values", cells)


def check_shape(rows: int, columns: int, stored: int | None = None) -> None:
    """`stored` is the number of entries of a sparse matrix."""
    check_limit("rows", rows)
    check_limit("columns", columns)
    check_limit("values", rows * columns if stored is None else stored)


def check_table(rows: int, columns: int) -> None:
    check_shape(rows, columns)
    check_limit("table columns", columns)
