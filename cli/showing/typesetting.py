"""Tables to paste into a document. Each takes cells of text, the heading first."""

import re

from . import latex
from .pagination import Part, parts_of

# An underscore inside a word starts no emphasis, and names are full of them.
_MARKDOWN_SPECIAL = re.compile(r"[\\|*`\[\]<>&~$]|(?<![^\W_])_|_(?![^\W_])")


def markdown_table(cells: list[list[str]], numeric: list[bool]) -> str:
    escaped = [[_MARKDOWN_SPECIAL.sub(r"\\\g<0>", cell) for cell in row] for row in cells]
    heading, *rows = _aligned(escaped, numeric)
    rule = [
        "-" * (len(cell) - 1) + (":" if right else "-") for cell, right in zip(heading, numeric)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, rule, *rows))


def latex_table(cells: list[list[str]], numeric: list[bool]) -> str:
    """A `tabular` with the rules of the package booktabs, or as many as it takes to fit a page."""
    text = "\n\\medskip\n".join(_tabular(part, numeric) for part in parts_of(cells))
    return f"{latex.DEFINITION}%\n{text}" if latex.MACRO in text else text


def _tabular(part: Part, numeric: list[bool]) -> str:
    numeric = [numeric[column] for column in part.columns]
    escaped = [list(map(latex.escaped, row, numeric)) for row in part.heading + part.body]
    rows = [" & ".join(row) + r" \\" for row in _aligned(escaped, numeric)]
    rows.insert(len(part.heading), r"\midrule")
    columns = "".join("r" if right else "l" for right in numeric)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", *rows, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def _aligned(cells: list[list[str]], numeric: list[bool]) -> list[list[str]]:
    widths = [max(3, *map(len, column)) for column in zip(*cells)]
    pads = [str.rjust if right else str.ljust for right in numeric]
    return [[pad(cell, width) for cell, pad, width in zip(row, pads, widths)] for row in cells]
