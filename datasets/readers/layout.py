"""Finding the table in a grid of cells: its header, and what stands above it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from statistics import median_high

import numpy as np

from ...common.base import InputError
from ...common.wording import counted, listing
from ..spec import DatasetSpec
from .cells import decimal_in
from .header import (
    HEAD_COLUMNS,
    Row,
    filled,
    find_header,
    first_wide,
    is_metadata,
    is_subheader,
    mostly_numbers,
    name_row_names,
)
from .limits import check_limit, check_shape
from .table import Column, Table, default_names, unique_names


@dataclass
class Layout:
    start: int  # the position of the first row of data
    width: int
    header: Row | None
    decimal: str | None
    notes: list[str] = field(default_factory=list)
    lead: int = 0  # rows between the header and the data
    wording: Row = field(default_factory=list)  # the first of those
    positions: dict[str, int] = field(default_factory=dict)  # of the table's columns in the grid

    def table(self, columns: Sequence[Column]) -> Table:
        """The body's columns under their names, less those with neither a name nor a value."""
        header = self.header or [""] * self.width
        used = [j for j, column in enumerate(columns) if header[j].strip() or _has_values(column)]
        names = unique_names([header[j] for j in used]) if self.header else default_names(len(used))
        given = [header[j].strip() for j in used]
        if again := [n for n, own in zip(names, given) if own and n.rpartition(".")[0] == own]:
            self.notes.append(f"Repeated column names were numbered: {listing(again)}.")
        self.positions = dict(zip(names, used))
        named = {name: columns[j] for name, j in self.positions.items()}
        table = Table(named, bool(self.header), decimal=self.decimal, notes=self.notes)
        for name, j in self.positions.items():  # a unit or a type has fewer words than a question
            if j < len(self.wording) and len(words := self.wording[j].split()) >= 3:
                table.questions[name] = " ".join(words)
        return replace(table, lead=self.lead)


def find_layout(head: list[Row], spec: DatasetSpec, distances: bool = False) -> Layout:
    """Where the header and the data are, judging by the first rows."""
    used = [i for i, row in enumerate(head) if filled(row) and not is_metadata(row[0])]
    if not used:
        raise InputError("There are no data: the file is empty.")
    lengths = [len(head[i]) for i in used[1:]]
    if distances and len(lengths) > 3 and set(np.diff(lengths)) in ({1}, {-1}):
        raise InputError(
            "These distances are a triangle, as PHYLIP can write, which is not read. Save the "
            "whole square, or a list of pairs with a distance each."
        )
    sample = [head[i] for i in used[len(used) // 2 :][:20]]
    width = median_high(map(len, sample))
    check_limit("table columns", width)
    head = name_row_names(head, used, sample, width)
    numeric = [j for j in range(min(width, HEAD_COLUMNS)) if mostly_numbers(sample, j)]
    at = find_header(head, used, numeric, sample, spec.header, distances)

    notes: list[str] = []
    wording: Row = []
    if at is None:
        start = first_wide(head, used, sample)
        if spec.header is None and not distances:
            notes.append("There is no header, so the columns are called x1, x2 and so on.")
    else:
        below = (i for i in used[:-1] if i > at and not spec.transpose)
        extra = list(takewhile(lambda i: is_subheader(head[i], numeric), below))
        notes += [f"Line {i + 1} was read as part of the header, not as data." for i in extra]
        start, wording = max([at, *extra]) + 1, head[extra[0]] if extra else []
    if above := sum(i < (start if at is None else at) for i in used):
        notes.append(f"Skipped {counted(above, 'line')} above the table.")
    header = None if at is None else head[at] + [""] * (width - len(head[at]))
    cells = (cell for row in head[start:] for cell in row[:HEAD_COLUMNS])
    decimal = _declared_decimal(spec) or decimal_in(cells)
    # Without a header or a title, rows count from the top, even if their cells are blank.
    top = at + 1 if at is not None else start if above else 0
    lead = sum(map(bool, head[top:start]))
    return Layout(start, len(header) if header else width, header, decimal, notes, lead, wording)


def text_columns(
    rows: Iterable[tuple[int, Row]], width: int, aligned: bool = False
) -> list[Column]:
    """Numbered rows as columns of text. Blank lines are skipped, and short rows padded.

    Rows that were `aligned` by eye may have doubled separators.
    """
    import pyarrow as pa

    def fitted(line: int, row: Row) -> Row:
        if len(row) > width and filled(row[width:]):
            if aligned and filled(row) == width:
                return [cell for cell in row if cell.strip()]
            raise InputError(
                f"Line {line:,} has {len(row):,} fields where the table has {width:,}. Put quotes "
                "around values that contain the separator, or set dataset.delimiter."
            )
        return row if len(row) == width else (row + [""] * width)[:width]

    body = (fitted(line, row) for line, row in rows if row)
    batches, count = [], 0
    while batch := list(islice(body, 200 + 200_000 // width)):
        count += len(batch)
        check_shape(count, width)
        batches.append([pa.array(cells, pa.string()) for cells in zip(*batch)])
    return [pa.chunked_array([batch[j] for batch in batches], pa.string()) for j in range(width)]


def _has_values(column: Column) -> bool:
    if isinstance(column, np.ndarray):
        return not np.isnan(column).all()
    return any((cell or "").strip() for cell in column.unique().to_pylist())


def _declared_decimal(spec: DatasetSpec) -> str | None:
    marks = {None: None, ".": ".", "point": ".", ",": ",", "comma": ","}
    if spec.decimal not in marks:
        raise InputError(f"dataset.decimal must be point or comma, not {spec.decimal!r}.")
    return marks[spec.decimal]
