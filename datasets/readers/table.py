"""Named columns as they were read, before any has a role."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any, TypeAlias

import numpy as np

from ...common.base import Floats, Indices, InputError, listed, suggestion, unknown
from ...common.wording import quoted
from .cells import CURRENCY, DECORATION, ERROR, NO_NUMBER, NO_TEXT, NUMBER, cell_text, tidy

Column: TypeAlias = Any  # a numpy array of numbers, or an Arrow array of text


class BadCells(InputError):
    """Cells of one column that cannot be read. Among new rows they cost only their own."""

    def __init__(self, message: str, column: str = "", rows: Any = ()) -> None:
        super().__init__(message)
        self.column, self.rows = column, rows


@dataclass
class Table:
    columns: dict[str, Column]
    has_header: bool = True
    index: tuple[str, list[str]] | None = None  # a title and row names that stand apart
    categories: frozenset[str] = frozenset()  # columns whose type says that they are not amounts
    annotations: int = 0  # rows at the top that describe the columns, and are no amounts either
    decimal: str | None = None  # the mark that the table as a whole uses, if known
    doubtful: str = ","  # marks that, before exactly three digits, could be either
    notes: list[str] = field(default_factory=list)
    vectors: dict[str, list[str]] = field(default_factory=dict)  # the columns that each fills
    reread: Callable[[str], Column] | None = None  # a column of numbers as the file's own text
    lead: int = 0  # input rows above the first: a row of units under the header
    # If rows were left out: the table as it was read, and which of its rows these are.
    source: Table | None = None
    rows: Indices | None = None
    height: int = 0  # the number of rows, if there is no column to tell
    # What a survey's file says of its columns.
    questions: dict[str, str] = field(default_factory=dict)
    answers: dict[str, dict[str, float]] = field(default_factory=dict)  # each one's number
    nominal: frozenset[str] = frozenset()  # columns whose numbers have no order
    _parsed: dict[str, tuple[Floats, Any]] = field(default_factory=dict, init=False, repr=False)

    @property
    def n(self) -> int:
        return len(next(iter(self.columns.values()))) if self.columns else self.height

    @property
    def input_rows(self) -> int:
        return self.lead + (self.source or self).n

    @property
    def places(self) -> Indices:
        """Which input row each row is."""
        return self.lead + (np.arange(self.n) if self.rows is None else self.rows)

    def row_number(self, row: int) -> int:
        """As messages and exported labels count, from 1."""
        return int(self.places[row]) + 1

    def take(self, rows: Indices) -> Table:
        """Some of the rows, which remember their places."""
        if len(rows) == self.n:
            return self
        return replace(
            self,
            columns={name: cells.take(rows) for name, cells in self.columns.items()},
            index=self.index and (self.index[0], [self.index[1][row] for row in rows]),
            source=self.source or self,
            rows=rows if self.rows is None else self.rows[rows],
            height=len(rows),
        )

    def at(self, places: Indices) -> Table:
        """The rows that have these places in the input."""
        return self.take(np.searchsorted(self.places, places))

    def only(self, names: Iterable[str]) -> Table:
        """Some of the columns. The memory of the others can be freed."""
        columns = {name: self.columns[name] for name in names}
        source = self.source and self.source.only(columns.keys() & self.source.columns.keys())
        return replace(self, columns=columns, source=source, height=self.n)

    def ids(self, name: str | None) -> list[str]:
        """A column, or the index, as it was typed and for every input row."""
        whole = self.source or self
        if name is None:
            assert whole.index
            return [""] * self.lead + whole.index[1]
        column = whole.columns[name]
        if isinstance(column, np.ndarray) and self.reread:
            column = self.reread(name)
        return [""] * self.lead + as_typed(column)

    def find(self, name: Any) -> str:
        """The column that a user means, in whatever letter case and spacing."""
        return find_name(name, self.columns)

    def is_numeric(self, name: str) -> bool:
        """Whether most filled cells are numbers. A few stray words do not make a column text."""
        if isinstance(self.columns[name], np.ndarray):
            return True
        values, words = self.parse(name)
        return bool(np.count_nonzero(~np.isnan(values)) >= np.count_nonzero(words))

    def parse(self, name: str) -> tuple[Floats, Any]:
        """A column's numbers, NaN where there is none, and a mask of the cells that hold words."""
        column = self.columns[name]
        if isinstance(column, np.ndarray):
            return column, np.False_
        if name not in self._parsed:
            self._parsed[name] = self._parse_text(name)
        return self._parsed[name]

    def numbers(self, name: str) -> Floats:
        """A column's numbers, refusing any word among them."""
        values, words = self.parse(name)
        if words.any():
            row = int(words.argmax())
            raise BadCells(
                f"Column {name!r} should hold numbers, but row {self.row_number(row):,} of the "
                f"data has {quoted(self.columns[name][row].as_py())}. Correct or empty that cell, "
                "declare it under dataset.missing_values, or list the column under dataset.id, "
                "dataset.ignore or dataset.encode.",
                name,
                np.flatnonzero(words),
            )
        return values

    def texts(self, name: str) -> list[str]:
        return as_texts(self.columns[name])

    def _parse_text(self, name: str) -> tuple[Floats, Any]:
        import pyarrow as pa
        import pyarrow.compute as pc

        if self.decimal == "." or (self.decimal is None and "." not in self.doubtful):
            with suppress(pa.ArrowInvalid):  # the common case: nothing but plain numbers
                return self.columns[name].cast(pa.float64()).to_numpy(), np.False_
        text = pc.utf8_trim_whitespace(pc.utf8_lower(self.columns[name].fill_null("")))
        if pc.all(pc.match_substring_regex(text, "^(?:true|false|na|)$")).as_py():
            text = pc.replace_substring(pc.replace_substring(text, "true", "1"), "false", "0")
        percent = pc.ends_with(text, "%").to_numpy(zero_copy_only=False)
        is_missing = pc.is_in(text, pa.array(sorted(NO_NUMBER), text.type))
        filled = pc.invert(pc.or_(is_missing, pc.match_substring_regex(text, ERROR)))
        is_money = pc.any(pc.match_substring_regex(text, CURRENCY)).as_py()
        if is_money or pc.any(pc.match_substring_regex(text, r"[^ -~]|[%(]")).as_py():
            text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
            text = pc.replace_substring_regex(text, rf"^{CURRENCY}\s*-$", "0")  # Excel's zero
            text = pc.replace_substring_regex(text, DECORATION, "")
            text = pc.replace_substring_regex(text, r"^\((.*)\)$", r"-\1")  # as accountants write
        fits = {mark: pc.match_substring_regex(text, NUMBER[mark]) for mark in NUMBER}
        mark = self._decimal_mark(name, text, fits, is_money)
        text = pc.if_else(fits[mark], text, "nan")
        for ignored in ("," if mark == "." else ".", " ", "'", "’"):
            text = pc.replace_substring(text, ignored, "")
        values = pc.replace_substring(text, ",", ".").cast("float64").to_numpy()
        words = pc.and_not(filled, fits[mark]).to_numpy(zero_copy_only=False)
        return np.where(percent, values / 100, values), words

    def _decimal_mark(
        self, name: str, text: Column, fits: dict[str, Column], is_money: bool
    ) -> str:
        import pyarrow.compute as pc

        points, commas = (pc.sum(fits[mark], min_count=0).as_py() for mark in ".,")
        if points != commas:
            return "." if points > commas else ","
        if self.decimal or not self.doubtful or 2 * points < len(text):
            return self.decimal or "."
        unclear = pc.and_(fits["."], pc.match_substring_regex(text, f"[{self.doubtful}]"))
        if (row := pc.index(unclear, True).as_py()) >= 0:
            if is_money:  # which has no three decimals
                return "." if "," in text[row].as_py() else ","
            raise InputError(
                f"In column {name!r}, {text[row].as_py()!r} (row {self.row_number(row):,} of the "
                "data) could have decimals or thousands. Set dataset.decimal=comma or "
                "dataset.decimal=point."
            )
        return "."


