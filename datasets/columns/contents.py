"""What a column holds, judging by its name and its cells."""

import re

import numpy as np

from ...common.base import Floats
from ..readers.cells import is_date
from ..readers.dates import are_serial_dates
from ..readers.table import Table, distinct_cells, factorize, words_of
from .answers import holds_ticks
from .prose import SAMPLE_CELLS, is_prose

MOST_CATEGORIES = 1000
MOST_SPELLINGS = 10  # of a category, which differ only in what tidying removes

# These patterns match a column's name in lower case, with single spaces between its words.
_THINGS = (
    "row|record|case|obs|observation|sample|subject|patient|participant|respondent|person|user|"
    "customer|cust|client|member|student|employee|account|order|invoice|item|product|store|cell|"
    "serial|transaction|passenger|session"
)
_ID = re.compile(
    rf"(.* )?(id|uuid|guid|identifier)|[fi]id|id( [a-z]+)+|id 1|unnamed \d+( \d+)?|row ?names?|"
    rf"({_THINGS}) ?(id|key|no|nr|num|number|code)"
)
_ID_IF_UNIQUE = re.compile(rf"{_THINGS}|index|idx|level 0|key|code|sku|barcode|name|seqn|pid|uid")
_LABEL = re.compile(
    r"(.* )?(label|cluster)s?|(true |target )?class(es)?|(class|cluster) (id|no|number)|"
    r"target|(ground )?truth|y true"
)
_CODE = re.compile(
    r"segment|group|category|species|type|cell type|zip|(zip|post|postal) ?code|"
    r"(tele)?phone( no| number)?"
)
_DATE = re.compile(r"(.* )?(date|dob|birthday|birthdate|joined|created|updated)( .*)?")
_MEASUREMENT = re.compile(
    r"[xyzt]|(.* )?(age|year|month|week|day|hour|minute|second|time|rank|dose|depth|size|count|"
    r"score|value|length|width|height|weight|distance|temperature|price|amount|visit)s?( .*)?"
)


def column_kind(table: Table, name: str, is_first: bool) -> str:
    """One of "number", "text", "prose", "date", "id", "code", "label", "ticks" or "empty"."""
    words = words_of(name)
    values, strays = table.parse(name)
    if np.isnan(values[0]) and not strays.any() and np.isnan(values).all():
        return "empty"
    if holds_ticks(table, name):
        return "ticks"
    if name in table.categories or not table.is_numeric(name):
        return _kind_of_text(table, name, words, is_first)
    start = values[:50]
    if (np.floor(start) < start).any():  # whatever its name, this was measured
        return "number"
    values = values[~np.isnan(values)]
    if (np.floor(values) < values).any():
        return "number"
    # A last column y beside x1, x2 is the answer, but beside x it is a coordinate.
    is_y = words == "y" and not {"x", "X"} & table.columns.keys() and len(table.columns) > 2
    if _LABEL.fullmatch(words) or is_y:
        distinct = len(np.unique(values))
        most = max(20, table.n / 2) if words not in ("y", "target") else min(20, table.n / 2)
        if distinct <= most and distinct < table.n:
            return "label"
    if _ID.fullmatch(words):
        return "id"
    if _CODE.fullmatch(words):
        return "code"
    if _DATE.fullmatch(words) and _are_day_numbers(values):
        return "date"
    if _ID_IF_UNIQUE.fullmatch(words) and len(np.unique(values)) == table.n:
        return "id"
    if len(table.columns) > 1 and _counts_rows(values, words, is_first):
        return "id"
    return "number"


def is_named_as_measurement(name: str) -> bool:
    return bool(_MEASUREMENT.fullmatch(words := words_of(name)) or re.match("(n|num) ", words))


def _kind_of_text(table: Table, name: str, words: str, is_first: bool) -> str:
    column = table.columns[name]
    distinct = column.unique()
    sample = [cell.strip() for cell in distinct[:50].to_pylist() if cell]

    def unless_prose(kind: str) -> str:
        cells = distinct[:: 1 + len(distinct) // SAMPLE_CELLS].to_pylist()
        return "prose" if 2 * len(distinct) > len(column) and is_prose(cells) else kind

    if _LABEL.fullmatch(words) and len(distinct) < len(column):
        return unless_prose("label")
    if _ID.fullmatch(words):
        return unless_prose("id")
    if 2 * sum(map(is_date, sample)) > len(sample):
        return "date"
    if len(distinct) == len(column) and (is_first or _ID_IF_UNIQUE.fullmatch(words)):
        return unless_prose("id")
    return "text"


def _are_day_numbers(values: Floats) -> bool:
    """Whether these are dates as spreadsheets count them, or written as 20240131."""
    return are_serial_dates(values) or bool(
        19_000_101 <= values.min() <= values.max() <= 21_001_231
    )


def _counts_rows(values: Floats, words: str, is_first: bool) -> bool:
    """Whether whole numbers merely number the rows. Chance is ruled out by their count."""
    n = len(values)
    named = words in ("", "no", "nr", "num", "number", "s no", "sr no")
    if n < (2 if named else 5 if is_first else 10) or not np.isfinite(values).all():
        return False
    if named and is_first and (values[1:] > values[:-1]).all():
        return True
    if float(values.max()) - float(values.min()) != n - 1 or _MEASUREMENT.fullmatch(words):
        return False
    if (values[1:] > values[:-1]).all():
        return bool(values[0] in (0, 1) or n >= 20)
    return is_first and n >= 20 and len(np.unique(values)) == n  # sorted by another column


def has_few_values(table: Table, name: str) -> bool:
    """Whether its values recur, as those of names and remarks do not."""
    if len(distinct_cells(table.columns[name])[1]) > MOST_CATEGORIES * MOST_SPELLINGS:
        return False  # without the cost of tidying and sorting them all
    codes, values = factorize(table.columns[name])
    most = min(max(10, table.n / 2), max(50, table.n / 10), MOST_CATEGORIES)
    return len(values) < int(np.count_nonzero(codes >= 0)) and len(values) <= most
