"""Dates as days since the start of 1970."""

import re

import numpy as np

from ...common.base import Floats, InputError
from ...common.wording import quoted
from .table import BadCells, Table, factorize

ISO = "ISO8601"
_FORMATS = [
    ISO,
    *(
        mark.join([*order, year])
        for year in ("%Y", "%y")
        for mark in "/-"
        for order in (("%d", "%m"), ("%m", "%d"))
    ),
    *("%d.%m.%Y", "%d.%m.%y", "%d-%b-%Y", "%d-%b-%y"),
    *("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
]
_TIME_OF_DAY = re.compile(r"[ T]\d\d?:\d\d.*")
_SERIAL_OF_1970 = 25_569  # spreadsheets count days from the end of 1899


def are_serial_dates(values: Floats) -> bool:
    return bool(10_000 <= np.nanmin(values) <= np.nanmax(values) <= 60_000)


def as_days(table: Table, name: str, form: str | None = None) -> tuple[Floats, str]:
    """The column's days, NaN for blanks, and the format in which it is written.

    Without `form`, it is the one format that fits every cell. Year-month-day is always understood.
    """
    import pandas as pd

    codes, texts = factorize(table.columns[name])
    if texts and table.is_numeric(name) and are_serial_dates(numbers := table.numbers(name)):
        return np.floor(numbers) - _SERIAL_OF_1970, form or ISO
    whole, dates = pd.Index(texts), pd.Index([_TIME_OF_DAY.sub("", text) for text in texts])
    readings = {}
    for each in [form, ISO] if form else _FORMATS:
        try:
            parsed = pd.to_datetime(whole if "%H" in each else dates, format=each, errors="coerce")
        except ValueError as error:
            raise InputError(f"dataset.date_format={form} is no format of dates: {error}") from None
        readings[each] = ((parsed.tz_localize(None) - pd.Timestamp(0)).days).to_numpy(float)
    best, *others = sorted(readings, key=lambda each: np.isnan(readings[each]).sum())
    days = np.append(readings[best], np.nan)[codes]
    if (wrong := np.isnan(days) & (codes >= 0)).any():
        row = int(wrong.argmax())
        raise BadCells(
            f"Column {name!r} should hold dates, but row {table.row_number(row):,} of the data has "
            f"{quoted(texts[codes[row]])}. Correct that cell, or set dataset.date_format.",
            name,
            np.flatnonzero(wrong),
        )
    for other in [] if form else others:
        if not np.isnan(readings[other]).any() and (readings[other] != readings[best]).any():
            raise InputError(
                f"In column {name!r}, the day and the month could be either way round. Set "
                f"dataset.date_format={best} or dataset.date_format={other}."
            )
    return days, form or best