def find_name(name: Any, names: Iterable[str]) -> str:
    def plain(text: str) -> str:
        return re.sub(r"[\s_]+", "", tidy(text).casefold())

    if str(name) in names:
        return str(name)
    matches = [each for each in names if plain(each) == plain(str(name))]
    if len(matches) > 1:
        raise InputError(f"{name!r} could be the column {' or '.join(matches)}. Spell it exactly.")
    if not matches:
        raise unknown("column", name, names)
    return matches[0]


def words_of(name: str) -> str:
    """A column's name in lower case, with single spaces between its words."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def is_pattern(name: Any, names: Collection[str]) -> bool:
    return str(name) not in names and bool(re.search(r"[*?]", str(name)))


def find_names(wanted: Any, names: Collection[str]) -> list[str]:
    """The columns that one or more names, or patterns such as `leiden_*`, stand for."""
    found = []
    for each in listed(wanted):
        if not is_pattern(each, names):
            found.append(find_name(each, names))
            continue
        pattern = str(each).casefold().replace("[", "[[]")  # brackets often hold a unit
        if not (matches := [name for name in names if fnmatchcase(name.casefold(), pattern)]):
            raise InputError(f"No column matches {each!r}. {suggestion(each, names)}")
        found += matches
    return list(dict.fromkeys(found))


def default_names(count: int) -> list[str]:
    return [f"x{j}" for j in range(1, count + 1)]


def unique_names(header: Sequence[Any]) -> list[str]:
    """A usable name for each column. R and pandas leave the first blank above their row names."""
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for j, cell in enumerate(header):
        given = " ".join(tidy(str(cell)).split()) or (f"x{j + 1}" if j else "id")
        name = given
        while name in names:
            repeats[given] += 1
            name = f"{given}.{repeats[given]}"
        names[name] = None
    return list(names)


def as_texts(column: Column) -> list[str]:
    """Cells as text that does not depend on the file's format: 12.0 is "12", and NaN is ""."""
    if isinstance(column, np.ndarray) and (column.dtype.kind in "iu" or are_whole(column)):
        return list(map(str, (column.astype(int) if column.dtype.kind == "f" else column).tolist()))
    values = column.tolist() if hasattr(column, "tolist") else column.to_pylist()
    return [_as_text(value) for value in values]


