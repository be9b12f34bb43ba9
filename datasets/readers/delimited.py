"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...common.base import InputError
from ...common.wording import quoted
from ..spec import DatasetSpec
from .cells import NO_NUMBER, decimal_marks, is_missing
from .files import is_utf8, open_bytes, open_text, split_name
from .header import HEAD_ROWS, Row, is_metadata
from .layout import find_layout, text_columns
from .limits import check_shape
from .phylip import read_phylip
from .scanning import CHUNK, WINDOWS_TEXT, encoding_of, scan
from .table import Column, Table, is_blank

DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
HEAD_CHARACTERS = 4 << 20
MOST_METADATA = 10_000  # lines above the table
# Leading zeros and very long integers are left as text, since they may be ids.
_PLAIN_NUMBER = {
    mark: re.compile(rf"(?!0\d|\d{{16,}}$)-?\d+[{mark}]?\d*([eE][+-]?\d+)?") for mark in ".,"
}
_DECIMAL_COMMA = re.compile(r"-?\d+(,\d+)?")


def read_delimited(path: Path, spec: DatasetSpec, distances: bool = False) -> Table:
    line_count, accented = scan(path)
    encoding, suffix = spec.encoding or encoding_of(accented), split_name(path)[1]
    if distances and not spec.header:
        with open_text(path, encoding) as text:
            if square := read_phylip(text):
                return square
    with open_text(path, encoding) as text:
        lines = [next(text, "")]
        while (is_metadata(lines[-1]) or lines[-1].isspace()) and len(lines) < MOST_METADATA:
            lines.append(next(text, ""))
        preamble = len(lines) - 1
        lines += list(islice(text, 4)) + text.readlines(HEAD_CHARACTERS)[: 2 * HEAD_ROWS]
    table_lines = [line for line in lines if not is_metadata(line)]
    delimiter = _delimiter(table_lines, spec, "\t" if suffix == ".tsv" else ",")
    numbered = list(islice(_records(iter(filter(None, lines)), delimiter), preamble + HEAD_ROWS))
    head = [row for _, row in numbered]
    layout = find_layout(head, spec, distances)
    if suffix == ".eigenvec" and layout.header is None:  # PLINK 1 writes none
        components = (f"PC{j}" for j in range(1, layout.width - 1))
        layout = replace(layout, header=["FID", "IID", *components], notes=[])
    check_shape(line_count - layout.start, layout.width)
    skipped = numbered[layout.start - 1][0] if layout.start else 0
    body = _Body(path, encoding, delimiter, skipped, layout.width)
    columns = None
    is_very_wide = layout.width >= max(100 * line_count, 20_000)  # Arrow takes 25 kB a column
    if not is_very_wide:
        columns = _read_regular(body, layout.decimal, head[layout.start :])
    if columns is None:
        with open_text(path, encoding) as text:
            rows = islice(_records(text, delimiter), layout.start, None)
            columns = text_columns(rows, layout.width, delimiter == "\t")
    table = layout.table(columns)
    table.reread = partial(_reread, body, layout.positions)
    if table.n < line_count - skipped:
        _check_quotes(table, delimiter, layout.width)
    # Whether 1,234 has decimals or thousands: a comma-separated file uses no decimal comma.
    table.doubtful = {",": "", ";": ",."}.get(delimiter, ",")
    if encoding == "cp1252" and not spec.encoding:
        table.notes.append(WINDOWS_TEXT)
    return table


@dataclass(frozen=True)
class _Body:
    """Where a file's rows of data are, and how they are written."""

    path: Path
    encoding: str
    delimiter: str
    skipped: int  # lines
    width: int

    def read(self, types: dict[str, Any], mark: str = ".") -> Any:
        """The columns that `types` names by position, as an Arrow table."""
        markers = [form for word in NO_NUMBER for form in {word, word.upper(), word.title()}]
        with open_bytes(self.path) as stream:
            return pyarrow.csv.read_csv(
                pa.OSFile(str(self.path)) if isinstance(stream, io.BufferedReader) else stream,
                pyarrow.csv.ReadOptions(
                    column_names=[str(j) for j in range(self.width)],
                    skip_rows=self.skipped,
                    encoding="utf8" if is_utf8(self.encoding) else self.encoding,
                    block_size=max(CHUNK, min(64 * CHUNK, 4096 * self.width)),
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter, newlines_in_values=pa.string() in types.values()
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=markers,
                    decimal_point=mark,
                ),
            )


