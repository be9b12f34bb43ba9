"""Finding the table in a grid of cells: its header, and what stands above and below it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import median_high
from typing import Any

import numpy as np

from ...measures.base import InputError
from .cells import decimal_in, decimal_marks, is_date, is_missing
from .limits import check_limit, check_shape
from .spec import DatasetSpec
from .table import Column, Table, default_names, unique_names
from .wording import counted, quoted

Row = list[str]

HEAD_ROWS = 100  # the layout is judged on this many rows
HEAD_COLUMNS = 60  # and this many columns
_TOTAL = re.compile(r"(grand |sub)?totals?\b.{0,12}|sum|summe|gesamt|average|mean|合计|合計", re.I)
_FOOTNOTE = re.compile(r"[#*`(©].*|.*: .*|\S+( \S+){3,}", re.S)


@dataclass
class Layout:
    start: int  # the position of the first row of data
    width: int
    header: Row | None
    decimal: str | None
    notes: list[str] = field(default_factory=list)

    def table(self, columns: Sequence[Column]) -> Table:
        """The body's columns under their names, less those with neither a name nor a value."""
        header = self.header or [""] * self.width
        used = [j for j, column in enumerate(columns) if header[j].strip() or _has_values(column)]
        names = unique_names([header[j] for j in used]) if self.header else default_names(len(used))
        named = {name: columns[j] for name, j in zip(names, used)}
        return Table(named, self.header is not None, decimal=self.decimal, notes=self.notes)