def is_blank(column: Column) -> Any:
    if isinstance(column, np.ndarray):
        return np.isnan(column)
    import pyarrow.compute as pc

    return pc.equal(pc.utf8_trim_whitespace(column), "").to_numpy(zero_copy_only=False)


def as_typed(column: Column) -> list[str]:
    """Cells as they stand, less the space around them: 1E2 is not 100, nor is 1.0 the same as 1."""
    if not isinstance(column, np.ndarray):
        import pyarrow.compute as pc

        return pc.utf8_trim_whitespace(column).to_pylist()
    if column.dtype.kind != "O":
        return as_texts(column)
    return [each.strip() if isinstance(each, str) else _as_text(each) for each in column.tolist()]


def are_whole(values: Floats) -> bool:
    """Whether these are floats that integers can stand for exactly."""
    if values.dtype.kind != "f":
        return False
    return bool(np.all((values == np.rint(values)) & (np.abs(values) < np.float64(2**53))))


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    text = tidy(cell_text(value))
    return text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdigit() else text


def distinct_cells(column: Column) -> tuple[Any, Column]:
    """Codes from 0, and the cells that they stand for, as they are. No text is made of them."""
    if not isinstance(column, np.ndarray):
        import pyarrow.compute as pc

        distinct = column.fill_null("").unique()
        return pc.index_in(column.fill_null(""), distinct).to_numpy(), distinct
    if column.dtype.kind == "O":  # which may hold values that cannot be compared
        return np.arange(len(column)), column
    distinct, codes = np.unique(column, return_inverse=True)
    return codes, distinct


def factorize(column: Column) -> tuple[Any, list[str]]:
    """Codes from 0, with -1 for a missing value, and the sorted values that they stand for."""
    codes, distinct = distinct_cells(column)
    texts = as_texts(distinct)
    levels = sorted({text for text in texts if text.lower() not in NO_TEXT}, key=_numbers_first)
    position = {level: code for code, level in enumerate(levels)}
    return np.array([position.get(text, -1) for text in texts], np.int32)[codes], levels


def _numbers_first(text: str) -> tuple[float, str]:
    return float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else np.inf, text
