"""Writing a table to the terminal, or as CSV, JSON, Parquet, Markdown or LaTeX."""

import io
import json
import math
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO, TextIO

from ...common.base import InputError
from ...common.files import replacing
from ...common.wording import quoted
from ...report.cells import Rows, plain_value, shown_value, write_csv
from ..common import note
from .output import check_output, format_of, inputs_of
from .typesetting import latex_table, markdown_table

SNIFFED_ROWS = 200  # that tell whether a column holds numbers
MOST_WRAPPED_ROWS = 500  # rich, which wraps the cells, is slow on more


def wants_records(args: Namespace) -> bool:
    """Whether the output must be a single table, with no prose around it."""
    return bool(args.output) or format_of(args) != "table"


def wants_every_field(args: Namespace) -> bool:
    """Whether the output is for a program, not a person."""
    return wants_records(args) and format_of(args) not in ("markdown", "latex")


def write_records(
    args: Namespace, records: Sequence[Mapping[str, Any]], shown: Iterable[str] | None = None
) -> None:
    """Write records as `add_format`'s arguments ask. A table has only the columns in `shown`."""
    names = list(shown or ())
    if records:
        is_whole = shown is None or wants_every_field(args)
        names = list(records[0]) if is_whole else [name for name in names if name in records[0]]
    write_rows(args, names, [[record[name] for name in names] for record in records])


def write_columns(args: Namespace, columns: Mapping[str, Sequence[Any]]) -> None:
    write_rows(args, list(columns), list(zip(*columns.values())))


def write_rows(args: Namespace, names: list[str], rows: Rows) -> None:
    kind = check_output(args)
    if not args.output:
        _WRITERS[kind](names, rows, sys.stdout)
        return
    with replacing(args.output, inputs_of(args)) as file:
        if kind == "parquet":
            _write_parquet(names, rows, file)
        else:
            text = io.StringIO()
            _WRITERS[kind](names, rows, text)
            file.write(text.getvalue().encode(errors="backslashreplace"))


def _write_csv(names: list[str], rows: Rows, file: TextIO) -> None:
    if guarded := write_csv(names, rows, file):
        note(
            f"Text such as {quoted(guarded[0])} got a leading apostrophe, so that a spreadsheet "
            "does not run it. JSON and Parquet keep it as it is."
        )


def _write_json(names: list[str], rows: Rows, file: TextIO) -> None:
    def encoded(value: Any) -> str:
        if isinstance(value, float) and math.isinf(value):  # JSON has no word for it
            return "1e999" if value > 0 else "-1e999"
        return str(value) if type(value) is int else json.dumps(plain_value(value), default=str)

    keys = [json.dumps(name) for name in _distinct(names)]
    lines = (", ".join(f"{key}: {encoded(value)}" for key, value in zip(keys, row)) for row in rows)
    file.write("[" + ",".join(f"\n  {{{line}}}" for line in lines) + "\n]\n")


def _write_parquet(names: list[str], rows: Rows, file: BinaryIO) -> None:
    import pyarrow
    import pyarrow.parquet

    try:
        table = pyarrow.table(
            [[row[i] for row in rows] for i in range(len(names))], _distinct(names)
        )
    except pyarrow.ArrowException:
        raise InputError(
            "Parquet needs one type in each column. Write CSV or JSON instead."
        ) from None
    pyarrow.parquet.write_table(table, file)


def _distinct(names: list[str]) -> list[str]:
    return [f"{n}_{names[:i].count(n) + 1}" if n in names[:i] else n for i, n in enumerate(names)]


def _cells(names: list[str], rows: Rows) -> tuple[list[list[str]], list[bool]]:
    """The heading and rows as text, and which columns hold numbers."""
    first = rows[:SNIFFED_ROWS]
    numeric = [any(type(row[i]) in (int, float) for row in first) for i in range(len(names))]
    return [[shown_value(value) for value in row] for row in (names, *rows)], numeric


def _write_markdown(names: list[str], rows: Rows, file: TextIO) -> None:
    file.write(markdown_table(*_cells(names, rows)) if names else "")


def _write_latex(names: list[str], rows: Rows, file: TextIO) -> None:
    file.write(latex_table(*_cells(names, rows)) if names else "")


def _write_table(names: list[str], rows: Rows, file: TextIO) -> None:
    """Aligned columns. Nothing is cut, and only a terminal has its long cells wrapped."""
    cells, numeric = _cells(names, rows)
    widths = [max(map(len, column)) for column in zip(*cells)]
    if file.isatty() and len(rows) <= MOST_WRAPPED_ROWS:
        from rich.table import Column, Table
        from rich.text import Text

        sides: list[Any] = ["right" if each else "left" for each in numeric]
        columns = (
            Column(Text(n), justify=side, overflow="fold") for n, side in zip(cells[0], sides)
        )
        table = Table(*columns, box=None, pad_edge=False)
        for row in cells[1:]:
            table.add_row(*map(Text, row))
        console(file).print(table)
        return
    layout = "  ".join(f"{{:{'>' if right else '<'}{w}}}" for right, w in zip(numeric, widths))
    file.write("".join(layout.format(*row).rstrip() + "\n" for row in cells))


def console(file: TextIO) -> Any:
    from rich.console import Console

    width = shutil.get_terminal_size((100, 24)).columns
    return Console(file=file, width=width, markup=False, emoji=False, highlight=False)


_WRITERS = {
    "table": _write_table,
    "csv": _write_csv,
    "json": _write_json,
    "markdown": _write_markdown,
    "latex": _write_latex,
}
