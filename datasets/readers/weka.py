"""Weka's ARFF files, with dense or sparse rows."""

import re
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path

import arff

from ...common.base import InputError
from ..spec import DatasetSpec
from .files import open_text
from .layout import text_columns
from .limits import check_limit, check_shape
from .scanning import WINDOWS_TEXT, encoding_of, scan
from .table import Table, unique_names

_ATTRIBUTE = re.compile(r"""@attribute\s+('(?:\\.|[^'])*'|"[^"]*"|[^\s{]+)\s*(.*)""", re.I)
_NUMERIC = ("numeric", "real", "integer")


def read_arff(path: Path, spec: DatasetSpec) -> Table:
    line_count, accented = scan(path)
    encoding = spec.encoding or encoding_of(accented)
    with open_text(path, encoding) as text:
        header, is_numeric = _header(text)
        check_shape(line_count - len(header), len(is_numeric))
        numbers = count(1)  # the library loses count once it streams the rows
        lines = (line for line, _ in zip(chain(header, text), numbers))
        try:
            content = arff.load(lines, return_type=arff.DENSE_GEN)
            rows = ([cell or "" for cell in row] for row in content["data"])
            columns = text_columns(enumerate(rows), len(is_numeric))
        except arff.ArffException as error:
            raise InputError(
                f"{path.name} cannot be read as ARFF at line {next(numbers) - 1:,}. Each attribute "
                "needs a name of its own and a type other than relational. Each row needs a value "
                "of that type for each, in quotes if it has spaces, and no weight."
            ) from error
    names = unique_names([name for name, _ in content["attributes"]])
    return Table(
        dict(zip(names, columns)),
        categories=frozenset(name for name, numeric in zip(names, is_numeric) if not numeric),
        decimal=".",
        notes=[WINDOWS_TEXT] if encoding == "cp1252" and not spec.encoding else [],
    )


def _header(text: Iterator[str]) -> tuple[list[str], list[bool]]:
    """The lines up to the data, and whether each attribute is numeric.

    All but nominal attributes are declared as strings, since the library refuses dates, rounds
    long ids and cuts the fractions off an `integer`.
    """
    lines, is_numeric = [], []
    for line in map(str.strip, text):
        if attribute := _ATTRIBUTE.match(line):
            name, kind = attribute.groups()
            is_numeric.append(kind.lower().startswith(_NUMERIC))
            check_limit("table columns", len(is_numeric))
            nominal = re.match(r"\{.*\}|relational", kind, re.I)  # the library refuses the latter
            line = f"@attribute {name} {nominal[0] if nominal else 'string'}"
        elif line.lower().startswith("@relation"):
            line = "@relation unused"
        lines.append(line)
        if line.lower().startswith("@data"):
            break
    return lines, is_numeric