def find_layout(head: list[Row], spec: DatasetSpec, distances: bool = False) -> Layout:
    """Where the header and the data are, judging by the first rows."""
    used = [i for i, row in enumerate(head) if _filled(row) and not row[0].startswith("```")]
    if not used:
        raise InputError("There are no data: the file is empty.")
    sample = [head[i] for i in used[len(used) // 2 :][:20]]
    width = median_high(map(len, sample))
    check_limit("table columns", width)
    head = _name_row_names(head, used, sample, width)
    numeric = [j for j in range(min(width, HEAD_COLUMNS)) if _mostly_numbers(sample, j)]
    at = _find_header(head, used, numeric, sample, spec.header, distances)

    notes = []
    if at is None:
        start = _first_wide(head, used, sample)
        if spec.header is None and not distances:
            notes.append("There is no header, so the columns are called x1, x2 and so on.")
    else:
        start = at + 1
        if not spec.transpose and start in used[:-1] and _is_subheader(head[start], numeric):
            notes.append(f"Line {start + 1} was read as part of the header, not as data.")
            start += 1
    if above := sum(i < (start if at is None else at) for i in used):
        notes.append(f"Skipped {counted(above, 'line')} above the table.")
    header = None if at is None else head[at] + [""] * (width - len(head[at]))
    cells = (cell for row in head[start:] for cell in row[:HEAD_COLUMNS])
    decimal = _declared_decimal(spec) or decimal_in(cells)
    return Layout(start, len(header) if header else width, header, decimal, notes)


def text_columns(rows: Iterable[tuple[int, Row]], width: int) -> list[Column]:
    """Numbered rows as columns of text. Empty rows are skipped and short ones padded."""
    import pyarrow as pa

    def fitted(line: int, row: Row) -> Row:
        if len(row) > width and _filled(row[width:]):
            raise InputError(
                f"Line {line:,} has {len(row):,} fields where the table has {width:,}. Put quotes "
                "around values that contain the separator, or set dataset.delimiter."
            )
        return row if len(row) == width else (row + [""] * width)[:width]

    body = (fitted(line, row) for line, row in rows if any(map(str.strip, row)))
    batches, count = [], 0
    while batch := list(islice(body, 200 + 200_000 // width)):
        count += len(batch)
        check_shape(count, width)
        batches.append([pa.array(cells, pa.string()) for cells in zip(*batch)])
    return [pa.chunked_array([batch[j] for batch in batches], pa.string()) for j in range(width)]


def count_footer(table: Table) -> int:
    """How many rows at the end are totals or footnotes. They are named in the table's notes."""
    for count in range(min(table.n - 1, 20)):
        last = [_cell(column, table.n - 1 - count) for column in table.columns.values()]
        filled = [cell for cell in last if cell]
        word = next((cell for cell in filled if not decimal_marks(cell)), "")
        is_note = len(filled) == 1 < len(last) and _FOOTNOTE.fullmatch(word)
        if not (is_note or _is_total(table, last, word)):
            return count
        table.notes.append(f"Left out the row {quoted(word)} below the data.")
    return max(0, min(table.n - 1, 20))


def _is_total(table: Table, row: Row, word: str) -> bool:
    if not _TOTAL.fullmatch(word.rstrip(":")):
        return False
    # A rating such as "average" is a value like any other if it also occurs further up.
    name = list(table.columns)[row.index(word)]
    first = row.index(word) == 0 or "total" in word.lower()
    return first and table.texts(name).count(word) == 1


def _cell(column: Column, row: int) -> str:
    if isinstance(column, np.ndarray):
        return "" if np.isnan(column[row]) else "0"
    return (column[row].as_py() or "").strip()


def _has_values(column: Column) -> bool:
    if isinstance(column, np.ndarray):
        return not np.isnan(column).all()
    return any((cell or "").strip() for cell in column.unique().to_pylist())


def _declared_decimal(spec: DatasetSpec) -> str | None:
    marks = {None: None, ".": ".", "point": ".", ",": ",", "comma": ","}
    if spec.decimal not in marks:
        raise InputError(f"dataset.decimal must be point or comma, not {spec.decimal!r}.")
    return marks[spec.decimal]


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _is_word(cell: str) -> bool:
    return not (is_missing(cell) or decimal_marks(cell) or cell.lower() in ("true", "false"))


def _words(row: Row, columns: list[int]) -> int:
    return sum(_is_word(row[j]) for j in columns if j < len(row))


def _mostly_numbers(rows: list[Row], j: int) -> bool:
    cells = [row[j] for row in rows if j < len(row) and not is_missing(row[j])]
    return 2 * sum(map(_is_word, cells)) < len(cells)


def _is_subheader(row: Row, numeric: list[int]) -> bool:
    """Whether a row holds units or types: several words above numbers, and no number."""
    return _words(row, numeric) >= 2 and not any(map(decimal_marks, row[:HEAD_COLUMNS]))


def _name_row_names(head: list[Row], used: list[int], sample: list[Row], width: int) -> list[Row]:
    """R's write.table gives the header one field fewer than the rows: put the blank back."""
    first = next(i for i in used if len(head[i]) >= width - 1)
    rest = [head[i] for i in used if i > first]
    short = len(head[first]) == width - 1 and all(len(row) == width for row in rest)
    if short and rest and any(row[-1].strip() for row in sample):
        names = [row[0] for row in rest]
        names_rows = len(set(names)) == len(names) and not any("." in n[:3] for n in names)
        if names_rows and all(map(_is_word, head[first][:HEAD_COLUMNS])):
            is_title = width == 2 and all(map(_is_word, rest[0]))
            return head if is_title else [*head[:first], ["", *head[first]], *head[first + 1 :]]
    return head


def _first_wide(head: list[Row], used: list[int], sample: list[Row]) -> int:
    """The first row that is not a title or a comment."""
    least = min(2, median_high(map(_filled, sample)))

    def is_title(row: Row) -> bool:
        text = next(cell for cell in row if cell.strip())
        return text.startswith("# ") or (_filled(row) < least and _is_word(text))

    return next((i for i in used if not is_title(head[i])), used[0])


def _find_header(
    head: list[Row],
    used: list[int],
    numeric: list[int],
    sample: list[Row],
    setting: Any,
    distances: bool,
) -> int | None:
    if setting is False:
        return None
    if setting is not None and setting is not True:
        if not isinstance(setting, int) or setting - 1 not in used:
            raise InputError(
                f"dataset.header must be true, false or the number of a filled line among the "
                f"first {HEAD_ROWS}, not {setting!r}."
            )
        return setting - 1

    # The header is the fullest row of words above the columns of numbers.
    best, most = None, 0
    for i in used[: max(1, len(used) - 1)]:
        names = len({cell for cell in head[i] if cell.strip()})
        wordy = 2 * _words(head[i], numeric) > len(numeric)
        after_gap = i - 1 not in used and i < 12 and (best is None or names == most)
        if wordy and (names > most or (after_gap and names == _filled(sample[0]))):
            best = i
        most = max(most, names if wordy else _filled(head[i]))
    first = _first_wide(head, used, sample)
    if best is not None and best >= first - 1:
        lone_title = best < first and head[best][0].strip() and len(numeric) == 1
        if not lone_title:
            return best
    below = [head[i] for i in used if i > first]
    if setting or not numeric or _names_are_numbers(head[first], below, numeric, distances):
        return first
    return None


def _names_are_numbers(row: Row, below: list[Row], numeric: list[int], distances: bool) -> bool:
    """Whether a first row of numbers is a header: years, wavelengths, or pandas' 0, 1, 2."""
    if not below:
        return False
    names = _plain_numbers(row, numeric)
    if not names:
        return any(is_date(cell) for cell in row[1:]) and _words(row, numeric) > 0
    steps = np.diff(list(names.values()))
    ordered = bool((steps > 0).all() or (steps < 0).all())
    whole = all(row[j].strip().isdigit() for j in names)
    corner = not row[0].strip() and all(r[0].strip() for r in below)
    if distances:
        return corner or _words(row, numeric) > 0
    if whole and ordered and (corner or _words(row, numeric)):
        return True
    data = [_plain_numbers(each, list(names)) for each in below]
    also_ordered = [(np.diff(list(each.values())) * steps[:1].sum() > 0).all() for each in data]
    if ordered and len(names) >= 8 and np.mean(also_ordered) < 0.1:
        return True
    if not (whole and len(names) >= 2 and len(set(steps)) == 1 and steps[0]):
        return False
    start = next(iter(names.values()))
    if 1900 <= start <= 2100:
        return not any(1900 <= value <= 2100 for each in data for value in each.values())
    fractions = any(value % 1 for each in data for value in each.values())
    counts = steps[0] == 1 and start in (0, 1)
    return bool(counts and (fractions or (len(names) >= 4 and np.mean(also_ordered) < 0.5)))


def _plain_numbers(row: Row, columns: list[int]) -> dict[int, float]:
    cells = {j: row[j].strip().replace(",", ".") for j in columns if j < len(row)}
    return {j: float(cell) for j, cell in cells.items() if re.fullmatch(r"-?\d+\.?\d*", cell)}
