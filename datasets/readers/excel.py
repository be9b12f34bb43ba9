"""Excel workbooks."""

import re
import zipfile
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ...common.base import InputError, unknown
from ...common.wording import listing
from ..spec import DatasetSpec
from .cells import cell_text, decimal_marks
from .header import HEAD_COLUMNS, HEAD_ROWS
from .layout import find_layout, text_columns
from .limits import check_limit
from .table import Table


def read_excel(path: Path, spec: DatasetSpec, distances: bool = False) -> Table:
    if zipfile.is_zipfile(path):
        _check_size(path)
    with CalamineWorkbook.from_path(path) as book:
        sheet = _choose_sheet(book, spec.sheet)
        if not sheet.height:
            raise InputError(f"There are no data: sheet {sheet.name!r} is empty.")
        rows = (list(map(cell_text, row)) for row in sheet.iter_rows())
        head = list(islice(rows, HEAD_ROWS))
        layout = find_layout(head, spec, distances)
        body = enumerate(chain(head[layout.start :], rows), layout.start + 1)
        table = layout.table(text_columns(body, layout.width))
        others = [name for name in book.sheet_names if name != sheet.name]
    if others and spec.sheet is None:
        table.notes.append(f"Read sheet {sheet.name!r}; dataset.sheet chooses {listing(others)}.")
    return table


def _choose_sheet(book: Any, wanted: Any) -> Any:
    """The sheet that was asked for, or else the first visible one with a table of numbers."""
    names = book.sheet_names
    if wanted is not None:
        known = {str(i): name for i, name in enumerate(names, 1)}
        known |= {name.casefold(): name for name in names}
        if str(wanted).casefold() not in known:
            raise unknown("sheet", wanted, names)
        return book.get_sheet_by_name(known[str(wanted).casefold()], load_merged_cells=False)
    for about in book.sheets_metadata:
        if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            rows = (row[:HEAD_COLUMNS] for row in sheet.to_python(nrows=HEAD_ROWS))
            if sum(any(decimal_marks(cell_text(cell)) for cell in row) for row in rows) >= 3:
                return sheet
    return book.get_sheet_by_name(names[0], load_merged_cells=False)


def _check_size(path: Path) -> None:
    """Refuse what would fill memory. One far cell is enough, since a sheet is held as a grid."""
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        sheets = [part for part in parts if "sheets/" in part.filename.lower()]
        check_limit("bytes", sum(part.file_size for part in parts))
        others = (part.file_size for part in parts if part not in sheets)
        check_limit("bytes of text and styles", sum(others))
        for part in sheets:
            with archive.open(part) as xml:
                _check_extent(xml)


def _check_extent(xml: IO[bytes]) -> None:
    height = width = cells = unbroken = 0
    overlap = b""
    while chunk := xml.read(1 << 20):
        text = overlap + chunk
        # Only cells with content count: formatting alone often reaches the sheet's last row.
        found = re.findall(rb"""\sr=["']([A-Za-z]+)(\d+)["'][^>/]*>""", text)
        for letters in {letters.upper() for letters, _ in found}:
            width = max(width, _column_number(letters))
        height = max([height, *map(int, {digits for _, digits in found})])
        closed = chunk.count(b"c>")
        cells, unbroken = cells + closed, 0 if closed or b"<row" in chunk else unbroken + len(chunk)
        check_limit("sheet cells", max(height * width, cells))
        check_limit("bytes in a line", unbroken)
        overlap = text[-256:]


def _column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((code - ord("A") + 1) * 26**place for place, code in enumerate(reversed(letters)))