def _reread(body: _Body, positions: dict[str, int], name: str) -> Column:
    return body.read({str(positions[name]): pa.string()}).column(0)


def _delimiter(lines: list[str], spec: DatasetSpec, default: str) -> str:
    if spec.delimiter is not None:
        delimiter = DELIMITERS.get(spec.delimiter, spec.delimiter.replace("\\t", "\t"))
        if len(delimiter) != 1:
            raise InputError(f"dataset.delimiter must be a character or {', '.join(DELIMITERS)}.")
        return delimiter
    # The sniffer is shown rows from below any title, without the quoted text that misleads it.
    bare = re.sub(r'"[^"]*"|\'', "x", "".join(lines))
    rows = [row.strip(" ") for row in re.sub("  +", " ", bare).splitlines() if row.strip()]
    sample = "\n".join(rows[len(rows) // 2 :][: min(10, 1 + len(rows) // 4)])
    if "," in sample and "," not in rows[0] and all(map(_DECIMAL_COMMA.fullmatch, rows[1:])):
        raise InputError(
            f"{rows[1]!r} under a single name could be one number or two. Set "
            "dataset.delimiter=semicolon for one, or dataset.delimiter=comma for two."
        )
    # A mark that is as frequent in every line, the header too, is not part of some column's text.
    steady = [m for m in "\t;,|" if m in sample and len({row.count(m) for row in rows[:50]}) == 1]
    if len(steady) == 1:
        return steady[0]
    marks = "".join(steady) or ("\t;,|" if re.search("[\t;,|]", sample) else " ")
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS.values())
    try:
        return sniffer.sniff(sample, marks).delimiter
    except csv.Error:  # a single column, or rows of unequal length
        shared = (mark for mark in "\t;|" if all(mark in row for row in sample.split("\n")))
        return next(shared, default)


def _records(lines: Iterator[str], delimiter: str) -> Iterator[tuple[int, Row]]:
    """Each record's cells, with the number of the line on which it ends. A blank line has none."""
    if delimiter == " ":  # any white space; numpy's savetxt puts # before the header
        lines = (line.strip().replace("\t", " ").removeprefix("# ") for line in lines)
    padding = " \t\r\n".replace(delimiter, "")
    lines = (line if line.strip(padding) else "\n" for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            yield reader.line_num, row
    except csv.Error as error:
        raise InputError(
            f"Line {reader.line_num:,} cannot be split into fields ({error}). Look for a quote "
            "that is never closed, or set dataset.delimiter."
        ) from error


def _check_quotes(table: Table, delimiter: str, width: int) -> None:
    """A quote that is never closed swallows the rows after it, and parsers do not object."""

    def is_row(line: str) -> bool:
        return line.count(delimiter) == width - 1 and any(map(decimal_marks, line.split(delimiter)))

    for name, column in table.columns.items():
        if isinstance(column, np.ndarray):
            continue
        for cell in column.filter(pc.match_substring(column, "\n")).to_pylist():
            first, *whole_lines, _ = cell.split("\n")
            if whole_lines and all(map(is_row, whole_lines)):
                raise InputError(
                    f"In column {name!r}, the quote before {quoted(first)} is not closed, so it "
                    "swallows the rows after it. Close or remove it."
                )


def _read_regular(body: _Body, decimal: str | None, head: list[Row]) -> list[Column] | None:
    """The columns at Arrow's speed, or None if the rows are not all like the first ones."""
    sample = [row for row in head[: 3 + 20_000 // body.width] if len(row) == body.width]
    if body.delimiter == " " or not sample:
        return None
    mark = decimal or (None if body.delimiter == ";" else ".")
    types = {
        str(j): pa.float64() if mark and _all_plain_numbers(cells, mark) else pa.string()
        for j, cells in enumerate(zip(*sample))
    }
    try:
        columns = body.read(types, mark or ".").columns
    except (pa.ArrowInvalid, UnicodeError):
        return None
    for j, column in enumerate(columns):
        if column.type == pa.float64():
            columns[j] = column.to_numpy()
        if len(column) > 100_000:  # so that each of Arrow's columns is freed once it is copied
            pa.default_memory_pool().release_unused()
    # Alone in its line, a cell of spaces is a blank line and no row.
    return None if body.width == 1 and is_blank(columns[0]).any() else columns


def _all_plain_numbers(cells: tuple[str, ...], mark: str) -> bool:
    others = list(filterfalse(_PLAIN_NUMBER[mark].fullmatch, cells))
    return len(others) < len(cells) and all(map(is_missing, others))
