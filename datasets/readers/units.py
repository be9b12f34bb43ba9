"""Currency and percent signs, which must agree within a column and with any earlier rows."""

from collections import Counter

import numpy as np

from ...common.base import Floats, InputError
from ...common.wording import quoted
from .cells import CURRENCY
from .table import BadCells, Table


def unit_of(table: Table, name: str, values: Floats) -> str | None:
    """The column's one sign. Two currencies cannot be compared, and 30 beside 25% may mean 30%."""
    cells = table.columns[name]
    if table.parse(name)[1] is np.False_:  # nothing but plain numbers
        return None
    import pyarrow.compute as pc

    found = pc.extract_regex(pc.utf8_trim_whitespace(cells), f"(?P<sign>{CURRENCY}|%)")
    if found.null_count == len(found):
        return None
    signs = pc.utf8_trim_whitespace(pc.utf8_upper(pc.struct_field(found, "sign").fill_null("")))
    rows = {sign: pc.index(signs, sign).as_py() for sign in signs.unique().to_pylist() if sign}
    bare = np.flatnonzero(pc.equal(signs, "").to_numpy(zero_copy_only=False) & (np.abs(values) > 1))
    if "%" in rows and len(bare):
        rows[""] = int(bare[0])
    if len(rows) > 1:
        one, other, *_ = (
            f"{quoted(cells[row].as_py())} in row {table.row_number(row):,}"
            for row in rows.values()
        )
        marks = signs.to_numpy(zero_copy_only=False)
        marked = np.union1d(np.flatnonzero(marks != ""), bare if "" in rows else bare[:0])
        usual = Counter(marks[marked]).most_common(1)[0][0]
        raise BadCells(
            f"Column {name!r} mixes units: {one} of the data, and {other}. Convert them to one, or "
            "list the column under dataset.ignore.",
            name,
            marked[marks[marked] != usual],
        )
    return next(iter(rows))


def require_same_unit(name: str, earlier: str | None, unit: str | None, values: Floats) -> None:
    """An amount may lack its currency, and a share of at most 1 its percent sign."""
    if unit == earlier or (unit is None and (earlier != "%" or not (np.abs(values) > 1).any())):
        return
    if earlier or unit == "%":
        raise InputError(
            f"Column {name!r} is in {unit or 'plain numbers'} in the new rows, but was in "
            f"{earlier or 'plain numbers'}. Write it as it was."
        )
